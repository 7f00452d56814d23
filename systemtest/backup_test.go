package systemtest

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"profiled/api"
	"profiled/catalog"
	"profiled/client"
	"profiled/embedded"
	"profiled/engine"
	"profiled/host"
	"profiled/internal/backup"
	"profiled/internal/outside"
	"profiled/internal/vfs"
	"profiled/service"
	"profiled/wire"
)

func backupOf(t *testing.T, c *client.Client) []byte {
	t.Helper()
	var archive bytes.Buffer
	_, err := c.Backup(t.Context(), &archive)
	check(t, err)
	return archive.Bytes()
}

func restored(t *testing.T, archive []byte, catalogURL string) *client.Client {
	t.Helper()
	config := host.Config{Dir: filepath.Join(t.TempDir(), "data"), Catalog: catalogURL}
	_, err := host.Restore(t.Context(), config, bytes.NewReader(archive))
	check(t, err)
	return connect(t, config).Client
}

func TestBackupsOfABusyStoreHaveAllThatWasAcknowledged(t *testing.T) {
	t.Parallel()
	s := start(t, vfs.Disk(t.TempDir()), newYear)
	s.furnish()
	// Each writer takes its figure to n at step n.
	writers := map[string]func(n int) error{
		"u > 0": func(n int) error {
			return try(s, wire.Update, parsed[wire.UpdatesRequest](fmt.Sprintf(`{"updates": [{"id": "u%d", "set": {"u": 1}}]}`, n)))
		},
		"did(orders WHERE amount = 1000) AND NOT did(orders WHERE time < '2026-12-31')": func(n int) error {
			if n%8 == 0 {
				return errors.Join(s.engine.Compact(), s.postOrder("", fmt.Sprint("e", n)))
			} else if n == 1 {
				return nil // furnish has posted one
			}
			return s.postOrder("", fmt.Sprint("e", n))
		},
		"l = 1": func(n int) error { return s.tryLoad(flat(1, n, 1, "l"), wire.LoadRequest{Force: true}) },
		"audience('growing')": func(n int) error {
			request := wire.AudienceRequest{Name: "growing", Crowd: wire.Crowd{Expr: "TRUE"}}
			request.Limit = &n
			return try(s, wire.PutAudience, request)
		},
	}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	steps := map[string]*atomic.Int64{}
	for expr, write := range writers {
		check(t, write(1))
		done := new(atomic.Int64)
		steps[expr] = done
		done.Store(1)
		running.Go(func() {
			for n := 2; ctx.Err() == nil; n++ {
				if err := write(n); err != nil {
					t.Errorf("%s: %v", expr, err)
					return
				}
				done.Store(int64(n))
			}
		})
	}
	var checks []func()
	for range 6 {
		before, after := map[string]int{}, map[string]int{}
		for expr, done := range steps {
			before[expr] = int(done.Load())
		}
		archive := backupOf(t, s.Client)
		for expr, done := range steps {
			after[expr] = int(done.Load()) + 1
		}
		wantSound(t, s.Client)
		checks = append(checks, func() {
			c := restored(t, archive, "")
			for expr := range steps {
				if got, err := c.Count(t.Context(), expr); err != nil || got < before[expr] || got > after[expr] {
					t.Errorf("%s: the backup has %d (%v), want from %d to %d", expr, got, err, before[expr], after[expr])
				}
			}
		})
	}
	stop()
	for _, check := range checks {
		check()
	}
}

func TestBackupsCarryTheCatalogToPostgresAndBack(t *testing.T) {
	t.Parallel()
	url := outside.Postgres(t)
	archive := backupOf(t, connect(t, host.Config{Dir: goldenCopy(t, 1)}).Client)
	shared := restored(t, archive, url)
	wantSound(t, shared)
	wantGoldenAnswers(t, shared, 1)
	if _, err := host.Restore(t.Context(), host.Config{Dir: t.TempDir(), Catalog: url}, bytes.NewReader(archive)); !strings.Contains(fmt.Sprint(err), "has a catalog already") {
		t.Errorf("restoring over a catalog gave %v", err)
	}
	local := restored(t, backupOf(t, shared), "")
	wantGoldenAnswers(t, local, 1)
	if audit, err := client.Call(t.Context(), local, wire.Audit, wire.AuditRequest{}); err != nil || !strings.Contains(fmt.Sprint(audit), "do-not-contact") {
		t.Errorf("the audit trail is %v (%v)", audit, err)
	}
}

// contents has every file under a directory, and every directory.
func contents(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(filepath.Join(dir, path))
		all[path] = string(data)
		return err
	}))
	return all
}

// repacked returns a backup with the right digest, and other files. One that is nil is left out.
func repacked(t *testing.T, archive []byte, changes map[string][]byte) []byte {
	files, out := map[string][]byte{}, new(bytes.Buffer)
	check(t, backup.Read(bytes.NewReader(archive), func(name string, _ int64, content io.Reader) (err error) {
		files[name], err = io.ReadAll(content)
		return err
	}))
	maps.Copy(files, changes)
	w := backup.NewWriter(out)
	for name, data := range files {
		if data != nil {
			check(t, w.Add(name, data))
		}
	}
	check(t, w.Finish(nil))
	return out.Bytes()
}

func TestRestoreTakesOnlyAWholeAndSoundBackup(t *testing.T) {
	t.Parallel()
	data := goldenCopy(t, 1)
	archive, parent := backupOf(t, connect(t, host.Config{Dir: data}).Client), t.TempDir()
	link := func(kind byte) []byte {
		var out bytes.Buffer
		check(t, tar.NewWriter(&out).WriteHeader(&tar.Header{Typeflag: kind, Name: "store/MANIFEST", Linkname: filepath.Join(parent, "out")}))
		return append(out.Bytes(), archive...)
	}
	flipped, one := slices.Clone(archive), []byte("1")
	flipped[3000] ^= 1
	_, files := goldenFiles(t)
	escaping := bytes.Replace(loosenFile("MANIFEST", files["MANIFEST"]), []byte(`"dictionary":["`), []byte(`"dictionary":["../../`), 1)
	for i, bad := range []struct {
		want    string
		archive []byte
	}{
		{"cut short", nil},
		{"cut short", archive[:len(archive)/2]},
		{"cut short", archive[:len(archive)-2048]}, // between two entries
		{"fails its checksum", flipped},
		{"not a plain file", link(tar.TypeSymlink)},
		{"not a plain file", link(tar.TypeLink)},
		{"no backup", repacked(t, archive, map[string][]byte{"../../out": one})},
		{"no backup", repacked(t, archive, map[string][]byte{"store/../../../out": one})},
		{"no backup", repacked(t, archive, map[string][]byte{filepath.Join(parent, "out"): one})},
		{"no backup", repacked(t, archive, map[string][]byte{"token": one})},
		{"no catalog", repacked(t, archive, map[string][]byte{"catalog.db": nil})},
		{"MANIFEST", repacked(t, archive, map[string][]byte{"store/MANIFEST": nil})},
		{"no data file", repacked(t, archive, map[string][]byte{"store/MANIFEST": sealFile("MANIFEST", escaping)})},
		{"upgrade profiled", repacked(t, archive, map[string][]byte{"store/MANIFEST": []byte("profiled format 99")})},
		{"00000003.tag", repacked(t, archive, map[string][]byte{"store/00000003.tag": one})},
	} {
		_, err := host.Restore(t.Context(), host.Config{Dir: filepath.Join(parent, "data")}, bytes.NewReader(bad.archive))
		if left := slices.Sorted(maps.Keys(contents(t, parent))); !strings.Contains(fmt.Sprint(err), bad.want) || fmt.Sprint(left) != "[. data data/lock]" {
			t.Errorf("archive %d gave %v, want %q; it left %v", i, err, bad.want, left)
		}
	}
	before := contents(t, filepath.Join(data, "store"))
	if _, err := host.Restore(t.Context(), host.Config{Dir: data}, bytes.NewReader(archive)); !strings.Contains(fmt.Sprint(err), "has a store") ||
		!maps.Equal(before, contents(t, filepath.Join(data, "store"))) {
		t.Errorf("restoring over a store gave %v", err)
	}
	wantGoldenAnswers(t, restored(t, archive, ""), 1)
}

func TestAnEngineWithoutFilesSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	e, err := embedded.Open(vfs.NewMemory(), "UTC")
	check(t, err)
	authored, err := catalog.OpenFile(t.Context(), filepath.Join(t.TempDir(), "catalog.db"))
	check(t, err)
	svc := service.New(struct{ engine.Engine }{e}, authored, service.Config{})
	defer svc.Close()
	c := clientOfHandler(api.New(svc, api.Access{Local: true}))
	_, err = client.Call(t.Context(), c, wire.Verify, wire.Nothing{})
	refused(t, err, http.StatusNotImplemented, "verify")
	_, err = c.Backup(t.Context(), io.Discard)
	refused(t, err, http.StatusNotImplemented, "backup")
}
