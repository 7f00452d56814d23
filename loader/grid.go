package loader

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// grid reads rows of cells under a header, as text files and workbooks have them.
type grid struct {
	// header is the columns' names as written; one may be empty.
	header      []string
	semicolons  bool
	skipBadRows bool
	// short rows are whole: a workbook leaves out the empty cells at the end.
	short bool
	// idFirst says that the first column is the ID.
	idFirst bool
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

// skipsComment reports whether a record below the header is a comment, and has the page count it. An order like #1001
// and a color like #fff are data.
func (g *grid) skipsComment(p *page, cells []string) bool {
	if !comment(cells) {
		return false
	}
	mark, _, words := strings.Cut(cells[0], " ")
	alone, whole := filled(cells) == 1, len(cells) == len(g.header) || g.short
	if !whole && (alone || words) || alone && words && len(g.header) > 2 || g.idFirst && (mark == "#" || strings.HasPrefix(mark, "```")) {
		p.comments = append(p.comments, p.lines)
		return true
	}
	return false
}

// addRow adds a record, on the page's current line, unless it is no row of the table. It may be the file's last.
func (g *grid) addRow(p *page, cells []string, last bool) error {
	first := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
	width := len(g.header)
	if first < 0 || len(cells) == width && strings.TrimPrefix(cells[first], "\ufeff") == g.header[first] &&
		slices.Equal(cells[first+1:], g.header[first+1:]) { // files that were joined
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
