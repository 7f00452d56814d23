package embedded

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/bits"
	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/scan"
)

func (s *snapshot) IntegerIDs() (bool, error) {
	dictionary, err := s.dictionary()
	return err == nil && dictionary.Integers(), err
}

func (s *snapshot) Export(ctx context.Context, export engine.Export, sink engine.Sink) error {
	source, err := s.newBatchSource(export.Columns)
	if err != nil {
		return err
	}
	query, ranked, err := s.choose(ctx, export)
	if err != nil {
		return err
	} else if len(export.Order) > 0 || export.Paged {
		return exportOrdinals(ctx, source, ranked, sink)
	}
	return query.InOrder(ctx, func(w *scan.Worker, rows scan.Rows) (parallel.Finish, error) {
		return deliver(sink, func(b *batcher) *column.Batch { return b.ofBlock(source, w.Block, w.List(rows.Block)) })
	})
}

// choose returns a query for exactly the users that an export keeps and, if it keeps only some or sorts them, their list.
func (s *snapshot) choose(ctx context.Context, export engine.Export) (query *scan.Query, list []uint32, err error) {
	query, err = s.plan(ctx, s.population, export.Cond)
	switch {
	case err != nil || export.Limit < 0 && len(export.Order) == 0:
		return query, nil, err
	case export.Paged:
		err = parallel.Guard(func() error { list, err = s.page(ctx, query, export); return err })
	case export.Limit != 0:
		err = parallel.Guard(func() error { list, err = s.rank(ctx, query, export); return err })
	}
	if query = nil; err == nil && !export.Paged {
		words := make([]uint64, s.population.Blocks()*bits.BlockWords)
		for _, ordinal := range list {
			words[ordinal/64] |= 1 << (ordinal % 64)
		}
		query, err = s.plan(ctx, scan.SetOf(roaring.FromDense(words, false)), expr.Const(true))
	}
	return query, list, err
}

func (s *snapshot) page(ctx context.Context, query *scan.Query, export engine.Export) ([]uint32, error) {
	if export.After == "" {
		return query.Page(ctx, 0, export.Limit)
	}
	last, err := s.find([]string{export.After})
	if err != nil {
		return nil, err
	} else if len(last) == 0 {
		return nil, fault.NotFound.Errorf("there is no user %q to go on after; start from the first page", export.After)
	}
	return query.Page(ctx, last[0]+1, export.Limit)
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
