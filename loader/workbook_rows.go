package loader

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// sheetRows goes through a sheet twice at once, for the cells as they are stored and as they are shown. A date is stored
// as a number, and only how it is shown tells.
type sheetRows struct {
	stored, shown *excelize.Rows
	from1904      bool
	err           error

	book  *excelize.File
	title string
	row   int
	// longTexts counts, by column, the cells that isLongNumber found to be text.
	longTexts map[int]int
}

func newSheetRows(book *excelize.File, title string) (r *sheetRows, err error) {
	r = &sheetRows{book: book, title: title, longTexts: map[int]int{}}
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
	r.row++
	for i := range cells {
		if i < len(shown) && (shown[i] != cells[i] || r.isLongNumber(i, cells[i])) {
			cells[i] = r.reconcile(cells[i], strings.TrimSpace(shown[i]))
		}
		cells[i] = strings.TrimSpace(cells[i])
	}
	r.err = errors.Join(err, shownErr)
	return cells, r.err == nil
}

// isLongNumber reports whether digits that Excel may have cut to 15 are a number and not text. Asking is slow, so a
// column that keeps having text is believed.
func (r *sheetRows) isLongNumber(column int, stored string) bool {
	if len(stored) <= 15 || strings.Trim(stored[15:], "0") != "" || strings.Trim(stored, "0123456789") != "" || r.longTexts[column] >= 100 {
		return false
	}
	cell, _ := excelize.CoordinatesToCellName(column+1, r.row) // GetCellType refuses a bad name
	kind, err := r.book.GetCellType(r.title, cell)
	if err == nil && kind != excelize.CellTypeUnset && kind != excelize.CellTypeNumber {
		r.longTexts[column]++
		return false
	}
	return true
}

var (
	shownAsTime   = regexp.MustCompile(`^\d\d?[-/](?:\d\d?|\d{4})$|^\d{4}[-/]\d\d?$|\d[-/.]\d\d?[-/.]\d|\d:\d\d|\d[年月]|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/ .,]+\d|\d[-/ ](?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`)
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
		moment, err := excelize.ExcelDateToTime(math.Floor(number), r.from1904) // it would round to seconds
		if err != nil || number < 1 || moment.Year() > 9999 {                   // a time of day, or a code like 123-45-6789
			return shown
		} else if number == math.Trunc(number) && !strings.Contains(shown, ":") {
			return moment.Format(time.DateOnly)
		}
		return moment.Add(time.Duration(math.Mod(number, 1) * float64(24*time.Hour))).Round(time.Millisecond).Format("2006-01-02 15:04:05.999")
	case math.Abs(number) >= 1e15: // Excel keeps 15 digits, and the exponent shows an ID to have lost the rest
		return strconv.FormatFloat(number, 'E', -1, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', 15, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
