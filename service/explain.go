package service

import (
	"cmp"
	"context"

	"profiled/column"
	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/fault"
	"profiled/wire"
)

const mostClauses = 1000

type explanation struct {
	*session
	wire.ExplainRequest
	counter
	clauses int
}

// Explain answers wire.Explain.
func (s *Service) Explain(ctx context.Context, request wire.ExplainRequest) (*wire.ExplainReply, error) {
	c, err := s.open(ctx, wire.Crowd{Expr: request.Expr, At: request.At})
	if err != nil {
		return nil, err
	}
	defer c.Release()
	if request.User != "" {
		if err := Require(ctx, wire.Exporter); err != nil {
			return nil, err
		}
		if _, err := c.user(string(request.User), nil); err != nil {
			return nil, err
		}
	}
	tree, _ := expr.Parse(request.Expr) // it has just been checked
	e := &explanation{session: c.session, ExplainRequest: request, counter: counter{ctx: ctx}}
	reply := &wire.ExplainReply{Clause: e.clause(tree), Total: c.Population(), Answer: c.answer}
	if e.err == nil {
		reply.Plan, e.err = c.Explain(ctx, c.cond)
	}
	return reply, e.err
}

func (e *explanation) clause(n *expr.Node) (clause wire.Clause) {
	if e.clauses++; e.clauses > mostClauses && e.err == nil {
		e.err = fault.Invalid.Errorf("explain takes at most %d clauses", mostClauses)
	}
	if e.err != nil {
		return clause
	}
	release := admit.Mark(e.ctx)
	checked, err := expr.CheckTree(e.Expr, n, e.env)
	if e.err = err; err != nil {
		return clause
	}
	present := make([]expr.Cond, len(checked.Named))
	for i, field := range checked.Named {
		present[i] = expr.Present(&expr.Field{Of: field})
	}
	clause = wire.Clause{Expr: n.String(), Count: e.count(e.session, checked.Cond), Missing: e.count(e.session, expr.Not(expr.AllOf(present...)))}
	release()
	e.err = cmp.Or(e.err, admit.Charge(e.ctx, bytesPerText*len(clause.Expr)))
	for _, term := range n.Clauses() {
		if clause.Op = string(n.Op); n.Op == expr.OpAndNot {
			clause.Op = string(expr.OpAnd)
		}
		clause.Clauses = append(clause.Clauses, e.clause(term))
	}
	if e.User != "" && e.err == nil {
		e.addUser(&clause, checked.Cond, checked.Named)
	}
	return clause
}

func (e *explanation) addUser(clause *wire.Clause, cond expr.Cond, fields []column.Field) {
	id := string(e.User)
	in, err := e.Test(e.ctx, []expr.Cond{cond}, []string{id})
	if e.err = err; err != nil {
		return
	}
	if clause.Holds = &in[0][0]; clause.Op == "" {
		clause.Values, e.err = e.user(id, fields)
		for i := 0; i < len(fields) && e.err == nil; i++ {
			if clause.Values[fields[i].Name] == nil {
				clause.Values[fields[i].Name] = wire.Value("null")
			}
		}
	}
}
