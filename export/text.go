package export

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"sync"

	"profiled/column"
	"profiled/internal/fault"
)

// lines writes the formats with a line for each user. Batches are printed side by side and only written in turn.
type lines struct {
	out    io.Writer
	layout Layout
	header []byte
	print  func(dst []byte, batch *column.Batch, clock *column.Clock) ([]byte, error)
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (l *lines) Prepare(batch *column.Batch) (write func() error, err error) {
	buffer := buffers.Get().(*[]byte)
	*buffer, err = l.print((*buffer)[:0], batch, column.NewClock(l.layout.Zone))
	return func() error {
		defer buffers.Put(buffer)
		if err := l.Close(); err != nil {
			return err
		}
		_, err := l.out.Write(*buffer)
		return err
	}, err
}

// Close writes the header, if that is still to do.
func (l *lines) Close() (err error) {
	if l.header != nil {
		_, err = l.out.Write(l.header)
		l.header = nil
	}
	return err
}

func newTxt(out io.Writer, layout Layout) Writer {
	return &lines{out: out, layout: layout, print: func(dst []byte, batch *column.Batch, _ *column.Clock) ([]byte, error) {
		dst = column.AppendIntLines(dst, batch.IDs.Keys)
		for _, id := range batch.IDs.Labels {
			dst = append(append(dst, id...), '\n')
		}
		if ids := batch.IDs.Labels; len(ids) > 0 && (bytes.Count(dst, []byte("\n")) > len(ids) || bytes.IndexByte(dst, '\r') >= 0) {
			id := ids[slices.IndexFunc(ids, func(id string) bool { return strings.ContainsAny(id, "\r\n") })]
			return dst, fault.Invalid.Errorf("the ID %q has a line break, which txt cannot hold; use another format", id)
		}
		return dst, nil
	}}
}

func newNDJSON(out io.Writer, layout Layout) Writer {
	keys := make([]string, len(layout.Columns))
	for i, field := range layout.Columns {
		keys[i] = "," + string(column.AppendJSONString(nil, field.Name)) + ":"
	}
	opening := `{"` + layout.idName() + `":`
	return &lines{out: out, layout: layout, print: func(dst []byte, batch *column.Batch, clock *column.Clock) ([]byte, error) {
		for user := range batch.Len() {
			if dst = append(dst, opening...); batch.IDs.Type.Kind == column.Int {
				dst = append(column.AppendInt(append(dst, '"'), batch.IDs.Keys[user]), '"')
			} else {
				dst = column.AppendJSONString(dst, batch.IDs.Labels[user])
			}
			for i := range batch.Columns {
				dst = batch.Columns[i].AppendJSON(append(dst, keys[i]...), user, clock)
			}
			dst = append(dst, '}', '\n')
		}
		return dst, nil
	}}
}
