// Package loader reads files as people have them and gives typed columns, which can be read in any order, on several
// goroutines and more than once. A file is either read right or refused, with the place and the cause.
package loader

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"profiled/column"
	"profiled/wire"
)

// Table is the rows of all input files, one after the other. A user may have a row in several.
type Table struct {
	Rows int
	// Fields are all columns but the ID.
	Fields []*Field
	// Files counts the files that were read.
	Files int
	// LongRows counts the rows of the long form that made the table, and Skipped those that were bad.
	LongRows, Skipped int

	// Origins are its files.
	Origins []Origin

	// whole is the table that this is a window of.
	whole  *Table
	input  wire.Input
	env    Env
	id     *Field
	chunks []*chunk
	byName map[string]*Field
	// unread are the maps that were excluded before their keys were known.
	unread  map[string]bool
	closers []func() error
	spool   *spool
	// pivoted says that the fields are by now the tags of the long form.
	pivoted bool

	mu    sync.Mutex
	notes []string
}

// Field is a column, matched by name across the files that have it.
type Field struct {
	Name string
	// Size is roughly what reading it costs.
	Size int64
	// Long marks a tag of the long form, which says nothing of the users without a row for it.
	Long bool

	parts []part
	// The rest is what the input's options say of it. dated and listed say that they name it as dates, or as lists.
	forced                   column.Type
	nulls                    []string
	listSeparator, dateOrder string
	dated, listed            bool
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
	decoder
	size int64
}

// decoder can read a part.
type decoder interface {
	form() form
	// read appends the values to dst, with the chunk's rows numbered from first.
	read(r *Reader, dst *column.Cells, first int) error
}

// form is how values are when they leave a decoder. Parts of one form can be read into the same cells.
type form struct {
	column.Type
	// unsigned keys are the bits of a uint64.
	unsigned bool
	// text has yet to get its type.
	text bool
	// err says why the column cannot be a tag. It is reported only if the column is wanted.
	err string
}

// Progress is how far an input has been read. Another goroutine can watch it.
type Progress struct {
	// Text is first parsed, in bytes, and then all columns are decoded, in units of Field.Size.
	read, toRead, decoded, toDecode atomic.Int64
}

// Share is from 0 to 1.
func (p *Progress) Share() float64 {
	decoded := float64(p.decoded.Load()) / float64(max(p.toDecode.Load(), 1))
	if toRead := p.toRead.Load(); toRead > 0 {
		return (min(float64(p.read.Load())/float64(toRead), 1) + decoded) / 2
	}
	return decoded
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
	return slices.Compact(t.notes)
}

func (t *Table) note(format string, args ...any) {
	if t.whole != nil {
		t = t.whole
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

func (t *Table) addChunk(file string, rows int, place func(row int) string) (*chunk, error) {
	if rows < 0 || rows >= int(column.Nowhere)-t.Rows {
		return nil, fmt.Errorf("one load takes at most %d rows", column.Nowhere-1)
	}
	held := t.Rows + rows
	if t.env.InWindows {
		held = rows
	}
	if err := t.fits(held * bytesPerRow); err != nil {
		return nil, err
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

// Forced reports whether the input sets the field's type.
func (f *Field) Forced() bool { return f.forced.Kind != 0 }

// Spans lists the rows of the files that have the field.
func (f *Field) Spans() (spans []column.Span) {
	for _, p := range f.parts {
		if last := len(spans) - 1; last >= 0 && spans[last].To >= p.first {
			spans[last].To = p.first + p.rows
		} else {
			spans = append(spans, column.Span{From: p.first, To: p.first + p.rows})
		}
	}
	return spans
}

// KeepLast reports whether the last of a user's rows counts rather than the first.
func (t *Table) KeepLast() bool { return t.input.OnDuplicate == "last" }

// Agree reports whether a user's rows must be equal.
func (t *Table) Agree() bool { return t.input.OnDuplicate == "" }

// Ensure adds a field in which no row has a value, unless the table has it.
func (t *Table) Ensure(name string) {
	if slices.ContainsFunc(t.Fields, func(f *Field) bool { return strings.EqualFold(f.Name, name) }) {
		return
	}
	delete(t.byName, column.Fold(name))
	if t.input.Long == nil {
		t.note("%s is not in the input, so it is empty now", name)
	}
	for _, c := range t.chunks {
		t.addPart(name, part{c, new(spooled), 0})
	}
}
