package aggregate

import (
	"math"

	"profiled/column"
	"profiled/expr"
)

// Kind is how a slot reduces.
type Kind uint8

// The kinds. First and Last have three inputs: what to order by, what breaks ties, and the value. The others have one.
const (
	Sum   Kind = iota // 0 without values
	Min               // missing without values, like those below
	Max               //
	First             //
	Last              //
	Set               // the distinct values, as a list
	Bag               // all values, as a list
)

// Slot is a part of an aggregate that can be stored and merged.
type Slot struct {
	Kind Kind
	// Inputs are taken from the rows that pass Where.
	Inputs []expr.Scalar
	Where  expr.Cond
	// States are the columns that it reduces to, one for each input. Their names follow from what they hold, so a
	// view that changes still finds its old ones.
	States []column.Field
}

// The columns that every log has, under names that no other can.
var (
	// User is the ordinal, and Arrival counts the events as they come.
	User    = &expr.Field{Of: column.Field{Name: "\x00user", Type: intType}}
	Arrival = &expr.Field{Of: column.Field{Name: "\x00arrival", Type: intType}}

	intType = column.Type{Kind: column.Int}
	one     = &expr.Literal{T: intType, Value: column.Value{Key: 1}}
)

// SlotsOf returns what an aggregate keeps.
func SlotsOf(a *expr.Aggregate) []*Slot {
	slot := func(name string, kind Kind, where expr.Cond, inputs ...expr.Scalar) *Slot {
		s := &Slot{Kind: kind, Inputs: inputs, Where: where}
		for i, input := range inputs {
			t := input.Type()
			t.List, t.Single = kind >= Set, t.Single && kind != Sum
			s.States = append(s.States, column.Field{Name: name + a.Text + []string{"", " tie", " value"}[i], Type: t})
		}
		return s
	}
	count := func() *Slot {
		if a.Value == nil {
			return slot("count", Sum, a.Where, one)
		}
		return slot("count", Sum, expr.AllOf(a.Where, expr.Present(a.Value)), one)
	}
	switch a.Fn {
	case "count":
		return []*Slot{count()}
	case "avg":
		return []*Slot{slot("sum", Sum, a.Where, a.Value), count()}
	case "users":
		return []*Slot{slot(a.Fn, Set, a.Where, User)}
	case "first", "arg_min":
		return []*Slot{slot(a.Fn, First, a.Where, a.By, Arrival, a.Value)}
	case "last", "arg_max":
		return []*Slot{slot(a.Fn, Last, a.Where, a.By, Arrival, a.Value)}
	}
	return []*Slot{slot(a.Fn, map[string]Kind{"sum": Sum, "min": Min, "max": Max, "uniq": Set, "median": Bag, "quantile": Bag}[a.Fn], a.Where, a.Value)}
}

// Stored is the slot that merges this one's states.
func (s *Slot) Stored() *Slot {
	stored := &Slot{Kind: s.Kind, Where: expr.Const(true), States: s.States}
	for _, state := range s.States {
		stored.Inputs = append(stored.Inputs, &expr.Field{Of: state})
	}
	return stored
}

// Types are those of the states.
func (s *Slot) Types() []column.Type {
	types := make([]column.Type, len(s.States))
	for i, state := range s.States {
		types[i] = state.Type
	}
	return types
}

// Result works an aggregate out for each of n groups, from the states of its slots.
func Result(a *expr.Aggregate, states [][]*column.Cells, n int) *column.Cells {
	first, floats := states[0][len(states[0])-1], &column.Cells{Type: column.Type{Kind: column.Float}}
	switch a.Fn {
	case "avg":
		for group, count := range states[1][0].Keys {
			if sum := first.ValuesOf(group); count > 0 && len(sum) > 0 {
				floats.AddKey(group, column.FloatKey(first.Type.Float(sum[0])/float64(count)))
			}
		}
		return floats
	case "uniq":
		counts := &column.Cells{Type: intType, Keys: make([]int64, n)}
		for i := range first.Keys {
			counts.Keys[first.Row(i)]++
		}
		return counts
	case "median", "quantile":
		var values []float64
		for i := range first.Keys {
			values = append(values, first.Type.Float(first.Value(i)))
			if i+1 == len(first.Keys) || first.Row(i+1) != first.Row(i) {
				if q := Quantile(values, a.Quantile); !math.IsNaN(q) {
					floats.AddKey(int(first.Row(i)), column.FloatKey(q))
				}
				values = values[:0]
			}
		}
		return floats
	default:
		return first
	}
}
