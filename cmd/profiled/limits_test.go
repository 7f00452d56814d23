//go:build !race

package main

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/klauspost/compress/zstd"

	"profiled/client"
	"profiled/expr"
	"profiled/wire"
)

// memoryCap is what the server is told to keep within, and what its peak resident size is then held to.
const memoryCap = 512 << 20

// One server is taken just past each limit, and far past it. Each time it refuses, and goes on answering.
func TestLimitsUnderAMemoryCap(t *testing.T) {
	s := startShop(t, "--memory", fmt.Sprint(memoryCap), "--max-upload", "8MiB", "--max-groups", "1000")
	for _, limit := range []struct {
		name string
		try  func(*shop)
	}{
		{"bodies", tryBodies}, {"expressions", tryExpressions}, {"audiences", tryAudiences}, {"views", tryViews},
		{"packed files", tryPackedFiles}, {"claims of files", tryClaims}, {"memory", tryMemory},
	} {
		t.Run(limit.name, func(t *testing.T) {
			limit.try(s.in(t))
			s.in(t).answers()
			s.in(t).awaitMetric("request_memory_bytes", 0)
		})
	}
	s.must(s.process.Process.Signal(syscall.SIGTERM))
	s.must(s.process.Wait())
	peak := s.process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	t.Logf("the peak was %d MiB", peak>>20)
	if peak > memoryCap {
		t.Errorf("the peak is above the cap of %d MiB", memoryCap>>20)
	}
}

func tryBodies(s *shop) {
	for _, size := range []int{64<<20 + 1, 1 << 40} {
		for _, path := range []string{"/v1/count", "/v1/logs/visits/events"} {
			if reply := s.raw(fmt.Sprintf("POST %s HTTP/1.1\r\nContent-Length: %d", path, size), ""); !strings.Contains(reply, "larger than 64 MiB") {
				s.Errorf("%d bytes to %s: %s", size, path, reply)
			}
		}
	}
	s.refused(s.try("POST /v1/updates", repeated(`{"updates": [`, "{},", 8<<20)), 413, "memory")
	s.refused(s.try("POST /v1/erase", repeated(`{"ids": [`, "1,", 8<<20)), 413, "memory")
	s.refused(s.try("POST /v1/count", repeated(`{"expr": `, "[", 1<<20)), 400, "depth")
	s.must(s.try("POST /v1/uploads", repeated("", "a", 8<<20)))
	s.refused(s.try("POST /v1/uploads", repeated("", "a", 8<<20+1)), 413, "larger than 8.0 MiB")
	if reply := s.raw("GET /healthz HTTP/1.1\r\nCookie: "+strings.Repeat("a", 80<<10), ""); !strings.Contains(reply, " 431 ") {
		s.Errorf("long headers: %s", reply)
	}
}

func tryExpressions(s *shop) {
	r := strings.Repeat
	s.must(s.count("age IN (" + numbered("#", ", ", 10_000) + ")"))
	for _, times := range []int{1, 4} {
		s.refused(s.count(r(" ", times*expr.MaxBytes)+"TRUE"), 400, "longer than 4 MiB")
	}
	for _, times := range []int{1, 1000} {
		s.refused(s.count(r("(", times*expr.MaxDepth+1)), 400, "parentheses")
	}
	for _, times := range []int{1, 3} {
		s.refused(s.count("age IN ("+r("1,", times*expr.MaxValues)+"1)"), 400, "more than 200000 values")
		s.refused(s.count(r("NOT ", times*expr.MaxTerms+1)+"is_vip"), 400, "names and operators")
		s.refused(s.count(r("age + ", times*expr.MaxCalls+1)+"1 > 0"), 400, "steps of arithmetic")
	}
	s.refused(s.count(r("()", expr.MaxBytes/2)), 400, "names and operators")
}

func tryAudiences(s *shop) {
	save := func(name, text string) error { return s.try("PUT /v1/audiences/"+name, object{"expr": text}) }
	s.must(save("deep0", "is_vip"))
	for i := 1; i < expr.MaxAudienceDepth; i++ {
		s.must(save(fmt.Sprint("deep", i), fmt.Sprintf("NOT audience('deep%d')", i-1)))
	}
	s.refused(save("deeper", fmt.Sprintf("NOT audience('deep%d')", expr.MaxAudienceDepth-1)), 400, "can nest 20 deep")
	s.must(save("wide", numbered("audience('deep0')", " OR ", 900)))
	s.refused(s.count(numbered("audience('deep0')", " OR ", expr.MaxAudiences+1)), 400, "can draw in 1000")
	s.refused(s.count(numbered("audience('wide')", " OR ", 900)), 400, "can draw in 1000")
	s.must(save("long", "is_vip"+strings.Repeat(" ", expr.MaxAudienceBytes/3)))
	for _, n := range []int{3, 900} {
		s.refused(s.count(numbered("audience('long')", " OR ", n)), 400, "can add 8 MiB")
	}
	s.must(save("list", "age IN ("+numbered("#", ",", 50_000)+")"))
	s.refused(s.count(numbered("audience('list')", " OR ", 900)), 413, "memory")
}

func tryViews(s *shop) {
	groups := func(by string) error {
		return s.try("POST /v1/logs/visits/query", object{"group_by": []string{by}, "metrics": []string{"count()"}})
	}
	s.must(groups("floor(user_id / 4) % 1000"))
	s.refused(groups("floor(user_id / 4) % 1001"), 400, "1001 groups, and the server's --max-groups is 1000")
	s.refused(groups("time"), 400, "--max-groups")
	apply := func(text string) error { return s.try("PUT /v1/views/v", object{"definition": text}) }
	const start = "logs: {visits: {metrics: {d0: count()}}}\n"
	for _, n := range []int{1001, 100_000} {
		s.refused(s.try("POST /v1/views/shop/query", object{"metrics": slices.Repeat([]string{"views"}, n)}), 400, "at most 1000 columns")
		s.refused(apply(start+"derived:\n"+numbered("  x#: d0", "\n", n)), 400, "at most 1000")
	}
	s.refused(apply("logs:\n  visits: &a {metrics: {"+numbered("m#: count()", ", ", 500)+"}}\n"+numbered("  l#: *a", "\n", 500)), 400, "at most 1000")
	unfolding := start + "derived:\n"
	for i := range 9 {
		unfolding += fmt.Sprintf("  d%d: %s%s+ 0\n", i+1, numbered(fmt.Sprint("d", i), " + ", 50), strings.Repeat(" ", 1000))
	}
	s.refused(apply(unfolding), 400, "once they are written out")
}

// upload returns the input that stands for some content.
func (s *shop) upload(content []byte) wire.Input {
	source, err := s.Upload(s.Context(), "file", bytes.NewReader(content))
	s.must(err)
	return wire.Input{Sources: []string{source}}
}

func (s *shop) load(content []byte) error {
	_, err := s.Load(s.Context(), wire.LoadRequest{Input: s.upload(content)})
	return err
}

func pack(content io.Reader, packer func(io.Writer) io.WriteCloser) []byte {
	var packed bytes.Buffer
	w := packer(&packed)
	_, _ = io.Copy(w, content) // it is all in memory
	_ = w.Close()
	return packed.Bytes()
}

func tryPackedFiles(s *shop) {
	gz := func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }
	zst := func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z }
	// Streams may follow one another, so each piece is a MiB more.
	for _, packer := range []func(io.Writer) io.WriteCloser{gz, zst} {
		head, piece := pack(strings.NewReader("PAR1"), packer), pack(repeated("", "\x00", 1<<20), packer)
		s.refused(s.load(append(head, bytes.Repeat(piece, 30)...)), 400, "not a whole Parquet file")
		s.refused(s.load(append(head, bytes.Repeat(piece, 80)...)), 400, "unpacks to more than 500 times")
		s.refused(s.load(pack(bytes.NewReader(append(head, bytes.Repeat(piece, 10_000)...)), gz)), 400, "unpacks to more than 500 times")
	}
	s.refused(s.load([]byte("\x28\xb5\x2f\xfd\x00\x90\x01\x00\x00")), 400, "window size") // a frame that asks for 256 MiB
	for size, words := range map[uint64]string{600 << 20: "too large", 1 << 50: "unpacks to more than"} {
		var book bytes.Buffer
		archive := zip.NewWriter(&book)
		part, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/styles.xml", Method: zip.Deflate, CompressedSize64: 2 << 20, UncompressedSize64: size})
		s.must(err)
		_, err = part.Write(make([]byte, 2<<20))
		s.must(err)
		s.must(archive.Close())
		s.refused(s.load(book.Bytes()), 400, words)
	}
}

// tryClaims sends small files that stand for much.
func tryClaims(s *shop) {
	var file bytes.Buffer
	_, err := s.Export(s.Context(), wire.ExportRequest{Crowd: wire.Crowd{Expr: "age = 30"}, Format: "parquet", Columns: []string{"age"}}, &file)
	s.must(err)
	whole := file.Bytes()
	pages := len(whole) - 8 - int(binary.LittleEndian.Uint32(whole[len(whole)-8:]))
	for _, rows := range []int64{18e6, 4e9} {
		footer, err := metadata.NewFileMetaData(whole[pages:len(whole)-8], nil)
		s.must(err)
		footer.RowGroups[0].NumRows = rows
		claim, err := footer.Serialize(s.Context())
		s.must(err)
		s.refused(s.load(slices.Concat(whole[:pages], claim, binary.LittleEndian.AppendUint32(nil, uint32(len(claim))), []byte("PAR1"))), 400, "MiB of memory")
	}
	for _, size := range []int64{256<<20 + 1, 1<<31 - 1} {
		header := slices.Concat([]byte("PAR1\x15\x00\x15"), binary.AppendVarint(nil, size), []byte("\x15\x02\x00"))
		s.refused(s.load(append(header, whole[len(header):]...)), 400, "page size")
	}
	for _, n := range []int{20_001, 200_000} {
		s.refused(s.try("POST /v1/logs/wide/events", strings.NewReader("{"+numbered(`"c#":1`, ",", n)+"}")), 400, "more than 20000 columns")
		s.refused(s.try("POST /v1/updates", strings.NewReader(`{"updates": [{"id": 1, "set": {`+numbered(`"c#":1`, ",", n)+"}}]}")), 400, "more than 20,000 tags")
	}
	for _, users := range []uint64{5e6, 1 << 32} {
		everyone := roaring.New()
		everyone.AddRange(0, users)
		content, err := everyone.ToBytes()
		s.must(err)
		_, err = client.Call(s.Context(), s.Client, wire.PutAudience, wire.AudienceRequest{Name: "all", Input: new(s.upload(content))})
		s.refused(err, 413, "more than")
	}
}

func tryMemory(s *shop) {
	s.refused(s.try("POST /v1/logs/visits/query", object{"metrics": strings.Split(numbered("median(user_id WHERE user_id != #)", ";", 1000), ";")}), 413, "memory")
	s.refused(s.try("POST /v1/logs/visits/query", object{"columns": slices.Repeat([]string{"time"}, 1000), "limit": 1e6}), 413, "memory")
	s.refused(s.try("POST /v1/logs/visits/query", object{"metrics": strings.Split(numbered("sum(user_id + #)", ";", 1000), ";")}), 413, "memory")

	// Each of these fits, and all together would take several times the cap.
	var all sync.WaitGroup
	list := "age IN (" + numbered("#", ",", 100_000) + ")"
	for range 30 {
		all.Go(func() {
			if err := s.count(list); err != nil {
				s.refused(err, http.StatusTooManyRequests, "try again")
			}
		})
	}
	s.answers()
	if all.Wait(); s.metric("requests_shed_total") == 0 {
		s.Error("none was turned away")
	}
	s.must(s.count(list))
}

func TestRankingEveryoneCountsAgainstTheMemory(t *testing.T) {
	s := startShop(t)
	s.must(s.process.Process.Signal(syscall.SIGTERM))
	s.must(s.process.Wait())
	s.start("Serving", "serve", "--memory", "6MiB")
	s.refused(s.try("POST /v1/export", object{"expr": "TRUE", "order_by": []string{"age"}}), 413, "memory")
}
