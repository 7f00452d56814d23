package systemtest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"
)

// naiveEvent is an event as the naive model has it. A value is a string, a float64 or, if it is missing, nil.
type naiveEvent struct {
	log, batch, user string
	time             time.Time
	values, stamps   map[string]any
	erased           bool
}

// naiveMetric is an aggregate over the events of some logs, which it gets in their order of arrival.
type naiveMetric struct {
	name, text string
	logs       []string
	of         func([]*naiveEvent) any
}

// compareNaive puts missing values last.
func compareNaive(a, b any) int {
	switch a := a.(type) {
	case nil:
		if b == nil {
			return 0
		}
		return 1
	case string:
		if b != nil {
			return cmp.Compare(a, b.(string))
		}
	case float64:
		if b != nil {
			return cmp.Compare(a, b.(float64))
		}
	}
	return -1
}

func eventsWhere(events []*naiveEvent, wanted func(*naiveEvent) bool) []*naiveEvent {
	return slices.DeleteFunc(slices.Clone(events), func(e *naiveEvent) bool { return !wanted(e) })
}

func amountAbove(least float64) func(*naiveEvent) bool {
	return func(e *naiveEvent) bool { amount, ok := e.values["amount"].(float64); return ok && amount > least }
}

func naiveUsers(events []*naiveEvent) map[string]bool {
	users := map[string]bool{}
	for _, e := range events {
		if e.user != "" && !e.erased {
			users[e.user] = true
		}
	}
	return users
}

// over reduces a column's sorted values. Without any, the result is empty.
func over(column string, empty any, reduce func([]any) any) func([]*naiveEvent) any {
	return func(events []*naiveEvent) any {
		var values []any
		for _, e := range events {
			if e.values[column] != nil {
				values = append(values, e.values[column])
			}
		}
		if slices.SortFunc(values, compareNaive); len(values) == 0 {
			return empty
		}
		return reduce(values)
	}
}

func naiveSum(values []any) any {
	sum := 0.0
	for _, value := range values {
		sum += value.(float64)
	}
	return sum
}

func naiveQuantile(q float64) func([]any) any {
	return func(values []any) any {
		at := q * float64(len(values)-1)
		low, high := values[int(at)].(float64), values[int(math.Ceil(at))].(float64)
		return low + (high-low)*(at-math.Floor(at))
	}
}

// atEnd takes a column from the event with the least or the greatest of another, or of the time. Arrival breaks ties.
func atEnd(column, by string, greatest bool) func([]*naiveEvent) any {
	return func(events []*naiveEvent) any {
		events = eventsWhere(events, func(e *naiveEvent) bool { return by == "" || e.values[by] != nil })
		slices.SortStableFunc(events, func(a, b *naiveEvent) int {
			if by == "" {
				return a.time.Compare(b.time)
			}
			return compareNaive(a.values[by], b.values[by])
		})
		if greatest {
			slices.Reverse(events)
		}
		if len(events) == 0 {
			return nil
		}
		return events[0].values[column]
	}
}

var (
	onlyShows, onlyBuys, showsAndBuys = []string{"shows"}, []string{"buys"}, []string{"shows", "buys"}

	// The first three are in every definition.
	naiveMetrics = []naiveMetric{
		{"shown", "users()", onlyShows, func(all []*naiveEvent) any { return float64(len(naiveUsers(all))) }},
		{"buyers", "users(WHERE amount > 0)", onlyBuys, func(all []*naiveEvent) any { return float64(len(naiveUsers(eventsWhere(all, amountAbove(0))))) }},
		{"events", "count()", showsAndBuys, func(all []*naiveEvent) any { return float64(len(all)) }},
		{"anyone", "users()", showsAndBuys, func(all []*naiveEvent) any { return float64(len(naiveUsers(all))) }},
		{"large", "count(WHERE amount > 5)", onlyShows, func(all []*naiveEvent) any { return float64(len(eventsWhere(all, amountAbove(5)))) }},
		{"total", "sum(amount)", showsAndBuys, over("amount", 0.0, naiveSum)},
		{"lowest", "min(amount)", showsAndBuys, over("amount", nil, func(v []any) any { return v[0] })},
		{"top_platform", "max(platform)", onlyBuys, over("platform", nil, func(v []any) any { return v[len(v)-1] })},
		{"mean", "avg(amount)", showsAndBuys, over("amount", nil, func(v []any) any { return naiveSum(v).(float64) / float64(len(v)) })},
		{"items", "uniq(item)", showsAndBuys, over("item", 0.0, func(v []any) any { return float64(len(slices.Compact(v))) })},
		{"platforms", "uniq(platform)", onlyShows, over("platform", 0.0, func(v []any) any { return float64(len(slices.Compact(v))) })},
		{"middle", "median(amount)", showsAndBuys, over("amount", nil, naiveQuantile(0.5))},
		{"high", "quantile(amount, 0.9)", onlyBuys, over("amount", nil, naiveQuantile(0.9))},
		{"opening", "first(platform)", onlyShows, atEnd("platform", "", false)},
		{"closing", "last(amount)", onlyBuys, atEnd("amount", "", true)},
		{"cheapest", "arg_min(item, amount)", onlyShows, atEnd("item", "amount", false)},
		{"dearest", "arg_max(platform, amount)", onlyBuys, atEnd("platform", "amount", true)},
	}

	naiveDimensions = map[string]string{"platform": "platform", "item": "item", "gender": "user.gender", "kind": "lookup(items, item).kind", "sign": "if(amount > 0, 'plus', 'other')"}
)

func (m naiveMetric) fedBy(events []*naiveEvent) []*naiveEvent {
	return eventsWhere(events, func(e *naiveEvent) bool { return slices.Contains(m.logs, e.log) })
}

// naiveSets is set algebra on shown and buyers.
func naiveSets(text string, keep func(shown, bought bool) bool) naiveMetric {
	return naiveMetric{text, text, showsAndBuys, func(all []*naiveEvent) any {
		shown, bought, n := naiveUsers(naiveMetrics[0].fedBy(all)), naiveUsers(eventsWhere(naiveMetrics[1].fedBy(all), amountAbove(0))), 0.0
		for user := range naiveUsers(all) {
			if keep(shown[user], bought[user]) {
				n++
			}
		}
		return n
	}}
}

// key is the event's value of a dimension, a column or a time grain.
func (e *naiveEvent) key(name string) any {
	switch name {
	case "hour":
		return float64(e.time.Unix() - int64(60*e.time.Minute()+e.time.Second()))
	case "day":
		return e.time.Format(time.DateOnly)
	case "week":
		return time.Date(e.time.Year(), e.time.Month(), e.time.Day()-(int(e.time.Weekday())+6)%7, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	case "month":
		return e.time.Format("2006-01") + "-01"
	case "gender", "kind":
		return e.stamps[name]
	case "sign":
		return map[bool]any{true: "plus", false: "other"}[amountAbove(0)(e)]
	}
	return e.values[name]
}

// naiveRows groups events, and returns the rows in the order of their keys.
func naiveRows(events []*naiveEvent, groupBy []string, metrics []naiveMetric) (rows [][]any) {
	keysOf := func(e *naiveEvent) (keys []any) {
		for _, name := range groupBy {
			keys = append(keys, e.key(name))
		}
		return keys
	}
	groups := map[string][]*naiveEvent{}
	for _, e := range events {
		key := fmt.Sprintf("%#v", keysOf(e))
		groups[key] = append(groups[key], e)
	}
	if len(groupBy) == 0 {
		groups = map[string][]*naiveEvent{"": events}
	}
	for group := range maps.Values(groups) {
		var row []any
		if len(group) > 0 {
			row = keysOf(group[0])
		}
		for _, m := range metrics {
			row = append(row, m.of(m.fedBy(group)))
		}
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b []any) int { return slices.CompareFunc(a, b, compareNaive) })
	return rows
}
