package expr_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/expr"
	"profiled/internal/outside"
)

func TestScriptsOnClickHouse(t *testing.T) {
	runScripts(t, inClickHouse(t))
}

func inClickHouse(t *testing.T) finder {
	database, _ := outside.ClickHouse(t)
	return func(u *users, cond expr.Cond) (string, error) {
		scope := &chsql.Scope{Params: new(chsql.Params), Zone: u.Zone}
		var columns []string
		scope.Column = func(f *expr.Field) (chsql.Column, error) {
			columns = append(columns, columnSQL(scope.Params, f.Of.Type, u.cells[f.Of.Name])+" AS "+chsql.Name(f.Of.Name))
			return chsql.Column{SQL: chsql.Name(f.Of.Name)}, nil
		}
		where, err := scope.Where(cond)
		if err != nil {
			return "", err
		}
		found, err := outside.TryClickHouse(database, fmt.Sprintf("SELECT row FROM (SELECT %s FROM numbers(1, 5)) WHERE %s",
			strings.Join(append(slices.Compact(slices.Sorted(slices.Values(columns))), "number AS row"), ", "), where), chsql.Settings, scope.Fields())
		return strings.Join(strings.Fields(found), " "), scope.Cause(err)
	}
}

// columnSQL picks a user's cell by the number of the row.
func columnSQL(params *chsql.Params, t column.Type, cells [5][]column.Value) string {
	var lists []string
	for _, cell := range cells {
		lists = append(lists, params.Values(t, cell))
	}
	list := "[" + strings.Join(lists, ", ") + "][number]"
	if t.List {
		return list
	}
	return "arrayElementOrNull(" + list + ", 1)"
}

func TestLongSumsOnClickHouse(t *testing.T) {
	u, find := newUsers(t), inClickHouse(t)
	u.addTag("tag n int: 1 | 2 | -3")
	if got := u.answer(strings.Repeat("n + ", 100)+"0 = 200", find); got != "2" {
		t.Errorf("a hundred steps gave %.200s", got)
	}
	if got := u.answer(strings.Repeat("n + ", 1000)+"0 = 2000", find); !strings.Contains(got, "too many steps") {
		t.Errorf("a thousand steps gave %.200s", got)
	}
}
