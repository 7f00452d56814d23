package aggregate

import (
	"context"

	"profiled/column"
	"profiled/expr"
	"profiled/internal/bits"
	"profiled/internal/fault"
	"profiled/scan"
)

// ErrOverflow is for a sum that no type holds.
var ErrOverflow = fault.Invalid.Errorf("a sum has more than %d digits", column.MaxWideDigits)

// ErrTooLong is for values that do not fit the type that they share with those of another log.
var ErrTooLong = fault.Invalid.Errorf("some numbers need more than 64 bits with the decimals of the others; make their columns floats with --type")

// Input reads a slot's inputs from one table. It is safe for the workers of one parallel.Each.
type Input struct {
	Where  *scan.Query
	Values []*scan.Values
	slot   *Slot
}

// Plan prepares a slot for a table. It needs a guard.
func Plan(ctx context.Context, table scan.Table, slot *Slot) *Input {
	in := &Input{Where: MustPlan(ctx, table, slot.Where), slot: slot}
	for _, input := range slot.Inputs {
		in.Values = append(in.Values, scan.PlanValues(ctx, table, input))
	}
	return in
}

// MustPlan is scan.Plan under a guard.
func MustPlan(ctx context.Context, table scan.Table, cond expr.Cond) *scan.Query {
	query, err := scan.Plan(ctx, table, cond)
	if err != nil {
		panic(err)
	}
	return query
}

// Scratch is one worker's space for reading inputs.
type Scratch struct {
	*scan.Worker
	// Spare is space for a set.
	Spare bits.Block
	cells [3]column.Cells
}

// Read returns the inputs of the selected rows, in the given types. They are valid until the next call.
func (in *Input) Read(s *Scratch, selection scan.Selection, types []column.Type, clock *column.Clock) []*column.Cells {
	rows, inputs := in.Where.Select(s.Worker, selection.Block, selection.Rows, &s.Spare), make([]*column.Cells, len(in.Values))
	for i, values := range in.Values {
		inputs[i] = &s.cells[i]
		inputs[i].Reset(in.slot.Inputs[i].Type())
		if c := values.Column(); c != nil {
			inputs[i].Type = c.Type // a stored sum may be wide
		}
		values.Collect(s.Worker, selection, rows, inputs[i])
		to, have := types[i], inputs[i].Type
		if to.List = have.List; in.slot.Kind == Sum {
			to.Wide, to.Single = have.Wide && to.Kind.Exact(), have.Single
		}
		if err := inputs[i].Convert(to, clock); err != nil {
			panic(fault.Invalid.Errorf("%w", err))
		} else if in.slot.Kind != Sum && inputs[i].Type.Wide != to.Wide {
			panic(ErrTooLong)
		}
	}
	return inputs
}
