package loader

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"profiled/column"
	"profiled/internal/bits"
)

// inMemory is how much an input can spool before it needs a file.
const inMemory = 32 << 20

// spool keeps bytes for as long as a table is open. It is safe for concurrent use.
type spool struct {
	dir string

	mu   sync.Mutex
	held int
	file *os.File
	size int64
}

// TempFile creates a file without a name, which is gone once it is closed.
func TempFile(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "spool")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

func (s *spool) close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}

func (s *spool) open() (err error) {
	if s.file == nil {
		s.file, err = TempFile(s.dir)
	}
	return err
}

// copyOf spools a stream. Nothing else may be added meanwhile.
func (s *spool) copyOf(stream io.Reader) (Sized, error) {
	if err := s.open(); err != nil {
		return nil, err
	}
	start := s.size
	n, err := io.Copy(io.NewOffsetWriter(s.file, start), stream)
	s.size += n
	return io.NewSectionReader(s.file, start, n), err
}

// put spools the concatenation of the columns' data, and returns their sources.
func (s *spool) put(columns []*textColumn, buffer []byte) (parts []*spooled, _ []byte, err error) {
	buffer = buffer[:0]
	for _, c := range columns {
		parts = append(parts, &spooled{traits: c.traits, offset: int64(len(buffer)), size: len(c.data), count: c.count})
		buffer = append(buffer, c.data...)
	}
	s.mu.Lock()
	start, small := s.size, s.held+len(buffer) <= inMemory
	if small {
		s.held += len(buffer)
	} else {
		s.size, err = s.size+int64(len(buffer)), s.open()
	}
	s.mu.Unlock()
	for _, p := range parts {
		if small {
			p.data = buffer[p.offset:][:p.size]
		}
		p.offset += start
	}
	if small {
		return parts, nil, nil
	} else if err == nil {
		_, err = s.file.WriteAt(buffer, start)
	}
	return parts, buffer, err
}

// traits are what a format knows about a column's text.
type traits struct {
	// declared is the kind, if the source has types of its own.
	declared column.Kind
	list     bool
	// bare text could be anything. Other text was a string in JSON, and so is text or a time.
	bare bool
	// semicolons hint at a country that writes 1.234 for a thousand and more.
	semicolons bool
	// problem says why the column cannot be a tag.
	problem string
}

// textColumn collects a chunk's values of one column: for each the step from the last row, its length and its text.
type textColumn struct {
	name string
	traits
	data       []byte
	row, count int
}

var errLongValue = errors.New("a value is 1 MiB or longer; leave the column out with --exclude")

func (c *textColumn) add(row int, text string) {
	if step := row - c.row; uint(step) < 64 && len(text) < 128 {
		c.data = append(c.data, byte(step<<1), byte(len(text)))
	} else {
		c.data = binary.AppendUvarint(binary.AppendVarint(c.data, int64(step)), uint64(len(text)))
	}
	c.data, c.row = append(c.data, text...), row
	c.count++
}

// spooled is a textColumn in a spool.
type spooled struct {
	traits
	data        []byte
	offset      int64
	size, count int
}

// textForm is text whose type is not known yet.
var textForm = form{Type: column.Type{Kind: column.String}, text: true}

func (s *spooled) values() int { return s.count }

func (s *spooled) form() form {
	if s.problem != "" {
		return form{err: s.problem}
	}
	return textForm
}

func (s *spooled) read(r *Reader, dst *column.Cells, first int) error {
	data := s.data
	if data == nil && s.size > 0 {
		r.buffer = bits.Resize(r.buffer, s.size)
		if _, err := r.table.spool.file.ReadAt(r.buffer, s.offset); err != nil {
			return fmt.Errorf("reading the spool: %w", err)
		}
		data = r.buffer
	}
	r.rows, r.keys = bits.Resize(r.rows, s.count), bits.Resize(r.keys, s.count)
	row, dense := first, true
	for i := range r.rows {
		step, size, head := int64(data[0]>>1), uint64(data[1]), 2
		if data[0]&0x81 != 0 || size >= 128 {
			var n int
			step, head = binary.Varint(data)
			if size, n = binary.Uvarint(data[head:]); size > column.MaxTextBytes {
				return errLongValue
			}
			head += n
		}
		row += int(step)
		r.rows[i], r.keys[i] = uint32(row), r.intern(&dst.Labels, data[head:][:size])
		data, dense = data[head+int(size):], dense && uint32(row) == r.rows[0]+uint32(i)
	}
	if dense && s.count > 0 {
		copy(dst.Extend(int(r.rows[0]), s.count), r.keys)
	} else if s.count > 0 {
		copy(dst.ExtendRows(r.rows), r.keys)
	}
	return nil
}

// shortTexts remembers the labels of up to seven bytes, which most are, by the word that they make.
type shortTexts [1 << 12]struct {
	word uint64
	key  int64
}

// intern is Texts.Intern for text that is yet to get a type. With many labels, parsing a repeat again is cheaper than
// finding it.
func (r *Reader) intern(labels *column.Texts, text []byte) int64 {
	find := func() int64 {
		if labels.Len() >= 1<<16 {
			return labels.Add(bits.Text(text))
		}
		return labels.Intern(bits.Text(text))
	}
	if len(text) > 7 || cap(text) < 8 {
		return find()
	}
	word := binary.LittleEndian.Uint64(text[:8])&(1<<(8*len(text))-1) | uint64(len(text)+1)<<56
	slot := &r.short[word*0x9e3779b97f4a7c15>>52]
	if slot.word != word {
		slot.word, slot.key = word, find()
	}
	return slot.key
}
