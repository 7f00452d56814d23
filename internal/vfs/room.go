package vfs

import (
	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"profiled/internal/fault"
)

// Free returns the bytes that can still be written to the directory's file system.
func (d Disk) Free() (int64, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(string(d), &disk)
	return int64(disk.Bavail) * int64(disk.Bsize), err //nolint:unconvert // the types differ by system
}

// spareRoom is left for the write-ahead log, its checkpoint and the catalog, so that other writes go on.
const spareRoom = 64 << 20

// NeedRoom refuses work that would write about so many bytes, if the directory can tell that they would not fit.
func NeedRoom(dir Dir, bytes int64, work string) error {
	if disk, ok := dir.(interface{ Free() (int64, error) }); ok {
		if free, err := disk.Free(); err == nil && free-spareRoom < bytes {
			return fault.Full.Errorf("%s needs about %s of disk with %s to spare, and %s has %s free; make room and try again. Nothing changed",
				work, humanize.IBytes(uint64(bytes)), humanize.IBytes(spareRoom), dir.Path(""), humanize.IBytes(uint64(free)))
		}
	}
	return nil
}
