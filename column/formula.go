package column

import "strings"

// LooksLikeFormula reports whether a spreadsheet would run a cell with this text, now or once its leading apostrophes
// were taken off. CSV exports put one apostrophe before such text, and loads take one off.
func LooksLikeFormula(text string) bool {
	for text != "" && text[0] == '\'' {
		text = text[1:]
	}
	if text == "" || text[0] > '@' || strings.IndexByte("=+-@\t\r", text[0]) < 0 {
		return false
	}
	_, number := IntID(text)
	return !number
}
