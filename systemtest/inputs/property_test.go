package inputs

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"profiled/export"
	"profiled/internal/model"
)

// randomTable has only what every format can say: no empty text, no NaN and no null in a list.
func randomTable(seed uint64, style model.IDStyle, users int) *model.Table {
	table := model.NewGenerator(seed, time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)).Table(model.IDs(style, 0, users), 0)
	for _, tag := range table.Tags {
		for row, cell := range tag.Cells {
			tag.Cells[row] = slices.DeleteFunc(cell, func(v model.Value) bool {
				f, _ := v.(float64)
				return v == nil || v == "" || v == " x" || math.IsNaN(f)
			})
		}
	}
	table.Tags = slices.DeleteFunc(table.Tags, func(tag *model.Tag) bool {
		return !slices.ContainsFunc(tag.Cells, func(cell []model.Value) bool { return len(cell) > 0 })
	})
	return table
}

func jsonOf(tag *model.Tag, cell []model.Value) string {
	var items []string
	for _, value := range cell {
		text := model.Text(value)
		if tag.Kind == model.String || tag.Kind >= model.Date || strings.HasSuffix(text, "Inf") {
			quoted, _ := json.Marshal(text)
			text = string(quoted)
		}
		items = append(items, text)
	}
	if tag.List {
		return "[" + strings.Join(items, ",") + "]"
	}
	return items[0]
}

// writeAll gives the table in each format but Parquet. Padding makes the text several blocks long.
func writeAll(t *testing.T, table *model.Table, padding string) files {
	wide, long := [][]string{{"id", "padding"}}, [][]string{{"id", "tag", "value", "padding"}}
	var lines strings.Builder
	for _, tag := range table.Tags {
		wide[0] = append(wide[0], tag.Name)
	}
	for row, id := range table.IDs {
		record := []string{id, padding}
		long = append(long, []string{id, "padding", "", padding})
		fmt.Fprintf(&lines, `{"id":%q,"padding":%q`, id, padding)
		for _, tag := range table.Tags {
			cell, text := tag.Cells[row], ""
			if len(cell) > 0 {
				fmt.Fprintf(&lines, `,%q:%s`, tag.Name, jsonOf(tag, cell))
				if text = model.Text(cell[0]); tag.List {
					text = jsonOf(tag, cell)
				}
				long = append(long, []string{id, tag.Name, text, ""})
			}
			record = append(record, text)
		}
		wide = append(wide, record)
		lines.WriteString("}\n")
	}
	delimited := func(records [][]string, delimiter rune) string {
		var out strings.Builder
		w := csv.NewWriter(&out)
		w.Comma = delimiter
		check(t, w.WriteAll(records))
		return out.String()
	}
	sheet := make([][]any, len(wide))
	for i, record := range wide {
		for _, text := range slices.Delete(slices.Clone(record), 1, 2) {
			sheet[i] = append(sheet[i], text)
		}
	}
	sheet[0] = append(sheet[0], "padding")
	return files{"csv": delimited(wide, ','), "tsv": delimited(wide, '\t'), "long": delimited(long, ','), "jsonl": lines.String(), "xlsx": workbook(t, sheet)}
}

// hasTable compares values, since text cannot say that 1.5 is a float or 2 a decimal. Floats may be off by a share.
func (s *store) hasTable(table *model.Table, share float64) {
	users, tags := s.users(), s.tags()
	if len(users) != len(table.IDs) || len(tags) != len(table.Tags) {
		s.t.Fatalf("there are %d users and %d tags, want %d and %d", len(users), len(tags), len(table.IDs), len(table.Tags))
	}
	family := strings.NewReplacer("int", "number", "decimal", "number", "float", "number").Replace
	for _, tag := range table.Tags {
		if got := tags[tag.Name]; family(got.Type) != family(tag.Kind.String()) || got.List != tag.List {
			s.t.Fatalf("got %+v, want a %s", got, tag.Kind)
		}
		for row, id := range table.IDs {
			got := []json.RawMessage{users[id][tag.Name]}
			if string(got[0]) == "null" {
				got = nil
			} else if tag.List {
				check(s.t, json.Unmarshal(slices.Clone(got[0]), &got))
			}
			if !slices.EqualFunc(got, tag.Cells[row], func(raw json.RawMessage, want model.Value) bool {
				text := string(raw)
				_ = json.Unmarshal(raw, &text) // only a string changes
				value, err := tag.Kind.Parse(text)
				if f, ok := want.(float64); ok && err == nil && math.Abs(value.(float64)/f-1) < share {
					return true
				}
				return err == nil && model.Compare(value, want) == 0
			}) {
				s.t.Fatalf("user %s has %s = %s, want %v", id, tag.Name, got, tag.Cells[row])
			}
		}
	}
}

func TestEveryFormatLoadsTheSameTable(t *testing.T) {
	t.Parallel()
	for seed, style := range []model.IDStyle{model.DenseIDs, model.TextIDs, model.UnsignedIDs} {
		t.Run(string(style), func(t *testing.T) {
			t.Parallel()
			table, first := randomTable(uint64(seed), style, 1000), newStore(t)
			padding := "x"
			if style == model.TextIDs {
				padding = strings.Repeat("some, \"text\"\n", 700)
			}
			inputs := writeAll(t, table, padding)
			check(t, table.WriteParquet(filepath.Join(first.dir, "parquet")))
			first.load("", first.dir)
			first.hasTable(table, 0)
			for name, format := range export.Formats {
				if !format.IDsOnly {
					inputs["exported "+name] = first.export(name, "*")
				}
			}
			for _, name := range slices.Sorted(maps.Keys(inputs)) {
				t.Run(name, func(t *testing.T) {
					s, options := newStore(t), `'exclude': ['padding']`
					if name == "long" {
						options += `, 'long': ['tag', 'value']`
					} else if strings.HasPrefix(name, "exported") {
						options = ""
					}
					s.load(options, s.write("", files{name: inputs[name]}))
					s.hasTable(table, map[string]float64{"exported xlsx": 1e-14}[name]) // Excel keeps 15 digits
				})
			}
		})
	}
}

func TestAwkwardTextSurvivesAnExport(t *testing.T) {
	t.Parallel()
	awkward := []string{"# no comment", "#", "// x", "=1+1", "'=1", "-x", " x", "x ", "NA", "a\"b", "a\\\"b, c", "a\r\nb", "a|b;c\td", "Total", "id", "01", "冰箱", "[x]"}
	quoted, _ := json.Marshal(awkward)
	values := strings.ReplaceAll(string(quoted), "'", `\u0027`)
	first := newStore(t)
	first.load("", first.write("", files{"users": parquetOf(t, "id", texts, values, "a", texts, values)}))
	for _, format := range []string{"csv", "ndjson", "parquet"} {
		t.Run(format, func(t *testing.T) {
			s := newStore(t)
			s.load(`'types': ['a=string']`, s.write("", files{"users": first.export(format, "*")}))
			s.holds(first.dump())
		})
	}
}
