package loader

import (
	"encoding/json"
	"slices"
	"strings"

	"profiled/column"
	"profiled/internal/bits"
)

// splitLists turns cells into lists if the user gave a separator that some have, or if all are in brackets, as JSON,
// Python and DuckDB write lists. A column that is known to be a list may have PostgreSQL's braces, or single values.
func (in *inference) splitLists(known bool) {
	cells, separator := in.cells, in.field.listSeparator
	bracketed, separated, others := false, in.field.listed, false
	for i := range cells.Labels.Len() {
		text := cells.Labels.At(i)
		switch {
		case enclosed(text, known):
			bracketed = true
		case separator != "" && (separated || strings.Contains(text, separator)):
			separated = true
		case text != "" && text != `\N` && !blank(text) && !slices.Contains(in.field.nulls, text):
			if others = true; separator == "" && !known {
				return
			}
		}
	}
	if !separated && (!bracketed || others && !known) || !known && !separated && in.want == column.String {
		return
	}
	var items column.Texts
	var parts []string
	ends, keys := make([]uint32, cells.Labels.Len()+1), []uint32(nil)
	bare := false
	for i := range cells.Labels.Len() {
		switch text := cells.Labels.At(i); {
		case enclosed(text, known):
			var unquoted bool
			parts, unquoted = splitBracketed(parts[:0], text[1:len(text)-1])
			bare = bare || unquoted
		case separator != "":
			parts, bare = parts[:0], true
			for item := range strings.SplitSeq(text, separator) {
				if item = strings.TrimSpace(item); item != "" {
					parts = append(parts, item)
				}
			}
		case blank(text) || slices.Contains(in.field.nulls, text):
			parts = parts[:0]
		default:
			parts, bare = append(parts[:0], text), true
		}
		keys = bits.Reserve(keys, len(parts))
		for _, part := range parts {
			keys = append(keys, uint32(items.Intern(part)))
		}
		ends[i+1] = uint32(len(keys))
	}
	total := 0
	for _, label := range cells.Keys {
		total += int(ends[label+1] - ends[label])
	}
	rows, values := bits.Reserve([]uint32{}, total), bits.Reserve([]int64{}, total)
	for i, label := range cells.Keys {
		for _, key := range keys[ends[label]:ends[label+1]] {
			rows, values = append(rows, cells.Row(i)), append(values, int64(key))
		}
	}
	*cells = column.Cells{Type: column.Type{Kind: column.String, List: true}, Rows: rows, Keys: values, Labels: items}
	in.bare = bare
}

func enclosed(text string, braces bool) bool {
	last := len(text) - 1
	return last > 0 && (text[0] == '[' && text[last] == ']' && text[1] != '[' && text[1] != '{' || braces && text[0] == '{' && text[last] == '}')
}

// splitBracketed appends the items of a list, and reports whether any had no quotes.
func splitBracketed(items []string, text string) (_ []string, unquoted bool) {
	for text = strings.TrimLeft(text, " ,"); text != ""; text = strings.TrimLeft(text, " ,\n") {
		end := 1
		if quote := text[0]; quote == '"' || quote == '\'' {
			for ; end < len(text) && text[end] != quote; end++ {
				end += int(bits.Bit(text[end] == '\\'))
			}
			if end < len(text) {
				items, text = append(items, unescape(text[:end+1])), text[end+1:]
				continue
			}
		}
		var item string
		item, text, _ = strings.Cut(text, ",")
		if item = strings.TrimSpace(item); item != "null" && item != "NULL" && item != "None" {
			items, unquoted = append(items, item), true
		}
	}
	return items, unquoted
}

func unescape(quoted string) string {
	text := quoted[1 : len(quoted)-1]
	if strings.Contains(text, `\`) && json.Unmarshal([]byte(quoted), &text) != nil {
		return strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`).Replace(text)
	}
	return text
}
