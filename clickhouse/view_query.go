package clickhouse

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/expr"
	"profiled/views"
)

// grouped builds the SQL that groups the cells or the events of a question on each shard. Its rows have the keys k0,
// k1 and so on, the inputs i0, i1 and so on, and day.
type grouped struct {
	*views.Query
	r      *eventReader
	params *chsql.Params
	live   *views.Live
	// view is nil for a question of a log.
	view *view
	// among selects the IDs of the audience, if there is one.
	among string
	// columns are the inputs, and first has where each metric's start.
	columns []cellColumn
	metrics []*views.Metric
	first   []int
}

func (r *eventReader) grouped(params *chsql.Params, live *views.Live, query *views.Query) *grouped {
	g := &grouped{Query: query, r: r, params: params, live: live}
	g.view, _ = r.findView(live.Stored.Name)
	return g
}

// place returns where a metric's columns are among the inputs, which it adds them to.
func (g *grouped) place(m *views.Metric) (from, to int) {
	own := metricColumns(m)
	if !slices.Contains(g.metrics, m) {
		g.metrics, g.first, g.columns = append(g.metrics, m), append(g.first, len(g.columns)), append(g.columns, own...)
	}
	from = g.first[slices.Index(g.metrics, m)]
	return from, from + len(own)
}

// rows is the query for the rows to group.
func (g *grouped) rows() (string, error) {
	if g.NeedsEvents == "" {
		return g.cells()
	}
	var sides []string
	for _, side := range g.Sides {
		sql, err := g.events(side)
		if sides = append(sides, sql); err != nil {
			return "", err
		}
	}
	return strings.Join(sides, " UNION ALL "), nil
}

func selecting(keys, inputs []string) string {
	return "SELECT " + strings.Join(slices.DeleteFunc([]string{aliased("k", keys), aliased("i", inputs), "day"}, func(s string) bool { return s == "" }), ", ")
}

// cellScope reads the cells of a view with some dimensions.
func cellScope(params *chsql.Params, zone *time.Location, v *view, dimensions []views.Dimension) *chsql.Scope {
	scope := &chsql.Scope{Params: params, Zone: zone}
	scope.Column = func(field *expr.Field) (chsql.Column, error) {
		at := slices.IndexFunc(dimensions, func(d views.Dimension) bool { return d.Field.Of.Name == field.Of.Name })
		if at < 0 {
			return chsql.Column{SQL: "time", Stored: "Int64"}, nil
		}
		return chsql.Column{SQL: convert(scope, cellName(at), v.Columns[at].Types[0], field.Type())}, nil
	}
	return scope
}

// cellDays are the days that the view has cells of.
func (g *grouped) cellDays() (days []int64) {
	for log := range g.view.Feeds {
		for _, day := range g.r.days(log, g.view.Name) {
			if day.Cells {
				days = append(days, day.Day)
			}
		}
	}
	return days
}

func (g *grouped) cells() (string, error) {
	side, scope := g.Sides[0], cellScope(g.params, g.r.zone, g.view, g.live.Dimensions)
	where, err := scope.Where(side.Where)
	keys, inputs := make([]string, len(side.Keys)), []string{}
	for i := 0; i < len(keys) && err == nil; i++ {
		if keys[i] = "day"; !isDay(side.Keys[i], side.Time) {
			keys[i], err = scope.Scalar(side.Keys[i])
		}
	}
	for _, m := range g.metrics {
		at := len(g.live.Dimensions)
		for _, earlier := range g.live.Metrics[:slices.Index(g.live.Metrics, m)] {
			at += len(metricColumns(earlier))
		}
		for i, c := range metricColumns(m) {
			inputs = append(inputs, c.converted(scope, cellName(at+i), g.view.Columns[at+i]))
		}
	}
	return fmt.Sprintf("%s FROM %s WHERE %s AND %s AND %s", selecting(keys, inputs), g.r.local(g.view.Table),
		g.r.visible(g.view.Cuts), g.r.mayHold(side.Where, side.Time, g.cellDays()), where), err
}

// isDay reports whether a key is the day of a time, which every row has ready.
func isDay(key expr.Scalar, time *expr.Field) bool {
	call, ok := key.(*expr.Call)
	return ok && call.Fn == expr.FnCast && call.T.Kind == column.Date && call.Args[0] == time
}

func (g *grouped) events(side *views.Side) (string, error) {
	log, _ := g.r.log(side.Log.Name)
	var days []int64
	for _, day := range g.r.days(log.Name, g.live.Stored.Name) {
		if !day.Events && views.MayHold(side.Where, side.Time, day.Day, g.r.zone) {
			return "", g.Expired(&log.Log)
		} else if day.Events && (day.Cells || g.view == nil) {
			days = append(days, day.Day)
		}
	}
	s := g.r.source(g.params, log, g.r.visible(log.Cuts), g.r.mayHold(side.Where, side.Time, days))
	s.stamped = g.view
	where, err := s.Where(side.Where)
	keys, inputs := make([]string, len(side.Keys)), make([]string, len(g.columns))
	for i := 0; i < len(keys) && err == nil; i++ {
		if keys[i] = "toInt64(day)"; !isDay(side.Keys[i], side.Time) {
			keys[i], err = s.scalarAs(side.Keys[i], g.KeyTypes[i])
		}
	}
	for i := 0; i < len(inputs) && err == nil; i++ {
		inputs[i], err = g.columns[i].input(s, expr.Const(true))
	}
	if g.among != "" {
		where += " AND id IN (" + g.among + ")"
	}
	return selecting(keys, inputs) + " " + s.from(where), err
}

// reduced is the aggregate of an input.
func (g *grouped) reduced(i int) string {
	if g.NeedsEvents == "" {
		return fmt.Sprintf("%s(i%d)", g.columns[i].merge(), i)
	}
	return fmt.Sprintf("%s(i%d)", g.columns[i].reduce(), i)
}

var setFunctions = map[expr.Op]string{
	expr.OpAnd: "arrayIntersect", expr.OpOr: "arrayUnion", expr.OpXor: "arraySymmetricDifference", expr.OpAndNot: "arrayExcept",
}

// users are the aggregates for a group's users in a set: the array of the IDs that are ints and, unless the logs have
// none, that of the others.
func (g *grouped) users(set *views.SetExpr) (arrays []string) {
	var combine func(set *views.SetExpr, form int) string
	combine = func(set *views.SetExpr, form int) string {
		if set.Metric == nil {
			return fmt.Sprintf("%s(%s, %s)", setFunctions[set.Op], combine(set.Left, form), combine(set.Right, form))
		}
		from, _ := g.place(set.Metric)
		return g.reduced(from + form)
	}
	for form, reduction := range []reduction{intUsers, textUsers} {
		if reduction == textUsers && !g.r.textIDs() {
			break
		}
		array, c := combine(set, form), cellColumn{Reduction: reduction}
		if erased := g.r.erasedIDs(); g.among != "" && g.NeedsEvents == "" {
			array = c.among(array, "IN", g.among)
		} else if g.among == "" && erased != "" {
			array = c.among(array, "NOT IN", erased)
		}
		arrays = append(arrays, array)
	}
	return arrays
}

// size is the aggregate for the number of a group's users in a set. No user is on two shards, so those of shards add up.
func (g *grouped) size(set *views.SetExpr) string {
	sizes := g.users(set)
	for i, array := range sizes {
		if rest, plain := strings.CutPrefix(array, "groupUniqArray"); plain {
			sizes[i] = "uniqExact" + rest // which builds no array
		} else {
			sizes[i] = "length(" + array + ")"
		}
	}
	return strings.Join(sizes, " + ")
}

// knownFrom is the first day for which all of some metrics are known, if any of them is not for all days.
func (g *grouped) knownFrom(metrics []*views.Metric) (from int64, late bool) {
	for _, m := range metrics {
		if since, ok := g.live.Stored.Known[m.Signature]; ok {
			from, late = max(from, since), true
		}
	}
	return from, late
}
