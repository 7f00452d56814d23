package systemtest

import (
	"bytes"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"profiled/internal/model"
	"profiled/internal/vfs"
	"profiled/wire"
)

func tableOf(kind model.Kind, name string, values ...model.Value) *model.Table {
	tag := &model.Tag{Name: name, Kind: kind}
	for _, value := range values {
		tag.Cells = append(tag.Cells, []model.Value{value})
	}
	return &model.Table{IDs: model.IDs(model.DenseIDs, 0, len(values)), Tags: []*model.Tag{tag}}
}

func (s *server) exportText(request wire.ExportRequest) string {
	s.t.Helper()
	var out bytes.Buffer
	_, err := s.Export(s.t.Context(), request, &out)
	check(s.t, err)
	return out.String()
}

func TestAnIDIsItsText(t *testing.T) {
	s, texts := start(t, vfs.NewMemory(), newYear), flat(0, 8, 2, "b")
	texts.IDs = []string{"42", "00042", "-0", "+42", "a/b?c#d%2F", "..", "用户 1", "18446744073709551615"}
	s.load(flat(0, 50, 1, "a"), wire.LoadRequest{})
	s.load(texts, wire.LoadRequest{})
	s.wantCount("TRUE", 57)
	if got := s.exportText(wire.ExportRequest{Crowd: wire.Crowd{Expr: "a = 1 AND b = 2"}}); got != "42\n" {
		t.Errorf("the users with both tags are %q, want 42", got)
	}
	for _, id := range texts.IDs {
		if reply := call(s, wire.User, wire.UserRequest{ID: id}); reply.ID != id || string(reply.Tags["b"]) != "2" {
			t.Errorf("user %q is %+v", id, reply)
		}
	}
	for _, id := range []string{"042", "0", "51", "-1"} {
		refused(t, try(s, wire.User, wire.UserRequest{ID: id}), http.StatusNotFound, id)
	}
}

func TestWarningsOfAbsentValues(t *testing.T) {
	s := start(t, vfs.NewMemory(), newYear)
	s.load(tableOf(model.String, "gender", "M", "F"), wire.LoadRequest{})
	var evens []model.Value
	for n := range int64(10_000) {
		evens = append(evens, model.Number(2*n))
	}
	s.load(tableOf(model.Int, "even", evens...), wire.LoadRequest{})
	for expr, want := range map[string][]string{
		"gender = 'M' OR even = 5000": nil,
		"gender IN ('F', 'm')":        {"no user has gender = 'm'; did you mean 'M'?"},
		"even IN (5001, 2.5, -2)":     {"no user has even = 5001", "no user has even = 2.5", "no user has even = -2"},
	} {
		if got := call(s, wire.Count, wire.CountRequest{Crowd: wire.Crowd{Expr: expr}}).Warnings; !slices.Equal(got, want) {
			t.Errorf("%s warns %q, want %q", expr, got, want)
		}
	}
}

// A pattern that every other label matches has too many ranges to list.
func TestScatteredMatches(t *testing.T) {
	t.Parallel()
	var texts []model.Value
	for n := range 40_000 {
		texts = append(texts, fmt.Sprintf("%06d-%d", n, n%2))
	}
	s := start(t, vfs.NewMemory(), newYear)
	s.load(tableOf(model.String, "code", texts...), wire.LoadRequest{})
	s.wantCount("code LIKE '%-1'", 20_000)
	s.wantCount("code NOT LIKE '%-1' AND code < '000100'", 50)
}

// In a bin that one value fills, a few others may hide that the sample missed.
func TestRareValuesBesideCommonOnes(t *testing.T) {
	t.Parallel()
	values := slices.Repeat([]model.Value{model.Number(0), model.Number(1e9)}, 35_000)
	for i := range int64(10) {
		values[7000*i+1] = model.Number(i + 1)
	}
	s := start(t, vfs.NewMemory(), newYear)
	s.load(tableOf(model.Int, "n", values...), wire.LoadRequest{})
	s.wantCount("n BETWEEN 1 AND 5", 5)
	s.wantCount("n != 7", 69_999)
	s.wantCount("n > 3", 34_997)
}

func TestSampleIsUnbiasedAndRepeatable(t *testing.T) {
	s := start(t, vfs.NewMemory(), newYear)
	s.load(flat(0, 10_000, 1, "a"), wire.LoadRequest{})
	sample := func(seed int64) string {
		return s.exportText(wire.ExportRequest{Crowd: wire.Crowd{Expr: "TRUE"}, Selection: wire.Selection{Limit: new(1000), Seed: &seed}})
	}
	var tenths [10]int
	for seed := range int64(10) {
		for id := range strings.FieldsSeq(sample(seed)) {
			n, _ := strconv.Atoi(id)
			tenths[(n-1)/1000]++
		}
	}
	if slices.Min(tenths[:]) < 880 || slices.Max(tenths[:]) > 1120 {
		t.Errorf("the tenths of the users were drawn %v times, want about 1,000 each", tenths)
	}
	first := sample(0)
	if s.load(flat(0, 10_000, 2, "a"), wire.LoadRequest{}); sample(0) != first || sample(1) == first {
		t.Error("the sample does not follow from the seed")
	}
}

// PostgreSQL and DuckDB write their infinite times as the largest values.
func TestFarthestTimes(t *testing.T) {
	for _, name := range []string{"Asia/Shanghai", "America/New_York"} {
		zone, err := time.LoadLocation(name)
		check(t, err)
		times, days := []model.Value{time.UnixMicro(math.MaxInt64), time.UnixMicro(-math.MaxInt64)}, []model.Value{model.Day(math.MaxInt32), model.Day(-math.MaxInt32)}
		for n := range 40 {
			times, days = append(times, newYear.AddDate(0, 0, n)), append(days, model.Day(20_000+n))
		}
		s := start(t, vfs.NewMemory(), newYear.In(zone))
		s.load(tableOf(model.Timestamp, "until", times...), wire.LoadRequest{})
		s.load(tableOf(model.Date, "day", days...), wire.LoadRequest{})
		s.wantCount("year(until) > 3000 AND until > '3000-01-01' AND day > today()", 1)
		s.wantCount("year(until) < 0 AND year(day) < 0", 1)
		if got := s.exportText(wire.ExportRequest{Crowd: wire.Crowd{Expr: "until > '3000-01-01'"}, Columns: []string{"until"}}); !strings.Contains(got, "1,294247-") {
			t.Errorf("the last time is exported as %q", got)
		}
		for _, tag := range call(s, wire.Profile, wire.ProfileRequest{Crowd: wire.Crowd{Expr: "TRUE"}}).Tags {
			users := 0
			for _, bucket := range tag.Buckets {
				users += bucket.Count
			}
			if users != 42 || tag.Buckets[0].Count != 1 || tag.Buckets[len(tag.Buckets)-1].Count != 1 {
				t.Errorf("%s has the buckets %s", tag.Tag, fmt.Sprint(tag.Buckets))
			}
		}
	}
}

func TestSmallTablesGetBuckets(t *testing.T) {
	var values []model.Value
	for n := range 100 {
		values = append(values, float64(n)+0.5)
	}
	s := start(t, vfs.NewMemory(), newYear)
	s.load(tableOf(model.Float, "score", values...), wire.LoadRequest{})
	buckets := call(s, wire.Profile, wire.ProfileRequest{Crowd: wire.Crowd{Expr: "TRUE"}}).Tags[0].Buckets
	if len(buckets) != 10 || string(buckets[1].From) != "10" || string(buckets[1].To) != "20" || buckets[1].Count != 10 {
		t.Errorf("the buckets are %+v, want ten with ten users each", buckets)
	}
}

func TestWrongRequests(t *testing.T) {
	s, table := start(t, vfs.NewMemory(), newYear), model.NewGenerator(1, newYear).Table([]string{"a"}, 0)
	s.load(table, wire.LoadRequest{})
	all := wire.Crowd{Expr: "TRUE"}
	for words, request := range map[string]wire.ExportRequest{
		"not a format":        {Crowd: all, Format: "xml"},
		"only IDs":            {Crowd: all, Format: "txt", Columns: []string{"age"}},
		"did you mean gender": {Crowd: all, Columns: []string{"gendre"}},
		"which is a list":     {Crowd: all, Selection: wire.Selection{OrderBy: []string{"words DESC"}}},
		"negative":            {Crowd: all, Selection: wire.Selection{Limit: new(-1)}},
		"unsigned":            {Crowd: all, Format: "roaring64"},
	} {
		refused(t, try(s, wire.Export, request), http.StatusBadRequest, words)
	}
	refused(t, try(s, wire.Profile, wire.ProfileRequest{Crowd: all, Top: new(-1)}), http.StatusBadRequest, "top")
}
