package embedded

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/column"
	"profiled/engine"
	"profiled/internal/bits"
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
	// base is the generation that the load builds on.
	base, live *snapshot
	draft      *abswitch.Draft
	bytes      atomic.Int64
	result     engine.Loaded

	// placed is closed once the users are placed, or cannot be.
	placed     chan struct{}
	placing    error
	placements []*placement // for each field
	ordinals   []uint32
	dictionary []string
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

// Load implements engine.Engine.
func (e *Engine) Load(ctx context.Context, request engine.Load) (_ *engine.Loaded, err error) {
	select {
	case e.loading <- struct{}{}:
		defer func() { <-e.loading }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	pin := e.store.Pin()
	defer pin.Release()
	l := &load{Load: request, draft: e.store.Begin(), placed: make(chan struct{}), dictionary: pin.Dictionary}
	defer l.draft.Abandon()
	if l.live, err = e.view(pin, ""); err != nil {
		return nil, err
	}
	if l.base, err = e.view(pin, baseOf(pin.Manifest, l.Stage)); err != nil {
		return nil, err
	}
	if err := l.build(ctx); err != nil {
		return nil, err
	} else if l.DryRun {
		return &l.result, nil
	}
	err = l.draft.Commit(func(m *abswitch.Manifest) (err error) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if m.Dictionary = l.dictionary; l.Feed.Name != "" {
			m.Fed[l.Feed.Name] = l.Feed.Folder
		}
		l.result.Generation, err = m.Apply(l.change(m), l.Stage, e.Now().In(e.zone))
		return err
	})
	if err != nil {
		return nil, err
	}
	if s, err := e.Snapshot(l.result.Generation); err == nil {
		l.result.Population = s.Population()
		s.Release()
	}
	l.result.Bytes = l.bytes.Load()
	return &l.result, nil
}

func (l *load) change(m *abswitch.Manifest) abswitch.Change {
	change := abswitch.Change{Put: l.tags, Replace: l.Replace}
	if l.Merge {
		change.Bases = map[string]string{}
		for _, tag := range l.tags {
			change.Bases[tag.Name] = l.base.tags[tag.Name].File
		}
	}
	if base, _ := m.Find(baseOf(m, l.Stage)); l.Replace {
		kept := schemaOf(l.tags)
		for _, tag := range base.Tags {
			if _, err := kept.Find(tag.Name); err != nil {
				l.result.Dropped = append(l.result.Dropped, tag.Name)
			}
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
			before := l.base.tags[old.Name]
			l.tags[i].Name, l.tags[i].Type, l.result.Tags[i].Before = old.Name, old.Type, new(describeTag(before))
			if l.Feed.Name == "" {
				l.tags[i].Source, l.tags[i].MaxAge = before.Source, before.MaxAge
			} else if before.Source != "" && before.Source != l.Feed.Name {
				return fault.Conflict.Errorf("%s belongs to source %s; rename or exclude it in source %s, or drop it", old.Name, before.Source, l.Feed.Name)
			}
		}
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
		var assignment *tagstore.Assignment
		l.placing = parallel.Guard(func() (err error) { assignment, err = l.placeUsers(ctx, workers[worker]); return err })
		if close(l.placed); l.placing != nil {
			return l.placing
		}
		return l.writeUsers(assignment, workers[worker])
	})
}

// emptyAbsentTags gives the table the tags that its feed owns and has no rows for today.
func (l *load) emptyAbsentTags() {
	for _, tag := range l.base.generation.Tags {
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

// placeUsers finds the rows' ordinals, has the figures checked, and writes the tags' members.
func (l *load) placeUsers(ctx context.Context, w *loadWorker) (*tagstore.Assignment, error) {
	dictionary, err := l.base.dictionary()
	if err != nil {
		return nil, err
	}
	if err := w.reader.ReadIDs(ctx, &w.cells); err != nil {
		return nil, err
	}
	assignment, err := dictionary.Assign(ctx, &w.cells, l.Table.Rows)
	if err != nil {
		return nil, err
	}
	l.result.Rows, l.result.Skipped = len(w.cells.Keys), l.Table.Rows-len(w.cells.Keys)
	if l.Table.LongRows > 0 {
		l.result.Rows, l.result.Skipped = l.Table.LongRows, l.Table.Skipped
	}
	alike, err := assignment.Lookalikes(ctx, l.live.population.Has)
	if err != nil {
		return nil, err
	}
	l.result.Lookalikes, l.result.Lookalike, l.ordinals = alike.Count, [2]string{alike.New, alike.Known}, assignment.Ordinals
	l.plan(assignment)
	if err := l.Check(&l.result); err != nil {
		return nil, err
	}
	return assignment, l.writeMembers()
}

// writeUsers adds the new users to the dictionary.
func (l *load) writeUsers(assignment *tagstore.Assignment, w *loadWorker) error {
	if assignment.Added() > 0 {
		kept := 0
		name, err := l.write("ids", func(out io.Writer) (err error) {
			kept, err = assignment.WriteSegment(out)
			return err
		})
		if err != nil {
			return err
		}
		l.dictionary = append(l.dictionary[:kept:kept], name)
	}
	w.cells.Labels = column.Texts{} // text IDs are far larger than what most tags need
	return nil
}

func (l *load) plan(assignment *tagstore.Assignment) {
	shared, users := map[string]*placement{}, roaring.New()
	for i, f := range l.Table.Fields {
		key := fmt.Sprint(f.Spans())
		p := shared[key]
		if p == nil {
			p = &placement{Placement: assignment.Place(f.Spans(), l.Table.KeepLast())}
			if shared[key] = p; l.Merge {
				p.set = scan.SetOf(p.Members)
			}
			users.Or(p.Members)
			l.result.Duplicates += len(p.Repeats)
		}
		tag, report := &l.tags[i], &l.result.Tags[i]
		l.placements[i], report.Name = p, tag.Name
		report.InputRows, report.InputRowsBefore = int(p.Members.GetCardinality()), l.base.tags[tag.Name].InputRows
		if tag.InputRows = report.InputRows; l.Merge && report.Before != nil {
			tag.InputRows = report.InputRowsBefore
		}
	}
	l.result.Users, l.result.PopulationBefore = int(users.GetCardinality()), l.live.size
	l.result.Matched = int(users.AndCardinality(l.live.members))
}

// writeMembers writes each distinct set of members. In a merge a tag also keeps those that it had.
func (l *load) writeMembers() error {
	type origin struct {
		*placement
		old string
	}
	written := map[origin]string{}
	for i := range l.tags {
		from := origin{placement: l.placements[i]}
		if l.Merge {
			from.old = l.base.tags[l.tags[i].Name].Members
		}
		if written[from] == "" {
			members, err := from.Members, error(nil)
			if from.old != "" {
				if members, err = abswitch.Read(l.base.pin, from.old, tagstore.OpenMembers); err != nil {
					return err
				}
				members = roaring.Or(members, from.Members)
			}
			if written[from], err = l.write("users", func(out io.Writer) error { return tagstore.WriteMembers(out, members) }); err != nil {
				return err
			}
		}
		l.tags[i].Members = written[from]
	}
	return nil
}

func (l *load) buildTag(ctx context.Context, w *loadWorker, i int) (err error) {
	tag, cells := &l.tags[i], &w.cells
	err = w.reader.Read(ctx, l.Table.Fields[i], tag.Type, cells)
	if <-l.placed; l.placing != nil || err != nil {
		return cmp.Or(l.placing, err)
	}
	p, clock := l.placements[i], column.NewClock(l.base.zone)
	if l.Table.Agree() {
		if repeat, found := p.Disagreement(cells); found {
			return l.duplicateError(tag.Name, cells, repeat, clock)
		}
	}
	if l.DryRun {
		l.result.Tags[i].Samples = samplesOf(cells)
	}
	if p.Apply(cells); l.Merge && l.result.Tags[i].Before != nil {
		old, err := l.base.column(tag.Name)
		if err != nil {
			return err
		}
		replaced := p.set
		if l.Table.Fields[i].Long {
			users := roaring.New()
			for _, row := range w.reader.Touched {
				users.Add(l.ordinals[row])
			}
			replaced = scan.SetOf(users)
		}
		if err := tagstore.Carry(cells, old, func(block int) *bits.Block { return replaced.Block(block).Block }, &w.spare, clock); err != nil {
			return fault.Invalid.Errorf("cannot merge into %s: %w", tag.Name, err)
		}
	}
	cells.Sort(&w.spare)
	tag.File, err = l.write("tag", func(out io.Writer) (err error) {
		tag.Summary, err = w.writer.Write(out, cells)
		return err
	})
	l.result.Tags[i].Tag = describeTag(*tag)
	return err
}

func (l *load) duplicateError(tag string, cells *column.Cells, repeat tagstore.Repeat, clock *column.Clock) error {
	show := func(row uint32) string {
		var texts []string
		for _, value := range cells.ValuesOf(int(row)) {
			texts = append(texts, cells.Type.Text(value, clock))
		}
		return fmt.Sprintf("%.80s in %s", cmp.Or(strings.Join(texts, ", "), "missing"), l.Table.Where(int(row)))
	}
	return fault.Invalid.Errorf("one user has two rows that differ: %s is %s but %s; choose with --on-duplicate first or last",
		tag, show(repeat.Kept), show(repeat.Dropped))
}

func samplesOf(cells *column.Cells) (samples column.Vector) {
	samples.Type = cells.Type
	var seen [][]column.Value
	for i := 0; i < min(len(cells.Keys), 1000) && len(seen) < 3; i++ {
		values := cells.ValuesOf(int(cells.Row(i)))
		if slices.ContainsFunc(seen, func(other []column.Value) bool { return slices.Equal(values, other) }) {
			continue
		}
		for _, value := range values {
			samples.Add(owned(value))
		}
		seen, samples.Ends = append(seen, values), append(samples.Ends, uint32(samples.Len()))
	}
	return samples
}
