package loader

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"profiled/loader/source"
)

// Sized is a file that can be read at any offset, like an upload.
type Sized interface {
	io.ReaderAt
	Size() int64
}

func (t *Table) openFile(ctx context.Context, file source.File) error {
	stream, err := file.Open()
	if err != nil {
		return err
	}
	whole, _ := stream.(Sized)
	if local, ok := stream.(*os.File); ok {
		if info, err := local.Stat(); err == nil && info.Mode().IsRegular() {
			whole = io.NewSectionReader(local, 0, info.Size())
		}
	}
	if whole == nil {
		defer stream.Close()
		return t.openContent(ctx, file, stream, nil, nil)
	}
	t.closers = append(t.closers, stream.Close)
	return t.openContent(ctx, file, &watched{ctx, stream, t.env.Progress, whole.Size(), false}, whole, nil)
}

// watched is a stream that stops with its context, and counts as progress once it is read beyond its start.
type watched struct {
	ctx context.Context
	io.Reader
	progress *Progress
	size     int64
	started  bool
}

func (w *watched) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.Reader.Read(p)
	if w.started {
		w.progress.read.Add(int64(n))
		w.progress.toRead.Add(w.size)
		w.size = 0
	}
	w.started = true
	return n, err
}

// openContent tells the format by the content, since names lie. If whole is not nil it has the stream's bytes. packed
// are the streams that it was unpacked from, the outermost first.
func (t *Table) openContent(ctx context.Context, file source.File, stream io.Reader, whole Sized, packed []*counted) error {
	in := bufio.NewReader(stream)
	packed = append(packed, &counted{Reader: in})
	unpack := func(content io.Reader) error {
		return t.openContent(ctx, file, &unpacking{ctx, counted{Reader: content}, packed[0]}, nil, packed)
	}
	head, err := in.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return cutOff(err)
	}
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	var open func(context.Context, string, Sized) error
	switch {
	case len(head) == 0:
		if file.Named && len(t.input.Sources) > 1 {
			t.note("%s is empty", file.Name)
		}
		return nil
	case starts("\x1f\x8b") && len(packed) <= 2:
		unpacked, err := gzip.NewReader(packed[len(packed)-1])
		if err != nil {
			return cutOff(err)
		}
		return unpack(unpacked)
	case (starts("\x28\xb5\x2f\xfd") || starts("\x50\x2a\x4d\x18")) && len(packed) <= 2:
		unpacked, err := zstd.NewReader(packed[len(packed)-1], zstd.WithDecoderMaxWindow(mostWindow))
		if err != nil {
			return cutOff(err)
		}
		defer unpacked.Close()
		return unpack(unpacked)
	case starts("PAR1") || starts("PARE") && strings.Contains(file.Name, ".parq") || strings.HasSuffix(file.Name, ".parquet"):
		open = t.openParquet
	case starts("PK\x03\x04"):
		open = t.openWorkbook
	case starts("\xd0\xcf\x11\xe0"):
		return errors.New("this is an old or an encrypted Excel file; save it as .xlsx, without a password")
	case starts("ORC\n") || starts("ORC\x11") || starts("Obj\x01"):
		return errors.New("ORC and Avro are not supported; write the table as Parquet")
	default:
		return t.openText(ctx, file.Name, in)
	}
	if whole == nil {
		if whole, err = t.spool.copyOf(in); err != nil {
			return cutOff(err)
		}
	}
	return open(ctx, file.Name, whole)
}

func cutOff(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the file is cut off")
	}
	return err
}
