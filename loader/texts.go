package loader

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"profiled/column"
)

// tidy removes the differences that nobody sees: spaces around a text, no-break spaces in it, and accents that are
// stored apart from their letters.
func tidy(text string) string { return strings.TrimSpace(compose(text)) }

func compose(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return norm.NFC.String(strings.ReplaceAll(text, "\u00a0", " "))
		}
	}
	return text
}

// blanks stand for a missing value in a column that is not text.
var blanks = []string{
	"NA", "N/A", "n/a", "na", "NULL", "null", "Null", "NaN", "nan", "NAN", "-nan", "None", "NaT", "<NA>", "-", "—", "0000-00-00", "0000-00-00 00:00:00",
	"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!",
}

func blank(text string) bool { return text != "" && (text[0]-'1' > 8) && slices.Contains(blanks, text) }

// texts are a column's labels, less those that stand for no value.
type texts struct {
	labels *column.Texts
	absent []bool
	// changed has the labels that tidying changed.
	changed map[int]string
}

func (t *texts) at(i int) string {
	if len(t.changed) > 0 {
		if text, ok := t.changed[i]; ok {
			return text
		}
	}
	return t.labels.At(i)
}

func (t *texts) all(yield func(int, string) bool) {
	for i, absent := range t.absent {
		if !absent && !yield(i, t.at(i)) {
			return
		}
	}
}

func (t *texts) first() string {
	for _, text := range t.all {
		return text
	}
	return ""
}
