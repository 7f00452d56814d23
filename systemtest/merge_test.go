package systemtest

import (
	"math/big"
	"strings"
	"testing"

	"profiled/internal/model"
	"profiled/internal/vfs"
	"profiled/wire"
)

// A merge of user 1 in another type may be refused, but it never changes what user 2 has. User 1's value
// may be read as the tag's type, which is the loader's matter.
func TestMergeOfAnotherTypeChangesNoValue(t *testing.T) {
	type sample struct {
		kind  model.Kind
		value model.Value
	}
	samples := []sample{
		{model.String, "007"}, {model.String, "1.50"}, {model.String, "T"}, {model.String, "2027/1/2"},
		{model.Int, model.Number(1)}, {model.Int, model.Number(1<<53 + 1)}, {model.Int, model.Number(1<<24 + 1)},
		{model.Unsigned, new(big.Rat).SetUint64(1<<64 - 1)}, {model.Decimal, big.NewRat(123456789012, 100)},
		{model.Float, 0.123456789012}, {model.Float, 2.0}, {model.Float32, 0.5},
		{model.Bool, true}, {model.Date, model.Day(20_000)}, {model.Timestamp, newYear},
	}
	table := func(of sample, users int) *model.Table {
		table := tableOf(of.kind, "x", []model.Value{of.value, of.value}[:users]...)
		if of.kind == model.Decimal {
			table.Tags[0].Digits, table.Tags[0].Scale = 12, 2
		}
		return table
	}
	if onClickHouse(t) {
		samples = []sample{samples[0], samples[5], samples[8], samples[13]}
	}
	merged := 0
	for _, old := range samples {
		s := start(t, vfs.NewMemory(), newYear)
		s.load(table(old, 2), wire.LoadRequest{})
		for _, input := range samples {
			if s.tryLoad(table(input, 1), wire.LoadRequest{Merge: true}) != nil {
				continue
			}
			merged++
			if got := call(s, wire.User, wire.UserRequest{ID: "2"}).Tags["x"]; !keeps(string(got), old.kind, old.value) {
				t.Errorf("a merge of %s turned another user's %s into %s", model.Text(input.value), model.Text(old.value), got)
			}
			call(s, wire.Rollback, wire.Nothing{})
		}
	}
	if merged < len(samples)*len(samples)/5 {
		t.Errorf("only %d merges were accepted", merged)
	}
}

// keeps reports whether JSON still says a value. A date may have become its midnight.
func keeps(json string, kind model.Kind, want model.Value) bool {
	text := strings.Trim(json, `"`)
	if kind == model.Date {
		text = strings.TrimSuffix(text, "T00:00:00Z")
	}
	got, err := kind.Parse(text)
	return err == nil && same(got, want)
}
