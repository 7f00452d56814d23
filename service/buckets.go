package service

import (
	"fmt"
	"math"
	"slices"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
)

// mostEdges keeps a chart of the buckets readable.
const mostEdges = 15

// bucketEdges chooses round values to part a tag's values at. They follow from the population and not the crowd, so
// that crowds can be compared. There is at least one.
func bucketEdges(t column.Type, spread engine.Spread, clock *column.Clock) (edges []column.Value) {
	if t.Kind.Time() {
		edges = timeEdges(t, spread.Low.Key, spread.High.Key, clock)
	} else {
		for _, text := range numberEdges(t, t.Float(spread.Low), t.Float(spread.Median), t.Float(spread.High)) {
			if edge, ok := t.Parse(text, clock); ok {
				edges = append(edges, edge)
			}
		}
	}
	if edges = slices.Compact(edges); len(edges) == 0 {
		return []column.Value{spread.High}
	}
	return edges
}

// numberEdges are steps of 1, 2 or 5 times a power of ten or, for a long tail, those numbers themselves.
func numberEdges(t column.Type, low, median, high float64) (edges []string) {
	if span := high - low; span == 0 || math.IsInf(span, 0) || math.IsNaN(span) {
		return nil
	}
	digits, longTail := []float64{1, 2, 5}, low >= 0 && median-low < (high-low)/20 && high > 20*low
	exponent := int(math.Floor(math.Log10((high - low) / mostEdges)))
	if longTail {
		exponent = int(math.Floor(math.Log10(max(low, median/10, high/1e9))))
		if math.Log10(high)-float64(exponent) > mostEdges/3 {
			digits = digits[:1]
		}
	}
	if t.Kind.Exact() {
		exponent = max(exponent, -t.Scale)
	}
	for exponent = max(exponent, -320); ; exponent++ {
		for _, digit := range digits {
			step := digit * math.Pow10(exponent)
			switch {
			case longTail && step > high:
				return edges
			case longTail && step > low:
				edges = append(edges, fmt.Sprintf("%ge%d", digit, exponent))
			case !longTail && (high-low)/step < mostEdges:
				for i, first := 1.0, math.Floor(low/step); i <= mostEdges && (first+i)*step <= high; i++ {
					edges = append(edges, fmt.Sprintf("%.0fe%d", (first+i)*digit, exponent))
				}
				return edges
			}
		}
	}
}

// timeEdges are the starts of the finest hours, days, weeks, months or years of which there are few enough.
func timeEdges(t column.Type, low, high int64, clock *column.Clock) (edges []column.Value) {
	start := func(date int64) int64 { return date }
	if t.Kind == column.Timestamp {
		for _, seconds := range []int64{1, 10, 60, 300, 900, 3600, 3 * 3600, 6 * 3600} {
			if step := seconds * column.Second; uint64(high-low)/uint64(step) < mostEdges {
				for n := column.FloorDiv(clock.Wall(low), step) + 1; n <= column.FloorDiv(clock.Wall(high), step); n++ {
					edges = append(edges, column.Value{Key: clock.Timestamp(n * step)})
				}
				slices.SortFunc(edges, column.Value.Compare) // a skipped hour's times land in the next
				return edges
			}
		}
		low, high, start = clock.Date(low), clock.Date(high), clock.Midnight
	}
	unit := expr.Day
	for unit < expr.Year && unit.Index(high)-unit.Index(low) > mostEdges {
		unit++
	}
	stride := int64(1)
	for i := 0; (unit.Index(high)-unit.Index(low))/stride > mostEdges; i++ {
		stride = []int64{2, 5, 10}[i%3] * column.Pow10[i/3]
	}
	for n := (column.FloorDiv(unit.Index(low), stride) + 1) * stride; n <= unit.Index(high); n += stride {
		edges = append(edges, column.Value{Key: start(unit.Start(n))})
	}
	return edges
}
