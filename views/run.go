package views

import (
	"context"
	"slices"
	"time"

	"profiled/aggregate"
	"profiled/column"
	"profiled/events"
	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/bits"
	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/scan"
)

// Data is what a query reads.
type Data struct {
	// Tables are parts, of cells or of events. Sides and Days have the side and the day of each.
	Tables []scan.Table
	Sides  []*Side
	Days   []int64
	// Known has the first day of each metric, by signature, that came after events had expired.
	Known map[string]int64
	// Users is above every ordinal. Allowed, unless it is nil, is those who count in sets.
	Users   int
	Allowed *scan.Set
	Zone    *time.Location
}

// Result is a page of groups.
type Result struct {
	Columns []*column.Cells
	// Rows are on this page, and Total on all.
	Rows, Total int
}

// run is a query in progress. It first finds the groups, then works out for all of them only what choosing the page
// needs, and the rest for the page alone.
type run struct {
	*Query
	Data
	ctx    context.Context
	tasks  []task
	groups int
	keys   []*column.Cells
}

// task is the selected rows of one block, in runs of rows with the same group.
type task struct {
	events.Task
	rows scan.Rows
	runs []rowRun
	// groups has the query's group for each of the block's own, and keys their keys.
	groups []uint32
	keys   []*column.Cells
}

// rowRun is n of the selected rows, the first and last of which are given.
type rowRun struct {
	group, n    uint32
	first, last uint16
}

// Run answers the query. It needs a guard.
func (q *Query) Run(ctx context.Context, data Data) (*Result, error) {
	r := &run{Query: q, Data: data, ctx: ctx}
	if err := r.findGroups(); err != nil {
		return nil, err
	}
	all := &sheet{rows: r.groups, cells: map[string]*column.Cells{}}
	if err := r.fill(all, q.Early, nil); err != nil {
		return nil, err
	}
	page, total, err := r.choosePage(all)
	if err != nil {
		return nil, err
	}
	chosen := &sheet{rows: len(page), cells: map[string]*column.Cells{}}
	for name, cells := range all.cells {
		chosen.cells[name] = new(column.Cells)
		chosen.cells[name].Pick(cells, page)
	}
	fields := slices.Clone(q.Late)
	for _, key := range q.Results[:len(r.keys)] {
		fields = append(fields, key.(*expr.Field))
	}
	if err := r.fill(chosen, fields, page); err != nil {
		return nil, err
	}
	result := &Result{Rows: len(page), Total: total}
	for _, s := range q.Results {
		result.Columns = append(result.Columns, r.evaluate(chosen, s))
	}
	return result, nil
}

// sheet is fields that have been worked out for some groups.
type sheet struct {
	rows  int
	cells map[string]*column.Cells
}

// table lets the evaluator read a sheet.
func (r *run) table(s *sheet) scan.Table {
	columns := map[string]*column.Column{}
	return scan.Table{Rows: scan.AllRows(s.rows), Zone: r.Zone, Field: func(f *expr.Field) (_ scan.Field, err error) {
		if columns[f.Of.Name] == nil {
			cells := &column.Cells{Type: s.cells[f.Of.Name].Type}
			cells.Append(s.cells[f.Of.Name], 0)
			if err := cells.Convert(f.Type(), nil); err != nil || cells.Type != f.Type() {
				return nil, fault.Invalid.Errorf("%s is beyond 64 bits, too large to calculate with", f.Of.Name)
			}
			columns[f.Of.Name], err = column.InMemory(cells)
		}
		return scan.Field{{Column: columns[f.Of.Name]}}, err
	}}
}

func (r *run) evaluate(s *sheet, scalar expr.Scalar) *column.Cells {
	if field, ok := scalar.(*expr.Field); ok {
		return s.cells[field.Of.Name]
	}
	admit.MustCharge(r.ctx, 16*s.rows)
	return scan.CollectAll(r.ctx, r.table(s), scalar)
}

// fill works out the fields that a sheet lacks, for some groups or, if that is nil, for all.
func (r *run) fill(s *sheet, fields []*expr.Field, groups []uint32) error {
	places := slices.Repeat([]uint32{column.Nowhere}, r.groups)
	for i := range s.rows {
		if groups == nil {
			places[i] = uint32(i)
		} else {
			places[groups[i]] = uint32(i)
		}
	}
	var metrics, sets []*expr.Field
	for _, field := range fields {
		if _, done := s.cells[field.Of.Name]; done {
			continue
		}
		switch s.cells[field.Of.Name] = nil; derived := field.Derived.(type) {
		case *Metric:
			metrics = append(metrics, field)
		case *SetExpr:
			sets = append(sets, field)
		case GroupKey:
			if s.cells[field.Of.Name] = r.keys[derived]; groups != nil {
				s.cells[field.Of.Name] = new(column.Cells)
				s.cells[field.Of.Name].Pick(r.keys[derived], groups)
			}
		}
	}
	if err := r.reduce(s, metrics, places); err != nil {
		return err
	}
	return r.countSets(s, sets, places, nil)
}

// slotsOf returns what a table's rows give a metric: nil if its log does not feed it.
func (r *run) slotsOf(m *Metric, table int) []*aggregate.Slot {
	slots := slices.Clone(m.Slots[r.Data.Sides[table].Log.Name])
	for i := 0; r.NeedsEvents == "" && i < len(slots); i++ {
		slots[i] = slots[i].Stored()
	}
	return slots
}

// inputsOf plans metrics' slots for each table.
func (r *run) inputsOf(metrics []*Metric) ([][][]*aggregate.Input, error) {
	return events.PlanAll(r.ctx, r.Tables, func(table int) [][]*aggregate.Input {
		inputs := make([][]*aggregate.Input, len(metrics))
		for i, m := range metrics {
			for _, slot := range r.slotsOf(m, table) {
				inputs[i] = append(inputs[i], aggregate.Plan(r.ctx, r.Tables[table], slot))
			}
		}
		return inputs
	})
}

func (r *run) reduce(s *sheet, fields []*expr.Field, places []uint32) error {
	if len(fields) == 0 {
		return nil
	}
	metrics, sums := make([]*Metric, len(fields)), make([][][]aggregate.Accumulator, len(fields))
	for i, field := range fields {
		metrics[i] = field.Derived.(*Metric)
		for j, slot := range aggregate.SlotsOf(metrics[i].Aggregate) {
			sums[i] = append(sums[i], nil)
			for range parallel.Workers() {
				sums[i][j] = append(sums[i][j], aggregate.Charged(r.ctx, slot.Kind, metrics[i].Types[j], s.rows))
			}
		}
	}
	inputs, err := r.inputsOf(metrics)
	if err != nil {
		return err
	}
	tasks := slices.DeleteFunc(slices.Clone(r.tasks), func(t task) bool {
		return !slices.ContainsFunc(inputs[t.Table], func(slots []*aggregate.Input) bool { return slots != nil })
	})
	err = events.Each(r.ctx, len(tasks), r.Zone, func(w *events.Worker, stretch, t int) {
		rows := tasks[t].wanted(w, places)
		for i := 0; i < len(metrics) && len(rows.List) > 0; i++ {
			for j, input := range inputs[tasks[t].Table][i] {
				sums[i][j][stretch].Add(w.Codes, input.Read(&w.Scratch, rows, metrics[i].Types[j], w.Clock))
			}
		}
	})
	if err != nil {
		return err
	}
	for i, m := range metrics {
		var states [][]*column.Cells
		for _, slot := range sums[i] {
			states = append(states, aggregate.Merge(slot, s.rows))
		}
		s.cells[fields[i].Of.Name] = r.withoutUnknown(aggregate.Result(m.Aggregate, states, s.rows), []*Metric{m}, places)
	}
	return nil
}

// wanted selects the task's rows whose groups have a place, and leaves those places in w.Codes.
func (t *task) wanted(w *events.Worker, places []uint32) scan.Selection {
	rows := w.Selection(t.Block, t.rows)
	w.Codes = bits.Resize(w.Codes, len(rows.List))
	from, n := 0, 0
	for _, run := range t.runs {
		if place := places[t.groups[run.group]]; place != column.Nowhere {
			if n < from {
				copy(rows.List[n:], rows.List[from:from+int(run.n)])
			}
			codes := w.Codes[n : n+int(run.n)]
			for i := range codes {
				codes[i] = place
			}
			n += len(codes)
		}
		from += int(run.n)
	}
	if n < len(rows.List) {
		w.Rows, rows.List, w.Codes = bits.Block{}, rows.List[:n], w.Codes[:n]
		w.Rows.Add(rows.List...)
		rows.Rows = scan.Rows{Block: &w.Rows, N: n}
	}
	return rows
}

// withoutUnknown makes a value missing where its group has a day from before one of its metrics was kept.
func (r *run) withoutUnknown(cells *column.Cells, metrics []*Metric, places []uint32) *column.Cells {
	unknown := map[uint32]bool{}
	for _, m := range metrics {
		if since, late := r.Known[m.Signature]; late {
			for _, t := range r.tasks {
				for i := 0; r.Days[t.Table] < since && i < len(t.groups); i++ {
					unknown[places[t.groups[i]]] = true
				}
			}
		}
	}
	if len(unknown) > 0 {
		cells.Keep(func(i int) bool { return !unknown[cells.Row(i)] })
	}
	return cells
}
