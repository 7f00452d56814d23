package tagload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/column"
	"profiled/internal/fault"
	"profiled/loader"
	"profiled/tagstore"
)

// Admit checks the values that were read for field i, and turns their rows into ordinals, which may be out of order.
// Different fields can be admitted side by side.
func (p *Plan) Admit(i int, cells *column.Cells, clock *column.Clock) error {
	tag := &p.Tags[i]
	tag.Untyped = tag.Type.Kind == 0 && len(cells.Keys) == 0 && cells.Type.Kind == column.String && !p.Table.Fields[i].Forced()
	if p.Table.Agree() {
		if repeat, found := p.Placements[i].Disagreement(cells); found {
			return p.duplicateError(tag.Name, cells, repeat, clock)
		}
	}
	if p.DryRun {
		p.Result.Tags[i].Samples = samplesOf(cells)
	}
	p.Placements[i].Apply(cells)
	return nil
}

// Touched returns the users that the input has a row for in the Long field that a reader has just read.
func Touched(reader *loader.Reader, ordinals []uint32) *roaring.Bitmap {
	users := roaring.New()
	for _, row := range reader.Touched {
		if ordinals[row] != column.Nowhere {
			users.Add(ordinals[row])
		}
	}
	return users
}

// Unmergeable is the error for old values that a tag's new type cannot hold.
func Unmergeable(tag string, err error) error {
	return fault.Invalid.Errorf("cannot merge into %s: %w", tag, err)
}

func (p *Plan) duplicateError(tag string, cells *column.Cells, repeat tagstore.Repeat, clock *column.Clock) error {
	show := func(row uint32) string {
		var texts []string
		for _, value := range cells.ValuesOf(int(row)) {
			texts = append(texts, cells.Type.Text(value, clock))
		}
		return fmt.Sprintf("%.80s in %s", cmp.Or(strings.Join(texts, ", "), "missing"), p.Table.Where(int(row)))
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
			value.Label = strings.Clone(value.Label)
			samples.Add(value)
		}
		seen, samples.Ends = append(seen, values), append(samples.Ends, uint32(samples.Len()))
	}
	return samples
}
