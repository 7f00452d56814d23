package export

import (
	"io"
	"strings"

	"profiled/column"
	"profiled/internal/bits"
)

// newCSV writes RFC 4180 with a header. A missing value is an empty cell, and a list is a JSON array.
func newCSV(out io.Writer, layout Layout) Writer {
	header := []byte(layout.idName())
	for _, field := range layout.Columns {
		header = appendCSVText(append(header, ','), field.Name)
	}
	return &lines{out, layout, append(header, '\n'), printCSV}
}

func printCSV(dst []byte, batch *column.Batch, clock *column.Clock) ([]byte, error) {
	var list []byte
	for user := range batch.Len() {
		if batch.IDs.Type.Kind == column.Int {
			dst = column.AppendInt(dst, batch.IDs.Keys[user])
		} else {
			dst = appendCSVText(dst, batch.IDs.Labels[user])
		}
		for i := range batch.Columns {
			v := &batch.Columns[i]
			dst = append(dst, ',')
			switch from, to := v.Span(user); {
			case from == to:
			case v.Type.List:
				list = v.AppendJSON(list[:0], user, clock)
				dst = appendCSVText(dst, bits.Text(list))
			case v.Type.Kind == column.String:
				dst = appendCSVText(dst, v.Labels[from])
			default:
				dst = v.Type.AppendText(dst, v.Value(from), clock)
			}
		}
		dst = append(dst, '\n')
	}
	return dst, nil
}

// quotedBytes need quotes around them. Beyond the comma they are what readers, ours too, may take for a separator.
var quotedBytes = [256]bool{',': true, '"': true, '\n': true, '\r': true, ';': true, '\t': true, '|': true}

// asText keeps a spreadsheet from running a cell.
func asText(text string) string {
	if column.LooksLikeFormula(text) {
		return "'" + text
	}
	return text
}

func appendCSVText(dst []byte, text string) []byte {
	text = asText(text)
	// Unquoted, these could pass for a missing value, for padding or for a comment.
	quote := text == "" || text[0] == ' ' || text[len(text)-1] == ' ' || text[0] == '#' || strings.HasPrefix(text, "//") || strings.HasPrefix(text, "```")
	for i := 0; i < len(text) && !quote; i++ {
		quote = quotedBytes[text[i]]
	}
	if !quote {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for i := range len(text) {
		if dst = append(dst, text[i]); text[i] == '"' {
			dst = append(dst, '"')
		}
	}
	return append(dst, '"')
}
