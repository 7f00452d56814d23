package inputs

import (
	"fmt"
	"strings"
	"testing"
)

const (
	cleanCSV = "id,age,city\n1,30,New York\n2,,北京\n"
	clean    = "age:int city:string | 1 30 'New York' | 2 - '北京'"
)

func TestTextIsReadAsTheCleanFile(t *testing.T) {
	with := func(from, to string) string { return strings.ReplaceAll(cleanCSV, from, to) }
	utf16 := "\xff\xfe"
	for _, r := range with(",", "\t") {
		utf16 += string([]byte{byte(r), byte(r >> 8)})
	}
	forms := []form{
		{name: "commas", text: cleanCSV},
		{name: "semicolons", text: with(",", ";")},
		{name: "tabs", text: with(",", "\t")},
		{name: "pipes", text: with(",", "|")},
		{name: "Hive's delimiter", text: with(",", "\x01")},
		{name: "aligned", text: "id  age  city\n 1   30  \"New York\"\n 2   NA  北京\n"},
		{name: "any delimiter", text: with(",", "<tab>"), options: `'delimiter': '<tab>'`},
		{name: "BOM", text: "\ufeff" + cleanCSV},
		{name: "UTF-16", text: utf16},
		{name: "GBK", text: with("北京", "\xb1\xb1\xbe\xa9"), options: `'encoding': 'gbk'`},
		{name: "CRLF", text: with("\n", "\r\n")},
		{name: "CR", text: with("\n", "\r")},
		{name: "spaces after commas", text: with(",", ", ")},
		{name: "empty rows", text: with("\n", "\n\n,,\n")},
		{name: "titles", text: "Our users, by city\n\nAs of today,,\n" + cleanCSV, says: words("header is in row 4")},
		{name: "a title as wide as the table", text: "Users,Europe,draft\n" + cleanCSV, says: words("row 2")},
		{name: "comments", text: "# made today\n" + with("2,", "# by Ann, Bob, Cy\n#end of part 1\n2,"), says: words("line 4 as a comment (2 in all)")},
		{name: "joined files", text: with("2,", "\ufeffid,age,city\n2,")},
		{name: "no header", text: with("id,age,city\n", ""), options: `'columns': ['id', 'age', 'city']`},
		{name: "skipped rows", text: "id,b,c\n" + cleanCSV, options: `'skip_rows': 1`},
		{name: "gzip", text: gzipped(t, cleanCSV)},
		{name: "zstd", text: zstded(t, cleanCSV)},
		{name: "JSON Lines", text: `{"id": 1, "age": 30, "city": "New York"}` + "\n\n" + `{"city": "\u5317\u4eac", "id": "2", "age": null}`},
		{name: "JSON with last commas", text: `{"id": 1, "age": 30, "city": "New York",},` + "\n" + `{"id": 2, "city": "北京", }`},
		{name: "a JSON array", text: "[\n{\"id\": 1, \"age\": 30,\n\"city\": \"New York\"}, {\"id\": 2, \"city\": \"北京\"}]"},
		{name: "xlsx", text: workbook(t, [][]any{{"Read me"}}, [][]any{{"id", "age", "city"}, {1, 30, "New York"}, {}, {2, nil, "北京"}}), says: words("Sheet2")},
	}
	for i := range forms {
		forms[i].want = clean
	}
	testForms(t, forms)
}

func TestHeadersAndCells(t *testing.T) {
	testForms(t, []form{
		{name: "GBK without the flag", text: "id,city\n1,x\n2,\xb1\xb1\n", says: words("users", "line 3", "--encoding")},
		{name: "no header", text: "1,30\n2,40\n", says: words("--columns")},
		{name: "a name twice", text: "id,a,A\n1,2,3\n", says: words("twice")},
		{name: "a name twice in --columns", text: "1,2,3,4\n", options: `'columns': ['id', 'a', 'a', 'b']`, says: words("twice")},
		{name: "spaces in a header are no delimiter", text: "User Name,Home\nAnn Lee,Rome\nBob Roe,Oslo\n", says: words("--id", "User Name, Home")},
		{name: "a role of user is no header", text: "mail,role,age\na@x,user,30\nb@x,admin,40\n", says: words("--id", "mail")},
		{name: "Idaho is no header", text: "mail,state\na@x,ID\nb@x,WA\n", says: words("--id", "mail")},
		{name: "two usual IDs", text: "uid,user_id,a\n1,2,3\n", says: words("--id", "uid, user_id")},
		{name: "IDs with a hash", text: "id,a,b\n#1001,1,\n#1002,,\n\"# 3\",3,4\n", want: "a:int b:int | # 3 3 4 | #1001 1 - | #1002 - -"},
		{name: "IDs with a hash in xlsx", text: workbook(t, [][]any{{"id", "a", "b"}, {"#1001", 1}, {"#1002", 2, 3}}), want: "a:int b:int | #1001 1 - | #1002 2 3"},
		{name: "quotes", text: "id,a\n1,\"x, \"\"y\"\"\nz\"\n2,5\" disk\n3,\"C:\\\"\n", want: `a:string | 1 'x, \'y\'\nz' | 2 '5\' disk' | 3 'C:\\'`},
		{name: "Spark's quotes", text: `id,a` + "\n" + `1,"say \"hi, you\""` + "\n2,b\n", want: `a:string | 1 'say \'hi, you\'' | 2 'b'`},
		{name: "a row of totals", text: "id,a\n1,2\nTotal,2\n", says: words("line 3", "totals")},
		{name: "a cell too many", text: "id,a\n1,x\n2,y,z\n3,x\n", says: words("line 3", "--skip-bad-rows")},
		{name: "JSON's Infinity", text: `{"id": 1, "a": -Infinity, "b": "Infinity, ]"}` + "\n" + `{"id": 2, "a": NaN}`, want: "a:float b:string | 1 '-Infinity' 'Infinity, ]' | 2 - -"},
		{name: "Infinity in an array", text: `[{"id": 1, "a": Infinity}]`, says: words("Infinity")},
		{name: "JSON nested", text: `{"id": 1, "a": {"b": 1, "c": ["x"]}, "e": 1e5}`, want: "a.b:int a.c:string[] e:int | 1 1 ['x'] 100000"},
		{name: "JSON too deep", text: `{"id": 1, "a": [{"b": 1}]}`, says: words("--exclude a")},
		{name: "JSON struct excluded", text: `{"id": 1, "a": null, "c": 1}` + "\n" + `{"id": 2, "a": {"b": 1}}`, options: `'exclude': ['a']`, want: "c:int | 1 1 | 2 -"},
		{name: "which sheet", text: workbook(t, [][]any{{"id", "a"}, {1, 2}}, [][]any{{"id", "b"}, {1, 3}}), says: words("--sheet", "Sheet2")},
		{
			name: "xlsx formats", want: "a:date b:timestamp c:decimal d:string e:date f:string | 1 '2012-09-04' '2012-09-04T12:00:00Z' 0.125 '01234' '2012-09-04' '123-45-6789'",
			text: workbook(t, [][]any{{"id", "a", "b", "c", "d", "e", "f"}, {
				1, shown{41156, "dd/mm/yy"}, shown{41156.5, "d-mmm h:mm"}, shown{0.125, "0%"}, shown{1234, "00000"}, shown{41156, "yyyy-mm"}, shown{123456789, "000-00-0000"},
			}}),
		},
	})
}

func TestDamagedFilesAreRefused(t *testing.T) {
	long := rows("id,age,city", 2000, func(i int) string { return fmt.Sprint(i, ",", i*7919%90, ",Rome") })
	half := func(content string) string { return content[:len(content)/2] }
	packed := gzipped(t, long)
	testForms(t, []form{
		{name: "CSV", text: long[:len(long)-7], says: words("line 2001", "cut off")},
		{name: "CSV in quotes", text: "id,a\n1,x\n2,\"y", says: words("line 3", "cut off")},
		{name: "CSV with zeros", text: "id,a\n1,x\n2,y" + strings.Repeat("\x00", 512), says: words("line 3", "damaged")},
		{name: "JSON Lines", text: `{"id": 1, "a": 1}` + "\n" + `{"id": 2, "a": 1`, says: words("line 2", "cut off")},
		{name: "a JSON array", text: `[{"id": 1, "a": 1},` + "\n" + `{"id": 2, "a": 1}`, says: words("cut off")},
		{name: "gzip", text: half(packed), says: words("cut off")},
		{name: "gzip's checksum", text: packed[:len(packed)-8] + "abcd" + packed[len(packed)-4:], says: words("checksum")},
		{name: "zstd", text: half(zstded(t, long)), says: words("cut off")},
		{name: "xlsx", text: half(workbook(t, [][]any{{"id", "a"}, {1, 2}})), says: words("not a whole")},
		{name: "Parquet", text: half(parquetOf(t, "id", int64s, "[1]", "a", int64s, "[1]")), says: words("cut off")},
	})
	s := newStore(t)
	report := s.load("", s.write("", files{"cut in the last cell": long[:len(long)-2]}))
	says(t, strings.Join(report.Warnings, ""), "cut off")
}

// Every cell has line ends, quotes and delimiters in it, so that blocks end among them.
func TestQuotesAcrossBlocks(t *testing.T) {
	t.Parallel()
	const n = 9000
	filler := strings.Repeat("9,\"\"x\"\",9\r\n", 90)
	text := rows("id,a,b", n, func(i int) string { return fmt.Sprintf("%d,\"%s\",%d\" disk", i, filler, i%2) })
	s := newStore(t)
	s.load("", s.write("whole", files{"users": text}))
	s.counts("TRUE", n)
	s.counts(`a LIKE '9,"x",9%' AND b = '1" disk'`, n/2)
	s.refuses("", s.write("ragged", files{"users": text + "1,2\n"}), fmt.Sprint("line ", 91*n+2, ":"))
}
