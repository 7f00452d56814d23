package chsql

import (
	"fmt"

	"profiled/column"
)

// Print gives a column of single values the text that column.Type.Text does. Times outside the years 0 to 9999 have none.
func (s *Scope) Print(c Column, t column.Type) string {
	return s.let(stored(c, t), func(v value) value {
		switch t.Kind {
		case column.Int, column.Decimal:
			return printExact(v, t.Scale)
		case column.Float:
			return printFloat(v, t.Single)
		case column.Bool:
			return v.with("multiIf(%s = 1, 'true', %[1]s = 0, 'false', NULL)", v)
		case column.Date:
			return printDate(v)
		case column.Timestamp:
			return s.printTimestamp(v)
		}
		return v
	}).sql
}

func printExact(v value, scale int) value {
	if scale == 0 {
		return v.with("toString(%s)", v)
	}
	digits := fmt.Sprintf("toString(abs(toInt256(%s)))", v)
	padded := fmt.Sprintf("concat(repeat('0', greatest(%d - toInt64(length(%s)), 0)), %[2]s)", scale+1, digits)
	return v.with("concat(if(%s < 0, '-', ''), left(%s, -%d), '.', right(%[2]s, %[3]d))", v, padded, scale)
}

// printFloat mends ClickHouse's inf, 1e21 and 1e-7.
func printFloat(v value, single bool) value {
	if single {
		v = v.with("toFloat32(%s)", v)
	}
	return v.with(`replaceOne(replaceRegexpOne(replaceRegexpOne(toString(%s), 'e(\\d)', 'e+\\1'), 'e-(\\d)$', 'e-0\\1'), 'inf', 'Infinity')`, v)
}

func printDate(date value) value {
	const epoch = 40_587 // as a modified Julian day
	return date.with("fromModifiedJulianDayOrNull(toInt32(%s + %d))", date, epoch)
}

func (s *Scope) printTimestamp(v value) value {
	second := s.seconds(v)
	east := compute(s.wall(second), "-", second)
	east = east.with("arrayMap(e -> if(e %% 60 = 0, e, 0), [toInt64(%s)])[1]", east) // RFC 3339 has no seconds in an offset
	return s.let(east, func(east value) value {
		const day = 86_400
		clock := func(seconds value, format string) value {
			return v.with("formatDateTime(toDateTime(%s, 'UTC'), '%s')", seconds, format)
		}
		wall := compute(second, "+", east)
		fraction := v.with(`replaceRegexpOne(concat('.', leftPad(toString(%s), 6, '0')), '\\.?0*$', '')`, floorMod(v, column.Second))
		zone := v.with("if(%s = 0, 'Z', concat(if(%[1]s < 0, '-', '+'), %[2]s))", east, clock(east.with("abs(%s)", east), "%R"))
		return v.with("concat(%s, 'T', %s, %s, %s)", printDate(s.floorDiv(wall, number(day))), clock(floorMod(wall, day), "%T"), fraction, zone)
	})
}
