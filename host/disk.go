package host

import (
	"io/fs"
	"path/filepath"

	"profiled/engine"
	"profiled/internal/vfs"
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
	if free, err := vfs.Disk(h.dir).Free(); err == nil {
		gauges = append(gauges, engine.Gauge{Name: "disk_free_bytes", Help: "Room left on its file system.", Value: float64(free)})
	}
	return gauges
}
