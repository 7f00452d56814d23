package expr

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// The grammar needs no lookahead, so parsing takes linear time. It reads operators as flat sequences, which costs
// participle far less than a rule for each level; fold then applies their precedence.
type (
	logic struct {
		First *clause `parser:"@@"`
		Rest  []struct {
			Op    string  `parser:"@Logic"`
			Right *clause `parser:"@@"`
		} `parser:"@@*"`
	}
	clause struct {
		Nots  []lexer.Token `parser:"@('NOT':Keyword*)"`
		Plain *plainTest    `parser:"( @@"`
		Left  *arithmetic   `parser:"| @@"`
		Test  *test         `parser:"  @@? )"`
	}
	test struct {
		Compare string        `parser:"  @Compare"`
		Right   *arithmetic   `parser:"  @@"`
		Is      []lexer.Token `parser:"| @('IS':Keyword 'NOT':Keyword? 'NULL':Constant)"`
		HasAll  *list         `parser:"| 'HAS ALL':Keyword @@"`
		Not     bool          `parser:"| @'NOT':Keyword? ("`
		In      *list         `parser:"      'IN':Keyword @@"`
		Like    *arithmetic   `parser:"    | 'LIKE':Keyword @@"`
		Low     *arithmetic   `parser:"    | 'BETWEEN':Keyword @@"`
		High    *arithmetic   `parser:"      'AND':Logic @@ )"`
	}
	arithmetic struct {
		First *operand `parser:"@@"`
		Rest  []struct {
			Op    string   `parser:"@Arithmetic"`
			Right *operand `parser:"@@"`
		} `parser:"@@*"`
	}
	operand struct {
		Name     lexer.Token   `parser:"  @Name"`
		Call     *list         `parser:"  @@?"`
		Column   lexer.Token   `parser:"  ('.':Mark @Name)?"`
		Literal  *literal      `parser:"| @@"`
		Group    *logic        `parser:"| '(':Mark @@ ')':Mark"`
		Sign     lexer.Token   `parser:"| @('-':Arithmetic | '+':Arithmetic)"`
		Signed   *operand      `parser:"  @@"`
		Interval []lexer.Token `parser:"| @('INTERVAL':Keyword (Number Name | String Name?))"`
	}
	list struct {
		Literals *literals   `parser:"'(':Mark ( @@"`
		Items    []*logic    `parser:"         | @@ (',':Mark @@)* )?"`
		Where    *logic      `parser:"('WHERE':Keyword @@)?"`
		End      lexer.Token `parser:"@')':Mark"`
	}
)

// literal is a number with its sign, a string, TRUE, FALSE or NULL.
type literal Node

// Parse implements participle.Parseable.
func (l *literal) Parse(tokens *lexer.PeekingLexer) error {
	start := tokens.MakeCheckpoint()
	token := tokens.Next()
	*l = literal{Text: token.Value, Span: spanOf(*token)}
	switch {
	case token.Type == tokenArithmetic && token.Value == "-" && tokens.Peek().Type == tokenNumber:
		token = tokens.Next()
		l.Op, l.Text, l.To = OpNumber, "-"+token.Value, spanOf(*token).To
	case token.Type == tokenNumber:
		l.Op = OpNumber
	case token.Type == tokenString:
		l.Op = OpString
	case token.Type == tokenConstant:
		l.Op, l.Text = Op(token.Value), ""
	default:
		tokens.LoadCheckpoint(start)
		return participle.NextMatch
	}
	return nil
}

// literals is a whole list of literals. Reading it by hand makes a 10,000-value IN a hundred times faster.
type literals struct{ nodes []*Node }

// Parse implements participle.Parseable.
func (l *literals) Parse(tokens *lexer.PeekingLexer) error {
	start := tokens.MakeCheckpoint()
	for item := new(literal); item.Parse(tokens) == nil && tokens.Peek().Type == tokenMark; item = new(literal) {
		l.nodes = append(l.nodes, (*Node)(item))
		if tokens.Peek().Value == ")" {
			return nil
		}
		if tokens.Next().Value != "," {
			break
		}
	}
	tokens.LoadCheckpoint(start)
	return participle.NextMatch
}

// plainTest is the commonest clauses: a name alone, compared with a literal, or IN a list of them. The grammar reads
// them too, but its reflection would take a sixth of a count's time.
type plainTest Node

// Parse implements participle.Parseable.
func (p *plainTest) Parse(tokens *lexer.PeekingLexer) error {
	start := tokens.MakeCheckpoint()
	name := tokens.Next()
	n, ok := &Node{Op: OpName, Text: name.Value, Span: spanOf(*name)}, name.Type == tokenName
	switch op := tokens.Peek(); {
	case op.Type == tokenCompare:
		value := new(literal)
		tokens.Next()
		ok = ok && value.Parse(tokens) == nil
		n = branch(Op(op.Value), n, (*Node)(value))
	case op.Type == tokenKeyword && op.Value == string(OpIn):
		values := list{Literals: new(literals)}
		tokens.Next()
		open := tokens.Next()
		ok = ok && open.Type == tokenMark && open.Value == "(" && values.Literals.Parse(tokens) == nil
		values.End = *tokens.Next()
		n = values.node(branch(OpIn, n))
	}
	if next := tokens.Peek(); !ok || !next.EOF() && next.Type != tokenLogic && (next.Type != tokenMark || next.Value == "(" || next.Value == ".") {
		tokens.LoadCheckpoint(start)
		return participle.NextMatch
	}
	*p = plainTest(*n)
	return nil
}

var parser = sync.OnceValue(func() *participle.Parser[logic] {
	return participle.MustBuild[logic](participle.Lexer(tokenKinds{}), participle.UseLookahead(0))
})

// Parse returns the syntax tree of an expression, or an *Error.
func Parse(text string) (*Node, error) {
	list, mistake := tokenize(text)
	if mistake != nil {
		return nil, mistake
	}
	source := replay(list)
	peeking, err := lexer.Upgrade(&source)
	if err != nil {
		return nil, err
	}
	tree, err := parser().ParseFromLexer(peeking)
	if failure, ok := errors.AsType[participle.Error](err); ok {
		return nil, explain(text, list, failure.Position().Offset)
	} else if err != nil {
		return nil, err
	}
	return tree.node(), nil
}

func branch(op Op, args ...*Node) *Node {
	return &Node{Op: op, Args: args, Span: Span{args[0].From, args[len(args)-1].To}}
}

// folder builds a tree from operands and operators in the order written, binding to the left.
type folder struct {
	operands []*Node
	ops      []Op
}

func (f *folder) push(op Op, right *Node) {
	f.fold(op.level())
	f.ops, f.operands = append(f.ops, op), append(f.operands, right)
}

// fold applies the pending operators that bind at least as tightly as level, and returns the last operand.
func (f *folder) fold(level int) *Node {
	n := len(f.ops)
	for ; n > 0 && f.ops[n-1].level() >= level; n-- {
		f.operands[n-1] = branch(f.ops[n-1], f.operands[n-1], f.operands[n])
	}
	f.ops, f.operands = f.ops[:n], f.operands[:n+1]
	return f.operands[n]
}

func (l *logic) node() *Node {
	f := folder{operands: []*Node{l.First.node()}}
	for _, next := range l.Rest {
		f.push(Op(next.Op), next.Right.node())
	}
	return f.fold(levelOr)
}

func (a *arithmetic) node() *Node {
	f := folder{operands: []*Node{a.First.node()}}
	for _, next := range a.Rest {
		f.push(Op(next.Op), next.Right.node())
	}
	return f.fold(levelOr)
}

func (c *clause) node() *Node {
	n := (*Node)(c.Plain)
	if n == nil {
		n = c.Left.node()
	}
	if c.Test != nil {
		n = c.Test.node(n)
	}
	for _, not := range slices.Backward(c.Nots) {
		n = branch(OpNot, n)
		n.From = not.Pos.Offset
	}
	return n
}

func (t *test) node(left *Node) (n *Node) {
	switch {
	case t.Right != nil:
		return branch(Op(t.Compare), left, t.Right.node())
	case t.Is != nil:
		return &Node{Op: OpIsNull, Negated: len(t.Is) == 3, Args: []*Node{left}, Span: Span{left.From, spanOf(t.Is[len(t.Is)-1]).To}}
	case t.HasAll != nil:
		return t.HasAll.node(branch(OpHasAll, left))
	case t.In != nil:
		n = t.In.node(branch(OpIn, left))
	case t.Like != nil:
		n = branch(OpLike, left, t.Like.node())
	default:
		n = branch(OpBetween, left, t.Low.node(), t.High.node())
	}
	n.Negated = t.Not
	return n
}

// node adds the list's items to n.
func (l *list) node(n *Node) *Node {
	if l.Literals != nil {
		n.Args = append(n.Args, l.Literals.nodes...)
	}
	for _, item := range l.Items {
		n.Args = append(n.Args, item.node())
	}
	if l.Where != nil {
		n.Args = append(n.Args, branch(OpWhere, l.Where.node()))
	}
	n.To = spanOf(l.End).To
	return n
}

func (o *operand) node() *Node {
	switch {
	case o.Column.Type == tokenName:
		of := *o
		of.Column = lexer.Token{}
		n := branch(OpColumn, of.node())
		n.Text, n.To = o.Column.Value, spanOf(o.Column).To
		return n
	case o.Literal != nil:
		return (*Node)(o.Literal)
	case o.Group != nil:
		return o.Group.node()
	case o.Signed != nil && o.Sign.Value == "+":
		return o.Signed.node()
	case o.Signed != nil:
		n := branch(OpMinus, o.Signed.node())
		n.From = o.Sign.Pos.Offset
		return n
	case o.Interval != nil:
		// INTERVAL 30 DAY, INTERVAL '30' DAY or INTERVAL '30 days'
		amount, unit, _ := strings.Cut(strings.TrimSpace(o.Interval[1].Value), " ")
		last := o.Interval[len(o.Interval)-1]
		if last.Type == tokenName {
			amount, unit = o.Interval[1].Value, last.Value
		}
		n := branch(OpInterval, &Node{Op: OpString, Text: amount, Span: spanOf(o.Interval[1])})
		if strings.Trim(amount, digits) == "" && amount != "" {
			n.Args[0].Op = OpNumber
		}
		n.Text, n.Span = strings.ToLower(strings.TrimSpace(unit)), Span{o.Interval[0].Pos.Offset, spanOf(last).To}
		return n
	case o.Call != nil:
		return o.Call.node(&Node{Op: OpCall, Text: strings.ToLower(o.Name.Value), Span: spanOf(o.Name)})
	default:
		return &Node{Op: OpName, Text: o.Name.Value, Span: spanOf(o.Name)}
	}
}
