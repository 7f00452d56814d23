package parallel

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// changeCore moves this thread to another of the cores that it may use, and leaves it free to use them all.
func changeCore() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed unix.CPUSet
	var core uint32
	_, _, failed := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&core)), 0, 0)
	if failed != 0 || unix.SchedGetaffinity(0, &allowed) != nil {
		return
	}
	others := allowed
	if others.Clear(int(core)); unix.SchedSetaffinity(0, &others) == nil {
		_ = unix.SchedSetaffinity(0, &allowed) // it has just been allowed less
	}
}
