package radix_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"profiled/internal/radix"
)

func TestSortIsAStableSort(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{0, 1, 24, 25, 300, 5000, 140_000} {
		for _, key := range []func() uint64{
			r.Uint64, func() uint64 { return 7 }, func() uint64 { return r.Uint64N(5) }, func() uint64 { return r.Uint64() >> r.IntN(64) },
		} {
			pairs := make([]radix.Pair, n)
			for i := range pairs {
				pairs[i] = radix.Pair{Key: key(), Item: uint32(i)}
			}
			want := slices.Clone(pairs)
			slices.SortFunc(want, func(a, b radix.Pair) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Item, b.Item)) })
			if radix.Sort(pairs, nil); !slices.Equal(pairs, want) {
				t.Fatalf("%d pairs are out of order", n)
			}
		}
	}
}
