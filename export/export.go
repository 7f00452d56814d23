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
	New     func(io.Writer, Layout) Writer
}

// Formats are the formats by name, which is also their files' extension.
var Formats = map[string]Format{
	"txt":       {"text/plain; charset=utf-8", true, newTxt},
	"csv":       {"text/csv; charset=utf-8", false, newCSV},
	"ndjson":    {"application/x-ndjson", false, newNDJSON},
	"parquet":   {"application/vnd.apache.parquet", false, newParquet},
	"roaring64": {"application/octet-stream", true, newRoaring},
}

// Find returns a format.
func Find(name string) (Format, error) {
	format, ok := Formats[name]
	if !ok {
		return format, fault.Invalid.Errorf("%q is not a format; the formats are %s", name, strings.Join(slices.Sorted(maps.Keys(Formats)), ", "))
	}
	return format, nil
}
