package embedded

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"profiled/abswitch"
	"profiled/internal/parallel"
)

// Parts of fewer than smallPart events are merged when a day has mergeAt of like size, so an event is rewritten only a
// few times, and a day has only a few small parts.
const (
	smallPart = 200_000
	mergeAt   = 4
)

// merge is some parts of one day, and the part in a draft that is to take their place.
type merge struct {
	from []*part
	into *part
}

// live reports whether a part's events are only in memory and in the write-ahead log.
func (p *part) live() bool { return p.memory[p.File] != nil }

// mergeable finds the parts that should become one, among the live ones or among the others. The two never mix, so that a
// checkpoint does not spoil a long merge.
func (log *eventLog) mergeable(live bool) (merges []*merge) {
	days := map[int64][]*part{}
	for _, p := range log.parts {
		if p.live() == live && p.File != "" && p.Rows < smallPart {
			days[p.Day] = append(days[p.Day], p)
		}
	}
	for _, day := range slices.Sorted(maps.Keys(days)) {
		parts, rows, n := days[day], 0, 0
		slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(a.Rows, b.Rows) })
		for i := 0; i < len(parts) && rows < 4*smallPart; i++ {
			if rows += parts[i].Rows; rows >= mergeAt*parts[i].Rows*3/4 || parts[i].Rows < smallPart/50 {
				n = i + 1
			}
		}
		if n > 1 {
			merges = append(merges, &merge{from: parts[:n]})
		}
	}
	return merges
}

// buildMerges writes the parts that a log's merges give. One that fails does not stop the others, and is left out.
func (s *snapshot) buildMerges(ctx context.Context, log *eventLog, live bool, draft *abswitch.Draft) ([]*merge, error) {
	merges := log.mergeable(live)
	if len(merges) == 0 {
		return nil, nil
	}
	m, broken := s.partMaker(log)
	if broken != nil {
		return nil, nil //nolint:nilerr // the parts are right as they are
	}
	failures := make([]error, len(merges))
	err := parallel.Each(ctx, len(merges), func(_, i int) error {
		failures[i] = parallel.Guard(func() (err error) { merges[i].into, err = m.merged(ctx, merges[i].from, draft); return err })
		return nil
	})
	return slices.DeleteFunc(merges, func(m *merge) bool { return m.into == nil }), cmp.Or(cmp.Or(failures...), err)
}

func (m *partMaker) merged(ctx context.Context, from []*part, draft *abswitch.Draft) (*part, error) {
	frame, err := m.frame(from...)
	if err != nil {
		return nil, err
	}
	parts, err := m.make(ctx, frame)
	if err != nil {
		return nil, err
	}
	saved, err := parts[0].saved(draft)
	if err != nil {
		return nil, err
	}
	return saved, nil
}

// takeMerges puts merged parts in a log that is being edited, and counts them. It passes over a merge if a part of it has
// changed or gone since it began.
func (log *eventLog) takeMerges(merges []*merge) (taken int) {
	places := map[string]int{}
	for i, p := range log.parts {
		places[p.File] = i
	}
	for _, m := range merges {
		if slices.ContainsFunc(m.from, func(p *part) bool {
			at, ok := places[p.File]
			return !ok || !maps.Equal(log.parts[at].Views, p.Views)
		}) {
			continue
		}
		log.addLiveUsers(m.from)
		for _, p := range m.from {
			log.parts[places[p.File]] = nil
		}
		log.parts[places[m.from[0].File]], taken = m.into, taken+1
	}
	log.parts = slices.DeleteFunc(log.parts, func(p *part) bool { return p == nil })
	return taken
}

// mergeAside builds merges without the writing lock, and then runs commit with it, on a state that has taken so many.
func (e *Engine) mergeAside(ctx context.Context, live bool, commit func(draft *abswitch.Draft, next *state, taken int) error) error {
	base, draft := *e.pin(), e.store.Begin()
	defer base.pin.Release() // last: a purge that waits for the pin must outlast the draft too
	defer draft.Abandon()
	return parallel.Guard(func() (failure error) {
		merges := map[string][]*merge{}
		for _, log := range base.logs {
			s, err := e.editing(&base)
			if err == nil {
				merges[log.Name], err = s.buildMerges(ctx, log, live, draft)
			}
			failure = cmp.Or(failure, err)
		}
		if err := cmp.Or(ctx.Err(), draft.Wait()); err != nil {
			return err
		}
		e.writing.Lock()
		defer e.writing.Unlock()
		next, taken := e.next(), 0
		for _, log := range next.logs {
			taken += next.editLog(log.Name).takeMerges(merges[log.Name])
		}
		if err := commit(draft, next, taken); err != nil || live { // a checkpoint has saved the parts in any case
			return err
		}
		return failure
	})
}

// saveLive makes a checkpoint. Only what comes while it merges the live parts is merged under the writing lock.
func (e *Engine) saveLive(ctx context.Context) error {
	return e.mergeAside(ctx, true, func(draft *abswitch.Draft, next *state, _ int) error { return e.checkpointWith(draft, next) })
}

// mergeStored merges the small parts that are in files. Its commits change nothing else, and leave the write-ahead log be.
func (e *Engine) mergeStored(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		err = e.mergeAside(ctx, false, func(draft *abswitch.Draft, next *state, taken int) error {
			if more = taken > 0; !more {
				return nil
			}
			return e.commitLocked(draft, next, func(m *abswitch.Manifest, next *state) error { return next.listParts(m) })
		})
	}
	return err
}

// listParts gives the manifest's logs the stored parts of a state whose logs are being edited.
func (st *state) listParts(m *abswitch.Manifest) error {
	m.Logs = slices.Clone(m.Logs)
	for i := range m.Logs {
		log, err := st.log(m.Logs[i].Name)
		if err != nil {
			return err
		}
		log.Parts = nil
		for _, p := range log.parts {
			if !p.live() {
				log.Parts = append(log.Parts, p.Part)
			}
		}
		m.Logs[i].Parts = log.Parts
	}
	return nil
}
