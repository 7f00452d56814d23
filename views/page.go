package views

import (
	"math"
	"slices"

	"profiled/aggregate"
	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/radix"
	"profiled/scan"
)

// choosePage filters and sorts the groups. They come in the order of their keys, which breaks all ties.
func (r *run) choosePage(all *sheet) (page []uint32, total int, err error) {
	passed, err := aggregate.MustPlan(r.ctx, r.table(all), r.Having).Set(r.ctx)
	if err != nil {
		return nil, 0, err
	}
	total = passed.Count()
	var ranks aggregate.Groups
	var leaders []uint32
	ranks.Reset(all.rows)
	for i, key := range r.Order {
		cells := r.evaluate(all, key.Scalar)
		if i == 0 {
			if leaders = leading(cells, key.Descending, passed, min(r.Offset, total)+min(r.Limit, total)); leaders != nil {
				ranks.Reset(len(leaders))
				passed = scan.AllRows(len(leaders))
			}
		}
		if leaders != nil {
			picked := new(column.Cells)
			picked.Pick(cells, leaders)
			cells = picked
		}
		ranks.Refine(cells, key.Descending)
	}
	page = Page(&ranks, passed, r.Offset, r.Limit)
	for i := 0; leaders != nil && i < len(page); i++ {
		page[i] = leaders[page[i]]
	}
	return page, total, nil
}

// leading returns some of the rows, among which are the first n by a key, so that only those need sorting. A sample
// tells how far to go. It is nil if that proves too short, or would spare little.
func leading(key *column.Cells, descending bool, rows *scan.Set, n int) (leaders []uint32) {
	const sampleSize, margin = 512, 8
	total, flip := rows.Count(), -bits.Bit(descending)
	place := sampleSize*n/max(total, 1)*5/4 + margin
	if key.Type.Labelled() || len(key.Keys) < sampleSize || place > sampleSize/2 {
		return nil
	}
	sample := make([]uint64, sampleSize)
	for k := range sample {
		if i := k * len(key.Keys) / sampleSize; rows.Has(key.Row(i)) {
			sample[k] = radix.Signed(key.Keys[i]) ^ flip
		} else {
			sample[k] = math.MaxUint64
		}
	}
	slices.Sort(sample)
	for i, value := range key.Keys {
		if radix.Signed(value)^flip <= sample[place] && rows.Has(key.Row(i)) {
			leaders = append(leaders, key.Row(i))
		}
	}
	if len(leaders) < n {
		return nil
	}
	return leaders
}

// Page returns a stretch of some rows, in the order of their ranks and then their own.
func Page(ranks *aggregate.Groups, rows *scan.Set, offset, limit int) []uint32 {
	places := make([]int, ranks.N+1)
	for row, rank := range ranks.Of {
		places[rank+1] += int(bits.Bit(rows.Has(uint32(row))))
	}
	for rank := range ranks.N {
		places[rank+1] += places[rank]
	}
	page := make([]uint32, max(min(places[ranks.N]-offset, limit), 0))
	for row, rank := range ranks.Of {
		if rows.Has(uint32(row)) {
			if at := places[rank] - offset; at >= 0 && at < len(page) {
				page[at] = uint32(row)
			}
			places[rank]++
		}
	}
	return page
}
