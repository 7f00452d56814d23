package embedded

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/fault"
	"profiled/scan"
	"profiled/tagstore"
)

func (l *load) buildTag(ctx context.Context, w *loadWorker, i int) (err error) {
	tag, cells := &l.tags[i], &w.cells
	err = w.reader.Read(ctx, l.Table.Fields[i], tag.Type, cells)
	if <-l.placed; l.placing != nil || err != nil {
		return cmp.Or(l.placing, err)
	}
	tag.Untyped = tag.Type.Kind == 0 && len(cells.Keys) == 0 && cells.Type.Kind == column.String && !l.Table.Fields[i].Forced()
	p, clock := l.placements[i], column.NewClock(l.engine.zone)
	if l.Table.Agree() {
		if repeat, found := p.Disagreement(cells); found {
			return l.duplicateError(tag.Name, cells, repeat, clock)
		}
	}
	if l.DryRun {
		l.result.Tags[i].Samples = samplesOf(cells)
	}
	if p.Apply(cells); l.Merge {
		if err := l.mergeOld(w, i, clock); err != nil {
			return err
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

// mergeOld adds the old values of the users that the input says nothing of.
func (l *load) mergeOld(w *loadWorker, i int, clock *column.Clock) error {
	tag, replaced := &l.tags[i], l.placements[i].set
	if l.Table.Fields[i].Long {
		users := roaring.New()
		for _, row := range w.reader.Touched {
			if l.ordinals[row] != column.Nowhere {
				users.Add(l.ordinals[row])
			}
		}
		if replaced = scan.SetOf(users); l.Dated {
			file, err := l.writeSet(users)
			if tag.Cuts = []abswitch.Cut{{Members: file, Since: l.AsOf}}; err != nil {
				return err
			}
		}
	}
	before, exists := l.base.stored.tags[tag.Name]
	if !exists {
		return nil
	}
	old, err := abswitch.Read(l.base.pin, before.File, column.Open)
	if err != nil {
		return err
	}
	if err := tagstore.Carry(&w.cells, old, func(block int) *bits.Block { return replaced.Block(block).Block }, &w.spare, clock); err != nil {
		return fault.Invalid.Errorf("cannot merge into %s: %w", tag.Name, err)
	}
	return nil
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
