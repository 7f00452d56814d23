// Package column defines the value types, the forms that values take in memory, and the column file: an immutable,
// memory-mapped file with a field's packed values and a roaring bitmap for each label.
//
// Every value has an int64 key, and keys sort as their values do. Files, indexes and kernels see only keys.
package column

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is what users know as a tag's type.
type Kind uint8

// The kinds, with what their keys are.
const (
	String    Kind = iota + 1 // the number of a label
	Int                       // the number
	Decimal                   // the number × 10^Scale
	Float                     // see FloatKey
	Bool                      // 0 or 1
	Date                      // days since 1970-01-01
	Timestamp                 // microseconds since 1970-01-01 00:00 UTC
)

var kindNames = []string{"unknown", "string", "int", "decimal", "float", "bool", "date", "timestamp"}

func (k Kind) String() string { return kindNames[k] }

// MarshalText implements encoding.TextMarshaler.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *Kind) UnmarshalText(text []byte) error {
	i := slices.Index(kindNames, string(text))
	if i < 1 {
		return fmt.Errorf("%q is not a type; the types are %s", text, strings.Join(kindNames[1:], ", "))
	}
	*k = Kind(i)
	return nil
}

// Exact reports whether the kind is a number that is never rounded.
func (k Kind) Exact() bool { return k == Int || k == Decimal }

// Number reports whether the kind takes part in arithmetic.
func (k Kind) Number() bool { return k.Exact() || k == Float }

// Time reports whether the kind is a date or a timestamp.
func (k Kind) Time() bool { return k == Date || k == Timestamp }

// Type is a kind, and how its values are held.
type Type struct {
	Kind Kind `json:"kind"`
	List bool `json:"list,omitempty"`
	// Scale is a decimal's number of digits after the point.
	Scale int `json:"scale,omitempty"`
	// Single marks floats that came with 32 bits. They print, and are compared with literals, at that precision.
	Single bool `json:"single,omitempty"`
	// Wide marks exact numbers that do not all fit an int64. Like text they are labels: see WideLabel.
	Wide bool `json:"wide,omitempty"`
}

// Labelled reports whether keys are numbers of labels rather than values.
func (t Type) Labelled() bool { return t.Kind == String || t.Wide }

// Element is the type of one value.
func (t Type) Element() Type {
	t.List = false
	return t
}

func (t Type) String() string {
	if t.List {
		return "list of " + t.Kind.String()
	}
	return t.Kind.String()
}

// Join returns the narrowest type that holds the values of both, if there is one.
func Join(a, b Type) (Type, bool) {
	joined := Type{Kind: max(a.Kind, b.Kind), List: a.List || b.List}
	switch {
	case a.Kind.Exact() && b.Kind.Exact():
		joined.Scale, joined.Wide = max(a.Scale, b.Scale), a.Wide || b.Wide
	case a.Kind.Number() && b.Kind.Number():
		joined.Single = a.Single && b.Single
	case a.Kind != b.Kind && (!a.Kind.Time() || !b.Kind.Time()):
		return Type{}, false
	}
	return joined, true
}

// Field is a named column.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// Fold gives the form in which names are compared: they ignore case.
func Fold(name string) string { return strings.ToLower(name) }
