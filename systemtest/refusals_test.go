package systemtest

import (
	"database/sql"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"profiled/host"
	"profiled/internal/model"
	"profiled/internal/outside"
	"profiled/internal/vfs"
	"profiled/wire"
)

func editCatalog(t *testing.T, dir, statement string) {
	db, err := sql.Open("sqlite", filepath.Join(dir, "catalog.db"))
	check(t, err)
	_, err = db.Exec(statement)
	check(t, err)
	check(t, db.Close())
}

func wantRefusedUntouched(t *testing.T, config host.Config) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(config.Dir, "store", "00009999.future"), []byte("what a start would sweep away"), 0o600))
	before := contents(t, config.Dir)
	_, connecting := host.Connect(t.Context(), config, host.Create, func() {})
	_, inspecting := host.Inspect(t.Context(), config)
	for _, err := range []error{connecting, inspecting} {
		if !strings.Contains(fmt.Sprint(err), "upgrade profiled") {
			t.Errorf("got %v, want to be told to upgrade", err)
		}
	}
	if after := contents(t, config.Dir); !maps.Equal(before, after) {
		t.Errorf("the directory changed, and now has %v", slices.Sorted(maps.Keys(after)))
	}
}

func TestNewerFormatsAreRefusedUntouched(t *testing.T) {
	t.Parallel()
	t.Run("store", func(t *testing.T) {
		dir := goldenCopy(t, 1)
		check(t, os.WriteFile(filepath.Join(dir, "store", "MANIFEST"), []byte("profiled format 99 blake3 0\n\x00\x01"), 0o600))
		wantRefusedUntouched(t, host.Config{Dir: dir})
	})
	t.Run("catalog", func(t *testing.T) {
		dir := goldenCopy(t, 1)
		editCatalog(t, dir, "INSERT INTO profiled_version (version_id, is_applied) VALUES (99, true)")
		wantRefusedUntouched(t, host.Config{Dir: dir})
	})
	t.Run("postgres", func(t *testing.T) {
		url, dir := outside.Postgres(t, "CREATE TABLE profiled_version AS SELECT 99 AS version_id"), goldenCopy(t, 1)
		check(t, os.Remove(filepath.Join(dir, "catalog.db")))
		wantRefusedUntouched(t, host.Config{Dir: dir, Catalog: url})
	})
}

// smallDisk says that it has so much room.
type smallDisk struct {
	vfs.Dir
	free *atomic.Int64
}

func (d smallDisk) Free() (int64, error) { return d.free.Load(), nil }

func TestLoadsAndIngestsCheckForRoomFirst(t *testing.T) {
	t.Parallel()
	dir := smallDisk{vfs.NewMemory(), new(atomic.Int64)}
	dir.free.Store(64<<20 + 5000)
	s := start(t, dir, newYear)
	s.load(flat(0, 10, 1, "a"), wire.LoadRequest{})
	before := filesOf(t, dir, "")
	text := s.csvInput("uid,time,n", 1, 5000, func(i int) string { return fmt.Sprint(i, ",2027-01-01 10:00,", i) })
	ingest, table := wire.IngestRequest{LogName: wire.LogName{Log: "visits"}, Input: text}, flat(0, 5000, 1, "a")
	for i := range table.IDs {
		table.Tags[0].Cells[i] = []model.Value{model.Number(int64(i) * 2654435761 % 1_000_003)}
	}
	refused(t, s.tryLoad(table, wire.LoadRequest{Force: true}), http.StatusInsufficientStorage, "the load needs about", "64 MiB free")
	_, err := s.Ingest(t.Context(), ingest)
	refused(t, err, http.StatusInsufficientStorage, "the ingest needs about")
	if after := filesOf(t, dir, ""); !slices.Equal(before, after) {
		t.Errorf("the files were %v, and are %v", before, after)
	}
	dir.free.Store(65 << 20)
	s.load(table, wire.LoadRequest{Force: true})
	_, err = s.Ingest(t.Context(), ingest)
	check(t, err)

	dir.free.Store(64<<20 + 5000)
	_, err = s.Ingest(t.Context(), ingest) // files that it has need no room
	check(t, err)
	if disk := vfs.Disk(t.TempDir()); vfs.NeedRoom(disk, 1<<60, "") == nil || vfs.NeedRoom(disk, 1, "") != nil {
		t.Error("a real disk has room for an exbibyte, or none for a byte")
	}
}
