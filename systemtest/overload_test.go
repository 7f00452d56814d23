package systemtest

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"profiled/internal/vfs"
	"profiled/wire"
)

// stallable is a store whose disk can hold up one change.
type stallable struct {
	*logStore
	reopener reopener
	hook     atomic.Pointer[func(op, name string)]
}

func startStallable(t *testing.T) *stallable {
	s, disk := &stallable{reopener: newReopener(t)}, vfs.NewMemory()
	disk.Before = func(op, name string) error {
		if hook := s.hook.Load(); hook != nil {
			(*hook)(op, name)
		}
		return nil
	}
	var err error
	s.logStore, err = s.reopener.open(disk, newYear)
	check(t, err)
	t.Cleanup(s.stop)
	return s
}

// stall holds up the nth such change to a file of some kind, until resume.
func (s *stallable) stall(n int64, op, kind string) (reached chan struct{}, resume func()) {
	var seen atomic.Int64
	reached, resumed := make(chan struct{}), make(chan struct{})
	s.hook.Store(new(func(this, name string) {
		if this == op && strings.HasSuffix(name, kind) && seen.Add(1) == n {
			close(reached)
			<-resumed
		}
	}))
	resume = sync.OnceFunc(func() { close(resumed) })
	s.t.Cleanup(resume)
	return reached, resume
}

func (s *stallable) log() wire.Log { return call(s.server, wire.Logs, wire.Nothing{}).Logs[0] }

func TestWritesGoOnDuringAMerge(t *testing.T) {
	t.Parallel()
	for _, deleting := range []bool{false, true} {
		s, ended := startStallable(t), make(chan error, 2)
		s.ingestCSV("orders", "first", "uid,time,n\na,2027-01-02,1\n")
		s.apply("sales", "logs: {orders: {metrics: {total: sum(n)}}}")
		s.post("orders", "", `{"uid": "b", "n": 2}`)
		merging, resume := s.stall(2, "create", ".events") // the first is the checkpoint's
		go func() { ended <- s.engine.Compact() }()
		<-merging
		s.post("orders", "", `{"uid": "c", "n": 4}`)
		s.update(`{"id": "d", "set": {"x": 1}}`)
		want := "3 7"
		if deleting { // which the merge must not undo
			go func() { ended <- try(s.server, wire.TrimLog, wire.TrimRequest{LogName: orders, Batch: "first"}) }()
			for want = "2 6"; s.log().Events != 2; {
				time.Sleep(time.Millisecond)
			}
		}
		resume()
		if check(t, <-ended); deleting {
			check(t, <-ended)
		} else {
			wantText(t, "2", s.log().Parts)
		}
		after, err := s.reopener.open(s.disk.Crash(false), newYear)
		check(t, err)
		for _, s := range []*logStore{s.logStore, after} {
			s.wantView("sales", grouped("", "count(); total"), want)
			s.wantView("sales", grouped("", "total"), want[2:])
			s.wantCount("x = 1", 1)
		}
		after.stop()
	}
}

func TestWritersAreRefusedWhenCheckpointsFallBehind(t *testing.T) {
	t.Parallel()
	s, batch := startStallable(t), ""
	for day := range 100 { // a part for each
		batch += fmt.Sprintf(`{"uid": 1, "time": %q}`+"\n", newYear.AddDate(0, 0, -day).Format(time.DateOnly))
	}
	_, resume := s.stall(1, "create", ".events")
	for i := range 9 {
		s.post("visits", fmt.Sprint(i), batch)
	}
	var others sync.WaitGroup
	others.Go(func() {
		if err := try(s.server, wire.Update, updatesOf(`{"id": 1, "set": {"x": 1}}`)); err == nil {
			t.Error("an update was let in")
		}
	})
	reply, err := s.HTTP.Post("http://profiled/v1/logs/visits/events", "application/x-ndjson", strings.NewReader(batch))
	check(t, err)
	check(t, reply.Body.Close())
	if others.Wait(); reply.StatusCode != http.StatusTooManyRequests || reply.Header.Get("Retry-After") == "" {
		t.Errorf("got %s with %v, want 429 with Retry-After", reply.Status, reply.Header)
	}
	s.wantLog("visits", grouped("", "count()"), "900")
	resume()
	s.post("visits", "last", batch)
	check(t, s.engine.Compact())
	wantText(t, "1000 100", s.log().Events, s.log().Parts)
}

// Those who do wait share one sync, which a power cut may tear anywhere.
func TestOnlySoManyWritesWait(t *testing.T) {
	t.Parallel()
	const writes = 1500
	s, answers := startStallable(t), make(chan error)
	s.update(`{"id": "early", "set": {"x": 0}}`)
	syncing, resume := s.stall(1, "sync", ".wal")
	for i := range writes {
		go func() { answers <- try(s.server, wire.Update, updatesOf(`{"id": %d, "set": {"x": 1, "y": 1}}`, i)) }()
		<-syncing
	}
	refused(t, <-answers, http.StatusTooManyRequests, "try again")
	syncing, resumeGroup := s.stall(1, "sync", ".wal")
	resume()
	<-syncing
	unsynced, random := s.disk.Clone(), rand.New(rand.NewPCG(1, 2))
	resumeGroup()
	accepted := 0
	for range writes - 1 {
		if err := <-answers; err == nil {
			accepted++
		} else {
			refused(t, err, http.StatusTooManyRequests)
		}
	}
	s.wantCount("x = 1", accepted)
	for range 6 {
		after, err := s.reopener.open(unsynced.Tear(random), newYear)
		check(t, err)
		after.wantCount("x = 0", 1)
		after.wantCount("x = 1 XOR y = 1", 0)
		after.stop()
	}
}

func TestOnlySoManyJobsWait(t *testing.T) {
	t.Parallel()
	s := startStallable(t)
	request := wire.LoadRequest{Input: s.csvInput("uid,age", 0, 1, func(int) string { return "1,30" })}
	_, resume := s.stall(1, "create", ".tag")
	var jobs []*wire.Job
	for range 32 {
		jobs = append(jobs, call(s.server, wire.Load, request))
	}
	refused(t, try(s.server, wire.Load, request), http.StatusTooManyRequests, "32 jobs")
	resume()
	for _, job := range jobs {
		wantText(t, string(wire.Done), call(s.server, wire.GetJob, wire.JobRequest{ID: job.ID, Wait: 60}).State)
	}
	call(s.server, wire.Load, request)
}

func TestALoadDoesNotWaitForTheReadersThatAPurgeWaitsFor(t *testing.T) {
	t.Parallel()
	s := startStallable(t)
	s.load(flat(0, 10, 1, "a"), wire.LoadRequest{})
	call(s.server, wire.Erase, parsed[wire.EraseRequest](`{"ids": [3]}`))
	reader, err := s.engine.Snapshot("")
	check(t, err)
	purging, resume := s.stall(1, "create", ".tag")
	purge := call(s.server, wire.Purge, wire.Nothing{})
	<-purging
	resume()
	load := call(s.server, wire.Load, wire.LoadRequest{Force: true, Input: s.csvInput("uid,b", 1, 1, func(int) string { return "1,2" })})
	state := func(job *wire.Job, wait float64) any {
		return call(s.server, wire.GetJob, wire.JobRequest{ID: job.ID, Wait: wait}).State
	}
	wantText(t, "done running", state(load, 30), state(purge, 0))
	reader.Release()
	wantText(t, "done", state(purge, 30))
}
