package inputs

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/klauspost/compress/zstd"
	"github.com/xuri/excelize/v2"
)

func gzipped(t *testing.T, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write([]byte(text))
	check(t, err)
	check(t, w.Close())
	return out.String()
}

func zstded(t *testing.T, text string) string {
	w, err := zstd.NewWriter(nil)
	check(t, err)
	return string(w.EncodeAll([]byte(text), nil))
}

// shown is a cell with a number format.
type shown struct {
	value  any
	format string
}

func workbook(t *testing.T, sheets ...[][]any) string {
	book := excelize.NewFile()
	for i, rows := range sheets {
		title := fmt.Sprint("Sheet", i+1)
		_, err := book.NewSheet(title)
		check(t, err)
		w, err := book.NewStreamWriter(title)
		check(t, err)
		for r, row := range rows {
			for c := range row {
				if cell, ok := row[c].(shown); ok {
					style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &cell.format})
					check(t, err)
					row[c] = excelize.Cell{StyleID: style, Value: cell.value}
				}
			}
			check(t, w.SetRow(fmt.Sprint("A", r+1), row))
		}
		check(t, w.Flush())
	}
	out, err := book.WriteToBuffer()
	check(t, err)
	return out.String()
}

var (
	int32s, int64s, uint64s = arrow.PrimitiveTypes.Int32, arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Uint64
	doubles, texts, bools   = arrow.PrimitiveTypes.Float64, arrow.BinaryTypes.String, arrow.FixedWidthTypes.Boolean
)

// parquetOf writes columns, each given as a name, a type and a JSON array with ' for ".
func parquetOf(t *testing.T, columns ...any) string {
	return compressedParquetOf(t, compress.Codecs.Snappy, columns...)
}

func compressedParquetOf(t *testing.T, codec compress.Compression, columns ...any) string {
	var fields []arrow.Field
	var arrays []arrow.Array
	for ; len(columns) > 0; columns = columns[3:] {
		field := arrow.Field{Name: columns[0].(string), Type: columns[1].(arrow.DataType), Nullable: true}
		values, _, err := array.FromJSON(memory.DefaultAllocator, field.Type, strings.NewReader(strings.ReplaceAll(columns[2].(string), "'", `"`)))
		check(t, err)
		fields, arrays = append(fields, field), append(arrays, values)
	}
	schema := arrow.NewSchema(fields, nil)
	table := array.NewTableFromRecords(schema, []arrow.RecordBatch{array.NewRecordBatch(schema, arrays, int64(arrays[0].Len()))})
	var out bytes.Buffer
	check(t, pqarrow.WriteTable(table, &out, 2, parquet.NewWriterProperties(parquet.WithCompression(codec)), pqarrow.DefaultWriterProps()))
	return out.String()
}

// rows is a header and n lines, numbered from 1.
func rows(header string, n int, line func(i int) string) string {
	var out strings.Builder
	out.WriteString(header + "\n")
	for i := range n {
		out.WriteString(line(i+1) + "\n")
	}
	return out.String()
}
