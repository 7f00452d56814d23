package bits

import (
	"math/bits"
	"unsafe"
)

// RowList has room for every row of a block, and for the kernel's last, whole-register store.
type RowList [BlockRows + 8]uint16

// Rows lists the set's rows in ascending order, in dst.
func (b *Block) Rows(dst *RowList) []uint16 {
	if vector {
		return dst[:rowsAVX2(dst, b, &rowsOfByte)]
	}
	n := 0
	for i, word := range b {
		for ; word != 0; word &= word - 1 {
			dst[n] = uint16(i*64 + bits.TrailingZeros64(word))
			n++
		}
	}
	return dst[:n]
}

// rowsOfByte lists the set bits of every byte.
var rowsOfByte = func() (table [256][8]uint16) {
	for b := range table {
		for n, rest := 0, uint8(b); rest != 0; n, rest = n+1, rest&(rest-1) {
			table[b][n] = uint16(bits.TrailingZeros8(rest))
		}
	}
	return table
}()

// Flags is a block with a byte for each row, which makes testing a row a single load.
type Flags [BlockRows]byte

// Set makes each flag 1 for a row of b and 0 for any other.
func (f *Flags) Set(b *Block) {
	words := (*[BlockRows / 8]uint64)(unsafe.Pointer(f))
	for i, eight := range (*[BlockRows / 8]byte)(unsafe.Pointer(b)) {
		words[i] = flagsOfByte[eight]
	}
}

var flagsOfByte = func() (table [256]uint64) {
	for b := range table {
		for bit := range 8 {
			table[b] |= uint64(b>>bit&1) << (8 * bit)
		}
	}
	return table
}()

// Count is how many of the rows are flagged.
func (f *Flags) Count(rows []uint16) int {
	n := 0
	for ; len(rows) >= 8; rows = rows[8:] {
		n += int(f[rows[0]] + f[rows[1]] + f[rows[2]] + f[rows[3]] + f[rows[4]] + f[rows[5]] + f[rows[6]] + f[rows[7]])
	}
	for _, row := range rows {
		n += int(f[row])
	}
	return n
}

// Codes has a small number for each row of a block.
type Codes [BlockRows]uint16

// Between stores in dst the rows whose code is from low to high.
func (c *Codes) Between(dst *Block, low, high uint16) {
	if vector {
		codesBetweenAVX2(dst, c, uint64(low), uint64(high-low))
		return
	}
	for i := range dst {
		var word uint64
		for bit, code := range c[i*64:][:64] {
			word |= (uint64(code-low) - uint64(high-low) - 1) >> 63 << (bit & 63)
		}
		dst[i] = word
	}
}
