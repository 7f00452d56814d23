package model

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// Evaluator answers expressions on a population, one row at a time.
type Evaluator struct {
	*Table
	// Now is in the store's zone, as all the table's times must be.
	Now      time.Time
	patterns map[string]*regexp.Regexp
}

// Select returns the rows that match.
func (v *Evaluator) Select(e *Expr) (rows []int) {
	for row := range v.IDs {
		if v.holds(e, row) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (v *Evaluator) holds(e *Expr, row int) bool {
	if e.Op == "tag" {
		return slices.Contains(v.Tag(e.Text).Cells[row], Value(true))
	}
	return v.value(e, row) == true
}

// value is nil where it is missing. A condition is never missing.
func (v *Evaluator) value(e *Expr, row int) Value {
	switch e.Op {
	case "literal":
		return e.Value
	case "tag":
		if cell := v.Tag(e.Text).Cells[row]; len(cell) > 0 {
			return cell[0]
		}
		return nil
	case "OR":
		return v.holds(e.Args[0], row) || v.holds(e.Args[1], row)
	case "XOR":
		return v.holds(e.Args[0], row) != v.holds(e.Args[1], row)
	case "AND":
		return v.holds(e.Args[0], row) && v.holds(e.Args[1], row)
	case "ANDNOT":
		return v.holds(e.Args[0], row) && !v.holds(e.Args[1], row)
	case "NOT":
		return !v.holds(e.Args[0], row)
	case "if":
		if v.holds(e.Args[0], row) {
			return v.value(e.Args[1], row)
		}
		return v.value(e.Args[2], row)
	case "coalesce":
		for _, arg := range e.Args {
			if value := v.value(arg, row); value != nil {
				return value
			}
		}
		return nil
	}
	if slices.Contains(levels[testLevel], e.Op) {
		return v.test(e, row)
	}
	args, ok := v.values(e.Args, row)
	if !ok {
		return nil
	}
	return compute(e, args, v.Now)
}

func (v *Evaluator) values(exprs []*Expr, row int) (values []Value, allPresent bool) {
	values = make([]Value, len(exprs))
	for i, e := range exprs {
		values[i] = v.value(e, row)
	}
	return values, !slices.Contains(values, nil)
}

// test needs any element to match or, if it is negative, all its values and no match.
func (v *Evaluator) test(e *Expr, row int) bool {
	var elements []Value
	if left := e.Args[0]; left.Op == "tag" {
		elements = v.Tag(left.Text).Cells[row]
	} else if value := v.value(left, row); value != nil {
		elements = []Value{value}
	}
	if len(elements) == 0 || strings.HasPrefix(e.Op, "IS") {
		return (len(elements) == 0) == (e.Op == "IS NULL") && strings.HasPrefix(e.Op, "IS")
	}
	right, allPresent := v.values(e.Args[1:], row)
	matches := func(op string, right ...Value) bool {
		return slices.ContainsFunc(elements, func(element Value) bool { return v.matches(op, element, right) })
	}
	switch positive, negative := strings.CutPrefix(e.Op, "NOT "); {
	case e.Op == "IN":
		return matches("IN", right...)
	case !allPresent:
		return false
	case e.Op == "HAS ALL":
		return !slices.ContainsFunc(right, func(wanted Value) bool { return !matches("=", wanted) })
	case e.Op == "!=" || e.Op == "<>":
		return !matches("=", right...)
	default:
		return matches(positive, right...) != negative
	}
}

func (v *Evaluator) matches(op string, left Value, right []Value) bool {
	switch op {
	case "IN":
		return slices.ContainsFunc(right, func(item Value) bool { return item != nil && Compare(left, item) == 0 })
	case "BETWEEN":
		return Compare(left, right[0]) >= 0 && Compare(left, right[1]) <= 0
	case "LIKE":
		return v.pattern(right[0].(string)).MatchString(left.(string))
	}
	return strings.Contains(op, string("<=>"[1+Compare(left, right[0])]))
}

var patternPiece = regexp.MustCompile(`(?s)\\.|.`)

func (v *Evaluator) pattern(like string) *regexp.Regexp {
	if v.patterns == nil {
		v.patterns = map[string]*regexp.Regexp{}
	}
	if v.patterns[like] == nil {
		v.patterns[like] = regexp.MustCompile("(?s)^" + patternPiece.ReplaceAllStringFunc(like, func(piece string) string {
			switch {
			case piece == "%":
				return ".*"
			case piece == "_":
				return "."
			case len(piece) > 1:
				piece = strings.TrimPrefix(piece, `\`)
			}
			return regexp.QuoteMeta(piece)
		}) + "$")
	}
	return v.patterns[like]
}
