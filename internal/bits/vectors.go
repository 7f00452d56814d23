package bits

import "math"

// MinMax returns the least and the greatest of the values, of which there is at least one.
func MinMax(values []int64) (low, high int64) {
	low, high = values[0], values[0]
	if body := len(values) &^ 15; vector && body > 0 {
		var lanes [2][4]int64
		minMaxAVX2(&lanes, values[:body])
		for i := range 4 {
			low, high = min(low, lanes[0][i]), max(high, lanes[1][i])
		}
		values = values[body:]
	}
	for _, v := range values {
		low, high = min(low, v), max(high, v)
	}
	return low, high
}

// ChunkRows is how many rows an expression computes at a time, so that its operands stay in the first-level cache.
const ChunkRows = 1024

type (
	// Ints is a chunk's integers.
	Ints [ChunkRows]int64
	// Floats is a chunk's floats.
	Floats [ChunkRows]float64
	// Mask is a set of a chunk's rows.
	Mask [ChunkRows / 64]uint64
)

// Between stores in dst the rows whose value is from low to high.
func (v *Ints) Between(dst *Mask, low, high int64) {
	if vector {
		intsBetweenAVX2(dst, v, low, high)
		return
	}
	between(dst, v[:], low, high)
}

// Between stores in dst the rows whose value is from low to high, which NaN never is.
func (v *Floats) Between(dst *Mask, low, high float64) {
	if vector {
		floatsBetweenAVX2(dst, v, low, high)
		return
	}
	between(dst, v[:], low, high)
}

func between[T int64 | float64](dst *Mask, values []T, low, high T) {
	for i := range dst {
		var word uint64
		for bit, v := range values[i*64:][:64] {
			word |= Bit(v >= low) & Bit(v <= high) << (bit & 63)
		}
		dst[i] = word
	}
}

// Greater stores in dst the rows where v is above other.
func (v *Floats) Greater(dst *Mask, other *Floats) {
	if vector {
		floatsGreaterAVX2(dst, v, other)
		return
	}
	greater(dst, v[:], other[:])
}

func greater[T int64 | float64](dst *Mask, a, b []T) {
	for i := range dst {
		var word uint64
		for bit, v := range a[i*64:][:64] {
			word |= Bit(v > b[i*64+bit]) << (bit & 63)
		}
		dst[i] = word
	}
}

// Bit is 1 for true and 0 for false, and compiles to no branch.
func Bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// Convert sets v to the nearest float of each integer, times factor.
func (v *Floats) Convert(ints *Ints, factor float64) {
	if vector {
		convertAVX2(v, ints, factor)
		return
	}
	for i, n := range ints {
		v[i] = float64(n) * factor
	}
}

// Add sets v to a + b.
func (v *Floats) Add(a, b *Floats) {
	if vector {
		addAVX2(v, a, b)
		return
	}
	for i := range v {
		v[i] = a[i] + b[i]
	}
}

// Sub sets v to a − b.
func (v *Floats) Sub(a, b *Floats) {
	if vector {
		subAVX2(v, a, b)
		return
	}
	for i := range v {
		v[i] = a[i] - b[i]
	}
}

// Mul sets v to a × b.
func (v *Floats) Mul(a, b *Floats) {
	if vector {
		mulAVX2(v, a, b)
		return
	}
	for i := range v {
		v[i] = a[i] * b[i]
	}
}

// Div sets v to a ÷ b, and to NaN where b is zero.
func (v *Floats) Div(a, b *Floats) {
	if vector {
		divAVX2(v, a, b)
		return
	}
	for i := range v {
		if b[i] == 0 {
			v[i] = math.NaN()
		} else {
			v[i] = a[i] / b[i]
		}
	}
}

// Prefetch starts to move data, which is not empty, into the cache.
func Prefetch(data []byte) {
	if vector {
		prefetchAVX2(data)
	}
}
