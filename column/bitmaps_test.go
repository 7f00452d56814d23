package column

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"sort"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/internal/bits"
)

func TestBitmapsArePortableRoaring(t *testing.T) {
	for _, c := range []struct {
		rows, labels, perRow int
		coverage             float64
	}{
		{bits.BlockRows + 5000, 2, 1, 1}, {bits.BlockRows, 1, 1, 1}, {MaxArray, 1, 1, 1}, {MaxArray + 1, 1, 1, 1},
		{100_000, 16, 1, 1}, {100_000, 30, 1, 0.6}, {100_000, 50_000, 1, 0.9}, {200_000, 5, 1, 0.001}, {70_000, 40, 3, 0.8},
	} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			random, cells := rand.New(rand.NewPCG(1, 1)), Cells{Type: Type{Kind: Int, List: c.perRow > 1}}
			for row := range c.rows {
				for i := 0; i < c.perRow && random.Float64() < c.coverage; i++ {
					cells.Add(row, Value{Key: int64(3 * random.IntN(c.labels))})
				}
			}
			var file bytes.Buffer
			if _, err := new(Writer).Write(&file, &cells); err != nil {
				t.Fatal(err)
			}
			column, err := Open("column", file.Bytes())
			if err != nil {
				t.Fatal(err)
			}
			for block := range bits.Blocks(c.rows) {
				want, got := roaring.New(), roaring.New()
				for i := cells.Search(block * bits.BlockRows); i < cells.Search((block+1)*bits.BlockRows); i++ {
					bin := sort.Search(len(column.Bins), func(bin int) bool { return column.Bins[bin].High >= cells.Keys[i] })
					want.Add(uint32(bin)<<16 | cells.Row(i)%bits.BlockRows)
				}
				if data := column.piece(block, bitmapsPiece); len(data) > 0 {
					if n, err := got.ReadFrom(bytes.NewReader(data)); err != nil || int(n) != len(data) {
						t.Fatalf("block %d: the library read %d of %d bytes: %v", block, n, len(data), err)
					}
				}
				if err := got.Validate(); err != nil || !got.Equals(want) {
					t.Errorf("block %d has %d members, which are not the %d of its values (%v)", block, got.GetCardinality(), want.GetCardinality(), err)
				}
			}
		})
	}
}
