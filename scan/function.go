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
}

func functionOfField(s expr.Scalar, zone *time.Location) (f function, ok bool) {
	if field, ok := s.(*expr.Field); ok {
		return function{field, func(v column.Value) (column.Value, expr.Outcome) { return v, expr.OK }, true}, true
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
// and by bisection if the function is monotonic. It gives up on an overflow, which is an error only if its row counts.
func (f function) keysGiving(c *column.Column, ranges expr.Ranges) (keys *keySet, ok bool) {
	keys = new(keySet)
	if !c.Exact {
		return keys, f.monotonic && len(ranges) <= 1000 && f.bisect(keys, c, ranges)
	}
	for i, bin := range c.Bins {
		if c.RowsIn(i, i+1) == 0 {
			continue
		}
		switch value, outcome := f.apply(c.Value(bin.Low)); {
		case outcome == expr.Overflow:
			return nil, false
		case outcome == expr.OK && ranges.Contain(value):
			keys.add(bin.Low, bin.High)
		}
	}
	return keys, true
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
