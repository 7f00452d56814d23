package scan_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/column"
	"profiled/expr"
	"profiled/scan"
)

// Only in millions of rows that follow their values, as sign-up times do, is a bin of many values a bitmap container.
func TestRangesThatEndInsideLargeBins(t *testing.T) {
	const rows = 5_000_000
	cells := column.Cells{Type: column.Type{Kind: column.Int}}
	for row, keys := 0, cells.Extend(0, rows); row < rows; row++ {
		keys[row] = int64(row)
	}
	var file bytes.Buffer
	if _, err := new(column.Writer).Write(&file, &cells); err != nil {
		t.Fatal(err)
	}
	c, err := column.Open("n", file.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	population := roaring.New()
	population.AddRange(0, rows)
	population.RemoveRange(1_000_000, 1_200_000) // whole blocks, and parts of two more
	table := scan.Table{Rows: scan.SetOf(population), Field: func(*expr.Field) (scan.Field, error) { return scan.Field{{Column: c}}, nil }}
	for text, want := range map[string]int{
		"n < 123456":                    123_456,
		"n BETWEEN 999990 AND 1200009":  20,
		"n IN (7, 1100000, 3333333)":    2,
		"n != 4444444 AND n >= 4000001": 999_998,
	} {
		checked, err := expr.Check(text, expr.Env{Schema: expr.Schema{"n": {Name: "n", Type: cells.Type}}, Zone: time.UTC})
		if err != nil {
			t.Fatal(err)
		}
		query, err := scan.Plan(t.Context(), table, checked.Cond)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := query.Count(t.Context()); got != want || err != nil {
			t.Errorf("%s: counted %d (%v), want %d", text, got, err, want)
		}
	}
}
