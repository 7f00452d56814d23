package column

import (
	mathbits "math/bits"
	"slices"

	"profiled/internal/bits"
)

// Nowhere drops the row whose new place it is.
const Nowhere = ^uint32(0)

// Move gives each row a new place. The rows may then be out of order until Sort.
func (c *Cells) Move(place []uint32) {
	if len(c.Rows) == 0 {
		c.Rows = append(bits.Reserve(c.Rows, len(c.Keys)), place[:len(c.Keys)]...)
	} else {
		for i, row := range c.Rows {
			c.Rows[i] = place[row]
		}
	}
	if slices.Contains(c.Rows, Nowhere) {
		c.Keep(func(i int) bool { return c.Rows[i] != Nowhere })
	}
}

// stagger goes between blocks' values while they are dealt out. Full blocks would otherwise all be written at the same
// offset in a page, where they evict each other from the cache.
const stagger = 48

// Sort puts the rows in order, and keeps the order within each. It deals values out to their blocks and then sorts
// each block within the cache, since one scatter over all rows would miss it at every value.
func (c *Cells) Sort(spare *Cells) {
	if slices.IsSorted(c.Rows) {
		return
	}
	var ends [1 << 16]uint32
	blocks := int(slices.Max(c.Rows)/bits.BlockRows) + 1
	spare.Rows, spare.Keys = bits.Resize(spare.Rows, len(c.Rows)+stagger*blocks), bits.Resize(spare.Keys, len(c.Keys)+stagger*blocks)
	deal(spare.Rows, spare.Keys, c.Rows, c.Keys, &ends, blocks, 16, stagger)
	from := 0
	for block, end := range slices.Clone(ends[:blocks]) {
		rows, keys := spare.Rows[from+stagger*block:end], spare.Keys[from+stagger*block:end]
		if c.Type.List || !placeDistinct(c.Rows[from:], c.Keys[from:], rows, keys) {
			deal(c.Rows[from:], c.Keys[from:], rows, keys, &ends, bits.BlockRows, 0, 0)
		}
		from += len(rows)
	}
}

// deal is a counting sort on sixteen bits of the row, with a gap after each group. It leaves each group's end in ends.
func deal(toRows []uint32, toKeys []int64, rows []uint32, keys []int64, ends *[1 << 16]uint32, groups int, shift uint, gap uint32) {
	clear(ends[:groups])
	for _, row := range rows {
		ends[uint16(row>>(shift&31))]++
	}
	var start uint32
	for i, n := range ends[:groups] {
		ends[i], start = start, start+n+gap
	}
	for i, row := range rows {
		end := &ends[uint16(row>>(shift&31))]
		at := *end
		*end, toRows[at], toKeys[at] = at+1, row, keys[i]
	}
}

// placeDistinct sorts the values of one block by their rows' ranks, unless a row repeats.
func placeDistinct(toRows []uint32, toKeys []int64, rows []uint32, keys []int64) bool {
	var present bits.Block
	var before [bits.BlockWords]uint32
	for _, row := range rows {
		present[uint16(row)/64] |= 1 << (row % 64)
	}
	if len(rows) == 0 || present.Count() < len(rows) {
		return len(rows) == 0
	}
	n, first := uint32(0), rows[0]&^(bits.BlockRows-1)
	for i, word := range &present {
		for before[i] = n; word != 0; word, n = word&(word-1), n+1 {
			toRows[n] = first + uint32(i*64+mathbits.TrailingZeros64(word))
		}
	}
	for i, row := range rows {
		word := uint16(row) / 64
		toKeys[before[word]+uint32(mathbits.OnesCount64(present[word]&(1<<(row%64)-1)))] = keys[i]
	}
	return true
}
