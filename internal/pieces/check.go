package pieces

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"profiled/internal/parallel"
)

// Len is the number of pieces, with the header.
func (f *File) Len() int { return len(f.directory) }

// Size is the bytes that they take. It bounds what a header can claim of them.
func (f *File) Size() int { return len(f.data) }

// Fail panics, as Piece does, with what is wrong with the file.
func (f *File) Fail(format string, args ...any) { panic(&Damage{f.path, fmt.Sprintf(format, args...)}) }

// Check reads every piece and the padding between them, so that no byte of the file goes unchecked.
func (f *File) Check() {
	end := uint64(0)
	padded := func(to uint64) {
		if to < end || slices.ContainsFunc(f.data[end:to], func(b byte) bool { return b != 0 }) {
			f.Fail("the padding at byte %d is wrong", end)
		}
	}
	for i, e := range f.directory {
		f.Piece(i)
		padded(e.Offset)
		end = e.Offset + uint64(e.Size)
	}
	padded(uint64(len(f.data)))
}

// Check checks all the checksums of a file of any kind. It needs a guard.
func Check(path string, data []byte) error {
	f, err := Open(path, data, new(any))
	if err == nil {
		f.Check()
	}
	return err
}

// Blame runs a decoder of one file under a guard, and makes whatever goes wrong an error that names the file. A file
// can pass its checksums and still make no sense.
func Blame(path string, decode func() error) error {
	err := parallel.Guard(decode)
	if err == nil || Unreadable(err) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return &Damage{path, err.Error()}
}

// Unreadable reports whether an error is about a stored file that is damaged, missing or cut short.
func Unreadable(err error) bool {
	_, damaged := errors.AsType[*Damage](err)
	return damaged || errors.Is(err, parallel.ErrFault) || errors.Is(err, fs.ErrNotExist)
}
