package systemtest

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"profiled/abswitch"
	"profiled/internal/vfs"
)

var thorough = flag.Bool("thorough", false, "the crash tests try each outage at each step, and tear the disk in more ways; more tests run on ClickHouse too")

func tears() int {
	if *thorough {
		return 3
	}
	return 1
}

// stride passes over steps under the race detector.
var stride = 10 / fewerIfRacing(10)

// trial is one write, and the states that the store may be in around it.
type trial struct {
	reopener
	write
	random *rand.Rand
	base   *vfs.Memory
	// old and new are the states without and with the write, and later has each of them after writeLater.
	old, new string
	later    map[string]string
	// found has the state of each disk that has been checked: many crashes leave the same.
	found map[uint64]string
	// story says what has been done to the store.
	story string
}

func eachTrial(t *testing.T, test func(*trial)) {
	t.Parallel()
	first, err := newReopener(t).open(vfs.NewMemory(), newYear)
	check(t, err)
	first.furnish()
	// With so small a heap the collector would take half the time.
	ballast := make([]byte, 64<<20)
	t.Cleanup(func() { runtime.KeepAlive(ballast) })
	first.stop()
	for name, w := range writes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := &trial{reopener: newReopener(t), write: w, random: rand.New(rand.NewPCG(1, 2)), base: first.disk, later: map[string]string{}, found: map[uint64]string{}}
			for _, state := range []*string{&c.old, &c.new} {
				s := c.begin(nil)
				if state == &c.new {
					check(t, c.do(s))
				}
				*state = s.state()
				s.writeLater()
				c.later[*state] = s.state()
				s.stop()
			}
			if (c.old == c.new) != c.unseen {
				t.Fatalf("the write turns\n%s\ninto\n%s", c.old, c.new)
			}
			test(c)
		})
	}
}

func (c *trial) start(disk *vfs.Memory, now time.Time) *logStore {
	s, err := c.open(disk, now)
	if err != nil {
		c.t.Fatalf("%s: the store does not open: %v", c.story, err)
	}
	return s
}

// begin returns a store that is ready for the write. From then on each change to its disk goes past the hook.
func (c *trial) begin(hook func(disk *vfs.Memory, op, name string) error) *logStore {
	var ready atomic.Bool
	disk := c.base.Crash(true)
	disk.Before = func(op, name string) error {
		if hook == nil || !ready.Load() {
			return nil
		}
		return hook(disk, op, name)
	}
	s := c.start(disk, newYear.Add(time.Second))
	if s.writeEarlier(); c.before != nil {
		c.before(s)
	}
	ready.Store(true)
	return s
}

// expect verifies a store, and returns its state, which must be one of some.
func (c *trial) expect(s *logStore, when string, allowed ...string) string {
	if reply, err := s.engine.Verify(c.t.Context()); err != nil || len(reply.Damaged) > 0 {
		c.t.Fatalf("%s: %s verify gives %+v and %v", c.story, when, reply, err)
	}
	got := s.state()
	if !slices.Contains(allowed, got) {
		c.t.Fatalf("%s: %s the store has\n%s\nwant\n%s", c.story, when, got, strings.Join(allowed, "or\n"))
	}
	return got
}

// survives checks what a restart finds on a disk.
func (c *trial) survives(disk *vfs.Memory, when string, allowed ...string) {
	content := contentOf(c.t, disk)
	if state, known := c.found[content]; known && slices.Contains(allowed, state) {
		return
	}
	s := c.start(disk, newYear.Add(time.Hour))
	defer s.stop()
	c.found[content] = c.expect(s, when, allowed...)
}

// retry sends the write again as a client would that has had no answer, and expects it to have taken effect once.
func (c *trial) retry(s *logStore, applied bool, want string) {
	if !applied || c.again || c.keyed {
		if err := c.do(s); !errors.Is(err, repeatedIf(applied && c.keyed)) {
			c.t.Fatalf("%s: the write had taken effect: %t; sending it again gives %v", c.story, applied, err)
		}
	}
	c.survives(s.disk.Crash(false), "after a retry and a power cut", want)
}

// recovers starts on what a crash left, and retries the write. It also cuts the power at steps of that start.
func (c *trial) recovers(disk *vfs.Memory, allowed ...string) {
	var cuts []*vfs.Memory
	var started atomic.Bool
	disk.Before = func(string, string) error {
		if !started.Load() {
			cuts = append(cuts, disk.Tear(c.random))
		}
		return nil
	}
	s := c.start(disk, newYear.Add(time.Minute))
	defer s.stop()
	started.Store(true)
	c.retry(s, c.expect(s, "after a restart", allowed...) == c.new, c.new)
	for _, i := range c.random.Perm(len(cuts))[:min(tears(), len(cuts))] {
		c.survives(cuts[i], "after a second crash, during recovery,", allowed...)
	}
}

// crashes tries the ways in which a machine with this disk can stop.
func (c *trial) crashes(story string, disk *vfs.Memory, allowed ...string) {
	c.story = story + ", killed"
	c.recovers(disk.Clone(), allowed...)
	c.story = story + ", power cut"
	c.survives(disk.Crash(false), "without what was unsynced", allowed...)
	c.survives(disk.Crash(false, abswitch.ManifestName), "with only the manifest's new name", allowed...)
	for range tears() {
		c.recovers(disk.Tear(c.random), allowed...)
	}
}

func TestCrashAtEveryStep(t *testing.T) {
	eachTrial(t, func(c *trial) {
		var mu sync.Mutex
		var steps []string
		var disks []*vfs.Memory
		s := c.begin(func(disk *vfs.Memory, op, name string) error {
			mu.Lock()
			defer mu.Unlock()
			steps, disks = append(steps, op+" "+name), append(disks, disk.Clone())
			return nil
		})
		check(c.t, c.do(s))
		answered := s.disk.Clone()
		mu.Lock()
		unanswered := len(steps)
		mu.Unlock()
		s.stop() // which waits for the removal of old files
		if c.crashes("at the answer", answered, c.new); unanswered < 2 {
			c.t.Errorf("the write took only the steps %q", steps)
		}
		for i := len(steps) % stride; i < len(steps); i += stride {
			allowed := []string{c.new, c.old}
			if i >= unanswered {
				allowed = allowed[:1]
			}
			c.crashes(fmt.Sprintf("before step %d, %s", i, steps[i]), disks[i], allowed...)
		}
		c.t.Logf("%d steps", len(steps))
	})
}

// outage is a way for a disk to fail. It says whether a change fails, so many steps after the first that does.
type outage struct {
	name  string
	err   syscall.Errno
	fails func(op string, since int) bool
}

var outages = []outage{
	{"a full disk", syscall.ENOSPC, func(op string, _ int) bool { return op != "remove" }},
	{"one I/O error", syscall.EIO, func(_ string, since int) bool { return since == 0 }},
	{"a dead disk", syscall.EIO, func(string, int) bool { return true }},
}

// The outages take turns at the steps, but each has all those of a short write.
func TestDiskFailureAtEveryStep(t *testing.T) {
	eachTrial(t, func(c *trial) {
		for turn, o := range outages {
			for step, more := 0, true; more; step += stride {
				if *thorough || c.short || step%len(outages) == turn {
					more = c.endures(o, step)
				}
			}
		}
	})
}

// endures lets the disk fail from one step of the write on, and reports whether the write had that many.
func (c *trial) endures(o outage, first int) bool {
	var steps atomic.Int64
	var mended atomic.Bool
	s := c.begin(func(_ *vfs.Memory, op, _ string) error {
		if step := int(steps.Add(1)) - 1; !mended.Load() && step >= first && o.fails(op, step-first) {
			return o.err
		}
		return nil
	})
	defer s.stop()
	err, serving := c.do(s), c.new
	if int(steps.Load()) <= first {
		return false
	}
	c.story = fmt.Sprintf("%s at step %d gave %v", o.name, first, err)
	if err != nil && !strings.Contains(err.Error(), o.err.Error()) {
		c.t.Fatalf("%s, which does not name the cause", c.story)
	}
	// Until the disk works again, a write that failed may yet be on it.
	allowed := []string{c.new}
	if err != nil && !strings.Contains(err.Error(), "has taken effect") {
		serving, allowed = c.old, append(allowed, c.old)
	}
	c.expect(s, "then", serving)
	c.survives(s.disk.Tear(c.random), "after a power cut", allowed...)
	if !o.fails("write", 1) {
		c.recovers(s.disk.Clone(), allowed...)
	}

	mended.Store(true)
	s.writeLater()
	c.survives(s.disk.Crash(true), "after later writes and a power cut", c.later[serving])
	c.retry(s, err == nil, c.later[c.new])
	if s.stop(); len(s.unlisted()) > 0 {
		c.t.Fatalf("%s, and %q are left", c.story, s.unlisted())
	}
	return true
}
