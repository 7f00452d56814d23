package views

import (
	"fmt"
	"slices"

	"profiled/column"
	"profiled/expr"
)

// outputs checks what a query works out for each group: metrics, having and order_by. Each becomes a scalar over fields
// whose Derived is a GroupKey, a *Metric or a *SetExpr.
type outputs struct {
	view *View
	env  expr.Env
	// keys are the fields of group_by, by their folded text.
	keys map[string]*expr.Field
	// logs check aggregates that the query spells out itself. Without them there can be none.
	logs   []*expr.Log
	fields map[string]*expr.Field
	// used are the fields since it was last cleared, and adHoc the metrics that the view does not keep.
	used   []*expr.Field
	adHoc  []*Metric
	within []string
	// unfolded counts the bytes of derived metrics that have been read, each time.
	unfolded int
}

// GroupKey is a place in group_by.
type GroupKey int

// SetExpr is a users() metric, or set algebra on such.
type SetExpr struct {
	Metric      *Metric
	Op          expr.Op
	Left, Right *SetExpr
}

// Metrics adds those that it combines to a list.
func (s *SetExpr) Metrics(found []*Metric) []*Metric {
	switch {
	case s.Metric == nil:
		return s.Right.Metrics(s.Left.Metrics(found))
	case slices.Contains(found, s.Metric):
		return found
	}
	return append(found, s.Metric)
}

func (o *outputs) environment() expr.Env {
	return expr.Env{Schema: expr.Schema{}, Now: o.env.Now, Zone: o.env.Zone, Resolve: o.resolve}
}

func (o *outputs) check(text string) (expr.Scalar, error) {
	s, _, err := scalarOf(text, o.environment())
	return s, err
}

func (o *outputs) use(name string, t column.Type, derived any) *expr.Field {
	if o.fields == nil {
		o.fields = map[string]*expr.Field{}
	}
	if o.fields[name] == nil {
		o.fields[name] = &expr.Field{Of: column.Field{Name: name, Type: t}, Derived: derived}
	}
	o.used = append(o.used, o.fields[name])
	return o.fields[name]
}

func (o *outputs) resolve(text string, n *expr.Node) (expr.Scalar, error) {
	printed := n.String()
	if key := o.keys[column.Fold(printed)]; key != nil {
		return o.use(key.Of.Name, key.Of.Type, key.Derived), nil
	}
	set, err := o.set(text, n)
	if err != nil {
		return nil, err
	} else if set != nil {
		return o.use(printed, column.Type{Kind: column.Int}, set), nil
	}
	m, err := o.metric(text, n)
	switch {
	case err != nil:
		return nil, err
	case m != nil:
		return o.use(m.Name, m.T, m), nil
	case n.Op != expr.OpName:
		return nil, nil
	}
	derived, ok := o.view.derived[column.Fold(n.Text)]
	if !ok {
		return nil, fmt.Errorf("%s is neither a metric nor in group_by%s", printed, expr.Suggest(n.Text, slices.Values(o.names())))
	}
	var s expr.Scalar
	err = o.inside(n.Text, func() (err error) { s, err = o.check(derived); return err })
	return s, err
}

func (o *outputs) names() (names []string) {
	for _, m := range o.view.Metrics {
		names = append(names, m.Name)
	}
	for _, derived := range o.view.Derived {
		names = append(names, derived.name)
	}
	return names
}

// inside checks a derived metric's own text.
func (o *outputs) inside(name string, check func() error) error {
	if slices.Contains(o.within, column.Fold(name)) || len(o.within) > 10 {
		return fmt.Errorf("%s is defined by itself, or through more than 10 others", name)
	}
	if o.unfolded += len(o.view.derived[column.Fold(name)]) + 1; o.unfolded > mostDefinitionBytes {
		return fmt.Errorf("the derived metrics come to more than %d MiB once they are written out", mostDefinitionBytes>>20)
	}
	o.within = append(o.within, column.Fold(name))
	defer func() { o.within = o.within[:len(o.within)-1] }()
	if err := check(); err != nil {
		return fmt.Errorf("in %s: %s", name, err.Error()) // its position is in another text
	}
	return nil
}

// metric finds the metric that a node names or spells out, or nil.
func (o *outputs) metric(text string, n *expr.Node) (*Metric, error) {
	switch {
	case n.Op == expr.OpName:
		return o.view.metric(n.Text), nil
	case !expr.IsAggregate(n):
		return nil, nil
	case o.logs == nil:
		return nil, fmt.Errorf("%s belongs under a log's metrics", n)
	}
	for _, m := range o.adHoc {
		if m.Name == n.String() {
			return m, nil
		}
	}
	m, first := &Metric{Name: n.String()}, error(nil)
	for _, log := range o.logs { // those that have its columns
		if err := m.addLog(text, n, log); err != nil && m.FedBy(log.Name) {
			return nil, err
		} else if first == nil {
			first = err
		}
	}
	if m.Aggregate == nil {
		return nil, first
	}
	o.adHoc = append(o.adHoc, m)
	return m, nil
}

// set reads a node as set algebra, or returns nil if it is anything else.
func (o *outputs) set(text string, n *expr.Node) (set *SetExpr, err error) {
	switch n.Op {
	case expr.OpAnd, expr.OpOr, expr.OpXor, expr.OpAndNot:
		set = &SetExpr{Op: n.Op}
		right := n.Args[1]
		if n.Op == expr.OpAnd && right.Op == expr.OpNot {
			set.Op, right = expr.OpAndNot, right.Args[0]
		}
		if set.Left, err = o.set(text, n.Args[0]); set.Left != nil {
			set.Right, err = o.set(text, right)
		}
		if set.Right == nil {
			return nil, err
		}
		return set, nil
	case expr.OpName:
		if derived, ok := o.view.derived[column.Fold(n.Text)]; ok {
			err = o.inside(n.Text, func() error {
				tree, err := expr.Parse(derived)
				if err == nil {
					set, err = o.set(derived, tree)
				}
				return err
			})
			return set, err
		}
	}
	m, err := o.metric(text, n)
	if m == nil || m.Fn != "users" {
		return nil, err
	}
	return &SetExpr{Metric: m}, nil
}

// SelectsUsers reports whether a metric of the view is a set of users.
func (v *View) SelectsUsers(name string) bool {
	set, _ := (&outputs{view: v}).set(name, &expr.Node{Op: expr.OpName, Text: name})
	return set != nil
}
