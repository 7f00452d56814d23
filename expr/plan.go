package expr

import (
	"slices"

	"profiled/column"
)

// Cond is a checked condition. It is true or false for every row: a test of a missing value is false.
type Cond interface{ cond() }

type (
	// Const holds for everyone or for nobody.
	Const bool
	// And holds when all of All and none of Except do. NOT is an And with nothing in All.
	And struct{ All, Except []Cond }
	// Or holds when any of its terms does.
	Or struct{ Terms []Cond }
	// Xor holds when an odd number of its terms do.
	Xor struct{ Terms []Cond }
	// In holds when the operand, or any element of it, is in a range. Every comparison with constants is one.
	In struct {
		Operand Scalar
		Ranges  Ranges
	}
	// Like holds when the operand, or any element of it, matches.
	Like struct {
		Operand Scalar
		Pattern *Pattern
	}
	// Compare relates two values that both vary. They are numbers, or of one kind. Only Left may be a list, and then
	// any element can satisfy it.
	Compare struct {
		Op          Op
		Left, Right Scalar
	}
)

func (Const) cond()    {}
func (*And) cond()     {}
func (*Or) cond()      {}
func (*Xor) cond()     {}
func (*In) cond()      {}
func (*Like) cond()    {}
func (*Compare) cond() {}

// Scalar is a checked expression with a value, or none, for each row. Only a Field can be a list.
type Scalar interface{ Type() column.Type }

type (
	// Field is a column's value.
	Field struct {
		Of column.Field
		// Derived, if set, says how to work it out, since it is not stored.
		Derived any
	}
	// Literal is a constant.
	Literal struct {
		T       column.Type
		Value   column.Value
		Missing bool
	}
	// If is Then where When holds, and Else elsewhere. Both have its type.
	If struct {
		T          column.Type
		When       Cond
		Then, Else Scalar
	}
	// Coalesce is First, or Second where that is missing. Both have its type.
	Coalesce struct {
		T             column.Type
		First, Second Scalar
	}
)

// Type implements Scalar.
func (f *Field) Type() column.Type { return f.Of.Type }

// Type implements Scalar.
func (l *Literal) Type() column.Type { return l.T }

// Type implements Scalar.
func (i *If) Type() column.Type { return i.T }

// Type implements Scalar.
func (c *Coalesce) Type() column.Type { return c.T }

// Present holds where a value is not missing.
func Present(s Scalar) Cond { return in(s, Ranges{{Low: lowest(s.Type()), High: Bound{Past: true}}}) }

func in(s Scalar, ranges Ranges) Cond {
	if literal, ok := s.(*Literal); ok {
		return Const(!literal.Missing && ranges.Contain(literal.Value))
	}
	// Exact arithmetic must run even then: the constant may be out of the type's range just as the true result is.
	if _, stored := s.(*Field); len(ranges) == 0 && (stored || !s.Type().Kind.Exact()) {
		return Const(false)
	}
	return &In{s, ranges}
}

// Not is the complement of a condition.
func Not(c Cond) Cond {
	switch c := c.(type) {
	case Const:
		return !c
	case *And:
		if len(c.All) == 0 {
			return AnyOf(c.Except...)
		}
	case *Or:
		return &And{Except: c.Terms}
	}
	return &And{Except: []Cond{c}}
}

// AllOf is the intersection of conditions. Ranges of one tag are merged, so that its index is read once.
func AllOf(terms ...Cond) Cond {
	and := new(And)
	for _, term := range terms {
		switch term := term.(type) {
		case Const:
			if !term {
				return term
			}
		case *And:
			and.All, and.Except = append(and.All, term.All...), append(and.Except, term.Except...)
		default:
			and.All = append(and.All, term)
		}
	}
	and.All, and.Except = mergeRanges(and.All, false), mergeRanges(and.Except, true)
	switch {
	case slices.Contains(and.All, Cond(Const(false))):
		return Const(false)
	case len(and.Except) > 0 || len(and.All) > 1:
		return and
	case len(and.All) == 1:
		return and.All[0]
	}
	return Const(true)
}

// AnyOf is the union of conditions.
func AnyOf(terms ...Cond) Cond {
	var flat []Cond
	for _, term := range terms {
		switch term := term.(type) {
		case Const:
			if term {
				return term
			}
		case *Or:
			flat = append(flat, term.Terms...)
		default:
			flat = append(flat, term)
		}
	}
	switch flat = mergeRanges(flat, true); len(flat) {
	case 0:
		return Const(false)
	case 1:
		return flat[0]
	}
	return &Or{flat}
}

// mergeRanges unites or intersects the In tests of each field. Two tests of a list may be met by different elements,
// so those do not intersect.
func mergeRanges(terms []Cond, unite bool) (merged []Cond) {
	tests, places := map[string][]Ranges{}, map[string]int{}
	for _, term := range terms {
		if test, ok := term.(*In); ok {
			if field, ok := test.Operand.(*Field); ok && (unite || !field.Type().List) {
				name := field.Of.Name
				if tests[name] = append(tests[name], test.Ranges); len(tests[name]) > 1 {
					continue
				}
				places[name] = len(merged)
			}
		}
		merged = append(merged, term)
	}
	for name, sets := range tests {
		if len(sets) == 1 {
			continue
		}
		ranges := sets[0]
		if unite {
			ranges = slices.Concat(sets...).normal()
		} else {
			for _, other := range sets[1:] {
				ranges = ranges.intersect(other)
			}
		}
		merged[places[name]] = in(merged[places[name]].(*In).Operand, ranges)
	}
	return merged
}

// FieldsOf lists the fields that a scalar's value is taken or calculated from.
func FieldsOf(s Scalar) (fields []column.Field) {
	var parts []Scalar
	switch s := s.(type) {
	case *Field:
		return []column.Field{s.Of}
	case *If:
		parts = []Scalar{s.Then, s.Else}
	case *Coalesce:
		parts = []Scalar{s.First, s.Second}
	case *Call:
		parts = s.Args
	}
	for _, part := range parts {
		fields = append(fields, FieldsOf(part)...)
	}
	return fields
}
