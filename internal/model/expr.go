package model

import (
	"slices"
	"strings"
)

// Expr is an expression: a tag, a literal, or an operator or function as it is written, with its arguments.
type Expr struct {
	// Op is "tag", "literal", "negate", "shift" (time + INTERVAL), an operator such as "NOT IN", or a function.
	Op   string
	Args []*Expr
	// Text is a tag's name, a literal as it is written, or a unit of time.
	Text  string
	Value Value
}

func apply(op string, args ...*Expr) *Expr { return &Expr{Op: op, Args: args} }

var levels = [][]string{
	{"OR"}, {"XOR"}, {"AND", "ANDNOT"}, {"NOT"},
	{"=", "!=", "<>", "<", "<=", ">", ">=", "IN", "NOT IN", "BETWEEN", "NOT BETWEEN", "LIKE", "NOT LIKE", "HAS ALL", "IS NULL", "IS NOT NULL"},
	{"+", "-", "shift"}, {"*", "/", "%"}, {"negate"},
}

const testLevel = 4

func (e *Expr) level() int {
	if i := slices.IndexFunc(levels, func(ops []string) bool { return slices.Contains(ops, e.Op) }); i >= 0 {
		return i
	}
	return len(levels)
}

// String prints the expression with no more parentheses than precedence needs.
func (e *Expr) String() string {
	level := e.level()
	left := func() string {
		if level == testLevel {
			return e.Args[0].within(level + 1)
		}
		return e.Args[0].within(level)
	}
	switch e.Op {
	case "tag", "literal":
		return e.Text
	case "NOT":
		return "NOT " + left()
	case "negate":
		return "-" + e.Args[0].within(level+1)
	case "shift":
		amount, negative := strings.CutPrefix(e.Args[1].Text, "-")
		return left() + map[bool]string{true: " - ", false: " + "}[negative] + "INTERVAL " + amount + " " + e.Text
	case "IS NULL", "IS NOT NULL":
		return left() + " " + e.Op
	case "IN", "NOT IN", "HAS ALL":
		return left() + " " + e.Op + " (" + list(e.Args[1:]) + ")"
	case "BETWEEN", "NOT BETWEEN":
		return left() + " " + e.Op + " " + e.Args[1].within(level+1) + " AND " + e.Args[2].within(level+1)
	case "date_trunc", "date_diff":
		return e.Op + "('" + e.Text + "', " + list(e.Args) + ")"
	}
	if level == len(levels) {
		return e.Op + "(" + list(e.Args) + ")"
	}
	return left() + " " + e.Op + " " + e.Args[1].within(level+1)
}

func (e *Expr) within(level int) string {
	if e.level() < level {
		return "(" + e.String() + ")"
	}
	return e.String()
}

func list(items []*Expr) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, ", ")
}
