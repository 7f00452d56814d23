package embedded

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/aggregate"
	"profiled/column"
	"profiled/engine"
	"profiled/events"
	"profiled/internal/bits"
	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/loader"
	"profiled/tagstore"
	"profiled/views"
	"profiled/wire"
)

// windowRows is about how many rows a worker reads and builds at a time, so memory does not follow the input's size.
const windowRows = 1 << 20

var errUnchanged = errors.New("nothing changed")

// ingest is one ingest in progress.
type ingest struct {
	engine.Ingest
	engine *Engine
	// fresh are the batches that the log lacks, and outgoing those that they replace.
	fresh    map[int64]*events.Receipt
	outgoing []events.Receipt

	mu sync.Mutex
	// outline has the log's columns with those of the input.
	outline abswitch.Log
	report  wire.IngestReport
	parts   []*part
	users   *roaring.Bitmap
}

// Ingest implements engine.Engine.
func (e *Engine) Ingest(ctx context.Context, request engine.Ingest) (*wire.IngestReport, error) {
	in := &ingest{Ingest: request, engine: e}
	st := e.pin()
	err := in.chooseColumns(st)
	if st.pin.Release(); err != nil {
		return nil, err
	}
	if in.Live && !in.Replace {
		return &in.report, in.live(ctx)
	}
	return &in.report, e.changeEvents(ctx, func(c *eventsChange) error {
		if err := in.sort(c.state); err != nil {
			return err
		}
		err := in.build(ctx, c)
		for errors.Is(err, errRetyped) {
			err = in.build(ctx, c)
		}
		return err
	}, func(next *snapshot, draft *abswitch.Draft) error {
		had := len(in.fresh)
		if err := in.sort(next.state); err != nil {
			return err
		} else if len(in.fresh) != had {
			return fault.Conflict.Errorf("a batch with the same key came meanwhile; try again")
		} else if len(in.fresh)+len(in.outgoing) == 0 {
			return errUnchanged
		}
		return in.commit(ctx, next, draft)
	})
}

func (in *ingest) chooseColumns(st *state) error {
	if log, _ := st.log(in.Log); log != nil {
		in.outline = log.Log
	}
	own := &in.outline
	own.Name, own.Fields, own.Untyped = cmp.Or(own.Name, in.Log), slices.Clone(own.Fields), slices.Clone(own.Untyped)
	id, time, err := in.Table.ChooseEventColumns(in.ID, in.Time, own.ID, own.Time)
	switch {
	case err != nil:
		return err
	case time == "" && !in.Live && own.Time != "":
		return fault.Invalid.Errorf("the input has no column %s, which is the time in %s; name its own with --time", own.Time, own.Name)
	case time == "" && !in.Live:
		return fault.Invalid.Errorf("which column is the event's time? Name it with --time")
	case id == "" && own.ID != "" && !in.Live:
		return fault.Invalid.Errorf("the input has no column %s, which is the user in %s; name its own with --id", own.ID, own.Name)
	}
	in.ID, in.Time, own.ID, own.Time = id, time, cmp.Or(own.ID, id), cmp.Or(own.Time, time, "time")
	_, err = widenLog(own, column.Field{Name: own.Time, Type: column.Type{Kind: column.Timestamp}}, true, 0)
	return cmp.Or(err, in.refuseShadows(st))
}

// refuseShadows keeps a new column from taking a name by which a view means the event's time or a user's tag.
func (in *ingest) refuseShadows(st *state) error {
	for _, f := range in.Table.Fields {
		name := column.Fold(f.Name)
		if name != "time" && !strings.HasPrefix(name, "user.") || f.Name == in.Time ||
			slices.ContainsFunc(in.outline.Fields, func(own column.Field) bool { return column.Fold(own.Name) == name }) {
			continue
		}
		for _, view := range st.defined {
			if definition, err := views.Parse(view.Definition); err == nil && definition.Mentions(in.Log, name) {
				return fault.Conflict.Errorf("the new column %s would change what view %s means by that name; rename or exclude it. Nothing changed", f.Name, view.Name)
			}
		}
	}
	return nil
}

// sort tells new batches from repeated and changed ones.
func (in *ingest) sort(st *state) error {
	log, _ := st.log(in.Log)
	log = cmp.Or(log, new(eventLog))
	saved, err := st.savedReceipts(log)
	if err != nil {
		return err
	}
	earlier, seen := in.fresh, map[int64]bool{}
	in.fresh, in.outgoing, in.report.Batches, in.report.Repeated = map[int64]*events.Receipt{}, nil, []string{}, 0
	for _, batch := range in.Batches {
		key := events.KeyOf(batch.Key)
		if seen[key] {
			continue
		}
		seen[key] = true
		old, known := saved[key]
		if at := slices.IndexFunc(log.recent, func(r events.Receipt) bool { return r.Key == key }); at >= 0 {
			old, known = log.recent[at], true
		}
		switch {
		case known && old.Digest == batch.Digest:
			in.report.Repeated++
			continue
		case known && !in.Replace:
			return fault.Conflict.Errorf("%s has the batch %q with other content; swap it with --replace, or give this one a key of its own. Nothing changed", log.Name, batch.Key)
		case known:
			in.outgoing = append(in.outgoing, old)
		}
		in.fresh[key] = cmp.Or(earlier[key], in.receipt(batch))
		if batch.Key != "" {
			in.report.Batches = append(in.report.Batches, batch.Key)
		}
	}
	for _, dir := range in.Directories {
		for key, old := range saved {
			if seen[key] || !strings.HasPrefix(old.Location, strings.TrimSuffix(dir, "/")+"/") {
				continue
			} else if !in.Replace {
				return fault.Conflict.Errorf("%s was ingested and is gone, so the files there now may have the same events under new names; "+
					"--replace removes the events of files that are gone. Nothing changed", old.Location)
			}
			in.outgoing, seen[key] = append(in.outgoing, old), true
		}
	}
	in.report.Replaced = len(in.outgoing)
	return nil
}

func (in *ingest) receipt(batch engine.Batch) *events.Receipt {
	receipt := &events.Receipt{Key: events.KeyOf(batch.Key), Digest: batch.Digest, FirstDay: math.MaxInt32, LastDay: math.MinInt32}
	if batch.Located {
		receipt.Location = batch.Key
	} else if in.Live {
		receipt.Live = in.engine.Now().Unix()
	}
	return receipt
}

// errRetyped starts an ingest again, because a new column has turned out to be text only in a later window.
var errRetyped = errors.New("a column has become text")

func (in *ingest) build(ctx context.Context, c *eventsChange) error {
	windows := in.Table.Windows(windowRows, func(origin int) bool { return in.fresh[events.KeyOf(in.Batches[origin].Key)] != nil })
	in.parts, in.users, in.report.Events, in.report.Anonymous, in.report.Skipped, in.report.Erased = nil, roaring.New(), 0, 0, 0, 0
	if len(windows) == 0 {
		return nil
	}
	arrivals := make([]int64, len(windows)+1)
	arrivals[0] = in.reserveArrivals()
	for i, window := range windows {
		arrivals[i+1] = arrivals[i] + int64(window.Rows)
	}
	built := make([][]*part, len(windows))
	err := parallel.Each(ctx, len(windows), func(_, i int) error {
		frame, ids, err := in.read(ctx, windows[i], c.state)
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
		in.mu.Lock()
		in.users.Or(users)
		err = declare(st.editLog(in.Log), &in.outline)
		in.mu.Unlock()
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
	in.outline.Arrivals = first + int64(in.Table.Rows)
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

// read returns a window's events that have a time, with their batches, and their IDs.
func (in *ingest) read(ctx context.Context, window loader.Window, st *state) (frame *events.Frame, ids *column.Cells, err error) {
	frame, ids = events.NewFrame(window.Rows), &column.Cells{Type: column.Type{Kind: column.Int}}
	reader := window.NewReader()
	if window.IDName() != "" {
		if err := reader.ReadIDs(ctx, ids); err != nil {
			return nil, nil, err
		}
	}
	for _, f := range window.Fields {
		if err := in.readColumn(ctx, reader, f, frame, st); err != nil {
			return nil, nil, err
		}
	}
	batches := &column.Cells{Type: events.Batch.Type, Keys: make([]int64, 0, window.Rows)}
	for _, stretch := range window.Stretches {
		key := events.KeyOf(in.Batches[stretch.Origin].Key)
		for range stretch.Rows {
			batches.Keys = append(batches.Keys, key)
		}
	}
	frame.Columns[events.Batch.Name] = batches
	times := frame.Cells(in.outline.Time)
	if len(times.Keys) == frame.Rows {
		return frame, ids, nil
	}
	timed, now := make([]bool, frame.Rows), &column.Cells{Type: column.Type{Kind: column.Timestamp}, Keys: slices.Repeat([]int64{in.engine.Now().UnixMicro()}, frame.Rows)}
	for i, time := range times.Keys {
		timed[times.Row(i)], now.Keys[times.Row(i)] = true, time
	}
	if frame.Columns[in.outline.Time] = now; in.Live {
		return frame, ids, nil
	} else if !in.Table.SkipsBadRows() {
		return nil, nil, fault.Invalid.Errorf("%s: the time (column %s) is blank; skip such rows with --skip-bad-rows", window.Where(slices.Index(timed, false)), in.Time)
	}
	frame.Columns[idColumn] = ids
	frame = frame.Where(func(row int) bool { return timed[row] })
	in.mu.Lock()
	defer in.mu.Unlock()
	in.report.Skipped += window.Rows - frame.Rows
	return frame, frame.Take(idColumn).Columns[idColumn], nil
}

func (in *ingest) readColumn(ctx context.Context, reader *loader.Reader, f *loader.Field, frame *events.Frame, st *state) error {
	field, cells := column.Field{Name: f.Name}, new(column.Cells)
	if f.Name == in.Time {
		field.Name = in.outline.Time
	}
	typeIn := func(log *abswitch.Log) column.Type {
		at := slices.IndexFunc(log.Fields, func(own column.Field) bool { return strings.EqualFold(own.Name, field.Name) })
		if at < 0 || slices.Contains(log.Untyped, log.Fields[at].Name) {
			return column.Type{}
		}
		return log.Fields[at].Type
	}
	var current column.Type
	if log, _ := st.log(in.Log); log != nil {
		current = typeIn(&log.Log)
	}
	isNew := current.Kind == 0
	in.mu.Lock()
	if known := typeIn(&in.outline); known.Kind == column.String {
		current = known
	}
	in.mu.Unlock()
	if err := reader.Read(ctx, f, current, cells); err != nil {
		return err
	}
	digits := wholeDigits(cells)
	in.mu.Lock()
	defer in.mu.Unlock()
	field.Type = cells.Type
	name, err := widenLog(&in.outline, field, len(cells.Keys) > 0 || cells.Type.Kind != column.String, digits)
	if err != nil && isNew && name != "" {
		at := slices.IndexFunc(in.outline.Fields, func(own column.Field) bool { return own.Name == name })
		in.outline.Fields[at].Type = column.Type{Kind: column.String, List: field.Type.List || in.outline.Fields[at].Type.List}
		return errRetyped
	} else if frame.Columns[name] != nil {
		return fault.Invalid.Errorf("%s is the time column of %s; rename or exclude the input's other column of that name", name, in.Log)
	}
	frame.Columns[name] = cells
	return err
}

// idColumn carries IDs in a frame, until they become ordinals.
const idColumn = "\x00id"

// place gives events their users and numbers, drops those of erased users, and counts the rest.
func (in *ingest) place(frame *events.Frame, ids *column.Cells, assignment *tagstore.Assignment, arrival int64) *events.Frame {
	rows := frame.Rows
	frame = frame.Placed(ids, assignment.Ordinals, arrival)
	times, batches, clock := frame.Cells(in.outline.Time).Keys, frame.Cells(events.Batch.Name).Keys, column.NewClock(in.engine.zone)
	in.mu.Lock()
	defer in.mu.Unlock()
	for from, to := 0, 0; from < len(times); from = to {
		for to < len(times) && batches[to] == batches[from] {
			to++
		}
		first, last := bits.MinMax(times[from:to])
		receipt := in.fresh[batches[from]]
		receipt.FirstDay, receipt.LastDay = min(receipt.FirstDay, clock.Date(first)), max(receipt.LastDay, clock.Date(last))
	}
	in.report.Events, in.report.Erased = in.report.Events+frame.Rows, in.report.Erased+rows-frame.Rows
	in.report.Anonymous += frame.Rows - len(frame.Cells(aggregate.User.Of.Name).Keys)
	return frame
}

func (in *ingest) commit(ctx context.Context, next *snapshot, draft *abswitch.Draft) error {
	log := next.editLog(in.Log)
	if err := cmp.Or(declare(log, &in.outline), next.editReceipts(log)); err != nil {
		return err
	} else if _, err := next.partMaker(log); err != nil {
		return err
	}
	if len(in.outgoing) > 0 {
		if _, err := next.deleteBatches(ctx, log, draft, in.outgoing); err != nil {
			return err
		}
	}
	for key, receipt := range in.fresh {
		if key != events.KeyOf("") {
			log.receipts[key] = *receipt
		}
	}
	log.parts, log.Arrivals = append(log.parts, in.parts...), max(log.Arrivals, in.outline.Arrivals)
	log.addUsers(in.users)
	return nil
}
