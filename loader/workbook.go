package loader

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// pageRows is how many rows of a workbook or a query make a chunk.
const pageRows = 1 << 16

const notAWorkbook = "this is a zip archive, but not a whole .xlsx workbook: %w"

func (t *Table) openWorkbook(ctx context.Context, name string, data Sized) error {
	if err := checkWorkbook(ctx, data); err != nil {
		return err
	}
	options := excelize.Options{UnzipSizeLimit: mostWorkbookBytes, UnzipXMLSizeLimit: largeWorkbookPart, TmpDir: t.env.SpoolDir}
	book, err := excelize.OpenReader(io.NewSectionReader(data, 0, data.Size()), options)
	if err != nil {
		return fmt.Errorf(notAWorkbook, err)
	}
	defer book.Close()
	title, err := t.chooseSheet(book, name)
	if err != nil || title == "" {
		return err
	}
	rows, err := newSheetRows(book, title)
	if err != nil {
		return err
	}
	defer rows.close()
	s, g, p := t.newSheet(name, "row"), &grid{short: true}, new(page)
	for ; s.lines < t.input.SkipRows; s.lines++ {
		if _, ok := rows.next(); !ok {
			break
		}
	}
	var ahead [][]string
	fill := func() {
		for len(ahead) < 200 {
			cells, ok := rows.next()
			if !ok {
				return
			}
			ahead = append(ahead, cells)
		}
	}
	fill()
	taken, err := g.findHeader(t, name, ahead)
	if err != nil {
		return errors.Join(rows.err, err)
	}
	for _, cells := range ahead[taken:] {
		for len(g.header) < len(cells) && t.input.Columns == nil {
			g.header = append(g.header, "")
		}
	}
	s.lines, ahead = s.lines+taken, ahead[taken:]
	for g.prepare(p); len(ahead) > 0 && err == nil; fill() {
		last := !slices.ContainsFunc(ahead[1:], func(cells []string) bool { return filled(cells) > 0 })
		if !g.skipsComment(p, ahead[0]) {
			if err := g.addRow(p, ahead[0], last); err != nil {
				return fmt.Errorf("%s: %w", s.at(p.lines), err)
			}
		}
		if ahead, p.lines = ahead[1:], p.lines+1; p.rows == pageRows {
			err = errors.Join(s.flush(p), ctx.Err())
		}
	}
	err = errors.Join(err, rows.err, s.flush(p))
	s.finish()
	return err
}

// chooseSheet takes the named sheet, or else the only one with a table, or else the only one with the ID column.
func (t *Table) chooseSheet(book *excelize.File, file string) (string, error) {
	var used, named []string
	for _, title := range book.GetSheetList() {
		if strings.EqualFold(title, t.input.Sheet) {
			return title, nil
		}
		rows, err := newSheetRows(book, title)
		if visible, _ := book.GetSheetVisible(title); err != nil || !visible {
			continue
		}
		var first [][]string
		for cells, ok := rows.next(); ok && len(first) < 200; cells, ok = rows.next() {
			first = append(first, cells)
		}
		if rows.close(); rows.err != nil {
			return "", rows.err
		}
		if _, lines, _ := commonWidth(first); lines > 0 {
			if used = append(used, title); t.namedHeader(first) >= 0 {
				named = append(named, title)
			}
		}
	}
	switch {
	case t.input.Sheet != "":
		return "", fmt.Errorf("there is no sheet %q; there are %s", t.input.Sheet, some(book.GetSheetList()))
	case len(used) <= 1:
		return strings.Join(used, ""), nil
	case len(named) == 1:
		t.note("%s: read the sheet %s, the only one with the ID column", file, named[0])
		return named[0], nil
	}
	return "", fmt.Errorf("which sheet? Choose with --sheet among %s", some(used))
}
