package export

import (
	"errors"
	"io"
	"math"
	"time"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"profiled/column"
	"profiled/internal/fault"
)

// sheetUsers is how many users fit a sheet, below its header.
const sheetUsers = excelize.TotalRows - 1

// workbook writes one sheet. IDs are text, and so is any number that Excel's 15 digits would round.
type workbook struct {
	out         io.Writer
	layout      Layout
	book        *excelize.File
	sheet       *excelize.StreamWriter
	date, stamp int
	rows        int
	err         error
}

func newXLSX(out io.Writer, layout Layout) Writer {
	w := &workbook{out: out, layout: layout, book: excelize.NewFile(excelize.Options{TmpDir: layout.SpoolDir})}
	var errs [3]error
	w.date, errs[0] = w.book.NewStyle(&excelize.Style{CustomNumFmt: new("yyyy-mm-dd")})
	w.stamp, errs[1] = w.book.NewStyle(&excelize.Style{CustomNumFmt: new("yyyy-mm-dd hh:mm:ss")})
	w.sheet, errs[2] = w.book.NewStreamWriter("Sheet1")
	header := []any{layout.idName()}
	for _, field := range layout.Columns {
		header = append(header, field.Name)
	}
	if w.err = errors.Join(errs[:]...); w.err == nil {
		w.err = w.addRow(header)
	}
	return w
}

func (w *workbook) addRow(cells []any) error {
	w.rows++
	start, err := excelize.CoordinatesToCellName(1, w.rows)
	if err != nil {
		return err
	}
	for _, cell := range cells {
		if text, ok := cell.(string); ok && utf8.RuneCountInString(text) > excelize.TotalCellChars {
			return fault.Invalid.Errorf("a value is longer than the %d characters of a cell; use another format", excelize.TotalCellChars)
		}
	}
	return w.sheet.SetRow(start, cells)
}

func (w *workbook) Prepare(batch *column.Batch) (write func() error, err error) {
	return func() error {
		clock, cells := column.NewClock(w.layout.Zone), make([]any, 1+len(batch.Columns))
		for user := 0; user < batch.Len() && w.err == nil; user++ {
			cells[0] = batch.IDs.Type.Text(batch.IDs.Value(user), nil)
			for i := range batch.Columns {
				cells[1+i] = w.cell(&batch.Columns[i], user, clock)
			}
			w.err = w.addRow(cells)
		}
		return w.err
	}, nil
}

func (w *workbook) cell(v *column.Vector, user int, clock *column.Clock) any {
	from, to := v.Span(user)
	if from == to {
		return nil
	} else if v.Type.List {
		return string(v.AppendJSON(nil, user, clock))
	}
	firstDate, lastDate := column.DateKey(1900, time.March, 1), column.DateKey(9999, time.December, 30)
	switch t, value := v.Type, v.Value(from); {
	case t.Kind == column.Bool:
		return value.Key != 0
	case t.Kind == column.Float && !t.Single && !math.IsInf(t.Float(value), 0), t.Kind.Exact() && !t.Wide && -1e15 < value.Key && value.Key < 1e15:
		return t.Float(value)
	case t.Single && !math.IsInf(t.Float(value), 0):
		return float32(t.Float(value))
	case t.Kind == column.Date && value.Key >= firstDate && value.Key <= lastDate:
		return excelize.Cell{StyleID: w.date, Value: time.UnixMicro(value.Key * column.Day).UTC()}
	case t.Kind == column.Timestamp && clock.Date(value.Key) >= firstDate && clock.Date(value.Key) <= lastDate && value.Key%1000 == 0 &&
		clock.Timestamp(clock.Wall(value.Key)) == value.Key:
		return excelize.Cell{StyleID: w.stamp, Value: time.UnixMicro(clock.Wall(value.Key)).UTC()}
	default:
		return t.Text(value, clock)
	}
}

func (w *workbook) Close() error {
	if w.err == nil {
		w.err = w.sheet.Flush()
	}
	if w.err != nil {
		return w.err
	}
	return w.book.Write(w.out)
}

// Release removes the workbook's temporary files.
func (w *workbook) Release() { _ = w.book.Close() }
