package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"profiled/aggregate"
	"profiled/column"
	"profiled/expr"
)

// CellTime is the column with the start of each cell's bucket, or of its day if the bucket is longer.
var CellTime = &expr.Field{Of: column.Field{Name: "\x00time", Type: column.Type{Kind: column.Timestamp}}}

// View is a checked definition.
type View struct {
	*Definition
	// Grain is the finest that its cells can answer.
	Grain      expr.Unit
	Dimensions []Dimension
	Metrics    []*Metric
	Feeds      []*Feed
	// DerivedFields are the derived metrics, with their types.
	DerivedFields []column.Field
	derived       map[string]string
}

// Dimension is a column of the cells. That column's name is the expression, as with states.
type Dimension struct {
	Name  string
	Field *expr.Field
}

// Metric is an aggregate over one or more logs.
type Metric struct {
	Name string
	// Aggregate is the first log's, with the type that holds them all. Types are likewise those of each slot's states.
	*expr.Aggregate
	Types [][]column.Type
	// Slots are by log.
	Slots map[string][]*aggregate.Slot
	// Signature tells it from a metric with the same name and another meaning.
	Signature string
}

// Feed is what a view takes from one log.
type Feed struct {
	Log        *expr.Log
	Filter     expr.Cond
	Dimensions []expr.Scalar
	// Stamps are the tags and lookups that it reads.
	Stamps []*expr.Field
	// Signature changes whenever its parts must be built anew.
	Signature string
}

// Compile checks a definition against the logs as they are.
func Compile(d *Definition, findLog func(name string) (*expr.Log, error)) (*View, error) {
	v := &View{Definition: d, Grain: expr.Day, derived: map[string]string{}}
	switch bucket := cmp.Or(d.Bucket, "day"); bucket {
	case "minute", "hour":
		v.Grain, _ = expr.ParseUnit(bucket)
	case "day", "month", "none": // parts are cut by day in any case
	default:
		return nil, fmt.Errorf("bucket takes minute, hour, day, month or none; not %q", bucket)
	}
	if err := v.checkNames(); err != nil {
		return nil, err
	}
	for _, log := range d.Logs {
		found, err := findLog(log.name)
		if err != nil {
			return nil, err
		}
		if err := v.addFeed(found, log.value); err != nil {
			return nil, fmt.Errorf("log %s, %w", log.name, err)
		}
	}
	for _, derived := range d.Derived {
		v.derived[column.Fold(derived.name)] = derived.value
	}
	o := &outputs{view: v, env: v.Feeds[0].Log.Env}
	for _, derived := range d.Derived {
		s, err := o.check(derived.value)
		if err != nil {
			return nil, fmt.Errorf("derived %s: %w", derived.name, err)
		}
		v.DerivedFields = append(v.DerivedFields, column.Field{Name: derived.name, Type: s.Type()})
	}
	return v, nil
}

func (v *View) checkNames() error {
	kinds := map[string]string{}
	claim := func(kind string, entries ordered[string]) error {
		own := map[string]bool{}
		for _, e := range entries {
			name := column.Fold(e.name)
			if other := kinds[name]; own[name] || other != "" && other != kind || name == "" {
				return fmt.Errorf("the name %q is used twice", e.name)
			}
			kinds[name], own[name] = kind, true
		}
		return nil
	}
	err := cmp.Or(claim("dimension", v.Definition.Dimensions), claim("derived", v.Derived))
	for i, log := range v.Logs {
		if err = cmp.Or(err, claim("metric", log.value.Metrics)); slices.IndexFunc(v.LogNames(), func(name string) bool { return strings.EqualFold(name, log.name) }) != i {
			return fmt.Errorf("the log %s is there twice", log.name)
		}
	}
	return err
}

func (v *View) addFeed(log *expr.Log, d LogDefinition) error {
	feed, stored := &Feed{Log: log, Filter: expr.Const(true)}, *log
	signature := []string{v.Grain.String(), d.Where}
	// What is stored must not depend on when it is worked out, and must name no user.
	stored.Env.Resolve = func(text string, n *expr.Node) (expr.Scalar, error) {
		if n.Op == expr.OpCall && (n.Text == "now" || n.Text == "today") {
			return nil, fmt.Errorf("%s() changes, so a view cannot store it; use it in a query", n.Text)
		}
		s, err := log.Env.Resolve(text, n)
		if field, ok := s.(*expr.Field); ok && field.Derived == (UserID{}) {
			return nil, fmt.Errorf("a view cannot store user IDs; count them with users(), or query the log")
		} else if ok && field.Derived != nil {
			feed.Stamps = append(feed.Stamps, field)
		}
		return s, err
	}
	if d.Where != "" {
		checked, err := expr.Check(d.Where, stored.Env)
		if err != nil {
			return fmt.Errorf("where: %w", err)
		}
		feed.Filter = checked.Cond
	}
	for i, dimension := range v.Definition.Dimensions {
		s, tree, err := scalarOf(dimension.value, stored.Env)
		if err == nil {
			err = v.addDimension(i, dimension.name, tree.String(), s.Type())
		}
		if err != nil {
			return fmt.Errorf("dimension %s: %w", dimension.name, err)
		}
		feed.Dimensions, signature = append(feed.Dimensions, s), append(signature, tree.String())
	}
	for _, metric := range d.Metrics {
		tree, err := expr.Parse(metric.value)
		if err == nil && !expr.IsAggregate(tree) {
			err = fmt.Errorf("%s is not one aggregate, like sum(x); put arithmetic on metrics under derived", tree)
		}
		if err == nil {
			err = v.addMetric(metric.name, metric.value, tree, &stored)
		}
		if err != nil {
			return fmt.Errorf("metric %s: %w", metric.name, err)
		}
		signature = append(signature, tree.String())
	}
	slices.Sort(signature[2:])
	feed.Signature, v.Feeds = fmt.Sprintf("%x", xxh3.HashString(strings.Join(signature, "\x00"))), append(v.Feeds, feed)
	return nil
}

// UserID is the Derived of a log's ID column.
type UserID struct{}

func scalarOf(text string, env expr.Env) (expr.Scalar, *expr.Node, error) {
	tree, err := expr.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	s, _, err := expr.CheckScalar(text, tree, env)
	return s, tree, err
}

func (v *View) addDimension(i int, name, text string, t column.Type) error {
	if t.List {
		return fmt.Errorf("%s is a list, and an event is in one cell", text)
	}
	if i == len(v.Dimensions) {
		v.Dimensions = append(v.Dimensions, Dimension{name, &expr.Field{Of: column.Field{Name: dimensionPrefix + text, Type: t}}})
	}
	return widen(&v.Dimensions[i].Field.Of.Type, t)
}

const dimensionPrefix = "\x00by "

func widen(t *column.Type, other column.Type) error {
	joined, ok := column.Join(*t, other)
	if !ok {
		return fmt.Errorf("it is %s here, and %s in an earlier log", other, *t)
	}
	*t = joined
	return nil
}

func (v *View) metric(name string) *Metric {
	for _, m := range v.Metrics {
		if strings.EqualFold(m.Name, name) {
			return m
		}
	}
	return nil
}

func (v *View) addMetric(name, text string, call *expr.Node, log *expr.Log) error {
	m := v.metric(name)
	if m == nil {
		m = &Metric{Name: name}
		v.Metrics = append(v.Metrics, m)
	}
	return m.addLog(text, call, log)
}

func (m *Metric) addLog(text string, call *expr.Node, log *expr.Log) error {
	a, err := expr.CheckAggregate(text, call, log)
	if err != nil {
		return err
	}
	return m.add(a, log.Name)
}

// MetricOf is an aggregate over one log.
func MetricOf(a *expr.Aggregate, log string) *Metric {
	m := new(Metric)
	_ = m.add(a, log) // it agrees with itself
	return m
}

func (m *Metric) add(a *expr.Aggregate, log string) (err error) {
	slots := aggregate.SlotsOf(a)
	if m.Aggregate == nil {
		m.Aggregate, m.Slots = a, map[string][]*aggregate.Slot{}
		for _, slot := range slots {
			m.Types = append(m.Types, slot.Types())
		}
	} else if a.Fn != m.Fn || a.Quantile != m.Quantile {
		return fmt.Errorf("it is %s here, and %s in an earlier log", a.Fn, m.Fn)
	}
	m.Slots[log], m.Signature = slots, m.Signature+log+" "+a.Fn+a.Text+"\n"
	for i, slot := range slots {
		for j, t := range slot.Types() {
			err = cmp.Or(err, widen(&m.Types[i][j], t))
		}
	}
	return cmp.Or(err, widen(&m.T, a.T))
}

// Feed returns what the view takes from a log, or nil.
func (v *View) Feed(log string) *Feed {
	for _, feed := range v.Feeds {
		if feed.Log.Name == log {
			return feed
		}
	}
	return nil
}

// FedBy reports whether a log feeds the metric.
func (m *Metric) FedBy(log string) bool { return m.Slots[log] != nil }

// OfLog is a view without a definition, through which a log is queried.
func OfLog(log *expr.Log) *View {
	return &View{Definition: new(Definition), Feeds: []*Feed{{Log: log, Filter: expr.Const(true)}}}
}

// Indexed reports whether a column of a view's part can be in a condition, and so needs bitmaps.
func Indexed(name string) bool { return name[0] == 0 }

// HoldsUsers reports whether a column of a view's part has ordinals.
func HoldsUsers(name string) bool { return strings.HasPrefix(name, "users(") }
