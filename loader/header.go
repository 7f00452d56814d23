package loader

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"profiled/column"
)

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

func (t *Table) namesID(cell string) bool {
	return t.input.ID == "" && !t.input.RowIDs && usualID(cell) || cell != "" && strings.EqualFold(cell, t.input.ID)
}

// namedHeader finds the first record with the ID column's name, or -1.
func (t *Table) namedHeader(records [][]string) int {
	for i, cells := range records[:min(len(records), 30)] {
		if slices.ContainsFunc(cells, t.namesID) && (!comment(cells) || i+1 < len(records) && len(records[i+1]) == len(cells) && !comment(records[i+1])) {
			return i
		}
	}
	return -1
}

// findHeader reads the columns' names, and returns how many records the header and all above it take.
func (g *grid) findHeader(t *Table, file string, records [][]string) (taken int, err error) {
	g.skipBadRows = t.input.SkipBadRows && !t.input.RowIDs
	if g.header = t.input.Columns; len(g.header) > 0 {
		g.idFirst = t.namesID(g.header[0])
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
	if named := t.namedHeader(records); named >= 0 && (at < 0 || named < at ||
		wide(records[named]) && !hasData(records[named]) && (t.input.ID != "" || named <= at+3 && outranks(records[named:], records[at]))) {
		at = named
	}
	if at < 0 {
		return 0, errors.New("there is no header; name the columns with --columns, or check for a quote that is never closed")
	}
	g.header, g.idFirst = slices.Clone(records[at]), t.namesID(records[at][0])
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

// outranks reports whether the first of some records is a likelier header than one above it: it has no values, and
// either is fuller or has values below it.
func outranks(records [][]string, above []string) bool {
	more := filled(records[0]) - filled(above)
	return !slices.ContainsFunc(records[0], isValue) && (more > 0 || more == 0 && len(records) > 1 && slices.ContainsFunc(records[1], isValue))
}

func isValue(cell string) bool {
	_, _, date := column.SplitDate(cell)
	_, number := scanNumber(cell, '.')
	return date || number
}

// hasData reports whether the first cell, or half of them all, are numbers or dates.
func hasData(cells []string) bool {
	values := 0
	for _, cell := range cells {
		if isValue(cell) {
			values++
		}
	}
	return values > 0 && (isValue(cells[0]) || 2*values >= filled(cells))
}
