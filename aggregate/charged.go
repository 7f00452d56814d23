package aggregate

import (
	"context"

	"profiled/column"
	"profiled/internal/admit"
)

// Charged is New for a query, whose request answers for the memory. It needs a guard, and so does its Add.
func Charged(ctx context.Context, kind Kind, types []column.Type, groups int) Accumulator {
	perGroup := 96
	if kind == Sum || kind >= Set {
		perGroup = 24
	}
	if admit.MustCharge(ctx, groups*perGroup); kind >= Set {
		return chargedLists{New(kind, types, groups), ctx}
	}
	return New(kind, types, groups)
}

// chargedLists grow with their input, and not only with the groups.
type chargedLists struct {
	Accumulator
	ctx context.Context
}

func (l chargedLists) Add(groups []uint32, inputs []*column.Cells) {
	admit.MustCharge(l.ctx, 20*len(inputs[0].Keys))
	l.Accumulator.Add(groups, inputs)
}
