package column

import (
	"bytes"
	"math"
	"slices"

	"profiled/internal/bits"
)

// Check reads the whole column, and panics as a read does unless all its parts agree. With indexed it must have bitmaps.
// It shows visit each block's values, of which it may leave out those that a row repeats.
func (c *Column) Check(indexed bool, visit func(block int, rows []uint16, keys []int64)) {
	c.file.Check()
	c.checkHeader(indexed)
	k := &checker{Column: c, inBin: make([][]uint16, len(c.Bins)), binRows: make([]int, len(c.Bins))}
	total := 0
	for block, info := range c.blocks {
		if total += int(info.Rows); info.Rows > 0 {
			k.readValues(block, k.readPresent(block))
			k.checkIndex(block)
			visit(block, k.rows, k.keys)
		} else if len(c.piece(block, bitmapsPiece)) > 0 {
			c.file.Fail("block %d has bitmaps and no values", block)
		}
	}
	if total != c.Rows {
		c.file.Fail("its blocks have %d rows, and its header says %d", total, c.Rows)
	}
	for bin, rows := range k.binRows {
		if rows != c.RowsIn(bin, bin+1) {
			c.file.Fail("bin %d has %d rows, and its count is %d", bin, rows, c.RowsIn(bin, bin+1))
		}
	}
}

// Valid reports whether a stored type is one that values can have.
func (t Type) Valid() bool {
	return t.Kind != 0 && t.Scale >= 0 && t.Scale <= math.MaxUint8 && (t.Kind.Exact() || !t.Wide && t.Scale == 0)
}

func (c *Column) checkHeader(indexed bool) {
	switch {
	case !c.Type.Valid():
		c.file.Fail("its type is impossible")
	case len(c.Bins) > math.MaxUint16, len(c.Bins) > 0 && c.Rows == 0, len(c.Bins) == 0 && c.Rows > 0 && indexed:
		c.file.Fail("it has %d bins for %d rows", len(c.Bins), c.Rows)
	case len(c.Cuts) > maxCuts, len(c.Cuts) > 0 && (c.Type.List || !slices.IsSorted(c.Cuts) || c.Cuts[0] < 1 || slices.Max(c.Cuts) >= len(c.Bins)):
		c.file.Fail("its cuts are impossible")
	}
	for i, bin := range c.Bins {
		if bin.Low > bin.High || i > 0 && bin.Low <= c.Bins[i-1].High || !c.possible(bin.Low, bin.High) {
			c.file.Fail("bin %d has an impossible range", i)
		}
	}
	for i, last := 0, ""; i < c.Labels.Count; i++ {
		label := c.Labels.At(i)
		if i > 0 && label <= last || c.Type.Wide && len(label) != wideBytes {
			c.file.Fail("label %d is out of order or malformed", i)
		}
		last = label
	}
}

// possible reports whether all keys from low to high stand for values.
func (c *Column) possible(low, high int64) bool {
	switch {
	case c.Type.Labelled():
		return low >= 0 && high < int64(c.Labels.Count)
	case c.Type.Kind == Bool:
		return low >= 0 && high <= 1
	default:
		return true
	}
}

// checker has one block's values, and works out from them what the index should be.
type checker struct {
	*Column
	rows, codes []uint16
	keys        []int64
	inBin       [][]uint16
	binRows     []int
	list        bits.RowList
	bitmaps     bitmapsBuilder
}

func (k *checker) readPresent(block int) []uint16 {
	present, stored := k.Present(block, new(bits.Block)).Rows(&k.list), k.piece(block, presentPiece)
	if len(present) != k.BlockRows(block) || len(present) < bits.BlockRows && !bytes.Equal(stored, appendContainer(nil, present)) {
		k.file.Fail("the rows of block %d disagree with their count", block)
	}
	return present
}

func (k *checker) packed(block, which int, frame bits.Frame, values int) bits.Packed {
	packed := bits.Packed{Frame: frame, Data: k.piece(block, which)}
	if !packed.Holds(values) {
		k.file.Fail("the packed values of block %d disagree with their frame", block)
	}
	return packed
}

func (k *checker) readValues(block int, present []uint16) {
	info := k.blocks[block]
	ends := bits.Packed{Frame: info.Ends}
	end := func(place int) int { return place }
	if k.Type.List {
		ends = k.packed(block, endsPiece, info.Ends, len(present)+1)
		end = func(place int) int { return int(ends.At(place)) }
	}
	keys := k.packed(block, keysPiece, info.Keys, end(len(present)))
	k.rows, k.keys = k.rows[:0], k.keys[:0]
	for place, row := range present {
		from, to := end(place), end(place+1)
		if from >= to || place == 0 && from != 0 {
			k.file.Fail("the lists of block %d are out of order", block)
		} else if keys.Width == 0 { // the keys take no room, so nothing bounds their number
			to = from + 1
		}
		for ; from < to; from++ {
			k.rows, k.keys = append(k.rows, row), append(k.keys, keys.At(from))
		}
	}
	if low, high := bits.MinMax(k.keys); low != keys.Min || high != keys.Max || !k.possible(low, high) {
		k.file.Fail("the values of block %d disagree with their range", block)
	}
}

func (k *checker) checkIndex(block int) {
	if len(k.Bins) == 0 {
		return
	}
	k.sortByBin(block)
	var below bits.Block
	k.bitmaps.reset(len(k.Bins))
	for bin, rows := range k.inBin {
		if cut := slices.Index(k.Cuts, bin); cut >= 0 && k.HasCuts(block) && *k.Below(block, cut) != below {
			k.file.Fail("the cumulative bitmaps of block %d disagree with its values", block)
		}
		if len(rows) > 0 {
			below.Add(rows...)
			k.bitmaps.start(bin, len(rows))
			k.bitmaps.data = appendContainer(k.bitmaps.data, rows)
			k.inBin[bin], k.binRows[bin] = rows[:0], k.binRows[bin]+len(rows)
		}
	}
	if !bytes.Equal(k.bitmaps.finish(), k.piece(block, bitmapsPiece)) {
		k.file.Fail("the bitmaps of block %d disagree with its values", block)
	}
}

func (k *checker) sortByBin(block int) {
	if low, high := k.Range(); k.blocks[block].Keys.Min < low || k.blocks[block].Keys.Max > high {
		k.file.Fail("block %d has a value that is in no bin", block)
	}
	k.codes = bits.Resize(k.codes, len(k.keys))
	k.Binner().Codes(k.codes, k.keys)
	for i, bin := range k.codes {
		if k.keys[i] < k.Bins[bin].Low || k.keys[i] > k.Bins[bin].High {
			k.file.Fail("block %d has a value that is in no bin", block)
		}
		if rows := k.inBin[bin]; len(rows) == 0 || rows[len(rows)-1] != k.rows[i] {
			k.inBin[bin] = append(rows, k.rows[i])
		}
	}
}
