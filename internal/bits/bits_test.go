package bits

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// twins runs a kernel with and without its assembly and compares what comes out.
func twins(t *testing.T, name string, kernel func() any) {
	t.Helper()
	if !vector {
		t.Skip("this processor runs only the pure-Go kernels")
	}
	fast := kernel()
	vector = false
	plain := kernel()
	vector = true
	if !reflect.DeepEqual(fast, plain) {
		t.Fatalf("%s: the assembly and its twin differ", name)
	}
}

func randomBlock(r *rand.Rand) *Block {
	b, density := new(Block), []float64{0, 0.001, 0.1, 0.5, 0.99, 1}[r.IntN(6)]
	for row := range BlockRows {
		if r.Float64() < density {
			b.Add(uint16(row))
		}
	}
	return b
}

func TestBlockKernelsAgreeWithTheirTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 40 {
		a, b := randomBlock(r), randomBlock(r)
		var codes Codes
		for i := range codes {
			codes[i] = uint16(r.Uint32() >> r.IntN(32))
		}
		low := uint16(r.Uint32() >> r.IntN(32))
		high := low + uint16(r.IntN(BlockRows-int(low)))
		for name, kernel := range map[string]func(dst *Block) any{
			"and":     func(dst *Block) any { return And(dst, a, b) },
			"and not": func(dst *Block) any { return AndNot(dst, a, b) },
			"or":      func(dst *Block) any { Or(dst, a, b); return nil },
			"xor":     func(dst *Block) any { Xor(dst, a, b); return nil },
			"count":   func(*Block) any { return AndCount(a, b) },
			"add":     func(dst *Block) any { dst.Add(codes[:low]...); return nil },
			"remove":  func(dst *Block) any { *dst = *a; dst.Remove(codes[:low]...); return nil },
			"flip":    func(dst *Block) any { dst.Flip(codes[:low]...); return nil },
			"rows":    func(*Block) any { return a.Rows(new(RowList)) },
			"between": func(dst *Block) any { codes.Between(dst, low, high); return nil },
		} {
			twins(t, name, func() any {
				dst := new(Block)
				return []any{kernel(dst), dst}
			})
		}
		var flags Flags
		flags.Set(a)
		if got, want := flags.Count(b.Rows(new(RowList))), AndCount(a, b); got != want {
			t.Fatalf("flags count %d rows, blocks %d", got, want)
		}
	}
}

func TestVectorKernelsAgreeWithTheirTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	edges := []float64{0, math.Copysign(0, -1), 1, math.Inf(1), math.Inf(-1), math.NaN(), math.MaxFloat64, 5e-324}
	for range 100 {
		var ints Ints
		var a, b Floats
		for i := range ints {
			ints[i] = int64(r.Uint64()) >> r.IntN(64)
			a[i], b[i] = r.NormFloat64(), r.NormFloat64()
			if r.IntN(4) == 0 {
				a[i], b[i] = edges[r.IntN(len(edges))], edges[r.IntN(len(edges))]
			}
		}
		ints[r.IntN(ChunkRows)], ints[r.IntN(ChunkRows)] = math.MinInt64, math.MaxInt64
		n := 1 + r.IntN(ChunkRows)
		twins(t, "min and max", func() any { low, high := MinMax(ints[:n]); return [2]int64{low, high} })
		twins(t, "digits", func() any {
			var groups Groups
			for i := range groups {
				groups[i] = uint64(ints[i]) % 1e8
			}
			groups.ToDigits()
			return groups
		})
		twins(t, "ints between", func() any { var m Mask; ints.Between(&m, ints[0], ints[1]); return m })
		twins(t, "floats between", func() any { var m Mask; a.Between(&m, a[0], a[1]); return m })
		twins(t, "floats greater", func() any { var m Mask; a.Greater(&m, &b); return m })
		for name, kernel := range map[string]func(v *Floats){
			"convert": func(v *Floats) { v.Convert(&ints, 100) },
			"add":     func(v *Floats) { v.Add(&a, &b) },
			"sub":     func(v *Floats) { v.Sub(&a, &b) },
			"mul":     func(v *Floats) { v.Mul(&a, &b) },
			"div":     func(v *Floats) { v.Div(&a, &b) },
		} {
			twins(t, name, func() any {
				var v Floats
				kernel(&v)
				for i := range v {
					if math.IsNaN(v[i]) {
						v[i] = math.NaN() // NaNs may differ in their payload
					}
				}
				return Cast[uint64](v[:])
			})
		}
	}
}

func TestIntKernelsAgreeWithTheirTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 300 {
		var a, b Ints
		var packed [ChunkRows + Slack]int64
		small, rows := []int{0, 1, 31, 32, 33, 60}[r.IntN(6)], (*Mask)(randomBlock(r)[:])
		for i := range a {
			a[i], b[i], packed[i] = int64(r.Uint64())>>max(small, 2), int64(r.Uint64())>>max(small, 2), r.Int64()
		}
		at := r.IntN(ChunkRows)
		a[at], b[at] = int64(r.Uint64())>>small, int64(r.Uint64())>>small
		for name, kernel := range map[string]func(v *Ints) any{
			"add":     func(v *Ints) any { return v.Add(&a, &b) },
			"sub":     func(v *Ints) any { return v.Sub(&a, &b) },
			"mul":     func(v *Ints) any { return v.Mul(&a, &b) },
			"greater": func(*Ints) any { var m Mask; a.Greater(&m, &b); return m },
			"filter": func(*Ints) any {
				var m Mask
				(&Filter{Cast[uint64](packed[:]), a[0], uint64(max(47-small, 0))}).Test(&m, a[:at])
				return m
			},
			"compress": func(*Ints) any { dst := make([]int64, len(packed)); return dst[:a.Compress(dst, rows)] },
			"ranks": func(v *Ints) any {
				members := make([]int64, at)
				for i := range members {
					members[i] = packed[i] % ChunkRows
				}
				RanksOf(rows[:]).OfAll(Cast[uint32](v[:]), members)
				return nil
			},
			"blend":  func(v *Ints) any { v.Blend(&a, &b, rows); return nil },
			"expand": func(v *Ints) any { v.Expand(&packed, rows); v.Blend(new(*v), &b, rows); return nil },
		} {
			twins(t, name, func() any {
				v := new(Ints)
				return []any{kernel(v), v}
			})
		}
	}
}

func TestIndexFindsWhatTheStandardLibraryDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	text := func(n int) []byte {
		letters := make([]byte, n)
		for i := range letters {
			letters[i] = "ab\xff"[r.IntN(3)]
		}
		return letters
	}
	for range 5000 {
		data, part := text(r.IntN(200)), text(1+r.IntN(7))
		if got, want := Index(data, part), bytes.Index(data, part); got != want {
			t.Fatalf("%q is at %d of %q, not at %d", part, want, data, got)
		}
	}
}

func TestPackedValuesReadBack(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for width := range 65 {
		for _, step := range []int64{1, 6, 1_000_000, 1 << 29} {
			values, base := make([]int64, 1+r.IntN(300)), int64(r.Uint64())>>r.IntN(64)
			for i := range values {
				values[i] = base + step*int64(r.Uint64()>>(64-width))
			}
			p := Packed{Frame: FrameOf(values)}
			p.Data = p.Pack(nil, values)
			if width < 30 && base>>60 == 0 && int(p.Width) > width {
				t.Fatalf("values of %d bits, %d apart, take %d bits", width, step, p.Width)
			}
			first := r.IntN(len(values))
			got := make([]int64, len(values)-first)
			if p.Unpack(got, first); !slices.Equal(got, values[first:]) {
				t.Fatalf("width %d, step %d: unpacked %v, want %v", width, step, got, values[first:])
			}
			if p.Gather(got, []uint16{uint16(first)}); got[0] != values[first] {
				t.Fatalf("width %d, step %d: gathered %d, want %d", width, step, got[0], values[first])
			}
		}
	}
}
