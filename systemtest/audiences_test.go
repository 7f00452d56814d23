package systemtest

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"profiled/internal/model"
	"profiled/internal/outside"
	"profiled/internal/vfs"
	"profiled/wire"
)

var everyone = wire.Crowd{Expr: "TRUE"}

func (s *server) exported(request wire.ExportRequest) []byte {
	s.t.Helper()
	var out bytes.Buffer
	_, err := s.Export(s.t.Context(), request, &out)
	check(s.t, err)
	return out.Bytes()
}

func (s *server) exportedIDs(request wire.ExportRequest) []string {
	s.t.Helper()
	ids := strings.Fields(string(s.exported(request)))
	if onClickHouse(s.t) && request.OrderBy == nil { // shards answer in any order
		slices.SortFunc(ids, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	}
	return ids
}

func (s *server) membersOf(name string) []string {
	s.t.Helper()
	return s.exportedIDs(wire.ExportRequest{Crowd: wire.Crowd{Expr: "audience('" + name + "')"}})
}

func live(name, expr string) wire.AudienceRequest {
	return wire.AudienceRequest{Name: name, Crowd: wire.Crowd{Expr: expr}}
}

func (s *server) save(name, expr string) {
	s.t.Helper()
	call(s, wire.PutAudience, live(name, expr))
}

func (s *server) uploadAudience(name string, content []byte) *wire.Audience {
	s.t.Helper()
	source, err := s.Upload(s.t.Context(), name, bytes.NewReader(content))
	check(s.t, err)
	return call(s, wire.PutAudience, wire.AudienceRequest{Name: name, Input: &wire.Input{Sources: []string{source}}})
}

// wantText compares what fmt prints.
func wantText(t *testing.T, want string, got ...any) {
	t.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

func TestKindsOfAudience(t *testing.T) {
	dir := vfs.NewMemory()
	s := start(t, dir, newYear)
	s.load(numbered(0, 10, "n"), wire.LoadRequest{})
	s.save("live", "n > 7")
	call(s, wire.PutAudience, wire.AudienceRequest{Name: "frozen", Crowd: wire.Crowd{Expr: "n > 7"}, Frozen: true})
	call(s, wire.PutAudience, wire.AudienceRequest{Name: "top", Crowd: everyone, Selection: wire.Selection{Limit: new(2), OrderBy: []string{"n DESC"}}})
	listed := call(s, wire.PutAudience, wire.AudienceRequest{Name: "a/list", IDs: []wire.ID{"1", "1", "12", "001"}})
	wantText(t, "1 2 [12 001]", listed.Count, listed.Unmatched, listed.UnmatchedIDs)
	call(s, wire.PutAudience, wire.AudienceRequest{Name: "none", IDs: []wire.ID{}})
	s.save("nested", "audience('live') ANDNOT audience('frozen') OR audience('none')")
	s.wantCount("TRUE", 10)
	s.purge()

	s.load(numbered(0, 12, "n"), wire.LoadRequest{})
	s.stop()
	s = start(t, dir, newYear)
	wantText(t, "[8 9 10] [9 10] [1 12] [11 12]", s.membersOf("frozen"), s.membersOf("top"), s.membersOf("a/list"), slices.Sorted(slices.Values(s.membersOf("nested"))))
	sizes := call(s, wire.GetAudience, wire.Named{Name: "live"}).Sizes
	wantText(t, "2 3 5 2027-01-02.2", len(sizes), sizes[0].Count, sizes[1].Count, sizes[1].Generation)
	wantText(t, "[9 12]", call(s, wire.CheckUsers, wire.CheckRequest{Name: "live", IDs: []wire.ID{"9", "2", "nobody", "12"}}).Members)
	wantText(t, "[a/list live nested]", call(s, wire.UserAudiences, wire.UserAudiencesRequest{ID: "12"}).Audiences)
	wantText(t, "[top]", call(s, wire.UserAudiences, wire.UserAudiencesRequest{ID: "9", Audiences: []string{"top", "nested"}}).Audiences)
	overlap := call(s, wire.Overlap, wire.OverlapRequest{Audiences: []string{"live", "frozen", "a/list"}})
	wantText(t, "[[5 3 1] [3 3 0] [1 0 2]] [1 0 1] 6 0", overlap.Both, overlap.Only, overlap.Any, overlap.All)

	refused(t, try(s, wire.PutAudience, live("live", "audience('nested')")), http.StatusBadRequest, "live → nested → live")
	refused(t, try(s, wire.PutAudience, live("new", "audience('lives')")), http.StatusBadRequest, "did you mean live")
	refused(t, try(s, wire.PutAudience, wire.AudienceRequest{Name: "new", IDs: []wire.ID{"1"}, Selection: wire.Selection{Limit: new(1)}}), http.StatusBadRequest, "whole")
	refused(t, try(s, wire.DeleteAudience, wire.Named{Name: "frozen"}), http.StatusConflict, "'nested'")
	refused(t, try(s, wire.Drop, wire.DropRequest{Tags: []string{"n"}}), http.StatusConflict, "'live'")
	refused(t, s.tryLoad(numbered(0, 12, "m"), wire.LoadRequest{Replace: true}), http.StatusConflict, "'live'")
	for _, name := range []string{"nested", "live"} {
		call(s, wire.DeleteAudience, wire.Named{Name: name})
	}
	s.load(numbered(0, 9, "m"), wire.LoadRequest{Replace: true})
	wantText(t, "[8 9]", s.membersOf("frozen"))
}

func TestEveryExportUploadsAsAnAudience(t *testing.T) {
	t.Parallel()
	styles, crowds := idStyles, map[string]int{"n > 20": 40, "n = 1": 1, "n < 0": 0}
	if onClickHouse(t) {
		styles, crowds = []model.IDStyle{model.TextIDs, model.UnsignedIDs}, map[string]int{"n > 20": 40}
	}
	for _, style := range styles {
		s, table := start(t, vfs.NewMemory(), newYear), numbered(0, 60, "n")
		table.IDs = model.IDs(style, 0, 60)
		s.load(table, wire.LoadRequest{})
		for _, format := range []string{"txt", "csv", "ndjson", "parquet", "xlsx", "roaring64"} {
			for expr, want := range crowds {
				if format == "roaring64" && (style == model.SignedIDs || style == model.TextIDs) {
					continue
				}
				a := s.uploadAudience("list", s.exported(wire.ExportRequest{Crowd: wire.Crowd{Expr: expr}, Format: format}))
				if a.Count != want || a.Unmatched != 0 {
					t.Errorf("%s IDs as %s: %d matched and %q did not, want %d", style, format, a.Count, a.UnmatchedIDs, want)
				}
				s.wantCount("audience('list') XOR "+expr, 0)
			}
		}
	}
}

// The files, and the numbers in them, are those of the roaring format's specification.
func TestRoaringSpecificationUploads(t *testing.T) {
	t.Parallel()
	folder := outside.Path(t, "roaring-spec")
	s, table := start(t, vfs.NewMemory(), newYear), numbered(0, 9, "n")
	table.IDs = []string{"0", "1", "1000", "300003", "300004", "799999", "800000", "4294967296", "281474976710656"}
	s.load(table, wire.LoadRequest{})
	for file, want := range map[string]string{
		"testdata/bitmapwithruns.bin":      "200100 [0 1000 300003 799999]",
		"testdata/bitmapwithoutruns.bin":   "200100 [0 1000 300003 799999]",
		"testdata64/bitmap64.bin":          "1032769 [0 1000 4294967296 281474976710656]",
		"testdata64/portable_bitmap64.bin": "188424 [0 1 1000 4294967296]",
	} {
		content, err := os.ReadFile(filepath.Join(folder, file))
		check(t, err)
		a := s.uploadAudience("list", content)
		wantText(t, want, a.Count+a.Unmatched, s.membersOf("list"))
		source, err := s.Upload(t.Context(), "cut", bytes.NewReader(content[:len(content)-9]))
		check(t, err)
		refused(t, try(s, wire.PutAudience, wire.AudienceRequest{Name: "cut", Input: &wire.Input{Sources: []string{source}}}), http.StatusBadRequest, "cut off")
	}
}

func TestSamplesAndSplits(t *testing.T) {
	t.Parallel()
	const users = 40_000
	s := start(t, vfs.NewMemory(), newYear)
	s.load(numbered(0, users, "n"), wire.LoadRequest{})
	near := func(expr string, want float64) {
		t.Helper()
		if got, err := s.Count(t.Context(), expr); err != nil || math.Abs(float64(got)-want) > 4*math.Sqrt(want) {
			t.Errorf("%s: counted %d, want about %.0f; %v", expr, got, want, err)
		}
	}
	s.save("all", "TRUE")
	for name, seed := range map[string]int64{"sample": 1, "same": 1, "other": 2} {
		s.exported(wire.ExportRequest{Crowd: everyone, Selection: wire.Selection{Limit: new(users / 10), Seed: &seed}, SaveAs: name})
	}
	call(s, wire.Split, wire.SplitRequest{Audience: "all", Weights: []float64{90, 10}, Names: []string{"treated", "holdout"}, Seed: "1"})
	call(s, wire.Split, wire.SplitRequest{Audience: "all", Weights: []float64{1, 1, 1}})
	s.wantCount("audience('sample') AND audience('same')", users/10)
	for i := range 10 {
		near(fmt.Sprintf("audience('sample') AND n %% 10 = %d", i), users/100)
		near(fmt.Sprintf("audience('sample') AND floor((n - 1) / %d) = %d", users/10, i), users/100)
	}
	near("audience('sample') AND audience('other')", users/100)
	near("audience('holdout')", users/10)
	near("audience('holdout') AND audience('sample')", users/100)
	near("audience('holdout') AND audience('all C')", users/30)
	s.wantCount("audience('treated') XOR audience('holdout')", users)
	arms := call(s, wire.Overlap, wire.OverlapRequest{Audiences: []string{"all A", "all B", "all C"}})
	wantText(t, "40000 40000", arms.Any, arms.Only[0]+arms.Only[1]+arms.Only[2])

	// Another store, with other ordinals and with text among its IDs, gives each user the same arm.
	other, table, backwards := start(t, vfs.NewMemory(), newYear), numbered(0, users+1, "n"), seq(users+1)
	table.IDs[users] = "text"
	slices.Reverse(backwards)
	other.load(table.Pick(backwards), wire.LoadRequest{})
	other.save("holdout", fmt.Sprint("split('1', 90, 100) AND n <= ", users))
	if a, b := s.membersOf("holdout"), other.membersOf("holdout"); !slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b))) {
		t.Errorf("the holdouts differ, with %d and %d users", len(a), len(b))
	}
	refused(t, try(s, wire.Split, wire.SplitRequest{Audience: "all", Weights: []float64{1, 0}}), http.StatusBadRequest, "weights")
}

func TestDoNotContactClosesEveryWayOut(t *testing.T) {
	s := start(t, vfs.NewMemory(), newYear)
	s.load(numbered(0, 6, "n"), wire.LoadRequest{})
	s.set("2", map[string]any{"opted_out": true})
	old := call(s, wire.Generations, wire.Nothing{}).Live
	s.load(numbered(0, 5, "n", "later"), wire.LoadRequest{Force: true})
	call(s, wire.PutAudience, wire.AudienceRequest{Name: "asked", IDs: []wire.ID{"6"}})
	s.save("barred", "opted_out OR later = 1 OR audience('asked')")
	call(s, wire.DoNotContact, wire.DoNotContactRequest{Audience: "barred"})
	count := call(s, wire.Count, wire.CountRequest{Crowd: everyone})
	wantText(t, "5 2", count.Count, *count.DoNotContact)
	wantText(t, "[3 4 5]", s.exportedIDs(wire.ExportRequest{Crowd: everyone, SaveAs: "sent"}))
	wantText(t, "[3 4]", s.exportedIDs(wire.ExportRequest{Crowd: everyone, Selection: wire.Selection{Limit: new(2), OrderBy: []string{"n"}}}))
	wantText(t, "[3 4 5]", s.exportedIDs(wire.ExportRequest{Crowd: everyone, Selection: wire.Selection{Limit: new(3)}}))
	wantText(t, "[3 4 5]", s.exportedIDs(wire.ExportRequest{Crowd: wire.Crowd{Expr: "TRUE", At: wire.At{Generation: old}}}))
	wantText(t, "[]", s.exportedIDs(wire.ExportRequest{Crowd: wire.Crowd{Expr: "TRUE", LeftSince: old}}))
	wantText(t, "3", len(call(s, wire.Members, wire.MembersRequest{Crowd: everyone}).Users))
	wantText(t, "3", call(s, wire.PutAudience, wire.AudienceRequest{Name: "sample", Crowd: everyone, Selection: wire.Selection{Limit: new(5)}}).Count)
	s.wantCount("audience('sent')", 3)
	refused(t, try(s, wire.Export, wire.ExportRequest{Crowd: everyone, SaveAs: "sent"}), http.StatusConflict, "already")
	refused(t, try(s, wire.DeleteAudience, wire.Named{Name: "barred"}), http.StatusConflict, "do-not-contact")
	editor := s.as(wire.Editor)
	refused(t, try(editor, wire.PutAudience, live("barred", "FALSE")), http.StatusForbidden, "admin")
	refused(t, try(editor, wire.PutAudience, live("asked", "FALSE")), http.StatusForbidden, "admin")
	call(s, wire.Rollback, wire.Nothing{})
	refused(t, try(s, wire.Export, wire.ExportRequest{Crowd: everyone}), http.StatusConflict, "do-not-contact", "later")
}

func TestAudiencesAreSavedAndReadDuringPurges(t *testing.T) {
	t.Parallel()
	s := start(t, vfs.NewMemory(), newYear)
	s.load(numbered(0, 2000, "n"), wire.LoadRequest{})
	frozen := wire.AudienceRequest{Name: "frozen", Crowd: wire.Crowd{Expr: "n > 1000"}, Frozen: true}
	call(s, wire.PutAudience, frozen)
	var all sync.WaitGroup
	all.Go(func() {
		for range fewerOnClickHouse(t, 40) {
			if err := try(s, wire.PutAudience, frozen); err != nil && !strings.Contains(err.Error(), "purged meanwhile") {
				t.Error(err)
			}
		}
	})
	all.Go(func() {
		for range fewerOnClickHouse(t, 300) {
			if n, err := s.Count(t.Context(), "audience('frozen')"); n != 1000 {
				t.Error(n, err)
			}
		}
	})
	for i := range fewerOnClickHouse(t, 15) {
		call(s, wire.EraseUser, wire.OneUser{ID: fmt.Sprint(i + 1)})
		s.purge()
	}
	all.Wait()
}
