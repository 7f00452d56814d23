// Command gen writes the AVX2 kernels of package bits. It is a module of its own, so that the product does not
// depend on avo. Each kernel's pure-Go twin says what it computes.
package main

import (
	"regexp"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	blockBytes = 8192
	chunkBytes = 8192
)

func main() {
	ConstraintExpr("amd64")
	blockKernels()
	packedKernels()
	vectorKernels()
	intKernels()
	index()
	Generate()
}

// pointer matches the pointer types of a signature, which to the assembler are all alike.
var pointer = regexp.MustCompile(`\*[\[\]\w]+`)

// kernel starts a function. Package bits declares it with the same signature, and `go vet` checks that they agree.
func kernel(name, signature string) {
	TEXT(name+"AVX2", NOSPLIT, pointer.ReplaceAllString(signature, "*byte"))
}

func done() {
	VZEROUPPER()
	RET()
}

func argument(name string) reg.Register { return Load(Param(name), GP64()) }

func at(base, index reg.Register, offset int) Mem {
	return Mem{Base: base, Index: index, Scale: 1, Disp: offset}
}

// loop emits body for i = 0, step, … below limit. It runs at least once.
func loop(limit Op, step int, body func(i reg.Register)) {
	i := zero()
	Label("loop")
	body(i)
	ADDQ(U32(step), i)
	CMPQ(i, limit)
	JB(LabelRef("loop"))
}

func zero() reg.GPVirtual {
	r := GP64()
	XORQ(r, r)
	return r
}

// broadcast fills a vector with a register's low bits.
func broadcast(instruction func(...Op), from reg.Register) reg.VecVirtual {
	v := YMM()
	VMOVQ(from, v.AsX())
	instruction(v.AsX(), v)
	return v
}

// constant fills a vector with a word.
func constant(word uint64) reg.VecVirtual {
	r := GP64()
	MOVQ(U64(word), r)
	return broadcast(VPBROADCASTQ, r)
}

func load(from Mem) reg.VecVirtual {
	v := YMM()
	VMOVDQU(from, v)
	return v
}
