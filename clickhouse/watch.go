package clickhouse

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"
)

var errSilent = errors.New("it takes connections, and sends nothing")

// watch gives a statement a context that ends if ClickHouse falls silent. A deadline would not do, since a statement
// may rightly take hours. So while it waits, ClickHouse must now and then answer a trivial one. The caller calls done.
func (c *conn) watch(ctx context.Context) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(c.patience / 3):
			}
			if c.silent(ctx) {
				cancel(errSilent)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// silent is false after any answer, even a refusal: a server that is busy or shutting down may yet finish its work.
func (c *conn) silent(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, c.patience)
	defer cancel()
	response, err := c.post(ctx, nil, "text/plain", strings.NewReader("SELECT 1"))
	if err != nil {
		return ctx.Err() != nil
	}
	_ = response.Body.Close()
	return false
}

// watched is an answer whose watch ends with it.
type watched struct {
	io.ReadCloser
	done func()
}

func (w watched) Close() error {
	defer w.done()
	return w.ReadCloser.Close()
}
