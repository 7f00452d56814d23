// Package loader reads files as people have them and gives typed columns, which can be read in any order, on several
// goroutines and more than once. A file is either read right or refused, with the place and the cause.
package loader

import (
	"context"
	"errors"
	"fmt"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"profiled/column"
	"profiled/internal/fault"
	"profiled/wire"
)

// Table is the rows of all input files, one after the other. A user may have a row in several.
type Table struct {
	Rows int
	// Fields are all columns but the ID.
	Fields []*Field
	// Files counts the files that were read.
	Files int

	input    wire.Input
	zone     *time.Location
	id       *Field
	chunks   []*chunk
	byName   map[string]*Field
	closers  []func() error
	progress *Progress

	mu    sync.Mutex
	notes []string
}

// Field is a column, matched by name across the files that have it.
type Field struct {
	Name string
	// Size is roughly what reading it costs.
	Size int64

	parts []part
	// forced is the type that the user set, if any.
	forced column.Type
}

// chunk is consecutive rows of one file, such as a Parquet row group.
type chunk struct {
	file        string
	first, rows int
	// place names a row, counted within the chunk, as its file's users would find it.
	place func(row int) string
}

// part is one field in one chunk.
type part struct {
	*chunk
	source
	size int64
}

// source can decode a part.
type source interface {
	form() form
	// read appends the values to dst, with the chunk's rows numbered from first.
	read(r *Reader, dst *column.Cells, first int) error
}

// form is how values are when they leave a source. Parts of one form can be read into the same cells.
type form struct {
	column.Type
	// unsigned keys are the bits of a uint64.
	unsigned bool
	// err says why the column cannot be a tag. It is reported only if the column is wanted.
	err string
}

// Progress is how far the reading is, in units of Field.Size. Another goroutine can watch it.
type Progress struct{ Done, Total atomic.Int64 }

// Open finds the files of an input and their columns. Times without a zone are read in zone.
func Open(ctx context.Context, input wire.Input, zone *time.Location, progress *Progress) (_ *Table, err error) {
	t := &Table{input: input, zone: zone, byName: map[string]*Field{}, progress: progress}
	defer func() {
		if err != nil {
			_ = t.Close()
		}
	}()
	paths, err := expand(input.Sources)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := t.openFile(path); err != nil {
			return nil, fault.Invalid.Errorf("%s: %w", path, err)
		}
		t.Files++
	}
	return t, t.chooseFields()
}

// Close releases the files.
func (t *Table) Close() (err error) {
	for _, closer := range t.closers {
		err = errors.Join(err, closer())
	}
	return err
}

// IDName is the name of the ID column, or "" if rows are numbered.
func (t *Table) IDName() string {
	if t.id == nil {
		return ""
	}
	return t.id.Name
}

// Notes are what the user should know of how the input was read.
func (t *Table) Notes() []string {
	sort.Strings(t.notes)
	return t.notes
}

func (t *Table) note(format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

func (t *Table) addChunk(file string, rows int, place func(row int) string) (*chunk, error) {
	if rows < 0 || t.Rows+rows >= int(column.Nowhere) {
		return nil, fmt.Errorf("one load takes at most %d rows", column.Nowhere-1)
	}
	c := &chunk{file, t.Rows, rows, place}
	t.chunks, t.Rows = append(t.chunks, c), t.Rows+rows
	return c, nil
}

func (t *Table) addPart(name string, p part) {
	f := t.byName[column.Fold(name)]
	if f == nil {
		f = &Field{Name: name}
		t.byName[column.Fold(name)], t.Fields = f, append(t.Fields, f)
	}
	f.parts, f.Size = append(f.parts, p), f.Size+p.size
}

// Where names a row for a message.
func (t *Table) Where(row int) string {
	c := t.chunks[sort.Search(len(t.chunks)-1, func(i int) bool { return t.chunks[i].first+t.chunks[i].rows > row })]
	return c.file + ", " + c.place(row-c.first)
}

// Spans lists the rows of the files that have the field.
func (f *Field) Spans() (spans []column.Span) {
	for _, p := range f.parts {
		if last := len(spans) - 1; last >= 0 && spans[last].To == p.first {
			spans[last].To += p.rows
		} else {
			spans = append(spans, column.Span{From: p.first, To: p.first + p.rows})
		}
	}
	return spans
}
