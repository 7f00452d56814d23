package embedded

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/aggregate"
	"profiled/column"
	"profiled/events"
	"profiled/internal/bits"
	"profiled/internal/parallel"
	"profiled/internal/pieces"
	"profiled/tagstore"
	"profiled/views"
)

// eventsChange is a change of logs, views or lookup tables. Most of its work is done beside the live state, while
// live batches and queries go on. What those have changed meanwhile is made up for at the switch.
type eventsChange struct {
	// snapshot is the state that it began with, to be edited.
	*snapshot
	draft *abswitch.Draft
	// built has, by the file of its events, each part that is ready for the new views.
	built sync.Map
	// broken has the logs with a view that did not work before, which must not stop work on others.
	broken map[string]bool
}

// editing returns a snapshot of a state that is being edited. It has the live tags, but not the whole population.
func (e *Engine) editing(st *state) (*snapshot, error) { return e.newSnapshot(st, "", nil) }

// changeEvents runs prepare, if any, without the writing lock, and then edit with it.
func (e *Engine) changeEvents(ctx context.Context, prepare func(*eventsChange) error, edit func(*snapshot, *abswitch.Draft) error) error {
	release, err := e.startLoading(ctx)
	if err != nil {
		return err
	}
	defer release()
	base, c := *e.pin(), &eventsChange{draft: e.store.Begin(), broken: map[string]bool{}}
	defer base.pin.Release()
	defer c.draft.Abandon()
	err = parallel.Guard(func() (err error) {
		if c.snapshot, err = e.editing(&base); err != nil {
			return err
		}
		for _, log := range c.logs {
			_, problem := c.partMaker(log)
			c.broken[log.Name] = problem != nil
		}
		if prepare != nil {
			err = prepare(c)
		}
		if err = cmp.Or(err, c.draft.Wait()); err != nil {
			return err
		}
		e.writing.Lock()
		defer e.writing.Unlock()
		next, err := e.editing(e.next())
		if err != nil {
			return err
		} else if err = edit(next, c.draft); err == errUnchanged { //nolint:errorlint // it is never wrapped
			return e.secureReplayed()
		} else if err = cmp.Or(err, next.completeAll(ctx, c), ctx.Err()); err != nil {
			return err
		}
		return e.checkpointWith(c.draft, next.state)
	})
	if err == nil {
		logUpkeep(ctx, e.mergeNow(ctx)) // so that ingests cannot outrun the merges
	}
	return err
}

// completeAll brings every part into line with the views.
func (s *snapshot) completeAll(ctx context.Context, c *eventsChange) error {
	s.compiled.Clear()
	for _, old := range s.logs {
		log := s.editLog(old.Name)
		m, err := s.partMaker(log)
		if err != nil && c.broken[log.Name] {
			continue
		} else if err != nil {
			return err
		}
		log.addLiveUsers(log.parts)
		err = parallel.Each(ctx, len(log.parts), func(_, i int) error {
			p := log.parts[i]
			if built, ok := c.built.Load(p.File); ok && p.File != "" {
				log.parts[i] = built.(*part)
				return nil
			}
			completed, err := m.complete(ctx, p)
			if err != nil || completed == p {
				return err
			}
			if log.parts[i], err = completed.saved(c.draft); err == nil && p.File != "" {
				c.built.Store(p.File, log.parts[i])
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// saveEvents expires parts, merges the live ones, and puts all logs, views and lookup tables in the manifest.
func (e *Engine) saveEvents(m *abswitch.Manifest, next *state, draft *abswitch.Draft) error {
	if len(next.logs)+len(next.lookups)+len(m.Logs)+len(m.Lookups) == 0 {
		return nil
	}
	s, err := e.editing(next)
	if err != nil {
		return err
	}
	s.expire()
	return s.saveLogs(m, draft)
}

func (s *snapshot) saveLogs(m *abswitch.Manifest, draft *abswitch.Draft) error {
	m.Logs, m.Views, m.Lookups = nil, s.defined, s.lookups
	for _, old := range s.logs {
		log := s.editLog(old.Name)
		if err := s.saveLog(log, draft); err != nil {
			return err
		}
		m.Logs = append(m.Logs, log.Log)
	}
	s.eventState = eventsOf(m)
	return nil
}

func (s *snapshot) saveLog(log *eventLog, draft *abswitch.Draft) error {
	merges, err := s.buildMerges(context.Background(), log, true, draft)
	if log.takeMerges(merges); err == nil {
		err = s.saveUsers(log, draft)
	}
	if err != nil {
		return err
	}
	log.Parts = nil
	for _, p := range log.parts {
		if p.File == "" && len(p.Views) == 0 {
			continue
		} else if p, err = p.saved(draft); err != nil {
			return err
		}
		log.Parts = append(log.Parts, p.Part)
	}
	if log.receipts == nil && log.recent == nil {
		return nil
	} else if err := s.editReceipts(log); pieces.Unreadable(err) {
		return nil // the damaged file stays, and with it the log takes no batch
	} else if err != nil {
		return err
	}
	log.Batches, err = draft.Write("batches", func(out io.Writer) error { return log.receipts.Write(out, s.engine.Now()) })
	return err
}

// addLiveUsers is for live parts that are about to go in a draft, where they cannot be read.
func (log *eventLog) addLiveUsers(parts []*part) {
	var users []*roaring.Bitmap
	for _, p := range parts {
		if p.live() {
			users = append(users, events.UsersOf(p.memory[p.File].Cells(aggregate.User.Of.Name)))
		}
	}
	if len(users) > 0 {
		log.addUsers(roaring.FastOr(users...))
	}
}

// saveUsers writes a log's users if they have changed. A part that cannot be read yet has put its own in added.
func (s *snapshot) saveUsers(log *eventLog, draft *abswitch.Draft) (err error) {
	old, users := roaring.New(), roaring.New()
	if log.Users != "" && s.pin.Has(log.Users) {
		if stored, err := s.users(log.Users); err == nil {
			old = stored.Bitmap
		} else if log.recount = true; !pieces.Unreadable(err) {
			return err
		}
	}
	dictionary, err := s.dictionary()
	if err != nil {
		return err
	}
	var marks []uint64
	for _, p := range log.parts {
		if p.live() || log.recount && s.pin.Has(p.File) || log.reread && p.File != "" {
			file, err := s.eventsFile(p, draft)
			if err != nil {
				return err
			}
			marks = bits.Resize(marks, (dictionary.Len()+63)/64)
			events.Mark(marks, file.Cells(aggregate.User.Of.Name).Keys)
		}
	}
	if users.FromDense(marks, false); log.added != nil && !log.reread {
		users.Or(log.added)
	}
	if !log.recount {
		users.Or(old)
	}
	if !users.Equals(old) || log.recount {
		users.RunOptimize()
		log.Users, err = draft.Write("users", func(out io.Writer) error { return tagstore.WriteMembers(out, users) })
	}
	return err
}

// eventsFile opens a part's events, even if they are in a draft.
func (s *snapshot) eventsFile(p *part, draft *abswitch.Draft) (*events.File, error) {
	if p.live() || s.pin.Has(p.File) {
		return s.file(p, p.File)
	}
	data, err := draft.ReadFile(p.File)
	if err != nil {
		return nil, err
	}
	return events.OpenFile(p.File, data)
}

// expire drops the events and cells of the days that are no longer kept, and reports whether there were any.
func (s *snapshot) expire() (expired bool) {
	today := column.NewClock(s.engine.zone).Date(s.engine.Now().UnixMicro())
	viewsFrom := map[string]int64{}
	s.defined = slices.Clone(s.defined)
	for i := range s.defined {
		if view, _ := s.liveView(i); view.KeptDays > 0 {
			s.defined[i].ExpiredBefore = today - int64(view.KeptDays)
			viewsFrom[s.defined[i].Name] = s.defined[i].ExpiredBefore
		}
	}
	s.compiled.Clear()
	for _, old := range s.logs {
		log := s.editLog(old.Name)
		from := today - int64(log.Keep)
		due := s.mayExpire(log, from)
		for i, p := range log.parts {
			events, next := due && p.Day < from && p.File != "", p.edited()
			for name, cells := range p.Views {
				if from, ok := viewsFrom[name]; ok && p.Day < from {
					delete(next.Views, name)
				} else if events {
					cells.Stamps = ""
					next.Views[name] = cells
				}
			}
			if events {
				next.File, log.ExpiredBefore, log.recount = "", max(log.ExpiredBefore, from), true
				log.reread = log.reread || !s.pin.Has(p.File)
			}
			if events || len(next.Views) < len(p.Views) {
				log.parts[i], expired = next, true
			}
		}
	}
	return expired
}

// expireAfter is how often a running engine looks for days that have expired. Every checkpoint does so too.
const expireAfter = 10 * time.Minute

func (e *Engine) expireOnTime() {
	e.writing.Lock()
	defer e.writing.Unlock()
	if e.journal.closed {
		return
	}
	if s, err := e.editing(e.next()); err == nil && s.expire() {
		signal(e.upkeep.checkpoints)
	}
	e.expiry.Reset(expireAfter)
}

// KeepLog implements engine.Engine.
func (e *Engine) KeepLog(ctx context.Context, name string, days int) error {
	return e.changeEvents(ctx, nil, func(next *snapshot, _ *abswitch.Draft) error {
		_, err := next.log(name)
		if err == nil {
			next.editLog(name).Keep = days
		}
		return err
	})
}

// usersOfCells returns the columns of a part's cells that have ordinals.
func usersOfCells(frame *events.Frame) (found []*column.Cells) {
	for name, cells := range frame.Columns {
		if views.HoldsUsers(name) {
			found = append(found, cells)
		}
	}
	return found
}
