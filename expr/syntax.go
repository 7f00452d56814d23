// Package expr is the expression language. Parse turns text into a syntax tree; Check resolves its names, types and
// constants and gives a plan of AND, OR, XOR and ANDNOT over tests of values. It knows no storage.
package expr

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Op says what a Node is. An operator's Op is how it is printed.
type Op string

// The leaves, whose content is in Node.Text, and the operators.
const (
	OpName     Op = "name"
	OpNumber   Op = "number"
	OpString   Op = "string"
	OpCall     Op = "call"     // Text is the function
	OpInterval Op = "INTERVAL" // Text is the unit
	OpWhere    Op = "WHERE"    // a call's last argument: its filter
	OpColumn   Op = "."        // Text is a column of the call that is its argument
	OpTrue     Op = "TRUE"
	OpFalse    Op = "FALSE"
	OpNull     Op = "NULL"

	OpOr      Op = "OR"
	OpXor     Op = "XOR"
	OpAnd     Op = "AND"
	OpAndNot  Op = "ANDNOT"
	OpNot     Op = "NOT"
	OpEqual   Op = "="
	OpUnequal Op = "!="
	OpLess    Op = "<"
	OpAtMost  Op = "<="
	OpGreater Op = ">"
	OpAtLeast Op = ">="
	OpIn      Op = "IN"
	OpBetween Op = "BETWEEN"
	OpLike    Op = "LIKE"
	OpHasAll  Op = "HAS ALL"
	OpIsNull  Op = "IS NULL"
	OpAdd     Op = "+"
	OpSub     Op = "-"
	OpMul     Op = "*"
	OpDiv     Op = "/"
	OpMod     Op = "%"
	OpMinus   Op = "minus"
)

// Levels of binding, loosest first.
const (
	levelOr = iota
	levelXor
	levelAnd
	levelNot
	levelTest
	levelSum
	levelProduct
	levelMinus
	levelLeaf
)

func (op Op) level() int {
	switch op {
	case OpOr:
		return levelOr
	case OpXor:
		return levelXor
	case OpAnd, OpAndNot:
		return levelAnd
	case OpNot:
		return levelNot
	case OpEqual, OpUnequal, OpLess, OpAtMost, OpGreater, OpAtLeast, OpIn, OpBetween, OpLike, OpHasAll, OpIsNull:
		return levelTest
	case OpAdd, OpSub:
		return levelSum
	case OpMul, OpDiv, OpMod:
		return levelProduct
	case OpMinus:
		return levelMinus
	default:
		return levelLeaf
	}
}

// Node is a piece of an expression as it was written.
type Node struct {
	Op   Op
	Text string
	// Negated makes NOT IN, NOT BETWEEN, NOT LIKE and IS NOT NULL.
	Negated bool
	Args    []*Node
	Span
}

// Span is where something stands in an expression's text, in bytes.
type Span struct{ From, To int }

// Error is a mistake in an expression.
type Error struct {
	Message string
	// Position counts characters from 1, and Length is how many are at fault.
	Position, Length int
}

func (e *Error) Error() string { return fmt.Sprintf("%s (at position %d)", e.Message, e.Position) }

func errorAt(text string, at Span, format string, args ...any) *Error {
	return &Error{
		Message:  fmt.Sprintf(format, args...),
		Position: utf8.RuneCountInString(text[:at.From]) + 1,
		Length:   utf8.RuneCountInString(text[at.From:at.To]),
	}
}

// String prints the expression in a form that parses to the same tree.
func (n *Node) String() string {
	var out strings.Builder
	n.print(&out, levelOr)
	return out.String()
}

func (n *Node) print(out *strings.Builder, outer int) {
	level := n.Op.level()
	if level < outer {
		out.WriteByte('(')
		defer out.WriteByte(')')
	}
	switch n.Op {
	case OpName:
		out.WriteString(QuoteName(n.Text))
	case OpNumber:
		out.WriteString(n.Text)
	case OpString:
		out.WriteString(QuoteString(n.Text))
	case OpTrue, OpFalse, OpNull:
		out.WriteString(string(n.Op))
	case OpCall:
		out.WriteString(QuoteName(n.Text))
		printList(out, n.Args)
	case OpWhere:
		out.WriteString("WHERE ")
		n.Args[0].print(out, levelOr)
	case OpColumn:
		n.Args[0].print(out, levelLeaf)
		if out.WriteByte('.'); n.Args[0].Op == OpName { // or the two would read as one name
			out.WriteString(backticked(n.Text))
		} else {
			out.WriteString(QuoteName(n.Text))
		}
	case OpInterval:
		fmt.Fprintf(out, "INTERVAL %s %s", n.Args[0], QuoteName(strings.ToUpper(n.Text)))
	case OpNot:
		out.WriteString("NOT ")
		n.Args[0].print(out, level)
	case OpMinus:
		out.WriteByte('-')
		if n.Args[0].Op == OpNumber { // or the sign would become part of the number
			printList(out, n.Args)
		} else {
			n.Args[0].print(out, levelLeaf)
		}
	default:
		n.printInfix(out, level)
	}
}

func (n *Node) printInfix(out *strings.Builder, level int) {
	if level == levelTest {
		n.Args[0].print(out, levelSum)
	} else {
		n.Args[0].print(out, level)
	}
	switch {
	case n.Op == OpIsNull && n.Negated:
		out.WriteString(" IS NOT NULL")
	case n.Op == OpIsNull:
		out.WriteString(" IS NULL")
	case n.Negated:
		out.WriteString(" NOT " + string(n.Op) + " ")
	default:
		out.WriteString(" " + string(n.Op) + " ")
	}
	if n.Op == OpIn || n.Op == OpHasAll {
		printList(out, n.Args[1:])
		return
	}
	for i, arg := range n.Args[1:] {
		if i > 0 {
			out.WriteString(" AND ")
		}
		arg.print(out, level+1)
	}
}

func printList(out *strings.Builder, items []*Node) {
	out.WriteByte('(')
	for i, item := range items {
		if i > 0 && item.Op == OpWhere {
			out.WriteByte(' ')
		} else if i > 0 {
			out.WriteString(", ")
		}
		item.print(out, levelOr)
	}
	out.WriteByte(')')
}

// QuoteString writes text as a literal.
func QuoteString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// QuoteName puts a name in backticks if it needs them.
func QuoteName(name string) string {
	if _, reserved := keywords[strings.ToUpper(name)]; !reserved && name != "" && nameLength(name) == len(name) {
		return name
	}
	return backticked(name)
}

func backticked(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// Clauses returns the terms of an AND, OR, XOR or NOT, or nil for anything else. ANDNOT is an AND with a NOT.
func (n *Node) Clauses() (terms []*Node) {
	switch level := n.Op.level(); {
	case level > levelNot:
		return nil
	case level == levelNot:
		return n.Args
	case n.Args[0].Op.level() == level:
		terms = n.Args[0].Clauses()
	default:
		terms = []*Node{n.Args[0]}
	}
	if n.Op == OpAndNot {
		return append(terms, branch(OpNot, n.Args[1]))
	}
	return append(terms, n.Args[1])
}

// SplitDirection takes ASC or DESC off the end of a sort key.
func SplitDirection(key string) (name string, descending bool) {
	name = strings.TrimSpace(key)
	if at := strings.LastIndexByte(name, ' '); at > 0 {
		if direction := strings.ToUpper(name[at+1:]); direction == "ASC" || direction == "DESC" {
			return strings.TrimSpace(name[:at]), direction == "DESC"
		}
	}
	return name, false
}
