package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"profiled/column"
)

// Log is what checking needs to know of an event log.
type Log struct {
	Name string
	// Env resolves its columns.
	Env      Env
	Time     *Field
	HasUsers bool
}

// Events is the events of a log that pass a filter.
type Events struct {
	Log   string
	Where Cond
	// Fields are the columns that its text names.
	Fields []column.Field
}

// Memo lets an engine work something out once for all the conditions of a request that share it.
type Memo struct {
	once  sync.Once
	value any
	err   error
}

// Once returns what work returned the first time.
func Once[T any](m *Memo, work func() (T, error)) (T, error) {
	m.once.Do(func() { m.err = errors.New("an earlier try failed"); m.value, m.err = work() })
	value, _ := m.value.(T)
	return value, m.err
}

type (
	// Did holds for the users with any of some events.
	Did struct {
		*Events
		Memo
	}
	// Reached holds for the users who went through the first Depth steps of a chain.
	Reached struct {
		*Chain
		Depth int
	}
	// ViewUsers holds for the users of a view's metric, in the cells that pass a filter.
	ViewUsers struct {
		View, Metric, Where string
		Now                 time.Time
		// Permit is the Env's, unless this is in a saved audience.
		Permit func(log string, fields []column.Field) error
		Memo
	}
	// Held is a condition that an engine has worked out already.
	Held struct{ Users any }
)

func (*Did) cond()       {}
func (*Reached) cond()   {}
func (*ViewUsers) cond() {}
func (*Held) cond()      {}

// Chain is steps that each come at or after the one before, from different events.
type Chain struct {
	Steps []*Events
	// Window is how long after the first they may be, in microseconds, or negative for any time.
	Window int64
	Memo
}

// MaxSteps limits a chain.
const MaxSteps = 16

// Aggregate is a checked call of count, sum or their kin.
type Aggregate struct {
	Fn string
	// Value is nil for count() and users(). By is what first, last, arg_min and arg_max order by.
	Value, By Scalar
	Quantile  float64
	Where     Cond
	T         column.Type
	// Text is its arguments and filter as they print.
	Text   string
	Fields []column.Field
}

// PerUser is the Derived of a field that aggregates each user's events.
type PerUser struct {
	Log string
	*Aggregate
	Memo
}

var aggregates = map[string]string{
	"count": "value?", "users": "", "sum": "value", "min": "value", "max": "value", "avg": "value", "uniq": "value", "median": "value",
	"quantile": "value, q", "first": "value", "last": "value", "arg_min": "value, by", "arg_max": "value, by",
}

// IsAggregate reports whether a node calls an aggregate function.
func IsAggregate(n *Node) bool {
	_, known := aggregates[n.Text]
	return known && n.Op == OpCall
}

// pass ends the walk if err is not nil.
func (c *checker) pass(n *Node, err error) {
	if mistake, ok := errors.AsType[*Error](err); ok {
		panic(mistake)
	} else if err != nil {
		c.fail(n, "%v", err)
	}
}

func newChecker(text string, env Env) *checker {
	return &checker{Env: env, text: text, clock: column.NewClock(env.Zone), fields: map[string]*Field{}}
}

// CheckScalar checks a tree, parsed from text, as a value. It also returns the fields that it names.
func CheckScalar(text string, tree *Node, env Env) (s Scalar, fields []column.Field, err error) {
	c := newChecker(text, env)
	defer c.catch(&err)
	if s = c.settle(tree, c.scalar(tree)); s.Type().Kind == 0 {
		c.fail(tree, "NULL has no type")
	}
	return s, c.result.Fields, nil
}

// CheckAggregate checks a call of an aggregate over a log's events.
func CheckAggregate(text string, call *Node, log *Log) (a *Aggregate, err error) {
	c := newChecker(text, log.Env)
	defer c.catch(&err)
	return c.aggregate(call, log), nil
}

func splitWhere(n *Node) (args []*Node, where *Node) {
	if last := len(n.Args) - 1; last >= 0 && n.Args[last].Op == OpWhere {
		return n.Args[:last], n.Args[last].Args[0]
	}
	return n.Args, nil
}

func (c *checker) aggregate(n *Node, log *Log) *Aggregate {
	args, where := splitWhere(n)
	a := &Aggregate{Fn: n.Text, Where: Const(true), T: intType, Text: strings.TrimPrefix(n.String(), n.Text)}
	if signature := aggregates[a.Fn]; len(args) != len(strings.Fields(signature)) && (a.Fn != "count" || len(args) > 0) {
		c.fail(n, "wrong number of arguments; write %s(%s), with a WHERE if you like", a.Fn, signature)
	}
	if where != nil {
		a.Where = c.cond(where)
	}
	if len(args) > 0 && (a.Fn == "uniq" || a.Fn == "count") {
		a.Value = c.settle(args[0], c.scalar(args[0]))
	} else if len(args) > 0 {
		a.Value = c.settle(args[0], c.single(args[0]))
		a.T = a.Value.Type()
	}
	switch a.Fn {
	case "users":
		if !log.HasUsers {
			c.fail(n, "%s has no user column", log.Name)
		}
	case "sum", "avg", "median", "quantile":
		if a.T.Kind == column.Bool && a.Fn != "median" && a.Fn != "quantile" {
			a.Value = choose(intType, in(a.Value, Ranges{Point(boolType, column.Value{Key: 1})}), &Literal{T: intType, Value: column.Value{Key: 1}},
				choose(intType, Present(a.Value), &Literal{T: intType}, &Literal{T: intType, Missing: true}))
		}
		a.T = c.numeric(args[0], a.Value).Type()
		if a.T.Single, a.Quantile = false, 0.5; a.Fn != "sum" {
			a.T = floatType
		}
		if a.Fn == "quantile" {
			q, ok := c.scalar(args[1]).(number)
			if ok {
				a.Quantile, _ = q.Float64()
			}
			if !ok || a.Quantile < 0 || a.Quantile > 1 {
				c.fail(args[1], "q must be a number from 0 to 1")
			}
		}
	case "first", "last":
		a.By = log.Time
	case "arg_min", "arg_max":
		a.By = c.settle(args[1], c.single(args[1]))
	}
	a.Fields = c.result.Fields
	return a
}

// logOf finds the log that a call is about, and a checker for its columns.
func (c *checker) logOf(n *Node, name string) (*Log, *checker) {
	if c.Log == nil {
		c.fail(n, "%s cannot be used here", n.Text)
	}
	log, err := c.Log(name)
	if c.pass(n, err); !log.HasUsers {
		c.fail(n, "%s has no user column", log.Name)
	}
	inner := newChecker(c.text, log.Env)
	inner.Now = c.Now
	return log, inner
}

func (c *checker) events(n *Node) *Events {
	args, where := splitWhere(n)
	if n.Op != OpCall || n.Text != "did" || len(args) != 1 || args[0].Op != OpName {
		c.fail(n, "write did(log) or did(log WHERE condition)")
	}
	log, inner := c.logOf(n, args[0].Text)
	events := &Events{Log: log.Name, Where: Const(true)}
	if where != nil {
		events.Where = inner.cond(where)
	}
	return c.reads(events, inner)
}

func (c *checker) reads(events *Events, inner *checker) *Events {
	if len(c.within) == 0 {
		events.Fields = inner.result.Fields
	}
	c.result.Events = append(c.result.Events, events)
	return events
}

// sequence checks sequence(did(a), did(b), …), which may end in an interval.
func (c *checker) sequence(n *Node) Cond {
	chain, steps := &Chain{Window: -1}, n.Args
	if last := len(steps) - 1; last > 0 && steps[last].Op == OpInterval {
		window := c.scalar(steps[last]).(interval)
		if chain.Window, steps = window.amount*size[window.unit], steps[:last]; window.unit >= Day {
			chain.Window = min(chain.Window, FarthestDate) * column.Day
		}
		if window.unit > Week || window.amount < 0 {
			c.fail(n.Args[last], "a window has a fixed length: use seconds, minutes, hours, days or weeks")
		}
	}
	if len(steps) == 0 || len(steps) > MaxSteps {
		c.fail(n, "write sequence(did(…), did(…), INTERVAL 1 HOUR), with from 1 to %d steps and an interval if you like", MaxSteps)
	}
	for _, step := range steps {
		chain.Steps = append(chain.Steps, c.events(step))
	}
	return &Reached{chain, len(steps)}
}

// perUser checks count(log WHERE …), or sum(log.column WHERE …) and its kin.
func (c *checker) perUser(n *Node) Scalar {
	args, _ := splitWhere(n)
	first := n
	for len(args) > 0 && first.Op != OpName && len(first.Args) > 0 {
		first = first.Args[max(slices.IndexFunc(first.Args, hasName), 0)]
	}
	name, _, qualified := strings.Cut(first.Text, ".")
	if first.Op != OpName || n.Text == "users" || !qualified && n.Text != "count" {
		c.fail(n, "write count(log WHERE condition), or %s(log.column WHERE condition)", strings.Replace(n.Text, "users", "sum", 1))
	}
	log, inner := c.logOf(n, name)
	call := *n
	if !qualified {
		call.Args = n.Args[1:]
	}
	a := inner.aggregate(&call, log)
	c.reads(&Events{Log: log.Name, Where: a.Where}, inner)
	return &Field{Of: column.Field{Name: fmt.Sprint(n), Type: a.T}, Derived: &PerUser{Log: log.Name, Aggregate: a}}
}

func hasName(n *Node) bool { return n.Op == OpName || slices.ContainsFunc(n.Args, hasName) }
