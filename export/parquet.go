package export

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"strconv"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/parallel"
)

// groupValues is about how many values a row group holds, and so bounds an export's memory.
const groupValues = 4 << 20

type parquetFile struct {
	out    *bufio.Writer
	layout Layout
	writer *file.Writer
	group  file.BufferedRowGroupWriter
	values int
}

func newParquet(out io.Writer, layout Layout) Writer {
	return &parquetFile{out: bufio.NewWriterSize(out, 256<<10), layout: layout}
}

func (p *parquetFile) open() error {
	if p.writer != nil {
		return nil
	}
	id := column.Field{Name: p.layout.idName(), Type: column.Type{Kind: column.String}}
	if p.layout.IntegerIDs {
		id.Type.Kind = column.Int
	}
	nodes := schema.FieldList{parquetNode(id, parquet.Repetitions.Required)}
	properties := []parquet.WriterProperty{parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDictionaryDefault(false), parquet.WithStats(false)}
	for _, field := range p.layout.Columns {
		nodes = append(nodes, parquetNode(field, parquet.Repetitions.Optional))
		if path := (parquet.ColumnPath{field.Name}); field.Type.Kind == column.String {
			properties = append(properties, parquet.WithDictionaryPath(path, true), parquet.WithDictionaryPath(path.Extend("list").Extend("element"), true))
		}
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1)
	if err == nil {
		p.writer = file.NewParquetWriter(p.out, root, file.WithWriterProps(parquet.NewWriterProperties(properties...)))
	}
	return err
}

func parquetNode(field column.Field, repetition parquet.Repetition) schema.Node {
	t := field.Type
	if t.List {
		element := parquetNode(column.Field{Name: "element", Type: t.Element()}, parquet.Repetitions.Required)
		return schema.Must(schema.ListOfWithName(field.Name, element, repetition, -1))
	}
	physical, size, logical := parquet.Types.Int64, -1, schema.LogicalType(schema.NoLogicalType{})
	switch {
	case t.Kind == column.String:
		physical, logical = parquet.Types.ByteArray, schema.StringLogicalType{}
	case t.Kind == column.Decimal || t.Wide:
		physical, size, logical = parquet.Types.FixedLenByteArray, 16, schema.NewDecimalLogicalType(column.MaxWideDigits, int32(t.Scale))
	case t.Single:
		physical = parquet.Types.Float
	case t.Kind == column.Float:
		physical = parquet.Types.Double
	case t.Kind == column.Bool:
		physical = parquet.Types.Boolean
	case t.Kind == column.Date:
		physical, logical = parquet.Types.Int32, schema.DateLogicalType{}
	case t.Kind == column.Timestamp:
		logical = schema.NewTimestampLogicalType(true, schema.TimeUnitMicros)
	}
	return schema.Must(schema.NewPrimitiveNodeLogical(field.Name, repetition, logical, physical, size, -1))
}

func (p *parquetFile) Prepare(batch *column.Batch) (write func() error, err error) {
	vectors := append([]column.Vector{batch.IDs}, batch.Columns...)
	if ids := &vectors[0]; !p.layout.IntegerIDs && ids.Type.Kind == column.Int {
		*ids = column.Vector{Type: column.Type{Kind: column.String}, Labels: convert(ids.Keys, func(id int64) string { return strconv.FormatInt(id, 10) })}
	}
	writes := make([]func(file.ColumnChunkWriter) error, len(vectors))
	for i := range vectors {
		writes[i] = prepare(&vectors[i], batch.Len())
	}
	return func() error { return p.write(writes, batch.Len()) }, nil
}

func (p *parquetFile) write(writes []func(file.ColumnChunkWriter) error, users int) error {
	if err := p.open(); err != nil {
		return err
	}
	if p.group == nil {
		group, err := p.writer.AppendBufferedRowGroupChecked()
		if err != nil {
			return err
		}
		p.group, p.values = group, 0
	}
	err := parallel.Each(context.Background(), len(writes), func(_, i int) error {
		writer, err := p.group.Column(i)
		if err != nil {
			return err
		}
		return writes[i](writer)
	})
	if p.values += users * max(len(writes), 4); err == nil && p.values >= groupValues {
		err, p.group = p.group.Close(), nil
	}
	return err
}

func (p *parquetFile) Close() error {
	return parallel.Guard(func() error { // arrow-go panics when a write fails
		if err := p.open(); err != nil {
			return err
		}
		if err := p.writer.Close(); err != nil {
			return err
		}
		return p.out.Flush()
	})
}

// prepare puts a vector in Parquet's form, and returns what writes it.
func prepare(v *column.Vector, users int) func(file.ColumnChunkWriter) error {
	switch t := v.Type; {
	case t.Kind == column.String:
		return writing(v, users, convert(v.Labels, func(s string) parquet.ByteArray { return bits.TextBytes(s) }))
	case t.Kind == column.Decimal || t.Wide:
		data, values := make([]byte, 16*v.Len()), make([]parquet.FixedLenByteArray, v.Len())
		for i := range values {
			if values[i] = data[16*i:][:16]; t.Wide {
				copy(values[i], v.Labels[i])
				values[i][0] ^= 0x80
			} else {
				binary.BigEndian.PutUint64(values[i], uint64(v.Keys[i]>>63))
				binary.BigEndian.PutUint64(values[i][8:], uint64(v.Keys[i]))
			}
		}
		return writing(v, users, values)
	case t.Single:
		return writing(v, users, convert(v.Keys, func(key int64) float32 { return float32(column.KeyFloat(key)) }))
	case t.Kind == column.Float:
		return writing(v, users, convert(v.Keys, column.KeyFloat))
	case t.Kind == column.Bool:
		return writing(v, users, convert(v.Keys, func(key int64) bool { return key != 0 }))
	case t.Kind == column.Date:
		return writing(v, users, convert(v.Keys, func(key int64) int32 { return int32(key) }))
	default:
		return writing(v, users, v.Keys)
	}
}

func convert[From, To any](values []From, one func(From) To) []To {
	converted := make([]To, len(values))
	for i, v := range values {
		converted[i] = one(v)
	}
	return converted
}

func writing[T any](v *column.Vector, users int, values []T) func(file.ColumnChunkWriter) error {
	present := int16(1 + bits.Bit(v.Type.List))
	definitions, repetitions := make([]int16, 0, max(users, len(values))), []int16(nil)
	for user := range users {
		from, to := v.Span(user)
		definitions = append(definitions, present*int16(min(to-from, 1)))
		if v.Type.List {
			for repetitions = append(repetitions, 0); from+1 < to; from++ {
				definitions, repetitions = append(definitions, present), append(repetitions, 1)
			}
		}
	}
	return func(writer file.ColumnChunkWriter) error {
		if writer.Descr().MaxDefinitionLevel() == 0 {
			definitions = nil
		}
		_, err := writer.(interface {
			WriteBatch(values []T, definitions, repetitions []int16) (int64, error)
		}).WriteBatch(values, definitions, repetitions)
		return err
	}
}
