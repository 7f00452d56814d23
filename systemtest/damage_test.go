package systemtest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"profiled/abswitch"
	"profiled/embedded"
	"profiled/host"
	"profiled/internal/vfs"
	"profiled/wire"
)

// goldenStore returns the newest golden store's files, as it was closed.
func goldenStore(t *testing.T) (names []string, files map[string][]byte) {
	names, files = goldenFiles(t)
	manifest, err := os.ReadFile(filepath.Join(goldenDir(abswitch.Format), "data", "store", abswitch.ManifestName))
	check(t, err)
	files[abswitch.ManifestName] = manifest
	return names, files
}

func damageIn(t *testing.T, dir vfs.Dir) []wire.Damage {
	reply, err := embedded.VerifyClosed(t.Context(), dir)
	check(t, err)
	return reply.Damaged
}

// vital matches the owners of the files without which no count can be trusted: they say who the users are, or
// who may be contacted.
var vital = regexp.MustCompile(`^the (list|dictionary|write-ahead|erased|users of a (load|merge))|real-time updates|'barred'`)

func TestDamagedFilesAreNamedAndNeverMisread(t *testing.T) {
	t.Parallel()
	names, files := goldenStore(t)
	catalogDir, random := goldenCopy(t, abswitch.Format), rand.New(rand.NewPCG(1, 2))
	openWith := func(dir vfs.Dir) (*server, error) {
		catalogs.Store(dir, catalogDir)
		defer catalogs.Delete(dir)
		return open(t, dir, newYear)
	}
	whole, err := openWith(storeOf(t, files, "", nil))
	check(t, err)
	right := answersOf(t, whole.Client)
	whole.stop()
	for n, name := range names {
		data := files[name]
		flipped := func(at int) []byte {
			return slices.Concat(data[:at], []byte{data[at] ^ 1<<random.IntN(8)}, data[at+1:])
		}
		for i, content := range [][]byte{nil, data[:len(data)/2], flipped(random.IntN(len(data))), {}, flipped(len(data) - 1), flipped(random.IntN(len(data)))} {
			dir := storeOf(t, files, name, content)
			damage := damageIn(t, dir)
			if len(damage) != 1 || damage[0].File != name {
				t.Fatalf("with damage %d to %s, verify says %v", i, name, damage)
			} else if i != 2 && i != n%2 { // serving takes longer
				continue
			}
			named := func(what string, err error, mustWork bool) {
				if err != nil && (mustWork && !vital.MatchString(damage[0].Of) || !strings.Contains(err.Error(), name)) {
					t.Errorf("with damage %d to %s (%s), %s gave %v", i, name, damage[0].Of, what, err)
				}
			}
			s, err := openWith(dir)
			if named("opening", err, true); err != nil {
				continue
			}
			if damage = call(s, wire.Verify, wire.Nothing{}).Damaged; len(damage) != 1 || damage[0].File != name || strings.Contains(damage[0].Of, "stored set") {
				t.Fatalf("with damage %d to %s, the server's verify says %v", i, name, damage)
			}
			for what, ask := range probes {
				got, err := ask(t.Context(), s.Client)
				if named(what, err, what == "everyone"); err == nil && got != right[what] {
					t.Errorf("with damage %d to %s, %s is %s, want %s", i, name, what, got, right[what])
				}
			}
			_, err = s.Backup(t.Context(), io.Discard)
			if named("a backup", err, false); err == nil {
				t.Errorf("with damage %d to %s, there is a backup", i, name)
			}
			named("a live batch", s.postOrder("another", "late-4"), false)
			named("an update", try(s, wire.Update, parsed[wire.UpdatesRequest](`{"updates": [{"id": 8, "set": {"fresh": 1}}]}`)), true)
			err = s.engine.Compact() // its merges may fail, after its checkpoint
			image, unreadable := abswitch.ReadImage(dir)
			check(t, unreadable)
			named("a checkpoint", err, len(image.Journals) > 0)
			s.stop()
		}
	}
}

func TestVerifyNamesAllDamagedFilesAtOnce(t *testing.T) {
	t.Parallel()
	names, files := goldenStore(t)
	for name, data := range files {
		if name != abswitch.ManifestName {
			files[name] = data[:len(data)-8]
		}
	}
	if damage := damageIn(t, storeOf(t, files, "", nil)); len(damage) != len(names)-1 {
		t.Errorf("of %d damaged files, verify names %v", len(names)-1, damage)
	}
}

// These files pass their checksums, as one that a faulty program wrote would.
func TestVerifyChecksWhatChecksumsCannot(t *testing.T) {
	t.Parallel()
	_, files := goldenFiles(t)
	piece := func(name string, number, at int) func() (string, []byte) {
		return func() (string, []byte) {
			parts := bytes.Split(slices.Clone(loosenFile(name, files[name])), mark(1))
			parts[number][at] ^= 1
			return name, bytes.Join(parts, mark(1))
		}
	}
	text := func(name, from, to string) func() (string, []byte) {
		return func() (string, []byte) {
			return name, regexp.MustCompile(from).ReplaceAll(loosenFile(name, files[name]), []byte(to))
		}
	}
	for want, edit := range map[string]func() (string, []byte){
		"the bitmaps of block 0 disagree":    piece("00000003.tag", 3, 100),
		"cumulative bitmaps":                 piece("00000003.tag", 4, 100),
		"disagree with its values":           piece("00000003.tag", 1, 100),
		"and its count is":                   piece("00000003.tag", 6, 16),
		"does not lead back":                 piece("00000002.ids", 0, 100),
		"not among the dictionary's":         text("MANIFEST", `,"00000038.ids"`, ""),
		"the segments before it have":        text("00000038.ids", `"first":900`, `"first":901`),
		"and the manifest says 21":           text("MANIFEST", `"rows":20,`, `"rows":21,`),
		"another time than the manifest":     text("MANIFEST", `"day":2`, `"day":1`),
		"is not among its users":             text("MANIFEST", `"members":"00000001.users"`, `"members":"00000004.users"`),
		"is not among those kept":            text("MANIFEST", `"live":"2027`, `"live":"2028`),
		"and has numbered only":              text("MANIFEST", `"next_file":\d+`, `"next_file":9`),
		"an update of ordinal 0 is impossib": piece("00000033.patch", 0, 22),
	} {
		name, loose := edit()
		if damage := damageIn(t, storeOf(t, files, name, sealFile(name, loose))); !strings.Contains(fmt.Sprint(damage), want) {
			t.Errorf("verify says %v, want %q", damage, want)
		}
	}
}

func TestDamagedCatalogIsNamedAndNeverMisread(t *testing.T) {
	t.Parallel()
	for what, damage := range map[string]func(data []byte) []byte{
		"emptied":       func([]byte) []byte { return nil },
		"cut short":     func(data []byte) []byte { return data[:len(data)/2] },
		"overwritten":   func(data []byte) []byte { return slices.Concat(data[:8192], make([]byte, len(data)-8192)) },
		"an expression": func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("spend > 50"), []byte("spend > 40")) },
	} {
		config := host.Config{Dir: goldenCopy(t, abswitch.Format)}
		path := filepath.Join(config.Dir, "catalog.db")
		data, err := os.ReadFile(path)
		check(t, errors.Join(err, os.WriteFile(path, damage(data), 0o600)))
		if reply, err := host.Inspect(t.Context(), config); err != nil || len(reply.Damaged) != 1 || reply.Damaged[0].File != path {
			t.Errorf("%s: verify says %v, %v", what, reply, err)
		}
		session, err := host.Connect(t.Context(), config, host.Read, func() {})
		if err == nil {
			_, err = session.Count(t.Context(), "audience('big')")
			check(t, session.Close(t.Context()))
		}
		if !strings.Contains(fmt.Sprint(err), path) {
			t.Errorf("%s: a count gave %v", what, err)
		}
	}
}

func TestVerifyNamesAnAudienceWithoutItsMembers(t *testing.T) {
	t.Parallel()
	s := start(t, vfs.NewMemory(), newYear)
	call(s, wire.PutAudience, wire.AudienceRequest{Name: "listed", IDs: []wire.ID{"1"}})
	check(t, s.engine.DropSets(func(string) bool { return true }))
	if damage := call(s, wire.Verify, wire.Nothing{}).Damaged; len(damage) != 1 || damage[0].Of != "audience 'listed'" {
		t.Errorf("verify says %v", damage)
	}
}

func TestDamagedPartHoldsUpOnlyItsLogsExpiry(t *testing.T) {
	t.Parallel()
	dir := vfs.NewMemory()
	s := start(t, dir, newYear)
	orders := wire.LogName{Log: "orders"}
	_, err := s.Ingest(t.Context(), wire.IngestRequest{LogName: orders, Input: s.csvInput("uid,time", 1, 3, func(i int) string { return fmt.Sprint(i, ",2027-01-0", i) })})
	check(t, err)
	call(s, wire.KeepLog, wire.KeepRequest{LogName: orders, Keep: "1d"})
	s.stop()
	last := slices.Max(filesOf(t, dir, ".events"))
	check(t, vfs.Replace(dir, last, nil))

	s = start(t, dir, newYear.Add(24*time.Hour))
	s.keyedUpdate("", `{"id": 9, "set": {"a": 1}}`)
	check(t, s.engine.Compact())
	refused(t, s.tryCount("did(orders WHERE time >= '2027-01-02')"), http.StatusInternalServerError, last)
	call(s, wire.TrimLog, wire.TrimRequest{LogName: orders, From: "2027-01-03", To: "2027-01-04"})
	s.wantCount("TRUE", 2) // users 2 and 9
	wantSound(t, s.Client)
}

func TestDamagedKeysStopKeyedUpdatesUntilTheyWouldHaveExpired(t *testing.T) {
	t.Parallel()
	dir := vfs.NewMemory()
	s := start(t, dir, newYear)
	s.keyedUpdate("once", `{"id": 1, "set": {"a": 1}}`)
	check(t, s.engine.Compact())
	s.stop()
	keys := filesOf(t, dir, ".keys")[0]
	check(t, vfs.Replace(dir, keys, nil))

	s = start(t, dir, newYear)
	request := parsed[wire.UpdatesRequest](`{"updates": [{"id": 1, "set": {"a": 2}}]}`)
	call(s, wire.Update, request)
	request.Key = "once"
	refused(t, try(s, wire.Update, request), http.StatusInternalServerError, keys)
	s.now = s.now.Add(25 * time.Hour)
	call(s, wire.Update, request)
	check(t, s.engine.Compact())
	wantSound(t, s.Client)
}

func TestFileCutShortWhileInUse(t *testing.T) {
	dir := vfs.Disk(t.TempDir())
	s := start(t, dir, newYear)
	s.load(flat(0, 20_000, 1, "a"), wire.LoadRequest{})
	s.load(flat(0, 20_000, 2, "a"), wire.LoadRequest{})
	s.wantCount("a + a = 4", 20_000)
	newest := slices.Max(filesOf(t, dir, ".tag"))
	check(t, os.Truncate(dir.Path(newest), 0))
	refused(t, s.tryCount("a + a = 4"), http.StatusInternalServerError, "cut short", newest)
	call(s, wire.Rollback, wire.Nothing{})
	s.wantCount("a = 1", 20_000)
}

func TestExportThatFailsMidwayBreaksTheConnection(t *testing.T) {
	s, table := start(t, vfs.NewMemory(), newYear), flat(0, 66_000, 1, "a")
	table.IDs[65_999] = "two\nlines"
	s.load(table, wire.LoadRequest{})
	var out bytes.Buffer
	_, err := s.Export(t.Context(), wire.ExportRequest{Crowd: wire.Crowd{Expr: "TRUE"}}, &out)
	if out.Len() == 0 || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("the export ended after %d bytes with %v, want some and a broken connection", out.Len(), err)
	}
}
