package column

import (
	"bytes"
	"sort"

	"profiled/internal/bits"
	"profiled/internal/pieces"
)

// PageTexts is how many texts share a piece. With MaxTextBytes it keeps a piece under 4 GiB.
const PageTexts = 4096

// StoredTexts is a list of strings in a file: a column's sorted labels, or user IDs. A page holds where each of its
// texts ends, and then the texts.
type StoredTexts struct {
	First int `json:"first"` // the first page's piece
	Count int `json:"count"`
	file  *pieces.File
}

// WriteTexts stores n texts. The result belongs in the file's header.
func WriteTexts(w *pieces.Writer, n int, text func(i int) string) StoredTexts {
	stored := StoredTexts{First: w.Len(), Count: n}
	var page []byte
	var texts []string
	var ends []uint32
	for first := 0; first < n; first += PageTexts {
		texts, ends = bits.Resize(texts, min(PageTexts, n-first)), ends[:0]
		size := 0
		for i := range texts { // a loop of its own, in which cache misses overlap
			texts[i] = text(first + i)
			size += len(texts[i])
			ends = append(ends, uint32(size))
		}
		page = append(page[:0], bits.Bytes(ends)...)
		for _, t := range texts {
			page = append(page, t...)
		}
		w.Add(page)
	}
	return stored
}

// Bind points the list, as decoded from a header, at that header's file.
func (s *StoredTexts) Bind(file *pieces.File) { s.file = file }

// Pages is the number of pages.
func (s *StoredTexts) Pages() int { return (s.Count + PageTexts - 1) / PageTexts }

func (s *StoredTexts) page(number int) (ends []uint32, data []byte) {
	piece, n := s.file.Piece(s.First+number), min(PageTexts, s.Count-number*PageTexts)
	return bits.Cast[uint32](piece[:4*n]), piece[4*n:]
}

func textAt(ends []uint32, data []byte, i int) string {
	var start uint32
	if i > 0 {
		start = ends[i-1]
	}
	return bits.Text(data[start:ends[i]])
}

// At returns text i, in place: it must not outlive the mapping.
func (s *StoredTexts) At(i int) string {
	ends, data := s.page(i / PageTexts)
	return textAt(ends, data, i%PageTexts)
}

// Gather appends to dst the texts with the given numbers, in place.
func (s *StoredTexts) Gather(dst []string, numbers []int64) []string {
	var ends []uint32
	var data []byte
	open := -1
	for _, n := range numbers {
		if page := int(uint64(n) / PageTexts); page != open {
			ends, data = s.page(page)
			open = page
		}
		dst = append(dst, textAt(ends, data, int(uint64(n)%PageTexts)))
	}
	return dst
}

// Search returns the number of the first label that is not less than text.
func (s *StoredTexts) Search(text string) int {
	return sort.Search(s.Count, func(i int) bool { return s.At(i) >= text })
}

// Containing visits the texts of one page that may contain part. Searching the page as a whole passes over the
// others at the speed of memory.
func (s *StoredTexts) Containing(page int, part string, visit func(i int, text string)) {
	ends, data := s.page(page)
	for i, from := 0, 0; i < len(ends); i++ {
		if part != "" {
			found := bytes.Index(data[from:], bits.TextBytes(part))
			if found < 0 {
				return
			}
			for int(ends[i]) <= from+found {
				i++
			}
		}
		visit(page*PageTexts+i, textAt(ends, data, i))
		from = int(ends[i])
	}
}
