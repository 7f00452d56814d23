package bits

// EightDigits has a digit of n < 1e8 in each byte, the first in the lowest. It halves the number three times, in all
// lanes of the word at once, dividing by multiplying.
func EightDigits(n uint64) uint64 {
	high := n * 109_951_163 >> 40
	fours := high | (n-high*10_000)<<32
	hundreds := fours * 10_486 >> 20 & 0x7f_0000007f
	pairs := hundreds | (fours-hundreds*100)<<16
	tens := pairs * 103 >> 10 & 0x000f_000f_000f_000f
	return tens | (pairs-tens*10)<<8
}

// Groups are numbers below 1e8.
type Groups [3 * 128]uint64

// ToDigits replaces each number with its EightDigits.
func (g *Groups) ToDigits() {
	if vector {
		digitsAVX2(g)
		return
	}
	for i, n := range g {
		g[i] = EightDigits(n)
	}
}
