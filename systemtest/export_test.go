package systemtest

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"profiled/internal/model"
	"profiled/wire"
)

func (w *twins) checkExport(crowd wire.Crowd, rows []int) {
	request := wire.ExportRequest{Crowd: crowd, Format: model.OneOf(w.Generator, "txt", "csv", "ndjson", "parquet", "roaring64")}
	var columns, keys []*model.Tag
	if request.Format != "txt" && request.Format != "roaring64" {
		columns, request.Columns = w.someTags(w.IntN(5))
	}
	if request.Format != "roaring64" {
		keys, _ = w.someTags(w.IntN(3))
		keys = slices.DeleteFunc(keys, func(tag *model.Tag) bool { return tag.List })
	}
	for _, key := range keys {
		request.OrderBy = append(request.OrderBy, key.Name+model.OneOf(w.Generator, "", " ASC", " DESC", " DESC"))
	}
	request.Limit = model.OneOf(w.Generator, nil, nil, nil, new(w.IntN(20)), new(w.IntN(len(rows)+2)))
	want := len(rows)
	if request.Limit != nil {
		want = min(want, *request.Limit)
	}

	var out bytes.Buffer
	exported, err := w.Export(w.t.Context(), request, &out)
	if err != nil && request.Format == "roaring64" && slices.ContainsFunc(rows, w.notUnsigned) {
		refused(w.t, err, http.StatusBadRequest, "unsigned")
		return
	}
	check(w.t, err)
	got := w.readExport(request.Format, out.Bytes(), columns)
	fail := func(format string, args ...any) {
		asked, _ := json.Marshal(request)
		w.t.Fatalf("%s: "+format, append([]any{asked}, args...)...)
	}
	if len(got.IDs) != want || exported.Users != want {
		fail("exported %d users and reported %d, want %d", len(got.IDs), exported.Users, want)
	}
	left := make(map[string]int, len(rows))
	for _, row := range rows {
		left[w.model.IDs[row]] = row
	}
	order := orderOf(keys, request.OrderBy)
	sorted := slices.SortedFunc(slices.Values(rows), order)
	for i, id := range got.IDs {
		row, ok := left[id]
		if delete(left, id); !ok || order(row, sorted[i]) != 0 {
			fail("user %d is %q, who is repeated, out of order or not in the crowd", i, id)
		}
		for j, tag := range columns {
			cell := tag.Cells[row]
			if request.Format == "csv" && !tag.List && len(cell) == 1 && cell[0] == "" {
				cell = nil // CSV has no other way to write it
			}
			if !sameCell(got.Tags[j].Cells[i], cell) {
				fail("user %q has %s = %v, want %v", id, tag.Name, got.Tags[j].Cells[i], cell)
			}
		}
	}
	if request.Limit != nil {
		var again bytes.Buffer
		request.Seed = exported.Seed
		if _, err := w.Export(w.t.Context(), request, &again); err != nil || !bytes.Equal(again.Bytes(), out.Bytes()) {
			fail("asking again gives another file: %v", err)
		}
	}
}

func (w *twins) notUnsigned(row int) bool {
	n, _ := strconv.ParseUint(w.model.IDs[row], 10, 64)
	return strconv.FormatUint(n, 10) != w.model.IDs[row]
}

// orderOf compares rows. Missing values come last in either direction.
func orderOf(keys []*model.Tag, written []string) func(a, b int) int {
	return func(a, b int) int {
		for i, key := range keys {
			x, y := key.Cells[a], key.Cells[b]
			order := len(y) - len(x)
			if len(x) > 0 && len(y) > 0 {
				if order = model.Compare(x[0], y[0]); strings.HasSuffix(written[i], "DESC") {
					order = -order
				}
			}
			if order != 0 {
				return order
			}
		}
		return 0
	}
}

// readExport reads a file with another library than the one that wrote it, or at least with other code.
func (w *twins) readExport(format string, data []byte, columns []*model.Tag) *model.Table {
	table := new(model.Table)
	for range columns {
		table.Tags = append(table.Tags, new(model.Tag))
	}
	add := func(id string, cell func(i int, tag *model.Tag) []model.Value) {
		table.IDs = append(table.IDs, id)
		for i, tag := range columns {
			table.Tags[i].Cells = append(table.Tags[i].Cells, cell(i, tag))
		}
	}
	switch format {
	case "parquet":
		var err error
		table, err = model.ReadParquet(data)
		check(w.t, err)
	case "roaring64":
		ids := roaring64.New()
		check(w.t, ids.UnmarshalBinary(data))
		for _, id := range ids.ToArray() {
			add(strconv.FormatUint(id, 10), nil)
		}
	case "txt":
		for line := range strings.Lines(string(data)) {
			add(strings.TrimSuffix(line, "\n"), nil)
		}
	case "ndjson":
		for line := range bytes.Lines(data) {
			var object map[string]json.RawMessage
			var id string
			check(w.t, json.Unmarshal(line, &object))
			check(w.t, json.Unmarshal(object["id"], &id))
			add(id, func(_ int, tag *model.Tag) []model.Value { return cellOf(w.t, tag, object[tag.Name]) })
		}
	case "csv":
		records, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
		check(w.t, err)
		for _, record := range records[1:] {
			add(record[0], func(i int, tag *model.Tag) []model.Value { return w.csvCell(tag, record[1+i]) })
		}
	}
	return table
}

func (w *twins) csvCell(tag *model.Tag, text string) []model.Value {
	if tag.List || text == "" {
		return cellOf(w.t, tag, []byte(text))
	}
	if strings.HasPrefix(text, "=") {
		w.t.Fatalf("a spreadsheet would run the cell %q", text)
	}
	value, err := tag.Kind.Parse(strings.TrimPrefix(text, "'"))
	check(w.t, err)
	return []model.Value{value}
}
