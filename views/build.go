package views

import (
	"cmp"
	"context"
	"slices"

	"profiled/aggregate"
	"profiled/column"
	"profiled/events"
	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/bits"
	"profiled/scan"
)

// Build works out the cells of one part of a log. It runs on one core, under a guard.
//
// The cells are sorted by their dimensions, those with the fewest values first. A query's groups are then mostly long runs
// of cells, whose users lie side by side.
func (v *View) Build(ctx context.Context, feed *Feed, table scan.Table) (*events.Frame, error) {
	fields := []column.Field{CellTime.Of}
	keys := []expr.Scalar{expr.Grain(feed.Log.Time, v.Grain, 0)}
	for i, dimension := range v.Dimensions {
		fields, keys = append(fields, dimension.Field.Of), append(keys, feed.Dimensions[i])
	}
	b := &builder{ctx: admit.Exempt(ctx), table: table, Scratch: aggregate.Scratch{Worker: scan.Borrow(0)}, clock: column.NewClock(table.Zone)}
	defer b.Return()
	b.choose(feed.Filter)
	columns, spreads := make([]*column.Cells, len(keys)), map[*column.Cells]int{}
	for i, key := range keys {
		columns[i] = b.collect(key)
		if err := columns[i].Convert(fields[i].Type, b.clock); err != nil {
			return nil, err
		}
		spreads[columns[i]] = spreadOf(columns[i])
	}
	var groups aggregate.Groups
	groups.Reset(b.rows)
	for _, key := range slices.SortedStableFunc(slices.Values(columns), func(a, b *column.Cells) int { return cmp.Compare(spreads[a], spreads[b]) }) {
		groups.Refine(key, false)
	}
	first := groups.Finish()
	frame := events.NewFrame(groups.N)
	for i, field := range fields {
		frame.Columns[field.Name] = new(column.Cells)
		frame.Columns[field.Name].Pick(columns[i], first)
	}
	for _, m := range v.Metrics {
		for _, slot := range m.Slots[feed.Log.Name] {
			if frame.Columns[slot.States[0].Name] == nil {
				for i, state := range b.reduce(slot, &groups) {
					frame.Columns[slot.States[i].Name] = state
				}
			}
		}
	}
	return frame, ctx.Err()
}

// spreadOf counts the distinct values in a sample.
func spreadOf(cells *column.Cells) int {
	seen := map[int64]bool{}
	for i := 0; i < len(cells.Keys); i += 1 + len(cells.Keys)/256 {
		seen[cells.Keys[i]] = true
	}
	return len(seen)
}

type builder struct {
	aggregate.Scratch
	ctx    context.Context
	table  scan.Table
	clock  *column.Clock
	blocks []scan.Selection
	rows   int
}

func (b *builder) choose(where expr.Cond) {
	query := aggregate.MustPlan(b.ctx, b.table, where)
	for block := range b.table.Rows.Blocks() {
		if rows := query.Select(b.Worker, block, b.table.Rows.Block(block), new(bits.Block)); rows.N > 0 {
			b.blocks = append(b.blocks, scan.Selection{Block: block, First: b.rows, Rows: rows, List: slices.Clone(b.List(rows.Block))})
			b.rows += rows.N
		}
	}
}

func (b *builder) collect(s expr.Scalar) *column.Cells {
	values, cells := scan.PlanValues(b.ctx, b.table, s), &column.Cells{Type: s.Type(), Keys: bits.Reserve([]int64{}, b.rows)}
	for _, selection := range b.blocks {
		values.Collect(b.Worker, selection, selection.Rows, cells)
	}
	return cells
}

func (b *builder) reduce(slot *aggregate.Slot, groups *aggregate.Groups) []*column.Cells {
	input, sum := aggregate.Plan(b.ctx, b.table, slot), aggregate.New(slot.Kind, slot.Types(), groups.N)
	for _, selection := range b.blocks {
		of := groups.Of[selection.First:][:len(selection.List)]
		selection.First = 0
		sum.Add(of, input.Read(&b.Scratch, selection, slot.Types(), b.clock))
	}
	return sum.States()
}
