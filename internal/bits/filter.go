package bits

// Filter has a bit for every 2^Shift keys from Low on.
type Filter struct {
	Words []uint64
	Low   int64
	Shift uint64
}

// Test stores in dst the bit of each of up to ChunkRows keys, which is 0 outside the filter.
func (f *Filter) Test(dst *Mask, keys []int64) {
	*dst = Mask{}
	i := 0
	if body := len(keys) &^ 31; vector && body > 0 {
		filterAVX2(dst, keys[:body], f.Words, f.Low, f.Shift)
		i = body
	}
	for ; i < len(keys); i++ {
		if at := uint64(keys[i]-f.Low) >> (f.Shift & 63); at/64 < uint64(len(f.Words)) {
			dst[i/64] |= f.Words[at/64] >> (at % 64) & 1 << (i % 64)
		}
	}
}
