package scan

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/internal/bits"
)

// Set is a set of rows in the form that the evaluator reads fastest. Empty and full blocks take no memory.
type Set struct {
	blocks []Rows
}

// Rows is some rows of a block, and how many they are.
type Rows struct {
	*bits.Block
	N int
}

var noRows = Rows{bits.Empty, 0}

// NewSet returns an empty set with room for a number of blocks.
func NewSet(blocks int) *Set {
	s := &Set{make([]Rows, blocks)}
	for i := range s.blocks {
		s.blocks[i] = noRows
	}
	return s
}

// SetOf converts a bitmap.
func SetOf(bitmap *roaring.Bitmap) *Set {
	words := make([]bits.Block, bits.Blocks(64*int(bitmap.DenseSize())))
	bitmap.WriteDenseTo(bits.Cast[uint64](words))
	s := NewSet(len(words))
	for i := range words {
		s.Put(i, Rows{&words[i], words[i].Count()})
	}
	return s
}

// AllRows is the set of rows 0 to n-1.
func AllRows(n int) *Set {
	s := NewSet(bits.Blocks(n))
	for block := range s.blocks {
		if s.blocks[block] = (Rows{bits.Full, bits.BlockRows}); n < (block+1)*bits.BlockRows {
			s.blocks[block] = Rows{bits.FirstRows(n % bits.BlockRows), n % bits.BlockRows}
		}
	}
	return s
}

// SetOfWords takes over blocks as a set.
func SetOfWords(blocks []bits.Block) *Set {
	s := NewSet(len(blocks))
	for i := range blocks {
		if n := blocks[i].Count(); n > 0 {
			s.blocks[i] = Rows{&blocks[i], n}
		}
	}
	return s
}

// Bitmap undoes SetOf.
func (s *Set) Bitmap() *roaring.Bitmap {
	words := make([]bits.Block, len(s.blocks))
	for i, rows := range s.blocks {
		words[i] = *rows.Block
	}
	bitmap := roaring.FromDense(bits.Cast[uint64](words), false)
	bitmap.RunOptimize()
	return bitmap
}

// Put stores a copy of a block's rows. Different blocks can be put at the same time.
func (s *Set) Put(block int, rows Rows) {
	switch rows.N {
	case 0:
		rows.Block = bits.Empty
	case bits.BlockRows:
		rows.Block = bits.Full
	default:
		rows.Block = new(*rows.Block)
	}
	s.blocks[block] = rows
}

// Blocks is the number of blocks. Later ones can be asked for, and are empty.
func (s *Set) Blocks() int { return len(s.blocks) }

// Block returns a block's rows.
func (s *Set) Block(block int) Rows {
	if block >= len(s.blocks) {
		return noRows
	}
	return s.blocks[block]
}

// With returns the set with the rows of some covers, but none of except. It shares the blocks that do not change.
func (s *Set) With(covers []Cover, except *Set) *Set {
	next, scratch := s, new(bits.Block)
	for _, cover := range covers {
		for block := range cover {
			old := next.Block(block)
			if old.N == bits.BlockRows || len(cover[block].Rows) == 0 {
				continue
			}
			bits.Or(scratch, old.Block, cover.words(block, scratch))
			if n := bits.AndNot(scratch, scratch, except.Block(block).Block); n > old.N {
				if next == s {
					next = &Set{slices.Clone(s.blocks)}
				}
				for len(next.blocks) <= block {
					next.blocks = append(next.blocks, noRows)
				}
				next.Put(block, Rows{scratch, n})
			}
		}
	}
	return next
}

// Equal reports whether two sets have the same rows.
func (s *Set) Equal(other *Set) bool {
	return s == other || slices.EqualFunc(s.blocks, other.blocks, func(a, b Rows) bool { return a == b || *a.Block == *b.Block })
}

// Has reports whether a row is in the set.
func (s *Set) Has(row uint32) bool { return s.Block(int(row / bits.BlockRows)).Has(uint16(row)) }

// Count is the number of rows.
func (s *Set) Count() (n int) {
	for _, rows := range s.blocks {
		n += rows.N
	}
	return n
}

// Without returns the set without the rows of another.
func (s *Set) Without(other *Set) *Set {
	blocks := make([]bits.Block, s.Blocks())
	for i := range blocks {
		bits.AndNot(&blocks[i], s.Block(i).Block, other.Block(i).Block)
	}
	return SetOfWords(blocks)
}
