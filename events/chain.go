package events

import (
	"cmp"
	"context"
	"math"
	"slices"

	"profiled/aggregate"
	"profiled/column"
	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/bits"
	"profiled/internal/parallel"
	"profiled/scan"
)

// Progress is how far users came in a chain.
type Progress struct {
	// Users are the ordinals of those who did the first step, and Depths how many steps each did.
	Users  []uint32
	Depths []uint8
	// Times has, for each user and step, when it was done in the first chain that came so far. Of chains that got
	// there together, that is the one that started last.
	Times []int64
	Steps int
}

// stepEvent is an event that could fill some steps.
type stepEvent struct {
	time  int64
	user  uint32
	steps uint16
}

// Users are dealt to shards of shardUsers, each of which is then sorted and followed within the cache.
const shardUsers = 1 << 12

// Follow works a chain out. sources has each step's log, and is the same for steps of one log.
func Follow(ctx context.Context, chain *expr.Chain, sources []*Source) (*Progress, error) {
	started, err := sources[0].Did(ctx, chain.Steps[0].Where)
	if err != nil {
		return nil, err
	}
	ranks := bits.RanksOf(bits.Cast[uint64](started))
	if err := admit.Charge(ctx, ranks.N*(5+8*len(sources))); err != nil {
		return nil, err
	}
	defer admit.Mark(ctx)()
	p := &Progress{Users: ranks.Members(), Depths: make([]uint8, ranks.N), Times: make([]int64, ranks.N*len(sources)), Steps: len(sources)}
	var dealt [][]dealtBlock
	for i, source := range sources {
		if slices.Index(sources, source) == i {
			blocks, err := source.deal(ctx, chain, sources, ranks)
			if dealt = append(dealt, blocks...); err != nil {
				return nil, err
			}
		}
	}
	blocks := slices.Concat(dealt...)
	slices.SortFunc(blocks, func(a, b dealtBlock) int { return cmp.Compare(a.earliest, b.earliest) })
	sorted := make([][]stepEvent, parallel.Workers())
	return p, parallel.Each(ctx, (ranks.N+shardUsers-1)/shardUsers, func(worker, shard int) error {
		var ends [shardUsers + 1]uint32
		for _, b := range blocks {
			for _, e := range b.of(shard) {
				ends[e.user%shardUsers+1]++
			}
		}
		for user := range shardUsers {
			ends[user+1] += ends[user]
		}
		sorted[worker] = bits.Resize(sorted[worker], int(ends[shardUsers]))
		all := sorted[worker]
		for _, b := range blocks {
			for _, e := range b.of(shard) {
				all[ends[e.user%shardUsers]] = e
				ends[e.user%shardUsers]++
			}
		}
		f, start := follower{window: chain.Window, steps: p.Steps}, uint32(0)
		for _, end := range ends[:shardUsers] {
			if own := all[start:end]; len(own) > 0 {
				user := int(own[0].user)
				p.Depths[user] = uint8(f.follow(own, p.Times[user*p.Steps:][:p.Steps]))
			}
			start = end
		}
		return nil
	})
}

// dealtBlock is a block's events, by shard.
type dealtBlock struct {
	events   []stepEvent
	starts   []uint32
	earliest int64
}

func (b *dealtBlock) of(shard int) []stepEvent { return b.events[b.starts[shard]:b.starts[shard+1]] }

func (s *Source) deal(ctx context.Context, chain *expr.Chain, sources []*Source, ranks *bits.Ranks) ([][]dealtBlock, error) {
	var conds []expr.Cond
	for i, step := range chain.Steps {
		if sources[i] == s {
			conds = append(conds, step.Where)
		}
	}
	type plan struct {
		steps []*scan.Query
		time  *scan.Values
	}
	plans, err := PlanAll(ctx, s.Tables, func(t int) plan {
		p := plan{make([]*scan.Query, len(sources)), scan.PlanValues(ctx, s.Tables[t], s.Time)}
		for i, step := range chain.Steps {
			if sources[i] == s {
				p.steps[i] = aggregate.MustPlan(ctx, s.Tables[t], step.Where)
			}
		}
		return p
	})
	if err != nil {
		return nil, err
	}
	dealt, shards := make([][]dealtBlock, parallel.Workers()), (ranks.N+shardUsers-1)/shardUsers
	return dealt, s.eachUser(ctx, expr.AnyOf(conds...), func(w *Worker, stretch, table int, rows scan.Selection, users *column.Cells) {
		w.rank(ranks, users, len(rows.List))
		masks := make([]uint16, len(rows.List))
		for step, query := range plans[table].steps {
			if query != nil {
				passed := query.Select(w.Worker, rows.Block, rows.Rows, &w.Spare)
				for i, row := range rows.List {
					masks[i] |= uint16(bits.Bit(passed.Has(row))) << step
				}
			}
		}
		times := w.Values(plans[table].time, s.Time.Type(), rows).Keys
		b := dealtBlock{starts: make([]uint32, shards+2), earliest: slices.Min(times)}
		for _, user := range w.Codes {
			if user != column.Nowhere {
				b.starts[user/shardUsers+2]++
			}
		}
		for shard := range shards {
			b.starts[shard+2] += b.starts[shard+1]
		}
		admit.MustCharge(ctx, 16*int(b.starts[shards+1]))
		b.events = make([]stepEvent, b.starts[shards+1])
		for i, user := range w.Codes {
			if user != column.Nowhere {
				b.events[b.starts[user/shardUsers+1]] = stepEvent{times[i], user, masks[i]}
				b.starts[user/shardUsers+1]++
			}
		}
		dealt[stretch] = append(dealt[stretch], b)
	})
}

// follower goes through one user's events. Of the chains that have come to a step it keeps the one that started last,
// since that leaves the most of the window.
type follower struct {
	window int64
	steps  int
	chains [expr.MaxSteps][expr.MaxSteps]int64
}

func (f *follower) follow(events []stepEvent, times []int64) (depth int) {
	byTime := func(a, b stepEvent) int { return cmp.Compare(a.time, b.time) }
	if len(events) > 64 {
		slices.SortFunc(events, byTime)
	}
	for i := 1; i < len(events); i++ { // most users have few events, nearly in order
		e, j := events[i], i
		for ; j > 0 && events[j-1].time > e.time; j-- {
			events[j] = events[j-1]
		}
		events[j] = e
	}
	for len(events) > 0 && depth < f.steps {
		n, now := 1, events[0].time
		for n < len(events) && events[n].time == now {
			n++
		}
		// From the deepest chain down, so that none is extended by the same events twice.
		for done := depth; done >= 0; done-- {
			start := now
			if done > 0 {
				start = f.chains[done-1][0]
			}
			if n == 1 && events[0].steps>>done&1 == 0 || f.window >= 0 && now-start > f.window {
				continue
			}
			for step, end := done, done+fillable(events[:n], done, f.steps); step < end; step++ {
				if chain := &f.chains[step]; step >= depth || chain[0] < start {
					copy(chain[:done], f.chains[max(done-1, 0)][:done])
					for i := done; i <= step; i++ {
						chain[i] = now
					}
					if step >= depth || step == depth-1 && times[step] == now {
						depth = step + 1
						copy(times, chain[:depth])
					}
				}
			}
		}
		events = events[n:]
	}
	return depth
}

// fillable is how many steps in a row, from one on, events at one moment can fill with an event each. They have no
// order among them, so this is a matching.
func fillable(events []stepEvent, from, steps int) int {
	if len(events) == 1 {
		return int(events[0].steps >> from & 1)
	}
	fills := slices.Repeat([]int{math.MaxInt}, len(events))
	var assign func(step int, tried []bool) bool
	assign = func(step int, tried []bool) bool {
		for i, e := range events {
			if e.steps>>step&1 != 0 && !tried[i] {
				if tried[i] = true; fills[i] == math.MaxInt || assign(fills[i], tried) {
					fills[i] = step
					return true
				}
			}
		}
		return false
	}
	step := from
	for step < steps && assign(step, make([]bool, len(events))) {
		step++
	}
	return step - from
}
