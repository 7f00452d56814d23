// Package scan runs a checked condition over columns, one block of 65,536 rows at a time and on all cores. A block's
// work stays in the cache, in scratch space that is reused, and the cheapest clause narrows it for the others.
package scan

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"profiled/column"
	"profiled/expr"
	"profiled/internal/bits"
	"profiled/internal/parallel"
	"profiled/internal/radix"
)

// Table is what a condition is run over.
type Table struct {
	// Rows are the rows that exist. Every result is a part of them.
	Rows  *Set
	Field func(*expr.Field) (Field, error)
	// Given answers the conditions that are not about fields.
	Given func(context.Context, expr.Cond) (Given, error)
	Zone  *time.Location
}

// Query is a condition, planned for a table. It runs one scan at a time.
type Query struct {
	table Table
	root  node
}

// Plan prepares a condition.
func Plan(ctx context.Context, table Table, cond expr.Cond) (*Query, error) {
	q := &Query{table: table}
	err := parallel.Guard(func() error {
		q.root = (&planner{ctx, table, table.Rows.Count()}).plan(cond)
		return nil
	})
	return q, err
}

// Worker is one core's scratch space during a scan.
type Worker struct {
	// Number is below parallel.Workers, and Block is the block in hand.
	Number, Block int
	Reader        column.Reader

	list   bits.RowList
	flags  bits.Flags
	picked []uint16
	codes  []uint16
	places []uint32
	spare  []*bits.Block
	result bits.Block
}

var workers = sync.Pool{New: func() any { return new(Worker) }}

// List lists rows. The list is valid until the next call.
func (w *Worker) List(rows *bits.Block) []uint16 { return rows.Rows(&w.list) }

// take lends a block, until it is given back.
func (w *Worker) take() *bits.Block {
	if len(w.spare) == 0 {
		return new(bits.Block)
	}
	block := w.spare[len(w.spare)-1]
	w.spare = w.spare[:len(w.spare)-1]
	return block
}

func (w *Worker) give(block *bits.Block) { w.spare = append(w.spare, block) }

// gather returns the values of those rows that have any, and the row of each.
func (w *Worker) gather(c *column.Column, rows *bits.Block) (owners []uint16, keys []int64) {
	w.Reader.Seek(c, w.Block)
	if w.Reader.Present != bits.Full {
		both := w.take()
		defer w.give(both)
		if bits.And(both, rows, w.Reader.Present) == 0 {
			return nil, nil
		}
		rows = both
	}
	return w.Reader.Gather(w.List(rows))
}

// crew is the workers of one scan.
type crew []*Worker

func (c crew) release() {
	for _, w := range c {
		if w != nil {
			workers.Put(w)
		}
	}
}

// match evaluates a block with one of the crew.
func (q *Query) match(c crew, worker, block int) (*Worker, Rows) {
	if c[worker] == nil {
		c[worker] = workers.Get().(*Worker)
	}
	w, all := c[worker], q.table.Rows.Block(block)
	w.Number, w.Block = worker, block
	if all.N == 0 {
		return w, all
	}
	return w, matching(q.root, w, all, &w.result)
}

// Each calls visit for every block with a match, from several goroutines. The rows are valid during the call.
func (q *Query) Each(ctx context.Context, visit func(w *Worker, rows Rows) error) error {
	c := make(crew, parallel.Workers())
	defer c.release()
	return parallel.Each(ctx, q.table.Rows.Blocks(), func(worker, block int) error {
		if w, rows := q.match(c, worker, block); rows.N > 0 {
			return visit(w, rows)
		}
		return nil
	})
}

// InOrder is Each for work that is finished in the order of the blocks.
func (q *Query) InOrder(ctx context.Context, prepare func(w *Worker, rows Rows) (parallel.Finish, error)) error {
	c := make(crew, parallel.Workers())
	defer c.release()
	return parallel.InOrder(ctx, q.table.Rows.Blocks(), func(worker, block int) (parallel.Finish, error) {
		if w, rows := q.match(c, worker, block); rows.N > 0 {
			return prepare(w, rows)
		}
		return nil, nil
	})
}

// Count counts the matching rows.
func (q *Query) Count(ctx context.Context) (int, error) {
	var total atomic.Int64
	err := q.Each(ctx, func(_ *Worker, rows Rows) error {
		total.Add(int64(rows.N))
		return nil
	})
	return int(total.Load()), err
}

// Set returns the matching rows.
func (q *Query) Set(ctx context.Context) (*Set, error) {
	set := NewSet(q.table.Rows.Blocks())
	return set, q.Each(ctx, func(w *Worker, rows Rows) error {
		set.Put(w.Block, rows)
		return nil
	})
}

// Test reports which of some rows match, and reads nothing of the others. It needs a guard.
func (q *Query) Test(rows []uint32) []bool {
	matches, pairs := make([]bool, len(rows)), make([]radix.Pair, 0, len(rows))
	for i, row := range rows {
		if q.table.Rows.Has(row) {
			pairs = append(pairs, radix.Pair{Key: uint64(row), Item: uint32(i)})
		}
	}
	radix.Sort(pairs, nil)
	w := workers.Get().(*Worker)
	defer workers.Put(w)
	care := Rows{Block: w.take()}
	defer w.give(care.Block)
	for from, to := 0, 0; from < len(pairs); from = to {
		w.Number, w.Block, *care.Block = 0, int(pairs[from].Key/bits.BlockRows), bits.Block{}
		for ; to < len(pairs) && int(pairs[to].Key/bits.BlockRows) == w.Block; to++ {
			care.Add(uint16(pairs[to].Key))
		}
		care.N = care.Count()
		found := q.root.eval(w, care, &w.result)
		for _, pair := range pairs[from:to] {
			matches[pair.Item] = found.Has(uint16(pair.Key))
		}
	}
	return matches
}

// Page returns the first n matching rows from a row on. It needs a guard.
func (q *Query) Page(ctx context.Context, from uint32, n int) (page []uint32, err error) {
	c := make(crew, 1)
	defer c.release()
	for block := int(from / bits.BlockRows); block < q.table.Rows.Blocks() && len(page) < n && ctx.Err() == nil; block++ {
		w, rows := q.match(c, 0, block)
		for _, row := range w.List(rows.Block) {
			if row := uint32(block*bits.BlockRows) + uint32(row); row >= from && len(page) < n {
				page = append(page, row)
			}
		}
	}
	return page, ctx.Err()
}
