package systemtest

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"profiled/internal/model"
	"profiled/internal/vfs"
	"profiled/wire"
)

// flat has the users numbered from first on, who all have one value in each tag.
func flat(first, users int, value int64, tags ...string) *model.Table {
	table := &model.Table{IDs: model.IDs(model.DenseIDs, first, users)}
	for _, name := range tags {
		cells := slices.Repeat([][]model.Value{{model.Number(value)}}, users)
		table.Tags = append(table.Tags, &model.Tag{Name: name, Kind: model.Int, Cells: cells})
	}
	return table
}

func (s *server) wantCount(expr string, want int) {
	s.t.Helper()
	s.wantCountAt("", expr, want)
}

func (s *server) wantCountAt(generation, expr string, want int) {
	s.t.Helper()
	reply := call(s, wire.Count, wire.CountRequest{Crowd: wire.Crowd{Expr: expr, At: wire.At{Generation: generation}}})
	if reply.Count != want || generation != "" && reply.Generation != generation {
		s.t.Errorf("%s: counted %d in %s, want %d", expr, reply.Count, reply.Generation, want)
	}
}

// wantGenerations takes them newest first, each as "02.1 live": its name without year and month, and its state.
func (s *server) wantGenerations(want ...string) {
	s.t.Helper()
	var got []string
	for _, g := range call(s, wire.Generations, wire.Nothing{}).Generations {
		got = append(got, strings.TrimPrefix(g.Name, "2027-01-")+" "+g.State)
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("the generations are %q, want %q", got, want)
	}
}

func (s *server) tryCount(expr string) error {
	_, err := s.Count(s.t.Context(), expr)
	return err
}

func TestStagedLoadsSwitchInAtOnce(t *testing.T) {
	s := start(t, vfs.NewMemory(), newYear)
	s.load(flat(0, 100, 1, "a", "b", "c"), wire.LoadRequest{})
	s.load(flat(0, 110, 2, "a"), wire.LoadRequest{Stage: true})
	s.load(flat(0, 100, 2, "b"), wire.LoadRequest{Stage: true})
	s.load(flat(0, 10, 3, "b"), wire.LoadRequest{Stage: true, Merge: true})
	call(s, wire.Drop, wire.DropRequest{Tags: []string{"C"}, Stage: true})
	s.wantGenerations("02.2 staged", "02.1 live")
	s.wantCount("TRUE", 100)
	s.wantCount("a = 1 AND b = 1 AND c = 1", 100)
	s.wantCountAt("2027-01-02.2", "a = 2 AND b = 2", 90)

	s.load(flat(0, 100, 7, "d"), wire.LoadRequest{})
	call(s, wire.Switch, wire.SwitchRequest{})
	s.wantCount("TRUE", 110)
	s.wantCount("a = 2 AND b = 3 AND d = 7", 10)
	refused(t, s.tryCount("c = 1"), http.StatusBadRequest, "unknown tag c")

	call(s, wire.Rollback, wire.Nothing{})
	s.wantCount("a = 1 AND c = 1 AND d = 7", 100)
	refused(t, try(s, wire.User, wire.UserRequest{ID: "110"}), http.StatusNotFound)
	call(s, wire.Switch, wire.SwitchRequest{Generation: "2027-01-02.2"})
	s.wantCount("a = 2", 110)
}

func TestSwitchDoesNotUndoALaterLoad(t *testing.T) {
	s := start(t, vfs.NewMemory(), newYear)
	s.load(flat(0, 100, 1, "a"), wire.LoadRequest{})
	s.load(flat(0, 100, 2, "a"), wire.LoadRequest{Stage: true})
	s.load(flat(0, 100, 3, "a"), wire.LoadRequest{})
	refused(t, try(s, wire.Switch, wire.SwitchRequest{}), http.StatusConflict, "a changed", "--force")
	s.wantCount("a = 3", 100)
	call(s, wire.Switch, wire.SwitchRequest{Force: true})
	s.wantCount("a = 2", 100)
}

func TestSwitchDoesNotBringBackWhatARollbackRemoved(t *testing.T) {
	s := start(t, vfs.NewMemory(), newYear)
	s.load(flat(0, 100, 1, "a"), wire.LoadRequest{})
	s.load(flat(0, 100, 2, "a"), wire.LoadRequest{})
	s.load(flat(0, 10, 3, "a"), wire.LoadRequest{Stage: true, Merge: true})
	call(s, wire.Rollback, wire.Nothing{})
	refused(t, try(s, wire.Switch, wire.SwitchRequest{}), http.StatusConflict, "a changed")
}

func TestDiscardAndDropFreeTheirFiles(t *testing.T) {
	dir := vfs.NewMemory()
	s := start(t, dir, newYear)
	refused(t, try(s, wire.Rollback, wire.Nothing{}), http.StatusConflict, "no earlier")
	refused(t, try(s, wire.Discard, wire.Nothing{}), http.StatusConflict, "nothing is staged")
	refused(t, try(s, wire.Switch, wire.SwitchRequest{}), http.StatusConflict, "nothing is staged")
	s.load(flat(0, 100, 1, "age", "b"), wire.LoadRequest{})
	s.load(flat(0, 100, 2, "age"), wire.LoadRequest{Stage: true})
	call(s, wire.Discard, wire.Nothing{})
	refused(t, try(s, wire.Switch, wire.SwitchRequest{Generation: "2027-01-02.2"}), http.StatusNotFound, "2027-01-02.1")
	refused(t, try(s, wire.Drop, wire.DropRequest{Tags: []string{"b", "agee"}}), http.StatusNotFound, "did you mean age")
	s.wantCount("age = 1 AND b = 1", 100)

	call(s, wire.Drop, wire.DropRequest{Tags: []string{"b"}})
	call(s, wire.Drop, wire.DropRequest{Tags: []string{"age"}})
	s.wantGenerations("02.4 live", "02.3 previous")
	s.wantCount("TRUE", 0)
	s.stop()
	if tags := filesOf(t, dir, ".tag"); len(tags) != 1 && !onClickHouse(t) {
		t.Errorf("the tag files are %q, want only that of age in the previous generation", tags)
	}
}

func filesOf(t *testing.T, dir vfs.Dir, suffix string) []string {
	names, err := dir.List()
	check(t, err)
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, suffix) })
}

func TestRetention(t *testing.T) {
	dir := vfs.NewMemory()
	var s *server
	loads := int64(0)
	day := func(n, times int) {
		if s != nil {
			s.stop()
		}
		s = start(t, dir, newYear.AddDate(0, 0, n-2))
		for range times {
			loads++
			s.load(flat(0, 10, loads, "a"), wire.LoadRequest{})
		}
	}
	day(2, 3)
	s.wantGenerations("02.3 live", "02.2 previous")
	day(3, 2)
	s.wantGenerations("03.2 live", "03.1 previous", "02.3 kept")
	day(6, 2)
	s.wantGenerations("06.2 live", "06.1 previous", "03.2 kept", "02.3 kept")
	s.wantCountAt("2027-01-02.3", "a = 3", 10)

	call(s, wire.Rollback, wire.Nothing{})
	day(7, 3)
	s.wantGenerations("07.3 live", "07.2 previous", "06.1 kept", "03.2 kept")
	refused(t, try(s, wire.Tags, wire.At{Generation: "2027-01-02.3"}), http.StatusNotFound, "2027-01-03.2")

	day(4, 1) // the clock was set back
	s.wantGenerations("07.4 live", "07.3 previous", "06.1 kept", "03.2 kept")
	for _, want := range []string{"a = 10", "a = 6", "a = 5"} {
		call(s, wire.Rollback, wire.Nothing{})
		s.wantCount(want, 10)
	}
	if s.stop(); len(filesOf(t, dir, ".tag")) != 4 && !onClickHouse(t) {
		t.Errorf("the tag files are %q, want 4", filesOf(t, dir, ".tag"))
	}
}

func TestSwitchingToAGenerationStagedDaysAgoKeepsTheDaysSince(t *testing.T) {
	s := start(t, vfs.NewMemory(), newYear)
	s.load(flat(0, 10, 1, "b"), wire.LoadRequest{Stage: true})
	for range 3 {
		s.ticks.Add(24 * 3600e9)
		s.load(flat(0, 10, 1, "a"), wire.LoadRequest{})
	}
	call(s, wire.Switch, wire.SwitchRequest{})
	s.wantGenerations("02.1 live", "05.1 previous", "04.1 kept", "03.1 kept")
	s.load(flat(0, 10, 2, "a"), wire.LoadRequest{})
	s.wantGenerations("05.2 live", "02.1 previous", "04.1 kept", "03.1 kept")
}

func TestLoadGuards(t *testing.T) {
	for name, c := range map[string]struct {
		table   *model.Table
		request wire.LoadRequest
		refusal []string
	}{
		"empty":                {flat(0, 0, 2, "a"), wire.LoadRequest{}, []string{"0 rows"}},
		"short":                {flat(0, 749, 2, "a"), wire.LoadRequest{}, []string{"749", "1,000", "75%"}},
		"short, staged":        {flat(0, 749, 2, "a"), wire.LoadRequest{Stage: true}, []string{"749"}},
		"short, replacing":     {flat(0, 749, 2, "a"), wire.LoadRequest{Replace: true}, []string{"749"}},
		"three quarters":       {flat(0, 750, 2, "a"), wire.LoadRequest{}, nil},
		"short, but allowed":   {flat(0, 100, 2, "a"), wire.LoadRequest{MinRows: new(0.0)}, nil},
		"short of a high mark": {flat(0, 900, 2, "a"), wire.LoadRequest{MinRows: new(0.95)}, []string{"900", "95%"}},
		"small merge":          {flat(0, 1, 2, "a"), wire.LoadRequest{Merge: true}, nil},
		"small new tag":        {flat(0, 1, 2, "b"), wire.LoadRequest{}, nil},
		"other users":          {flat(990, 1000, 2, "b"), wire.LoadRequest{}, []string{"only 10 of its 1,000"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := vfs.NewMemory()
			s := start(t, dir, newYear)
			s.load(flat(0, 1000, 1, "a"), wire.LoadRequest{})
			if before := filesOf(t, dir, ""); c.refusal != nil {
				refused(t, s.tryLoad(c.table, c.request), http.StatusConflict, append(c.refusal, "--force")...)
				s.wantGenerations("02.1 live")
				if after := filesOf(t, dir, ""); !slices.Equal(before, after) {
					t.Errorf("the files were %q and are %q", before, after)
				}
				c.request.Force = true
			}
			s.wantCountAt(s.load(c.table, c.request).Generation, c.table.Tags[0].Name+" = 2", len(c.table.IDs))
		})
	}
}

func TestRepeatedUsers(t *testing.T) {
	for _, style := range idStyles {
		s, table := start(t, vfs.NewMemory(), newYear), flat(0, 900, 1, "a")
		table.IDs = slices.Repeat(model.IDs(style, 0, 300), 3)
		if report := s.load(table, wire.LoadRequest{}); report.Users != 300 || report.Duplicates != 600 {
			t.Errorf("%s IDs: %d users and %d duplicates, want 300 and 600", style, report.Users, report.Duplicates)
		}
		table.Tags[0].Cells[899] = []model.Value{model.Number(2)}
		refused(t, s.tryLoad(table, wire.LoadRequest{}), http.StatusBadRequest, "a is 1", "but 2", "--on-duplicate")
		s.load(table, wire.LoadRequest{Input: wire.Input{OnDuplicate: "last"}})
		s.wantCount("a = 1", 299)
		s.load(table, wire.LoadRequest{Input: wire.Input{OnDuplicate: "first"}})
		s.wantCount("a = 1", 300)
	}
}
