package systemtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"profiled/internal/model"
	"profiled/internal/vfs"
	"profiled/wire"
)

// updatesOf takes updates as JSON, with commas between them.
func updatesOf(format string, args ...any) (request wire.UpdatesRequest) {
	if err := json.Unmarshal(fmt.Appendf(nil, "["+format+"]", args...), &request.Updates); err != nil {
		panic(err)
	}
	return request
}

func (s *server) update(format string, args ...any) *wire.UpdatesReply {
	s.t.Helper()
	return call(s, wire.Update, updatesOf(format, args...))
}

func (s *server) wantTag(id, tag, want string) {
	s.t.Helper()
	if got := string(call(s, wire.User, wire.UserRequest{ID: id}).Tags[tag]); got != want {
		s.t.Errorf("user %s has %s = %s, want %s", id, tag, got, want)
	}
}

func TestOptOutSurvivesTheMidnightSnapshot(t *testing.T) {
	dir, at := vfs.NewMemory(), func(hour int) time.Time { return time.Date(2027, 1, 2, hour, 0, 0, 0, time.UTC) }
	s := start(t, dir, at(1))
	s.load(flat(0, 10, 0, "opted_out"), wire.LoadRequest{})
	s.load(flat(0, 10, 0, "opted_out"), wire.LoadRequest{Stage: true})
	s.now = at(3)
	s.update(`{"id": 7, "set": {"opted_out": 1}}, {"id": 8, "set": {"opted_out": 1}, "time": "2027-01-01 23:00"}`)
	s.now = at(6)
	refused(t, try(s, wire.Switch, wire.SwitchRequest{Force: true}), http.StatusConflict, "opted_out", "--as-of")
	call(s, wire.Discard, wire.Nothing{})
	refused(t, s.tryLoad(flat(0, 10, 0, "opted_out"), wire.LoadRequest{}), http.StatusConflict, "--as-of")
	s.load(flat(0, 10, 0, "opted_out"), wire.LoadRequest{AsOf: "2027-01-02", Replace: true})
	s = start(t, dir.Crash(false), at(7))
	s.wantCount("opted_out = 1", 1)
	s.wantTag("7", "opted_out", "1")
	if reply := s.update(`{"id": 9, "set": {"opted_out": 1}, "time": "2027-01-01 23:30"}`); reply.Superseded != 1 {
		t.Errorf("an update from before the snapshot gave %+v", reply)
	}
	call(s, wire.Rollback, wire.Nothing{})
	s.wantCount("opted_out = 1", 3)
}

func TestBadUpdateChangesNothing(t *testing.T) {
	s := start(t, vfs.NewMemory(), newYear)
	s.load(flat(0, 3, 1, "a"), wire.LoadRequest{})
	before := s.state()
	for bad, word := range map[string]string{
		`"set": {"a": "x"}`: "type int", `"set": {"a": 1.5}`: "type int", `"set": {"a": {}}`: "type int", `"add": {"a": 1}`: "no list",
		`"unset": ["nope"]`: "unknown tag", `"set": {"a": 2}, "time": "2028-01-01"`: "future", `"set": {"": 1}`: "name", `"id": ""`: "blank",
	} {
		refused(t, try(s, wire.Update, updatesOf(`{"id": "new", "set": {"a": 5, "b": 1}}, {"id": 1, %s}`, bad)), http.StatusBadRequest, word, "Nothing changed")
	}
	if after := s.state(); after != before {
		t.Errorf("the store is now\n%s", after)
	}
}

func TestUpdatesKeepTheirValuesAsTypesChange(t *testing.T) {
	dir := vfs.NewMemory()
	s := start(t, dir, newYear)
	for _, value := range []string{`1`, `"x"`, `2`, `[3]`, `true`} {
		s.now = s.now.Add(time.Second)
		s.update(`{"id": 1, "set": {"again": %s}}`, value)
		s.wantTag("1", "again", value)
		s.now = s.now.Add(time.Second)
		call(s, wire.Drop, wire.DropRequest{Tags: []string{"again"}})
	}
	for _, update := range []string{`"add": {"prices": 1.5}`, `"add": {"prices": 0.15}`, `"add": {"prices": 7}`, `"add": {"prices": 1.5}`} {
		s.update(`{"id": 1, %s}`, update)
	}
	s.update(`{"id": 1, "set": {"n": 9000000000000000000}}`)
	s.update(`{"id": 2, "set": {"n": 0.25}}`)
	s.update(`{"id": 1, "set": {"long": 9007199254740993, "short": 1}}`)
	s.update(`{"id": 2, "set": {"short": 1e-30}}`)
	refused(t, try(s, wire.Update, updatesOf(`{"id": 2, "set": {"long": 1e-30}}`)), http.StatusConflict, "lose values")
	check(t, s.engine.Compact())
	for _, s := range []*server{s, start(t, dir.Crash(false), s.now)} {
		s.wantCount("short > 0", 2)
		s.wantTag("1", "prices", "[1.50,0.15,7.00]")
		s.wantCount("n IN (9000000000000000000, 0.25)", 2)
	}

	vast, _ := model.Decimal.Parse("99999999999999999999999999999999999999")
	wealth := &model.Tag{Name: "wealth", Kind: model.Decimal, Digits: 38, Cells: [][]model.Value{{vast}}}
	s.load(&model.Table{IDs: []string{"1"}, Tags: []*model.Tag{wealth}}, wire.LoadRequest{})
	refused(t, try(s, wire.Update, updatesOf(`{"id": 2, "set": {"wealth": 0.5}}`)), http.StatusBadRequest, "wealth")
	s.wantCount("wealth > 0", 1)
}

func TestSupersededUpdateStaysHiddenAfterManyMerges(t *testing.T) {
	s := start(t, vfs.NewMemory(), newYear)
	s.update(`{"id": 1, "set": {"a": 5}}`)
	for i := range 40 {
		s.now = s.now.Add(time.Minute)
		s.load(flat(i, 1, 1, "a"), wire.LoadRequest{Merge: true, Force: true, AsOf: s.now.Format(time.RFC3339)})
	}
	s.wantCount("a = 1", 40)
}

func TestIdempotencyKeysOutliveRestarts(t *testing.T) {
	dir := vfs.NewMemory()
	s, first, other := start(t, dir, newYear), updatesOf(`{"id": 1, "set": {"a": 1}}`), updatesOf(`{"id": 1, "set": {"a": 3}}`)
	first.Key, other.Key = "k", "k"
	call(s, wire.Update, first)
	s.update(`{"id": 1, "set": {"a": 2}}`)
	for range 2 { // from the log, and then from a checkpoint
		dir = dir.Crash(false)
		s = start(t, dir, newYear.Add(time.Hour))
		if !call(s, wire.Update, first).Repeated {
			t.Error("the key was forgotten")
		}
		refused(t, try(s, wire.Update, other), http.StatusConflict, "Idempotency-Key")
		s.wantTag("1", "a", "2")
		check(t, s.engine.Compact())
	}
	s.now = newYear.Add(25 * time.Hour)
	call(s, wire.Update, other)
	s.wantTag("1", "a", "3")
}

// Each user's tags are their own number, so any mix-up of ordinals shows.
func numbered(first, users int, tags ...string) *model.Table {
	table := flat(first, users, 0, tags...)
	for _, tag := range table.Tags {
		for i := range tag.Cells {
			tag.Cells[i] = []model.Value{model.Number(int64(first + i + 1))}
		}
	}
	return table
}

func TestWritersMeetLoads(t *testing.T) {
	t.Parallel()
	dir := vfs.NewMemory()
	s := start(t, dir, newYear)
	const each = 3000
	var writers sync.WaitGroup
	var done atomic.Bool
	var round, updated atomic.Int64
	erased := map[string]bool{}
	repeat := func(work func(i int) error) {
		writers.Go(func() {
			for i := 0; !done.Load(); i++ {
				if err := work(i); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	for range 2 {
		repeat(func(int) error {
			return try(s, wire.Update, updatesOf(`{"id": %d, "set": {"live": %[1]d}}`, 1_000_000+updated.Add(1)))
		})
	}
	repeat(func(i int) error {
		id := fmt.Sprint(int(round.Load())*each + 1 + i%each)
		erased[id] = true
		if i%20 == 19 {
			_, err := s.tryPurge()
			if err != nil {
				return err
			}
		}
		return try(s, wire.EraseUser, wire.OneUser{ID: id})
	})
	want := map[string]bool{}
	for i := range max(fewerIfRacing(12), 3) {
		round.Store(int64(i))
		table := numbered(i*each, each, "a", "b")
		if i%3 == 1 { // it fails once its users have their ordinals
			table = table.Pick(append(make([]int, 1), seq(each)...))
			table.Tags[1].Cells[0] = []model.Value{model.Number(-1)}
		}
		if err := s.tryLoad(table, wire.LoadRequest{Merge: true, Force: true}); err == nil {
			for _, id := range table.IDs {
				want[id] = true
			}
		} else if i%3 != 1 {
			t.Error(err)
		}
	}
	done.Store(true)
	writers.Wait()
	for id := range erased {
		delete(want, id)
	}
	for _, s := range []*server{s, start(t, dir.Crash(false), newYear)} {
		s.wantCount("TRUE", len(want)+int(updated.Load()))
		for line := range bytes.Lines(s.exported(wire.ExportRequest{Crowd: everyone, Columns: []string{"a", "b", "live"}})[len("id,a,b,live\n"):]) {
			id, _, _ := bytes.Cut(line, []byte(","))
			if format := map[bool]string{true: "%s,%[1]s,%[1]s,\n", false: "%s,,,%[1]s\n"}[want[string(id)]]; string(line) != fmt.Sprintf(format, id) {
				t.Fatalf("the export has %s", line)
			}
		}
	}
}

func seq(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
