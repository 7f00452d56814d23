package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/views"
)

// aggregation builds the SQL for a page of groups. Each shard reduces its own rows to partial states, and only those meet.
type aggregation struct {
	*grouped
	scope *chsql.Scope
	// partial are the aggregates of each shard, and merged the functions that merge them.
	partial, merged []string
}

// Aggregate implements engine.Snapshot.
func (s *snapshot) Aggregate(ctx context.Context, question engine.Question) (*engine.Page, error) {
	r := s.events()
	live, query, err := r.scope().Prepare(question, r.viewNamed)
	if err != nil {
		return nil, err
	}
	a := &aggregation{grouped: r.grouped(new(chsql.Params), live, query)}
	a.scope = &chsql.Scope{Params: a.params, Zone: r.zone, Column: a.column}
	if question.Among != nil {
		if a.among, err = r.selectIDs(ctx, a.params, question.Among); err != nil {
			return nil, err
		}
	}
	values, types := make([]string, len(query.Results)), make([]column.Type, len(query.Results))
	for i, scalar := range query.Results {
		if field, plain := scalar.(*expr.Field); plain {
			values[i], types[i] = a.output(field)
		} else if values[i], err = a.scope.Scalar(scalar); err != nil {
			return nil, err
		} else {
			types[i] = scalar.Type()
		}
	}
	order, err := orderBy(a.scope, query.Order)
	if err != nil {
		return nil, err
	}
	for i := range query.KeyTypes {
		order = append(order, fmt.Sprint("k", i))
	}
	groups, err := a.groups()
	if err != nil {
		return nil, err
	}
	sql := fmt.Sprintf("SELECT %s %s ORDER BY %s LIMIT %d OFFSET %d", aliased("o", slices.Concat(values, []string{"count() OVER ()"})), groups,
		cmp.Or(strings.Join(order, ", "), "tuple()"), query.Limit, query.Offset)
	page, err := r.readPage(ctx, a.params, sql, slices.Concat(types, []column.Type{integer}))
	if err != nil {
		return nil, err
	}
	totals := page.Columns[len(types)]
	if page.Columns = page.Columns[:len(types)]; page.Rows > 0 {
		page.Total = int(totals.Keys[0])
	} else if query.Limit == 0 || query.Offset > 0 {
		page.Total, err = r.number(ctx, statement{"SELECT count() " + groups, a.params})
	}
	return query.Page(page), cause(a.params, err)
}

// groups is the FROM and WHERE clauses for the groups that pass having. All else must have been compiled.
func (a *aggregation) groups() (string, error) {
	having, err := a.scope.Where(a.Having)
	if err != nil {
		return "", err
	}
	if len(a.partial) == 0 {
		a.state("count()", "sum") // so that there is an aggregate
	}
	rows, err := a.rows()
	keys, by := "", ""
	for i := range a.KeyTypes {
		keys += fmt.Sprintf("k%d, ", i)
		by = " GROUP BY " + strings.TrimSuffix(keys, ", ")
	}
	merged := make([]string, len(a.merged))
	for i, function := range a.merged {
		merged[i] = fmt.Sprintf("%s(p%d)", function, i)
	}
	// Without keys even a shard with no rows would give states, and ClickHouse's empty ones are not ours.
	shard := fmt.Sprintf("SELECT %s%s FROM (%s)%s", keys, aliased("p", a.partial), rows, cmp.Or(by, " HAVING count() > 0"))
	return fmt.Sprintf("FROM (SELECT %s%s FROM %s%s) WHERE %s", keys, aliased("m", merged), a.r.eachShard(shard), by, having), err
}

// state is the name of an aggregate over all shards.
func (a *aggregation) state(partial, merge string) string {
	if !slices.Contains(a.partial, partial) {
		a.partial, a.merged = append(a.partial, partial), append(a.merged, merge)
	}
	return fmt.Sprint("m", slices.Index(a.partial, partial))
}

// output is a key, a metric or the size of a set. Its type may be the wide form of the field's.
func (a *aggregation) output(field *expr.Field) (sql string, t column.Type) {
	var metrics []*views.Metric
	switch derived := field.Derived.(type) {
	case views.GroupKey:
		return fmt.Sprint("k", int(derived)), field.Type()
	case *views.SetExpr:
		sql, t, metrics = "toInt64("+a.state(a.size(derived), "sum")+")", integer, derived.Metrics(nil)
	case *views.Metric:
		var states []string
		from, to := a.place(derived)
		for i := from; i < to; i++ {
			states = append(states, a.state(a.reduced(i), a.columns[i].merge()))
		}
		sql, t = result(a.scope, derived.Aggregate, a.columns[from:to], states)
		if metrics = append(metrics, derived); derived.Fn != "sum" {
			sql, t = convert(a.scope, sql, t, field.Type()), field.Type()
		}
	}
	if from, late := a.knownFrom(metrics); late {
		sql = fmt.Sprintf("if(%s > 0, NULL, %s)", a.state(fmt.Sprintf("countIf(day < %d)", from), "sum"), sql)
	}
	return sql, t
}

func (a *aggregation) column(field *expr.Field) (chsql.Column, error) {
	sql, t := a.output(field)
	if t.Wide && !field.Type().Wide {
		sql = narrowed(sql, "Int64", tooLarge)
	}
	return chsql.Column{SQL: "(" + sql + ")"}, nil
}

// orderBy lists the terms of an order. ClickHouse puts missing values last in both directions.
func orderBy(scope *chsql.Scope, order []views.SortKey) (terms []string, err error) {
	for _, key := range order {
		sql, err := scope.Scalar(key.Scalar)
		if err != nil {
			return nil, err
		}
		terms = append(terms, "identity("+sql+")"+direction(key)) // a bare number would be a column's position
	}
	return terms, nil
}

func direction(key views.SortKey) string {
	if key.Descending {
		return " DESC"
	}
	return ""
}

// readPage reads an answer whole.
func (r *eventReader) readPage(ctx context.Context, params *chsql.Params, sql string, types []column.Type) (*views.Result, error) {
	page := new(views.Result)
	for _, t := range types {
		page.Columns = append(page.Columns, &column.Cells{Type: t})
	}
	err := r.query(ctx, statement{sql, params}, types, func(b block) error {
		for i, cells := range page.Columns {
			for row := range b.rows {
				for at, end := b.columns[i].Span(row); at < end; at++ {
					cells.Add(page.Rows+row, b.columns[i].Value(at))
				}
			}
		}
		page.Rows += b.rows
		return nil
	})
	return page, cause(params, err)
}
