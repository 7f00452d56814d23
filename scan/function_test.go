package scan_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"profiled/column"
	"profiled/expr"
	"profiled/scan"
)

// São Paulo's clocks skipped a midnight each spring, and went back into the day before each autumn.
func TestPartsOfDatesGoToTheIndex(t *testing.T) {
	zone, err := time.LoadLocation("America/Sao_Paulo")
	if err != nil {
		t.Fatal(err)
	}
	r, cells := rand.New(rand.NewPCG(1, 1)), &column.Cells{Type: column.Type{Kind: column.Timestamp}}
	for row := range 40_000 {
		nearMidnight := time.Date(2016, 1, 1+r.IntN(1000), 1+r.IntN(4), 0, 0, 0, time.UTC).UnixMicro() - r.Int64N(2)
		cells.AddKey(row, nearMidnight)
	}
	moments := slices.Clone(cells.Keys)
	c, err := column.InMemory(cells)
	if err != nil {
		t.Fatal(err)
	}
	table := scan.Table{Rows: scan.AllRows(len(moments)), Zone: zone, Field: func(*expr.Field) (scan.Field, error) { return scan.Field{{Column: c}}, nil }}
	for text, holds := range map[string]func(time.Time) bool{
		"month(t) IN (2, 10)": func(t time.Time) bool { return t.Month() == 2 || t.Month() == 10 },
		"day(t) % 2 = 0":      func(t time.Time) bool { return t.Day()%2 == 0 },
	} {
		checked, err := expr.Check(text, expr.Env{Schema: expr.Schema{"t": {Name: "t", Type: c.Type}}, Zone: zone})
		if err != nil {
			t.Fatal(err)
		}
		query, err := scan.Plan(t.Context(), table, checked.Cond)
		if err != nil {
			t.Fatal(err)
		}
		found, err := query.Set(t.Context())
		if err != nil || strings.Contains(query.Describe(), "computed") {
			t.Fatalf("%s: %v, by %s", text, err, query.Describe())
		}
		for row, moment := range moments {
			if at := time.UnixMicro(moment).In(zone); found.Has(uint32(row)) != holds(at) {
				t.Fatalf("%s is wrong for %v", text, at)
			}
		}
	}
}
