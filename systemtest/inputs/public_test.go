package inputs

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"profiled/internal/outside"
)

func TestKnownAnswers(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		path, options string
		counts        map[string]int
	}{
		{"spark-dirs/split", `'row_ids': true`, map[string]int{"TRUE": 2000, "cat = 'freda'": 1000}},
		{"userdata/userdata2.parquet", `'skip_bad_rows': true`, map[string]int{"TRUE": 999}},
		{"home-page/user_dim.txt", "", map[string]int{
			"TRUE": 15_000, "gender = '男'": 6845, "gender = '女'": 6734, "gender = '未知'": 1421, "gender = '男' AND platform = 'ios' OR age IN (20, 25, 30)": 3032,
		}},
		{"customers/Telco-Customer-Churn.csv", "", map[string]int{"TRUE": 7043, "TotalCharges IS NULL": 11, "TotalCharges > 5000 AND Churn = 'Yes'": 157}},
		{"customers/bank-additional.csv", `'row_ids': true`, map[string]int{"TRUE": 4119, "`emp.var.rate` < -1.7 AND y = 'yes'": 237}},
		{"customers/marketing_campaign.csv", "", map[string]int{"TRUE": 2240, "Income IS NULL": 24, "Dt_Customer >= '2014-01-01' AND Income > 50000": 290}},
		{"cdnow/CDNOW_sample.txt", `'columns': ['master', 'id', 'day', 'cds', 'dollars'], 'on_duplicate': 'first', 'types': ['day=date']`, map[string]int{
			"TRUE": 2357, "month(day) = 1": 781, "month(day) = 2": 857, "month(day) = 3": 719,
		}},
		{"jd/JData_User.csv", `'encoding': 'gbk'`, map[string]int{"TRUE": 29_999}},
	} {
		t.Run(c.path, func(t *testing.T) {
			s := newStore(t, outside.Path(t, ""))
			s.load(c.options, outside.Path(t, c.path))
			for expr, want := range c.counts {
				s.counts(expr, want)
			}
		})
	}
}

// noTags are the columns of parquet-testing that are refused, in the order that they are.
var noTags = map[string][]string{
	"binary_truncated_min_max": {"binary_partial_truncation"},
	"fixed_length_byte_array":  {"flba_field"},
	"map_no_value":             {"my_map", "my_map_no_v"},
	"nested_lists.snappy":      {"a"},
	"nested_maps.snappy":       {"a"},
	"old_list_structure":       {"a"},
	"repeated_no_annotation":   {"phoneNumbers.phone"},
	"nonnullable.impala":       {"int_array_array", "int_map_array", "nested_Struct.c.D", "nested_Struct.G"},
	"nullable.impala":          {"int_array_Array", "int_Map_Array", "nested_struct.C.d", "nested_struct.g"},
}

// cells are each tag's values by row. A value is a string, or what an arrow array has.
type cells map[string]map[int][]any

// published are the answers for files that pqarrow refuses or misreads.
var published = map[string]cells{
	"int96_from_spark": {"a": {
		0: {time.UnixMicro(1704141296123456)}, 1: {time.UnixMicro(1704070800000000)}, 2: {time.UnixMicro(253402225200000000)},
		3: {time.UnixMicro(1735599600000000)}, 5: {time.UnixMicro(9089380393200000000)},
	}},
	"incorrect_map_schema": {"my_map.parent": {0: {"another"}}, "my_map.name": {0: {"report"}}},
	"unknown-logical-type": {
		"column with known type":   {0: {"known string 1"}, 1: {"known string 2"}, 2: {"known string 3"}},
		"column with unknown type": {0: {"unknown string 1"}, 1: {"unknown string 2"}, 2: {"unknown string 3"}},
	},
}

func TestParquetTesting(t *testing.T) {
	t.Parallel()
	dir := outside.Path(t, "parquet-testing")
	paths, _ := filepath.Glob(filepath.Join(dir, "*.parquet"))
	if len(paths) == 0 {
		t.Fatal("there are no files")
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".parquet")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, excluded := newStore(t, dir), ""
			options := func() string {
				return `'row_ids': true, 'force': true, 'exclude': [` + strings.TrimPrefix(excluded, ",") + `]`
			}
			for _, column := range noTags[name] {
				s.refuses(options(), path, "column "+column, "--exclude")
				excluded += ",'" + column + "'"
			}
			if name == "fixed_length_byte_array" || name == "old_list_structure" {
				return // no column is left
			}
			s.load(options(), path)
			want := published[name]
			if want == nil {
				want = readWithArrow(t, path)
			}
			for tag := range want {
				if slices.ContainsFunc(noTags[name], func(column string) bool { return strings.HasPrefix(tag+".", column+".") }) {
					delete(want, tag)
				}
			}
			s.hasCells(want)
			if expected, err := os.ReadFile(filepath.Join(dir, name+"_expect.csv")); err == nil {
				s.hasCells(readExpected(t, s, string(expected)))
			}
		})
	}
}

func TestAChangedByteFailsItsPageChecksum(t *testing.T) {
	t.Parallel()
	content, err := os.ReadFile(outside.Path(t, "parquet-testing/datapage_v1-uncompressed-checksum.parquet"))
	check(t, err)
	content[1000] ^= 1
	s := newStore(t)
	s.refuses(`'row_ids': true`, s.write("", files{"users": string(content)}), "column a", "checksum")
}

func readExpected(t *testing.T, s *store, text string) cells {
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	check(t, err)
	want, tags := cells{}, s.tags()
	for i, name := range records[0] {
		name = strings.TrimSpace(name)
		if _, ok := tags[name]; !ok {
			name += ":" // as one of the Parquet files spells them
		}
		want[name] = map[int][]any{}
		for row, record := range records[1:] {
			if record[i] != "" {
				want[name][row] = []any{record[i]}
			}
		}
	}
	return want
}

func readWithArrow(t *testing.T, path string) cells {
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	table, err := pqarrow.ReadTable(t.Context(), file, nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	check(t, err)
	all := cells{}
	for i, field := range table.Schema().Fields() {
		row := 0
		for _, chunk := range table.Column(i).Data().Chunks() {
			for j := range chunk.Len() {
				all.add(field.Name, row, chunk, j)
				row++
			}
		}
	}
	return all
}

func (c cells) add(name string, row int, values arrow.Array, i int) {
	if values.IsNull(i) {
		return
	}
	var value any = values.ValueStr(i)
	switch a := values.(type) {
	case *array.Struct:
		for f, field := range a.DataType().(*arrow.StructType).Fields() {
			c.add(name+"."+field.Name, row, a.Field(f), i)
		}
		return
	case *array.Map:
		for from, to := a.ValueOffsets(i); from < to; from++ {
			c.add(name+"."+a.Keys().ValueStr(int(from)), row, a.Items(), int(from))
		}
		return
	case array.ListLike:
		for from, to := a.ValueOffsets(i); from < to; from++ {
			c.add(name, row, a.ListValues(), int(from))
		}
		return
	case *array.Binary:
		value = string(a.Value(i))
	case *array.FixedSizeBinary:
		value = string(a.Value(i))
	case *array.Timestamp:
		value = a.Value(i).ToTime(a.DataType().(*arrow.TimestampType).Unit).Truncate(time.Microsecond)
	case *array.Float16:
		value = float64(a.Value(i).Float32())
	case *array.Float32:
		value = float64(a.Value(i))
	case *array.Float64:
		value = a.Value(i)
	}
	if f, ok := value.(float64); ok && math.IsNaN(f) {
		return
	}
	if c[name] == nil {
		c[name] = map[int][]any{}
	}
	c[name][row] = append(c[name][row], value)
}

// hasCells checks all values of the users, who are numbered by row.
func (s *store) hasCells(want cells) {
	users, tags := s.users(), s.tags()
	for name, byRow := range want {
		if tags[name].Users != len(byRow) {
			s.t.Errorf("%s has %d users, want %d", name, tags[name].Users, len(byRow))
		}
		for row, values := range byRow {
			got := []json.RawMessage{users[strconv.Itoa(row+1)][name]}
			if tags[name].List {
				check(s.t, json.Unmarshal(slices.Clone(got[0]), &got))
			}
			if !slices.EqualFunc(got, values, func(raw json.RawMessage, value any) bool { return same(tags[name].Type, raw, value) }) {
				s.t.Fatalf("%s is %s in row %d, want %v", name, got, row+1, values)
			}
		}
	}
	for name, tag := range tags {
		if tag.Users > 0 && want[name] == nil {
			s.t.Errorf("%s should have no values", name)
		}
	}
}

func same(kind string, raw json.RawMessage, want any) bool {
	got := string(raw)
	_ = json.Unmarshal(raw, &got) // only a string changes
	switch want := want.(type) {
	case time.Time:
		return strings.TrimPrefix(got, "+") == want.UTC().Format(time.RFC3339Nano)
	case float64:
		double, err := strconv.ParseFloat(got, 64)
		single, _ := strconv.ParseFloat(got, 32)
		return err == nil && (double == want || single == want)
	case string:
		if kind == "decimal" {
			a, _ := new(big.Rat).SetString(got)
			b, _ := new(big.Rat).SetString(want)
			return a != nil && b != nil && a.Cmp(b) == 0
		}
	}
	return got == want
}
