package api

import (
	"net/http"
	"testing"
	"time"
)

type deadlineNoter struct {
	http.ResponseWriter
	deadline time.Time
}

func (d *deadlineNoter) SetWriteDeadline(deadline time.Time) error {
	d.deadline = deadline
	return nil
}

func TestAReaderHasTimeForWhatIsBuffered(t *testing.T) {
	noter := new(deadlineNoter)
	p := pace{connection: http.NewResponseController(noter), stall: time.Hour}
	for n := 1; n < 3*mostBuffered; n++ {
		p.write(piece)
		if got, want := time.Until(noter.deadline).Round(time.Hour), time.Duration(min(n, mostBuffered))*time.Hour; got != want {
			t.Errorf("piece %d has %v, want %v", n, got, want)
		}
	}
	p.end = time.Now().Add(time.Minute)
	if p.write(piece); !noter.deadline.Equal(p.end) {
		t.Errorf("the deadline is %v, past the request's end", noter.deadline)
	}
}
