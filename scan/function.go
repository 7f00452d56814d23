package scan

import (
	"math"
	"time"

	"profiled/column"
	"profiled/expr"
)

// function is a calculation on one field and constants, such as year(last_login) or age + 1. A test of it can often
// be turned into a test of the field's keys, which the index answers.
type function struct {
	field *expr.Field
	apply func(column.Value) (column.Value, expr.Outcome)
	// monotonic says that it never rises after falling, or falls after rising.
	monotonic bool
	// daily says that it depends only on the day of a date or a timestamp.
	daily bool
}

func functionOfField(s expr.Scalar, zone *time.Location) (f function, ok bool) {
	if field, ok := s.(*expr.Field); ok {
		return function{field, func(v column.Value) (column.Value, expr.Outcome) { return v, expr.OK }, true, field.Type().Kind == column.Date}, true
	}
	call, ok := s.(*expr.Call)
	if !ok {
		return f, false
	}
	var constants [2]column.Value
	varying := -1
	for i, arg := range call.Args {
		if literal, ok := arg.(*expr.Literal); ok && !literal.Missing {
			constants[i] = literal.Value
		} else if varying >= 0 {
			return f, false
		} else {
			varying = i
		}
	}
	if f, ok = functionOfField(call.Args[varying], zone); !ok {
		return f, false
	}
	inner, kernel := f.apply, call.Kernel(zone)
	f.monotonic = f.monotonic && monotonic(call, varying)
	f.daily = f.daily || call.Args[varying] == f.field && call.Fn == expr.FnCast && call.T.Kind == column.Date
	f.apply = func(v column.Value) (_ column.Value, outcome expr.Outcome) {
		args := constants
		if args[varying], outcome = inner(v); outcome != expr.OK {
			return v, outcome
		}
		return kernel(args[0], args[1])
	}
	return f, true
}

func monotonic(call *expr.Call, varying int) bool {
	switch call.Fn {
	case expr.FnAdd, expr.FnSub, expr.FnMul, expr.FnFloor, expr.FnCast, expr.FnFloat, expr.FnTrunc, expr.FnDiff:
		return true
	case expr.FnDiv:
		return varying == 0
	case expr.FnRound:
		return call.T.Kind.Exact()
	case expr.FnPart:
		return call.Unit == expr.Year
	case expr.FnShift: // on a timestamp, month ends and daylight saving fold the calendar
		return call.Unit < expr.Day || call.T.Kind == column.Date
	default:
		return false
	}
}

// keysGiving finds the keys for which the function's value is in the ranges: by trying each label if they are few,
// by bisection if the function is monotonic, or by trying each day. It gives up on an overflow, which is an error only
// if its row counts.
func (f function) keysGiving(c *column.Column, ranges expr.Ranges, zone *time.Location) (keys *keySet, ok bool) {
	keys = new(keySet)
	var alike []column.Bin // each has keys that give one value
	switch {
	case c.Exact:
		for i, bin := range c.Bins {
			if c.RowsIn(i, i+1) > 0 {
				alike = append(alike, bin)
			}
		}
	case f.monotonic:
		return keys, len(ranges) <= 1000 && f.bisect(keys, c, ranges)
	case f.daily:
		alike = daysOf(c, column.NewClock(zone))
	}
	if alike == nil && !c.Exact {
		return nil, false
	}
	for _, bin := range alike {
		switch value, outcome := f.apply(c.Value(bin.Low)); {
		case outcome == expr.Overflow:
			return nil, false
		case outcome == expr.OK && ranges.Contain(value):
			keys.add(bin.Low, bin.High)
		}
	}
	return keys, true
}

// daysOf divides a column's keys by their days. It is nil if trying those would cost more than reading the column.
func daysOf(c *column.Column, clock *column.Clock) (days []column.Bin) {
	low, high := c.Range()
	if c.Type.Kind == column.Timestamp {
		if uint64(high-low)/column.Day > uint64(c.Rows/8) || low < -column.Farthest || high >= column.Farthest {
			return nil
		}
		for low <= high {
			end := min(clock.SameDateUntil(low)-1, high)
			days, low = append(days, column.Bin{Low: low, High: end}), end+1
		}
	} else if high-low < int64(c.Rows/8) {
		for day := low; day <= high; day++ {
			days = append(days, column.Bin{Low: day, High: day})
		}
	}
	return days
}

func (f function) bisect(keys *keySet, c *column.Column, ranges expr.Ranges) bool {
	low, high := c.Range()
	first, firstOutcome := f.apply(c.Value(low))
	last, lastOutcome := f.apply(c.Value(high))
	if firstOutcome != expr.OK || lastOutcome != expr.OK || high == math.MaxInt64 {
		return false
	}
	falling := first.Compare(last) > 0
	// crossing is the first key at which the function has passed a bound, or high+1.
	crossing := func(bound expr.Bound) int64 {
		from, to := low, high+1
		for from < to {
			middle := from + int64(uint64(to-from)/2)
			if value, _ := f.apply(c.Value(middle)); falling != (!bound.Past && value.Compare(bound.Value) >= 0) {
				to = middle
			} else {
				from = middle + 1
			}
		}
		return from
	}
	for i, r := range ranges {
		if falling {
			r = ranges[len(ranges)-1-i]
			r.Low, r.High = r.High, r.Low
		}
		if from, to := crossing(r.Low), crossing(r.High); from < to {
			keys.add(from, to-1)
		}
	}
	return true
}
