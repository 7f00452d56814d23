package scan

import (
	"math/big"

	"profiled/column"
	"profiled/internal/bits"
)

// Stats summarise some numbers or times.
type Stats struct {
	N        int
	Min, Max column.Value
	// Sum adds the digits of exact numbers or the keys of times, and FloatSum floats.
	Sum      big.Int
	FloatSum float64
}

func (s *Stats) widen(n int, low, high column.Value) {
	if s.N == 0 || low.Compare(s.Min) < 0 {
		s.Min = low
	}
	if s.N == 0 || high.Compare(s.Max) > 0 {
		s.Max = high
	}
	s.N += n
}

// Merge adds the values that other describes.
func (s *Stats) Merge(other *Stats) {
	if other.N > 0 {
		s.widen(other.N, other.Min, other.Max)
		s.Sum.Add(&s.Sum, &other.Sum)
		s.FloatSum += other.FloatSum
	}
}

// add adds one value a number of times.
func (s *Stats) add(c *column.Column, key int64, times int) {
	value := c.Value(key)
	if s.widen(times, value, value); c.Type.Kind == column.Float {
		s.FloatSum += column.KeyFloat(key) * float64(times)
		return
	}
	digits := c.Type.Unscaled(value)
	s.Sum.Add(&s.Sum, digits.Mul(digits, big.NewInt(int64(times))))
}

func (s *Stats) addAll(c *column.Column, keys []int64) {
	if c.Type.Wide || len(keys) == 0 {
		for _, key := range keys {
			s.add(c, key, 1)
		}
		return
	}
	low, high := bits.MinMax(keys)
	if s.widen(len(keys), column.Value{Key: low}, column.Value{Key: high}); c.Type.Kind == column.Float {
		var sum float64
		for _, key := range keys {
			sum += column.KeyFloat(key)
		}
		s.FloatSum += sum
		return
	}
	var upper, lower int64 // halves, whose sums cannot overflow
	for _, key := range keys {
		upper, lower = upper+key>>32, lower+int64(uint32(key))
	}
	sum := big.NewInt(upper)
	s.Sum.Add(&s.Sum, sum.Add(sum.Lsh(sum, 32), big.NewInt(lower)))
}
