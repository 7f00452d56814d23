// Package embedded is the default engine. It joins the dictionary, the tag files, the patches and the evaluator under
// one snapshot of the store, in this process.
package embedded

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"profiled/abswitch"
	"profiled/internal/vfs"
)

// Engine implements engine.Engine.
type Engine struct {
	// Now is the clock that names generations and dates updates.
	Now func() time.Time

	store *abswitch.Store
	zone  *time.Location
	// loading admits one load or purge at a time: each uses every core.
	loading chan struct{}

	// writing is held to change the state, and guards reserved and journal. mu guards only the pointer to the state.
	writing, mu sync.Mutex
	current     *state
	reserved    *reservation
	journal     journal
	expiry      *time.Timer
	upkeep      upkeep
}

// Open opens the store in dir, or creates it with the given zone. The caller holds the directory's lock.
func Open(dir vfs.Dir, zone string) (*Engine, error) {
	store, err := abswitch.Open(dir, zone)
	if err != nil {
		return nil, err
	}
	e := &Engine{Now: time.Now, store: store, loading: make(chan struct{}, 1)}
	first := &state{pin: store.Pin(), views: new(sync.Map)}
	first.kept, first.eventState, e.current = len(first.pin.Dictionary), eventsOf(first.pin.Manifest), first
	if e.zone, err = time.LoadLocation(first.pin.Zone); err != nil {
		err = fmt.Errorf("the store's time zone: %w", err)
	} else {
		err = e.recover()
	}
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	e.startUpkeep()
	e.writing.Lock()
	defer e.writing.Unlock()
	e.expiry = time.AfterFunc(time.Minute, e.expireOnTime)
	return e, nil
}

// Close implements engine.Engine.
func (e *Engine) Close() error { return errors.Join(e.stopUpkeep(), e.closeJournal(), e.store.Close()) }

// Zone implements engine.Engine.
func (e *Engine) Zone() *time.Location { return e.zone }
