package tagstore

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"sync"

	"profiled/column"
	"profiled/engine"
)

// Patch is a tag's real-time updates. It keeps what was done and when, not what came of it, so that it can lie over
// any version of the tag. It is immutable: a change gives a new one that shares most of its runs.
type Patch struct {
	Name string
	// Types are those that its values came in, and Uses says how each was used.
	Types []column.Type
	Uses  []Use
	// Runs get smaller. A user's whole history is in the last run that has the user.
	Runs []*Run
}

// Use sums up the ops of one type.
type Use struct {
	// Latest is the time of the newest.
	Latest int64 `json:"latest"`
	// Digits is the most that any has, if they are exact numbers and not wide.
	Digits int `json:"digits,omitempty"`
}

// Op is an update of an ordinal.
type Op struct {
	Time    int64
	Value   column.Value
	Ordinal uint32
	Kind    engine.OpKind
	// Type is the value's, as a place in Patch.Types.
	Type uint16
}

func (op Op) clears() bool { return op.Kind == engine.Set || op.Kind == engine.Unset }

// HasValue reports whether the op's value means anything.
func (op Op) HasValue() bool { return op.Kind != engine.Unset }

// Latest is the time of the newest op.
func (p *Patch) Latest() (latest int64) {
	for _, use := range p.Uses {
		latest = max(latest, use.Latest)
	}
	return latest
}

// Type is that of the patch's tag, counting the ops from some time on. It is that of the tag's file, with room for the
// patch's digits, or without a file one that holds the latest values and as many earlier ones as it can.
func (p *Patch) Type(loaded column.Type, since int64) column.Type {
	var used []int
	for i, use := range p.Uses {
		if use.Latest >= since {
			used = append(used, i)
		}
	}
	slices.SortStableFunc(used, func(a, b int) int { return cmp.Compare(p.Uses[a].Latest, p.Uses[b].Latest) })
	t := loaded
	for _, i := range used {
		switch joined, ok := column.Join(t, p.Types[i]); {
		case loaded.Kind.Exact() && p.Types[i].Kind == loaded.Kind:
			t.Scale, t.Wide = joined.Scale, joined.Wide
		case loaded.Kind != 0:
		case ok:
			t = joined
		default:
			t = p.Types[i]
		}
	}
	for _, i := range used {
		if more := t.Scale - p.Types[i].Scale; t.Kind == column.Decimal && more > 0 && p.Uses[i].Digits+more > column.MaxDigits {
			t.Wide = true
		}
	}
	return t
}

// All yields the ops, some of which later ones may have made moot.
func (p *Patch) All(yield func(*Op) bool) {
	for _, run := range p.Runs {
		for i := range run.Ops {
			if !yield(&run.Ops[i]) {
				return
			}
		}
	}
}

// Run is ops in the order of their ordinals, and then of their times.
type Run struct {
	Ops []Op

	mu     sync.Mutex
	layers map[string]*Layer
}

// histories yields each user's ops.
func histories(ops []Op) func(yield func([]Op) bool) {
	return func(yield func([]Op) bool) {
		for from, to := 0, 0; from < len(ops); from = to {
			for to < len(ops) && ops[to].Ordinal == ops[from].Ordinal {
				to++
			}
			if !yield(ops[from:to]) {
				return
			}
		}
	}
}

func (p *Patch) history(ordinal uint32) []Op {
	for _, run := range slices.Backward(p.Runs) {
		if at, found := slices.BinarySearchFunc(run.Ops, ordinal, func(op Op, o uint32) int { return cmp.Compare(op.Ordinal, o) }); found {
			for ops := range histories(run.Ops[at:]) {
				return ops
			}
		}
	}
	return nil
}

// growth is how much larger each run is than the next, which bounds both their number and the copying.
const growth = 4

// With returns the patch with more ops, in the order of their arrival, whose values have a type.
func (p *Patch) With(t column.Type, ops []Op) *Patch {
	next, latest := &Patch{p.Name, p.Types, slices.Clone(p.Uses), slices.Clone(p.Runs)}, p.Latest()
	if !slices.Contains(p.Types, t) {
		next.Types, next.Uses = append(slices.Clip(p.Types), t), append(next.Uses, Use{})
	}
	place, largest := slices.Index(next.Types, t), int64(0)
	use := &next.Uses[place]
	for i := range ops {
		key := ops[i].Value.Key
		ops[i].Type, use.Latest, largest = uint16(place), max(use.Latest, ops[i].Time), max(largest, key, -max(key, -math.MaxInt64))
	}
	if t.Kind.Exact() {
		use.Digits = max(use.Digits, len(strconv.FormatInt(largest, 10)))
	}
	run := &Run{Ops: make([]Op, 0, len(ops))}
	byTime := func(a, b Op) int { return cmp.Compare(a.Time, b.Time) }
	for fresh := range histories(byOrdinal(ops)) {
		slices.SortStableFunc(fresh, byTime)
		if !fresh[0].clears() || fresh[0].Time < latest {
			fresh = slices.Concat(p.history(fresh[0].Ordinal), fresh)
			slices.SortStableFunc(fresh, byTime)
		}
		run.Ops = appendNeeded(run.Ops, fresh)
	}
	next.Runs = append(next.Runs, run)
	for n := len(next.Runs); n > 1 && len(next.Runs[n-2].Ops) < growth*len(next.Runs[n-1].Ops); n-- {
		next.Runs = append(next.Runs[:n-2], merge(next.Runs[n-2], next.Runs[n-1]))
	}
	return next
}

// byOrdinal returns the ops in the order of their ordinals, and then as they were.
func byOrdinal(ops []Op) []Op {
	places, sorted := make([]uint64, len(ops)), make([]Op, len(ops))
	for i := range ops {
		places[i] = uint64(ops[i].Ordinal)<<32 | uint64(i)
	}
	slices.Sort(places)
	for i, place := range places {
		sorted[i] = ops[uint32(place)]
	}
	return sorted
}

// appendNeeded appends the ops of a history that no later one makes moot, whatever it is laid over.
func appendNeeded(dst, history []Op) []Op {
	start := len(history) - 1
	for start > 0 && !history[start].clears() {
		start--
	}
	if history = history[start:]; len(history) <= 2 {
		return append(dst, history...)
	}
	// Of each value, the last op decides. The last removal and the first addition after it give its place in the list.
	type value struct {
		column.Value
		kind uint16
	}
	type places struct{ removed, added, last int }
	needed := map[value]places{}
	for i, op := range history {
		at, seen := needed[value{op.Value, op.Type}]
		switch at.last = i; {
		case op.Kind == engine.Unset:
			continue
		case op.Kind == engine.Remove:
			at.removed, at.added = i, -1
		case !seen:
			at.removed, at.added = -1, i
		case at.added < 0:
			at.added = i
		}
		needed[value{op.Value, op.Type}] = at
	}
	for i, op := range history {
		if at := needed[value{op.Value, op.Type}]; op.clears() || i == at.removed || i == at.added || i == at.last {
			dst = append(dst, op)
		}
	}
	return dst
}

func merge(older, newer *Run) *Run {
	ops, old := make([]Op, 0, len(older.Ops)+len(newer.Ops)), older.Ops
	for history := range histories(newer.Ops) {
		n := 0
		for n < len(old) && old[n].Ordinal < history[0].Ordinal {
			n++
		}
		ops = append(append(ops, old[:n]...), history...)
		for old = old[n:]; len(old) > 0 && old[0].Ordinal == history[0].Ordinal; {
			old = old[1:]
		}
	}
	return &Run{Ops: append(ops, old...)}
}

func mergeAll(runs []*Run) *Run {
	all := new(Run)
	for i, run := range slices.Backward(runs) {
		if i == len(runs)-1 {
			all = run
		} else {
			all = merge(run, all)
		}
	}
	return all
}

// Settled returns the patch with one run or, if that would mostly copy the first, two. Queries pay for each.
func (p *Patch) Settled() *Patch {
	if len(p.Runs) < 2 {
		return p
	}
	next := &Patch{p.Name, p.Types, p.Uses, []*Run{p.Runs[0], mergeAll(p.Runs[1:])}}
	if len(next.Runs[1].Ops) > len(next.Runs[0].Ops)/256 {
		next.Runs = []*Run{mergeAll(next.Runs)}
	}
	return next
}

// Rewritten returns the patch as one run of the ops that keep reports, which may change them but not their order.
// Without any it is nil.
func (p *Patch) Rewritten(keep func(*Op) bool) *Patch {
	all, changed := mergeAll(p.Runs), false
	run := &Run{Ops: make([]Op, 0, len(all.Ops))}
	for _, op := range all.Ops {
		before := op.Ordinal
		kept := keep(&op)
		if changed = changed || !kept || op.Ordinal != before; kept {
			run.Ops = append(run.Ops, op)
		}
	}
	switch {
	case len(run.Ops) == 0:
		return nil
	case !changed && len(p.Runs) == 1:
		return p
	}
	return &Patch{p.Name, p.Types, p.Uses, []*Run{run}}
}
