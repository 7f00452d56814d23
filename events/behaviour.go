package events

import (
	"context"
	"sync"
	"time"

	"profiled/aggregate"
	"profiled/column"
	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/bits"
	"profiled/internal/parallel"
	"profiled/scan"
)

// Source is the parts of a log that a question needs.
type Source struct {
	Tables []scan.Table
	Time   *expr.Field
	// Users is above every ordinal.
	Users int
	Zone  *time.Location
}

// Task is one block of one table.
type Task struct{ Table, Block int }

// Tasks lists the blocks of some tables.
func Tasks(tables []scan.Table) (tasks []Task) {
	for t, table := range tables {
		for block := range table.Rows.Blocks() {
			tasks = append(tasks, Task{t, block})
		}
	}
	return tasks
}

// Worker is the scratch space of one who works through tasks.
type Worker struct {
	aggregate.Scratch
	Groups aggregate.Groups
	Cells  column.Cells
	Codes  []uint32
	Clock  *column.Clock
	Rows   bits.Block
	list   bits.RowList
}

var workers = sync.Pool{New: func() any { return new(Worker) }}

// Each does tasks on all cores, in stretches that are the same each time, so that floats add up to the same sum. Each
// stretch has a number below parallel.Workers().
func Each(ctx context.Context, tasks int, zone *time.Location, do func(w *Worker, stretch, task int)) error {
	stretches := parallel.Workers()
	return parallel.Each(ctx, min(stretches, tasks), func(worker, stretch int) error {
		w := workers.Get().(*Worker)
		w.Worker, w.Clock = scan.Borrow(worker), column.NewClock(zone)
		defer workers.Put(w)
		defer w.Return()
		for task := stretch; task < tasks && ctx.Err() == nil; task += stretches {
			do(w, stretch, task)
		}
		return ctx.Err()
	})
}

// Select returns the rows of a block that match, valid until the next call.
func (w *Worker) Select(query *scan.Query, block int, among scan.Rows) scan.Selection {
	return w.Selection(block, query.Select(w.Worker, block, among, &w.Rows))
}

// Selection lists some rows, until the next call.
func (w *Worker) Selection(block int, rows scan.Rows) scan.Selection {
	return scan.Selection{Block: block, Rows: rows, List: rows.Rows(&w.list)}
}

// Values returns a scalar's values for a selection, until the next call.
func (w *Worker) Values(values *scan.Values, t column.Type, s scan.Selection) *column.Cells {
	w.Cells.Reset(t)
	values.Collect(w.Worker, s, s.Rows, &w.Cells)
	return &w.Cells
}

// PlanAll plans something for each table, on all cores.
func PlanAll[T any](ctx context.Context, tables []scan.Table, plan func(table int) T) ([]T, error) {
	plans := make([]T, len(tables))
	return plans, parallel.Each(ctx, len(tables), func(_, i int) error { plans[i] = plan(i); return nil })
}

// eachUser passes on the matching events of each block, with their users.
func (s *Source) eachUser(ctx context.Context, where expr.Cond, do func(w *Worker, stretch, table int, rows scan.Selection, users *column.Cells)) error {
	type plan struct {
		where *scan.Query
		users *scan.Values
	}
	plans, err := PlanAll(ctx, s.Tables, func(i int) plan {
		return plan{aggregate.MustPlan(ctx, s.Tables[i], where), scan.PlanValues(ctx, s.Tables[i], aggregate.User)}
	})
	if err != nil {
		return err
	}
	tasks := Tasks(s.Tables)
	return Each(ctx, len(tasks), s.Zone, func(w *Worker, stretch, i int) {
		task, p := tasks[i], plans[tasks[i].Table]
		if rows := w.Select(p.where, task.Block, s.Tables[task.Table].Rows.Block(task.Block)); len(rows.List) > 0 {
			do(w, stretch, task.Table, rows, w.Values(p.users, aggregate.User.Type(), rows))
		}
	})
}

// Did returns the users with a matching event.
func (s *Source) Did(ctx context.Context, where expr.Cond) ([]bits.Block, error) {
	if err := admit.Charge(ctx, s.Users/8); err != nil {
		return nil, err
	}
	defer admit.Mark(ctx)()
	sets := make([][]bits.Block, parallel.Workers())
	sets[0] = make([]bits.Block, bits.Blocks(s.Users))
	err := s.eachUser(ctx, where, func(_ *Worker, stretch, _ int, _ scan.Selection, users *column.Cells) {
		if sets[stretch] == nil {
			sets[stretch] = make([]bits.Block, bits.Blocks(s.Users))
		}
		Mark(bits.Cast[uint64](sets[stretch]), users.Keys)
	})
	for _, other := range sets[1:] {
		for i := range other {
			bits.Or(&sets[0][i], &sets[0][i], &other[i])
		}
	}
	return sets[0], err
}

// Mark puts users in a set. Neighbours mostly share a word, so it takes four far-apart ones at a time, whose stores do not
// wait for each other.
func Mark(set []uint64, users []int64) {
	n := len(users) / 4
	first, second, third, fourth := users[:n], users[n:][:n], users[2*n:][:n], users[3*n:][:n]
	for i, a := range first {
		b, c, d := second[i], third[i], fourth[i]
		set[a>>6] |= 1 << (a & 63)
		set[b>>6] |= 1 << (b & 63)
		set[c>>6] |= 1 << (c & 63)
		set[d>>6] |= 1 << (d & 63)
	}
	for _, user := range users[4*n:] {
		set[user>>6] |= 1 << (user & 63)
	}
}

// PerUser aggregates the events of each of some users, among whom are all that have any. Its rows are their ranks. It
// needs a guard.
func (s *Source) PerUser(ctx context.Context, a *expr.Aggregate, users *bits.Ranks) (*column.Cells, error) {
	if err := admit.Charge(ctx, 8*users.N); err != nil { // the result stays
		return nil, err
	}
	defer admit.Mark(ctx)()
	unfiltered := *a
	unfiltered.Where = expr.Const(true)
	slots := aggregate.SlotsOf(&unfiltered)
	inputs, err := PlanAll(ctx, s.Tables, func(i int) (inputs []*aggregate.Input) {
		for _, slot := range slots {
			inputs = append(inputs, aggregate.Plan(ctx, s.Tables[i], slot))
		}
		return inputs
	})
	if err != nil {
		return nil, err
	}
	sums := make([][]aggregate.Accumulator, len(slots))
	for i, slot := range slots {
		for range parallel.Workers() {
			sums[i] = append(sums[i], aggregate.Charged(ctx, slot.Kind, slot.Types(), users.N))
		}
	}
	err = s.eachUser(ctx, a.Where, func(w *Worker, stretch, table int, rows scan.Selection, found *column.Cells) {
		w.rank(users, found, len(rows.List))
		for i, slot := range slots {
			sums[i][stretch].Add(w.Codes, inputs[table][i].Read(&w.Scratch, rows, slot.Types(), w.Clock))
		}
	})
	if err != nil {
		return nil, err
	}
	states := make([][]*column.Cells, len(slots))
	for i := range slots {
		states[i] = aggregate.Merge(sums[i], users.N)
	}
	return aggregate.Result(a, states, users.N), nil
}

// rank leaves in Codes the rank of each row's user.
func (w *Worker) rank(ranks *bits.Ranks, users *column.Cells, rows int) {
	if w.Codes = bits.Resize(w.Codes, rows); len(users.Keys) < rows {
		for i := range w.Codes {
			w.Codes[i] = column.Nowhere
		}
	}
	if len(users.Rows) == 0 {
		ranks.OfAll(w.Codes, users.Keys)
	}
	for i, row := range users.Rows {
		w.Codes[row] = ranks.Of(users.Keys[i])
	}
}
