package loader

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"profiled/internal/admit"
	"profiled/internal/fault"
)

// A file may unpack to unpackedFloor, and to mostRatio times its size beyond that. Tables shrink by 3 to 50 times, and
// what was made to fill a disk by 1,000 or more.
const (
	unpackedFloor = 32 << 20
	mostRatio     = 500
	// mostWindow is what a zstd stream may ask its reader to remember, and the zstd program's own limit.
	mostWindow = 128 << 20
)

var errUnpacked = fmt.Errorf("it unpacks to more than %d times its size; if that is right, unpack it first", mostRatio)

// counted notes how much of a stream has been read.
type counted struct {
	io.Reader
	bytes atomic.Int64 // zstd reads ahead on another goroutine
}

func (c *counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes.Add(int64(n))
	return n, err
}

// unpacking is the content of a packed stream, within the limit.
type unpacking struct {
	ctx context.Context
	counted
	packed *counted
}

func (u *unpacking) Read(p []byte) (int, error) {
	if u.bytes.Load() > unpackedFloor+mostRatio*u.packed.bytes.Load() {
		return 0, errUnpacked
	} else if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	return u.counted.Read(p)
}

// excelize keeps a workbook in memory, and its parts too, but for the sheets and shared texts that are large.
const (
	mostWorkbookMemory = 512 << 20
	mostWorkbookBytes  = 4 << 30
	largeWorkbookPart  = 16 << 20
)

// checkWorkbook goes by the sizes that the archive gives, to which its reader is held.
func checkWorkbook(ctx context.Context, data Sized) error {
	archive, err := zip.NewReader(data, data.Size())
	if err != nil {
		return fmt.Errorf(notAWorkbook, err)
	}
	held, unpacked := data.Size(), int64(0)
	for _, part := range archive.File {
		size, name := int64(min(part.UncompressedSize64, mostWorkbookBytes+1)), strings.ToLower(part.Name)
		if unpacked += size; size <= largeWorkbookPart || !strings.HasPrefix(name, "xl/worksheets/sheet") && name != "xl/sharedstrings.xml" {
			held += size
		}
	}
	switch {
	case unpacked > unpackedFloor+mostRatio*data.Size():
		return errUnpacked
	case unpacked > mostWorkbookBytes || held > mostWorkbookMemory:
		return errors.New("the workbook is too large; save the sheet as CSV")
	}
	return admit.Charge(ctx, int(held))
}

// MostColumns limits an input, and the tags that updates can bring a store to.
const MostColumns = 20_000

var errColumns = fault.Invalid.Errorf("the input has more than %d columns", MostColumns)

// The least memory that reading takes for a row's ID, and for one value of a column.
const (
	bytesPerRow   = 24
	bytesPerValue = 12
)

// fits refuses an input that could not be read in the memory that there is. A few bytes of Parquet can claim billions
// of rows.
func (t *Table) fits(bytes int) error {
	if t.env.Memory == 0 || int64(bytes) <= t.env.Memory {
		return nil
	}
	advice := "load it in parts, with --merge"
	if t.env.InWindows {
		advice = "write it with smaller row groups"
	}
	return fault.Invalid.Errorf("reading this needs more than the %d MiB of memory that there are; %s", t.env.Memory>>20, advice)
}

// checkSize is for a table whose files have all been opened.
func (t *Table) checkSize(ctx context.Context) error {
	if len(t.Fields) > MostColumns {
		return errColumns
	}
	most := 0
	for _, f := range t.Fields {
		values := 0
		for _, p := range f.parts {
			if t.env.InWindows {
				values = 0
			}
			if known, ok := p.decoder.(interface{ values() int }); ok {
				values += min(known.values(), 1<<40)
			}
			most = max(most, values)
		}
	}
	if err := t.fits(most * bytesPerValue); err != nil {
		return err
	}
	return admit.Charge(ctx, t.Rows*bytesPerRow+most*bytesPerValue)
}
