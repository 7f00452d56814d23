package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// index tries 32 places at a time for the part's first and last bytes, and then for the others while any place is left.
// It returns the first match that starts below places, which is a multiple of 32, or else places.
func index() {
	kernel("index", "func(data *byte, places int, part *byte, last int) int")
	data, places, part, last := argument("data"), argument("places"), argument("part"), argument("last")
	head, tail, found, here, k := YMM(), YMM(), GP32(), GP64(), GP64()
	VPBROADCASTB(Mem{Base: part}, head)
	VPBROADCASTB(at(part, last, 0), tail)
	i := zero()

	Label("loop")
	left, other := YMM(), YMM()
	LEAQ(at(data, i, 0), here)
	VPCMPEQB(Mem{Base: here}, head, left)
	VPCMPEQB(at(here, last, 0), tail, other)
	MOVQ(last, k)

	Label("narrow")
	VPAND(other, left, left)
	VPMOVMSKB(left, found)
	TESTL(found, found)
	JZ(LabelRef("next"))
	DECQ(k)
	JLE(LabelRef("match"))
	VPBROADCASTB(at(part, k, 0), other)
	VPCMPEQB(at(here, k, 0), other, other)
	JMP(LabelRef("narrow"))

	Label("next")
	ADDQ(U8(32), i)
	CMPQ(i, places)
	JB(LabelRef("loop"))
	JMP(LabelRef("end"))

	Label("match")
	BSFL(found, k.As32())
	ADDQ(k, i)

	Label("end")
	Store(i, ReturnIndex(0))
	done()
}
