package chsql_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"profiled/column"
	"profiled/expr"
)

func TestAwkwardNamesAndValuesStayText(t *testing.T) {
	texts := []string{
		"", "'", `\`, `\'`, "`", `\N`, "NULL", "' OR 1 = 1 --", "'); DROP TABLE users; --", "{p1:String}", "%s %[1]s %!", "a\x00b", "\t\n\r",
		"/*", "$$", "['a','b']", "é\u2028\ufffd冰", "DB::Exception: overflow 0", strings.Repeat("é'", 50_000),
	}
	r := newRows(t, "UTC")
	for _, name := range texts[1 : len(texts)-1] {
		i := -1
		clear(r.values)
		r.add(name, column.Type{Kind: column.String}, len(texts)-1, func() column.Value { i++; return column.Value{Label: texts[i]} })
		tag, value := expr.QuoteName(name), expr.QuoteString(name)
		pattern := expr.QuoteString("%" + strings.NewReplacer(`\`, `\\`, "%", `\%`).Replace(name))
		if n := r.count(fmt.Sprintf("%s = %s AND coalesce(%[1]s, 'x') IN (%[2]s, 'y') AND %[1]s LIKE %[3]s", tag, value, pattern)); n != 1 {
			t.Errorf("%q is found %d times", name, n)
		}
	}
	i := -1
	clear(r.values)
	r.add("a", column.Type{Kind: column.String}, len(texts), func() column.Value { i++; return column.Value{Label: texts[i]} })
	if long := expr.QuoteString(texts[i]); r.count("a = "+long) != 1 || r.count("a IN ('', 'é', "+long+")") != 2 {
		t.Error("a text longer than a field is not found")
	}
}

func TestLargeExpressions(t *testing.T) {
	r, n := newRows(t, "UTC"), int64(0)
	r.add("n", column.Type{Kind: column.Int}, 100, func() column.Value { n++; return column.Value{Key: n * 3} })
	var evens, stretches []string
	for i := range 30_000 {
		evens = append(evens, strconv.Itoa(2*i))
	}
	for i := range 600 {
		stretches = append(stretches, fmt.Sprintf("n BETWEEN %d AND %d", 200*i, 200*i+99))
	}
	for text, want := range map[string]int{
		"n IN (" + strings.Join(evens, ",") + ")": 50, "n NOT IN (" + strings.Join(evens[:60], ",") + ")": 81, strings.Join(stretches, " OR "): 66,
	} {
		if got := r.count(text); got != want {
			t.Errorf("%.40s holds for %d, want %d", text, got, want)
		}
	}
}
