// Package export writes batches of users as files.
package export

import (
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"profiled/column"
	"profiled/internal/fault"
)

// Writer writes one file. It writes nothing before its first batch or Close, so an early error can still be a reply.
type Writer interface {
	// Prepare is an engine.Sink.
	Prepare(*column.Batch) (write func() error, err error)
	// Close ends the file. Without it the file is not whole.
	Close() error
}

// Layout is what the batches hold.
type Layout struct {
	// IntegerIDs promises that every batch has its IDs as ints.
	IntegerIDs bool
	Columns    []column.Field
	Zone       *time.Location
	// SpoolDir takes the temporary files of a format that cannot stream.
	SpoolDir string
}

// idName is the name of the ID column: id, unless a tag has that name.
func (l Layout) idName() string {
	name := "id"
	for slices.ContainsFunc(l.Columns, func(f column.Field) bool { return strings.EqualFold(f.Name, name) }) {
		name = "user_" + name
	}
	return name
}

// Format is a kind of file.
type Format struct {
	ContentType string
	// IDsOnly formats have no place for columns.
	IDsOnly bool
	// MostUsers is how many it can hold, or 0 for any number.
	MostUsers int
	New       func(io.Writer, Layout) Writer
}

// Formats are the formats by name, which is also their files' extension.
var Formats = map[string]Format{
	"txt":       {"text/plain; charset=utf-8", true, 0, newTxt},
	"csv":       {"text/csv; charset=utf-8", false, 0, newCSV},
	"ndjson":    {"application/x-ndjson", false, 0, newNDJSON},
	"parquet":   {"application/vnd.apache.parquet", false, 0, newParquet},
	"xlsx":      {"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", false, sheetUsers, newXLSX},
	"roaring64": {"application/octet-stream", true, 0, newRoaring},
}

// Find returns a format.
func Find(name string) (Format, error) {
	format, ok := Formats[name]
	if !ok {
		return format, fault.Invalid.Errorf("%q is not a format; the formats are %s", name, strings.Join(slices.Sorted(maps.Keys(Formats)), ", "))
	}
	return format, nil
}
