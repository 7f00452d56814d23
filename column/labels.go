package column

import (
	"context"
	"encoding/binary"
	"slices"
	"sort"
	"sync"

	"profiled/internal/bits"
	"profiled/internal/parallel"
	"profiled/internal/pieces"
)

// PageTexts is how many texts share a piece. With MaxTextBytes it keeps a piece under 4 GiB.
const PageTexts = 4096

// StoredTexts is a list of strings in a file: a column's sorted labels, or user IDs. A page starts with the length
// that all its texts have or, if they differ, with where each ends; then come the texts.
type StoredTexts struct {
	First int `json:"first"` // the first page's piece
	Count int `json:"count"`
	file  *pieces.File
}

// WriteTexts stores n texts, which it asks for on all cores. The result belongs in the file's header.
func WriteTexts(w *pieces.Writer, n int, text func(i int) string) StoredTexts {
	stored := StoredTexts{First: w.Len(), Count: n}
	err := parallel.InOrder(context.Background(), stored.Pages(), func(_, number int) (parallel.Finish, error) {
		b := pageBuilders.Get().(*pageBuilder)
		b.build(number*PageTexts, min(PageTexts, n-number*PageTexts), text)
		return func() error {
			w.Add(b.page)
			pageBuilders.Put(b)
			return nil
		}, nil
	})
	if err != nil {
		panic(err)
	}
	return stored
}

type pageBuilder struct {
	texts []string
	ends  []uint32
	page  []byte
}

var pageBuilders = sync.Pool{New: func() any { return new(pageBuilder) }}

func (b *pageBuilder) build(first, n int, text func(i int) string) {
	texts, ends := bits.Resize(b.texts, n), bits.Resize(b.ends, n+1)
	for i := range texts { // a loop of its own, in which cache misses overlap
		texts[i] = text(first + i)
	}
	var alike, touched uint32
	ends[0] = 0
	for i, t := range texts {
		if ends[i+1], alike = ends[i]+uint32(len(t)), alike+uint32(bits.Bit(len(t) == len(texts[0]))); t != "" {
			touched += uint32(t[0] + t[len(t)-1])
		}
	}
	bits.Keep(uint64(touched))
	if b.texts, b.ends = texts, ends; int(alike) == n && ends[n] > 0 {
		ends = ends[1:2]
	}
	page := b.page[:0]
	page = append(page, bits.Bytes(ends)...)
	for _, t := range texts {
		page = append(page, t...)
	}
	b.page = page
	clear(texts) // so that the pool does not keep them
}

// Bind points the list, as decoded from a header, at that header's file.
func (s *StoredTexts) Bind(file *pieces.File) {
	if s.file = file; s.Count < 0 || s.Count > file.Size() {
		file.Fail("it cannot have %d texts", s.Count)
	}
}

// Pages is the number of pages.
func (s *StoredTexts) Pages() int { return (s.Count + PageTexts - 1) / PageTexts }

// page has either a length, or bounds that start with 0.
type page struct {
	length uint32
	bounds []uint32
	data   []byte
	texts  int
}

func (s *StoredTexts) page(number int) page {
	piece := s.file.Piece(s.First + number)
	p := page{length: binary.LittleEndian.Uint32(piece), data: piece[4:], texts: min(PageTexts, s.Count-number*PageTexts)}
	if p.length == 0 {
		p.bounds, p.data = bits.Cast[uint32](piece[:4+4*p.texts]), piece[4+4*p.texts:]
	}
	return p
}

// start is where text i starts, and so where the one before it ends.
func (p *page) start(i int) int {
	if p.length > 0 {
		return i * int(p.length)
	}
	return int(p.bounds[i])
}

func (p *page) at(i int) string { return bits.Text(p.data[p.start(i):p.start(i+1)]) }

// At returns text i, in place: it must not outlive the mapping.
func (s *StoredTexts) At(i int) string {
	p := s.page(i / PageTexts)
	return p.at(i % PageTexts)
}

// Gather appends to dst the texts with the given numbers, in place.
func (s *StoredTexts) Gather(dst []string, numbers []int64) []string {
	dst = slices.Grow(dst, len(numbers))
	texts, open := dst[len(dst):][:len(numbers)], -1
	var p page
	for i, n := range numbers {
		if number := int(uint64(n) / PageTexts); number != open {
			p, open = s.page(number), number
		}
		texts[i] = p.at(int(uint64(n) % PageTexts))
	}
	return dst[:len(dst)+len(texts)]
}

// Search returns the number of the first label that is not less than text.
func (s *StoredTexts) Search(text string) int {
	if s.Count == 0 {
		return 0
	}
	number := sort.Search(s.Pages()-1, func(number int) bool { return s.At((number+1)*PageTexts) > text })
	p := s.page(number)
	return number*PageTexts + sort.Search(p.texts, func(i int) bool { return p.at(i) >= text })
}

// Containing visits the texts of one page that may contain part. Searching the page as a whole passes over the
// others at the speed of memory.
func (s *StoredTexts) Containing(number int, part string, visit func(i int, text string)) {
	p := s.page(number)
	for i := 0; i < p.texts; i++ {
		if from := p.start(i); part != "" {
			found := bits.Index(p.data[from:], bits.TextBytes(part))
			if found < 0 {
				return
			}
			for p.start(i+1) <= from+found {
				i++
			}
		}
		visit(number*PageTexts+i, p.at(i))
	}
}
