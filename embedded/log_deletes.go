package embedded

import (
	"context"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/aggregate"
	"profiled/column"
	"profiled/events"
	"profiled/intake"
	"profiled/internal/parallel"
	"profiled/views"
)

// DeleteBatch implements engine.Engine.
func (e *Engine) DeleteBatch(ctx context.Context, name, key string) (deleted int, err error) {
	err = e.changeEvents(ctx, nil, func(next *snapshot, draft *abswitch.Draft) error {
		if _, err := next.log(name); err != nil {
			return err
		}
		log := next.editLog(name)
		if err := next.editReceipts(log); err != nil {
			return err
		}
		receipt, known := log.receipts[events.KeyOf(key)]
		if !known {
			return intake.UnknownBatch(log.Name, key)
		}
		deleted, err = next.deleteBatches(ctx, log, draft, []events.Receipt{receipt})
		return err
	})
	return deleted, err
}

// deleteBatches takes batches out of a log that is being edited, with its receipts.
func (s *snapshot) deleteBatches(ctx context.Context, log *eventLog, draft *abswitch.Draft, batches []events.Receipt) (int, error) {
	keys := map[int64]bool{}
	for _, batch := range batches {
		keys[batch.Key] = true
		delete(log.receipts, batch.Key)
	}
	return s.rewrite(ctx, log, draft, func(p *part) (bool, error) {
		if !slices.ContainsFunc(batches, func(b events.Receipt) bool { return b.FirstDay <= p.Day && p.Day <= b.LastDay }) {
			return false, nil
		} else if p.File == "" {
			return false, intake.ExpiredBatch(p.Day)
		}
		file, err := s.file(p, p.File)
		return err == nil && slices.ContainsFunc(file.Cells(events.Batch.Name).Keys, func(key int64) bool { return keys[key] }), err
	}, func(frame *events.Frame) *events.Frame {
		return frame.Where(func(row int) bool { return !keys[frame.Columns[events.Batch.Name].Keys[row]] })
	})
}

// rewrite builds the chosen parts of a log anew from what edit leaves of their events, and counts those that it drops.
func (s *snapshot) rewrite(ctx context.Context, log *eventLog, draft *abswitch.Draft, chosen func(*part) (bool, error), edit func(*events.Frame) *events.Frame) (dropped int, err error) {
	m, err := s.partMaker(log)
	if err != nil {
		return 0, err
	}
	var mu sync.Mutex
	added := roaring.New()
	err = parallel.Each(ctx, len(log.parts), func(_, i int) error {
		old := log.parts[i]
		if yes, err := chosen(old); !yes {
			return err
		}
		frame, err := m.frame(old)
		if err != nil {
			return err
		}
		frame = edit(frame)
		users := frame.Users()
		mu.Lock()
		dropped, log.recount = dropped+old.Rows-frame.Rows, true
		added.Or(users)
		mu.Unlock()
		parts, err := m.make(ctx, frame)
		if log.parts[i] = new(part); len(parts) > 0 {
			log.parts[i], err = parts[0].saved(draft)
		}
		return err
	})
	log.addUsers(added)
	return dropped, err
}

func (log *eventLog) addUsers(users *roaring.Bitmap) {
	if log.added != nil {
		users = roaring.Or(users, log.added)
	}
	log.added = users
}

// DeleteDays implements engine.Engine. A batch that was wholly in them is forgotten, so that it can come again.
func (e *Engine) DeleteDays(ctx context.Context, name string, from, to int64) (deleted int, err error) {
	err = e.changeEvents(ctx, nil, func(next *snapshot, _ *abswitch.Draft) error {
		if _, err := next.log(name); err != nil {
			return err
		}
		log := next.editLog(name)
		log.recount, log.parts = true, slices.DeleteFunc(log.parts, func(p *part) bool {
			if from <= p.Day && p.Day < to && p.File != "" {
				deleted += p.Rows
			}
			return from <= p.Day && p.Day < to
		})
		err := next.editReceipts(log)
		for key, receipt := range log.receipts {
			if receipt.FirstDay > receipt.LastDay || receipt.LastDay < from || to <= receipt.FirstDay {
				continue
			}
			receipt.Digest = 0
			if log.receipts[key] = receipt; from <= receipt.FirstDay && receipt.LastDay < to {
				delete(log.receipts, key)
			}
		}
		return err
	})
	return deleted, err
}

// DropLog implements engine.Engine.
func (e *Engine) DropLog(ctx context.Context, name string) error {
	return e.changeEvents(ctx, nil, func(next *snapshot, _ *abswitch.Draft) error {
		log, err := next.log(name)
		for i := range next.defined {
			if view, _ := next.liveView(i); view.FedBy(name) {
				return view.Needs(name)
			}
		}
		next.logs = slices.DeleteFunc(slices.Clone(next.logs), func(other *eventLog) bool { return other == log })
		return err
	})
}

// surveyEvents keeps everyone who has an event, or is in a cell whose events have expired.
func (p *purge) surveyEvents() error {
	for _, log := range p.logs {
		for _, part := range log.parts {
			err := p.eachFileOfUsers(part, func(_ string, file *events.File) error {
				for _, name := range file.Columns {
					if name == aggregate.User.Of.Name || views.HoldsUsers(name) && part.File == "" {
						p.kept.Or(events.UsersOf(file.Cells(name)))
					}
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// eachFileOfUsers passes on a part's events or, if they have expired, each view's cells.
func (p *purge) eachFileOfUsers(part *part, visit func(view string, file *events.File) error) error {
	files := part.Views
	if part.File != "" {
		files = map[string]abswitch.Cells{"": {File: part.File}}
	}
	for view, cells := range files {
		file, err := p.file(part, cells.File)
		if err == nil {
			err = visit(view, file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rewriteEvents deletes the erased users' events, and gives the others their new ordinals.
func (p *purge) rewriteEvents(ctx context.Context, s *snapshot) error {
	renumber := func(users *column.Cells) {
		users.Keep(func(i int) bool { return p.place[users.Keys[i]] != column.Nowhere })
		for i, user := range users.Keys {
			users.Keys[i] = int64(p.place[user])
		}
	}
	for _, old := range p.logs {
		if old.ID == "" {
			continue
		}
		log := p.editLog(old.Name)
		for i, expired := range log.parts {
			if expired.File != "" {
				continue
			}
			log.parts[i] = expired.edited()
			err := p.eachFileOfUsers(expired, func(view string, file *events.File) (err error) {
				frame, cells := events.NewFrame(file.Rows), expired.Views[view]
				file.ReadInto(frame)
				for _, users := range usersOfCells(frame) {
					renumber(users)
				}
				cells.File, err = log.parts[i].add("cells", frame, views.Indexed)
				log.parts[i].Views[view] = cells
				return err
			})
			if err != nil {
				return err
			}
		}
		log.recount = true
		_, err := s.rewrite(ctx, log, p.draft, func(part *part) (bool, error) { return part.File != "", nil }, func(frame *events.Frame) *events.Frame {
			users := events.UsersByRow(frame.Cells(aggregate.User.Of.Name), frame.Rows)
			frame = frame.Where(func(row int) bool { return users[row] == column.Nowhere || p.place[users[row]] != column.Nowhere })
			renumber(frame.Cells(aggregate.User.Of.Name))
			return frame
		})
		if err != nil {
			return err
		}
	}
	return nil
}
