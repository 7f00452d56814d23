package inputs

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"profiled/service"
	"profiled/wire"
)

func (s *store) watch(config string) {
	feeds, err := service.ReadFeeds(filepath.Join(s.write("", files{"sources.yaml": config}), "sources.yaml"))
	check(s.t, err)
	s.host.Service.Watch(feeds)
}

// deliver writes a folder as a job does: the marker comes last.
func (s *store) deliver(folder, content string) {
	s.write(folder, files{"part-0": content})
	s.write(folder, files{"_SUCCESS": ""})
}

func (s *store) warnings(expr string) string {
	return strings.Join(call(s, wire.Count, wire.CountRequest{Crowd: wire.Crowd{Expr: expr}}).Warnings, "\n")
}

func TestNamedSourceLoadsEachFolderOnce(t *testing.T) {
	t.Parallel()
	const head, config = "id,tag,value\n", `
sources:
  daily: {location: daily, every: 5ms, max_age: 2d, long: [tag, value], types: [b=int], null: [-1]}`
	s := newStore(t)
	s.deliver("daily/dt=2020-01-01", head+"1,old,1\n")
	s.deliver("daily/dt=2020-01-02", head+"1,a,2\n1,b,2\n2,a,-1\n")
	s.write("daily/dt=2020-01-03", files{"part-0": head + "1,a,3\n2,a,3\n"})
	s.deliver("daily/dt=2999-01-01", head+"1,ahead,1\n")
	s.watch(config)
	s.awaitJobs(1)
	s.holds("a:int b:int | 1 2 2 | 2 - -")
	if a := s.tags()["a"]; a.AsOf.Format("2006-01-02 15:04") != "2020-01-02 00:00" || a.Source != "daily" || !a.Stale {
		t.Errorf("the tag is %+v", a)
	}
	says(t, s.warnings("a > 0"), "a is stale", "2020-01-02", "daily")

	// Folders load in order, so one that was loaded again would be a job before the next one's.
	s.restart()
	s.watch(config)
	s.write("daily/dt=2020-01-03", files{"_SUCCESS": ""})
	s.awaitJobs(2)
	s.holds("a:int b:int | 1 3 - | 2 3 -")

	s.deliver("daily/dt=2020-01-04", head+"1,a,many\n2,a,4\n")
	s.awaitJobs(3)
	s.holds("a:int b:int | 1 3 - | 2 3 -")
	s.deliver("daily/"+time.Now().UTC().Format("20060102"), head+"1,a,5\n2,b,5\n")
	s.awaitJobs(4)
	s.holds("a:int b:int | 1 5 - | 2 - 5")
	if warning := s.warnings("a > 0"); warning != "" {
		t.Errorf("fresh data warns: %s", warning)
	}
}

func TestNamedSourceOwnsItsTags(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.deliver("one/2020-01-01", tagA("1"))
	s.write("two", files{"_README": ""})
	s.watch("sources: {one: {location: one, every: 5ms}, two: {location: two, every: 5ms}}")
	s.awaitJobs(1)
	s.deliver("two/2020-01-02", tagA("2"))
	s.awaitJobs(2)
	s.holds("a:int | 1 1")
	says(t, call(s, wire.Jobs, wire.JobsRequest{}).Jobs[0].Error.Detail, "a belongs to source one")
}

func TestNamedSourceThatMergesStartsAtItsFirstFolder(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.deliver("changes/2020-01-01", tagA("1", "1"))
	s.deliver("changes/2020-01-02", tagA("2"))
	s.watch("sources: {changes: {location: changes, merge: true}}")
	s.awaitJobs(2)
	s.holds("a:int | 1 2 | 2 1")
}

func TestMistakesInTheSourcesFile(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	for source, word := range map[string]string{"{location: x, maxage: 1d}": "maxage", "{id: x}": "needs a location", "{location: x, long: [a]}": "two columns"} {
		_, err := service.ReadFeeds(filepath.Join(s.write("", files{"sources.yaml": "sources: {a: " + source + "}"}), "sources.yaml"))
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("%s gives %v", source, err)
		}
	}
}
