package scan

import (
	"slices"

	"profiled/column"
	"profiled/internal/bits"
)

// ValueReader reads a field's values for given rows. It keeps its scratch space between calls.
type ValueReader struct {
	column.Reader
	patch, merged column.Vector
	scratch       bits.Block
}

// Fill sets v to the values of ascending rows of a block.
func (r *ValueReader) Fill(v *column.Vector, field Field, block int, rows []uint16) {
	r.Seek(field[0].Column, block)
	r.Reader.Fill(v, rows)
	for _, layer := range field[1:] {
		covered := layer.Cover.words(block, &r.scratch)
		if covered == bits.Empty || len(rows) == 1 && !covered.Has(rows[0]) {
			continue
		}
		r.Seek(layer.Column, block)
		r.Reader.Fill(&r.patch, rows)
		r.merged.Reset(v.Type)
		for user, row := range rows {
			from := v
			if covered.Has(row) {
				from = &r.patch
			}
			for i, end := from.Span(user); i < end; i++ {
				r.merged.Add(from.Value(i))
			}
			r.merged.Ends = append(r.merged.Ends, uint32(r.merged.Len()))
		}
		*v, r.merged = r.merged, *v
	}
}

// Keys stores in dst what mapKey makes of each row's key in the layer that decides it, or else missing. The field is
// not a list.
func (r *ValueReader) Keys(dst []uint64, field Field, block int, rows []uint16, missing uint64, mapKey func(layer int, key int64) uint64) {
	for l, layer := range field {
		covered := bits.Full
		if l > 0 {
			covered = layer.Cover.words(block, &r.scratch)
		}
		if covered == bits.Empty {
			continue
		}
		r.Seek(layer.Column, block)
		owners, keys := r.Gather(r.Among(rows))
		next := 0
		for i, row := range rows {
			if next < len(owners) && owners[next] == row {
				dst[i] = mapKey(l, keys[next])
				next++
			} else if covered.Has(row) {
				dst[i] = missing
			}
		}
	}
}

// At returns the values of any rows, in any order, as rows from 0 on. The field is not a list. It needs a guard.
func (f Field) At(rows []uint32) *column.Cells {
	starts := make([]uint32, bits.BlockRows+1)
	if len(rows) < len(starts) {
		starts = starts[:slices.Max(append(slices.Clip(rows), 0))/bits.BlockRows+2]
	}
	for _, row := range rows {
		starts[row/bits.BlockRows+1]++
	}
	for block := 1; block < len(starts); block++ {
		starts[block] += starts[block-1]
	}
	order := make([]uint64, len(rows)) // each row below its place, by block
	for i, row := range rows {
		order[starts[row/bits.BlockRows]] = uint64(i)<<32 | uint64(row)
		starts[row/bits.BlockRows]++
	}
	w, scratch := Borrow(0), new(bits.Block)
	defer w.Return()
	cells, present := &column.Cells{Type: f.Type(), Keys: make([]int64, len(rows))}, make([]bool, len(rows))
	for l, layer := range f {
		labels := column.NewRenumbering(layer.Labels.Count, len(rows), func(key int64) int64 { return cells.Labels.Intern(layer.Labels.At(int(key))) })
		for from := 0; from < len(order); {
			block, covered := int(uint32(order[from])/bits.BlockRows), bits.Full
			if w.Reader.Seek(layer.Column, block); l > 0 {
				covered = layer.Cover.words(block, scratch)
			}
			for end := int(starts[block]); from < end; from++ {
				if row, i := uint16(order[from]), order[from]>>32; covered.Has(row) {
					if cells.Keys[i], present[i] = w.Reader.Key(row); present[i] && cells.Type.Labelled() {
						cells.Keys[i] = labels.Of(cells.Keys[i])
					}
				}
			}
		}
	}
	if slices.Contains(present, false) {
		cells.Keep(func(i int) bool { return present[i] })
	}
	return cells
}
