package events

import (
	"profiled/internal/bits"
)

// Check reads every column, and panics as a read does unless each is sound and within the file's rows. It shows visit
// the keys of each, a block at a time.
func (f *File) Check(indexed func(name string) bool, visit func(name string, keys []int64)) {
	if f.Rows < 0 || len(f.Columns) != f.pieces.Len()-1 {
		f.pieces.Fail("its header disagrees with its pieces")
	}
	for i, name := range f.Columns {
		if i > 0 && name <= f.Columns[i-1] {
			f.pieces.Fail("its columns are out of order")
		}
		f.Column(name).Check(indexed(name), func(block int, rows []uint16, keys []int64) {
			if block*bits.BlockRows+int(rows[len(rows)-1]) >= f.Rows {
				f.pieces.Fail("column %q goes beyond its %d rows", name, f.Rows)
			}
			visit(name, keys)
		})
	}
}

// Require panics as a read does unless the file has one value in each row of some columns.
func (f *File) Require(names ...string) {
	for _, name := range names {
		if c := f.Column(name); f.Rows > 0 && (c == nil || c.Rows != f.Rows || c.Type.List || c.Type.Labelled()) {
			f.pieces.Fail("column %q lacks a value for some of its %d rows", name, f.Rows)
		}
	}
}
