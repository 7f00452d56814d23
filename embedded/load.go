package embedded

import (
	"cmp"
	"context"
	"io"
	"sync/atomic"

	"profiled/abswitch"
	"profiled/column"
	"profiled/engine"
	"profiled/internal/parallel"
	"profiled/loader"
	"profiled/scan"
	"profiled/tagload"
	"profiled/tagstore"
)

// load is one load in progress. It goes column by column: the IDs become ordinals once, and then each worker decodes,
// places and writes one tag at a time, so memory follows the workers and not the number of tags.
type load struct {
	*tagload.Plan
	engine *Engine
	// base is the generation that the load builds on, and population the live one's.
	base       *snapshot
	population *scan.Set
	draft      *abswitch.Draft
	bytes      atomic.Int64

	// placed is closed once the users are placed, or cannot be.
	placed     chan struct{}
	placing    error
	placedSets map[*tagstore.Placement]*scan.Set // their members, in a merge
	ordinals   []uint32
}

type loadWorker struct {
	reader       *loader.Reader
	cells, spare column.Cells
	writer       column.Writer
}

func (e *Engine) startLoading(ctx context.Context) (release func(), err error) {
	select {
	case e.loading <- struct{}{}:
		return func() { <-e.loading }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Load implements engine.Engine.
func (e *Engine) Load(ctx context.Context, request engine.Load) (*engine.Loaded, error) {
	release, err := e.startLoading(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if err := e.store.NeedRoom(request.Table.Footprint(), "the load"); err != nil && !request.DryRun {
		return nil, err
	}
	st := e.pin()
	defer st.pin.Release()
	l := &load{engine: e, draft: e.store.Begin(), placed: make(chan struct{}), placedSets: map[*tagstore.Placement]*scan.Set{}}
	defer func() {
		e.writing.Lock()
		e.reserved = nil
		e.writing.Unlock()
		l.draft.Abandon()
	}()
	if err := l.start(st, request); err != nil {
		return nil, err
	}
	if err := l.build(ctx); err != nil {
		return nil, err
	} else if l.DryRun {
		return &l.Result, nil
	}
	if err := e.commit(l.draft, func(m *abswitch.Manifest, next *state) error { return cmp.Or(ctx.Err(), l.commit(m, next)) }); err != nil {
		return nil, err
	}
	if s, err := e.Snapshot(l.Result.Generation); err == nil {
		l.Result.Population = s.Population()
		s.Release()
	}
	l.Result.Bytes = l.bytes.Load()
	return &l.Result, nil
}

// start finds what the load builds on. One that replaces everything needs nothing, so it can mend a damaged generation.
func (l *load) start(st *state, request engine.Load) error {
	live, err := l.engine.view(st, "")
	if err == nil {
		l.population = live.population
		l.base, err = l.engine.view(st, tagload.Base(st.pin.Manifest, request.Stage).Name)
	}
	if err != nil && request.Replace {
		l.base, l.population, err = &snapshot{state: st, stored: new(stored)}, scan.NewSet(0), nil
	}
	if err == nil {
		l.Plan, err = tagload.Start(request, l.base.stored.Generation, l.base.schema, l.base.Tag)
	}
	return err
}

func (l *load) commit(m *abswitch.Manifest, next *state) (err error) {
	e, change := l.engine, l.Change()
	if err := e.checkUpdates(next, change); err != nil && !l.Stage {
		return err
	}
	if e.reserved != nil {
		next.cutDictionary(e.reserved.kept)
	}
	if err := next.saveDictionary(m, l.draft); err != nil {
		return err
	}
	if e.reserved != nil {
		m.Dictionary, next.kept, e.reserved = append(m.Dictionary, e.reserved.file), next.kept+1, nil
	}
	before := tagload.Base(m, l.Stage)
	for i := 0; i < len(change.Put) && (l.Merge || !l.Dated); i++ {
		overdue, err := next.overdueCuts(&before, change.Put[i].Name)
		if change.Put[i].Cuts = append(overdue, change.Put[i].Cuts...); err != nil {
			return err
		}
	}
	if err := l.Apply(m, e.Now().In(e.zone)); err != nil || l.Stage { // a later load may yet bring what an audience needs
		return err
	}
	return next.verify(m, "", l.Verify)
}

func (l *load) build(ctx context.Context) error {
	if err := l.engine.checkUpdates(l.base.state, l.Change()); err != nil && !l.DryRun { // and again at the switch
		return err
	}
	order, workers := l.LargestFirst(), make([]*loadWorker, parallel.Workers())
	return parallel.Each(ctx, 1+len(order), func(worker, i int) error {
		if workers[worker] == nil {
			workers[worker] = &loadWorker{reader: l.Table.NewReader()}
		}
		if i > 0 {
			return l.buildTag(ctx, workers[worker], order[i-1])
		}
		return l.addUsers(ctx, workers[worker])
	})
}

func (l *load) write(kind string, fill func(io.Writer) error) (string, error) {
	if l.DryRun {
		return kind, fill(io.Discard)
	}
	return l.draft.Write(kind, func(out io.Writer) error { return fill(counted{out, &l.bytes}) })
}

type counted struct {
	io.Writer
	bytes *atomic.Int64
}

func (c counted) Write(p []byte) (int, error) {
	c.bytes.Add(int64(len(p)))
	return c.Writer.Write(p)
}
