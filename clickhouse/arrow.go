package clickhouse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"profiled/column"
	"profiled/internal/bits"
)

// Values cross to and from ClickHouse as Arrow arrays of their keys, of floats, of text, or of 128-bit integers.

// Types for the columns of an answer.
var (
	integer = column.Type{Kind: column.Int}
	text    = column.Type{Kind: column.String}
)

func arrowType(t column.Type) arrow.DataType {
	switch {
	case t.List:
		return arrow.ListOf(arrowType(t.Element()))
	case t.Wide:
		return &arrow.FixedSizeBinaryType{ByteWidth: 16}
	case t.Kind == column.String:
		return arrow.BinaryTypes.Binary
	case t.Kind == column.Float:
		return arrow.PrimitiveTypes.Float64
	}
	return arrow.PrimitiveTypes.Int64
}

// encode makes an array of the values of some rows.
func encode(v *column.Vector, rows int) arrow.Array {
	builder := array.NewBuilder(memory.DefaultAllocator, arrowType(v.Type))
	builder.Reserve(rows)
	values := builder
	lists, _ := builder.(*array.ListBuilder)
	if lists != nil {
		values = lists.ValueBuilder()
	}
	add := appender(values, v)
	for row := range rows {
		from, to := v.Span(row)
		if lists != nil {
			lists.Append(true)
		} else if from == to {
			values.AppendNull()
		}
		for i := from; i < to; i++ {
			add(i)
		}
	}
	return builder.NewArray()
}

func appender(builder array.Builder, v *column.Vector) func(i int) {
	switch b := builder.(type) {
	case *array.BinaryBuilder:
		return func(i int) { b.AppendString(v.Labels[i]) }
	case *array.Float64Builder:
		return func(i int) { b.Append(column.KeyFloat(v.Keys[i])) }
	case *array.FixedSizeBinaryBuilder:
		return func(i int) {
			wide := []byte(v.Labels[i])
			wide[0] ^= 0x80
			slices.Reverse(wide)
			b.Append(wide)
		}
	default:
		ints := b.(*array.Int64Builder)
		return func(i int) { ints.Append(v.Keys[i]) }
	}
}

// decode sets v to an array's values, which have a type. Its labels point into the array.
func decode(v *column.Vector, t column.Type, a arrow.Array) error {
	v.Reset(t)
	values, span := a, func(row int) (int64, int64) { return int64(row), int64(row + 1) }
	lists, listed := a.(array.ListLike)
	if listed {
		values, span = lists.ListValues(), lists.ValueOffsets
	}
	if err := appendAll(v, values); err != nil || !listed && a.NullN() == 0 {
		return err
	}
	all := *v
	v.Keys, v.Labels = v.Keys[:0], v.Labels[:0] // those that are kept only move down
	for row := range a.Len() {
		for i, end := span(row); i < end; i++ {
			if values.IsValid(int(i)) {
				v.Add(all.Value(int(i)))
			}
		}
		v.Ends = append(v.Ends, uint32(v.Len()))
	}
	return nil
}

// appendAll appends a value for each place of an array, even for a null.
func appendAll(v *column.Vector, values arrow.Array) error {
	switch a := values.(type) {
	case *array.Int8:
		appendNumbers(v, a.Int8Values())
	case *array.Int16:
		appendNumbers(v, a.Int16Values())
	case *array.Int32:
		appendNumbers(v, a.Int32Values())
	case *array.Int64:
		appendNumbers(v, a.Int64Values())
	case *array.Uint8:
		appendNumbers(v, a.Uint8Values())
	case *array.Uint16:
		appendNumbers(v, a.Uint16Values())
	case *array.Uint32:
		appendNumbers(v, a.Uint32Values())
	case *array.Uint64:
		appendNumbers(v, a.Uint64Values())
	case *array.Float32:
		appendNumbers(v, a.Float32Values())
	case *array.Float64:
		appendNumbers(v, a.Float64Values())
	case *array.Boolean:
		for i := range a.Len() {
			v.Keys = append(v.Keys, int64(bits.Bit(a.Value(i))))
		}
	case *array.String:
		for i := range a.Len() {
			v.Labels = append(v.Labels, a.Value(i))
		}
	case *array.Binary:
		for i := range a.Len() {
			v.Labels = append(v.Labels, a.ValueString(i))
		}
	case *array.FixedSizeBinary:
		for i := range a.Len() {
			wide := slices.Clone(a.Value(i))
			slices.Reverse(wide)
			wide[0] ^= 0x80
			v.Labels = append(v.Labels, bits.Text(wide))
		}
	}
	if v.Len() != values.Len() || v.Len() > 0 && v.Type.Labelled() != (len(v.Labels) > 0) {
		return fmt.Errorf("ClickHouse sent %s for a column of %s", values.DataType(), v.Type)
	}
	return nil
}

type number interface {
	arrow.IntType | arrow.UintType | float32 | float64
}

func appendNumbers[T number](v *column.Vector, numbers []T) {
	v.Keys = bits.Resize(v.Keys, len(numbers))
	if v.Type.Kind == column.Float {
		for i, n := range numbers {
			v.Keys[i] = column.FloatKey(float64(n))
		}
		return
	}
	for i, n := range numbers {
		v.Keys[i] = int64(n)
	}
}

// valueAt copies a row's first value out of a vector. A missing one is the zero value.
func valueAt(v *column.Vector, row int) (value column.Value) {
	if from, to := v.Span(row); from < to {
		value = v.Value(from)
		value.Label = strings.Clone(value.Label)
	}
	return value
}
