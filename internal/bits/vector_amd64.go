package bits

import "golang.org/x/sys/cpu"

// vector says whether the kernels use their assembly. Tests turn it off to compare the twins.
var vector = cpu.X86.HasAVX2 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

//go:noescape
func andAVX2(dst, a, b *Block) int

//go:noescape
func andNotAVX2(dst, a, b *Block) int

//go:noescape
func orAVX2(dst, a, b *Block)

//go:noescape
func xorAVX2(dst, a, b *Block)

//go:noescape
func andCountAVX2(a, b *Block) int

//go:noescape
func rowsAVX2(dst *RowList, b *Block, table *[256][8]uint16) int

//go:noescape
func codesBetweenAVX2(dst *Block, codes *Codes, low, span uint64)

//go:noescape
func unpackAVX2(dst []int64, data *byte, plan *unpackPlan, base int64)

//go:noescape
func minMaxAVX2(lanes *[2][4]int64, values []int64)

//go:noescape
func intsBetweenAVX2(dst *Mask, v *Ints, low, high int64)

//go:noescape
func floatsBetweenAVX2(dst *Mask, v *Floats, low, high float64)

//go:noescape
func convertAVX2(dst *Floats, v *Ints, factor float64)

//go:noescape
func addAVX2(dst, a, b *Floats)

//go:noescape
func subAVX2(dst, a, b *Floats)

//go:noescape
func mulAVX2(dst, a, b *Floats)

//go:noescape
func divAVX2(dst, a, b *Floats)

//go:noescape
func addRowsAVX2(dst *Block, rows []uint16)

//go:noescape
func flipRowsAVX2(dst *Block, rows []uint16)

//go:noescape
func prefetchAVX2(data []byte)

//go:noescape
func digitsAVX2(groups *Groups)

//go:noescape
func addIntsAVX2(dst, a, b *Ints) uint32

//go:noescape
func subIntsAVX2(dst, a, b *Ints) uint32

//go:noescape
func mulSmallAVX2(dst, a, b *Ints) uint32

//go:noescape
func scaleAVX2(values []int64, step uint64, base int64)

//go:noescape
func intsGreaterAVX2(dst *Mask, a, b *Ints)

//go:noescape
func floatsGreaterAVX2(dst *Mask, a, b *Floats)

//go:noescape
func blendAVX2(dst, a, b *Ints, fromA *Mask, lanes *[16][4]int64)

//go:noescape
func expandAVX2(dst *Ints, packed *int64, rows *Mask, sources *[16][8]uint32)

//go:noescape
func indexAVX2(data *byte, places int, part *byte, last int) int

//go:noescape
func filterAVX2(dst *Mask, keys []int64, words []uint64, low int64, shift uint64)

//go:noescape
func removeRowsAVX2(dst *Block, rows []uint16)

//go:noescape
func ranksAVX2(dst *uint32, members []int64, words *rankWord)

//go:noescape
func compressAVX2(dst *int64, v *Ints, rows *Mask, sources *[16][8]uint32)
