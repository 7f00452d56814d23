package loader

import (
	"errors"
	"strconv"
	"strings"
)

// sample parses the first records, and gives the offset and the line before each, and after the last.
func (d *delimited) sample(text string) (records [][]string, ends, lines []int) {
	ends, lines = []int{0}, []int{0}
	for rest := text; rest != "" && len(records) < 200; {
		cells, next, n, err := d.record(rest, nil)
		if err != nil {
			break
		}
		records, rest = append(records, cells), next
		ends, lines = append(ends, len(text)-len(rest)), append(lines, lines[len(lines)-1]+n)
	}
	return records, ends, lines
}

// namedBonus outweighs any number of sampled lines: a cell is the ID's name only under the right delimiter.
const namedBonus = 1000

// chooseDelimiter takes the one under which most lines have the same number of cells.
func (t *Table) chooseDelimiter(sample string) (*delimited, error) {
	if given := t.input.Delimiter; given != "" {
		if unescaped, err := strconv.Unquote(`"` + given + `"`); err == nil {
			given = unescaped
		}
		if strings.ContainsAny(given, "\"\r\n") {
			return nil, errors.New("--delimiter cannot have a quote or a line end in it")
		}
		if given == "tab" {
			given = "\t"
		}
		return newDelimited(given), nil
	}
	if first, _ := cutLine(sample); len(first) == 5 && strings.HasPrefix(first, "sep=") {
		return newDelimited(first[4:]), nil
	}
	best, bestLines, bestWidth := newDelimited(""), 0, 0
	for _, delimiter := range []string{"\t", "\x01", ";", ",", "|", " "} {
		d := newDelimited(delimiter)
		records, _, _ := d.sample(sample)
		width, lines, all := commonWidth(records)
		if delimiter == " " && (width < 2 || lines <= bestLines%namedBonus) {
			continue // the spaces are within cells, as in "User Name,City"
		} else if named := t.namedHeader(records); named >= 0 && len(records[named]) > 1 {
			width, lines = len(records[named]), lines+namedBonus
		} else if width < 2 || delimiter == " " && (bestLines > 0 || lines <= all*3/4) || len(t.input.Columns) == 1 {
			continue
		}
		if lines > bestLines || lines == bestLines && width > bestWidth && best.delimiter != ";" && best.delimiter != "\t" {
			best, bestLines, bestWidth = d, lines, width
		}
	}
	if alone, _, _ := newDelimited("").sample(sample); bestLines < namedBonus && t.namedHeader(alone) >= 0 {
		return newDelimited(""), nil
	}
	return best, nil
}
