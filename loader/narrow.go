package loader

import (
	"encoding/binary"
	"math"
	mathbits "math/bits"

	"profiled/column"
	"profiled/internal/bits"
)

// narrow takes cells from their source's form to the way that their values are best held.
func (r *Reader) narrow(from form, cells *column.Cells) error {
	switch {
	case len(cells.Keys) == 0:
		cells.Type.Wide = false
	case from.Kind == column.Float:
		dropNaN(cells)
	case from.Wide:
		narrowDecimals(cells)
	case from.unsigned && hasHighBit(cells):
		cells.Type.Wide = true
		label := [16]byte{0x80}
		for i, key := range cells.Keys {
			binary.BigEndian.PutUint64(label[8:], uint64(key))
			cells.Keys[i] = cells.Labels.Intern(bits.Text(label[:]))
		}
	}
	return nil
}

func hasHighBit(cells *column.Cells) bool {
	if len(cells.Keys) == 0 {
		return false
	}
	low, _ := bits.MinMax(cells.Keys)
	return low < 0
}

func dropNaN(cells *column.Cells) {
	infinity := column.FloatKey(math.Inf(1))
	if low, high := bits.MinMax(cells.Keys); low < -infinity || high > infinity {
		cells.Keep(func(i int) bool { return -infinity <= cells.Keys[i] && cells.Keys[i] <= infinity })
	}
}

// narrowDecimals turns wide numbers into keys if they all fit, if need be without the zeros that they all end in.
// Spark's default DECIMAL(38, 18) mostly holds such numbers.
func narrowDecimals(cells *column.Cells) {
	magnitude := func(i int) (high, low uint64, negative bool) {
		label := bits.TextBytes(cells.Labels.At(i))
		high, low = binary.BigEndian.Uint64(label)^1<<63, binary.BigEndian.Uint64(label[8:])
		if negative = int64(high) < 0; negative {
			high, low = ^high+bits.Bit(low == 0), -low
		}
		return high, low, negative
	}
	zeros, fit := min(cells.Type.Scale, column.MaxDigits), true
	for i := range cells.Labels.Len() {
		high, low, _ := magnitude(i)
		fit = fit && high == 0 && low <= math.MaxInt64
		for zeros > 0 && mathbits.Rem64(high, low, uint64(column.Pow10[zeros])) != 0 {
			zeros--
		}
	}
	if fit && cells.Type.Scale < column.MaxDigits {
		zeros = 0
	}
	keys, unit := make([]int64, cells.Labels.Len()), uint64(column.Pow10[zeros])
	for i := range keys {
		high, low, negative := magnitude(i)
		if high >= unit {
			return
		}
		digits, _ := mathbits.Div64(high, low, unit)
		if keys[i] = int64(digits); keys[i] < 0 {
			return
		} else if negative {
			keys[i] = -keys[i]
		}
	}
	for i, label := range cells.Keys {
		cells.Keys[i] = keys[label]
	}
	cells.Labels.Reset()
	cells.Type.Wide, cells.Type.Scale = false, cells.Type.Scale-zeros
}
