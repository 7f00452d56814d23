package service

import (
	"context"
	"net/http"
	"strings"

	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/fault"
	"profiled/wire"
)

// Parse answers wire.Parse.
func (s *Service) Parse(ctx context.Context, request wire.ParseRequest) (*wire.ParseReply, error) {
	// The reply has the text again for each WHERE that it is within.
	nested := min(strings.Count(strings.ToUpper(request.Expr), "WHERE"), expr.MaxDepth)
	if err := admit.Charge(ctx, expr.Footprint(request.Expr)+bytesPerText*len(request.Expr)*nested); err != nil {
		return nil, err
	}
	tree, err := expr.Parse(request.Expr)
	if err != nil {
		return &wire.ParseReply{Problem: ProblemOf(err)}, nil
	}
	q, err := s.begin(ctx, wire.At{})
	if err != nil {
		return nil, err
	}
	defer q.Release()
	problem, err := q.mistakeIn(ctx, request.Expr)
	return &wire.ParseReply{Tree: new(conditionNode(tree)), Problem: problem}, err
}

// Print answers wire.Print.
func (s *Service) Print(ctx context.Context, request wire.PrintRequest) (*wire.PrintReply, error) {
	if len(request.Trees) > 1000 {
		return nil, fault.Invalid.Errorf("one call takes at most 1,000 trees")
	}
	q, err := s.begin(ctx, wire.At{})
	if err != nil {
		return nil, err
	}
	defer q.Release()
	printed := make([]wire.Printed, len(request.Trees))
	for i, node := range request.Trees {
		if sizeOf(node) > expr.MaxBytes {
			return nil, fault.Invalid.Errorf("the expression is longer than %d MiB", expr.MaxBytes>>20)
		}
		tree, err := syntaxOf(node)
		if err != nil {
			printed[i].Problem = ProblemOf(err)
			continue
		}
		printed[i].Expr = tree.String()
		if printed[i].Problem, err = q.mistakeIn(ctx, printed[i].Expr); err != nil {
			return nil, err
		}
	}
	return &wire.PrintReply{Printed: printed}, nil
}

// sizeOf is about the length of a tree's text.
func sizeOf(node wire.Node) int {
	size := len(node.Text) + 4
	for _, arg := range node.Args {
		size += sizeOf(arg)
	}
	return size
}

// mistakeIn checks an expression, and tells its author's mistakes from the server's failures.
func (q *session) mistakeIn(ctx context.Context, text string) (*wire.Problem, error) {
	defer admit.Mark(ctx)()
	_, err := q.check(ctx, text)
	if err == nil {
		return nil, nil
	}
	problem := ProblemOf(err)
	if problem.Status == http.StatusInternalServerError || problem.RetryAfter > 0 || ctx.Err() != nil {
		return nil, err
	}
	return problem, nil
}

// conditionNode flattens chains of AND and OR, and gives each condition within them its text.
func conditionNode(n *expr.Node) wire.Node {
	op := n.Op
	switch op {
	case expr.OpAndNot:
		op = expr.OpAnd
	case expr.OpAnd, expr.OpOr, expr.OpNot:
	default:
		node := valueNode(n)
		node.Expr = n.String()
		return node
	}
	node := wire.Node{Op: string(op)}
	for _, clause := range n.Clauses() {
		node.Args = append(node.Args, conditionNode(clause))
	}
	return node
}

func valueNode(n *expr.Node) wire.Node {
	node, convert := wire.Node{Op: string(n.Op), Text: n.Text, Negated: n.Negated}, valueNode
	if n.Op == expr.OpWhere {
		convert = conditionNode
	}
	for _, arg := range n.Args {
		node.Args = append(node.Args, convert(arg))
	}
	return node
}

// arity is the least and the most arguments of each Op. The printer relies on it.
var arity = map[expr.Op][2]int{
	expr.OpName: {0, 0}, expr.OpNumber: {0, 0}, expr.OpString: {0, 0}, expr.OpTrue: {0, 0}, expr.OpFalse: {0, 0}, expr.OpNull: {0, 0},
	expr.OpNot: {1, 1}, expr.OpMinus: {1, 1}, expr.OpIsNull: {1, 1}, expr.OpInterval: {1, 1}, expr.OpWhere: {1, 1}, expr.OpColumn: {1, 1},
	expr.OpEqual: {2, 2}, expr.OpUnequal: {2, 2}, expr.OpLess: {2, 2}, expr.OpAtMost: {2, 2}, expr.OpGreater: {2, 2}, expr.OpAtLeast: {2, 2},
	expr.OpAdd: {2, 2}, expr.OpSub: {2, 2}, expr.OpMul: {2, 2}, expr.OpDiv: {2, 2}, expr.OpMod: {2, 2},
	expr.OpXor: {2, 2}, expr.OpAndNot: {2, 2}, expr.OpLike: {2, 2}, expr.OpBetween: {3, 3},
	expr.OpAnd: {1, expr.MaxTerms}, expr.OpOr: {1, expr.MaxTerms}, expr.OpCall: {0, expr.MaxTerms},
	expr.OpIn: {2, expr.MaxBytes}, expr.OpHasAll: {2, expr.MaxBytes},
}

func syntaxOf(node wire.Node) (*expr.Node, error) {
	if node.Op == wire.OpText {
		return expr.Parse(node.Text)
	}
	n := &expr.Node{Op: expr.Op(node.Op), Text: node.Text, Negated: node.Negated}
	if limits, known := arity[n.Op]; !known || len(node.Args) < limits[0] || len(node.Args) > limits[1] {
		return nil, fault.Invalid.Errorf("there is no op %.40q with %d arguments", node.Op, len(node.Args))
	} else if n.Op == expr.OpNumber && !isNumber(n.Text) {
		return nil, fault.Invalid.Errorf("%.40q is not a number", n.Text)
	}
	for _, arg := range node.Args {
		converted, err := syntaxOf(arg)
		if err != nil {
			return nil, err
		}
		n.Args = append(n.Args, converted)
	}
	if n.Op != expr.OpAnd && n.Op != expr.OpOr {
		return n, nil
	}
	chain := n.Args[0]
	for _, next := range n.Args[1:] {
		chain = &expr.Node{Op: n.Op, Args: []*expr.Node{chain, next}}
	}
	return chain, nil
}

// isNumber guards the one leaf that is printed without quotes, where "1 OR TRUE" would change the tree.
func isNumber(text string) bool {
	if text != "" && strings.Trim(text, "0123456789") == "" {
		return true // spares a long list the parser
	}
	n, err := expr.Parse(text)
	return err == nil && n.Op == expr.OpNumber
}
