package loader

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"profiled/column"
)

// delimited is CSV and its kin. It is not encoding/csv because a delimiter can be any text or a run of spaces, lines
// can end in CR, and spaces are trimmed only outside quotes.
type delimited struct {
	// delimiter is " " for cells that are aligned with spaces, and "" for one cell a line.
	delimiter string
	stops     [256]bool
	grid
}

func newDelimited(delimiter string) *delimited {
	d := &delimited{delimiter: delimiter}
	if d.stops['\n'], d.stops['\r'] = true, true; delimiter != "" {
		d.stops[delimiter[0]] = true
	}
	return d
}

func (t *Table) openDelimited(ctx context.Context, s *sheet, in *bufio.Reader, sample string, whole bool) error {
	if first, _ := cutLine(sample); strings.Contains(first, "\x00") {
		return errors.New("this is not a format that profiled reads: Parquet, CSV, JSON Lines or xlsx (for UTF-16 text use --encoding utf-16le)")
	}
	if !whole {
		sample = sample[:max(lastLineEnd(sample), len(sample)/2)]
	}
	d, err := t.chooseDelimiter(sample)
	if err != nil {
		return err
	}
	records, ends, lines := d.sample(sample)
	taken, err := d.findHeader(t, s.file, records)
	if textErr := t.checkText(sample[:ends[min(max(taken, 1), len(ends)-1)]]); textErr != nil {
		return s.explain(textErr)
	} else if err != nil {
		return err
	}
	d.semicolons, s.lines = d.delimiter == ";", s.lines+lines[taken]
	if _, err := in.Discard(ends[taken]); err != nil {
		return err
	}
	return s.parseAll(ctx, in, d)
}

func (d *delimited) end(text string) int {
	end := 0
	for at := 0; ; {
		quote := strings.IndexByte(text[at:], '"')
		if quote < 0 {
			if n := lastLineEnd(text[at:]); n > 0 {
				end = at + n
			}
			return end
		}
		quote += at
		if n := strings.LastIndexByte(text[at:quote], '\n'); n >= 0 {
			end = at + n + 1
		} else if n := strings.LastIndexByte(text[at:quote], '\r'); n >= 0 {
			end = at + n + 1
		}
		// As in record, a quote opens only at the start of a cell.
		before := strings.TrimRight(text[:quote], " ")
		if at = quote + 1; len(before) == end || d.delimiter != "" && (strings.HasSuffix(before, d.delimiter) || strings.HasSuffix(text[:quote], d.delimiter)) {
			n, _ := d.closingQuote(text[at:])
			if n < 0 {
				return end
			}
			at += n + 1
		}
	}
}

// closingQuote finds the first quote that is not doubled. If that is a \" in the middle of the cell, the cell has
// backslashes for escapes, as Spark writes them.
func (d *delimited) closingQuote(text string) (at int, backslashes bool) {
	for ; ; at += 2 {
		n := strings.IndexByte(text[at:], '"')
		if at += n; n < 0 {
			return -1, false
		} else if at+1 == len(text) || text[at+1] != '"' {
			break
		}
	}
	if at == 0 || text[at-1] != '\\' || at+1 == len(text) || d.stops[text[at+1]] {
		return at, false
	}
	if after := strings.TrimLeft(text[at+1:], " "); after != "" && d.stops[after[0]] {
		return at, false
	}
	for at = 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			return at, true
		case '\\':
			at++
		}
	}
	return -1, false
}

var unescapeQuotes = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

// record parses the first record of text, and counts its lines.
func (d *delimited) record(text string, cells []string) (_ []string, rest string, lines int, err error) {
	at := 0
	for lines = 1; ; at += len(d.delimiter) {
		for at < len(text) && text[at] == ' ' && (d.delimiter == " " || !d.stops[' ']) {
			at++
		}
		start, cell := at, ""
		quoted := at < len(text) && text[at] == '"'
		if quoted {
			n, backslashes := d.closingQuote(text[at+1:])
			if n < 0 {
				return nil, "", 0, errors.New("a quote is never closed; the file may be cut off")
			}
			if cell = text[at+1:][:n]; backslashes {
				cell = unescapeQuotes.Replace(cell)
			} else if strings.IndexByte(cell, '"') >= 0 {
				cell = strings.ReplaceAll(cell, `""`, `"`)
			}
			lines, at = lines+strings.Count(cell, "\n"), at+n+2
			start = at
		}
		for at < len(text) && (!d.stops[text[at]] || len(d.delimiter) > 1 && text[at] > '\r' && !strings.HasPrefix(text[at:], d.delimiter)) {
			at++
		}
		end := at
		for end > start && text[end-1] == ' ' {
			end--
		}
		switch {
		case !quoted:
			cell = text[start:end]
		case end > start && lines > 1:
			return nil, "", 0, errors.New("a quote opens here and closes only in the middle of a later line; double the quotes inside a cell")
		case end > start: // "Best" buyer
			cell = `"` + cell + `"` + text[start:end]
		}
		ended := at == len(text) || text[at] == '\n' || text[at] == '\r'
		if !ended || cell != "" || quoted || d.delimiter != " " {
			cells = append(cells, cell)
		}
		if ended {
			if strings.HasPrefix(text[at:], "\r\n") {
				at++
			}
			return cells, text[min(at+1, len(text)):], lines, nil
		}
	}
}

func (d *delimited) parse(p *page, block string, last bool) (err error) {
	d.prepare(p)
	var cells []string
	for block != "" {
		var lines int
		quoted := block[0] == '"'
		if cells, block, lines, err = d.record(block, cells[:0]); err == nil && (quoted || !d.skipsComment(p, cells)) {
			for i, cell := range cells {
				if cell != "" && cell[0] == '\'' && column.LooksLikeFormula(cell) {
					cells[i] = cell[1:]
				}
			}
			err = d.addRow(p, cells, last && len(block) < 4096 && strings.Trim(block, "\r\n\t ,;|`") == "")
		}
		if err != nil {
			if d.delimiter != "" && errors.Is(err, errRagged) {
				err = fmt.Errorf("%w; if %q is not the delimiter, use --delimiter", err, d.delimiter)
			}
			return lineError{p.lines, err}
		}
		p.lines += lines
	}
	return nil
}
