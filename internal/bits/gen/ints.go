package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func intKernels() {
	checked("addInts", VPADDQ, func(a, b, sum reg.VecVirtual) {
		VPXOR(sum, a, a)
		VPXOR(sum, b, b)
		VPAND(b, a, a)
	})
	checked("subInts", VPSUBQ, func(a, b, difference reg.VecVirtual) {
		VPXOR(a, b, b)
		VPXOR(difference, a, a)
		VPAND(b, a, a)
	})
	mulSmall()
	scale()
	greater("ints", func(b, a, result reg.VecVirtual) { VPCMPGTQ(b, a, result) })
	greater("floats", func(b, a, result reg.VecVirtual) {
		const lessThan = 1
		VCMPPD(U8(lessThan), a, b, result)
	})
	blend()
	expand()
	compress()
	filter()
}

// checked returns the sign bits of all that overflowed leaves in a.
func checked(name string, instruction func(...Op), overflowed func(a, b, result reg.VecVirtual)) {
	kernel(name, "func(dst, a, b *Ints) uint32")
	dst, left, right, all := argument("dst"), argument("a"), argument("b"), constant(0)
	loop(U32(chunkBytes), 32, func(i reg.Register) {
		a, b, result := load(at(left, i, 0)), load(at(right, i, 0)), YMM()
		instruction(b, a, result)
		VMOVDQU(result, at(dst, i, 0))
		overflowed(a, b, result)
		VPOR(a, all, all)
	})
	returnSigns(all)
}

func returnSigns(v reg.VecVirtual) {
	signs := GP32()
	VMOVMSKPD(v, signs)
	Store(signs, ReturnIndex(0))
	done()
}

// mulSmall multiplies the lower halves. Adding 2^31 to a value that is all in its lower half leaves the upper empty.
func mulSmall() {
	kernel("mulSmall", "func(dst, a, b *Ints) uint32")
	dst, left, right, all, offset := argument("dst"), argument("a"), argument("b"), constant(0), constant(1<<31)
	loop(U32(chunkBytes), 32, func(i reg.Register) {
		a, b, product := load(at(left, i, 0)), load(at(right, i, 0)), YMM()
		VPMULDQ(b, a, product)
		VMOVDQU(product, at(dst, i, 0))
		for _, v := range []reg.VecVirtual{a, b} {
			VPADDQ(offset, v, v)
			VPOR(v, all, all)
		}
	})
	VPSRLQ(U8(32), all, all)
	VPCMPGTQ(constant(0), all, all)
	returnSigns(all)
}

func scale() {
	kernel("scale", "func(values []int64, step uint64, base int64)")
	values, size := slice("values")
	step, base := spread("step"), spread("base")
	loop(size, 32, func(i reg.Register) {
		v := YMM()
		VPMULUDQ(at(values, i, 0), step, v)
		VPADDQ(base, v, v)
		VMOVDQU(v, at(values, i, 0))
	})
	done()
}

func greater(name string, compare func(b, a, result reg.VecVirtual)) {
	kernel(name+"Greater", "func(dst *Mask, a, b *Ints)")
	a, b := argument("a"), argument("b")
	gatherSigns(argument("dst"), U32(chunkBytes), false, func(i reg.Register, offset int) reg.VecVirtual {
		v := load(at(a, i, offset))
		compare(load(at(b, i, offset)), v, v)
		return v
	})
}

// eachNibble emits body for every four values of a chunk, with their bits of a mask.
func eachNibble(mask reg.Register, body func(i reg.Register, offset int, nibble reg.GPVirtual)) {
	loop(U32(chunkBytes), 128, func(i reg.Register) {
		sixteen := GP64()
		MOVWQZX(Mem{Base: mask}, sixteen)
		for k := range 4 {
			nibble := GP64()
			MOVQ(sixteen, nibble)
			ANDQ(U8(15), nibble)
			SHRQ(U8(4), sixteen)
			body(i, 32*k, nibble)
		}
		ADDQ(U8(2), mask)
	})
	done()
}

func blend() {
	kernel("blend", "func(dst, a, b *Ints, fromA *Mask, lanes *[16][4]int64)")
	dst, a, b, lanes := argument("dst"), argument("a"), argument("b"), argument("lanes")
	eachNibble(argument("fromA"), func(i reg.Register, offset int, nibble reg.GPVirtual) {
		SHLQ(U8(5), nibble)
		v := load(at(b, i, offset))
		VBLENDVPD(load(at(lanes, nibble, 0)), at(a, i, offset), v, v)
		VMOVDQU(v, at(dst, i, offset))
	})
}

func expand() {
	kernel("expand", "func(dst *Ints, packed *int64, rows *Mask, sources *[16][8]uint32)")
	dst, packed, sources := argument("dst"), argument("packed"), argument("sources")
	eachNibble(argument("rows"), func(i reg.Register, offset int, nibble reg.GPVirtual) {
		taken, v := GP64(), YMM()
		POPCNTQ(nibble, taken)
		SHLQ(U8(5), nibble)
		VPERMD(Mem{Base: packed}, load(at(sources, nibble, 0)), v)
		VMOVDQU(v, at(dst, i, offset))
		LEAQ(Mem{Base: packed, Index: taken, Scale: 8}, packed)
	})
}

func compress() {
	kernel("compress", "func(dst *int64, v *Ints, rows *Mask, sources *[16][8]uint32)")
	dst, values, sources := argument("dst"), argument("v"), argument("sources")
	eachNibble(argument("rows"), func(i reg.Register, offset int, nibble reg.GPVirtual) {
		taken, v := GP64(), YMM()
		POPCNTQ(nibble, taken)
		SHLQ(U8(5), nibble)
		VPERMD(at(values, i, offset), load(at(sources, nibble, 0)), v)
		VMOVDQU(v, Mem{Base: dst})
		LEAQ(Mem{Base: dst, Index: taken, Scale: 8}, dst)
	})
}

func filter() {
	kernel("filter", "func(dst *Mask, keys []int64, words []uint64, low int64, shift uint64)")
	keys, size := slice("keys")
	words, count := Load(Param("words").Base(), GP64()), broadcast(VPBROADCASTQ, Load(Param("words").Len(), GP64()))
	low, shift, lastBit := spread("low"), spread("shift"), constant(63)
	gatherSigns(argument("dst"), size, false, func(i reg.Register, offset int) reg.VecVirtual {
		place, word, inside, found := load(at(keys, i, offset)), YMM(), YMM(), YMM()
		VPSUBQ(low, place, place)
		VPSRLVQ(shift, place, place)
		VPSRLQ(U8(6), place, word)
		VPCMPGTQ(word, count, inside)
		VPXOR(found, found, found)
		VPGATHERQQ(inside, Mem{Base: words, Index: word, Scale: 8}, found)
		VPANDN(lastBit, place, place)
		VPSLLVQ(place, found, found)
		return found
	})
}
