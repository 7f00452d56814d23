package loader

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"profiled/column"
)

// grid reads rows of cells under a header, as text files and workbooks have them.
type grid struct {
	// header is the columns' names as written; one may be empty.
	header      []string
	semicolons  bool
	skipBadRows bool
	// short rows are whole: a workbook leaves out the empty cells at the end.
	short bool
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// comment reports whether a record is a remark, or a fence around text from a chat.
func comment(cells []string) bool {
	return len(cells) > 0 && (strings.HasPrefix(cells[0], "#") || strings.HasPrefix(cells[0], "```") || strings.HasPrefix(cells[0], "// "))
}

// commonWidth is the commonest number of cells in a record, how many have it, and how many have any.
func commonWidth(records [][]string) (width, lines, all int) {
	counts := map[int]int{}
	for _, cells := range records {
		if filled(cells) > 0 && !comment(cells) {
			all++
			if counts[len(cells)]++; counts[len(cells)] > lines || counts[len(cells)] == lines && len(cells) > width {
				width, lines = len(cells), counts[len(cells)]
			}
		}
	}
	return width, lines, all
}

// namedHeader finds the first record with the ID column's name, or -1.
func (t *Table) namedHeader(records [][]string) int {
	for i, cells := range records[:min(len(records), 30)] {
		if slices.ContainsFunc(cells, func(cell string) bool {
			return t.input.ID == "" && !t.input.RowIDs && usualID(cell) || cell != "" && strings.EqualFold(cell, t.input.ID)
		}) && (!comment(cells) || i+1 < len(records) && len(records[i+1]) == len(cells) && !comment(records[i+1])) {
			return i
		}
	}
	return -1
}

// findHeader reads the columns' names, and returns how many records the header and all above it take.
func (g *grid) findHeader(t *Table, file string, records [][]string) (taken int, err error) {
	g.skipBadRows = t.input.SkipBadRows && !t.input.RowIDs
	if g.header = t.input.Columns; g.header != nil {
		return 0, nil
	}
	width, _, _ := commonWidth(records)
	used := 0
	for _, cells := range records {
		used = max(used, min(filled(cells), width))
	}
	// Titles and notes above a table fill few of its columns.
	wide := func(cells []string) bool { return filled(cells) > used/2 && (g.short || len(cells) >= width-1) }
	at := slices.IndexFunc(records, func(cells []string) bool { return wide(cells) && (!comment(cells) || len(cells) == width && width > 1) })
	// A row that names the ID is the header, unless it is data under a plausible one, like a user whose role is "user".
	if named := t.namedHeader(records); named >= 0 && (at < 0 || named < at || wide(records[named]) && !hasData(records[named]) && (t.input.ID != "" || named <= at+3)) {
		at = named
	}
	if at < 0 {
		return 0, errors.New("there is no header; name the columns with --columns, or check for a quote that is never closed")
	}
	g.header = slices.Clone(records[at])
	if t.namedHeader(records[at:at+1]) < 0 && hasData(g.header) {
		return at + 1, fmt.Errorf("the first row, %.60s, looks like data and not a header; name the columns with --columns a,b,c", strings.Join(g.header, " "))
	}
	above := 0
	for _, cells := range records[:at] {
		above += min(filled(cells), 1)
	}
	if above > 0 {
		t.note("%s: the header is in row %d; what is above it was passed over", file, at+1)
	}
	seen := map[string]bool{}
	for i, name := range g.header {
		if name = tidy(name); name != "" && seen[column.Fold(name)] {
			return at + 1, fmt.Errorf("the header has %s twice; name the columns with --columns and --skip-rows %d", name, at+1)
		}
		g.header[i], seen[column.Fold(name)] = name, true
	}
	return at + 1, nil
}

// hasData reports whether the first cell, or half of them all, are numbers or dates.
func hasData(cells []string) bool {
	values := 0
	for i, cell := range cells {
		_, _, date := column.SplitDate(cell)
		if _, number := scanNumber(cell, '.'); number || date {
			if values++; i == 0 {
				return true
			}
		}
	}
	return values > 0 && 2*values >= filled(cells)
}

// prepare gives a page the header's columns. One without a name has none until it has a value.
func (g *grid) prepare(p *page) {
	for _, name := range g.header {
		if name != "" {
			p.column(name).traits = traits{bare: true, semicolons: g.semicolons}
		}
	}
}

var errRagged = errors.New("fix it or use --skip-bad-rows")

var totals = []string{"total", "totals", "total:", "grand total", "sum", "合计", "总计", "合計"}

// addRow adds a record, on the page's current line, unless it is no row of the table. It may be the file's last.
func (g *grid) addRow(p *page, cells []string, last bool) error {
	first := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
	width := len(g.header)
	if first < 0 || comment(cells) && (len(cells) != width || width > 2 && filled(cells) == 1 && strings.Contains(cells[0], " ")) ||
		first < width && cells[first] == g.header[first] && slices.Equal(cells, g.header) { // files that were joined
		return nil
	}
	var problem error
	switch {
	case len(cells) > width && filled(cells[width:]) > 0, len(cells) < width && !g.short && filled(g.header[len(cells):]) > 0:
		problem = fmt.Errorf("the row has %d cells and the header %d, so the file is cut off or a cell lacks its quotes; %w", len(cells), width, errRagged)
	case last && width > 1 && slices.Contains(totals, strings.ToLower(cells[first])) && hasData(cells[first+1:]):
		problem = fmt.Errorf("this looks like a row of totals (%s) and not a user; delete it or use --skip-bad-rows", cells[first])
	}
	if problem != nil && !g.skipBadRows {
		return problem
	}
	for i, named := 0, 0; i < min(len(cells), width) && problem == nil; i++ {
		if g.header[i] != "" {
			if named++; cells[i] != "" {
				p.columns[named-1].add(p.rows, cells[i])
			}
		} else if cells[i] != "" {
			c := p.column(fmt.Sprint("column_", i+1))
			c.bare = true
			c.add(p.rows, cells[i])
		}
	}
	p.endRow(p.lines) // a skipped row has no ID, and is counted with those
	return nil
}
