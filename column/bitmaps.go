package column

import (
	"iter"
	"slices"

	"profiled/internal/bits"
)

// A block's bitmaps are one roaring bitmap in the portable format, without run containers. Its members are
// bin<<16 | row, so that each container is the rows of one bin. Containers are written where a counting sort puts
// them and read in place, because the library keeps them private.
const (
	roaringCookie = 12346
	// MaxArray is the most rows that a container lists. Beyond it, it is a bits.Block.
	MaxArray = 4096
)

type containerHeader struct{ bin, lastIndex uint16 }

// Container is a set of rows in either form.
type Container struct {
	Words *bits.Block
	Rows  []uint16
}

func containerAt(data []byte, rows int) Container {
	if rows > MaxArray {
		return Container{Words: &bits.Cast[bits.Block](data)[0]}
	}
	return Container{Rows: bits.Cast[uint16](data[:2*rows])}
}

// appendContainer appends ascending, distinct rows in the form that their number calls for.
func appendContainer(dst []byte, rows []uint16) []byte {
	if len(rows) <= MaxArray {
		return append(dst, bits.Bytes(rows)...)
	}
	var words bits.Block
	words.Add(rows...)
	return append(dst, bits.Bytes(words[:])...)
}

// Bitmaps is the containers of one block, in the order of their bins.
type Bitmaps struct {
	headers []containerHeader
	offsets []uint32
	data    []byte
	bins    int
}

func openBitmaps(data []byte, bins int) Bitmaps {
	if len(data) == 0 {
		return Bitmaps{}
	}
	n := int(bits.Cast[uint32](data)[1])
	return Bitmaps{bits.Cast[containerHeader](data[8:][:4*n]), bits.Cast[uint32](data[8+4*n:][:4*n]), data, bins}
}

// Find returns the number of the first container at or after a bin.
func (b *Bitmaps) Find(bin int) int {
	// A container's number is below its bin by at most the number of bins that have none, which is mostly zero.
	low, high := max(bin-(b.bins-len(b.headers)), 0), min(bin, len(b.headers))
	for low < high {
		if middle := (low + high) / 2; int(b.headers[middle].bin) < bin {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return high
}

// Len is the number of containers.
func (b *Bitmaps) Len() int { return len(b.headers) }

// Bin is the bin of container i.
func (b *Bitmaps) Bin(i int) int { return int(b.headers[i].bin) }

// At returns container i.
func (b *Bitmaps) At(i int) Container {
	return containerAt(b.data[b.offsets[i]:], int(b.headers[i].lastIndex)+1)
}

// Between yields the rows of the bins from `from` to before `to`. Arrays that lie side by side come as one, which
// is not in order.
func (b *Bitmaps) Between(from, to int) iter.Seq[Container] {
	return func(yield func(Container) bool) {
		for i := b.Find(from); i < len(b.headers) && b.Bin(i) < to; {
			container, start := b.At(i), b.offsets[i]
			rows := len(container.Rows)
			for i++; rows > 0 && i < len(b.headers) && b.Bin(i) < to && b.headers[i].lastIndex < MaxArray; i++ {
				rows += int(b.headers[i].lastIndex) + 1
			}
			if container.Rows = bits.Cast[uint16](b.data[start:][:2*rows]); !yield(container) {
				return
			}
		}
	}
}

// bitmapsBuilder collects a block's containers.
type bitmapsBuilder struct {
	headers []containerHeader
	offsets []uint32
	// data has room for the largest possible head before the containers, which then need no second copy.
	data []byte
	room int
}

func (b *bitmapsBuilder) reset(bins int) {
	b.room = 8 + 8*bins
	b.headers, b.offsets, b.data = b.headers[:0], b.offsets[:0], slices.Grow(b.data[:0], b.room)[:b.room]
}

// start announces the container that the caller appends to data next.
func (b *bitmapsBuilder) start(bin, rows int) {
	b.headers = append(b.headers, containerHeader{uint16(bin), uint16(rows - 1)})
	b.offsets = append(b.offsets, uint32(len(b.data)-b.room))
}

func (b *bitmapsBuilder) finish() []byte {
	n := len(b.headers)
	for i := range b.offsets {
		b.offsets[i] += uint32(8 + 8*n)
	}
	out := b.data[b.room-8-8*n:]
	copy(out, bits.Bytes([]uint32{roaringCookie, uint32(n)}))
	copy(out[8:], bits.Bytes(b.headers))
	copy(out[8+4*n:], bits.Bytes(b.offsets))
	return out
}
