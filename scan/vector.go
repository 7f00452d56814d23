package scan

import (
	"iter"
	"math"
	mathbits "math/bits"
	"unsafe"

	"profiled/column"
	"profiled/internal/bits"
)

// vector is a scalar's values for the rows of one chunk. Rows that are not valid hold anything.
type vector struct {
	ints   bits.Ints // keys, or for a float type the floats themselves
	labels []string  // instead, for a labelled type
	valid  bits.Mask
	float  bool
}

func newVector(t column.Type) *vector {
	v := &vector{float: t.Kind == column.Float}
	if t.Labelled() {
		v.labels = make([]string, bits.ChunkRows)
	}
	return v
}

func (v *vector) floats() *bits.Floats { return (*bits.Floats)(unsafe.Pointer(&v.ints)) }

func (v *vector) at(row int) column.Value {
	switch {
	case v.labels != nil:
		return column.Value{Label: v.labels[row]}
	case v.float:
		return column.Value{Key: column.FloatKey(v.floats()[row])}
	}
	return column.Value{Key: v.ints[row]}
}

func (v *vector) set(row int, value column.Value) {
	switch {
	case v.labels != nil:
		v.labels[row] = value.Label
	case v.float:
		v.floats()[row] = column.KeyFloat(value.Key)
	default:
		v.ints[row] = value.Key
	}
}

// greater stores in dst the rows where v is above another vector of its type.
func (v *vector) greater(dst *bits.Mask, other *vector) {
	if v.float {
		v.floats().Greater(dst, other.floats())
	} else {
		v.ints.Greater(dst, &other.ints)
	}
}

// dropNaN makes the rows without a numeric result missing.
func (v *vector) dropNaN() {
	var numbers bits.Mask
	v.floats().Between(&numbers, math.Inf(-1), math.Inf(1))
	v.valid = both(&v.valid, &numbers)
}

// merge sets v to a where that is valid, and to b elsewhere.
func (v *vector) merge(a, b *vector, fromA, fromB *bits.Mask) {
	if v.ints.Blend(&a.ints, &b.ints, fromA); v.labels != nil {
		copy(v.labels, b.labels)
		for row := range rowsOf(fromA) {
			v.labels[row] = a.labels[row]
		}
	}
	for i := range v.valid {
		v.valid[i] = fromA[i] | fromB[i]
	}
}

func both(a, b *bits.Mask) (m bits.Mask) {
	for i := range m {
		m[i] = a[i] & b[i]
	}
	return m
}

func except(a, b *bits.Mask) (m bits.Mask) {
	for i := range m {
		m[i] = a[i] &^ b[i]
	}
	return m
}

func rowsOf(m *bits.Mask) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range m {
			for ; word != 0; word &= word - 1 {
				if !yield((i*64 + mathbits.TrailingZeros64(word)) % bits.ChunkRows) {
					return
				}
			}
		}
	}
}

// chunkOf is the part of a block that belongs to a chunk.
func chunkOf(block *bits.Block, chunk int) *bits.Mask {
	return (*bits.Mask)(block[chunk*len(bits.Mask{}):])
}
