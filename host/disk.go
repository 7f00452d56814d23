package host

import (
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"

	"profiled/engine"
)

func (h *Host) diskGauges() []engine.Gauge {
	var used int64
	_ = filepath.WalkDir(h.dir+"/", func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // files come and go meanwhile
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			used += info.Size()
		}
		return nil
	})
	gauges := []engine.Gauge{{Name: "disk_used_bytes", Help: "Size of the data directory.", Value: float64(used)}}
	if disk := new(unix.Statfs_t); unix.Statfs(h.dir, disk) == nil {
		gauges = append(gauges, engine.Gauge{Name: "disk_free_bytes", Help: "Room left on its file system.", Value: float64(disk.Bavail) * float64(disk.Bsize)})
	}
	return gauges
}
