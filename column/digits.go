package column

import (
	"encoding/binary"
	mathbits "math/bits"
	"slices"

	"profiled/internal/bits"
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
		if numbers[0] >= 1e16 {
			printed, size := printLongLines(dst[at:], numbers)
			numbers, at = numbers[printed:], at+size
			continue
		}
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

// printLongLines prints numbers while they have 17 digits or more, as nearly all random IDs do, with a vector kernel.
func printLongLines(dst []byte, numbers []int64) (printed, size int) {
	var groups bits.Groups
	for ; printed < min(len(numbers), len(groups)/3) && numbers[printed] >= 1e16; printed++ {
		n := uint64(numbers[printed])
		upper, top := n/1e8, n/1e16
		*(*[3]uint64)(groups[3*printed:]) = [3]uint64{top, upper - top*1e8, n - upper*1e8}
	}
	groups.ToDigits()
	for rest := groups[:3*printed]; len(rest) >= 3; rest = rest[3:] {
		out, zeros := (*digitRoom)(dst[size:size+len(digitRoom{})]), uint(mathbits.TrailingZeros64(rest[0]))/8%8
		binary.LittleEndian.PutUint64(out[:], (rest[0]|asciiZeros)>>(8*zeros))
		binary.LittleEndian.PutUint64(out[8-zeros:], rest[1]|asciiZeros)
		binary.LittleEndian.PutUint64(out[16-zeros:], rest[2]|asciiZeros)
		out[24-zeros] = '\n'
		size += int(25 - zeros)
	}
	return printed, size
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
	digits := bits.EightDigits(head)
	zeros := uint(mathbits.TrailingZeros64(digits|1<<56)) / 8
	binary.LittleEndian.PutUint64(out[at:], (digits|asciiZeros)>>(8*zeros&63))
	at += 8 - zeros
	if top > 0 {
		binary.LittleEndian.PutUint64(out[at%16:], bits.EightDigits(upper-top*1e8)|asciiZeros)
		at += 8
	}
	if upper > 0 {
		binary.LittleEndian.PutUint64(out[at%16:], bits.EightDigits(rest-upper*1e8)|asciiZeros)
		at += 8
	}
	return int(at)
}

var fourDigits = func() (table [10_000]uint32) {
	for n := range table {
		table[n] = uint32(bits.EightDigits(uint64(n)) >> 32)
	}
	return table
}()
