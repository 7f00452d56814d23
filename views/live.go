package views

import (
	"maps"
	"slices"
	"strings"

	"profiled/abswitch"
	"profiled/column"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/wire"
)

// Live is a stored view, checked against the logs as they are. View is nil if that fails.
type Live struct {
	*View
	Stored abswitch.View
	logs   []string
	// KeptDays is 0 for ever.
	KeptDays int
	Problem  error
}

// FedBy reports whether the definition names a log.
func (v *Live) FedBy(log string) bool {
	return slices.ContainsFunc(v.logs, func(name string) bool { return strings.EqualFold(name, log) })
}

// Compile checks a stored view.
func (s *Scope) Compile(stored abswitch.View) *Live {
	v := &Live{Stored: stored}
	definition, err := Parse(stored.Definition)
	if v.Problem = err; err == nil {
		v.logs = definition.LogNames()
		v.KeptDays, _ = KeepDays(definition.Keep)
		// No load of tags may break a view: its logs could take no events, not even those in the write-ahead log.
		for _, firm := range []bool{false, true} {
			if v.View, v.Problem = Compile(definition, func(name string) (*expr.Log, error) { return s.logFor(name, stored.Stamps, firm) }); v.Problem == nil {
				break
			}
		}
	}
	return v
}

// Define checks a request to apply a view. The old one with its name is nil if there is none.
func (s *Scope) Define(request wire.ApplyRequest, old *Live) (abswitch.View, error) {
	view := s.Compile(abswitch.View{Name: request.Name, Definition: request.Definition, Applied: s.Now, Known: map[string]int64{}})
	if view.Problem != nil {
		return view.Stored, fault.Invalid.Errorf("%s", view.Problem.Error()) // a position would be in another text
	} else if view.Name != "" && !strings.EqualFold(view.Name, request.Name) {
		return view.Stored, fault.Invalid.Errorf("the definition is named %s, not %s", view.Name, request.Name)
	}
	for _, feed := range view.Feeds {
		for _, stamp := range feed.Stamps {
			view.Stored.Stamps = append(view.Stored.Stamps, stamp.Of)
		}
	}
	var had *View
	if old != nil {
		if err := s.succeed(old, view); err != nil {
			return view.Stored, err
		}
		had = old.View
	}
	s.noteUnknown(had, view)
	return view.Stored, nil
}

// succeed gives a view what it inherits from its last definition: mostly, the days whose events have expired.
func (s *Scope) succeed(old, view *Live) error {
	stored := &view.Stored
	stored.Name, stored.Refreshes = old.Stored.Name, old.Stored.Refreshes
	maps.Copy(stored.Known, old.Stored.Known)
	for i, stamp := range stored.Stamps {
		if at := slices.IndexFunc(old.Stored.Stamps, func(f column.Field) bool { return f.Name == stamp.Name }); at >= 0 {
			stored.Stamps[i] = old.Stored.Stamps[at]
		}
	}
	var cellsOnlyBefore int64
	for _, feed := range view.Feeds {
		if log, _ := s.FindLog(feed.Log.Name); slices.ContainsFunc(s.Days(log.Name, stored.Name), func(d Day) bool { return !d.Events && d.Cells }) {
			cellsOnlyBefore = max(cellsOnlyBefore, log.ExpiredBefore)
		}
	}
	if cellsOnlyBefore != 0 && old.Problem == nil && view.Grain < old.Grain {
		return fault.Conflict.Errorf("the events before %s have expired, so their buckets cannot be made finer; define a view with another name", DayText(cellsOnlyBefore))
	}
	return nil
}

// noteUnknown gives a first day to each new metric whose log has lost days that the view has, from cells or from another log.
func (s *Scope) noteUnknown(old *View, view *Live) {
	hasBefore := func(day int64) bool {
		return slices.ContainsFunc(view.Feeds, func(feed *Feed) bool {
			return slices.ContainsFunc(s.Days(feed.Log.Name, view.Stored.Name), func(d Day) bool { return d.Day < day && (d.Events || d.Cells) })
		})
	}
	for _, m := range view.Metrics {
		if old != nil && slices.ContainsFunc(old.Metrics, func(had *Metric) bool { return had.Signature == m.Signature }) {
			continue
		}
		for _, log := range s.Logs {
			if m.FedBy(log.Name) && log.ExpiredBefore != 0 && hasBefore(log.ExpiredBefore) {
				view.Stored.Known[m.Signature] = max(view.Stored.Known[m.Signature], log.ExpiredBefore)
			}
		}
	}
}

// Broken refuses a change of a log that a view with a Problem reads.
func (v *Live) Broken() error {
	return fault.Conflict.Errorf("view %s would not work (%s); change or drop it first. Nothing changed", v.Stored.Name, v.Problem.Error())
}

// Needs refuses to drop a log that feeds the view.
func (v *Live) Needs(log string) error {
	if !v.FedBy(log) {
		return nil
	}
	return fault.Conflict.Errorf("%s feeds the view %s; change or drop that first", log, v.Stored.Name)
}
