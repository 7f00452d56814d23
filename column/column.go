package column

import (
	"sort"
	"sync"

	"profiled/internal/bits"
	"profiled/internal/pieces"
)

// The pieces of each block, which come first in the file. docs/storage.md has their layout.
const (
	presentPiece = iota
	keysPiece
	endsPiece
	bitmapsPiece
	belowPiece
	piecesPerBlock
)

// Summary is what there is to know of a column without opening it.
type Summary struct {
	Type Type `json:"type"`
	// Rows counts the rows that have a value.
	Rows int `json:"rows"`
}

type header struct {
	Summary
	// Cuts are the bins below which dense blocks keep a cumulative bitmap.
	Cuts   []int       `json:"cuts"`
	Labels StoredTexts `json:"labels"`
	Blocks int         `json:"blocks"` // the piece with a blockInfo for each block
	Bins   int         `json:"bins"`   // the piece with the bins
}

type blockInfo struct {
	Rows       uint64
	Keys, Ends bits.Frame
}

// Column is an open column file. It is safe for concurrent use, under parallel.Guard.
type Column struct {
	Summary
	Cuts   []int
	Labels StoredTexts
	Bins   []Bin
	// Exact says that each bin with rows is a single label.
	Exact bool

	file   *pieces.File
	blocks []blockInfo
	// Binner returns what finds a key's bin. The column must have a value.
	Binner func() *Binner
}

// Open opens a column file, which must stay mapped while the column or anything read from it is in use.
func Open(path string, data []byte) (*Column, error) {
	var head header
	file, err := pieces.Open(path, data, &head)
	if err != nil {
		return nil, err
	}
	c := &Column{
		Summary: head.Summary, Cuts: head.Cuts, Labels: head.Labels, Exact: true, file: file,
		Bins: bits.Cast[Bin](file.Piece(head.Bins)), blocks: bits.Cast[blockInfo](file.Piece(head.Blocks)),
	}
	c.Labels.Bind(file)
	c.Binner = sync.OnceValue(func() *Binner { return binnerOf(c.Bins, 1<<16) })
	for i, bin := range c.Bins {
		c.Exact = c.Exact && (bin.Low == bin.High || c.RowsIn(i, i+1) == 0)
	}
	return c, nil
}

// Value is the value of a key. A label is in place.
func (c *Column) Value(key int64) Value {
	if c.Type.Labelled() {
		return Value{Label: c.Labels.At(int(key))}
	}
	return Value{Key: key}
}

// Range returns the least and the greatest key. Without any value, low is above high.
func (c *Column) Range() (low, high int64) {
	if len(c.Bins) == 0 {
		return 0, -1
	}
	return c.Bins[0].Low, c.Bins[len(c.Bins)-1].High
}

// RowsIn adds up the rows of the bins from `from` to before `to`.
func (c *Column) RowsIn(from, to int) int {
	if from >= to {
		return 0
	}
	rows := c.Bins[to-1].Upto
	if from > 0 {
		rows -= c.Bins[from-1].Upto
	}
	return int(rows)
}

// Distinct counts the values: all, if they are labels or few, and otherwise at least as many as there are bins.
func (c *Column) Distinct() (n int) {
	if c.Type.Labelled() {
		return c.Labels.Count
	}
	for bin := range c.Bins {
		n += min(c.RowsIn(bin, bin+1), 1)
	}
	return n
}

// Quantile returns a key near the one that has this share of the values below it.
func (c *Column) Quantile(share float64) int64 {
	rows := int64(share * float64(c.RowsIn(0, len(c.Bins))))
	return c.Bins[sort.Search(len(c.Bins)-1, func(i int) bool { return c.Bins[i].Upto > rows })].Low
}

// Blocks is the number of blocks up to the last with a value. Later ones can be asked for, and are empty.
func (c *Column) Blocks() int { return len(c.blocks) }

// BlockRows counts a block's rows with a value.
func (c *Column) BlockRows(block int) int {
	if block >= len(c.blocks) {
		return 0
	}
	return int(c.blocks[block].Rows)
}

// BlockRange is Range for a block that has a value.
func (c *Column) BlockRange(block int) (low, high int64) {
	return c.blocks[block].Keys.Min, c.blocks[block].Keys.Max
}

func (c *Column) piece(block, which int) []byte {
	if block >= len(c.blocks) {
		return nil
	}
	return c.file.Piece(block*piecesPerBlock + which)
}

// Present returns a block's rows with a value: in place if it can, and otherwise in scratch.
func (c *Column) Present(block int, scratch *bits.Block) *bits.Block {
	switch rows := c.BlockRows(block); rows {
	case 0:
		return bits.Empty
	case bits.BlockRows:
		return bits.Full
	default:
		present := containerAt(c.piece(block, presentPiece), rows)
		if present.Words != nil {
			return present.Words
		}
		*scratch = bits.Block{}
		scratch.Add(present.Rows...)
		return scratch
	}
}

// Bitmaps returns a block's rows by bin.
func (c *Column) Bitmaps(block int) Bitmaps {
	return openBitmaps(c.piece(block, bitmapsPiece), len(c.Bins))
}

// Prefetch starts to fetch what reading a bin will need in the blocks that soon follow this one. Finding a container
// takes three loads that depend on each other, which would otherwise cost more than applying it.
func (c *Column) Prefetch(block, bin int) {
	if data := c.piece(block+8, bitmapsPiece); len(data) > 8+8*len(c.Bins) {
		bits.Prefetch(data[:1])
		bits.Prefetch(data[8+4*bin:][:1])
		bits.Prefetch(data[8+4*len(c.Bins)+4*bin:][:1])
	}
	near := c.Bitmaps(block + 4)
	if i := near.Find(bin); i < near.Len() {
		bits.Prefetch(near.data[near.offsets[i]:][:min(2*int(near.headers[i].lastIndex)+2, 2048)])
	}
}

// HasCuts reports whether a block keeps the cumulative bitmaps.
func (c *Column) HasCuts(block int) bool { return c.BlockRows(block) >= denseRows }

// Below returns the rows in the bins below Cuts[cut], for a block that has them.
func (c *Column) Below(block, cut int) *bits.Block {
	return &bits.Cast[bits.Block](c.piece(block, belowPiece))[cut]
}
