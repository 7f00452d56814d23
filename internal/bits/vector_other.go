//go:build !amd64

package bits

// Other processors run the pure-Go twins, so nothing calls the declarations below.
var vector = false

var (
	andAVX2, andNotAVX2                func(dst, a, b *Block) int
	orAVX2, xorAVX2                    func(dst, a, b *Block)
	addRowsAVX2, flipRowsAVX2          func(dst *Block, rows []uint16)
	prefetchAVX2                       func(data []byte)
	digitsAVX2                         func(groups *Groups)
	andCountAVX2                       func(a, b *Block) int
	rowsAVX2                           func(dst *RowList, b *Block, table *[256][8]uint16) int
	codesBetweenAVX2                   func(dst *Block, codes *Codes, low, span uint64)
	unpackAVX2                         func(dst []int64, data *byte, plan *unpackPlan, base int64)
	minMaxAVX2                         func(lanes *[2][4]int64, values []int64)
	intsBetweenAVX2                    func(dst *Mask, v *Ints, low, high int64)
	floatsBetweenAVX2                  func(dst *Mask, v *Floats, low, high float64)
	convertAVX2                        func(dst *Floats, v *Ints, factor float64)
	addAVX2, subAVX2, mulAVX2, divAVX2 func(dst, a, b *Floats)
	addIntsAVX2                        func(dst, a, b *Ints) uint32
	subIntsAVX2                        func(dst, a, b *Ints) uint32
	mulSmallAVX2                       func(dst, a, b *Ints) uint32
	scaleAVX2                          func(values []int64, step uint64, base int64)
	intsGreaterAVX2                    func(dst *Mask, a, b *Ints)
	floatsGreaterAVX2                  func(dst *Mask, a, b *Floats)
	blendAVX2                          func(dst, a, b *Ints, fromA *Mask, lanes *[16][4]int64)
	expandAVX2                         func(dst *Ints, packed *int64, rows *Mask, sources *[16][8]uint32)
	filterAVX2                         func(dst *Mask, keys []int64, words []uint64, low int64, shift uint64)
	removeRowsAVX2                     func(dst *Block, rows []uint16)
	ranksAVX2                          func(dst *uint32, members []int64, words *rankWord)
	compressAVX2                       func(dst *int64, v *Ints, rows *Mask, sources *[16][8]uint32)
	indexAVX2                          func(data *byte, places int, part *byte, last int) int
)
