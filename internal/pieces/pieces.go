// Package pieces is the frame around every data file: a numbered list of byte strings, each with a checksum that is
// verified when the piece is first read. Opening a file reads only its directory. docs/storage.md has the layout.
package pieces

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"sync"
	"sync/atomic"

	"profiled/internal/bits"
)

const (
	magic       = "profiled"
	trailerSize = 8 + len(magic)
	entrySize   = 16
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum is the checksum of all stored data: CRC-32C.
func Checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

type entry struct {
	Offset         uint64
	Size, Checksum uint32
}

// Writer writes pieces in order. Its first error is kept for Finish.
type Writer struct {
	out       *bufio.Writer
	size      uint64
	directory []entry
}

// Writing 2 MiB at a time lets Linux cache the file in huge pages, which queries then map with few TLB misses.
var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 2<<20) }}

// NewWriter starts a file.
func NewWriter(w io.Writer) *Writer {
	out := buffers.Get().(*bufio.Writer)
	out.Reset(w)
	return &Writer{out: out}
}

// Add writes the next piece, of under 4 GiB, and returns its number. Large pieces start on a cache line.
func (w *Writer) Add(piece []byte) int {
	if len(piece) >= 4096 {
		w.align(64)
	} else {
		w.align(8)
	}
	w.directory = append(w.directory, entry{w.size, uint32(len(piece)), Checksum(piece)})
	w.write(piece)
	return len(w.directory) - 1
}

// Len is the number of pieces so far, and so the number of the next.
func (w *Writer) Len() int { return len(w.directory) }

func (w *Writer) align(to uint64) { w.write(zeros[:-w.size%to]) }

var zeros [64]byte

func (w *Writer) write(p []byte) {
	_, _ = w.out.Write(p) // Flush reports it
	w.size += uint64(len(p))
}

// Finish writes the header, which says in JSON what the pieces are, as the last piece, and then the directory.
func (w *Writer) Finish(header any) error {
	encoded, err := json.Marshal(header)
	if err != nil {
		return err
	}
	w.Add(encoded)
	w.align(8)
	directory := bits.Bytes(w.directory)
	w.write(directory)
	w.write(bits.Bytes([]uint32{uint32(len(w.directory)), Checksum(directory)}))
	w.write([]byte(magic))
	defer buffers.Put(w.out)
	return w.out.Flush()
}

// Damage is the error for a file that is not as it was written.
type Damage struct{ Path, Cause string }

func (d *Damage) Error() string { return fmt.Sprintf("%s is damaged: %s", d.Path, d.Cause) }

// File reads pieces. It is safe for concurrent use.
type File struct {
	path      string
	data      []byte
	directory []entry
	verified  []atomic.Bool
}

// Open checks a file's directory and decodes its header. The path is for messages. Like Piece, it needs a guard.
func Open(path string, data []byte, header any) (*File, error) {
	end := len(data) - trailerSize
	if end < 0 || string(data[end+8:]) != magic {
		return nil, &Damage{path, "its end is missing"}
	}
	count := int(binary.LittleEndian.Uint32(data[end:]))
	start := end - count*entrySize
	if count == 0 || start < 0 || start%8 != 0 || Checksum(data[start:end]) != binary.LittleEndian.Uint32(data[end+4:]) {
		return nil, &Damage{path, "its directory fails its checksum"}
	}
	f := &File{path, data[:start], bits.Cast[entry](data[start:end]), make([]atomic.Bool, count)}
	if err := json.Unmarshal(f.Piece(count-1), header); err != nil {
		return nil, &Damage{path, "its header is unreadable: " + err.Error()}
	}
	return f, nil
}

// Piece returns piece i, in place. If it is damaged, Piece panics with a *Damage, for parallel.Guard to return.
func (f *File) Piece(i int) []byte {
	if uint(i) >= uint(len(f.directory)) {
		f.Fail("it has no piece %d", i)
	}
	e := &f.directory[i]
	end := e.Offset + uint64(e.Size)
	if !f.verified[i].Load() {
		if e.Offset%8 != 0 || e.Offset > end || end > uint64(len(f.data)) || Checksum(f.data[e.Offset:end]) != e.Checksum {
			f.Fail("piece %d fails its checksum", i)
		}
		f.verified[i].Store(true)
	}
	return f.data[e.Offset:end:end]
}
