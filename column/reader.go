package column

import (
	mathbits "math/bits"

	"profiled/internal/bits"
)

// Reader reads the values of one block at a time. It keeps its scratch space from block to block and from column to
// column; what it returns is valid until its next call.
type Reader struct {
	// Present is the block's rows with a value.
	Present *bits.Block

	column     *Column
	keys, ends bits.Packed
	// before counts the present rows before each word, unless all are present.
	before  [bits.BlockWords]uint16
	scratch bits.Block
	among   []uint16
	places  []uint16
	owners  []uint16
	near    []int64
	found   []int64
}

// Seek moves the reader to a block.
func (r *Reader) Seek(c *Column, block int) {
	r.column, r.Present = c, c.Present(block, &r.scratch)
	if r.Present == bits.Empty {
		return
	}
	info := &c.blocks[block]
	r.keys = bits.Packed{Frame: info.Keys, Data: c.piece(block, keysPiece)}
	if c.Type.List {
		r.ends = bits.Packed{Frame: info.Ends, Data: c.piece(block, endsPiece)}
	}
	if r.Present != bits.Full {
		n := 0
		for i, word := range r.Present {
			r.before[i] = uint16(n)
			n += mathbits.OnesCount64(word)
		}
	}
}

// place is how many present rows come before a row.
func (r *Reader) place(row uint16) uint16 {
	if r.Present == bits.Full {
		return row
	}
	return r.before[row/64] + uint16(mathbits.OnesCount64(r.Present[row/64]&(1<<(row%64)-1)))
}

// Gather returns the keys of rows, which must be ascending and present, and the row of each key.
func (r *Reader) Gather(rows []uint16) (owners []uint16, keys []int64) {
	places := rows
	if n := len(rows); r.Present != bits.Full && n > 0 && r.place(rows[n-1]) != rows[n-1] { // a row before the last is absent
		r.places = bits.Resize(r.places, len(rows))
		places = r.places
		for i, row := range rows {
			places[i] = r.place(row)
		}
	}
	if !r.column.Type.List {
		r.found = bits.Resize(r.found, len(rows))
		if n := len(places); n > 0 && int(places[n-1]-places[0]) == n-1 {
			r.keys.Unpack(r.found, int(places[0]))
		} else if n > 0 && int(places[n-1]-places[0]) < 3*n {
			r.gatherClose(places)
		} else {
			r.keys.Gather(r.found, places)
		}
		return rows, r.found
	}
	if n := len(places); n > 64 && int(places[n-1]-places[0]) < 3*n {
		return r.gatherCloseLists(rows, places)
	}
	owners, keys = r.owners[:0], r.found[:0]
	for i, place := range places {
		for at, end := int(r.ends.At(int(place))), int(r.ends.At(int(place)+1)); at < end; at++ {
			owners, keys = append(owners, rows[i]), append(keys, r.keys.At(at))
		}
	}
	r.owners, r.found = owners, keys
	return owners, keys
}

// gatherClose unpacks all the keys around the places, which is quicker than picking most of them out.
func (r *Reader) gatherClose(places []uint16) {
	var near [1024]int64
	for found := r.found; len(places) > 0; {
		some := places[:min(len(places), len(near)/4)]
		first := some[0] &^ 7
		if span := int(some[len(some)-1]-first) + 1; span > len(near) {
			r.keys.Gather(found, some)
		} else {
			r.keys.Unpack(near[:span], int(first))
			for i, dst := 0, found[:len(some)]; i < len(some); i++ {
				dst[i] = near[(some[i]-first)%uint16(len(near))]
			}
		}
		places, found = places[len(some):], found[len(some):]
	}
}

// gatherCloseLists likewise unpacks all the lists around the places, and closes the gaps.
func (r *Reader) gatherCloseLists(rows, places []uint16) (owners []uint16, keys []int64) {
	first := int(places[0])
	r.near = bits.Resize(r.near, int(places[len(places)-1])-first+2)
	r.ends.Unpack(r.near, first)
	base := r.near[0]
	keys = bits.Resize(r.found, int(r.near[len(r.near)-1]-base))
	r.keys.Unpack(keys, int(base))
	owners = bits.Resize(r.owners, len(keys))
	n := 0
	for i, place := range places {
		for _, key := range keys[r.near[int(place)-first]-base : r.near[int(place)-first+1]-base] {
			owners[n], keys[n] = rows[i], key
			n++
		}
	}
	r.owners, r.found = owners, keys
	return owners[:n], keys[:n]
}

// Key returns the key of any one row, if it has one. The column is not a list.
func (r *Reader) Key(row uint16) (key int64, ok bool) {
	if !r.Present.Has(row) {
		return 0, false
	}
	return r.keys.At(int(r.place(row))), true
}

// Packed is the block's keys, valid while the column is.
func (r *Reader) Packed() bits.Packed { return r.keys }

// Bounds says which of the Packed keys are those of the rows from first to last.
func (r *Reader) Bounds(first, last uint16) (from, to int) {
	from, to = int(r.place(first)), int(r.place(last))+int(bits.Bit(r.Present.Has(last)))
	if r.column.Type.List && from < to {
		return int(r.ends.At(from)), int(r.ends.At(to))
	}
	return from, to
}

// Chunk stores the key of each present row of a chunk at that row's place in dst. The column is not a list.
func (r *Reader) Chunk(dst *bits.Ints, chunk int) {
	first := chunk * bits.ChunkRows
	if r.Present == bits.Full {
		r.keys.Unpack(dst[:], first)
		return
	}
	if r.Present == bits.Empty {
		return
	}
	last, from := uint16(first+bits.ChunkRows-1), int(r.place(uint16(first)))
	r.found = bits.Resize(r.found, bits.ChunkRows+bits.Slack)
	r.keys.Unpack(r.found[:int(r.place(last))+int(bits.Bit(r.Present.Has(last)))-from], from)
	dst.Expand((*[bits.ChunkRows + bits.Slack]int64)(r.found), (*bits.Mask)(r.Present[first/64:]))
}

// Sifts reports whether Sift can read this many of the block's rows, and is quicker than Gather.
func (r *Reader) Sifts(rows int) bool {
	return r.Present == bits.Full && !r.column.Type.List && rows > bits.BlockRows/5 && rows < bits.BlockRows
}

// Sift stores the keys of some rows in dst, which has room for them and bits.Slack. It unpacks all, and drops the others.
func (r *Reader) Sift(dst []int64, rows *bits.Block) {
	r.near = bits.Resize(r.near, bits.ChunkRows)
	for first := 0; first < bits.BlockRows; first += bits.ChunkRows {
		r.keys.Unpack(r.near, first)
		dst = dst[(*bits.Ints)(r.near).Compress(dst, (*bits.Mask)(rows[first/64:])):]
	}
}

// Among returns those of the rows that are present.
func (r *Reader) Among(rows []uint16) []uint16 {
	if r.Present == bits.Full {
		return rows
	}
	r.among = bits.Resize(r.among, len(rows))
	n := 0
	for _, row := range rows {
		r.among[n] = row
		n += int(bits.Bit(r.Present.Has(row)))
	}
	return r.among[:n]
}

// Fill sets v to the values of ascending rows, which need not be present.
func (r *Reader) Fill(v *Vector, rows []uint16) {
	v.Reset(r.column.Type)
	present := r.Among(rows)
	owners, keys := r.Gather(present)
	if v.Type.Labelled() {
		v.Labels = r.column.Labels.Gather(v.Labels, keys)
	} else {
		v.Keys = append(v.Keys, keys...)
	}
	if len(present) == len(rows) && len(keys) == len(rows) {
		return
	}
	end := 0
	for _, row := range rows {
		for end < len(owners) && owners[end] == row {
			end++
		}
		v.Ends = append(v.Ends, uint32(end))
	}
}

// ReadAll sets cells to the column's values, but for the rows that skip marks.
func (c *Column) ReadAll(cells *Cells, skip func(block int) *bits.Block) {
	r, list, kept := new(Reader), new(bits.RowList), new(bits.Block)
	cells.Reset(c.Type)
	for i := range c.Labels.Count {
		cells.Labels.Add(c.Labels.At(i))
	}
	var rows []uint32
	for block := range c.blocks {
		r.Seek(c, block)
		bits.AndNot(kept, r.Present, skip(block))
		owners, keys := r.Gather(kept.Rows(list))
		rows = rows[:0]
		for _, row := range owners {
			rows = append(rows, uint32(block*bits.BlockRows)+uint32(row))
		}
		copy(cells.ExtendRows(rows), keys)
	}
}
