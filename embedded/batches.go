package embedded

import (
	"sync"

	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/radix"
	"profiled/scan"
	"profiled/tagstore"
)

// batchSource is where batches get their IDs and values.
type batchSource struct {
	dictionary tagstore.Dictionary
	columns    []scan.Field
}

func (s *snapshot) newBatchSource(tags []column.Field) (source batchSource, err error) {
	source.dictionary, err = s.dictionary()
	source.columns = make([]scan.Field, len(tags))
	for i := 0; i < len(tags) && err == nil; i++ {
		source.columns[i], err = s.field(tags[i].Name)
	}
	return source, err
}

// batcher builds batches. Each is valid until the next.
type batcher struct {
	ids    tagstore.IDReader
	reader scan.ValueReader
	keys   []uint64
	batch  column.Batch
}

var batchers = sync.Pool{New: func() any { return new(batcher) }}

// ofBlock is the batch of ascending rows of one block.
func (b *batcher) ofBlock(source batchSource, block int, rows []uint16) *column.Batch {
	b.ids.Fill(&b.batch.IDs, source.dictionary, block, rows)
	b.batch.Columns = bits.Resize(b.batch.Columns, len(source.columns))
	for i, c := range source.columns {
		b.reader.Fill(&b.batch.Columns[i], c, block, rows)
	}
	return &b.batch
}

// eachBlock passes on pairs, whose keys are ascending ordinals, a block at a time.
func eachBlock(pairs []radix.Pair, visit func(block int, rows []uint16, pairs []radix.Pair)) {
	var rows []uint16
	for len(pairs) > 0 {
		block := pairs[0].Key / bits.BlockRows
		for rows = rows[:0]; len(rows) < len(pairs) && pairs[len(rows)].Key/bits.BlockRows == block; {
			rows = append(rows, uint16(pairs[len(rows)].Key))
		}
		visit(int(block), rows, pairs[:len(rows)])
		pairs = pairs[len(rows):]
	}
}

// byOrdinal pairs each ordinal, in ascending order, with its place in the list.
func byOrdinal(ordinals []uint32) []radix.Pair {
	pairs := make([]radix.Pair, len(ordinals))
	for i, ordinal := range ordinals {
		pairs[i] = radix.Pair{Key: uint64(ordinal), Item: uint32(i)}
	}
	radix.Sort(pairs, nil)
	return pairs
}

// ofOrdinals is the batch of distinct users in any order. It reads them in the order of their ordinals.
func (b *batcher) ofOrdinals(source batchSource, ordinals []uint32) *column.Batch {
	read := column.Batch{Columns: make([]column.Vector, len(source.columns))}
	pairs, places := byOrdinal(ordinals), make([]uint32, len(ordinals))
	eachBlock(pairs, func(block int, rows []uint16, _ []radix.Pair) { read.Append(b.ofBlock(source, block, rows)) })
	for place, pair := range pairs {
		places[pair.Item] = uint32(place)
	}
	b.batch.IDs.Pick(&read.IDs, places)
	for i := range read.Columns {
		b.batch.Columns[i].Pick(&read.Columns[i], places)
	}
	return &b.batch
}
