package embedded

import (
	"cmp"
	"context"
	"io"

	"profiled/abswitch"
	"profiled/column"
	"profiled/internal/bits"
	"profiled/scan"
	"profiled/tagload"
	"profiled/tagstore"
)

func (l *load) buildTag(ctx context.Context, w *loadWorker, i int) (err error) {
	tag, cells := &l.Tags[i], &w.cells
	err = w.reader.Read(ctx, l.Table.Fields[i], tag.Type, cells)
	if <-l.placed; l.placing != nil || err != nil {
		return cmp.Or(l.placing, err)
	}
	clock := column.NewClock(l.engine.zone)
	if err := l.Admit(i, cells, clock); err != nil {
		return err
	}
	if l.Merge {
		if err := l.mergeOld(w, i, clock); err != nil {
			return err
		}
	}
	cells.Sort(&w.spare)
	tag.File, err = l.write("tag", func(out io.Writer) (err error) {
		tag.Summary, err = w.writer.Write(out, cells)
		return err
	})
	l.Result.Tags[i].Tag = tagload.Describe(*tag)
	return err
}

// mergeOld adds the old values of the users that the input says nothing of.
func (l *load) mergeOld(w *loadWorker, i int, clock *column.Clock) error {
	tag, replaced := &l.Tags[i], l.placedSets[l.Placements[i]]
	if l.Table.Fields[i].Long {
		users := tagload.Touched(w.reader, l.ordinals)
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
		return tagload.Unmergeable(tag.Name, err)
	}
	return nil
}
