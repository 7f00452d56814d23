package chsql_test

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/expr"
	"profiled/internal/outside"
)

// rows is a table that comes with each query, as arrays.
type rows struct {
	t        *testing.T
	database string
	env      expr.Env
	values   map[string][]column.Value
}

func newRows(t *testing.T, zone string) *rows {
	database, _ := outside.ClickHouse(t)
	location, err := time.LoadLocation(zone)
	if err != nil {
		t.Fatal(err)
	}
	return &rows{t, database, expr.Env{Schema: expr.Schema{}, Zone: location}, map[string][]column.Value{}}
}

func (r *rows) add(name string, t column.Type, n int, draw func() column.Value) {
	r.env.Schema[column.Fold(name)] = column.Field{Name: name, Type: t}
	for range n {
		r.values[name] = append(r.values[name], draw())
	}
}

// ask gives the value of some SQL in each row. Floats come as their bits, and texts in hex.
func (r *rows) ask(t column.Type, write func(*chsql.Scope) (string, error)) ([]column.Value, []bool, error) {
	scope := &chsql.Scope{Params: new(chsql.Params), Zone: r.env.Zone, ID: "id", Column: func(f *expr.Field) (chsql.Column, error) {
		return chsql.Column{SQL: chsql.Name(f.Of.Name)}, nil
	}}
	sql, err := write(scope)
	if err != nil {
		return nil, nil, err
	}
	var arrays []string
	for name, values := range r.values {
		arrays = append(arrays, scope.Values(r.env.Schema[column.Fold(name)].Type, values)+" AS "+chsql.Name(name))
	}
	form := map[column.Kind]string{column.Float: "reinterpretAsUInt64", column.String: "hex"}[t.Kind]
	answer, err := outside.TryClickHouse(r.database, fmt.Sprintf("SELECT %s(%s) FROM system.one ARRAY JOIN %s", form, sql, strings.Join(arrays, ", ")), chsql.Settings, scope.Fields())
	if err != nil {
		return nil, nil, scope.Cause(err)
	}
	var values []column.Value
	var present []bool
	for line := range strings.SplitSeq(answer, "\n") {
		values, present = append(values, parse(t, line)), append(present, line != `\N`)
	}
	return values, present, nil
}

func parse(t column.Type, line string) (v column.Value) {
	switch n, ok := new(big.Int).SetString(strings.NewReplacer("true", "1", "false", "0").Replace(line), 10); {
	case t.Kind == column.String:
		_, _ = fmt.Sscanf(line, "%x", &v.Label) // an empty line is empty text
	case t.Kind == column.Float && ok:
		v.Key = column.FloatKey(math.Float64frombits(n.Uint64()))
	case ok:
		v, _ = t.FromUnscaled(n)
	}
	return v
}

// count is how many rows a condition holds for.
func (r *rows) count(text string) int {
	checked, err := expr.Check(text, r.env)
	if err != nil {
		r.t.Fatal(err)
	}
	got, _, err := r.ask(column.Type{Kind: column.Int}, func(s *chsql.Scope) (string, error) {
		sql, err := s.Where(checked.Cond)
		return "countIf(" + sql + ")", err
	})
	if err != nil {
		r.t.Fatalf("%.100s: %.500v", text, err)
	}
	return int(got[0].Key)
}
