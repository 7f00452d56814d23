package systemtest

import (
	"bytes"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"profiled/internal/vfs"
	"profiled/wire"
)

// state is all that users can see of a store: each kept generation, with every user's values.
func (s *server) state() string {
	var out bytes.Buffer
	for _, g := range call(s, wire.Generations, wire.Nothing{}).Generations {
		fmt.Fprintln(&out, g.Name, g.State, g.Total)
		_, err := s.Export(s.t.Context(), wire.ExportRequest{Crowd: wire.Crowd{Expr: "TRUE", At: wire.At{Generation: g.Name}}, Columns: []string{"*"}}, &out)
		check(s.t, err)
	}
	return out.String()
}

// Every change to the disk fails in turn: once, as with a passing I/O error, or with all later ones, as in a power cut.
func TestFailureAtEveryStepLeavesOldOrNew(t *testing.T) {
	t.Parallel()
	base := vfs.NewMemory()
	s := start(t, base, newYear)
	s.load(flat(0, 4, 1, "a", "b"), wire.LoadRequest{})
	s.load(flat(0, 4, 2, "a"), wire.LoadRequest{})
	s.load(flat(0, 5, 3, "c"), wire.LoadRequest{Stage: true})
	old := s.state()
	s.stop()

	loading := func(request wire.LoadRequest) func(*server) error {
		request = from(t, flat(2, 12, 4, "a", "d"), request) // enough new users to rewrite the dictionary
		return func(s *server) error { _, err := s.Load(s.t.Context(), request); return err }
	}
	for name, change := range map[string]func(*server) error{
		"load":     loading(wire.LoadRequest{}),
		"merge":    loading(wire.LoadRequest{Merge: true}),
		"stage":    loading(wire.LoadRequest{Stage: true}),
		"switch":   func(s *server) error { return try(s, wire.Switch, wire.SwitchRequest{}) },
		"rollback": func(s *server) error { return try(s, wire.Rollback, wire.Nothing{}) },
		"discard":  func(s *server) error { return try(s, wire.Discard, wire.Nothing{}) },
	} {
		t.Run(name, func(t *testing.T) {
			clean := start(t, base.Crash(true), newYear.Add(1e9))
			check(t, change(clean))
			c := crashCase{base, change, old, clean.state()}
			if c.old == c.new {
				t.Fatal("the change changes nothing")
			}
			step := 1
			for c.run(t, step, false) && c.run(t, step, true) {
				step++
			}
			if step < 6 {
				t.Errorf("the change took only %d steps", step-1)
			}
		})
	}
}

type crashCase struct {
	base     *vfs.Memory
	change   func(*server) error
	old, new string
}

// run fails one step of the change, and reports whether it had that many.
func (c crashCase) run(t *testing.T, failing int, lasting bool) bool {
	dir := c.base.Crash(true)
	s := start(t, dir, newYear.Add(1e9))
	var steps atomic.Int64
	dir.Before = func(string, string) error {
		if step := int(steps.Add(1)); step == failing || lasting && step > failing {
			return errors.New("the disk failed")
		}
		return nil
	}
	err, serving := c.change(s), c.new
	if err != nil {
		serving = c.old
	}
	if got := s.state(); got != serving {
		t.Fatalf("step %d failed, and the change gave %v. The server has\n%s\nwant\n%s", failing, err, got, serving)
	}
	s.stop()
	for _, keepNames := range []bool{false, true} {
		disk := dir.Crash(keepNames)
		after := start(t, disk, newYear.Add(2e9))
		got := after.state()
		if undecided := err != nil && lasting; got != serving && (!undecided || got != c.new) {
			t.Fatalf("step %d failed, and the change gave %v. After a restart the store has\n%s\nwant\n%s", failing, err, got, serving)
		}
		if got == c.old {
			if before, now := filesOf(t, c.base, ".tag"), filesOf(t, disk, ".tag"); len(now) != len(before) {
				t.Errorf("step %d failed: the tag files were %q, and after a restart are %q", failing, before, now)
			}
			if check(t, c.change(after)); after.state() != c.new {
				t.Fatalf("step %d failed, and trying again gives\n%s\nwant\n%s", failing, after.state(), c.new)
			}
		}
		after.stop()
	}
	return int(steps.Load()) >= failing
}
