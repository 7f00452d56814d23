package model

import (
	"bytes"
	"math/big"
	"os"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// groupRows is no power of two, so that row groups and the engine's blocks do not line up.
const groupRows = 50_000

// WriteParquet writes the table, with its IDs in the column user_id: as integers, if they all are.
func (t *Table) WriteParquet(path string) error {
	columns := append([]*Tag{t.idColumn()}, t.Tags...)
	var nodes schema.FieldList
	for _, tag := range columns {
		nodes = append(nodes, tag.parquetNode())
	}
	var out bytes.Buffer
	root := schema.MustGroup(schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1))
	w := file.NewParquetWriter(&out, root, file.WithWriterProps(parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDictionaryPageSizeLimit(32<<10), parquet.WithStats(false))))
	for from := 0; from < len(t.IDs); from += groupRows {
		group, err := w.AppendRowGroupChecked()
		if err != nil {
			return err
		}
		for _, tag := range columns {
			chunk, err := group.NextColumn()
			if err == nil {
				err = tag.writeChunk(chunk, tag.Cells[from:min(from+groupRows, len(t.IDs))])
			}
			if err != nil {
				return err
			}
		}
		if err := group.Close(); err != nil {
			return err
		}
	}
	if err := w.Close(); err != nil {
		return err
	}
	return os.WriteFile(path, out.Bytes(), 0o600)
}

func (t *Table) idColumn() *Tag {
	signed, unsigned := true, true
	for _, id := range t.IDs {
		n, _ := strconv.ParseInt(id, 10, 64)
		u, _ := strconv.ParseUint(id, 10, 64)
		signed, unsigned = signed && strconv.FormatInt(n, 10) == id, unsigned && strconv.FormatUint(u, 10) == id
	}
	column := &Tag{Name: "user_id"}
	if signed {
		column.Kind = Int
	} else if unsigned {
		column.Kind = Unsigned
	}
	for _, id := range t.IDs {
		value, _ := column.Kind.Parse(id)
		column.Cells = append(column.Cells, []Value{value})
	}
	return column
}

func (t *Tag) parquetNode() schema.Node {
	physical, size, logical := parquet.Types.Int64, -1, schema.LogicalType(schema.NoLogicalType{})
	switch t.Kind {
	case Int:
	case String:
		physical, logical = parquet.Types.ByteArray, schema.StringLogicalType{}
	case Unsigned:
		logical = schema.NewIntLogicalType(64, false)
	case Decimal:
		if logical = schema.NewDecimalLogicalType(int32(t.Digits), int32(t.Scale)); t.Digits > 18 {
			physical, size = parquet.Types.FixedLenByteArray, 16
		}
	case Float:
		physical = parquet.Types.Double
	case Float32:
		physical = parquet.Types.Float
	case Bool:
		physical = parquet.Types.Boolean
	case Date:
		physical, logical = parquet.Types.Int32, schema.DateLogicalType{}
	case Timestamp:
		logical = schema.NewTimestampLogicalType(true, schema.TimeUnitMicros)
	}
	node := schema.Must(schema.NewPrimitiveNodeLogical(t.Name, parquet.Repetitions.Optional, logical, physical, size, -1))
	if t.List {
		return schema.Must(schema.ListOfWithName(t.Name, node, parquet.Repetitions.Optional, -1))
	}
	return node
}

var twoTo128 = new(big.Int).Lsh(big.NewInt(1), 128)

func (t *Tag) writeChunk(chunk file.ColumnChunkWriter, cells [][]Value) error {
	unit := pow10(t.Scale)
	digits := func(v Value) *big.Int {
		if t.Scale == 0 {
			return v.(*big.Rat).Num()
		}
		return new(big.Rat).Mul(v.(*big.Rat), unit).Num()
	}
	switch {
	case t.Kind == String:
		return writeCells(chunk, cells, func(v Value) parquet.ByteArray { return []byte(v.(string)) })
	case t.Digits > 18:
		return writeCells(chunk, cells, func(v Value) parquet.FixedLenByteArray {
			return new(big.Int).Mod(digits(v), twoTo128).FillBytes(make([]byte, 16))
		})
	case t.Kind == Unsigned:
		return writeCells(chunk, cells, func(v Value) int64 { return int64(digits(v).Uint64()) })
	case t.Kind == Float:
		return writeCells(chunk, cells, Approximate)
	case t.Kind == Float32:
		return writeCells(chunk, cells, func(v Value) float32 { return float32(v.(float64)) })
	case t.Kind == Bool:
		return writeCells(chunk, cells, func(v Value) bool { return v.(bool) })
	case t.Kind == Date:
		return writeCells(chunk, cells, func(v Value) int32 { return int32(v.(Day)) })
	case t.Kind == Timestamp:
		return writeCells(chunk, cells, func(v Value) int64 { return v.(time.Time).UnixMicro() })
	default:
		return writeCells(chunk, cells, func(v Value) int64 { return digits(v).Int64() })
	}
}

func writeCells[T any](chunk file.ColumnChunkWriter, cells [][]Value, convert func(Value) T) error {
	var values []T
	var definitions, repetitions []int16
	add := func(definition int16, repetition int) {
		definitions, repetitions = append(definitions, definition), append(repetitions, int16(repetition))
	}
	present := chunk.Descr().MaxDefinitionLevel()
	for _, cell := range cells {
		if cell == nil {
			add(0, 0)
		} else if len(cell) == 0 {
			add(present/3, 0) // an empty list, or for a scalar null
		}
		for i, v := range cell {
			if v == nil {
				add(present-1, min(i, 1))
				continue
			}
			add(present, min(i, 1))
			values = append(values, convert(v))
		}
	}
	_, err := chunk.(interface {
		WriteBatch(values []T, definitions, repetitions []int16) (int64, error)
	}).WriteBatch(values, definitions, repetitions)
	return err
}
