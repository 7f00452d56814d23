package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"profiled/abswitch"
	"profiled/column"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/views"
	"profiled/wire"
)

// liveView is a stored view, checked against the logs as they are. View is nil if that fails.
type liveView struct {
	*views.View
	stored  abswitch.View
	logs    []string
	keep    int
	problem error
}

func (v *liveView) fedBy(log string) bool {
	return slices.ContainsFunc(v.logs, func(name string) bool { return strings.EqualFold(name, log) })
}

func (s *snapshot) liveView(i int) (*liveView, error) {
	known, ok := s.compiled.Load(i)
	if !ok {
		known, _ = s.compiled.LoadOrStore(i, s.compile(s.defined[i]))
	}
	return known.(*liveView), known.(*liveView).problem
}

type schemaKey string

// reuseViews takes the compiled views of an earlier snapshot with the same columns, for a live batch. They can build
// parts, but not check queries.
func (s *snapshot) reuseViews() error {
	var key []byte
	for _, log := range s.logs {
		key = fmt.Appendf(key, "%q %q %#v", log.Name, log.ID, log.Fields)
	}
	for i := 0; s.patched != nil && i < len(s.fields); i++ {
		if s.patched[s.fields[i].Name] != nil {
			key = fmt.Appendf(key, "%#v", s.fields[i])
		}
	}
	compiled, err := abswitch.Derive(s.pin, schemaKey(key), func() (all []*liveView, _ error) {
		for _, view := range s.defined {
			all = append(all, s.compile(view))
		}
		return all, nil
	})
	for i, view := range compiled {
		s.compiled.Store(i, view)
	}
	return err
}

func (s *snapshot) compile(stored abswitch.View) *liveView {
	v := &liveView{stored: stored}
	definition, err := views.Parse(stored.Definition)
	if v.problem = err; err == nil {
		v.logs = definition.LogNames()
		v.keep, _ = views.KeepDays(definition.Keep)
		// No load of tags may break a view: its logs could take no events, not even those in the write-ahead log.
		for _, firm := range []bool{false, true} {
			if v.View, v.problem = views.Compile(definition, func(name string) (*expr.Log, error) { return s.logFor(name, stored.Stamps, firm) }); v.problem == nil {
				break
			}
		}
	}
	return v
}

// ApplyView implements engine.Engine.
func (e *Engine) ApplyView(ctx context.Context, request wire.ApplyRequest) (*wire.View, error) {
	now := e.Now()
	return e.putView(ctx, request.DryRun, func(s *snapshot) (abswitch.View, error) {
		view := s.compile(abswitch.View{Name: request.Name, Definition: request.Definition, Applied: now, Known: map[string]int64{}})
		if view.problem != nil {
			return view.stored, fault.Invalid.Errorf("%s", view.problem.Error()) // a position would be in another text
		} else if view.Name != "" && !strings.EqualFold(view.Name, request.Name) {
			return view.stored, fault.Invalid.Errorf("the definition is named %s, not %s", view.Name, request.Name)
		}
		for _, feed := range view.Feeds {
			for _, stamp := range feed.Stamps {
				view.stored.Stamps = append(view.stored.Stamps, stamp.Of)
			}
		}
		var had *views.View
		if at, _ := s.findView(request.Name); at >= 0 {
			old, _ := s.liveView(at)
			if err := s.succeed(old, view); err != nil {
				return view.stored, err
			}
			had = old.View
		}
		s.noteUnknown(had, view)
		return view.stored, nil
	})
}

// succeed gives a view what it inherits from its last definition: mostly, the days whose events have expired.
func (s *snapshot) succeed(old, view *liveView) error {
	stored := &view.stored
	stored.Name, stored.Refreshes = old.stored.Name, old.stored.Refreshes
	maps.Copy(stored.Known, old.stored.Known)
	for i, stamp := range stored.Stamps {
		if at := slices.IndexFunc(old.stored.Stamps, func(f column.Field) bool { return f.Name == stamp.Name }); at >= 0 {
			stored.Stamps[i] = old.stored.Stamps[at]
		}
	}
	var cellsOnlyBefore int64
	for _, feed := range view.Feeds {
		if log, _ := s.log(feed.Log.Name); slices.ContainsFunc(log.parts, func(p *part) bool { return p.File == "" && p.Views[stored.Name].File != "" }) {
			cellsOnlyBefore = max(cellsOnlyBefore, log.ExpiredBefore)
		}
	}
	if cellsOnlyBefore != 0 && old.problem == nil && view.Grain < old.Grain {
		return fault.Conflict.Errorf("the events before %s have expired, so their buckets cannot be made finer; define a view with another name", dayText(cellsOnlyBefore))
	}
	return nil
}

// noteUnknown gives a first day to each new metric whose log has lost days that the view has, from cells or from another log.
func (s *snapshot) noteUnknown(old *views.View, view *liveView) {
	hasBefore := func(day int64) bool {
		return slices.ContainsFunc(view.Feeds, func(feed *views.Feed) bool {
			log, _ := s.log(feed.Log.Name)
			return slices.ContainsFunc(log.parts, func(p *part) bool { return p.Day < day && (p.File != "" || p.Views[view.stored.Name].File != "") })
		})
	}
	for _, m := range view.Metrics {
		if old != nil && slices.ContainsFunc(old.Metrics, func(had *views.Metric) bool { return had.Signature == m.Signature }) {
			continue
		}
		for _, log := range s.logs {
			if m.FedBy(log.Name) && log.ExpiredBefore != 0 && hasBefore(log.ExpiredBefore) {
				view.stored.Known[m.Signature] = max(view.stored.Known[m.Signature], log.ExpiredBefore)
			}
		}
	}
}

// RefreshView implements engine.Engine.
func (e *Engine) RefreshView(ctx context.Context, name string) (*wire.View, error) {
	return e.putView(ctx, false, func(s *snapshot) (view abswitch.View, err error) {
		at, err := s.findView(name)
		if err == nil {
			view = s.defined[at]
			view.Refreshes++
		}
		return view, err
	})
}

// putView builds a view beside the live one, and switches.
func (e *Engine) putView(ctx context.Context, dryRun bool, define func(*snapshot) (abswitch.View, error)) (described *wire.View, err error) {
	put := func(s *snapshot) error {
		view, err := define(s)
		if err != nil {
			return err
		}
		at, _ := s.findView(view.Name)
		if s.defined = slices.Clone(s.defined); at < 0 {
			at, s.defined = len(s.defined), append(s.defined, view)
		}
		s.defined[at] = view
		s.compiled.Clear()
		s.expire() // so that no day is built only to be dropped
		described = new(s.Views()[at])
		return nil
	}
	err = e.changeEvents(ctx, func(c *eventsChange) error {
		if err := put(c.snapshot); err != nil {
			return err
		} else if dryRun {
			return errUnchanged
		}
		return c.completeAll(ctx, c)
	}, func(next *snapshot, _ *abswitch.Draft) error { return put(next) })
	if errors.Is(err, errUnchanged) {
		return described, nil
	} else if err != nil {
		return nil, err
	}
	s, err := e.Snapshot("")
	if err != nil {
		return nil, err
	}
	defer s.Release()
	for _, view := range s.Views() {
		if view.Name == described.Name {
			described = &view
		}
	}
	return described, nil
}

// DropView implements engine.Engine.
func (e *Engine) DropView(ctx context.Context, name string) error {
	return e.changeEvents(ctx, nil, func(next *snapshot, _ *abswitch.Draft) error {
		at, err := next.findView(name)
		if err == nil {
			next.defined = slices.Delete(slices.Clone(next.defined), at, at+1)
		}
		return err
	})
}

func (s *snapshot) Views() []wire.View {
	all := []wire.View{}
	for i, stored := range s.defined {
		view, err := s.liveView(i)
		described := wire.View{Name: stored.Name, Definition: stored.Definition, Applied: stored.Applied.In(s.engine.zone), Logs: view.logs,
			Dimensions: []wire.Column{}, Metrics: []wire.Metric{}, Grains: []string{}}
		for _, log := range s.logs {
			for _, p := range log.parts {
				described.Cells += p.Views[stored.Name].Rows
			}
		}
		if err != nil {
			described.Problem = err.Error()
		} else {
			describeView(view.View, &described)
		}
		all = append(all, described)
	}
	return all
}

func describeView(view *views.View, described *wire.View) {
	described.Bucket, described.Keep = cmp.Or(view.Bucket, "day"), view.Keep
	var dimensions, metrics []column.Field
	for _, d := range view.Dimensions {
		dimensions = append(dimensions, column.Field{Name: d.Name, Type: d.Field.Type()})
	}
	for _, m := range view.Metrics {
		metrics = append(metrics, column.Field{Name: m.Name, Type: m.T})
	}
	described.Dimensions = describeColumns(dimensions)
	for _, metric := range describeColumns(append(metrics, view.DerivedFields...)) {
		described.Metrics = append(described.Metrics, wire.Metric{Column: metric, Users: view.SelectsUsers(metric.Name)})
	}
	for grain := view.Grain; grain <= expr.Year; grain++ {
		described.Grains = append(described.Grains, strings.ToLower(grain.String()))
	}
}
