package model

import (
	"bytes"
	"math/big"
	"time"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// ReadParquet reads a file whose first column is the ID. It gives the tags only their names and cells.
func ReadParquet(data []byte) (*Table, error) {
	r, err := file.NewParquetReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	t := new(Table)
	for i := range r.MetaData().Schema.NumColumns() {
		tag := &Tag{Name: r.MetaData().Schema.Column(i).ColumnPath()[0]}
		for group := range r.NumRowGroups() {
			chunk, err := r.RowGroup(group).Column(i)
			if err != nil {
				return nil, err
			}
			if tag.Cells = append(tag.Cells, readChunk(chunk)...); chunk.Err() != nil {
				return nil, chunk.Err()
			}
		}
		t.Tags = append(t.Tags, tag)
	}
	for _, cell := range t.Tags[0].Cells {
		t.IDs = append(t.IDs, Text(cell[0]))
	}
	t.Tags = t.Tags[1:]
	return t, r.Close()
}

func readChunk(chunk file.ColumnChunkReader) [][]Value {
	switch logical := chunk.Descriptor().LogicalType().(type) {
	case schema.StringLogicalType:
		return readCells(chunk, func(v parquet.ByteArray) Value { return string(v) })
	case schema.DateLogicalType:
		return readCells(chunk, func(v int32) Value { return Day(v) })
	case schema.TimestampLogicalType:
		return readCells(chunk, func(v int64) Value { return time.UnixMicro(v) })
	case schema.DecimalLogicalType:
		unit := pow10(int(logical.Scale())).Num()
		return readCells(chunk, func(v parquet.FixedLenByteArray) Value {
			digits := new(big.Int).SetBytes(v)
			if v[0] >= 0x80 {
				digits.Sub(digits, twoTo128)
			}
			return new(big.Rat).SetFrac(digits, unit)
		})
	}
	switch chunk.Type() {
	case parquet.Types.Boolean:
		return readCells(chunk, func(v bool) Value { return v })
	case parquet.Types.Float:
		return readCells(chunk, func(v float32) Value { return float64(v) })
	case parquet.Types.Double:
		return readCells(chunk, func(v float64) Value { return v })
	default:
		return readCells(chunk, func(v int64) Value { return Number(v) })
	}
}

func readCells[T any](chunk file.ColumnChunkReader, convert func(T) Value) (cells [][]Value) {
	reader := chunk.(interface {
		ReadBatch(size int64, values []T, definitions, repetitions []int16) (int64, int, error)
	})
	const size = 1024
	for chunk.HasNext() {
		values, definitions, repetitions := make([]T, size), make([]int16, size), make([]int16, size)
		n, _, err := reader.ReadBatch(size, values, definitions, repetitions)
		if err != nil {
			return nil
		}
		for i := range n {
			if repetitions[i] == 0 {
				cells = append(cells, nil)
			}
			if definitions[i] == chunk.Descriptor().MaxDefinitionLevel() {
				cells[len(cells)-1], values = append(cells[len(cells)-1], convert(values[0])), values[1:]
			}
		}
	}
	return cells
}
