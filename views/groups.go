package views

import (
	"slices"

	"profiled/aggregate"
	"profiled/column"
	"profiled/events"
	"profiled/internal/admit"
	"profiled/internal/bits"
	"profiled/internal/fault"
	"profiled/scan"
)

func (r *run) findGroups() error {
	type plan struct {
		where *scan.Query
		keys  []*scan.Values
	}
	plans, err := events.PlanAll(r.ctx, r.Tables, func(i int) plan {
		p := plan{where: aggregate.MustPlan(r.ctx, r.Tables[i], r.Data.Sides[i].Where)}
		for _, key := range r.Data.Sides[i].Keys {
			p.keys = append(p.keys, scan.PlanValues(r.ctx, r.Tables[i], key))
		}
		return p
	})
	if err != nil {
		return err
	}
	for _, t := range events.Tasks(r.Tables) {
		r.tasks = append(r.tasks, task{Task: t})
	}
	err = events.Each(r.ctx, len(r.tasks), r.Zone, func(w *events.Worker, _, i int) {
		t := &r.tasks[i]
		if rows := w.Select(plans[t.Table].where, t.Block, r.Tables[t.Table].Rows.Block(t.Block)); len(rows.List) > 0 {
			r.groupBlock(w, t, rows, plans[t.Table].keys)
		}
	})
	if err != nil {
		return err
	}
	r.tasks = slices.DeleteFunc(r.tasks, func(t task) bool { return t.rows.N == 0 })
	if r.mergeGroups(); r.mostGroups > 0 && r.groups > r.mostGroups {
		return fault.Invalid.Errorf("the query has %d groups, and the server's --max-groups is %d; group by less, or add a where", r.groups, r.mostGroups)
	}
	return nil
}

func (r *run) groupBlock(w *events.Worker, t *task, rows scan.Selection, keys []*scan.Values) {
	t.rows, t.keys = scan.Rows{Block: new(*rows.Rows.Block), N: rows.Rows.N}, make([]*column.Cells, len(keys))
	var varying []int
	for i, key := range keys {
		if _, constant := key.Constant(w.Worker, rows.Block, rows.Rows); !constant {
			varying = append(varying, i)
		}
	}
	values := func(i int, of scan.Selection) *column.Cells {
		if keys[i].Column() != nil {
			return w.Values(keys[i], column.Type{Kind: column.Int}, of)
		}
		return w.Values(keys[i], r.Data.Sides[t.Table].Keys[i].Type(), of)
	}
	// Cells are sorted, so it is mostly enough to group the first of each run.
	heads, starts := rows, []int{0}
	for _, i := range varying {
		if starts != nil && r.NeedsEvents == "" && (keys[i].Column() == nil || keys[i].Column().Distinct() < 32) {
			starts = runStarts(starts, values(i, rows), len(rows.List))
		} else {
			starts = nil
		}
	}
	if starts != nil {
		slices.Sort(starts)
		starts, heads.List, w.Spare = slices.Compact(starts), nil, bits.Block{}
		for _, start := range starts {
			heads.List = append(heads.List, rows.List[start])
		}
		w.Spare.Add(heads.List...)
		heads.Rows = scan.Rows{Block: &w.Spare, N: len(starts)}
	}
	w.Groups.Reset(len(heads.List))
	for _, i := range varying {
		w.Groups.Refine(values(i, heads), false)
	}
	// Number the groups as they first appear, which their first rows then are in order too.
	of, numbers := w.Groups.Of, make([]uint32, w.Groups.N)
	var firsts []uint16
	t.runs, starts = make([]rowRun, 0, len(of)), append(starts, len(rows.List))
	for from, to := 0, 0; from < len(of); from = to {
		for to++; to < len(of) && of[to] == of[from]; {
			to++
		}
		if numbers[of[from]] == 0 {
			firsts = append(firsts, heads.List[from])
			numbers[of[from]] = uint32(len(firsts))
		}
		first, end := from, to
		if len(starts) > 1 {
			first, end = starts[from], starts[to]
		}
		t.runs = append(t.runs, rowRun{numbers[of[from]] - 1, uint32(end - first), rows.List[first], rows.List[end-1]})
	}
	admit.MustCharge(r.ctx, 12*cap(t.runs)+len(firsts)*(48+32*len(keys))) // for merging them too
	t.groups, w.Spare = make([]uint32, len(firsts)), bits.Block{}
	w.Spare.Add(firsts...)
	first := scan.Selection{Block: rows.Block, Rows: scan.Rows{Block: &w.Spare, N: len(firsts)}, List: firsts}
	for i, key := range keys {
		t.keys[i] = &column.Cells{Type: r.Data.Sides[t.Table].Keys[i].Type()}
		key.Collect(w.Worker, first, first.Rows, t.keys[i])
		if err := t.keys[i].Convert(r.KeyTypes[i], w.Clock); err != nil {
			panic(fault.Invalid.Errorf("%w", err))
		} else if t.keys[i].Type.Wide != r.KeyTypes[i].Wide {
			panic(aggregate.ErrTooLong)
		}
	}
}

// runStarts adds the rows whose value differs from the one before.
func runStarts(starts []int, cells *column.Cells, rows int) []int {
	keys := cells.Keys
	for i := 1; i < len(keys); i++ {
		if keys[i] != keys[i-1] {
			starts = append(starts, int(cells.Row(i)))
		}
	}
	for i := 1; i < len(cells.Rows); i++ {
		if cells.Rows[i] != cells.Rows[i-1]+1 {
			starts = append(starts, int(cells.Rows[i-1])+1, int(cells.Rows[i]))
		}
	}
	if n := len(keys); n > 0 && n < rows {
		starts = append(starts, int(cells.Row(0)), min(int(cells.Row(n-1))+1, rows-1))
	}
	return starts
}

// mergeGroups groups the blocks' groups.
func (r *run) mergeGroups() {
	all, n := make([]*column.Cells, len(r.KeyTypes)), 0
	for i, t := range r.KeyTypes {
		all[i] = &column.Cells{Type: t}
	}
	for i := range r.tasks {
		t := &r.tasks[i]
		for k, key := range t.keys {
			all[k].Append(key, n)
		}
		n, t.keys = n+len(t.groups), nil
	}
	var groups aggregate.Groups
	groups.Reset(n)
	for _, key := range all {
		groups.Refine(key, false)
	}
	first, of := groups.Finish(), groups.Of
	for _, t := range r.tasks {
		of = of[copy(t.groups, of):]
	}
	for _, key := range all {
		r.keys = append(r.keys, new(column.Cells))
		r.keys[len(r.keys)-1].Pick(key, first)
	}
	if r.groups = groups.N; len(all) == 0 {
		r.groups = 1 // a total has its row even without events
	}
}
