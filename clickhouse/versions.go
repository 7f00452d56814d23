package clickhouse

import (
	"context"
	"sync"
	"time"
)

// version is the state as one commit left it. It never changes, and its tables stay while any server has it pinned.
type version struct {
	*state
	number int64
	// pins is guarded by the engine's mu.
	pins int
	// known keeps what has been worked out for it.
	known sync.Map
}

// catalogPatience is how long a request waits for the state.
const catalogPatience = 5 * time.Second

// pin returns the newest version. It asks PostgreSQL each time, so whatever one server has acknowledged, all show.
func (e *Engine) pin(ctx context.Context) (*version, error) {
	e.mu.Lock()
	have, moved := e.current.number, e.moved
	if e.mu.Unlock(); moved != nil {
		return nil, moved
	}
	asking, cancel := context.WithTimeout(ctx, catalogPatience)
	defer cancel()
	var body []byte
	newest := new(version)
	err := e.readers.QueryRow(asking, `SELECT version, CASE WHEN version > $1 THEN state END FROM profiled_cluster`, have).Scan(&newest.number, &body)
	if err != nil {
		return nil, catalogError(ctx, err)
	}
	if body != nil {
		if newest.state, err = decodeState(body); err != nil {
			return nil, err
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if newest.number > e.current.number {
		e.current = newest
	}
	e.current.pins++
	e.pinned[e.current.number] = e.current
	return e.current, nil
}

func (e *Engine) unpin(v *version) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if v.pins--; v.pins == 0 {
		delete(e.pinned, v.number)
	}
}

// oldest is the number of the oldest version that this server may yet read.
func (e *Engine) oldest() int64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	oldest := e.current.number
	for number := range e.pinned {
		oldest = min(oldest, number)
	}
	return oldest
}

// remember returns what was kept under a key, or else keeps what work gives.
func remember[T any](known *sync.Map, key any, work func() (T, error)) (T, error) {
	if value, ok := known.Load(key); ok {
		return value.(T), nil
	}
	value, err := work()
	if err == nil {
		known.Store(key, value)
	}
	return value, err
}
