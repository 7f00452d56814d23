package systemtest

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/xuri/excelize/v2"

	"profiled/internal/model"
	"profiled/internal/outside"
	"profiled/internal/vfs"
	"profiled/wire"
)

func (s *server) loadText(name, content string, request wire.LoadRequest) *wire.LoadReport {
	s.t.Helper()
	request.Sources = []string{filepath.Join(s.t.TempDir(), name)}
	check(s.t, os.WriteFile(request.Sources[0], []byte(content), 0o600))
	report, err := s.Load(s.t.Context(), request)
	check(s.t, err)
	return report
}

func TestExploring(t *testing.T) {
	s := start(t, vfs.NewMemory(), newYear)
	sixth := ""
	if onClickHouse(t) { // an update would be in both generations
		sixth = "6,Rome,40\n"
	}
	old := s.loadText("a.csv", "id,city,age\n1,Oslo,20\n2,Oslo,40\n3,Rome,50\n9,Rome,60\n"+sixth, wire.LoadRequest{}).Generation
	s.loadText("b.csv", "id,city,age\n1,Oslo,35\n2,Oslo,40\n3,Rome,20\n4,Bonn,\n5,Oslo,40\n"+sixth, wire.LoadRequest{})
	if sixth == "" {
		s.update(`{"id": 6, "set": {"city": "Rome", "age": 40}}`)
	}

	wantText(t, "[4 0 6]", call(s, wire.Counts, wire.CountsRequest{Exprs: []string{"age > 30", "FALSE", "TRUE"}}).Counts)
	refused(t, try(s, wire.Counts, wire.CountsRequest{Exprs: []string{"TRUE", "agee > 1"}}), http.StatusBadRequest, "expression 2")

	why := call(s, wire.Explain, wire.ExplainRequest{Expr: "city != 'Rome' AND age > 30", User: "4"})
	city, age := why.Clauses[0], why.Clauses[1]
	wantText(t, `3 false 4 0 true "Bonn"`, why.Count, *why.Holds, city.Count, city.Missing, *city.Holds, string(city.Values["city"]))
	wantText(t, "4 1 false null true", age.Count, age.Missing, *age.Holds, string(age.Values["age"]), strings.Contains(why.Plan, "age"))
	refused(t, try(s, wire.Explain, wire.ExplainRequest{Expr: "TRUE", User: "9"}), http.StatusNotFound)

	changes := call(s, wire.Changes, wire.ChangesRequest{Expr: "age > 30"})
	wantText(t, "2 2 2", changes.Entered, changes.Left, changes.Stayed)
	wantText(t, "[1 5]", s.exportedIDs(wire.ExportRequest{Crowd: wire.Crowd{Expr: "age > 30", EnteredSince: old}}))
	wantText(t, "[3 9]", s.exportedIDs(wire.ExportRequest{Crowd: wire.Crowd{Expr: "age > 30", LeftSince: old}}))

	table := call(s, wire.Crosstab, wire.CrosstabRequest{Crowd: everyone, Rows: "city", Columns: "age"})
	wantText(t, `"Oslo" 40 [[2 0 1] [1 1 0] [0 0 0]]`, string(table.Rows.Values[0].Value), string(table.Columns.Values[0].Value), table.Counts)

	values := func(request wire.ValuesRequest) (text string) {
		request.Name = "CITY"
		reply := call(s, wire.TagValues, request)
		for _, v := range reply.Values {
			text += fmt.Sprintf("%s:%d ", v.Value, v.Count)
		}
		return fmt.Sprint(text, "of ", reply.Total)
	}
	wantText(t, `"Rome":2 of 3`, values(wire.ValuesRequest{Offset: 1, Limit: 1}))
	wantText(t, `"Bonn":1 "Oslo":3 of 3`, values(wire.ValuesRequest{Order: "value", Limit: 2}))
	wantText(t, `"Rome":2 of 1`, values(wire.ValuesRequest{Search: "rO"}))
	call(s, wire.EraseUser, wire.OneUser{ID: "4"})
	wantText(t, `"Oslo":3 "Rome":2 of 2`, values(wire.ValuesRequest{}))

	call(s, wire.DescribeTag, wire.DescribeRequest{Name: "City", Title: new("Town"), Category: new("Place")})
	call(s, wire.DescribeTag, wire.DescribeRequest{Name: "city", Category: new("Home")})
	tag := call(s, wire.Tags, wire.At{}).Tags[0]
	wantText(t, "{Town  Home} 5 1 true", tag.TagNote, tag.Users, tag.Coverage, tag.Updated.IsZero() == onClickHouse(t))
}

func TestPagesAndCrossTablesAddUp(t *testing.T) {
	t.Parallel()
	s := start(t, vfs.NewMemory(), newYear)
	s.load(numbered(0, 140_000, "n", "m"), wire.LoadRequest{})
	request, next := wire.MembersRequest{Crowd: wire.Crowd{Expr: "n % 100 = 0"}, Columns: []string{"m"}, Limit: 350}, 100
	for pages := 1; ; pages++ {
		page := call(s, wire.Members, request)
		for _, user := range page.Users {
			wantText(t, fmt.Sprint(next, next), user.ID, string(user.Tags["m"]))
			next += 100
		}
		if request.After = wire.ID(page.Next); page.Next == "" {
			wantText(t, "4 140100", pages, next)
			break
		}
	}
	table := call(s, wire.Crosstab, wire.CrosstabRequest{Crowd: wire.Crowd{Expr: "n > 500"}, Rows: "n", Columns: "m"})
	total := 0
	for i, row := range table.Counts {
		wantText(t, fmt.Sprint(table.Rows.Buckets[i].Count), row[i])
		for _, n := range row {
			total += n
		}
	}
	wantText(t, "139500", total)
}

var awkward = []string{"=1+1", "+49 30", "-x", "@home", "x\ty", "'=quoted", "plain", `a\b"c`, "two\nlines", "_x0041_"}

func awkwardTable() *model.Table {
	text, list := &model.Tag{Name: "text", Kind: model.String}, &model.Tag{Name: "list", Kind: model.String, List: true}
	table := numbered(1<<62, len(awkward), "n")
	for _, value := range awkward {
		text.Cells, list.Cells = append(text.Cells, []model.Value{value}), append(list.Cells, []model.Value{value, "NULL"})
	}
	table.Tags = append(table.Tags, text, list)
	return table
}

func TestSpreadsheetsGetTextAsText(t *testing.T) {
	s, table := start(t, vfs.NewMemory(), newYear), awkwardTable()
	s.load(table, wire.LoadRequest{})
	request := wire.ExportRequest{Crowd: everyone, Columns: []string{"text", "n"}, Selection: wire.Selection{OrderBy: []string{"n"}}}
	asCSV := s.exported(request)
	records, err := csv.NewReader(bytes.NewReader(asCSV)).ReadAll()
	check(t, err)
	request.Format = "xlsx"
	asXLSX := s.exported(request)
	book, err := excelize.OpenReader(bytes.NewReader(asXLSX))
	check(t, err)
	rows, err := book.GetRows("Sheet1")
	check(t, err)
	for i, text := range awkward {
		if strings.ContainsAny(records[1+i][1][:1], "=+-@\t") {
			t.Errorf("a spreadsheet would run %q", records[1+i][1])
		}
		formula, _ := book.GetCellFormula("Sheet1", fmt.Sprint("B", 2+i))
		wantText(t, fmt.Sprintf("%q", []string{table.IDs[i], text, table.IDs[i], ""}), fmt.Sprintf("%q", append(rows[1+i], formula)))
	}
	request.Format = "ndjson"
	for name, content := range map[string][]byte{"users.csv": asCSV, "users.xlsx": asXLSX} {
		again := start(t, vfs.NewMemory(), newYear)
		again.loadText(name, string(content), wire.LoadRequest{Input: wire.Input{Types: []string{"n=int"}}})
		if got, want := again.exported(request), s.exported(request); !bytes.Equal(got, want) {
			t.Errorf("%s loads as\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestWorkbookRefusesMoreThanASheet(t *testing.T) {
	t.Parallel()
	s, ids := start(t, vfs.NewMemory(), newYear), []byte("id,a\n")
	for i := range excelize.TotalRows {
		ids = fmt.Appendf(ids, "%d,1\n", i)
	}
	s.loadText("users.csv", string(ids), wire.LoadRequest{})
	refused(t, try(s, wire.Export, wire.ExportRequest{Crowd: everyone, Format: "xlsx"}), http.StatusBadRequest, "1,048,575")
}

func TestExportIntoPostgres(t *testing.T) {
	t.Parallel()
	url := outside.Postgres(t, "CREATE TABLE picky (id text, n bigint CHECK (n % 10 <> 9)); INSERT INTO picky VALUES ('old', 1)")
	s := start(t, vfs.NewMemory(), newYear)
	s.load(awkwardTable(), wire.LoadRequest{})
	conn, err := pgx.Connect(t.Context(), url)
	check(t, err)
	defer conn.Close(t.Context())
	ask := func(query string) (texts []string) {
		check(t, conn.QueryRow(t.Context(), "SELECT array("+query+")::text[]").Scan(&texts))
		return texts
	}
	into := func(table, ifExists string, columns ...string) error {
		return try(s, wire.ExportTable, wire.ExportTableRequest{ExportRequest: wire.ExportRequest{Crowd: everyone, Columns: columns}, Into: url, Table: table, IfExists: ifExists})
	}
	check(t, into("public.Sent users", "", "*"))
	wantText(t, fmt.Sprintf("%q", awkward), fmt.Sprintf("%q", ask(`SELECT text FROM "Sent users" WHERE list = array[text, 'NULL'] AND id = n::text ORDER BY n`)))
	refused(t, into("Sent users", "", "*"), http.StatusBadRequest, "exists", "--if-exists")
	for _, step := range [][2]string{{"append", "[20]"}, {"replace", "[10]"}} {
		check(t, into("Sent users", step[0], "*"))
		wantText(t, step[1], ask(`SELECT count(*) FROM "Sent users"`))
	}
	refused(t, into("picky", "replace", "n"), http.StatusBadRequest, "nothing was written")
	wantText(t, "[old]", ask("SELECT id FROM picky"))
	refused(t, try(s.as(wire.Admin), wire.ExportTable, wire.ExportTableRequest{Into: url, Table: "t"}), http.StatusForbidden, "--export-database")

	s.load(model.NewGenerator(1, newYear).Table(model.IDs(model.TextIDs, 0, 300), 0), wire.LoadRequest{Replace: true, Force: true})
	check(t, into("every_type", "", "*"))
	for _, tag := range call(s, wire.Tags, wire.At{}).Tags {
		wantText(t, fmt.Sprint([]int{tag.Users}), ask("SELECT count("+tag.Name+") FROM every_type"))
	}
}
