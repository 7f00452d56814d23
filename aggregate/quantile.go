package aggregate

import (
	"math"
	"math/rand/v2"
	"slices"

	"profiled/internal/bits"
)

// Quantile reorders values, of which there is at least one, and interpolates between the two nearest.
func Quantile(values []float64, q float64) float64 {
	at, fraction := math.Modf(q * float64(len(values)-1))
	low := nth(values, int(at))
	if fraction == 0 {
		return low
	}
	high := slices.Min(values[int(at)+1:])
	if high == low {
		return low
	}
	return low + fraction*(high-low)
}

// nth puts the value at n where sorting would, with no greater one before it and no smaller one after.
func nth(values []float64, n int) float64 {
	from, to := 0, len(values)
	for tries := 0; to-from > 64 && tries < 100; tries++ {
		pivot, less := values[from+rand.IntN(to-from)], from
		for i := from; i < to; i++ {
			v := values[i]
			values[i], values[less] = values[less], v
			less += int(bits.Bit(v < pivot))
		}
		if n < less {
			to = less
			continue
		}
		from = less
		for i := less; i < to; i++ {
			v := values[i]
			values[i], values[from] = values[from], v
			from += int(bits.Bit(v == pivot))
		}
		if n < from {
			return pivot
		}
	}
	slices.Sort(values[from:to])
	return values[n]
}
