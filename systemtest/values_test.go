package systemtest

import (
	"encoding/json"
	"slices"
	"testing"

	"profiled/internal/model"
)

// valueOf reads one JSON value of a kind. Null and nothing are missing.
func valueOf(t *testing.T, kind model.Kind, raw json.RawMessage) model.Value {
	text := string(raw)
	if text == "" || text == "null" {
		return nil
	}
	if text[0] == '"' {
		check(t, json.Unmarshal(raw, &text))
	}
	value, err := kind.Parse(text)
	check(t, err)
	return value
}

// cellOf reads a user's JSON for a tag.
func cellOf(t *testing.T, tag *model.Tag, raw json.RawMessage) (cell []model.Value) {
	items := []json.RawMessage{raw}
	if tag.List && len(raw) > 0 {
		items = nil
		check(t, json.Unmarshal(raw, &items))
	}
	for _, item := range items {
		if value := valueOf(t, tag.Kind, item); value != nil {
			cell = append(cell, value)
		}
	}
	return cell
}

func same(a, b model.Value) bool {
	return (a == nil) == (b == nil) && (a == nil || model.Compare(a, b) == 0)
}

func sameCell(a, b []model.Value) bool { return slices.EqualFunc(a, b, same) }
