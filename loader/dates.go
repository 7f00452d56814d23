package loader

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"profiled/column"
)

// dateOrder reads dmy, DD/MM/YYYY or %d.%m.%y as the order of a date's parts.
func dateOrder(format string) (order string, ok bool) {
	for _, letter := range strings.ToLower(format) {
		if strings.ContainsRune("dmy", letter) && !strings.ContainsRune(order, letter) {
			order += string(letter)
		}
	}
	return order, order == "dmy" || order == "mdy" || order == "ymd"
}

// dates is one way to read a column's dates.
type dates struct {
	order string
	// told says that the column is known to hold times. Then a year may have two digits, a date may have no marks,
	// and a number counts from 1970 or is a spreadsheet's.
	told bool
}

var monthFirst, dayFirst = regexp.MustCompile(`^(?:[A-Za-z]{3,9},? )?([A-Za-z]{3,9})\.? (\d\d?),? (\d{4}),?`),
	regexp.MustCompile(`^(?:[A-Za-z]{3,9},? )?(\d\d?)[- ]([A-Za-z]{3,9})\.?[- ,]+(\d{4}|\d\d)\b,?`)

func (d dates) read(text string) (column.Moment, bool) {
	parts, rest, ok := column.SplitDate(text)
	if !ok {
		return d.readOther(text)
	}
	year, month, day := parts[2], parts[1], parts[0]
	switch {
	case parts[0].Digits == 4 || d.order == "ymd":
		year, day = day, year
	case d.order == "mdy":
		month, day = day, month
	}
	if year.Digits == 2 && d.told {
		year = column.DatePart{N: century(year.N), Digits: 4}
	}
	moment, ok := column.MomentOf(year.N, month.N, day.N, rest)
	return moment, ok && year.Digits == 4 && day.Digits <= 2
}

// century places a year of two digits as spreadsheets do.
func century(year int) int {
	if year < 30 {
		return 2000 + year
	}
	return 1900 + year
}

func (d dates) readOther(text string) (column.Moment, bool) {
	if n, ok := scanNumber(text, '.'); ok {
		return d.readNumber(text, n)
	}
	match := dayFirst.FindStringSubmatch(text)
	if match == nil {
		if match = monthFirst.FindStringSubmatch(text); match == nil {
			return column.Moment{}, false
		}
		match[1], match[2] = match[2], match[1]
	}
	day, _ := strconv.Atoi(match[1])
	year, _ := strconv.Atoi(match[3])
	if len(match[3]) == 2 {
		year = century(year)
	}
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), strings.ToLower(match[2])) {
			return column.MomentOf(year, int(month), day, text[len(match[0]):])
		}
	}
	return column.Moment{}, false
}

// readNumber reads 20120904, 20120904083000, a spreadsheet's 41156, or seconds to nanoseconds since 1970, which its
// size tells apart.
func (d dates) readNumber(text string, n number) (column.Moment, bool) {
	if !d.told || n.grouped || n.exponent || n.count > column.MaxDigits+1 || text[0] == '-' || n.digits < 0 {
		return column.Moment{}, false
	}
	if !n.marked && (len(text) == 8 || len(text) == 14) {
		date, clock := text[:4]+"-"+text[4:6]+"-"+text[6:8], ""
		if d.order != "ymd" && text[4:8] > "1231" { // or else it ends in a month and a day
			date = text[:2] + "-" + text[2:4] + "-" + text[4:8]
		}
		if len(text) == 14 {
			clock = " " + text[8:10] + ":" + text[10:12] + ":" + text[12:]
		}
		return d.read(date + clock)
	}
	if n.count-n.scale == serialDigits {
		const serial1970 = 25569
		seconds := math.Round((float64(n.digits)/float64(column.Pow10[n.scale]) - serial1970) * 86400)
		return column.Moment{Wall: int64(seconds) * column.Second, HasTime: n.digits%column.Pow10[n.scale] != 0}, true
	}
	micros, ok := epochMicros(n.digits, n.count-n.scale, n.scale)
	return column.Moment{Wall: micros, HasTime: true, HasZone: true}, ok
}

// A spreadsheet counts days from 1900, which takes serialDigits from 1927 to 2173. With four it could be a year.
const serialDigits = 5

// epochMicros reads a time from 1973 to 2286 in seconds, milliseconds, microseconds or nanoseconds.
func epochMicros(digits int64, wholeDigits, scale int) (int64, bool) {
	unit, known := map[int]int{9: 6, 10: 6, 12: 3, 13: 3, 15: 0, 16: 0, 18: -3, 19: -3}[wholeDigits]
	if shift := unit - scale; shift < 0 {
		return digits / column.Pow10[min(-shift, column.MaxDigits)], known
	}
	return digits * column.Pow10[unit-scale], known
}

// survey tries the order on every label. It returns the first that is no date, or -1, and whether any has a time.
func (d dates) survey(labels *texts, keys []int64, clock *column.Clock, days []int64) (misfit int, hasTime bool) {
	for i, text := range labels.all {
		moment, ok := d.read(text)
		if !ok {
			return i, false
		}
		keys[i], days[i], hasTime = moment.Timestamp(clock), column.FloorDiv(moment.Wall, column.Day), hasTime || moment.HasTime
	}
	return -1, hasTime
}
