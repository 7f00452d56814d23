package expr

import (
	"slices"
	"strings"
	"time"

	"profiled/column"
)

// Unit is a unit of time. Those below Day have a fixed length; the others follow the calendar of the store's zone.
type Unit uint8

// The units, shortest first.
const (
	Second Unit = iota + 1
	Minute
	Hour
	Day
	Week
	Month
	Quarter
	Year
)

var unitNames = []string{"", "second", "minute", "hour", "day", "week", "month", "quarter", "year"}

// size is a unit in microseconds, days or months, whichever measures it.
var size = [...]int64{Second: column.Second, Minute: 60 * column.Second, Hour: 3600 * column.Second, Day: 1, Week: 7, Month: 1, Quarter: 3, Year: 12}

func (u Unit) String() string { return unitNames[u] }

// ParseUnit reads a unit's name, in any case and number.
func ParseUnit(name string) (Unit, bool) {
	i := slices.Index(unitNames, strings.TrimSuffix(strings.ToLower(name), "s"))
	return Unit(max(i, 0)), i > 0
}

// Index numbers the days, weeks or longer units: it is the same for all dates of one. Weeks start on Monday.
func (u Unit) Index(date int64) int64 {
	switch u {
	case Day:
		return date
	case Week:
		return column.FloorDiv(date+3, 7)
	}
	year, month, _ := column.Civil(date)
	return column.FloorDiv(int64(year)*12+int64(month)-1, size[u])
}

// Start is the first date of the unit with an Index.
func (u Unit) Start(index int64) int64 {
	switch u {
	case Day:
		return index
	case Week:
		return index*7 - 3
	}
	return column.DateKey(0, time.Month(index*size[u]+1), 1)
}

// Trunc is the start of the second, minute or hour, on the wall clock, that a timestamp is in.
func (u Unit) Trunc(timestamp int64, clock *column.Clock) int64 {
	wall := clock.Wall(timestamp)
	return timestamp - (wall - column.FloorDiv(wall, size[u])*size[u])
}

// shiftDate adds days or longer units. A day past the end of its new month becomes the last.
func (u Unit) shiftDate(date, n int64) int64 {
	if u < Month {
		return date + n*size[u]
	}
	year, month, day := column.Civil(date)
	month += time.Month(n * size[u])
	return min(column.DateKey(year, month, day), column.DateKey(year, month+1, 0))
}

// FarthestDate keeps a date's microseconds within an int64.
const FarthestDate = 106_000_000

func (c *Call) timeKernel(clock *column.Clock) func(a, b int64) (int64, bool) {
	unit, near := c.Unit, func(date int64) bool { return -FarthestDate < date && date < FarthestDate }
	switch {
	case c.Fn == FnCast && c.T.Kind == column.Date:
		return func(a, _ int64) (int64, bool) { return clock.Date(a), true }
	case c.Fn == FnCast:
		return func(a, _ int64) (int64, bool) { return clock.Midnight(a), near(a) }
	case c.Fn == FnPart:
		return func(a, _ int64) (int64, bool) {
			year, month, day := column.Civil(a)
			return [...]int64{Day: int64(day), Month: int64(month), Year: int64(year)}[unit], true
		}
	case c.Fn == FnTrunc && unit < Day:
		return func(a, _ int64) (int64, bool) { return unit.Trunc(a, clock), true }
	case c.Fn == FnTrunc:
		return func(a, _ int64) (int64, bool) { return unit.Start(unit.Index(a)), true }
	case c.Fn == FnDiff && unit < Day:
		return func(a, b int64) (int64, bool) {
			elapsed, ok := Sub(unit.Trunc(b, clock), unit.Trunc(a, clock))
			return elapsed / size[unit], ok
		}
	case c.Fn == FnDiff:
		return func(a, b int64) (int64, bool) { return unit.Index(b) - unit.Index(a), true }
	case unit < Day:
		return func(a, n int64) (int64, bool) { return Add(a, int64(c.N)*n*size[unit]) }
	case c.T.Kind == column.Date:
		return func(a, n int64) (int64, bool) {
			date := unit.shiftDate(a, int64(c.N)*n)
			return date, near(n) && near(date)
		}
	default:
		return func(a, n int64) (int64, bool) {
			from := clock.Date(a)
			to := unit.shiftDate(from, int64(c.N)*n)
			return clock.Timestamp(clock.Wall(a) + (to-from)*column.Day), near(to)
		}
	}
}

// Grain is the start of the unit that a timestamp is in: a date, for a day or more. Weeks start so many days after Monday.
func Grain(timestamp Scalar, unit Unit, weekStart int) Scalar {
	date := column.Type{Kind: column.Date}
	shift := func(s Scalar, sign int) Scalar {
		if unit != Week || weekStart == 0 {
			return s
		}
		return &Call{Fn: FnShift, T: date, Args: []Scalar{s, &Literal{T: intType, Value: column.Value{Key: int64(weekStart)}}}, Unit: Day, N: sign}
	}
	if unit < Day {
		return &Call{Fn: FnTrunc, T: timestamp.Type(), Args: []Scalar{timestamp}, Unit: unit}
	}
	day := &Call{Fn: FnCast, T: date, Args: []Scalar{timestamp}}
	if unit == Day {
		return day
	}
	return shift(&Call{Fn: FnTrunc, T: date, Args: []Scalar{shift(day, -1)}, Unit: unit}, 1)
}

// WeekStart reads the name of a day as the days after Monday. "" is Monday.
func WeekStart(name string) (int, bool) {
	for day := range 7 {
		if name == "" || strings.EqualFold(name, time.Weekday((day+1)%7).String()) {
			return day, true
		}
	}
	return 0, false
}
