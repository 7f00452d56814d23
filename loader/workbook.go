package loader

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// pageRows is how many rows of a workbook or a query make a chunk.
const pageRows = 1 << 16

func (t *Table) openWorkbook(ctx context.Context, name string, data Sized) error {
	book, err := excelize.OpenReader(io.NewSectionReader(data, 0, data.Size()), excelize.Options{UnzipSizeLimit: 4 << 30, TmpDir: t.env.SpoolDir})
	if err != nil {
		return fmt.Errorf("this is a zip archive, but not a whole .xlsx workbook: %w", err)
	}
	defer book.Close()
	title, err := t.chooseSheet(book, name)
	if err != nil || title == "" {
		return err
	}
	rows, err := newSheetRows(book, title)
	if err != nil {
		return err
	}
	defer rows.close()
	s, g, p := t.newSheet(name, "row"), &grid{short: true}, new(page)
	for ; s.lines < t.input.SkipRows; s.lines++ {
		rows.next()
	}
	var ahead [][]string
	fill := func() {
		for len(ahead) < 200 {
			cells, ok := rows.next()
			if !ok {
				return
			}
			ahead = append(ahead, cells)
		}
	}
	fill()
	taken, err := g.findHeader(t, name, ahead)
	if err != nil {
		return errors.Join(rows.err, err)
	}
	for _, cells := range ahead[taken:] {
		for len(g.header) < len(cells) && t.input.Columns == nil {
			g.header = append(g.header, "")
		}
	}
	s.lines, ahead = s.lines+taken, ahead[taken:]
	for g.prepare(p); len(ahead) > 0 && err == nil; fill() {
		last := !slices.ContainsFunc(ahead[1:], func(cells []string) bool { return filled(cells) > 0 })
		if err := g.addRow(p, ahead[0], last); err != nil {
			return fmt.Errorf("%s: %w", s.at(p.lines), err)
		}
		if ahead, p.lines = ahead[1:], p.lines+1; p.rows == pageRows {
			err = errors.Join(s.flush(p), ctx.Err())
		}
	}
	err = errors.Join(err, rows.err, s.flush(p))
	s.finish()
	return err
}

// chooseSheet takes the named sheet, or else the only one with a table, or else the only one with the ID column.
func (t *Table) chooseSheet(book *excelize.File, file string) (string, error) {
	var used, named []string
	for _, title := range book.GetSheetList() {
		if strings.EqualFold(title, t.input.Sheet) {
			return title, nil
		}
		rows, err := newSheetRows(book, title)
		if visible, _ := book.GetSheetVisible(title); err != nil || !visible {
			continue
		}
		var first [][]string
		for cells, ok := rows.next(); ok && len(first) < 200; cells, ok = rows.next() {
			first = append(first, cells)
		}
		if rows.close(); rows.err != nil {
			return "", rows.err
		}
		if _, lines, _ := commonWidth(first); lines > 0 {
			if used = append(used, title); t.namedHeader(first) >= 0 {
				named = append(named, title)
			}
		}
	}
	switch {
	case t.input.Sheet != "":
		return "", fmt.Errorf("there is no sheet %q; there are %s", t.input.Sheet, some(book.GetSheetList()))
	case len(used) <= 1:
		return strings.Join(used, ""), nil
	case len(named) == 1:
		t.note("%s: read the sheet %s, the only one with the ID column", file, named[0])
		return named[0], nil
	}
	return "", fmt.Errorf("which sheet? Choose with --sheet among %s", some(used))
}

// sheetRows goes through a sheet twice at once, for the cells as they are stored and as they are shown. A date is stored
// as a number, and only how it is shown tells.
type sheetRows struct {
	stored, shown *excelize.Rows
	from1904      bool
	err           error
}

func newSheetRows(book *excelize.File, title string) (r *sheetRows, err error) {
	r = new(sheetRows)
	if properties, err := book.GetWorkbookProps(); err == nil && properties.Date1904 != nil {
		r.from1904 = *properties.Date1904
	}
	if r.stored, err = book.Rows(title); err == nil {
		r.shown, err = book.Rows(title)
	}
	return r, err
}

func (r *sheetRows) close() { r.err = errors.Join(r.err, r.stored.Close(), r.shown.Close()) }

func (r *sheetRows) next() ([]string, bool) {
	if r.err != nil || !r.stored.Next() || !r.shown.Next() {
		r.err = errors.Join(r.err, r.stored.Error())
		return nil, false
	}
	cells, err := r.stored.Columns(excelize.Options{RawCellValue: true})
	shown, shownErr := r.shown.Columns()
	for i := range cells {
		if i < len(shown) && shown[i] != cells[i] {
			cells[i] = r.reconcile(cells[i], strings.TrimSpace(shown[i]))
		}
		cells[i] = strings.TrimSpace(cells[i])
	}
	r.err = errors.Join(err, shownErr)
	return cells, r.err == nil
}

var (
	shownAsTime   = regexp.MustCompile(`\d[-/.]\d\d?[-/.]\d|\d:\d\d|\d[年月]|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/ .,]+\d|\d[-/ ](?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`)
	shownAsDigits = regexp.MustCompile(`^0\d+$`)
)

// reconcile gives the text of a cell that is not shown as it is stored.
func (r *sheetRows) reconcile(stored, shown string) string {
	number, err := strconv.ParseFloat(stored, 64)
	switch {
	case err != nil:
		return stored
	case shown == "TRUE" || shown == "FALSE" || shownAsDigits.MatchString(shown) && number == math.Trunc(number):
		return shown
	case shownAsTime.MatchString(shown):
		moment, err := excelize.ExcelDateToTime(number, r.from1904)
		if err != nil || number < 1 {
			return shown
		} else if number == math.Trunc(number) && !strings.Contains(shown, ":") {
			return moment.Format(time.DateOnly)
		}
		return moment.Round(time.Millisecond).Format("2006-01-02 15:04:05.999")
	case math.Abs(number) >= 1e15: // Excel keeps 15 digits, and the exponent shows an ID to have lost the rest
		return strconv.FormatFloat(number, 'E', -1, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', 15, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
