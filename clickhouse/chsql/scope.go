package chsql

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"profiled/column"
	"profiled/expr"
)

// Scope says what the names in expressions stand for. The scopes of one statement share its Params.
type Scope struct {
	*Params
	Zone *time.Location
	// ID is the SQL of the user's ID as text, which split needs.
	ID string
	// Column finds a field, whether it is stored or derived.
	Column func(*expr.Field) (Column, error)
	// Users gives the SQL, never NULL, of a condition that is no test of values: a stored set, another generation or a
	// behavioural rule.
	Users func(expr.Cond) (string, error)

	err error
}

// Column is where a field's values are.
type Column struct {
	// SQL is a name, a call, or in parentheses. It must not name X1, X2 and so on, which are this package's variables.
	SQL string
	// Stored is its ClickHouse type, if that is known to be narrower than Type says: Nullable(UInt8), or
	// LowCardinality(String). The SQL is then simpler.
	Stored string
}

// Where is a condition for a place where NULL counts as false, such as WHERE or countIf.
func (s *Scope) Where(cond expr.Cond) (string, error) {
	sql := s.cond(cond).operand()
	return sql, s.err
}

// Cond is a condition that is 0 or 1 for every row.
func (s *Scope) Cond(cond expr.Cond) (string, error) {
	sql := s.cond(cond).certain().operand()
	return sql, s.err
}

// Scalar is a value. A field is its column as that is stored; anything else has the type's Element, or that Nullable.
func (s *Scope) Scalar(scalar expr.Scalar) (string, error) {
	v := s.scalar(scalar)
	if _, stored := scalar.(*expr.Field); !stored {
		if v = s.typed(s.withoutNaN(v), scalar.Type()); scalar.Type().Kind == column.Float {
			v = v.with("(%s + 0)", v) // -0 becomes 0
		}
	}
	return v.sql, s.err
}

// value is SQL that can be an operand as it is, and what is known of its results.
type value struct {
	sql string
	span
	traits
}

// traits are what a calculation inherits from its operands.
type traits struct {
	null bool
	// nan says that a float may be NaN, which then stands for a missing value.
	nan    bool
	throws bool
}

func (t traits) or(other traits) traits {
	return traits{t.null || other.null, t.nan || other.nan, t.throws || other.throws}
}

func (v value) String() string { return v.sql }

// with is other SQL with the same span. It has the traits of v and of all the values in it.
func (v value) with(format string, args ...any) value {
	for _, arg := range args {
		if operand, ok := arg.(value); ok {
			v.traits = v.or(operand.traits)
		}
	}
	v.sql = fmt.Sprintf(format, args...)
	return v
}

func (v value) in(s span) value {
	v.span = s
	return v
}

func (s *Scope) variable() string {
	s.variables++
	return fmt.Sprint("X", s.variables)
}

// let lets a formula use a value several times. A short one is repeated, and ClickHouse still computes it once. A long
// one becomes the argument of a lambda, or nested formulas would grow exponentially.
func (s *Scope) let(v value, formula func(value) value) value {
	if len(v.sql) <= 200 {
		return formula(v)
	}
	name := s.variable()
	result := formula(v.with("%s", name))
	return result.with("arrayMap(%s -> %s, [%s])[1]", name, result.sql, v.sql)
}

func (s *Scope) scalar(scalar expr.Scalar) value {
	t := scalar.Type()
	switch scalar := scalar.(type) {
	case *expr.Field:
		found, err := s.Column(scalar)
		s.err = cmp.Or(s.err, err)
		return stored(found, t)
	case *expr.Literal:
		return s.literal(scalar)
	case *expr.If:
		when, a, b := s.cond(scalar.When), s.typed(s.scalar(scalar.Then), t), s.typed(s.scalar(scalar.Else), t)
		a.throws = a.throws || when.throws
		return a.with("if(%s, %s, %s)", when.sql, a, b).in(a.join(b.span))
	case *expr.Coalesce:
		a, b := s.typed(s.withoutNaN(s.scalar(scalar.First)), t), s.typed(s.scalar(scalar.Second), t)
		v := a.with("ifNull(%s, %s)", a, b)
		if b.throws { // ifNull computes both for every row
			v = s.let(a, func(a value) value { return a.with("if(%s IS NULL, %s, %[1]s)", a, b) })
		}
		v.null = a.null && b.null
		return v.in(a.join(b.span))
	default:
		return s.call(scalar.(*expr.Call))
	}
}

func stored(c Column, t column.Type) value {
	typ := cmp.Or(c.Stored, Type(t))
	v := value{c.SQL, spanOf(t), traits{null: strings.Contains(typ, "Nullable")}}
	element := strings.TrimRight(typ[strings.LastIndexByte(typ, '(')+1:], ")")
	if narrow, ok := integerSpans[element]; ok && narrow.within(v.span) {
		v.span = narrow
	}
	return v
}

func (s *Scope) literal(l *expr.Literal) value {
	if l.Missing {
		return value{"CAST(NULL AS " + Type(l.T) + ")", between(0, 0), traits{null: true}}
	}
	v := value{sql: s.Value(l.T, l.Value), span: int64s}
	if integral(l.T) {
		v.span = spanning(l.T.Unscaled(l.Value))
	}
	return v
}

func integral(t column.Type) bool { return t.Kind != column.String && t.Kind != column.Float }

// typed gives an integer its type's Element, since ClickHouse has no common type for some pairs of others.
func (s *Scope) typed(v value, t column.Type) value {
	if !integral(t) {
		return v
	}
	return v.as(Element(t))
}

func (v value) as(integer string) value {
	if strings.HasPrefix(v.sql, "to"+integer+"(") {
		return v
	}
	return v.with("to%s(%s)", integer, v)
}

func (s *Scope) withoutNaN(v value) value {
	if v.nan {
		v = s.let(v, func(v value) value { return v.with("if(isNaN(%s), NULL, %[1]s)", v) })
		v.null, v.nan = true, false
	}
	return v
}

func (s *Scope) call(call *expr.Call) value {
	a, b := s.scalar(call.Args[0]), value{}
	if len(call.Args) == 2 {
		b = s.scalar(call.Args[1])
	}
	switch {
	case call.Args[0].Type().Kind.Time():
		return s.timeCall(call, a, b)
	case call.T.Kind == column.Float:
		return s.floatCall(call, a, b)
	}
	return s.check(call, s.exactCall(call, a, b), spanOf(call.T))
}
