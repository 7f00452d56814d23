package column

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// digitRoom holds any integer, a line end, and what the last 8-byte store writes past them.
type digitRoom [32]byte

const asciiZeros = 0x3030303030303030

// AppendInt is strconv.AppendInt at several times the speed: printing IDs is most of an export.
func AppendInt(dst []byte, n int64) []byte {
	dst = slices.Grow(dst, len(digitRoom{}))
	return dst[:len(dst)+(*digitRoom)(dst[len(dst):cap(dst)]).print(n)]
}

// AppendIntLines appends each number and a newline. Neighbouring IDs mostly differ only in their last four digits, so
// it prints the others only when they change.
func AppendIntLines(dst []byte, numbers []int64) []byte {
	at := len(dst)
	dst = slices.Grow(dst, 21*len(numbers)+len(digitRoom{}))
	dst = dst[:cap(dst)]
	for len(numbers) > 0 {
		n, out := numbers[0], (*digitRoom)(dst[at:])
		size := out.print(n)
		out[size%len(out)] = '\n'
		numbers, at = numbers[1:], at+size+1
		if len(numbers) == 0 || uint64(numbers[0]-n) >= 10_000 || n < 10_000 || size > 15 {
			continue
		}
		line, base, last := *(*[16]byte)(out[:]), n-n%10_000, uint(size-4)%16
		for ; len(numbers) > 0 && uint64(numbers[0]-base) < 10_000; numbers, at = numbers[1:], at+size+1 {
			out := (*digitRoom)(dst[at : at+len(digitRoom{})])
			*(*[16]byte)(out[:]) = line
			binary.LittleEndian.PutUint32(out[last:], fourDigits[numbers[0]-base]|asciiZeros>>32)
		}
	}
	return dst[:at]
}

// print writes a number and returns its length.
func (out *digitRoom) print(n int64) int {
	rest, at := uint64(n), uint(0)
	if n < 0 {
		out[0], rest, at = '-', -rest, 1
	}
	upper, top := rest/1e8, rest/1e16
	head := rest
	if top > 0 {
		head = top
	} else if upper > 0 {
		head = upper
	}
	digits := eightDigits(head)
	zeros := uint(bits.TrailingZeros64(digits|1<<56)) / 8
	binary.LittleEndian.PutUint64(out[at:], (digits|asciiZeros)>>(8*zeros&63))
	at += 8 - zeros
	if top > 0 {
		binary.LittleEndian.PutUint64(out[at%16:], eightDigits(upper-top*1e8)|asciiZeros)
		at += 8
	}
	if upper > 0 {
		binary.LittleEndian.PutUint64(out[at%16:], eightDigits(rest-upper*1e8)|asciiZeros)
		at += 8
	}
	return int(at)
}

// eightDigits has a digit of n < 1e8 in each byte, the first in the lowest. It halves the number three times, in all
// lanes of the word at once, dividing by multiplying.
func eightDigits(n uint64) uint64 {
	high := n * 109_951_163 >> 40
	fours := high | (n-high*10_000)<<32
	hundreds := fours * 10_486 >> 20 & 0x7f_0000007f
	pairs := hundreds | (fours-hundreds*100)<<16
	tens := pairs * 103 >> 10 & 0x000f_000f_000f_000f
	return tens | (pairs-tens*10)<<8
}

var fourDigits = func() (table [10_000]uint32) {
	for n := range table {
		table[n] = uint32(eightDigits(uint64(n)) >> 32)
	}
	return table
}()
