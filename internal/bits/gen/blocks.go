package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func blockKernels() {
	nibbleCounts := GLOBL("nibbleCounts", RODATA|NOPTR)
	DATA(0, U64(0x0302020102010100))
	DATA(8, U64(0x0403030203020201))

	combine("and", "func(dst, a, b *Block) int", VPAND, true, &nibbleCounts)
	combine("andNot", "func(dst, a, b *Block) int", VPANDN, true, &nibbleCounts)
	combine("andCount", "func(a, b *Block) int", VPAND, false, &nibbleCounts)
	combine("or", "func(dst, a, b *Block)", VPOR, true, nil)
	combine("xor", "func(dst, a, b *Block)", VPXOR, true, nil)
	scatter("addRows", ORL)
	scatter("flipRows", XORL)
	scatter("removeRows", func(bit, word Op) {
		NOTL(bit)
		ANDL(bit, word)
	})
	ranks()
	prefetch()
	rows()
	codesBetween()
}

// combine applies an instruction to two blocks. Given the table, it counts the result's bits a nibble at a time.
func combine(name, signature string, instruction func(a, b, dst Op), store bool, nibbleCounts *Mem) {
	kernel(name, signature)
	a, b := argument("a"), argument("b")
	var dst reg.Register
	if store {
		dst = argument("dst")
	}
	var table, nibble, none, total reg.VecVirtual
	if nibbleCounts != nil {
		table, nibble, none, total = YMM(), constant(0x0f0f0f0f0f0f0f0f), constant(0), constant(0)
		VBROADCASTI128(*nibbleCounts, table)
	}
	loop(U32(blockBytes), 256, func(i reg.Register) {
		sum := YMM()
		for offset := 0; offset < 256; offset += 32 {
			v := load(at(b, i, offset))
			instruction(at(a, i, offset), v, v)
			if store {
				VMOVDQU(v, at(dst, i, offset))
			}
			if nibbleCounts == nil {
				continue
			}
			high := YMM()
			VPSRLW(U8(4), v, high)
			for _, half := range []reg.VecVirtual{v, high} {
				VPAND(nibble, half, half)
				VPSHUFB(half, table, half)
			}
			if offset == 0 {
				VPADDB(high, v, sum)
			} else {
				VPADDB(high, v, v)
				VPADDB(v, sum, sum)
			}
		}
		if nibbleCounts != nil {
			VPSADBW(none, sum, sum)
			VPADDQ(sum, total, total)
		}
	})
	if nibbleCounts != nil {
		half, n := XMM(), GP64()
		VEXTRACTI128(U8(1), total, half)
		VPADDQ(half, total.AsX(), total.AsX())
		VPSRLDQ(U8(8), total.AsX(), half)
		VPADDQ(half, total.AsX(), half)
		VMOVQ(half, n)
		Store(n, ReturnIndex(0))
	}
	done()
}

// scatter applies each row's bit to a block. It goes through eight stretches of the rows at once, so that a store
// seldom waits for the one before, and their cache misses overlap.
func scatter(name string, instruction func(bit, word Op)) {
	kernel(name, "func(dst *Block, rows []uint16)")
	dst, first, size := argument("dst"), Load(Param("rows").Base(), GP64()), Load(Param("rows").Len(), GP64())
	SHRQ(U8(2), size) // the bytes of a stretch
	starts := []reg.Register{first}
	for k := 1; k < 8; k++ {
		starts = append(starts, GP64())
		LEAQ(at(starts[k-1], size, 0), starts[k])
	}
	one := GP32()
	MOVL(U32(1), one)
	loop(size, 2, func(i reg.Register) {
		for _, start := range starts {
			row, bit := GP64(), GP32()
			MOVWLZX(at(start, i, 0), row.As32())
			SHLXL(row.As32(), one, bit)
			SHRL(U8(5), row.As32())
			instruction(bit, Mem{Base: dst, Index: row, Scale: 4})
		}
	})
	RET()
}

// rows stores eight rows for every byte of a word that is not empty, and advances by as many as are set.
func rows() {
	kernel("rows", "func(dst *RowList, b *Block, table *[256][8]uint16) int")
	dst, block, table, n := argument("dst"), argument("b"), argument("table"), zero()
	first, eight, sixtyFour := constant(0).AsX(), constant(0x0008000800080008).AsX(), constant(0x0040004000400040).AsX()
	loop(U32(blockBytes), 8, func(i reg.Register) {
		CMPQ(at(block, i, 0), U8(0))
		JE(LabelRef("next"))
		row := XMM()
		VMOVDQA(first, row)
		for offset := range 8 {
			set, found := GP64(), XMM()
			MOVBQZX(at(block, i, offset), set)
			SHLQ(U8(4), set)
			VPADDW(at(table, set, 0), row, found)
			VMOVDQU(found, Mem{Base: dst, Index: n, Scale: 2})
			POPCNTQ(set, set)
			ADDQ(set, n)
			VPADDW(eight, row, row)
		}
		Label("next")
		VPADDW(sixtyFour, first, first)
	})
	Store(n, ReturnIndex(0))
	done()
}

func codesBetween() {
	kernel("codesBetween", "func(dst *Block, codes *Codes, low, span uint64)")
	dst, codes := argument("dst"), argument("codes")
	low, span := broadcast(VPBROADCASTW, argument("low")), broadcast(VPBROADCASTW, argument("span"))
	loop(U32(blockBytes), 4, func(i reg.Register) {
		halves := [2]reg.VecVirtual{load(Mem{Base: codes}), load(Mem{Base: codes, Disp: 32})}
		for _, v := range halves {
			capped := YMM()
			VPSUBW(low, v, v)
			VPMINUW(span, v, capped)
			VPCMPEQW(capped, v, v)
		}
		found := GP32()
		VPACKSSWB(halves[1], halves[0], halves[0])
		VPERMQ(U8(0b11011000), halves[0], halves[0])
		VPMOVMSKB(halves[0], found)
		MOVL(found, at(dst, i, 0))
		ADDQ(U8(64), codes)
	})
	done()
}

func prefetch() {
	kernel("prefetch", "func(data []byte)")
	data := Load(Param("data").Base(), GP64())
	loop(Load(Param("data").Len(), GP64()), 64, func(i reg.Register) { PREFETCHT1(at(data, i, 0)) })
	RET()
}

func ranks() {
	kernel("ranks", "func(dst *uint32, members []int64, words *rankWord)")
	members, size := slice("members")
	dst, words := argument("dst"), argument("words")
	loop(size, 8, func(i reg.Register) {
		member, word, upto, rank := GP64(), GP64(), GP64(), GP64()
		MOVQ(at(members, i, 0), member)
		MOVQ(member, word)
		SHRQ(U8(6), word)
		SHLQ(U8(4), word)
		NOTQ(member)
		SHLXQ(member, at(words, word, 0), upto)
		POPCNTQ(upto, rank)
		ADDL(at(words, word, 8), rank.As32())
		DECL(rank.As32())
		NOTQ(upto)
		SARQ(U8(63), upto)
		ORL(upto.As32(), rank.As32())
		MOVL(rank.As32(), Mem{Base: dst})
		ADDQ(U8(4), dst)
	})
	RET()
}
