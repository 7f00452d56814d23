package systemtest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/api"
	"profiled/catalog"
	"profiled/client"
	"profiled/column"
	"profiled/embedded"
	"profiled/events"
	"profiled/internal/parallel"
	"profiled/internal/pieces"
	"profiled/internal/vfs"
	"profiled/service"
	"profiled/tagstore"
)

// The fuzzer edits files in a loose form: their pieces, with a mark between them for each depth. Sealing that gives it the
// right checksums, so that the edits reach the decoders.
func mark(depth int) []byte { return fmt.Appendf(nil, "<%d>", depth) }

func loosen(file []byte, depth int) []byte {
	f, err := pieces.Open("", file, new(any))
	if err != nil {
		return file
	}
	var parts [][]byte
	for i := range f.Len() {
		parts = append(parts, loosen(f.Piece(i), depth+1))
	}
	if len(parts) == 1 { // only a header
		parts = [][]byte{nil, parts[0]}
	}
	return bytes.Join(parts, mark(depth))
}

func seal(loose []byte, depth int) []byte {
	parts := bytes.Split(loose, mark(depth))
	if len(parts) == 1 {
		return slices.Clone(loose)
	}
	for i := range parts {
		parts[i] = seal(parts[i], depth+1)
	}
	var file bytes.Buffer
	w, header := pieces.NewWriter(&file), json.RawMessage(parts[len(parts)-1])
	for _, part := range parts[:len(parts)-1] {
		w.Add(part)
	}
	if w.Finish(header) != nil {
		return slices.Clone(loose)
	}
	return file.Bytes()
}

// loosenFile also knows the manifest, and the log, each of whose records starts with its kind.
func loosenFile(name string, file []byte) []byte {
	switch filepath.Ext(name) {
	case "":
		return file[bytes.IndexByte(file, '\n')+1:]
	case ".wal":
		var records [][]byte
		_ = new(abswitch.Manifest).Records(name, name, file, func(_ string, kind uint32, content []byte) error {
			records = append(records, append([]byte{byte(kind)}, loosen(content, 1)...))
			return nil
		})
		return bytes.Join(records, mark(0))
	default:
		return loosen(file, 1)
	}
}

func sealFile(name string, loose []byte) (file []byte) {
	switch le := binary.LittleEndian; filepath.Ext(name) {
	case "":
		return fmt.Appendf(nil, "profiled format %d crc32c %08x\n%s", abswitch.Format, pieces.Checksum(loose), loose)
	case ".wal":
		for _, record := range slices.DeleteFunc(bytes.Split(loose, mark(0)), func(r []byte) bool { return len(r) == 0 }) {
			content := seal(record[1:], 1)
			head := le.AppendUint32(le.AppendUint32(nil, uint32(len(content))), uint32(record[0]))
			file = slices.Concat(file, le.AppendUint32(le.AppendUint32(head, pieces.Checksum(head)), pieces.Checksum(content)), content, make([]byte, -len(content)&7))
		}
		return file
	default:
		return seal(loose, 1)
	}
}

var digits = regexp.MustCompile(`":-?\d+`)

// renumbered sets a file's nth JSON number, if it has so many. Edits of bytes seldom make a large one, and keep the JSON valid.
func renumbered(loose []byte, nth uint16, number int64) []byte {
	places := digits.FindAllIndex(loose, int(nth))
	if nth == 0 || len(places) < int(nth) {
		return loose
	}
	return slices.Concat(loose[:places[nth-1][0]], fmt.Append(nil, `":`, fmt.Sprint(number)), loose[places[nth-1][1]:])
}

var extremes = flag.Bool("extremes", false, "seed the file fuzzers with extreme values of every number in every header")

func addSeeds(f *testing.F, which int, loose []byte) {
	f.Add(byte(which), loose, uint16(0), int64(0))
	for nth := 1; *extremes && nth <= len(digits.FindAll(loose, -1)); nth++ {
		for _, number := range []int64{-1, 0, 200, 1 << 31, math.MaxInt64} {
			f.Add(byte(which), loose, uint16(nth), number)
		}
	}
}

// goldenFiles returns the newest golden store as a crash would have left it, so that its log may have any length.
func goldenFiles(t testing.TB) (names []string, files map[string][]byte) {
	dir := vfs.Disk(filepath.Join(goldenDir(abswitch.Format), "data", "store"))
	names, err := dir.List()
	files = map[string][]byte{}
	for i := 0; i < len(names) && err == nil; i++ {
		files[names[i]], err = os.ReadFile(dir.Path(names[i]))
	}
	if err != nil {
		t.Fatal(err)
	}
	unsealed := parsed[abswitch.Manifest](string(loosenFile(abswitch.ManifestName, files[abswitch.ManifestName])))
	unsealed.Sealed = nil
	body, _ := json.Marshal(unsealed)
	files[abswitch.ManifestName] = sealFile(abswitch.ManifestName, body)
	return names, files
}

// storeOf has the files, but for one, which has other content or with nil is missing.
func storeOf(t *testing.T, files map[string][]byte, changed string, content []byte) *vfs.Memory {
	dir := vfs.NewMemory()
	for name, data := range files {
		if name == changed {
			data = content
		}
		if data != nil {
			check(t, vfs.Replace(dir, name, data))
		}
	}
	return dir
}

// frugally fails a test whose work hangs, or allocates far more than any small input warrants.
func frugally(t *testing.T, work func()) {
	allocated := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	defer time.AfterFunc(time.Minute, func() { panic(t.Name() + " hangs") }).Stop()
	before := allocated()
	if work(); allocated()-before > 512<<20 {
		t.Errorf("it allocated %d MiB", (allocated()-before)>>20)
	}
}

// decoders open and check a file as verify does.
var decoders = []struct {
	kinds  string
	decode func(path string, data []byte) error
}{
	{".tag", checking(column.Open, func(c *column.Column) error { c.Check(true, func(int, []uint16, []int64) {}); return nil })},
	{".ids", checking(tagstore.OpenSegment, func(s *tagstore.Segment) error { s.Check(nil); return nil })},
	{".users", checking(tagstore.OpenMembers, func(b *roaring.Bitmap) error { return tagstore.CheckMembers(b, 1<<20) })},
	{".erased", checking(tagstore.OpenErased, func(e *tagstore.Erased) error { return tagstore.CheckMembers(e.Ordinals, 1<<20) })},
	{".patch", checking(tagstore.OpenPatch, func(p *tagstore.Patch) error { return p.Check(1 << 20) })},
	{".keys", checking(tagstore.OpenReceipts, func([]tagstore.Receipt) error { return nil })},
	{".batches", checking(events.OpenReceipts, func(events.Receipts) error { return nil })},
	{".events .cells .stamps .lookup", checking(events.OpenFile, func(f *events.File) error {
		f.Check(func(string) bool { return false }, func(string, []int64) {})
		return nil
	})},
	{"", tagstore.CheckUpdates},
	{"", pieces.Check},
}

func checking[T any](open func(string, []byte) (T, error), check func(T) error) func(string, []byte) error {
	return func(path string, data []byte) error {
		opened, err := open(path, data)
		if err != nil {
			return err
		}
		return check(opened)
	}
}

func FuzzFileDecoders(f *testing.F) {
	names, files := goldenFiles(f)
	for _, name := range names {
		for i, decoder := range decoders {
			if ext := filepath.Ext(name); ext != "" && strings.Contains(decoder.kinds, ext) {
				addSeeds(f, i, loosenFile(name, files[name]))
			} else if ext == ".wal" && decoder.kinds == "" {
				record, _, _ := bytes.Cut(loosenFile(name, files[name])[1:], mark(0))
				addSeeds(f, i, record)
				addSeeds(f, i, seal(record, 1))
			}
		}
	}
	f.Fuzz(func(t *testing.T, which byte, loose []byte, nth uint16, number int64) {
		loose = renumbered(loose, nth, number)
		frugally(t, func() {
			err := pieces.Blame("the-file", func() error { return decoders[int(which)%len(decoders)].decode("the-file", seal(loose, 1)) })
			if err != nil && !strings.Contains(err.Error(), "the-file is damaged") {
				t.Errorf("%q does not name the file", err)
			}
		})
	})
}

// clientOfHandler calls a handler without a network.
func clientOfHandler(handler http.Handler) *client.Client {
	c := client.New("http://127.0.0.1", "")
	c.HTTP = &http.Client{Transport: handlerTransport{handler}}
	return c
}

type handlerTransport struct{ http.Handler }

func (h handlerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	if request.Body == nil {
		request.Body = http.NoBody
	}
	_ = parallel.Guard(func() error { h.ServeHTTP(reply, request); return nil }) // an export that fails midway panics
	return reply.Result(), nil
}

// FuzzStore changes any one file of a store. Either verify objects, or the store answers without a panic.
func FuzzStore(f *testing.F) {
	names, files := goldenFiles(f)
	for i, name := range names {
		addSeeds(f, i, loosenFile(name, files[name]))
	}
	// Only a tag's first entry was once held against its file, and a huge scale in a later one made a count hang.
	manifest := loosenFile(abswitch.ManifestName, files[abswitch.ManifestName])
	lastScale := bytes.LastIndex(manifest, []byte(`"scale":`))
	f.Add(byte(slices.Index(names, abswitch.ManifestName)), manifest, uint16(len(digits.FindAll(manifest[:lastScale], -1))+1), int64(1<<31))
	data := f.TempDir()
	if err := os.CopyFS(data, os.DirFS(filepath.Join(goldenDir(abswitch.Format), "data"))); err != nil {
		f.Fatal(err)
	}
	authored, err := catalog.OpenFile(f.Context(), filepath.Join(data, "catalog.db"))
	if err != nil {
		f.Fatal(err)
	}
	defer authored.Close()
	f.Fuzz(func(t *testing.T, which byte, loose []byte, nth uint16, number int64) {
		loose = renumbered(loose, nth, number)
		name := names[int(which)%len(names)]
		dir := storeOf(t, files, name, sealFile(name, loose))
		frugally(t, func() {
			reply, err := embedded.VerifyClosed(t.Context(), dir)
			if check(t, err); len(reply.Damaged) > 0 {
				return
			}
			engine, err := embedded.Open(dir, "UTC")
			errs := []error{err}
			if err == nil {
				defer engine.Close()
				c := clientOfHandler(api.New(service.New(engine, authored, service.Config{}), api.Access{Local: true}))
				for _, ask := range probes {
					_, err := ask(t.Context(), c)
					errs = append(errs, err)
				}
				errs = append(errs, engine.Compact())
			}
			if all := fmt.Sprint(errs); strings.Contains(all, "runtime error") {
				t.Errorf("verify passed %s, and then: %s", name, all)
			}
		})
	})
}
