package chsql

import (
	"cmp"
	"fmt"
	"math/big"
	"strings"

	"profiled/column"
	"profiled/expr"
)

// test is a condition's SQL. Where it is NULL the condition is false.
type test struct {
	sql string
	traits
	// compound says that it needs parentheses to be an operand of AND or OR.
	compound bool
}

// testing is a comparison or a call, with the traits of the value that it is about.
func testing(v value, format string, args ...any) test {
	v = v.with(format, args...)
	return test{sql: v.sql, traits: v.traits}
}

func (t test) operand() string {
	if t.compound {
		return "(" + t.sql + ")"
	}
	return t.sql
}

func (t test) certain() test {
	if t.null {
		t.sql, t.null, t.compound = "ifNull("+t.sql+", 0)", false, false
	}
	return t
}

// opposite is still NULL where the test is.
func (t test) opposite() test {
	t.sql, t.compound = "NOT ("+t.sql+")", false
	return t
}

func connect(operator string, terms []test) test {
	if len(terms) == 0 {
		return test{sql: fmt.Sprint(operator == "AND")}
	} else if len(terms) == 1 {
		return terms[0]
	}
	all, operands := test{compound: true}, make([]string, len(terms))
	for i, term := range terms {
		all.traits, operands[i] = all.or(term.traits), term.operand()
	}
	all.sql = strings.Join(operands, " "+operator+" ")
	return all
}

func (s *Scope) conds(conds []expr.Cond) (terms []test) {
	for _, cond := range conds {
		terms = append(terms, s.cond(cond))
	}
	return terms
}

func (s *Scope) cond(cond expr.Cond) test {
	switch cond := cond.(type) {
	case expr.Const:
		return test{sql: fmt.Sprint(cond)}
	case *expr.And:
		terms := s.conds(cond.All)
		for _, term := range s.conds(cond.Except) {
			terms = append(terms, term.certain().opposite())
		}
		return connect("AND", terms)
	case *expr.Or:
		return connect("OR", s.conds(cond.Terms))
	case *expr.Xor:
		var odd test
		var operands []string
		for _, term := range s.conds(cond.Terms) {
			odd.throws, operands = odd.throws || term.throws, append(operands, term.certain().sql)
		}
		odd.sql = joined("xor", operands)
		return odd
	case *expr.In:
		return s.in(cond)
	case *expr.Like:
		pattern := s.Text(likePattern(cond.Pattern.Text))
		return s.anyElement(s.scalar(cond.Operand), cond.Operand.Type(), func(v value) test { return testing(v, "%s LIKE %s", v, pattern) })
	case *expr.Compare:
		return s.compare(cond)
	case *expr.Arm:
		return s.arm(cond)
	}
	sql, err := s.Users(cond)
	s.err = cmp.Or(s.err, err)
	return test{sql: sql, compound: true}
}

// anyElement applies a test to a single value, or to the elements of a list.
func (s *Scope) anyElement(v value, t column.Type, passes func(value) test) test {
	if !t.List {
		return passes(v)
	}
	name := s.variable()
	element := passes(value{sql: name, span: v.span}).certain()
	return test{sql: fmt.Sprintf("arrayExists(%s -> %s, %s)", name, element.sql, v), traits: element.traits}
}

// likePattern drops the backslashes that ClickHouse would take literally, and doubles one at the end.
func likePattern(pattern string) string {
	var b strings.Builder
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '\\' {
			if i = min(i+1, len(pattern)-1); strings.IndexByte(`%_\`, pattern[i]) >= 0 {
				b.WriteByte('\\')
			}
		}
		b.WriteByte(pattern[i])
	}
	return b.String()
}

var operators = map[expr.Op]string{
	expr.OpEqual: "=", expr.OpUnequal: "!=", expr.OpLess: "<", expr.OpAtMost: "<=", expr.OpGreater: ">", expr.OpAtLeast: ">=",
}

func (s *Scope) compare(cond *expr.Compare) test {
	lt, rt := cond.Left.Type(), cond.Right.Type()
	right := s.beside(s.scalar(cond.Right), rt, lt)
	return s.anyElement(s.scalar(cond.Left), lt, func(left value) test {
		if left = s.beside(left, lt, rt); cond.Op == expr.OpUnequal { // NaN is unequal to everything
			left, right = s.withoutNaN(left), s.withoutNaN(right)
		}
		return testing(left, "%s %s %s", left, operators[cond.Op], right)
	})
}

// beside prepares a value to be compared with one of another type. ClickHouse compares integers and floats exactly.
func (s *Scope) beside(v value, t, other column.Type) value {
	switch {
	case t.Scale > 0 && other.Kind == column.Float:
		return nearestFloat(v, t.Scale)
	case t.Kind.Exact() && t.Scale < other.Scale:
		return scaled(v, other.Scale-t.Scale)
	}
	return v
}

// Draw is the SQL of expr.Draw for the user, by which samples and splits choose.
func (s *Scope) Draw(seed uint64) string {
	return fmt.Sprintf("intHash64(bitXor(xxh3(%s), %s))", s.ID, s.bind("UInt64", fmt.Sprint(seed)))
}

func (s *Scope) arm(arm *expr.Arm) test {
	// firstOf is the least draw that falls in a slot.
	firstOf := func(slot int) string {
		n := new(big.Int).Lsh(big.NewInt(int64(slot)), 64)
		return s.integer(n.Div(n.Add(n, big.NewInt(expr.ArmSlots-1)), big.NewInt(expr.ArmSlots)))
	}
	draw := s.Draw(arm.DrawSeed())
	return connect("AND", []test{{sql: draw + " >= " + firstOf(arm.From)}, {sql: draw + " < " + firstOf(arm.To)}})
}
