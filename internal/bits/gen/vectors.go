package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Offsets of unpackPlan's fields.
const (
	planShuffle   = 0
	planShift     = 64
	planPairStart = 128
	planMask      = 160
	planWidth     = 168
)

func packedKernels() {
	kernel("unpack", "func(dst []int64, data *byte, plan *unpackPlan, base int64)")
	dst, size := slice("dst")
	data, plan := argument("data"), argument("plan")
	field := func(offset int) reg.Register {
		r := GP64()
		MOVQ(Mem{Base: plan, Disp: offset}, r)
		return r
	}
	base, mask, width := broadcast(VPBROADCASTQ, argument("base")), broadcast(VPBROADCASTQ, field(planMask)), field(planWidth)
	var shuffle, shift [2]reg.VecVirtual
	var start [4]reg.Register
	for half := range 2 {
		shuffle[half] = load(Mem{Base: plan, Disp: planShuffle + 32*half})
		shift[half] = load(Mem{Base: plan, Disp: planShift + 32*half})
		start[2*half], start[2*half+1] = field(planPairStart+16*half), field(planPairStart+16*half+8)
	}
	loop(size, 64, func(i reg.Register) {
		for half := range 2 {
			v := YMM()
			VMOVDQU(at(data, start[2*half], 0), v.AsX())
			VINSERTI128(U8(1), at(data, start[2*half+1], 0), v, v)
			VPSHUFB(shuffle[half], v, v)
			VPSRLVQ(shift[half], v, v)
			VPAND(mask, v, v)
			VPADDQ(base, v, v)
			VMOVDQU(v, at(dst, i, 32*half))
		}
		ADDQ(width, data)
	})
	done()
}

// slice loads the address and the size in bytes of a slice of words.
func slice(name string) (base, size reg.Register) {
	base, size = Load(Param(name).Base(), GP64()), Load(Param(name).Len(), GP64())
	SHLQ(U8(3), size)
	return base, size
}

func vectorKernels() {
	minMax()
	between("ints", "func(dst *Mask, v *Ints, low, high int64)", true, func(v, low, high, other reg.VecVirtual) {
		VPCMPGTQ(v, low, other)
		VPCMPGTQ(high, v, v)
		VPOR(other, v, v)
	})
	between("floats", "func(dst *Mask, v *Floats, low, high float64)", false, func(v, low, high, other reg.VecVirtual) {
		const lessOrEqual = 2
		VCMPPD(U8(lessOrEqual), v, low, other)
		VCMPPD(U8(lessOrEqual), high, v, v)
		VANDPD(other, v, v)
	})
	convert()
	digits()
	arithmetic("add", VADDPD)
	arithmetic("sub", VSUBPD)
	arithmetic("mul", VMULPD)
	arithmetic("div", func(operands ...Op) {
		// A true comparison is all ones, which is a NaN.
		divisor, byZero, quotient := operands[0], YMM(), operands[2]
		VXORPD(divisor, divisor, byZero)
		VCMPPD(U8(0), divisor, byZero, byZero)
		VDIVPD(operands...)
		VORPD(byZero, quotient, quotient)
	})
}

func minMax() {
	kernel("minMax", "func(lanes *[2][4]int64, values []int64)")
	values, size := slice("values")
	keep := func(low, high, lower, higher reg.VecVirtual) {
		better := YMM()
		VPCMPGTQ(lower, low, better)
		VBLENDVPD(better, lower, low, low)
		VPCMPGTQ(high, higher, better)
		VBLENDVPD(better, higher, high, high)
	}
	var lows, highs [4]reg.VecVirtual
	for k := range lows {
		lows[k], highs[k] = load(Mem{Base: values}), load(Mem{Base: values})
	}
	loop(size, 128, func(i reg.Register) {
		for k := range lows {
			v := load(at(values, i, 32*k))
			keep(lows[k], highs[k], v, v)
		}
	})
	for k := 1; k < len(lows); k++ {
		keep(lows[0], highs[0], lows[k], highs[k])
	}
	lanes := argument("lanes")
	VMOVDQU(lows[0], Mem{Base: lanes})
	VMOVDQU(highs[0], Mem{Base: lanes, Disp: 32})
	done()
}

// spread fills a vector with an 8-byte argument.
func spread(name string) reg.VecVirtual {
	basic, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	v := YMM()
	VBROADCASTSD(basic.Addr, v)
	return v
}

// between gives each value to test, which leaves its answer in v.
func between(name, signature string, inverted bool, test func(v, low, high, other reg.VecVirtual)) {
	kernel(name+"Between", signature)
	values, low, high := argument("v"), spread("low"), spread("high")
	gatherSigns(argument("dst"), U32(chunkBytes), inverted, func(i reg.Register, offset int) reg.VecVirtual {
		v := load(at(values, i, offset))
		test(v, low, high, YMM())
		return v
	})
}

// gatherSigns makes a mask of the answers for every four values, whose size in bytes is a multiple of 256.
func gatherSigns(dst reg.Register, size Op, inverted bool, answer func(i reg.Register, offset int) reg.VecVirtual) {
	loop(size, 256, func(i reg.Register) {
		word := zero().As32()
		for k := range 8 {
			four := GP32()
			VMOVMSKPD(answer(i, 32*k), four)
			SHLL(U8(4*k), four)
			ORL(four, word)
		}
		if inverted {
			NOTL(word)
		}
		MOVL(word, Mem{Base: dst})
		ADDQ(U8(4), dst)
	})
	done()
}

// convert has no instruction to call in AVX2. It puts each half of an integer in the mantissa of a float, 2^84 for
// the high half (its sign flipped) and 2^52 for the low, takes the offsets away exactly, and rounds once in adding.
func convert() {
	kernel("convert", "func(dst *Floats, v *Ints, factor float64)")
	dst, values, factor := argument("dst"), argument("v"), spread("factor")
	lowOffset, highOffset, offsets := constant(0x4330000000000000), constant(0x4530000080000000), constant(0x4530000080100000)
	loop(U32(chunkBytes), 32, func(i reg.Register) {
		v, low := load(at(values, i, 0)), YMM()
		VPBLENDD(U8(0b01010101), v, lowOffset, low)
		VPSRLQ(U8(32), v, v)
		VPXOR(highOffset, v, v)
		VSUBPD(offsets, v, v)
		VADDPD(low, v, v)
		VMULPD(factor, v, v)
		VMOVDQU(v, at(dst, i, 0))
	})
	done()
}

func arithmetic(name string, instruction func(...Op)) {
	kernel(name, "func(dst, a, b *Floats)")
	dst, a, b := argument("dst"), argument("a"), argument("b")
	loop(U32(chunkBytes), 32, func(i reg.Register) {
		result := YMM()
		instruction(load(at(b, i, 0)), load(at(a, i, 0)), result)
		VMOVDQU(result, at(dst, i, 0))
	})
	done()
}

func digits() {
	kernel("digits", "func(groups *Groups)")
	groups := argument("groups")
	words := func(n uint64) reg.VecVirtual { return constant(n * 0x0001_0001_0001_0001) }
	by10000, by100, by10 := constant(109_951_163), words(5243), words(6554)
	tenThousand, hundred, ten := constant(10_000), words(100), words(10)
	loop(U32(3*128*8), 32, func(i reg.Register) {
		v, quotient, product := load(at(groups, i, 0)), YMM(), YMM()
		// Each step leaves the quotient in the lower half of a lane, and the remainder in the upper.
		split := func(multiply func(...Op), divisor reg.VecVirtual, half uint8) {
			multiply(divisor, quotient, product)
			VPSUBQ(product, v, v)
			VPSLLQ(U8(half), v, v)
			VPOR(quotient, v, v)
		}
		VPMULUDQ(by10000, v, quotient)
		VPSRLQ(U8(40), quotient, quotient)
		split(VPMULUDQ, tenThousand, 32)
		VPMULHUW(by100, v, quotient)
		VPSRLW(U8(3), quotient, quotient)
		split(VPMULLW, hundred, 16)
		VPMULHUW(by10, v, quotient)
		split(VPMULLW, ten, 8)
		VMOVDQU(v, at(groups, i, 0))
	})
	done()
}
