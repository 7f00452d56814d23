package expr_test

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/column"
	"profiled/expr"
	"profiled/scan"
)

var update = flag.Bool("update", false, "rewrite the scripts with the results that they give")

// A script has five users. Its lines are comments, tags and cases:
//
//	tag age int: 20 | 25 | | 30 | 41
//	age > 25  =>  4 5
//	age >     =>  at 6+0: expected a value but found the end
//
// An empty cell is missing, and a list's values have commas between them. A case gives the matching users, "nobody",
// or an error with its position and length. It is noon on Sunday 2027-03-14 in New York, where the clocks have just
// gone forward.
func TestScripts(t *testing.T) { runScripts(t, (*users).scan) }

// finder lists the users that a condition selects.
type finder func(*users, expr.Cond) (string, error)

func runScripts(t *testing.T, find finder) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("there are no scripts")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			u, lines := newUsers(t), strings.Split(string(content), "\n")
			for i, line := range lines {
				text, want, isCase := strings.Cut(line, "  =>")
				switch {
				case isCase:
					got := u.answer(strings.TrimSpace(text), find)
					if lines[i] = text + "  =>  " + got; got != strings.TrimSpace(want) && !*update {
						t.Errorf("%s:%d: %s\n\tgot %s", path, i+1, line, got)
					}
				case strings.HasPrefix(line, "tag "):
					u.addTag(line)
				case line != "" && line[0] != '#':
					t.Fatalf("%s:%d is no comment, tag or case", path, i+1)
				}
			}
			if *update {
				if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

type users struct {
	t testing.TB
	expr.Env
	cells   map[string][5][]column.Value
	columns map[string]*column.Column
}

func newUsers(t testing.TB) *users {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	return &users{t, expr.Env{Schema: expr.Schema{}, Zone: zone, Now: time.Date(2027, 3, 14, 12, 0, 0, 0, zone)}, map[string][5][]column.Value{}, map[string]*column.Column{}}
}

var types = map[string]column.Type{
	"string": {Kind: column.String}, "int": {Kind: column.Int}, "uint64": {Kind: column.Int, Wide: true},
	"cents": {Kind: column.Decimal, Scale: 2}, "float": {Kind: column.Float}, "float32": {Kind: column.Float, Single: true},
	"bool": {Kind: column.Bool}, "date": {Kind: column.Date}, "timestamp": {Kind: column.Timestamp},
}

func (u *users) addTag(line string) {
	head, body, _ := strings.Cut(strings.TrimPrefix(line, "tag "), ":")
	space := strings.LastIndex(head, " ")
	name := head[:space]
	kind, list := strings.CutSuffix(head[space+1:], "[]")
	cells := column.Cells{Type: types[kind]}
	cells.Type.List = list
	var values [5][]column.Value
	for row, cell := range strings.Split(body, "|") {
		for text := range strings.SplitSeq(cell, ",") {
			if text = strings.TrimSpace(text); text == "" {
				continue
			}
			value, ok := cells.Type.Parse(text, column.NewClock(u.Zone))
			if !ok {
				u.t.Fatalf("%q is no %s", text, kind)
			}
			cells.Add(row, value)
			values[row] = append(values[row], value)
		}
	}
	var file bytes.Buffer
	_, err := new(column.Writer).Write(&file, &cells)
	if err == nil {
		u.columns[name], err = column.Open(name, file.Bytes())
	}
	if err != nil {
		u.t.Fatal(err)
	}
	u.cells[name], u.Schema[column.Fold(name)] = values, column.Field{Name: name, Type: cells.Type}
}

func (u *users) find(text string, find finder) (string, error) {
	checked, err := expr.Check(text, u.Env)
	if err != nil {
		return "", err
	}
	return find(u, checked.Cond)
}

func (u *users) answer(text string, find finder) string {
	found, err := u.find(text, find)
	if mistake, ok := errors.AsType[*expr.Error](err); ok {
		return fmt.Sprintf("at %d+%d: %s", mistake.Position, mistake.Length, mistake.Message)
	} else if err != nil {
		return err.Error()
	}
	return cmp.Or(found, "nobody")
}

func (u *users) scan(cond expr.Cond) (string, error) {
	table := scan.Table{
		Rows: scan.SetOf(roaring.BitmapOf(0, 1, 2, 3, 4)), Zone: u.Zone,
		Field: func(f *expr.Field) (scan.Field, error) { return scan.Field{{Column: u.columns[f.Of.Name]}}, nil },
	}
	query, err := scan.Plan(u.t.Context(), table, cond)
	if err != nil {
		return "", err
	}
	found, err := query.Set(u.t.Context())
	if err != nil {
		return "", err
	}
	return strings.Trim(fmt.Sprint(roaring.AddOffset(found.Bitmap(), 1).ToArray()), "[]"), nil
}
