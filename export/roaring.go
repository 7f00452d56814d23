package export

import (
	"bufio"
	"encoding/binary"
	"io"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/fault"
	"profiled/internal/radix"
)

// bitmap writes the portable 64-bit format: a count, and then a 32-bit bitmap for each value of the upper half. The
// format is sorted and starts with counts, so it alone holds all IDs in memory.
type bitmap struct {
	out io.Writer
	// low has the IDs below 2^32, which share a bitmap. A random ID would have one to itself, at ten times the memory
	// of a place in high.
	low  *roaring64.Bitmap
	high []radix.Pair
}

func newRoaring(out io.Writer, _ Layout) Writer { return &bitmap{out: out, low: roaring64.New()} }

func (b *bitmap) Prepare(batch *column.Batch) (write func() error, err error) {
	ids := make([]uint64, 0, batch.Len())
	for _, id := range batch.IDs.Keys {
		if ids = append(ids, uint64(id)); id < 0 {
			return nil, notUnsigned(strconv.FormatInt(id, 10))
		}
	}
	for _, text := range batch.IDs.Labels {
		id, err := strconv.ParseUint(text, 10, 64)
		if ids = append(ids, id); err != nil || len(text) > 1 && text[0] == '0' {
			return nil, notUnsigned(text)
		}
	}
	return func() error { b.add(ids); return nil }, nil
}

func (b *bitmap) add(ids []uint64) {
	low := ids[:0]
	for _, id := range ids {
		if id < 1<<32 {
			low = append(low, id)
		} else {
			b.high = append(bits.Reserve(b.high, 1), radix.Pair{Key: id})
		}
	}
	b.low.AddMany(low)
}

func notUnsigned(id string) error {
	return fault.Invalid.Errorf("roaring64 holds only unsigned integers, and the ID %q is not one; use another format", id)
}

func (b *bitmap) Close() error {
	b.low.RunOptimize()
	head, err := b.low.ToBytes()
	if err != nil {
		return err
	}
	radix.Sort(b.high, nil)
	buckets := binary.LittleEndian.Uint64(head)
	for i, pair := range b.high {
		buckets += bits.Bit(i == 0 || pair.Key>>32 != b.high[i-1].Key>>32)
	}
	binary.LittleEndian.PutUint64(head, buckets)
	out := bufio.NewWriterSize(b.out, 256<<10)
	_, err = out.Write(head)
	for rest, bucket := b.high, roaring.New(); len(rest) > 0 && err == nil; bucket.Clear() {
		upper := rest[0].Key >> 32
		for ; len(rest) > 0 && rest[0].Key>>32 == upper; rest = rest[1:] {
			bucket.Add(uint32(rest[0].Key))
		}
		_, _ = out.Write(binary.LittleEndian.AppendUint32(out.AvailableBuffer(), uint32(upper))) // the next write reports it
		_, err = bucket.WriteTo(out)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}
