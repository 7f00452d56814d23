package embedded

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"profiled/abswitch"
	"profiled/views"
	"profiled/wire"
)

// scope is the logs and lookup tables as they are now.
func (s *snapshot) scope() *views.Scope {
	scope := &views.Scope{Lookups: s.lookups, Tags: s.schema, Days: s.days, Now: s.engine.Now(), Zone: s.engine.zone}
	scope.IntegerIDs = func() (bool, error) {
		dictionary, err := s.dictionary()
		return err == nil && dictionary.Integers(), err
	}
	for _, log := range s.logs {
		scope.Logs = append(scope.Logs, &log.Log)
	}
	return scope
}

func (s *snapshot) days(name, view string) (days []views.Day) {
	log, _ := s.log(name)
	for _, p := range log.parts {
		days = append(days, views.Day{Day: p.Day, Events: p.File != "", Cells: p.Views[view].File != ""})
	}
	return days
}

func (s *snapshot) liveView(i int) (*views.Live, error) {
	known, ok := s.compiled.Load(i)
	if !ok {
		known, _ = s.compiled.LoadOrStore(i, s.scope().Compile(s.defined[i]))
	}
	return known.(*views.Live), known.(*views.Live).Problem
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
	compiled, err := abswitch.Derive(s.pin, schemaKey(key), func() (all []*views.Live, _ error) {
		for _, view := range s.defined {
			all = append(all, s.scope().Compile(view))
		}
		return all, nil
	})
	for i, view := range compiled {
		s.compiled.Store(i, view)
	}
	return err
}

// ApplyView implements engine.Engine.
func (e *Engine) ApplyView(ctx context.Context, request wire.ApplyRequest) (*wire.View, error) {
	now := e.Now()
	return e.putView(ctx, request.DryRun, func(s *snapshot) (abswitch.View, error) {
		var old *views.Live
		if at, _ := s.findView(request.Name); at >= 0 {
			old, _ = s.liveView(at)
		}
		scope := s.scope()
		scope.Now = now
		return scope.Define(request, old)
	})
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
		view, _ := s.liveView(i)
		described := view.Describe(s.engine.zone)
		for _, log := range s.logs {
			for _, p := range log.parts {
				described.Cells += p.Views[stored.Name].Rows
			}
		}
		all = append(all, described)
	}
	return all
}
