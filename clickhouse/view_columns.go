package clickhouse

import (
	"fmt"
	"slices"

	"profiled/aggregate"
	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/views"
)

// reduction is how a column of cells is worked out from events, and how cells merge.
type reduction string

const (
	dimension reduction = "by" // a dimension
	counting  reduction = "count"
	summing   reduction = "sum"
	least     reduction = "min"
	greatest  reduction = "max"
	// The earliest and latest are tuples that sort as they should: whether there is one, its order, its arrival, its value.
	earliest reduction = "first"
	latest   reduction = "last"
	// The rest are arrays. A set of users is two, since IDs that are ints are several times quicker as such.
	distinct  reduction = "set"
	allValues reduction = "bag"
	intUsers  reduction = "ints"
	textUsers reduction = "texts"
)

var reductions = map[aggregate.Kind]reduction{
	aggregate.Sum: summing, aggregate.Min: least, aggregate.Max: greatest, aggregate.First: earliest, aggregate.Last: latest,
	aggregate.Set: distinct, aggregate.Bag: allValues,
}

// cellColumn is a dimension, or one slot of a metric.
type cellColumn struct {
	Reduction reduction     `json:"reduction"`
	Types     []column.Type `json:"types"`
	// Meanings has, by log, a name that follows from what it holds, so that a view that changes finds its old cells.
	Meanings map[string]string `json:"meanings"`

	slots map[string]*aggregate.Slot
}

// metricColumns lists those of a metric.
func metricColumns(m *views.Metric) (columns []cellColumn) {
	for i, types := range m.Types {
		c := cellColumn{Types: slices.Clone(types), Meanings: map[string]string{}, slots: map[string]*aggregate.Slot{}}
		for log, slots := range m.Slots {
			c.Reduction, c.Meanings[log], c.slots[log] = reductions[slots[i].Kind], slots[i].States[0].Name, slots[i]
			for k, t := range slots[i].Types() {
				c.Types[k] = roomFor(c.Types[k].Element(), t)
			}
		}
		if m.Fn == "count" || m.Fn == "avg" && i == 1 {
			c.Reduction = counting
		} else if m.Fn == "users" {
			c.Reduction = intUsers
			columns = append(columns, c)
			c.Reduction, c.Types = textUsers, []column.Type{text}
		}
		columns = append(columns, c)
	}
	return columns
}

// roomFor widens a type that logs share if one log's numbers get more decimals in it.
func roomFor(shared, own column.Type) column.Type {
	shared.Wide = shared.Wide || shared.Kind.Exact() && own.Scale < shared.Scale
	return shared
}

// layoutOf lists a view's columns: its dimensions, and then those of each metric.
func layoutOf(v *views.View) (columns []cellColumn) {
	for i, d := range v.Dimensions {
		c := cellColumn{Reduction: dimension, Types: []column.Type{d.Field.Type()}, Meanings: map[string]string{}}
		for _, f := range v.Feeds {
			c.Types[0], c.Meanings[f.Log.Name] = roomFor(c.Types[0], f.Dimensions[i].Type()), d.Field.Of.Name
		}
		columns = append(columns, c)
	}
	for _, m := range v.Metrics {
		columns = append(columns, metricColumns(m)...)
	}
	return columns
}

func cellName(i int) string { return fmt.Sprint("c", i) }

// fits reports whether the view's tables can hold what its definition gives now.
func (v *view) fits(live *views.Live) bool {
	if live.Problem != nil {
		return false
	}
	for _, f := range live.Feeds {
		if !slices.EqualFunc(v.Feeds[f.Log.Name].Stamps, stampsOf(f), func(have, need column.Field) bool { return holds(have.Type, need.Type) }) {
			return false
		}
	}
	return slices.EqualFunc(v.Columns, layoutOf(live.View), func(have, need cellColumn) bool { return slices.EqualFunc(have.Types, need.Types, holds) })
}

func stampsOf(f *views.Feed) (stamps []column.Field) {
	for _, stamp := range f.Stamps {
		if !slices.Contains(stamps, stamp.Of) {
			stamps = append(stamps, stamp.Of)
		}
	}
	return stamps
}

func (f *feed) stampColumns() (names []string) {
	for i := range f.Stamps {
		names = append(names, fmt.Sprint("s", i))
	}
	return names
}

func (c cellColumn) ofUsers() bool { return c.Reduction == intUsers || c.Reduction == textUsers }

// stateType is the type of what events reduce to.
func (c cellColumn) stateType() string {
	t := c.Types[0]
	switch c.Reduction {
	case dimension:
		return storedType(t)
	case counting:
		return "Int64"
	case summing:
		return map[string]string{"Float64": "Float64", "Int64": "Int128", "Int128": "Int256"}[chsql.Element(t)]
	case least, greatest:
		return chsql.Type(t)
	case earliest, latest:
		return fmt.Sprintf("Tuple(UInt8, %s, Int64, %s)", chsql.Type(t), chsql.Type(c.Types[2]))
	}
	return "Array(" + chsql.Element(t) + ")"
}

// inputType is the type of what one event gives: the state, but only a user and not a set.
func (c cellColumn) inputType() string {
	if c.ofUsers() {
		return chsql.Type(c.Types[0])
	}
	return c.stateType()
}

// merge is the aggregate function for states, and reduce that for inputs.
func (c cellColumn) merge() string {
	switch c.Reduction {
	case counting, summing:
		return "sum"
	case least, earliest:
		return "min"
	case greatest, latest:
		return "max"
	case allValues:
		return "groupArrayArray"
	}
	return "groupUniqArrayArray"
}

func (c cellColumn) reduce() string {
	if c.ofUsers() {
		return "groupUniqArray"
	}
	return c.merge()
}

// nothing is the value of a type that changes no merge.
func (c cellColumn) nothing(typ string) string {
	if c.Reduction == earliest {
		return "CAST((1, NULL, 0, NULL) AS " + typ + ")"
	}
	return "defaultValueOfTypeName('" + typ + "')"
}
