package embedded

import (
	"context"
	"math"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/zeebo/xxh3"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/bits"
	"profiled/internal/parallel"
	"profiled/internal/radix"
	"profiled/scan"
)

func (s *snapshot) IntegerIDs() (bool, error) {
	dictionary, err := s.dictionary()
	return err == nil && dictionary.Integers(), err
}

func (s *snapshot) Export(ctx context.Context, export engine.Export, sink engine.Sink) error {
	source, err := s.newBatchSource(export.Columns)
	if err != nil || export.Limit == 0 {
		return err
	}
	query, err := s.plan(ctx, s.population, export.Cond)
	if err != nil {
		return err
	}
	if len(export.Order) > 0 || export.Limit > 0 {
		ordinals, err := s.rank(ctx, query, export, source)
		if err != nil {
			return err
		}
		if len(export.Order) > 0 {
			return exportOrdinals(ctx, source, ordinals, sink)
		}
		if query, err = s.plan(ctx, scan.SetOf(roaring.BitmapOf(ordinals...)), expr.Const(true)); err != nil {
			return err
		}
	}
	return query.InOrder(ctx, func(w *scan.Worker, rows scan.Rows) (parallel.Finish, error) {
		return deliver(sink, func(b *batcher) *column.Batch { return b.ofBlock(source, w.Block, w.List(rows.Block)) })
	})
}

func exportOrdinals(ctx context.Context, source batchSource, ordinals []uint32, sink engine.Sink) error {
	return parallel.InOrder(ctx, bits.Blocks(len(ordinals)), func(_, i int) (parallel.Finish, error) {
		part := ordinals[i*bits.BlockRows:]
		return deliver(sink, func(b *batcher) *column.Batch { return b.ofOrdinals(source, part[:min(len(part), bits.BlockRows)]) })
	})
}

func deliver(sink engine.Sink, build func(*batcher) *column.Batch) (parallel.Finish, error) {
	b := batchers.Get().(*batcher)
	finish, err := sink(build(b))
	return func() error {
		defer batchers.Put(b)
		return finish()
	}, err
}

// criterion stores a sort key for each of some rows of a block.
type criterion func(b *batcher, block int, rows []uint16, keys []uint64)

// rank returns the users that an export keeps, in its order. One pass shortlists them by the first criterion, and
// only those are sorted by the others. Ties stay in the order of their ordinals.
func (s *snapshot) rank(ctx context.Context, query *scan.Query, export engine.Export, source batchSource) ([]uint32, error) {
	criteria, err := s.criteria(export, source)
	if err != nil {
		return nil, err
	}
	limit := export.Limit
	if limit < 0 {
		limit = math.MaxInt
	}
	lists, keys := make([]shortlist, parallel.Workers()), make([][]uint64, parallel.Workers())
	err = query.Each(ctx, func(w *scan.Worker, found scan.Rows) error {
		b := batchers.Get().(*batcher)
		defer batchers.Put(b)
		list, rows := &lists[w.Number], w.List(found.Block)
		list.limit, list.ties, keys[w.Number] = limit, len(criteria) > 1, bits.Resize(keys[w.Number], len(rows))
		criteria[0](b, w.Block, rows, keys[w.Number])
		for i, key := range keys[w.Number] {
			list.offer(key, uint32(w.Block*bits.BlockRows)+uint32(rows[i]))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var ordinals []uint32
	for i := range lists {
		if lists[i].full {
			lists[i].finish()
		}
		for _, pair := range lists[i].pairs {
			ordinals = append(ordinals, pair.Item)
		}
	}
	ordinals, err = sortBy(ctx, criteria, ordinals)
	return ordinals[:min(limit, len(ordinals))], err
}

// sortBy sorts by each criterion in turn, the last first; the sort is stable.
func sortBy(ctx context.Context, criteria []criterion, ordinals []uint32) ([]uint32, error) {
	ascending := byOrdinal(ordinals)
	order, spare, keys := make([]radix.Pair, len(ordinals)), make([]radix.Pair, len(ordinals)), make([]uint64, len(ordinals))
	for i := range order {
		order[i].Item = uint32(i)
	}
	err := parallel.Guard(func() error {
		b := new(batcher)
		for i := len(criteria) - 1; i >= 0 && ctx.Err() == nil; i-- {
			rest := keys
			eachBlock(ascending, func(block int, rows []uint16, _ []radix.Pair) {
				criteria[i](b, block, rows, rest[:len(rows)])
				rest = rest[len(rows):]
			})
			for j := range order {
				order[j].Key = keys[order[j].Item]
			}
			radix.Sort(order, spare)
		}
		return ctx.Err()
	})
	for i, pair := range order {
		ordinals[i] = uint32(ascending[pair.Item].Key)
	}
	return ordinals, err
}

func (s *snapshot) criteria(export engine.Export, source batchSource) (criteria []criterion, err error) {
	if len(export.Order) == 0 {
		return []criterion{byHash(source, export.Seed)}, nil
	}
	for _, order := range export.Order {
		c, err := s.column(order.Tag)
		if err != nil {
			return nil, err
		}
		if low, high := c.Range(); low == math.MinInt64 && high == math.MaxInt64 { // no key is left for the missing
			criteria = append(criteria, byValue(c, func(int64) uint64 { return 0 }))
		}
		if low, high := c.Range(); order.Descending {
			criteria = append(criteria, byValue(c, func(key int64) uint64 { return uint64(high - key) }))
		} else {
			criteria = append(criteria, byValue(c, func(key int64) uint64 { return uint64(key - low) }))
		}
	}
	return criteria, nil
}

// byHash gives an unbiased sample that depends only on the users' IDs and the seed.
func byHash(source batchSource, seed uint64) criterion {
	return func(b *batcher, block int, rows []uint16, keys []uint64) {
		ids, digits := &b.batch.IDs, make([]byte, 0, 32)
		b.ids.Fill(ids, source.dictionary, block, rows)
		for i, id := range ids.Labels {
			keys[i] = xxh3.HashStringSeed(id, seed)
		}
		for i, id := range ids.Keys {
			keys[i] = xxh3.HashSeed(column.AppendInt(digits, id), seed)
		}
	}
}

func byValue(c *column.Column, sortKey func(int64) uint64) criterion {
	return func(b *batcher, block int, rows []uint16, keys []uint64) {
		b.reader.Seek(c, block)
		owners, values := b.reader.Gather(b.reader.Among(rows))
		next := 0
		for i, row := range rows {
			if keys[i] = math.MaxUint64; next < len(owners) && owners[next] == row {
				keys[i] = sortKey(values[next])
				next++
			}
		}
	}
}
