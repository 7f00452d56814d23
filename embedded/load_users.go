package embedded

import (
	"context"
	"io"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/column"
	"profiled/internal/parallel"
	"profiled/scan"
	"profiled/tagstore"
)

// addUsers turns the IDs into ordinals, lets the tags go ahead, and then writes and reserves the new users. No other
// writer can take ordinals in between.
func (l *load) addUsers(ctx context.Context, w *loadWorker) error {
	var assignment *tagstore.Assignment
	l.placing = parallel.Guard(func() error { return w.reader.ReadIDs(ctx, &w.cells) })
	l.engine.writing.Lock()
	defer l.engine.writing.Unlock()
	if l.placing == nil {
		l.placing = parallel.Guard(func() (err error) { assignment, err = l.placeUsers(ctx, &w.cells); return err })
	}
	if close(l.placed); l.placing != nil || assignment.Added() == 0 || l.DryRun {
		return l.placing
	}
	reserved := &reservation{draft: l.draft}
	file, err := l.write("ids", func(out io.Writer) (err error) {
		reserved.kept, err = assignment.WriteSegment(out)
		return err
	})
	if reserved.file = file; err == nil {
		l.engine.reserved = reserved
	}
	w.cells.Labels = column.Texts{} // text IDs are far larger than what most tags need
	return err
}

// placeUsers finds the rows' ordinals, has the figures checked, and writes the tags' members.
func (l *load) placeUsers(ctx context.Context, ids *column.Cells) (*tagstore.Assignment, error) {
	assignment, err := l.engine.current.assign(ctx, ids, l.Table.Rows)
	if err != nil {
		return nil, err
	}
	alike, err := assignment.Lookalikes(ctx, l.population.Has)
	if err != nil {
		return nil, err
	}
	l.Result.Lookalikes, l.Result.Lookalike, l.ordinals = alike.Count, [2]string{alike.New, alike.Known}, assignment.Ordinals
	l.Result.Matched, l.Result.PopulationBefore = int(l.Place(ids, assignment).AndCardinality(l.population.Bitmap())), l.population.Count()
	for _, p := range l.Placements {
		if l.Merge && l.placedSets[p] == nil {
			l.placedSets[p] = scan.SetOf(p.Members)
		}
	}
	if err := l.Check(&l.Result); err != nil {
		return nil, err
	}
	return assignment, l.writeMembers()
}

func (l *load) writeSet(users *roaring.Bitmap) (string, error) {
	return l.write("users", func(out io.Writer) error { return tagstore.WriteMembers(out, users) })
}

// writeMembers writes each distinct set of members. In a merge a tag also keeps those that it had.
func (l *load) writeMembers() (err error) {
	type origin struct {
		*tagstore.Placement
		old string
	}
	written := map[origin]string{}
	write := func(from origin) (_ string, err error) {
		if written[from] != "" {
			return written[from], nil
		}
		members := from.Members
		if from.old != "" {
			old, err := l.base.users(from.old)
			if err != nil {
				return "", err
			}
			members = roaring.Or(old.Bitmap, members)
		}
		written[from], err = l.writeSet(members)
		return written[from], err
	}
	for i := 0; i < len(l.Tags) && err == nil; i++ {
		tag, from := &l.Tags[i], origin{Placement: l.Placements[i]}
		if l.Merge && l.Dated {
			tag.Cuts = []abswitch.Cut{{Since: l.AsOf}}
			tag.Cuts[0].Members, err = write(from)
		}
		if l.Merge {
			from.old = l.Olds[i].Members
		}
		if err == nil {
			tag.Members, err = write(from)
		}
	}
	return err
}
