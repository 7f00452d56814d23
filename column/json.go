package column

import (
	"encoding/json"
	"math"
)

// AppendJSON appends a value as JSON. Numbers keep all their digits; times and infinities are strings.
func (t Type) AppendJSON(dst []byte, v Value, clock *Clock) []byte {
	switch {
	case t.Kind == String:
		return AppendJSONString(dst, v.Label)
	case t.Kind.Time(), t.Kind == Float && math.IsInf(KeyFloat(v.Key), 0):
		return append(t.AppendText(append(dst, '"'), v, clock), '"')
	default:
		return t.AppendText(dst, v, clock)
	}
}

// AppendJSONString appends valid UTF-8 text as a JSON string.
func AppendJSONString(dst []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(text) // a string always encodes
			return append(dst, quoted...)
		}
	}
	return append(append(append(dst, '"'), text...), '"')
}
