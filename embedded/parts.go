package embedded

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"profiled/abswitch"
	"profiled/column"
	"profiled/events"
	"profiled/internal/fault"
	"profiled/views"
)

// feeding is a view that a log feeds.
type feeding struct {
	*views.Live
	feed *views.Feed
}

// partMaker builds the parts of one log, with its views' cells. Each call runs on one core, under a guard.
type partMaker struct {
	*snapshot
	log   *eventLog
	views []feeding
}

func (s *snapshot) partMaker(log *eventLog) (*partMaker, error) {
	m := &partMaker{snapshot: s, log: log}
	for i := range s.defined {
		view, err := s.liveView(i)
		if !view.FedBy(log.Name) {
			continue
		} else if err != nil {
			return nil, view.Broken()
		}
		m.views = append(m.views, feeding{view, view.Feed(log.Name)})
	}
	return m, nil
}

// stamp adds to a frame the stamps that it lacks.
func (m *partMaker) stamp(frame *events.Frame, of []feeding, stored func(name string) *column.Cells) (err error) {
	for _, view := range of {
		for _, field := range view.feed.Stamps {
			if name := stampName(view.Stored.Name, field); frame.Columns[name] == nil {
				if frame.Columns[name], err = m.derive(field, frame.Rows, stored); err != nil {
					return fault.Invalid.Errorf("view %s, %s: %w", view.Stored.Name, field.Of.Name, err)
				}
			}
		}
	}
	return nil
}

// make uses up a frame of events, and returns a part in memory for each of its days.
func (m *partMaker) make(ctx context.Context, frame *events.Frame) (parts []*part, err error) {
	for day, own := range frame.ByDay(m.log.Time, column.NewClock(m.engine.zone)) {
		if err := m.stamp(own, m.views, own.Cells); err != nil {
			return nil, err
		}
		p := (&part{Part: abswitch.Part{Day: day, Rows: own.Rows, Latest: slices.Max(own.Columns[m.log.Time].Keys)}}).edited()
		stamps := map[string]*events.Frame{}
		for _, view := range m.views {
			stamps[view.Stored.Name] = own.Take(stampPrefix(view.Stored.Name))
		}
		if p.File, err = p.add("events", own, events.Tested); err != nil {
			return nil, err
		}
		for _, view := range m.views {
			if err := m.build(ctx, p, view, stamps[view.Stored.Name]); err != nil {
				return nil, err
			}
		}
		parts = append(parts, p)
	}
	return parts, nil
}

func (v feeding) expired(p *part) bool {
	return v.Stored.ExpiredBefore != 0 && p.Day < v.Stored.ExpiredBefore
}

// build gives a part that is being edited a view's cells.
func (m *partMaker) build(ctx context.Context, p *part, view feeding, stamps *events.Frame) (err error) {
	if view.expired(p) {
		return nil
	}
	name, cells := view.Stored.Name, abswitch.Cells{Signature: view.feed.Signature, Refreshes: view.Stored.Refreshes}
	if len(stamps.Columns) > 0 {
		if cells.Stamps, err = p.add("stamps", stamps, events.Tested); err != nil {
			return err
		}
	}
	p.Views[name] = cells
	frame, err := view.Build(ctx, view.feed, m.eventsTable(p, name))
	if err != nil {
		return fmt.Errorf("view %s: %w", name, err)
	}
	cells.Rows = frame.Rows
	cells.File, err = p.add("cells", frame, views.Indexed)
	p.Views[name] = cells
	return err
}

// complete returns a part with the cells of just the log's views, as they are now defined.
func (m *partMaker) complete(ctx context.Context, old *part) (*part, error) {
	p, changed := old.edited(), false
	maps.DeleteFunc(p.Views, func(name string, _ abswitch.Cells) bool {
		return !slices.ContainsFunc(m.views, func(v feeding) bool { return v.Stored.Name == name && !v.expired(p) })
	})
	for _, view := range m.views {
		cells := p.Views[view.Stored.Name]
		if p.File == "" || view.expired(p) || cells.Signature == view.feed.Signature && cells.Refreshes == view.Stored.Refreshes {
			continue
		}
		file, err := m.file(p, p.File)
		if err != nil {
			return nil, err
		}
		stamps := events.NewFrame(p.Rows)
		if cells.Stamps != "" && cells.Refreshes == view.Stored.Refreshes {
			had, err := m.file(p, cells.Stamps)
			if err != nil {
				return nil, err
			}
			for _, field := range view.feed.Stamps {
				if name := stampName(view.Stored.Name, field); had.Has(name) {
					stamps.Columns[name] = had.Cells(name)
				}
			}
		}
		if err := m.stamp(stamps, []feeding{view}, file.Cells); err != nil {
			return nil, err
		}
		if err := m.build(ctx, p, view, stamps); err != nil {
			return nil, err
		}
		changed = true
	}
	if !changed && len(p.Views) == len(old.Views) {
		return old, nil
	}
	return p, nil
}

// frame reads parts' events, with their stamps.
func (m *partMaker) frame(parts ...*part) (*events.Frame, error) {
	all := events.NewFrame(0)
	for _, p := range parts {
		frame, names := events.NewFrame(p.Rows), []string{p.File}
		for _, cells := range p.Views {
			names = append(names, cells.Stamps)
		}
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
			file, err := m.file(p, name)
			if err != nil {
				return nil, err
			}
			file.ReadInto(frame)
		}
		if len(parts) == 1 {
			return frame, nil
		} else if err := all.Append(frame, column.NewClock(m.engine.zone)); err != nil {
			return nil, err
		}
	}
	return all, nil
}
