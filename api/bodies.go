package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/gin-gonic/gin"

	"profiled/internal/admit"
	"profiled/internal/fault"
	"profiled/wire"
)

const (
	// maxBody limits a body that is read into memory, which is any but an upload.
	maxBody = 64 << 20
	// piece is how much a client must send or receive within Limits.Stall. A trickle is thus a stall too.
	piece = 256 << 10
	// mostBuffered is about how many pieces the two systems' buffers can take at once.
	mostBuffered = 10
)

// Decoded JSON takes about this much memory for each byte, for each value and for each object.
const (
	bytesPerByte   = 5
	bytesPerValue  = 100
	bytesPerObject = 400
)

// pace holds a connection to Limits.Stall, and to the end of its request's time.
type pace struct {
	connection *http.ResponseController
	stall      time.Duration
	end        time.Time
	// drained is when the slowest client that is allowed would have read what was written.
	drained time.Time
}

// after is a deadline, or none for 0.
func after(limit time.Duration) time.Time {
	if limit == 0 {
		return time.Time{}
	}
	return time.Now().Add(limit)
}

func (p *pace) within(limit time.Duration) time.Time {
	if next := after(limit); p.end.IsZero() || !next.IsZero() && next.Before(p.end) {
		return next
	}
	return p.end
}

// write sets the deadline for so many more bytes. Buffers make room in bursts of a megabyte or so, however steadily the
// client reads, so it also has time for what they may still hold.
func (p *pace) write(bytes int) {
	buffered := max(time.Until(p.drained), 0)
	p.drained = time.Now().Add(min(buffered+p.stall/piece*time.Duration(bytes), (mostBuffered-1)*p.stall))
	_ = p.connection.SetWriteDeadline(p.within(buffered + p.stall)) // only a test's recorder has none
}

// body is a request's body within the limits.
type body struct {
	io.ReadCloser
	ctx      context.Context
	pace     pace
	inMemory bool
	// size is what the client has announced, and renewAt where the next piece starts.
	size, limit, read, renewAt int64
	ended                      bool
	// refusal is why reading stopped. Those who read may wrap it beyond recognition.
	refusal error
}

func (t *Traffic) bodyOf(c *gin.Context, e wire.Endpoint, p pace) *body {
	b := &body{ReadCloser: c.Request.Body, ctx: c.Request.Context(), pace: p, inMemory: true, size: c.Request.ContentLength, limit: maxBody}
	if b.ended = b.size == 0; e == wire.Upload.Endpoint {
		if b.inMemory, b.limit = false, t.limits.Upload; b.limit == 0 {
			b.limit = math.MaxInt64
		}
	}
	return b
}

// Size is what the client has announced, or -1.
func (b *body) Size() int64 { return b.size }

func (b *body) Read(p []byte) (n int, err error) {
	switch {
	case b.refusal != nil:
		return 0, b.refusal
	case b.ended: // a deadline now would end net/http's watch on the connection, and with it the request
		return 0, io.EOF
	case b.read >= b.renewAt:
		b.renewAt, _ = b.read+piece, b.pace.connection.SetReadDeadline(b.pace.within(b.pace.stall))
	}
	if b.size <= b.limit {
		n, err = b.ReadCloser.Read(p)
	}
	b.read, b.ended = b.read+int64(n), err != nil
	switch {
	case max(b.size, b.read) > b.limit:
		b.ended, b.refusal = true, fault.TooLarge.Errorf("the body is larger than %s", humanize.IBytes(uint64(b.limit)))
	case errors.Is(err, os.ErrDeadlineExceeded):
		b.refusal = problem(http.StatusRequestTimeout, "the body came too slowly")
	case err != nil && !errors.Is(err, io.EOF):
		b.refusal = fault.Invalid.Errorf("the body is cut off or malformed")
	case b.inMemory:
		b.refusal = admit.Charge(b.ctx, n*bytesPerByte+bytes.Count(p[:n], []byte(","))*bytesPerValue+bytes.Count(p[:n], []byte("{"))*bytesPerObject)
	}
	if b.refusal != nil {
		return 0, b.refusal
	}
	return n, err
}

// discard reads the rest of a body that was refused halfway. Many clients see no reply until they have sent it all.
func (b *body) discard() {
	if !b.ended && b.read > 0 && b.inMemory {
		b.inMemory, b.refusal = false, nil
		_, _ = io.Copy(io.Discard, b) // the refusal stands either way
	}
}

// pacedWriter is a reply within the limits.
type pacedWriter struct {
	gin.ResponseWriter
	*exchange
}

func (w pacedWriter) Write(p []byte) (written int, err error) {
	for first := true; err == nil && (first || written < len(p)); first = false {
		n := min(piece, len(p)-written)
		w.pace.write(n)
		n, err = w.ResponseWriter.Write(p[written : written+n])
		written += n
	}
	w.broken = w.broken || err != nil
	return written, err
}
