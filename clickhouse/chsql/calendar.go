package chsql

import (
	"profiled/column"
	"profiled/expr"
)

// The calendar repeats every 400 years, and ClickHouse's Date32 spans just one such era, from 1900 on. So any date is
// moved into that era, and the result moved back.
const (
	eraYears = 400
	eraDays  = 146_097
	eraYear  = 1900
	eraStart = -25_567
)

var (
	secondsIn = map[expr.Unit]int64{expr.Second: 1, expr.Minute: 60, expr.Hour: 3600, expr.Day: 86_400}
	daysIn    = map[expr.Unit]int64{expr.Day: 1, expr.Week: 7}
	monthsIn  = map[expr.Unit]int64{expr.Month: 1, expr.Quarter: 3, expr.Year: 12}
	nearDates = between(1-expr.FarthestDate, expr.FarthestDate-1)
)

func (s *Scope) timeCall(call *expr.Call, a, b value) value {
	unit := call.Unit
	switch {
	case call.Fn == expr.FnCast && call.T.Kind == column.Date:
		return s.floorDiv(s.wall(s.seconds(a)), number(secondsIn[expr.Day]))
	case call.Fn == expr.FnCast:
		return s.midnight(s.check(call, a, nearDates))
	case call.Fn == expr.FnPart:
		return s.part(a, unit)
	case call.Fn == expr.FnTrunc && unit < expr.Day:
		start := s.truncated(a, unit)
		return start.with("(%s * %d)", start.as("Int64"), column.Second).in(int64s)
	case call.Fn == expr.FnTrunc:
		return s.start(s.index(a, unit), unit)
	case call.Fn == expr.FnDiff && unit < expr.Day:
		return quotient(compute(s.truncated(b, unit), "-", s.truncated(a, unit)), number(secondsIn[unit]))
	case call.Fn == expr.FnDiff:
		return compute(s.index(b, unit), "-", s.index(a, unit))
	}
	steps := times(b, int64(call.N))
	switch {
	case unit < expr.Day:
		return s.check(call, compute(a, "+", times(steps, secondsIn[unit]*column.Second)), int64s)
	case call.T.Kind == column.Date:
		return s.check(call, s.shifted(a, steps, unit), nearDates)
	}
	return s.let(a, func(a value) value {
		day := secondsIn[expr.Day]
		wall := s.let(s.wall(s.seconds(a)), func(wall value) value {
			date := s.check(call, s.shifted(s.floorDiv(wall, number(day)), steps, unit), nearDates)
			return compute(times(date, day), "+", floorMod(wall, day))
		})
		return compute(times(s.moment(wall), column.Second), "+", floorMod(a, column.Second))
	})
}

func (s *Scope) seconds(timestamp value) value { return s.floorDiv(timestamp, number(column.Second)) }

func (s *Scope) midnight(date value) value {
	return times(s.moment(times(date, secondsIn[expr.Day])), column.Second)
}

// truncated is the second at which a timestamp's second, minute or hour starts on the wall clock.
func (s *Scope) truncated(timestamp value, unit expr.Unit) value {
	if unit == expr.Second {
		return s.seconds(timestamp)
	}
	return s.let(s.seconds(timestamp), func(second value) value {
		return compute(second, "-", floorMod(s.wall(second), secondsIn[unit]))
	})
}

// part is a date's year, month or day.
func (s *Scope) part(date value, unit expr.Unit) value {
	inEra := func(function string, date value, result span) value {
		return date.with("%s(toDate32('1900-01-01') + %s)", function, floorMod(add(date, -eraStart), eraDays)).in(result)
	}
	switch unit {
	case expr.Day:
		return inEra("toDayOfMonth", date, between(1, 31))
	case expr.Month:
		return inEra("toMonth", date, between(1, 12))
	}
	return s.let(date, func(date value) value {
		eras := s.floorDiv(add(date, -eraStart), number(eraDays))
		return compute(inEra("toYear", date, between(eraYear, eraYear+eraYears-1)), "+", times(eras, eraYears))
	})
}

// index is expr.Unit.Index.
func (s *Scope) index(date value, unit expr.Unit) value {
	switch unit {
	case expr.Day:
		return date
	case expr.Week:
		return s.floorDiv(add(date, 3), number(7))
	case expr.Year:
		return s.part(date, unit)
	}
	return s.floorDiv(s.let(date, func(date value) value {
		return compute(times(s.part(date, expr.Year), 12), "+", add(s.part(date, expr.Month), -1))
	}), number(monthsIn[unit]))
}

// start is expr.Unit.Start.
func (s *Scope) start(index value, unit expr.Unit) value {
	switch unit {
	case expr.Day:
		return index
	case expr.Week:
		return add(times(index, 7), -3)
	}
	return s.let(add(times(index, monthsIn[unit]), -eraYear*12), func(months value) value {
		inEra := months.with("toInt32(makeDate32(%d + intDiv(%s, 12), 1 + %s, 1))", eraYear, floorMod(months, eraYears*12), floorMod(months, 12))
		return compute(inEra.in(between(eraStart, eraStart+eraDays)), "+", times(s.floorDiv(months, number(eraYears*12)), eraDays))
	})
}

// shifted adds days or longer units to a date. A day past the end of its new month becomes the last.
func (s *Scope) shifted(date, steps value, unit expr.Unit) value {
	if unit < expr.Month {
		return compute(date, "+", times(steps, daysIn[unit]))
	}
	return s.let(date, func(date value) value {
		return s.let(compute(s.index(date, expr.Month), "+", times(steps, monthsIn[unit])), func(month value) value {
			same, next := compute(s.start(month, expr.Month), "+", s.part(date, expr.Day)), s.start(add(month, 1), expr.Month)
			return add(same.with("least(%s, %s)", same.as("Int64"), next.as("Int64")), -1)
		})
	})
}
