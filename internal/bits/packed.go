package bits

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

// Packed is a sequence of int64 values in few bits each: value = Min + Step × a Width-bit number.
// Step is what makes whole seconds among microseconds, or float32 among float64, cost no more than they carry.
type Packed struct {
	Frame
	Data []byte // as Frame.Pack wrote it
}

// Frame describes the values of one Packed. It is stored as it is.
type Frame struct {
	Min, Max int64
	Step     uint64
	Width    uint64 // 0 to 56, or 64, so that one 8-byte load holds any value
}

// padding follows the packed bits, so that no load of a kernel leaves the data.
const padding = 16

// FrameOf returns the tightest frame for the values, of which there is at least one.
func FrameOf(values []int64) Frame {
	f := Frame{Step: 1}
	f.Min, f.Max = MinMax(values)
	span := uint64(f.Max - f.Min)
	if span == 0 {
		return f
	}
	f.Step = span
	by := divisorOf(span)
	for _, v := range values {
		if offset := uint64(v - f.Min); !by.divides(offset) {
			for offset != 0 {
				f.Step, offset = offset, f.Step%offset
			}
			if f.Step == 1 {
				break
			}
			by = divisorOf(f.Step)
		}
	}
	if f.Width = uint64(bits.Len64(span / f.Step)); f.Width > 56 {
		f.Width = 64
	}
	return f
}

// divisor divides exact multiples by multiplying with the inverse, modulo 2^64, of the divisor's odd part.
type divisor struct {
	inverse, limit uint64
	shift          int
}

func divisorOf(d uint64) divisor {
	shift := bits.TrailingZeros64(d)
	odd := d >> shift
	inverse := odd
	for range 5 { // Newton's iteration doubles the correct bits, from three
		inverse *= 2 - odd*inverse
	}
	return divisor{inverse, math.MaxUint64 / d, shift}
}

func (d divisor) quotient(n uint64) uint64 { return bits.RotateLeft64(n*d.inverse, -d.shift) }
func (d divisor) divides(n uint64) bool    { return d.quotient(n) <= d.limit }

// Pack appends the values, which lie in the frame, to dst.
func (f Frame) Pack(dst []byte, values []int64) []byte {
	start, size := len(dst), (len(values)*int(f.Width)+7)/8+padding
	dst = slices.Grow(dst, size)[:start+size]
	out := dst[start:]
	clear(out[size-padding:])
	by := divisorOf(f.Step)
	switch {
	case f.Width == 64:
		for i, v := range values {
			binary.LittleEndian.PutUint64(out[i*8:], by.quotient(uint64(v-f.Min)))
		}
	case f.Width > 0 && f.Width <= 8 && f.Step == 1:
		packSmall(out, values, f.Min, f.Width)
	case f.Width > 0:
		packAny(out, values, f.Min, f.Width, by)
	}
	return dst
}

// packSmall fits eight values in a word, which then fill a whole number of bytes.
func packSmall(out []byte, values []int64, base int64, width uint64) {
	w := width & 15
	bases := uint64(base) * (1 + 1<<w) * (1 + 1<<(2*w)) * (1 + 1<<(4*w))
	for ; len(values) >= 8; values, out = values[8:], out[w:] {
		low := values[0] + values[1]<<w + (values[2]+values[3]<<w)<<(2*w)
		high := values[4] + values[5]<<w + (values[6]+values[7]<<w)<<(2*w)
		binary.LittleEndian.PutUint64(out, uint64(low+high<<(4*w))-bases)
	}
	packAny(out, values, base, width, divisorOf(1))
}

func packAny(out []byte, values []int64, base int64, width uint64, by divisor) {
	at := unsafe.Pointer(unsafe.SliceData(out))
	var word, used uint64
	for _, v := range values {
		word |= by.quotient(uint64(v-base)) << (used & 7)
		*(*uint64)(at) = word
		used += width
		at = unsafe.Add(at, used/8)
		word >>= used & 56
		used &= 7
	}
}

// Holds reports whether the frame is a possible one, and the data is of the size that Pack gives n values.
func (p *Packed) Holds(n int) bool {
	return (p.Width <= 56 || p.Width == 64) && p.Step > 0 && uint(n) <= math.MaxUint32 && len(p.Data) == (n*int(p.Width)+7)/8+padding
}

// At returns value i.
func (p *Packed) At(i int) int64 {
	bit := uint64(i) * p.Width
	return p.Min + int64(binary.LittleEndian.Uint64(p.Data[bit/8:])>>(bit%8)&p.mask()*p.Step)
}

func (p *Packed) mask() uint64 { return 1<<p.Width - 1 }

// Gather stores in dst the values at the given places.
func (p *Packed) Gather(dst []int64, places []uint16) {
	data, base, step, width, mask := p.Data, p.Min, p.Step, p.Width, p.mask()
	dst = dst[:len(places)]
	for i, place := range places {
		bit := uint64(place) * width
		dst[i] = base + int64(binary.LittleEndian.Uint64(data[bit/8:bit/8+8])>>(bit%8)&mask*step)
	}
}

// Unpack fills dst with the values from first on.
func (p *Packed) Unpack(dst []int64, first int) {
	i := 0
	if head := -first & 7; vector && len(dst) >= head+8 {
		for ; i < head; i++ {
			dst[i] = p.At(first + i)
		}
		width := int(p.Width)
		body := dst[i : i+(len(dst)-i)&^7]
		data := p.Data[(first+i)/8*width:][:len(body)/8*width+padding]
		switch {
		case p.Step == 1:
			unpackAVX2(body, &data[0], &unpackPlans[width], p.Min)
		case p.Step < 1<<32 && width <= 32:
			unpackAVX2(body, &data[0], &unpackPlans[width], 0)
			scaleAVX2(body, p.Step, p.Min)
		default:
			unpackAVX2(body, &data[0], &unpackPlans[width], 0)
			base, step := p.Min, int64(p.Step)
			for rest := body; len(rest) >= 4; rest = rest[4:] {
				rest[0], rest[1], rest[2], rest[3] = base+rest[0]*step, base+rest[1]*step, base+rest[2]*step, base+rest[3]*step
			}
		}
		i += len(body)
	}
	for ; i < len(dst); i++ {
		dst[i] = p.At(first + i)
	}
}

// unpackPlan tells the kernel where eight values lie in their `width` bytes. It loads 16 bytes for each pair, moves
// each value's bytes to a lane of its own, shifts and masks. gen/ knows this layout.
type unpackPlan struct {
	shuffle     [8][8]byte
	shift       [8]uint64
	pairStart   [4]uint64
	mask, width uint64
}

var unpackPlans = func() (plans [65]unpackPlan) {
	for width := range uint64(len(plans)) {
		plan := &plans[width]
		plan.mask, plan.width = 1<<width-1, width
		for i := range uint64(8) {
			plan.pairStart[i/2] = i &^ 1 * width / 8
			plan.shift[i] = i * width % 8
			for b := range uint64(8) {
				plan.shuffle[i][b] = byte(i*width/8 - plan.pairStart[i/2] + b)
			}
		}
	}
	return plans
}()

// Steps stores in dst how many steps each value is above the least, which must fit.
func (f Frame) Steps(dst []uint32, values []int64) {
	dst = dst[:len(values)]
	by := divisorOf(f.Step)
	for i, v := range values {
		dst[i] = uint32(by.quotient(uint64(v - f.Min)))
	}
}
