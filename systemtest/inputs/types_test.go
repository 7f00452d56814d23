package inputs

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
)

// tagA is a CSV file with a tag a, for users from 1.
func tagA(cells ...string) string {
	return rows("id,a", len(cells), func(i int) string { return fmt.Sprintf(`%d,"%s"`, i, cells[i-1]) })
}

func TestTypesComeFromTheWholeColumn(t *testing.T) {
	testForms(t, []form{
		{name: "blanks among numbers", text: tagA("1", "", " ", "NA", "NULL", `\N`), want: "a:int | 1 1 | 2 - | 3 - | 4 - | 5 - | 6 -"},
		{name: "NA among text", text: tagA("NA", "US"), want: "a:string | 1 'NA' | 2 'US'"},
		{name: "--null", text: "id,a,age,n\n1,?,-1.0,-1\n2,x,3.0,?\n", options: `'null': ['?', 'age=-1']`, want: "a:string age:int n:int | 1 - - -1 | 2 'x' 3 -"},
		{name: "--null 0 spares false", text: parquetOf(t, "id", int64s, "[1]", "a", bools, "[false]", "n", int64s, "[0]"), options: `'null': ['0']`, want: "a:bool n:int | 1 false -"},
		{name: "--null of no column", text: tagA("1"), options: `'null': ['b=1', 'a=2']`, says: words(`no column "b"`)},
		{name: "error cells", text: tagA("1", "#DIV/0!"), want: "a:int | 1 1 | 2 -", says: words("#DIV/0!", "line 3")},
		{name: "decimal comma", text: tagA("1.234,56", "7"), want: "a:decimal | 1 1234.56 | 2 7.00"},
		{name: "decimal point", text: tagA("1,234.56", "1,000"), want: "a:decimal | 1 1234.56 | 2 1000.00"},
		{name: "either mark", text: tagA("7", "1,234"), says: words("line 3", "column a", "--decimal-mark")},
		{name: "--decimal-mark", text: tagA("1,234"), options: `'decimal_mark': ','`, want: "a:decimal | 1 1.234"},
		{name: "an accountant's minus", text: tagA("(1,234.50)", "3.25-"), want: "a:decimal | 1 -1234.50 | 2 -3.25"},
		{name: "age groups", text: tagA("18-", "(3)"), want: "a:string | 1 '18-' | 2 '(3)'"},
		{name: "floats printed in full", text: tagA("9223372036854776000", "1e-300"), want: "a:float | 1 9223372036854776000 | 2 1e-300"},
		{name: "leading zeros", text: tagA("1234", "01234"), want: "a:string | 1 '1234' | 2 '01234'"},
		{name: "versions", text: tagA("9.1", "9.10"), want: "a:string | 1 '9.1' | 2 '9.10'", says: words("9.10", "--type")},
		{name: "numbers in JSON's quotes", text: `{"id": 1, "a": "12"}`, want: "a:string | 1 '12'", says: words("--type a=int")},
		{name: "numbers out of JSON's quotes", text: `{"id": 1, "a": "12"}`, options: `'types': ['a=int']`, want: "a:int | 1 12"},
		{name: "spaces in JSON", text: `{"id": 1, "a": " x"}`, want: "a:string | 1 'x'", says: words("--type a=string")},
		{name: "day first", text: tagA("04-09-2012", "21-08-2013"), want: "a:date | 1 '2012-09-04' | 2 '2013-08-21'"},
		{name: "month first", text: tagA("04/09/2012", "8/21/2013 1:05 PM"), want: "a:timestamp | 1 '2012-04-09T00:00:00Z' | 2 '2013-08-21T13:05:00Z'"},
		{name: "year first", text: tagA("2012/9/4", "2012年9月4日"), want: "a:date | 1 '2012-09-04' | 2 '2012-09-04'"},
		{name: "either order", text: tagA("04-09-2012"), says: words("line 2", "column a", "--date-format")},
		{name: "either order after an ISO date", text: tagA("2012-01-02", "04/09/2012"), says: words("line 3", "--date-format")},
		{name: "either order without marks", text: tagA("04092012"), options: `'types': ['a=date']`, says: words("--date-format")},
		{name: "--date-format", text: tagA("04-09-2012", "20120904"), options: `'date_format': ['a=DD-MM-YYYY']`, want: "a:date | 1 '2012-09-04' | 2 '2012-09-04'"},
		{name: "times as numbers", text: tagA("20120904", "1346716801", "41156.75"), options: `'types': ['a=timestamp']`, want: "a:timestamp | 1 '2012-09-04T00:00:00Z' | 2 '2012-09-04T00:00:01Z' | 3 '2012-09-04T18:00:00Z'"},
		{name: "serial dates", text: tagA("41156"), options: `'types': ['a=date']`, want: "a:date | 1 '2012-09-04'"},
		{name: "serial dates unasked", text: "id,joined,points\n1,41156,41156\n", want: "joined:int points:int | 1 41156 41156", says: words("--type joined=date")},
		{name: "a year is no serial date", text: tagA("1985"), options: `'types': ['a=date']`, says: words("1985", "line 2")},
		{name: "lists in brackets", text: tagA("[1, 2]", "[]", "?"), options: `'null': ['?']`, want: "a:int[] | 1 [1,2] | 2 - | 3 -"},
		{name: "--list-separator", text: "id,a,b\n1,x| y||,p|q\n2,z,r\n", options: `'list_separator': ['a=|']`, want: "a:string[] b:string | 1 ['x','y'] 'p|q' | 2 ['z'] 'r'"},
		{name: "--rename, --include", text: "nr,a,b\n1,2,3\n", options: `'rename': ['nr=id', 'a=c'], 'include': ['c']`, want: "c:int | 1 2"},
		{name: "--rename onto a column", text: "id,a,b\n1,2,3\n", options: `'rename': ['a=b']`, says: words("two columns named b")},
	})
}

func TestTextLateInANumberColumn(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	report := s.load("", s.write("", files{"users": rows("id,a", 899_999, func(i int) string { return fmt.Sprint(i, ",", i%50) }) + "900000,many\n"}))
	says(t, strings.Join(report.Warnings, ""), `"many"`, "line 900001")
	s.counts("a IN ('7', 'many')", 18_001)
}

func TestATagKeepsItsType(t *testing.T) {
	testForms(t, []form{
		{name: "text", before: tagA("01234"), text: tagA("1234"), want: "a:string | 1 '1234'", says: words("--type a=int")},
		{name: "decimal", before: tagA("1.25"), text: tagA("2"), want: "a:decimal | 1 2"},
		{name: "no values today", before: tagA("1"), text: tagA(""), want: "a:int | 1 -"},
		{name: "values after none", before: tagA(""), text: tagA("5"), want: "a:int | 1 5"},
		{name: "no values at first", text: tagA(""), want: "a:string | 1 -", says: words("--type a=")},
		{name: "int widens", before: tagA("1"), text: tagA("1.5"), want: "a:decimal | 1 1.5", says: words("was int")},
		{name: "date widens", before: tagA("2012-09-04"), text: tagA("2012-09-04 10:00"), want: "a:timestamp | 1 '2012-09-04T10:00:00Z'", says: words("was date")},
		{name: "list", before: tagA("[1,2]"), text: tagA("3"), want: "a:int[] | 1 [3]"},
		{name: "text into int", before: tagA("1"), text: tagA("x"), says: words("line 2", "--type a=")},
		{name: "a code into int", before: tagA("1"), text: tagA("007"), says: words("007", "--type a=")},
		{name: "digits that a float would lose", before: tagA("0.1234567891"), text: tagA("9007199254740993"), says: words("9007199254740993", "--type a=")},
		{name: "scalar to list", before: tagA("x"), text: `{"id": 1, "a": ["x", "y"]}`, says: words("--type a=string[]")},
		{name: "--type", before: tagA("1"), text: tagA("x"), options: `'types': ['a=string']`, want: "a:string | 1 'x'", says: words("was int")},
	})
}

func TestIDs(t *testing.T) {
	testForms(t, []form{
		{name: "point zero", text: "id,a\n17850.0,1\n", want: "a:int | 17850 1"},
		{name: "a float", text: parquetOf(t, "id", doubles, "[17850]", "a", int64s, "[1]"), want: "a:int | 17850 1"},
		{name: "an exponent", text: "id,a\n1,1\n9.91214E+15,1\n", says: words("line 3", "lost its last digits")},
		{name: "a large float", text: parquetOf(t, "id", doubles, "[1e16]", "a", int64s, "[1]"), says: words("row 1", "lost its last digits")},
		{name: "a large number in xlsx", text: workbook(t, [][]any{{"id", "a"}, {"9912140000000000", 1}, {}, {9.91215e15, 1}}), says: words("row 4", "lost its last digits")},
		{
			name: "far apart", text: "id,a\n1,1\n4294967297,2\n0,3\n-1,4\n9007199254740993,5\n18446744073709551615,6\n01,7\n",
			want: "a:int | -1 4 | 0 3 | 01 7 | 1 1 | 18446744073709551615 6 | 4294967297 2 | 9007199254740993 5",
		},
		{name: "unsigned", text: parquetOf(t, "id", uint64s, "[18446744073709551615, 1]", "a", int64s, "[1, 2]"), want: "a:int | 1 2 | 18446744073709551615 1"},
		{name: "lookalikes", before: "id,a\n1,1\n42,1\nab,1\n", text: "id,a\n1,1\n042,1\nAB,1\n", want: "a:int | 042 1 | 1 1 | AB 1", says: words("2 of the new IDs", `"042" and "42"`)},
		{name: "twice alike", text: "id,a\n1,1.50\n1,1.50\n", want: "a:decimal | 1 1.50"},
		{name: "twice", text: "id,a\n1,x\n2,x\n1,y\n", says: words("line 2", "line 4", "--on-duplicate")},
		{name: "the first", text: "id,a\n1,x\n1,y\n", options: `'on_duplicate': 'first'`, want: "a:string | 1 'x'"},
		{name: "the last", text: "id,a,b\n1,x,1\n1,y,\n", options: `'on_duplicate': 'last'`, want: "a:string b:int | 1 'y' -"},
		{name: "blank", text: "id,a\n1,x\n,y\n", says: words("line 3", "--skip-bad-rows")},
	})
	s := newStore(t)
	if report := s.load(`'skip_bad_rows': true`, s.write("", files{"users": "id,a\n1,x\n,y\nNULL,y\n2\n"})); report.Skipped != 3 {
		t.Errorf("skipped %d rows, want 3", report.Skipped)
	}
	s.holds("a:string | 1 'x'")
}

func TestManyUUIDs(t *testing.T) {
	t.Parallel()
	s, ids := newStore(t), map[string]bool{}
	s.load("", s.write("", files{"users": rows("id,a", 300_000, func(i int) string {
		id := uuid.NewMD5(uuid.Nil, fmt.Append(nil, i)).String()
		ids[id] = true
		return id + ",1"
	})}))
	if !slices.Equal(slices.Sorted(strings.FieldsSeq(s.export("txt"))), slices.Sorted(maps.Keys(ids))) {
		t.Error("the exported IDs are not the loaded ones")
	}
}
