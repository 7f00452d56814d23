package scan

import (
	"fmt"
	"strings"
)

// Describe lists the plan's steps, indented, in the order that they run.
func (q *Query) Describe() string {
	var out strings.Builder
	describe(&out, q.root, "", "")
	return out.String()
}

// named is a leaf with what it tests.
type named struct {
	node
	subject string
}

func describe(out *strings.Builder, n node, indent, prefix string) {
	line := func(text string) { fmt.Fprintf(out, "%s%s%s\n", indent, prefix, text) }
	switch n := n.(type) {
	case *conjunction:
		line("AND")
		for _, t := range n.terms {
			describe(out, t.node, indent+"  ", map[bool]string{true: "ANDNOT "}[t.negated])
		}
	case *union:
		line(map[bool]string{false: "OR", true: "XOR"}[n.odd])
		for _, t := range n.terms {
			describe(out, t, indent+"  ", "")
		}
	case *choice:
		describe(out, n.when, indent, prefix+"IF ")
		describe(out, n.then, indent+"  ", "THEN ")
		describe(out, n.otherwise, indent+"  ", "ELSE ")
	case *named:
		describe(out, n.node, indent, prefix+n.subject+": ")
	case *overlay:
		describe(out, n.nodes[0], indent, prefix+"real-time updates over ")
	case *lookup:
		line(n.describe())
	case *computed:
		line("computed from the values")
	case *given:
		line(map[bool]string{true: "a set of users", false: "a hash of the ID"}[n.Set != nil])
	default:
		line(map[bool]string{true: "everyone", false: "nobody"}[n == everyone])
	}
}

func (l *lookup) describe() string {
	bitmaps := len(l.withCuts.cuts)
	for _, run := range l.withCuts.runs {
		bitmaps += run.to - run.from
	}
	text := fmt.Sprintf("%d bitmaps", max(bitmaps, 1))
	if bitmaps <= 1 {
		text = "1 bitmap"
	}
	if len(l.partial) > 0 {
		text += fmt.Sprintf(", and the values of %.2g%% of the users", 100*l.partialShare)
	}
	return text
}
