package bits

import "math/bits"

// Add sets v to a + b, and reports whether every sum fits. Here and below, v is neither operand.
func (v *Ints) Add(a, b *Ints) bool {
	if vector {
		return addIntsAVX2(v, a, b) == 0
	}
	var overflow int64
	for i := range v {
		v[i] = a[i] + b[i]
		overflow |= (a[i] ^ v[i]) & (b[i] ^ v[i])
	}
	return overflow >= 0
}

// Sub sets v to a − b, and reports whether every difference fits.
func (v *Ints) Sub(a, b *Ints) bool {
	if vector {
		return subIntsAVX2(v, a, b) == 0
	}
	var overflow int64
	for i := range v {
		v[i] = a[i] - b[i]
		overflow |= (a[i] ^ b[i]) & (a[i] ^ v[i])
	}
	return overflow >= 0
}

// Mul sets v to a × b. It reports false if a product may not fit.
func (v *Ints) Mul(a, b *Ints) bool {
	if vector && mulSmallAVX2(v, a, b) == 0 { // AVX2 multiplies only 32 bits
		return true
	}
	var xs, ys int64 // at least the largest magnitude of each operand, less one
	for i := range v {
		x, y := a[i], b[i]
		v[i] = x * y
		xs, ys = xs|(x^x>>63), ys|(y^y>>63)
	}
	return (float64(xs)+1)*(float64(ys)+1) <= 1<<62
}

// Greater stores in dst the rows where v is above other.
func (v *Ints) Greater(dst *Mask, other *Ints) {
	if vector {
		intsGreaterAVX2(dst, v, other)
		return
	}
	greater(dst, v[:], other[:])
}

// Blend sets v to a in the rows of fromA, and to b in the others.
func (v *Ints) Blend(a, b *Ints, fromA *Mask) {
	if vector {
		blendAVX2(v, a, b, fromA, &lanesOfNibble)
		return
	}
	for i := range v {
		v[i] = b[i] ^ (a[i]^b[i])&-int64(fromA[i/64]>>(i%64)&1)
	}
}

// Slack is how many values past their last Expand may read and Compress may write.
const Slack = 4

// Expand deals the first values of packed out to some rows. The other rows get anything.
func (v *Ints) Expand(packed *[ChunkRows + Slack]int64, rows *Mask) {
	if vector {
		expandAVX2(v, &packed[0], rows, &sourcesOfNibble)
		return
	}
	n := 0
	for i, word := range rows {
		for ; word != 0; word, n = word&(word-1), n+1 {
			v[i*64+bits.TrailingZeros64(word)] = packed[n]
		}
	}
}

// Compress undoes Expand into dst, which has room for the rows and Slack, and counts the rows.
func (v *Ints) Compress(dst []int64, rows *Mask) (n int) {
	if vector {
		for _, word := range rows {
			n += bits.OnesCount64(word)
		}
		compressAVX2(&dst[:n+Slack][0], v, rows, &keptOfNibble)
		return n
	}
	for i, word := range rows {
		for ; word != 0; word, n = word&(word-1), n+1 {
			dst[n] = v[i*64+bits.TrailingZeros64(word)]
		}
	}
	return n
}

// For four bits of a mask: all ones in each lane that is set, and the halves that each lane takes in Expand and in Compress.
var lanesOfNibble, sourcesOfNibble, keptOfNibble = func() (lanes [16][4]int64, sources, kept [16][8]uint32) {
	for nibble := range lanes {
		for lane := range uint32(4) {
			before := uint32(bits.OnesCount(uint(nibble & (1<<lane - 1))))
			lanes[nibble][lane] = -int64(nibble >> lane & 1)
			sources[nibble][2*lane], sources[nibble][2*lane+1] = 2*before, 2*before+1
			kept[nibble][2*before], kept[nibble][2*before+1] = 2*lane, 2*lane+1
		}
	}
	return lanes, sources, kept
}()
