package expr

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/agnivade/levenshtein"

	"profiled/column"
)

// Schema is the fields that names refer to, by their folded names.
type Schema map[string]column.Field

// SchemaOf indexes some fields.
func SchemaOf(fields []column.Field) Schema {
	schema := make(Schema, len(fields))
	for _, field := range fields {
		schema[column.Fold(field.Name)] = field
	}
	return schema
}

// Find looks a name up. Its error suggests a near one.
func (s Schema) Find(name string) (column.Field, error) {
	field, ok := s[column.Fold(name)]
	switch {
	case ok:
		return field, nil
	case len(s) == 0:
		return field, fmt.Errorf("unknown tag %s: no tags are loaded yet", QuoteName(name))
	}
	return field, fmt.Errorf("unknown tag %s%s", QuoteName(name), Suggest(name, func(yield func(string) bool) {
		for _, field := range s {
			if !yield(QuoteName(field.Name)) {
				return
			}
		}
	}))
}

// Suggest returns "; did you mean …?" with the known name nearest to a wrong one, or "" if none is near.
func Suggest(wrong string, known iter.Seq[string]) string {
	if len(wrong) > 200 {
		return ""
	}
	best, least := "", 2+len([]rune(wrong))/4
	for name := range known {
		if d := levenshtein.ComputeDistance(column.Fold(wrong), column.Fold(name)); d < least || d == least && (best == "" || name < best) {
			best, least = name, d
		}
	}
	if best == "" || least >= len([]rune(wrong)) {
		return ""
	}
	return "; did you mean " + best + "?"
}

// Env is what an expression is checked against.
type Env struct {
	Schema Schema
	Now    time.Time
	Zone   *time.Location
	// Audience finds a saved audience.
	Audience func(name string) (Audience, error)
	// Log finds an event log, for did and its kin.
	Log func(name string) (*Log, error)
	// Permit, if set, can refuse the columns of a log that users_of names.
	Permit func(log string, fields []column.Field) error
	// Resolve, if set, is asked first for the value of any node. It returns nil to pass.
	Resolve func(text string, n *Node) (Scalar, error)
}

// Checked is an expression that is ready to run.
type Checked struct {
	Cond Cond
	// Fields are those that it reads.
	Fields []column.Field
	// Named are the fields that its own text names, rather than that of an audience.
	Named []column.Field
	// Audiences are all that it draws in.
	Audiences []string
	// Events are the sets of events that it reads.
	Events []*Events
	// Views are the folded names of those that it reads.
	Views []string
	// Mentions are the values that it names, to warn of those that nobody has.
	Mentions []Mention
	// Steps counts its arithmetic.
	Steps int
}

// Mention is a value that a field is tested to equal. Its range is empty if the field's type has no such value.
type Mention struct {
	Field column.Field
	Range Range
	Node  *Node
}

// Check parses and checks a condition. A mistake gives an *Error.
func Check(text string, env Env) (checked *Checked, err error) {
	tree, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return CheckTree(text, tree, env)
}

// CheckTree checks a tree, or a part of one, that was parsed from text.
func CheckTree(text string, tree *Node, env Env) (checked *Checked, err error) {
	c := newChecker(text, env)
	defer c.catch(&err)
	c.result.Cond = c.cond(tree)
	c.result.Steps = c.calls
	return &c.result, nil
}

// checker walks a syntax tree. The first mistake ends the walk, through fail and catch.
type checker struct {
	Env
	text   string
	clock  *column.Clock
	fields map[string]*Field
	calls  int
	// within are the audiences whose text is being checked, expanded counts all so far, and drawn their bytes.
	within          []string
	expanded, drawn int
	result          Checked
}

func (c *checker) fail(at *Node, format string, args ...any) {
	panic(errorAt(c.text, at.Span, format, args...))
}

func (c *checker) catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		*err = cause
	default:
		panic(cause)
	}
}

// show is a node as messages quote it.
func show(n *Node) string {
	text := []rune(n.String())
	if len(text) > 60 {
		return string(text[:57]) + "..."
	}
	return string(text)
}

func (c *checker) cond(n *Node) Cond {
	switch n.Op {
	case OpTrue, OpFalse:
		return Const(n.Op == OpTrue)
	case OpNot:
		return Not(c.cond(n.Args[0]))
	case OpOr:
		return AnyOf(c.chain(n)...)
	case OpXor:
		return &Xor{c.chain(n)}
	case OpAnd, OpAndNot:
		return AllOf(c.chain(n)...)
	case OpCall:
		if cond, ok := c.condCall(n); ok {
			return cond
		}
	}
	if n.Op.level() == levelTest {
		return c.test(n)
	}
	value := c.scalar(n)
	if t := value.Type(); t.Kind != column.Bool {
		c.fail(n, "%s is %s, not a condition; compare it with something", show(n), describe(value))
	}
	return in(value, Ranges{Point(value.Type(), column.Value{Key: 1})})
}

// chain checks the terms of a run of operators of one level, such as a AND b ANDNOT c.
func (c *checker) chain(n *Node) (terms []Cond) {
	if left := n.Args[0]; left.Op.level() == n.Op.level() {
		terms = c.chain(left)
	} else {
		terms = []Cond{c.cond(left)}
	}
	right := c.cond(n.Args[1])
	if n.Op == OpAndNot {
		right = Not(right)
	}
	return append(terms, right)
}

func (c *checker) field(n *Node) *Field {
	found, err := c.Schema.Find(n.Text)
	if err != nil {
		c.fail(n, "%v", err)
	}
	if c.fields[found.Name] == nil {
		c.fields[found.Name] = &Field{Of: found}
		c.result.Fields = append(c.result.Fields, found)
	}
	if len(c.within) == 0 && !slices.Contains(c.result.Named, found) {
		c.result.Named = append(c.result.Named, found)
	}
	return c.fields[found.Name]
}
