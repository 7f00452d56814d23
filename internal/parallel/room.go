package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// While long work keeps all of Go's threads busy, Go looks at the network only every 10 ms, and then gives each worker
// its turn first. The system's scheduler prefers a thread that has just woken. So while short work comes beside long,
// each long one gets threads of its own, and no more work is started for them.
var room struct {
	// long counts the long works, and extra those that have been given threads.
	long, extra atomic.Int32
	mu          sync.Mutex
}

const (
	mostExtra = 8
	// Changing the threads stops all of them for a moment, so the extra ones stay for a while.
	extraLife = 5 * time.Second
)

// Long marks work that may keep all cores busy, until done is called.
func Long() (done func()) {
	room.long.Add(1)
	return func() { room.long.Add(-1) }
}

// MakeRoom is for the start of short work. It costs nothing unless there is new long work.
func MakeRoom() {
	wanted := min(room.long.Load(), mostExtra)
	if wanted <= room.extra.Load() {
		return
	}
	room.mu.Lock()
	defer room.mu.Unlock()
	if had := room.extra.Load(); wanted > had {
		if setExtra(wanted); had == 0 {
			time.AfterFunc(extraLife, shrink)
		}
	}
}

func shrink() {
	room.mu.Lock()
	defer room.mu.Unlock()
	if room.long.Load() > 0 {
		time.AfterFunc(extraLife, shrink)
	} else {
		setExtra(0)
	}
}

func setExtra(n int32) {
	room.extra.Store(n)
	runtime.GOMAXPROCS(Workers() * (1 + int(n)))
}
