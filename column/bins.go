package column

import (
	"math"
	mathbits "math/bits"
	"slices"

	"profiled/internal/bits"
)

// A column's keys are divided into bins, and each bin has a bitmap. With up to maxLabels distinct values every value
// is a bin. With more, about sampledBins bins hold equal shares of the rows, and a common value still gets its own.
const (
	maxLabels   = 4096
	sampledBins = 1024
	sampleSize  = 16 * sampledBins
	// maxCuts is how many cumulative bitmaps an ordered column has, at a bit for each row. A range is then never
	// more than a sixteenth of the rows away from one.
	maxCuts = 7
)

// Bin is the keys from Low to High. It is stored as it is.
type Bin struct {
	Low, High int64
	// Upto counts the rows in this bin and all before it. A list's row counts once in each of its bins.
	Upto int64
}

// sampleOf takes a key from each stretch of the keys, at a place that keeps clear of any rhythm in the rows.
func sampleOf(keys []int64) []int64 {
	sample := make([]int64, min(len(keys), sampleSize))
	for i := range sample {
		from, to := i*len(keys)/len(sample), (i+1)*len(keys)/len(sample)
		sample[i] = keys[from+int(uint64(i)*0x9e3779b97f4a7c15>>33)%(to-from)]
	}
	return sample
}

func labelBins(labels int, sample []int64) []Bin {
	if labels > maxLabels {
		return binsOfSample(sample, 0, int64(labels-1))
	}
	bins := make([]Bin, labels)
	for i := range bins {
		bins[i] = Bin{Low: int64(i), High: int64(i)}
	}
	return bins
}

func valueBins(keys, sample []int64) (bins []Bin) {
	low, high := bits.MinMax(keys)
	if span := uint64(high - low); span < 1<<16 {
		seen := make([]bool, span+1)
		for _, key := range keys {
			seen[key-low] = true
		}
		for offset, found := range seen {
			if found {
				bins = append(bins, Bin{Low: low + int64(offset), High: low + int64(offset)})
			}
		}
		if len(bins) <= maxLabels {
			return bins
		}
	}
	return binsOfSample(sample, low, high)
}

func binsOfSample(sample []int64, low, high int64) []Bin {
	slices.Sort(sample)
	share := max(len(sample)/sampledBins, 1)
	if distinct := len(slices.Compact(slices.Clone(sample))); distinct <= min(maxLabels/2, len(sample)/4) {
		share = 1
	}
	lows := []int64{low}
	for i, filled := 0, 0; i < len(sample); {
		key, n := sample[i], 1
		for i+n < len(sample) && sample[i+n] == key {
			n++
		}
		if n >= share || filled >= share {
			lows, filled = append(lows, key), 0
		}
		if n < share {
			filled += n
		} else if key < high {
			lows = append(lows, key+1)
		}
		i += n
	}
	lows = slices.Compact(lows)
	bins := make([]Bin, len(lows))
	for i := len(lows) - 1; i >= 0; i-- {
		bins[i] = Bin{Low: lows[i], High: high}
		high = lows[i] - 1
	}
	return bins
}

// chooseCuts returns the bins below which to keep cumulative bitmaps: all if they are few, and else the quantiles.
func chooseCuts(bins int, sampleCodes []uint16) (cuts []int) {
	slices.Sort(sampleCodes)
	for i := 1; i <= maxCuts; i++ {
		cut := i
		if bins > maxCuts+1 {
			cut = int(sampleCodes[i*len(sampleCodes)/(maxCuts+1)])
		}
		if cut >= 2 && cut <= bins-2 { // the bitmaps of the outermost bins do the job at the ends
			cuts = append(cuts, cut)
		}
	}
	return slices.Compact(cuts)
}

// Binner finds the bin of a key: a table on the key's leading bits mostly answers, and a search does the rest.
type Binner struct {
	lows  []int64
	shift uint
	table []uint16
}

func binnerOf(bins []Bin, keys int) *Binner {
	lows := make([]int64, len(bins))
	for i, bin := range bins {
		lows[i] = bin.Low
	}
	return NewBinner(lows, bins[len(bins)-1].High, keys)
}

// NewBinner takes the ascending first keys of fewer than 65,536 bins, the last key of the last, and about how many
// keys it will be asked for, which decides how large a table pays.
func NewBinner(lows []int64, high int64, keys int) *Binner {
	span := uint64(high - lows[0])
	b := &Binner{lows: append(slices.Clip(lows), math.MaxInt64)}
	if span > uint64(min(keys, 1<<21)) {
		b.shift = uint(max(mathbits.Len64(span)-min(mathbits.Len(uint(keys+16)), 17), 0))
	}
	b.table = make([]uint16, span>>b.shift+2)
	bin := 0
	for slot := range len(b.table) - 1 {
		for bin+1 < len(lows) && uint64(lows[bin+1]-lows[0]) <= uint64(slot)<<b.shift {
			bin++
		}
		b.table[slot] = uint16(bin)
	}
	b.table[len(b.table)-1] = uint16(len(lows) - 1)
	return b
}

// Codes stores each key's bin in dst.
func (b *Binner) Codes(dst []uint16, keys []int64) {
	dst = dst[:len(keys)]
	lows, table, low, shift := b.lows, b.table, b.lows[0], b.shift&63
	if shift == 0 {
		for i, key := range keys {
			dst[i] = table[key-low]
		}
		return
	}
	for i, key := range keys {
		slot := uint64(key-low) >> shift
		bin := uint64(table[slot])
		n := uint64(table[slot+1]) - bin
		for n > 1 {
			half := n / 2
			bin, n = bin+half&-bits.Bit(lows[bin+half] <= key), n-half
		}
		bin += n & bits.Bit(lows[bin+1] <= key)
		dst[i] = uint16(bin)
	}
}
