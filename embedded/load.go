package embedded

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync/atomic"

	"profiled/abswitch"
	"profiled/column"
	"profiled/engine"
	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/loader"
	"profiled/scan"
	"profiled/tagstore"
)

// load is one load in progress. It goes column by column: the IDs become ordinals once, and then each worker decodes,
// places and writes one tag at a time, so memory follows the workers and not the number of tags.
type load struct {
	engine.Load
	engine *Engine
	// base is the generation that the load builds on, and population the live one's.
	base       *snapshot
	population *scan.Set
	draft      *abswitch.Draft
	bytes      atomic.Int64
	result     engine.Loaded

	// placed is closed once the users are placed, or cannot be.
	placed     chan struct{}
	placing    error
	placements []*placement // for each field
	ordinals   []uint32
	tags       []abswitch.Tag
}

type placement struct {
	*tagstore.Placement
	set *scan.Set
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
	st := e.pin()
	defer st.pin.Release()
	l := &load{Load: request, engine: e, draft: e.store.Begin(), placed: make(chan struct{})}
	defer func() {
		e.writing.Lock()
		e.reserved = nil
		e.writing.Unlock()
		l.draft.Abandon()
	}()
	if err := l.start(st); err != nil {
		return nil, err
	}
	if err := l.build(ctx); err != nil {
		return nil, err
	} else if l.DryRun {
		return &l.result, nil
	}
	if err := e.commit(l.draft, func(m *abswitch.Manifest, next *state) error { return cmp.Or(ctx.Err(), l.commit(m, next)) }); err != nil {
		return nil, err
	}
	if s, err := e.Snapshot(l.result.Generation); err == nil {
		l.result.Population = s.Population()
		s.Release()
	}
	l.result.Bytes = l.bytes.Load()
	return &l.result, nil
}

// start finds what the load builds on. One that replaces everything needs nothing, so it can mend a damaged generation.
func (l *load) start(st *state) error {
	live, err := l.engine.view(st, "")
	if err == nil {
		l.population = live.population
		l.base, err = l.engine.view(st, baseOf(st.pin.Manifest, l.Stage))
	}
	if err != nil && l.Replace {
		l.base, l.population, err = &snapshot{state: st, stored: new(stored)}, scan.NewSet(0), nil
	}
	return err
}

func (l *load) commit(m *abswitch.Manifest, next *state) (err error) {
	e, change := l.engine, l.change()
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
	if l.Feed.Name != "" {
		m.Fed[l.Feed.Name] = l.Feed.Folder
	}
	before, _ := m.Find(baseOf(m, l.Stage))
	for i := 0; i < len(change.Put) && (l.Merge || !l.Dated); i++ {
		overdue, err := next.overdueCuts(&before, change.Put[i].Name)
		if change.Put[i].Cuts = append(overdue, change.Put[i].Cuts...); err != nil {
			return err
		}
	}
	if l.result.Generation, err = m.Apply(change, l.Stage, e.Now().In(e.zone)); err != nil {
		return err
	}
	after, _ := m.Find(l.result.Generation)
	for _, tag := range before.Tags {
		if _, kept := after.Tag(tag.Name); !kept {
			l.result.Dropped = append(l.result.Dropped, tag.Name)
		}
	}
	if l.Stage { // a later load may yet bring what an audience needs
		return nil
	}
	return next.verify(m, "", l.Verify)
}

func (l *load) change() abswitch.Change {
	change := abswitch.Change{Put: l.tags, Replace: l.Replace, Dated: l.Dated}
	if l.Merge {
		change.Bases = map[string]string{}
		for _, tag := range l.tags {
			change.Bases[tag.Name] = l.base.stored.tags[tag.Name].File
		}
	}
	return change
}

func (l *load) build(ctx context.Context) error {
	l.emptyAbsentTags()
	fields := l.Table.Fields
	l.tags, l.placements, l.result.Tags = make([]abswitch.Tag, len(fields)), make([]*placement, len(fields)), make([]engine.LoadedTag, len(fields))
	order := make([]int, len(fields))
	for i, f := range fields {
		order[i], l.tags[i] = i, abswitch.Tag{Name: f.Name, AsOf: l.AsOf, Source: l.Feed.Name, MaxAge: l.Feed.MaxAge}
		if old, err := l.base.schema.Find(f.Name); err == nil {
			before := l.base.stored.tags[old.Name]
			l.tags[i].Name, l.tags[i].Type, l.result.Tags[i].Before = old.Name, old.Type, new(l.base.Tag(old.Name))
			if before.Untyped && l.base.patched[old.Name] == nil {
				l.tags[i].Type = column.Type{}
			}
			if l.Feed.Name == "" {
				l.tags[i].Source, l.tags[i].MaxAge = before.Source, before.MaxAge
			} else if before.Source != "" && before.Source != l.Feed.Name {
				return fault.Conflict.Errorf("%s belongs to source %s; rename or exclude it in source %s, or drop it", old.Name, before.Source, l.Feed.Name)
			}
		}
	}
	if err := l.engine.checkUpdates(l.base.state, l.change()); err != nil && !l.DryRun { // and again at the switch
		return err
	}
	// The largest go first, so that the workers finish together.
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(fields[b].Size, fields[a].Size) })
	workers := make([]*loadWorker, parallel.Workers())
	return parallel.Each(ctx, 1+len(fields), func(worker, i int) error {
		if workers[worker] == nil {
			workers[worker] = &loadWorker{reader: l.Table.NewReader()}
		}
		if i > 0 {
			return l.buildTag(ctx, workers[worker], order[i-1])
		}
		return l.addUsers(ctx, workers[worker])
	})
}

// emptyAbsentTags gives the table the tags that its feed owns and has no rows for today.
func (l *load) emptyAbsentTags() {
	for _, tag := range l.base.stored.Tags {
		if l.Feed.Name != "" && tag.Source == l.Feed.Name && !l.Merge {
			l.Table.Ensure(tag.Name)
		}
	}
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
