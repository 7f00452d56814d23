package loader

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/column"
	"profiled/internal/admit"
	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/loader/source"
	"profiled/wire"
)

// ReadIDList reads only the IDs of an input: any table with an ID column, text with an ID a line and no header, or a
// portable roaring bitmap of 32 or 64 bits.
func ReadIDList(ctx context.Context, input wire.Input, env Env) (*column.Cells, error) {
	if err := Check(input, env); err != nil {
		return nil, err
	}
	if ids, found, err := readOnlyFile(ctx, input, env); found || err != nil {
		return ids, err
	}
	ids, err := readIDColumn(ctx, input, env)
	if err == nil || fault.KindOf(err) != fault.Invalid || input.ID != "" || input.Columns != nil || input.Query != "" {
		return ids, err
	}
	input.Columns = []string{"id"}
	lines, linesErr := readIDColumn(ctx, input, env)
	if linesErr != nil {
		return nil, err
	}
	for i := range lines.Keys { // a table whose ID column was not found has a delimiter in every line
		if !strings.ContainsAny(lines.Value(i).Label, ",;\t") {
			return lines, nil
		}
	}
	return nil, err
}

func readIDColumn(ctx context.Context, input wire.Input, env Env) (*column.Cells, error) {
	t, err := Open(ctx, input, env)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	ids := new(column.Cells)
	return ids, parallel.Guard(func() error { return t.NewReader().ReadIDs(ctx, ids) })
}

// readOnlyFile reads an input that is one file, if that is empty or a bitmap.
func readOnlyFile(ctx context.Context, input wire.Input, env Env) (ids *column.Cells, found bool, err error) {
	if len(input.Sources) > 1 || source.IsDatabase(input.Sources[0]) {
		return nil, false, nil
	}
	t := &Table{input: input, env: env}
	defer t.Close()
	files, err := t.list(ctx)
	if err != nil || len(files) != 1 {
		return nil, false, err
	}
	stream, err := files[0].Open()
	if err != nil {
		return nil, false, fault.Invalid.Errorf("%s: %w", files[0].Name, err)
	}
	defer stream.Close()
	in := bufio.NewReader(stream)
	head, _ := in.Peek(16)
	buckets, wide := uint64(1), len(head) == 16 && head[7] == 0 && roaringCookie(head[12:]) || string(head) == "\x00\x00\x00\x00\x00\x00\x00\x00"
	switch {
	case len(head) == 0:
		buckets = 0
	case wide:
		err = binary.Read(in, binary.LittleEndian, &buckets)
	case len(head) < 8 || !roaringCookie(head):
		return nil, false, nil
	}
	ids = &column.Cells{Type: intIDs}
	for ; buckets > 0 && err == nil; buckets-- {
		err = parallel.Guard(func() error { return readBucket(ctx, in, wide, ids) })
	}
	if fault.KindOf(err) != fault.Internal {
		return nil, true, err
	} else if _, more := in.Peek(1); err != nil || more == nil {
		return nil, true, fault.Invalid.Errorf("%s: this roaring bitmap is cut off or damaged", files[0].Name)
	}
	t.id = &Field{Name: "id"}
	return ids, true, (&Reader{table: t}).asIDs(form{Type: intIDs, unsigned: true}, ids)
}

// roaringCookie tells the two that start a portable bitmap. They are ":0" and ";0" in text, which has no bytes 0 or 255.
func roaringCookie(data []byte) bool {
	return binary.LittleEndian.Uint32(data) == 12346 || binary.LittleEndian.Uint16(data) == 12347 && (data[3] < ' ' || slices.Contains(data, 0) || slices.Contains(data, 0xff))
}

// mostListed bounds what a few kilobytes of runs can unfold to.
const mostListed = 500_000_000

func readBucket(ctx context.Context, in io.Reader, wide bool, ids *column.Cells) error {
	var upper uint32
	if wide {
		if err := binary.Read(in, binary.LittleEndian, &upper); err != nil {
			return err
		}
	}
	bucket := roaring.New()
	if _, err := bucket.ReadFrom(in); err != nil {
		return err
	} else if err := bucket.Validate(); err != nil {
		return err
	}
	if uint64(len(ids.Keys))+bucket.GetCardinality() > mostListed {
		return fault.TooLarge.Errorf("the bitmap has more than %d IDs", mostListed)
	} else if err := admit.Charge(ctx, int(bucket.GetCardinality())*2*bytesPerRow); err != nil {
		return err
	}
	for lower := range roaring.Values(bucket) {
		ids.Keys = append(ids.Keys, int64(upper)<<32|int64(lower))
	}
	return nil
}
