package loader

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/google/uuid"

	"profiled/column"
	"profiled/internal/bits"
)

// decoding turns a Parquet column's physical values into keys.
type decoding struct {
	form
	// ints changes integers into keys in place, if they are not that already.
	ints func(r *Reader, dst *column.Cells, values []int64) error
	// bytes gives the key of a byte array.
	bytes func(r *Reader, dst *column.Cells, value []byte) (int64, error)
}

func kind(k column.Kind) form { return form{Type: column.Type{Kind: k}} }

func decodingOf(c *schema.Column) decoding {
	switch logical := c.LogicalType().(type) {
	case schema.DecimalLogicalType:
		return decimalDecoding(c, int(logical.Scale()))
	case schema.DateLogicalType:
		return decoding{form: kind(column.Date)}
	case schema.TimestampLogicalType:
		return decoding{form: kind(column.Timestamp), ints: timestamps(logical.TimeUnit(), logical.IsAdjustedToUTC())}
	case schema.TimeLogicalType:
		return decoding{form: kind(column.String), ints: timesOfDay(logical.TimeUnit())}
	case schema.UUIDLogicalType:
		return decoding{form: kind(column.String), bytes: uuidText}
	case schema.Float16LogicalType:
		return decoding{form: singles, bytes: halfFloat}
	case schema.IntervalLogicalType, schema.BSONLogicalType, schema.GeometryLogicalType, schema.GeographyLogicalType:
		return decoding{form: form{err: fmt.Sprintf("is of type %s, which no tag can have", logical)}}
	case schema.IntLogicalType:
		if !logical.IsSigned() && c.PhysicalType() == parquet.Types.Int32 {
			return decoding{form: kind(column.Int), ints: unsigned32}
		} else if !logical.IsSigned() {
			return decoding{form: form{Type: column.Type{Kind: column.Int}, unsigned: true}}
		}
	}
	switch c.PhysicalType() {
	case parquet.Types.Boolean:
		return decoding{form: kind(column.Bool)}
	case parquet.Types.Int32, parquet.Types.Int64:
		return decoding{form: kind(column.Int)}
	case parquet.Types.Float:
		return decoding{form: singles}
	case parquet.Types.Double:
		return decoding{form: kind(column.Float)}
	case parquet.Types.Int96:
		return decoding{form: kind(column.Timestamp), bytes: int96}
	default:
		return decoding{form: kind(column.String), bytes: text}
	}
}

var singles = form{Type: column.Type{Kind: column.Float, Single: true}}

func unsigned32(_ *Reader, _ *column.Cells, values []int64) error {
	for i, v := range values {
		values[i] = int64(uint32(v))
	}
	return nil
}

func text(_ *Reader, dst *column.Cells, value []byte) (int64, error) {
	if len(value) > column.MaxTextBytes {
		return 0, errLongValue
	}
	known := dst.Labels.Len()
	key := dst.Labels.Intern(bits.Text(value))
	if dst.Labels.Len() > known && !utf8.Valid(value) {
		return 0, fmt.Errorf("the value %.40q is not UTF-8 text; leave the column out with --exclude", value)
	}
	return key, nil
}

func uuidText(_ *Reader, dst *column.Cells, value []byte) (int64, error) {
	id, err := uuid.FromBytes(value)
	return dst.Labels.Intern(id.String()), err
}

func halfFloat(_ *Reader, _ *column.Cells, value []byte) (int64, error) {
	half := float16.FromLEBytes(value)
	if exponent := half.Uint16() >> 10 & 31; exponent == 0 { // arrow-go takes these for normal numbers
		return column.FloatKey(math.Ldexp(float64(half.Uint16()&1023)*float64(1-2*int(half.Uint16()>>15)), -24)), nil
	}
	return column.FloatKey(float64(half.Float32())), nil
}

// int96 is nanoseconds in a day and that day's Julian number. Spark lets both wrap, and so does this arithmetic.
func int96(r *Reader, _ *column.Cells, value []byte) (int64, error) {
	const julian1970 = 2_440_588
	nanos, day := int64(binary.LittleEndian.Uint64(value)), int64(int32(binary.LittleEndian.Uint32(value[8:])))
	r.lostNanoseconds = r.lostNanoseconds || nanos%1000 != 0
	return (day-julian1970)*column.Day + column.FloorDiv(nanos, 1000), nil
}

func timestamps(unit schema.TimeUnitType, utc bool) func(*Reader, *column.Cells, []int64) error {
	return func(r *Reader, _ *column.Cells, values []int64) error {
		switch unit {
		case schema.TimeUnitMillis:
			for i, v := range values {
				if values[i] = v * 1000; values[i]/1000 != v {
					return fmt.Errorf("%d milliseconds is too far from 1970 for a timestamp", v)
				}
			}
		case schema.TimeUnitNanos:
			for i, v := range values {
				values[i] = column.FloorDiv(v, 1000)
				r.lostNanoseconds = r.lostNanoseconds || v%1000 != 0
			}
		}
		if !utc {
			r.clock.Timestamps(values)
		}
		return nil
	}
}

// timesOfDay become text, which sorts as they do.
func timesOfDay(unit schema.TimeUnitType) func(*Reader, *column.Cells, []int64) error {
	nanos := map[schema.TimeUnitType]int64{schema.TimeUnitMillis: 1e6, schema.TimeUnitMicros: 1e3, schema.TimeUnitNanos: 1}[unit]
	return func(_ *Reader, dst *column.Cells, values []int64) error {
		for i, v := range values {
			values[i] = dst.Labels.Intern(time.Unix(0, v*nanos).UTC().Format("15:04:05.999999999"))
		}
		return nil
	}
}

func decimalDecoding(c *schema.Column, scale int) decoding {
	d := decoding{form: kind(column.Decimal)}
	switch d.Scale = scale; {
	case scale < 0 || scale > column.MaxWideDigits:
		d.err = fmt.Sprintf("has %d decimals, and a tag at most %d", scale, column.MaxWideDigits)
	case c.PhysicalType() == parquet.Types.FixedLenByteArray && c.TypeLength() <= 8:
		d.bytes = func(_ *Reader, _ *column.Cells, value []byte) (int64, error) {
			n := int64(int8(value[0]))
			for _, b := range value[1:] {
				n = n<<8 | int64(b)
			}
			return n, nil
		}
	case c.PhysicalType() == parquet.Types.FixedLenByteArray || c.PhysicalType() == parquet.Types.ByteArray:
		d.Wide, d.bytes = true, wideDecimal
	}
	return d
}

// wideDecimal stretches big-endian two's complement to a column.WideLabel.
func wideDecimal(_ *Reader, dst *column.Cells, value []byte) (int64, error) {
	var label [16]byte
	if len(value) > 0 && value[0] >= 0x80 {
		binary.BigEndian.PutUint64(label[:], math.MaxUint64)
		binary.BigEndian.PutUint64(label[8:], math.MaxUint64)
	}
	for ; len(value) > len(label); value = value[1:] {
		if value[0] != label[0] || value[1]>>7 != label[0]>>7 {
			return 0, fmt.Errorf("a decimal has more than %d digits", column.MaxWideDigits)
		}
	}
	copy(label[len(label)-len(value):], value)
	label[0] ^= 0x80
	return dst.Labels.Add(bits.Text(label[:])), nil
}
