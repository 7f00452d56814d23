package loader

import (
	"fmt"
	"sort"
	"strings"

	"profiled/column"
)

// page builds one chunk of a format that comes row by row.
type page struct {
	rows    int
	columns []*textColumn
	byName  map[string]*textColumn
	// lines counts those that the page has taken, and marks has each row that is not on the line after the last row's.
	lines int
	marks []mark
	// comments has the lines that were passed over as such.
	comments []int
	// parts are the columns once spooled.
	parts  []*spooled
	buffer []byte
}

type mark struct{ row, line int }

// reset empties the page, and keeps its columns and their memory.
func (p *page) reset() {
	p.rows, p.lines, p.marks, p.comments = 0, 0, nil, nil
	for _, c := range p.columns {
		c.data, c.row, c.count = c.data[:0], 0, 0
	}
}

// column finds or adds a column. Its name is copied. It needs a guard.
func (p *page) column(name string) *textColumn {
	c := p.byName[name]
	if c == nil {
		if len(p.columns) == MostColumns {
			panic(errColumns)
		}
		if c = (&textColumn{name: strings.Clone(name)}); p.byName == nil {
			p.byName = map[string]*textColumn{}
		}
		p.columns, p.byName[c.name] = append(p.columns, c), c
	}
	return c
}

// endRow counts a row that began on a line of the page, from 0.
func (p *page) endRow(line int) {
	if n := len(p.marks); n == 0 || p.marks[n-1].line+p.rows-p.marks[n-1].row != line {
		p.marks = append(p.marks, mark{p.rows, line})
	}
	p.rows++
}

func (p *page) spool(s *spool) (err error) {
	p.parts, p.buffer, err = s.put(p.columns, p.buffer)
	return err
}

// sheet collects the pages of one file. A column that any has is missing, rather than absent, in the others.
type sheet struct {
	table *Table
	file  string
	// unit is what the file's users count: lines, rows or records. lines is how many there have been.
	unit   string
	lines  int
	chunks []*chunk
	names  []string
	parts  map[string]map[*chunk][]*spooled

	comments     int
	firstComment string
}

func (t *Table) newSheet(file, unit string) *sheet {
	return &sheet{table: t, file: file, unit: unit, parts: map[string]map[*chunk][]*spooled{}}
}

// at names a line of the next page, from 0.
func (s *sheet) at(line int) string { return fmt.Sprint(s.unit, " ", s.lines+line+1) }

// add takes a spooled page.
func (s *sheet) add(p *page) error {
	before, marks, unit := s.lines, p.marks, s.unit
	c, err := s.table.addChunk(s.file, p.rows, func(row int) string {
		m := marks[max(sort.Search(len(marks), func(i int) bool { return marks[i].row > row })-1, 0)]
		return fmt.Sprint(unit, " ", before+m.line+row-m.row+1)
	})
	if err != nil {
		return err
	}
	if len(p.comments) > 0 && s.comments == 0 {
		s.firstComment = s.at(p.comments[0])
	}
	s.lines, s.comments = s.lines+p.lines, s.comments+len(p.comments)
	if s.addColumns(c, p); len(s.names) > MostColumns {
		return errColumns
	}
	return nil
}

func (s *sheet) addColumns(c *chunk, p *page) {
	s.chunks = append(s.chunks, c)
	for i, col := range p.columns {
		name := column.Fold(col.name)
		if s.parts[name] == nil {
			s.parts[name], s.names = map[*chunk][]*spooled{}, append(s.names, col.name)
		}
		s.parts[name][c] = append(s.parts[name][c], p.parts[i])
	}
}

// flush spools a page, takes it and resets it.
func (s *sheet) flush(p *page) error {
	defer p.reset()
	if err := p.spool(s.table.spool); err != nil {
		return err
	}
	return s.add(p)
}

// finish gives the table the columns.
func (s *sheet) finish() {
	if s.comments > 0 {
		s.table.note("%s: passed over %s as a comment (%d in all); a first cell in quotes is always data", s.file, s.firstComment, s.comments)
	}
	blank := new(spooled)
	for _, name := range s.names {
		for _, c := range s.chunks {
			found := s.parts[column.Fold(name)][c]
			if len(found) == 0 {
				found = []*spooled{blank}
			}
			for _, p := range found {
				s.table.addPart(name, part{c, p, int64(p.size)})
			}
		}
	}
}
