package embedded

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/bits"
	"profiled/internal/parallel"
	"profiled/internal/radix"
	"profiled/scan"
	"profiled/tagstore"
)

// bytesPerRanked is about what listing and sorting a user takes.
const bytesPerRanked = 96

// criterion stores a sort key for each of some rows of a block.
type criterion func(b *batcher, block int, rows []uint16, keys []uint64)

// rank returns the users that an export keeps, in its order. One pass shortlists them by the first criterion, and
// only those are sorted by the others. Ties stay in the order of their ordinals.
func (s *snapshot) rank(ctx context.Context, query *scan.Query, export engine.Export) ([]uint32, error) {
	criteria, err := s.criteria(export)
	if err != nil {
		return nil, err
	}
	limit := export.Limit
	if limit < 0 {
		all, err := query.Set(ctx)
		if err = cmp.Or(err, admit.Charge(ctx, all.Count()*bytesPerRanked)); err != nil {
			return nil, err
		}
		return sortBy(ctx, criteria, all.Bitmap().ToArray())
	}
	kept := min(limit, s.size)
	if kept > 1<<16 {
		kept, err = query.Count(ctx)
	}
	if err = cmp.Or(err, admit.Charge(ctx, min(kept, limit)*bytesPerRanked)); err != nil {
		return nil, err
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
	var err error
	for i := len(criteria) - 1; i >= 0 && err == nil; i-- {
		err = parallel.Each(ctx, bits.Blocks(len(keys)), func(_, part int) error {
			b, rest := batchers.Get().(*batcher), keys[part*bits.BlockRows:]
			defer batchers.Put(b)
			eachBlock(ascending[part*bits.BlockRows:][:min(len(rest), bits.BlockRows)], func(block int, rows []uint16, _ []radix.Pair) {
				criteria[i](b, block, rows, rest[:len(rows)])
				rest = rest[len(rows):]
			})
			return nil
		})
		for j := range order {
			order[j].Key = keys[order[j].Item]
		}
		radix.Sort(order, spare)
	}
	for i, pair := range order {
		ordinals[i] = uint32(ascending[pair.Item].Key)
	}
	return ordinals, err
}

func (s *snapshot) criteria(export engine.Export) (criteria []criterion, err error) {
	if len(export.Order) == 0 {
		dictionary, err := s.dictionary()
		return []criterion{byHash(dictionary, export.Seed)}, err
	}
	for _, order := range export.Order {
		field, err := s.field(order.Tag)
		if err != nil {
			return nil, err
		}
		rank, low, high := commonKeys(field)
		if low == math.MinInt64 && high == math.MaxInt64 { // no key is left for the missing
			criteria = append(criteria, byValue(field, func(int, int64) uint64 { return 0 }))
		}
		if order.Descending {
			criteria = append(criteria, byValue(field, func(layer int, key int64) uint64 { return uint64(high - rank(layer, key)) }))
		} else {
			criteria = append(criteria, byValue(field, func(layer int, key int64) uint64 { return uint64(rank(layer, key) - low) }))
		}
	}
	return criteria, nil
}

// commonKeys returns what makes the keys of a field's layers comparable, and the range of its results. Each layer numbers
// its own labels, so those of patches are fitted in between those of the first.
func commonKeys(field scan.Field) (rank func(layer int, key int64) int64, low, high int64) {
	if !field.Type().Labelled() || len(field) == 1 {
		low, high = field[0].Range()
		for _, layer := range field[1:] {
			least, most := layer.Range()
			low, high = min(low, least), max(high, most)
		}
		return func(_ int, key int64) int64 { return key }, low, high
	}
	var added []string
	for _, layer := range field[1:] {
		for i := range layer.Labels.Count {
			added = append(added, layer.Labels.At(i))
		}
	}
	slices.Sort(added)
	base := &field[0].Labels
	return func(layer int, key int64) int64 {
		if layer > 0 {
			label := field[layer].Labels.At(int(key))
			if key = int64(base.Search(label)); int(key) == base.Count || base.At(int(key)) != label {
				among, _ := slices.BinarySearch(added, label)
				return key<<30 + int64(among)
			}
		}
		return key<<30 + 1<<30 - 1
	}, 0, int64(base.Count+1) << 30
}

// byHash gives an unbiased sample that depends only on the users' IDs and the seed.
func byHash(dictionary tagstore.Dictionary, seed uint64) criterion {
	return func(b *batcher, block int, rows []uint16, keys []uint64) {
		ids, digits := &b.batch.IDs, make([]byte, 0, 32)
		b.ids.Fill(ids, dictionary, block, rows)
		for i, id := range ids.Labels {
			keys[i] = expr.Draw(xxh3.HashString(id), seed)
		}
		for i, id := range ids.Keys {
			keys[i] = expr.Draw(xxh3.Hash(column.AppendInt(digits, id)), seed)
		}
	}
}

func byValue(field scan.Field, sortKey func(layer int, key int64) uint64) criterion {
	return func(b *batcher, block int, rows []uint16, keys []uint64) {
		b.reader.Keys(keys, field, block, rows, math.MaxUint64, sortKey)
	}
}
