package service

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"profiled/column"
	"profiled/expr"
	"profiled/wire"
)

func textOf(item wire.Value) (text string) {
	if item[0] != '"' {
		return string(item)
	} else if bytes.IndexByte(item, '\\') < 0 && utf8.Valid(item) {
		return string(item[1 : len(item)-1])
	}
	_ = json.Unmarshal(item, &text) // it has been through the decoder
	return text
}

// typeOf is the type that a value would give a new tag.
func typeOf(item wire.Value) column.Type {
	switch text := textOf(item); item[0] {
	case '"':
		if moment, ok := column.ParseMoment(text); ok && moment.HasTime {
			return column.Type{Kind: column.Timestamp}
		} else if ok && strings.Count(text, "-") == 2 {
			return column.Type{Kind: column.Date}
		}
		return column.Type{Kind: column.String}
	case 't', 'f':
		return column.Type{Kind: column.Bool}
	default:
		return numberType(text)
	}
}

func numberType(text string) column.Type {
	if _, whole := column.IntID(text); whole {
		return column.Type{Kind: column.Int}
	}
	if _, err := strconv.ParseUint(text, 10, 64); err == nil {
		return column.Type{Kind: column.Int, Wide: true}
	}
	if len(text) <= 12 && !strings.ContainsAny(text, "eE") && scaleOf(text) <= 8 {
		return column.Type{Kind: column.Decimal, Scale: scaleOf(text)}
	}
	return column.Type{Kind: column.Float}
}

// scaleOf is how many decimals a number needs.
func scaleOf(text string) (scale int) {
	if !strings.ContainsAny(text, "eE") {
		_, decimals, _ := strings.Cut(text, ".")
		return len(strings.TrimRight(decimals, "0 "))
	}
	if number, ok := column.ParseNumber(text); ok {
		scale, _ = number.FloatPrec()
	}
	return scale
}

// parse settles a tag's type and reads its values. A decimal gains the digits that they need, and a tag that only
// updates have made can widen as a load would widen it.
func (t *typing) parse(tag *tagChanges) error {
	existed := tag.Type.Kind != 0
	for _, item := range tag.items {
		if item == nil || tag.loaded && (tag.Type.Kind != column.Decimal || tag.Type.Wide) {
			continue
		}
		if tag.loaded {
			tag.Type.Scale = max(tag.Type.Scale, min(scaleOf(textOf(item)), column.MaxDigits))
			continue
		}
		own := typeOf(item)
		if joined, ok := column.Join(tag.Type, own); ok {
			tag.Type = joined
		} else if tag.Type.Kind == 0 || !existed && own.Kind == column.String && tag.Type.Kind.Time() {
			tag.Type.Kind, tag.Type.Scale = own.Kind, own.Scale
		}
	}
	if !existed && tag.Type.Kind == 0 {
		if _, err := t.snapshot.Schema().Find(tag.Name); len(tag.Ops) > 0 {
			return err
		}
	} else if !existed {
		t.created = append(t.created, tag.Name)
	}
	t.widen(tag)
	for i, item := range tag.items {
		ok := item == nil
		if !ok && item[0] != '{' && item[0] != '[' && len(item) <= column.MaxTextBytes {
			tag.Ops[i].Value, ok = tag.Type.Parse(textOf(item), t.clock)
		}
		if !ok {
			return fmt.Errorf("update %d: %.40s is not a value that %s, of type %s, can hold", tag.Ops[i].User+1, item, expr.QuoteName(tag.Name), tag.Type)
		}
	}
	return nil
}

// widen gives exact numbers the wide form if a value needs it, as a load would: a long decimal, or an unsigned integer.
func (t *typing) widen(tag *tagChanges) {
	if !tag.Type.Kind.Exact() || tag.Type.Wide {
		return
	}
	for _, item := range tag.items {
		if item == nil || len(item)+tag.Type.Scale <= column.MaxDigits {
			continue
		}
		_, fits := tag.Type.Parse(textOf(item), t.clock)
		if _, err := strconv.ParseUint(textOf(item), 10, 64); !fits && (err == nil || tag.Type.Kind == column.Decimal) {
			tag.Type.Wide = true
		}
	}
}
