package model

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Question is a random condition.
type Question struct {
	*Expr
	// MayOverflow says that it has arithmetic on extreme numbers, to which an overflow error is a right answer too.
	MayOverflow bool
}

// asker builds one question. Its literals come from the table's values, so that comparisons fall on and beside them.
type asker struct {
	*Generator
	on          *Evaluator
	mayOverflow bool
}

// Question makes up a condition on a population, with up to depth levels of logic.
func (g *Generator) Question(on *Evaluator, depth int) Question {
	a := &asker{Generator: g, on: on}
	e := a.condition(depth)
	return Question{e, a.mayOverflow}
}

func (a *asker) oneOf(choices ...string) string { return OneOf(a.Generator, choices...) }

func (a *asker) condition(depth int) *Expr {
	switch n := a.IntN(12); {
	case depth == 0 || n < 2:
		return a.test()
	case n == 2:
		return apply("NOT", a.condition(depth-1))
	case n == 3:
		return a.labels()
	default:
		return apply(a.oneOf("AND", "AND", "OR", "OR", "XOR", "ANDNOT"), a.condition(depth-1), a.condition(a.IntN(depth)))
	}
}

// labels is a conjunction of single labels that one user has, as a narrow campaign would be.
func (a *asker) labels() *Expr {
	e, row := literal(true), a.IntN(len(a.on.IDs))
	for range 6 {
		tag := OneOf(a.Generator, a.on.Tags...)
		if cell := tag.Cells[row]; len(cell) > 0 && (tag.Kind == String || tag.Kind == Int || tag.Kind == Date) {
			e = apply(a.oneOf("AND", "AND", "AND", "ANDNOT"), e, apply("=", reference(tag), literal(cell[0])))
		}
	}
	return e
}

func (a *asker) test() *Expr {
	tag := OneOf(a.Generator, a.on.Tags...)
	subject := reference(tag)
	if !tag.List && a.IntN(2) == 0 {
		subject = a.derive(tag)
	}
	single := tag.Kind == Float32 && subject.Op == "tag"
	operand := func() *Expr { return a.near(subject, tag, single) }
	if other := a.comparable(tag); other != nil && subject.Op == "tag" && a.IntN(5) == 0 {
		return a.relate(tag, other, operand)
	}
	switch n := a.IntN(12); {
	case n == 0:
		return apply(a.oneOf("IS NULL", "IS NOT NULL"), subject)
	case n < 5 && tag.Kind == Bool:
		return subject
	case n < 5 && tag.Kind == String:
		return apply(a.oneOf("LIKE", "LIKE", "NOT LIKE"), subject, literal(a.pattern(operand().Value.(string))))
	case n < 3:
		low, high := operand(), operand()
		if Compare(low.Value, high.Value) > 0 && a.IntN(10) > 0 {
			low, high = high, low
		}
		return apply(a.oneOf("BETWEEN", "BETWEEN", "NOT BETWEEN"), subject, low, high)
	case n < 6:
		e := apply(a.oneOf("IN", "NOT IN"), subject)
		for range OneOf(a.Generator, 1, 2, 3, 3, 5, 40) {
			e.Args = append(e.Args, operand())
		}
		return e
	case n < 8 && tag.List:
		return apply("HAS ALL", subject, operand(), operand())
	case n == 8 && !tag.List:
		return apply(a.comparison(), operand(), subject)
	default:
		return apply(a.comparison(), subject, operand())
	}
}

func (a *asker) comparison() string { return a.oneOf("=", "!=", "<>", "<", "<=", ">", ">=") }

// relate tests one tag against another.
func (a *asker) relate(tag, other *Tag, operand func() *Expr) *Expr {
	switch n := a.IntN(5); {
	case n == 0:
		return apply(a.oneOf("IN", "NOT IN"), reference(tag), reference(other), operand())
	case n == 1 && !tag.List:
		return apply(a.oneOf("BETWEEN", "NOT BETWEEN"), reference(tag), reference(other), operand())
	default:
		return apply(a.comparison(), reference(tag), reference(other))
	}
}

func (a *asker) comparable(tag *Tag) *Tag {
	return a.find(func(other *Tag) bool {
		if tag.Kind.number() && other.Kind.number() {
			// An extreme decimal may be whole, and is still compared with a float as its nearest one.
			return tag.Kind.exact() == other.Kind.exact() || tag.Digits < 38 && other.Digits < 38
		}
		return tag.Kind == other.Kind || tag.Kind >= Date && other.Kind >= Date && !tag.List
	})
}

// find picks a tag that is not a list, or returns nil.
func (a *asker) find(suits func(*Tag) bool) *Tag {
	tags := slices.DeleteFunc(slices.Clone(a.on.Tags), func(tag *Tag) bool { return tag.List || !suits(tag) })
	if len(tags) == 0 {
		return nil
	}
	return OneOf(a.Generator, tags...)
}

func (a *asker) pattern(text string) string {
	var pieces []string
	for _, r := range text {
		pieces = append(pieces, strings.NewReplacer("%", `\%`, "_", `\_`, `\`, `\\`).Replace(string(r)))
	}
	for range a.IntN(4) {
		from := a.IntN(len(pieces) + 1)
		if a.IntN(3) == 0 && from < len(pieces) {
			pieces[from] = "_"
		} else {
			pieces = slices.Replace(pieces, from*a.IntN(2), OneOf(a.Generator, len(pieces), from+a.IntN(len(pieces)-from+1)), "%")
		}
	}
	return strings.Join(pieces, "")
}

// near is a literal at or beside a value that the subject has, or far out of its range.
func (a *asker) near(subject *Expr, tag *Tag, single bool) *Expr {
	var value Value
	for try := 0; try < 500 && value == nil; try++ {
		value = a.on.value(subject, a.IntN(len(a.on.IDs)))
	}
	if value == nil {
		value = fallback(subject, tag)
	}
	switch v := value.(type) {
	case string:
		return literal(v + a.oneOf("", "", "", "", "!"))
	case float64:
		return floatLiteral(v, single)
	case *big.Rat:
		delta, _ := new(big.Rat).SetString(a.oneOf("0", "0", "0", "0", "0", "0", "1", "-1", "0.5", "-0.001", "1e19", "-1e40"))
		e := literal(delta.Add(delta, v))
		if a.IntN(10) == 0 {
			e.Text = "'" + e.Text + "'"
		}
		return e
	case Day:
		return OneOf(a.Generator, literal(v), literal(v), literal(v), literal(a.moment()), a.relative())
	case time.Time:
		wall := &Expr{Op: "literal", Text: v.Format("'2006-01-02 15:04:05.999999'"), Value: momentAt(wallOf(v), v.Location())}
		return OneOf(a.Generator, literal(v), wall, literal(dayOf(v)), a.relative())
	}
	return literal(value)
}

// fallback is a value for a subject that seems to have none.
func fallback(subject *Expr, tag *Tag) Value {
	switch {
	case tag.Kind.number() || slices.Contains([]string{"year", "month", "day", "date_diff"}, subject.Op):
		return Number(1)
	case tag.Kind == String:
		return "none"
	case tag.Kind == Bool:
		return true
	}
	return Day(20_000)
}

// relative is a time such as now() - INTERVAL 30 DAY.
func (a *asker) relative() *Expr {
	e := a.shifted(apply(a.oneOf("now", "today")))
	e.Value = a.on.value(e, 0)
	return e
}

func reference(tag *Tag) *Expr { return &Expr{Op: "tag", Text: tag.Name} }

func literal(v Value) *Expr {
	text := Text(v)
	switch v.(type) {
	case string, Day, time.Time:
		text = "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return &Expr{Op: "literal", Text: text, Value: v}
}

// floatLiteral has the fewest digits that give the float back. An infinity has none, and becomes a huge number.
func floatLiteral(f float64, single bool) *Expr {
	text := strconv.FormatFloat(f, 'g', -1, map[bool]int{true: 32, false: 64}[single])
	if sign, infinite := strings.CutSuffix(text, "Inf"); infinite {
		text = strings.TrimPrefix(sign, "+") + "1e400"
		r, _ := new(big.Rat).SetString(text)
		return &Expr{Op: "literal", Text: text, Value: r}
	}
	return &Expr{Op: "literal", Text: text, Value: f}
}
