// Package events keeps event logs as parts: tables of columns over row numbers, each of one log and one day. It also
// works out what users did: who, how often, and in what order.
package events

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"sync"

	"profiled/aggregate"
	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/pieces"
)

// Batch is the column with the hash of each event's batch key.
var Batch = column.Field{Name: "\x00batch", Type: column.Type{Kind: column.Int}}

type fileHeader struct {
	Rows int `json:"rows"`
	// Columns are the pieces' names. Each piece is a column file.
	Columns []string `json:"columns"`
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Write writes the frame as one file, and uses it up. Only the columns that indexed reports get bitmaps.
func (f *Frame) Write(out io.Writer, indexed func(name string) bool) error {
	w, head := pieces.NewWriter(out), fileHeader{f.Rows, slices.Sorted(maps.Keys(f.Columns))}
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	for _, name := range head.Columns {
		buffer.Reset()
		if err := column.Encode(buffer, f.Columns[name], !indexed(name)); err != nil {
			return err
		}
		w.Add(buffer.Bytes())
	}
	return w.Finish(head)
}

// Tested reports whether a log's column can be in a condition, and so needs bitmaps.
func Tested(name string) bool {
	return name != aggregate.User.Of.Name && name != aggregate.Arrival.Of.Name && name != Batch.Name
}

// File is an open file of columns. It is read under parallel.Guard.
type File struct {
	fileHeader
	path   string
	pieces *pieces.File

	mu     sync.Mutex
	opened map[column.Field]*column.Column
}

// OpenFile opens what Frame.Write wrote.
func OpenFile(path string, data []byte) (f *File, err error) {
	f = &File{path: path, opened: map[column.Field]*column.Column{}}
	f.pieces, err = pieces.Open(path, data, &f.fileHeader)
	return f, err
}

// Has reports whether the file has a column.
func (f *File) Has(name string) bool { return slices.Contains(f.Columns, name) }

// Column returns a column as it is stored, or nil.
func (f *File) Column(name string) *column.Column {
	return f.cached(column.Field{Name: name}, func() (*column.Column, error) {
		if at := slices.Index(f.Columns, name); at >= 0 {
			return column.Open(f.path, f.pieces.Piece(at))
		}
		return nil, nil
	})
}

func (f *File) cached(key column.Field, open func() (*column.Column, error)) *column.Column {
	f.mu.Lock()
	defer f.mu.Unlock()
	c, ok := f.opened[key]
	if !ok {
		var err error
		if c, err = open(); err != nil {
			panic(err)
		}
		f.opened[key] = c
	}
	return c
}

// As returns a column in a type. One that the file lacks has no values, and one whose type has widened since is
// converted in memory.
func (f *File) As(field column.Field, clock *column.Clock) *column.Column {
	stored := f.Column(field.Name)
	// Only a stored sum is wider than its type, and its reader expects that.
	if t := field.Type; stored != nil && (stored.Type == t || stored.Type == column.Type{Kind: t.Kind, Scale: t.Scale, Wide: true} && len(stored.Bins) == 0) {
		return stored
	}
	return f.cached(field, func() (*column.Column, error) {
		cells := &column.Cells{Type: field.Type}
		if stored != nil && stored.Rows > 0 {
			cells = ReadAll(stored)
		}
		if err := cells.Convert(field.Type, clock); err != nil && (field.Type.Kind != column.Float || !approximate(cells)) {
			return nil, err
		}
		cells.Type.List = field.Type.List
		return column.InMemory(cells)
	})
}

// approximate turns numbers into the nearest floats, for a column that has become one. It reports whether they are numbers.
func approximate(cells *column.Cells) bool {
	if !cells.Type.Kind.Number() {
		return false
	}
	for i := range cells.Keys {
		cells.Keys[i] = column.FloatKey(cells.Type.Float(cells.Value(i)))
	}
	cells.Type, cells.Labels = column.Type{Kind: column.Float, List: cells.Type.List}, column.Texts{}
	return true
}

// ReadAll returns a column's values.
func ReadAll(c *column.Column) *column.Cells {
	cells := new(column.Cells)
	c.ReadAll(cells, func(int) *bits.Block { return bits.Empty })
	if n := len(cells.Rows); n > 0 && !c.Type.List && int(cells.Rows[n-1]) == n-1 {
		cells.Rows = nil
	}
	return cells
}

// Cells returns a column's values, of which one that the file lacks has none.
func (f *File) Cells(name string) *column.Cells {
	if c := f.Column(name); c != nil {
		return ReadAll(c)
	}
	return &column.Cells{Type: column.Type{Kind: column.Int}}
}

// ReadInto adds all columns to a frame.
func (f *File) ReadInto(frame *Frame) {
	for _, name := range f.Columns {
		frame.Columns[name] = f.Cells(name)
	}
}
