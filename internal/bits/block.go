// Package bits holds the word kernels: set algebra on blocks of 65,536 rows, bit packing, and arithmetic and
// comparisons on vectors. Each hot kernel has AVX2 assembly (written by gen/) and a pure-Go twin that defines it.
package bits

//go:generate go run -C gen . -out ../kernels_amd64.s

import "math/bits"

// A block's size, in rows and in words.
const (
	BlockRows  = 1 << 16
	BlockWords = BlockRows / 64
)

// Block is a set of rows, one bit each. At 8 KiB, several stay in the first-level cache.
type Block [BlockWords]uint64

// Empty and Full are shared and read-only. Comparing a pointer with them is a cheap way to skip work.
var (
	Empty = new(Block)
	Full  = FirstRows(BlockRows)
)

// Blocks is how many blocks hold the given number of rows.
func Blocks(rows int) int { return (rows + BlockRows - 1) / BlockRows }

// FirstRows returns a new block with rows 0 to n-1.
func FirstRows(n int) *Block {
	b := new(Block)
	for i := range n / 64 {
		b[i] = ^uint64(0)
	}
	if n%64 != 0 {
		b[n/64] = 1<<(n%64) - 1
	}
	return b
}

// Has reports whether the row is in the set.
func (b *Block) Has(row uint16) bool { return b[row/64]>>(row%64)&1 != 0 }

// Add puts rows in the set.
func (b *Block) Add(rows ...uint16) {
	if body := len(rows) &^ 7; vector && body > 0 {
		addRowsAVX2(b, rows[:body])
		rows = rows[body:]
	}
	for _, row := range rows {
		b[row/64] |= 1 << (row % 64)
	}
}

// Remove takes rows out of the set.
func (b *Block) Remove(rows ...uint16) {
	if body := len(rows) &^ 7; vector && body > 0 {
		removeRowsAVX2(b, rows[:body])
		rows = rows[body:]
	}
	for _, row := range rows {
		b[row/64] &^= 1 << (row % 64)
	}
}

// Flip takes each row out of the set if it is in, and puts it in otherwise.
func (b *Block) Flip(rows ...uint16) {
	if body := len(rows) &^ 7; vector && body > 0 {
		flipRowsAVX2(b, rows[:body])
		rows = rows[body:]
	}
	for _, row := range rows {
		b[row/64] ^= 1 << (row % 64)
	}
}

// Count is the number of rows in the set.
func (b *Block) Count() int { return AndCount(b, b) }

// And stores a ∩ b in dst and returns its size. Here and below, dst may be one of the operands.
func And(dst, a, b *Block) int {
	if vector {
		return andAVX2(dst, a, b)
	}
	n := 0
	for i := range dst {
		dst[i] = a[i] & b[i]
		n += bits.OnesCount64(dst[i])
	}
	return n
}

// AndNot stores a − b in dst and returns its size.
func AndNot(dst, a, b *Block) int {
	if vector {
		return andNotAVX2(dst, a, b)
	}
	n := 0
	for i := range dst {
		dst[i] = a[i] &^ b[i]
		n += bits.OnesCount64(dst[i])
	}
	return n
}

// Or stores a ∪ b in dst.
func Or(dst, a, b *Block) {
	if vector {
		orAVX2(dst, a, b)
		return
	}
	for i := range dst {
		dst[i] = a[i] | b[i]
	}
}

// Xor stores in dst the rows that are in exactly one of a and b.
func Xor(dst, a, b *Block) {
	if vector {
		xorAVX2(dst, a, b)
		return
	}
	for i := range dst {
		dst[i] = a[i] ^ b[i]
	}
}

// AndCount is the size of a ∩ b.
func AndCount(a, b *Block) int {
	if vector {
		return andCountAVX2(a, b)
	}
	n := 0
	for i := range a {
		n += bits.OnesCount64(a[i] & b[i])
	}
	return n
}
