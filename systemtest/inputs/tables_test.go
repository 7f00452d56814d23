package inputs

import (
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/compress"
)

func TestDirectories(t *testing.T) {
	one := func(id string) string { return parquetOf(t, "id", int64s, "["+id+"]") }
	partitioned := files{
		"city=Beijing/a": one("1"), "city=%E5%8C%97%E4%BA%AC/a": one("2"), "city=__HIVE_DEFAULT_PARTITION__/a": one("3"),
		"_SUCCESS": "", "_metadata": "junk", "city=Beijing/.a.crc": "junk", "city=Beijing/empty": "", "city=Oslo/none": one(""), "_temporary/a": one("9"),
	}
	const cities = "city:string | 1 'Beijing' | 2 '北京' | 3 -"
	testForms(t, []form{
		{name: "partitions and side files", files: partitioned, want: cities},
		{name: "typed partitions", files: files{"dt=2027-01-02/n=7/a": "id\n1\n"}, want: "dt:date n:int | 1 '2027-01-02' 7"},
		{name: "parts that differ", want: "a:float b:string c:int | 1 1 'x' - | 2 2.5 - 5000000000", files: files{
			"1": parquetOf(t, "id", int32s, "[1]", "a", int32s, "[1]", "b", texts, "['x']"),
			"2": parquetOf(t, "c", int64s, "[5000000000]", "A", doubles, "[2.5]", "ID", texts, "['2']"),
		}},
		{name: "parts that clash", files: files{"1": parquetOf(t, "id", int64s, "[1]", "a", bools, "[true]"), "2": "id,a\n2,x\n"}, says: words("bool", "string", "--type a=")},
		{name: "a join", files: files{"1": "id,a\n1,x\n2,y\n", "2": `{"id": 2, "b": 5}` + "\n" + `{"id": 3, "b": 6}`}, want: "a:string b:int | 1 'x' - | 2 'y' 5 | 3 - 6"},
		{name: "a join on two names", files: files{"1": "id,a\n1,x\n", "2": "nr,b\n1,5\n"}, options: `'rename': ['nr=id']`, want: "a:string b:int | 1 'x' 5"},
		{name: "a file without the ID", files: files{"1": "id,a\n1,x\n", "2": "nr,b\n1,5\n"}, says: words("no column id", "--rename")},
	})
	s := newStore(t)
	dir := s.write("", partitioned)
	s.load("", filepath.Join(dir, "*", "a"))
	s.holds(cities)
	s.load("", filepath.Join(dir, "city=Beijing"), filepath.Join(dir, "city=%E5%8C%97%E4%BA%AC"), filepath.Join(dir, "city=__HIVE_DEFAULT_PARTITION__"))
	s.holds(cities)
}

func TestParquetShapes(t *testing.T) {
	of := func(kind arrow.DataType, values string) string {
		return parquetOf(t, "id", int64s, "[1, 2, 3]", "a", kind, values)
	}
	forms := []form{
		{name: "struct", text: of(arrow.StructOf(arrow.Field{Name: "b", Type: int32s, Nullable: true}), "[{'b': 1}, null, {'b': null}]"), want: "a.b:int | 1 1 | 2 - | 3 -"},
		{
			name: "map", want: "a.n:int a.zip:string | 1 5 '01234' | 2 - - | 3 - '99'",
			text: of(arrow.MapOf(texts, texts), "[[{'key': 'n', 'value': '5'}, {'key': 'zip', 'value': '01234'}], null, [{'key': 'n', 'value': null}, {'key': 'zip', 'value': '99'}]]"),
		},
		{name: "map of floats", text: of(arrow.MapOf(texts, doubles), "[[], [{'key': 'x', 'value': 1e21}], [{'key': 'x', 'value': 2}]]"), want: "a.x:float | 1 - | 2 1e+21 | 3 2"},
		{name: "map from ints", text: of(arrow.MapOf(int32s, texts), "[[], [], []]"), says: words("--exclude a")},
		{name: "list of lists", text: of(arrow.ListOf(arrow.ListOf(int32s)), "[[[1]], [], []]"), says: words("--exclude a")},
		{name: "unsigned", text: of(uint64s, "[18446744073709551615, 0, null]"), want: "a:int | 1 18446744073709551615 | 2 0 | 3 -"},
		{name: "text stays text", text: of(texts, "['1', 'NA', null]"), want: "a:string | 1 '1' | 2 'NA' | 3 -"},
		{name: "text into lists", text: of(texts, "['x,y,', 'z', null]"), options: `'list_separator': [',']`, want: "a:string[] | 1 ['x','y'] | 2 ['z'] | 3 -"},
	}
	c := compress.Codecs
	for _, codec := range []compress.Compression{c.Uncompressed, c.Gzip, c.Brotli, c.Zstd, c.Lz4Raw} {
		forms = append(forms, form{name: codec.String(), text: compressedParquetOf(t, codec, "id", int64s, "[1]", "a", texts, "['x']"), want: "a:string | 1 'x'"})
	}
	testForms(t, forms)
}

func TestLongForm(t *testing.T) {
	const long, head = `'long': ['tag', 'value']`, "id,tag,value\n"
	testForms(t, []form{
		{
			name: "types and lists", text: head + "1,age,30\n1,likes,tv\n2,likes,tv\n1,likes,diy\n2,age,NA\n2,Seen,2012-09-04\n1,age,30\n", options: long,
			want: "Seen:date age:int likes:string[] | 1 - 30 ['tv','diy'] | 2 '2012-09-04' - ['tv']",
		},
		{name: "Parquet", text: parquetOf(t, "id", texts, "['a', 'b', 'a']", "tag", int32s, "[7, 7, 8]", "value", doubles, "[1, 2, 0.5]"), options: long, want: "7:int 8:decimal | a 1 0.5 | b 2 -"},
		{name: "users in any order", text: head + "1,a,1\n2,a,2\n3,a,3\n1,b,4\nx,b,5\n3,b,6\nx,a,7\n", options: long, want: "a:int b:int | 1 1 4 | 2 2 - | 3 3 6 | x 7 5"},
		{name: "one array makes one list", text: `{"id": 1, "tag": "a", "value": 1}` + "\n" + `{"id": 1, "tag": "b", "value": [1, 2]}`, options: long + `, 'on_duplicate': 'first'`, want: "a:int b:int[] | 1 1 [1,2]"},
		{name: "repeats of a scalar", before: tagA("1"), text: head + "1,a,1\n1,a,2\n", options: long, says: words("user 1", "--on-duplicate", "--type a=int[]")},
		{name: "the first", text: head + "1,a,2\n2,a,5\n1,a,1\n", options: long + `, 'on_duplicate': 'first'`, want: "a:int | 1 2 | 2 5"},
		{name: "the last", text: head + "1,a,2\n2,a,5\n1,a,1\n2,a,\n", options: long + `, 'on_duplicate': 'last'`, want: "a:int | 1 1 | 2 -"},
		{name: "a null is no repeat", text: head + "1,a,?\n1,a,1\n", options: long + `, 'null': ['?']`, want: "a:int | 1 1"},
		{name: "separators and repeats", text: head + "1,a,x|y\n1,a,z\n", options: long + `, 'list_separator': ['|']`, want: "a:string[] | 1 ['x','y','z']"},
		{
			name: "a merge changes only its rows", before: "id,a,b\n1,1,1\n2,2,2\n3,3,3\n", text: head + "1,a,9\n2,b,9\n3,a,\n,b,1\n", options: long + `, 'merge': true, 'skip_bad_rows': true`,
			want: "a:int b:int | 1 9 1 | 2 2 9 | 3 - 3",
		},
		{name: "flags for a tag without rows", text: head + "1,a,1\n", options: long + `, 'types': ['b=int'], 'exclude': ['c'], 'rename': ['a=z']`, want: "z:int | 1 1", says: words("no rows for b")},
		{name: "other columns", text: "id,tag,value,day\n1,a,1,x\n", options: long, want: "a:int | 1 1", says: words("day")},
		{name: "a file without values", files: files{"1": head + "1,a,1\n", "2": "id,tag,v\n2,a,1\n"}, options: long, says: words("no column value")},
		{name: "a blank name", text: head + "1,a,1\n1,,2\n", options: long, says: words("line 3", "--skip-bad-rows")},
	})
}
