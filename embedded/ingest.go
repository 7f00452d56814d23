package embedded

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/aggregate"
	"profiled/column"
	"profiled/engine"
	"profiled/events"
	"profiled/intake"
	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/tagstore"
	"profiled/wire"
)

// windowRows is about how many rows a worker reads and builds at a time, so memory does not follow the input's size.
const windowRows = 1 << 20

var errUnchanged = errors.New("nothing changed")

// ingest is one ingest in progress.
type ingest struct {
	intake.Intake
	engine *Engine
	parts  []*part
	users  *roaring.Bitmap
}

// Ingest implements engine.Engine.
func (e *Engine) Ingest(ctx context.Context, request engine.Ingest) (*wire.IngestReport, error) {
	in := &ingest{Intake: intake.Intake{Ingest: request, Now: e.Now, Zone: e.zone}, engine: e}
	st := e.pin()
	err := in.ChooseColumns(st.storedLog(in.Log), st.defined)
	if st.pin.Release(); err != nil {
		return nil, err
	}
	if in.Live && !in.Replace {
		return &in.Report, in.live(ctx)
	}
	return &in.Report, e.changeEvents(ctx, func(c *eventsChange) error {
		if err := in.sort(c.state); err != nil {
			return err
		}
		err := in.build(ctx, c)
		for errors.Is(err, intake.ErrRetyped) {
			err = in.build(ctx, c)
		}
		return err
	}, func(next *snapshot, draft *abswitch.Draft) error {
		had := len(in.Fresh)
		if err := in.sort(next.state); err != nil {
			return err
		} else if len(in.Fresh) != had {
			return fault.Conflict.Errorf("a batch with the same key came meanwhile; try again")
		} else if len(in.Fresh)+len(in.Outgoing) == 0 {
			return errUnchanged
		}
		return in.commit(ctx, next, draft)
	})
}

func (in *ingest) sort(st *state) error {
	log, _ := st.log(in.Log)
	log = cmp.Or(log, new(eventLog))
	saved, err := st.savedReceipts(log)
	if err != nil {
		return err
	}
	return in.Sort(saved, log.recent)
}

func (in *ingest) build(ctx context.Context, c *eventsChange) error {
	windows := in.Windows(windowRows)
	in.parts, in.users = nil, roaring.New()
	if len(windows) == 0 {
		return nil
	}
	arrivals := make([]int64, len(windows)+1)
	arrivals[0] = in.reserveArrivals()
	var footprint int64
	for i, window := range windows {
		arrivals[i+1], footprint = arrivals[i]+int64(window.Rows), footprint+window.Footprint()
	}
	if err := in.engine.store.NeedRoom(footprint, "the ingest"); err != nil {
		return err
	}
	built := make([][]*part, len(windows))
	err := parallel.Each(ctx, len(windows), func(_, i int) error {
		frame, ids, err := in.Read(ctx, windows[i], c.storedLog(in.Log))
		if err != nil {
			return err
		}
		assignment, err := in.engine.admitNow(ctx, ids, frame.Rows)
		if err != nil {
			return err
		}
		frame = in.place(frame, ids, assignment, arrivals[i])
		users := frame.Users()
		st := *c.state
		in.Lock()
		in.users.Or(users)
		err = intake.Declare(&st.editLog(in.Log).Log, &in.Outline)
		in.Unlock()
		if err == nil {
			built[i], err = in.engine.makeParts(ctx, &st, in.Log, frame)
		}
		for k := 0; k < len(built[i]) && err == nil; k++ {
			built[i][k], err = built[i][k].saved(c.draft)
		}
		return err
	})
	in.parts = slices.Concat(built...)
	return err
}

// reserveArrivals numbers the input's events before any live ones that come meanwhile.
func (in *ingest) reserveArrivals() (first int64) {
	e := in.engine
	e.writing.Lock()
	defer e.writing.Unlock()
	next := e.next()
	if log, _ := next.log(in.Log); log != nil {
		first = log.Arrivals
		next.editLog(in.Log).Arrivals += int64(in.Table.Rows)
		e.publish(next)
	}
	in.Outline.Arrivals = first + int64(in.Table.Rows)
	return first
}

func (e *Engine) makeParts(ctx context.Context, st *state, name string, frame *events.Frame) ([]*part, error) {
	s, err := e.editing(st)
	if err != nil {
		return nil, err
	}
	log, _ := st.log(name)
	m, err := s.partMaker(log)
	if err != nil {
		return nil, err
	}
	return m.make(ctx, frame)
}

// admitNow gives IDs their ordinals for good. Those of an ingest that fails are in no population, and a purge reclaims them.
func (e *Engine) admitNow(ctx context.Context, ids *column.Cells, rows int) (*tagstore.Assignment, error) {
	st := e.pin()
	assignment, err := st.assign(ctx, ids, rows)
	if st.pin.Release(); err != nil || assignment.Added() == 0 {
		return assignment, err
	}
	e.writing.Lock()
	defer e.writing.Unlock()
	next, draft := e.next(), e.store.Begin()
	if assignment, err = e.admit(ctx, next, ids, rows); err != nil {
		return nil, err
	}
	return assignment, e.commitLocked(draft, next, func(m *abswitch.Manifest, next *state) error { return next.saveDictionary(m, draft) })
}

// place gives events their users and numbers, drops those of erased users, and counts the rest.
func (in *ingest) place(frame *events.Frame, ids *column.Cells, assignment *tagstore.Assignment, arrival int64) *events.Frame {
	rows := frame.Rows
	frame = frame.Placed(ids, assignment.Ordinals, arrival)
	in.Count(frame, rows-frame.Rows, len(frame.Cells(aggregate.User.Of.Name).Keys))
	return frame
}

func (in *ingest) commit(ctx context.Context, next *snapshot, draft *abswitch.Draft) error {
	log := next.editLog(in.Log)
	if err := cmp.Or(intake.Declare(&log.Log, &in.Outline), next.editReceipts(log)); err != nil {
		return err
	} else if _, err := next.partMaker(log); err != nil {
		return err
	}
	if len(in.Outgoing) > 0 {
		if _, err := next.deleteBatches(ctx, log, draft, in.Outgoing); err != nil {
			return err
		}
	}
	for key, receipt := range in.Fresh {
		if key != events.KeyOf("") {
			log.receipts[key] = *receipt
		}
	}
	log.parts, log.Arrivals = append(log.parts, in.parts...), max(log.Arrivals, in.Outline.Arrivals)
	log.addUsers(in.users)
	return nil
}
