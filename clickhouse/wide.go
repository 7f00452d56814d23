package clickhouse

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"profiled/abswitch"
	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/tagload"
)

// wide is a table with a row for each user and a column for each of some versions of tags. It never changes.
type wide struct {
	Name string `json:"name"`
	Rows int    `json:"rows"`
	// Integers says that every ID is one.
	Integers bool `json:"integers,omitempty"`
	// Members are the columns that say who had a row in a load. Every row is in at least one.
	Members []string             `json:"members"`
	Columns map[string]tagColumn `json:"columns"`
}

// tagColumn is a version of a tag. It has the same name in every table that it is carried to.
type tagColumn struct {
	column.Summary
	// Element is the narrowest ClickHouse type that holds each of its values, and Few says that they are text which repeats.
	Element string `json:"element"`
	Few     bool   `json:"few,omitempty"`
	// Gaps says that in this table it is Nullable.
	Gaps bool `json:"gaps,omitempty"`
}

// stored is its ClickHouse type, where some rows may lack it or none does.
func (c tagColumn) stored(gaps bool) string {
	t := c.Element
	if gaps && !c.Type.List {
		t = "Nullable(" + t + ")"
	}
	if c.Few {
		t = "LowCardinality(" + t + ")"
	}
	if c.Type.List {
		return "Array(" + t + ")"
	}
	return t
}

// missing is the SQL of no value.
func (c tagColumn) missing() string {
	if c.Type.List {
		return "CAST([] AS " + c.stored(true) + ")"
	}
	return "CAST(NULL AS " + c.stored(true) + ")"
}

// present is the SQL that tests a column for a value. Of a list it reads only the length.
func present(t column.Type, name string) string {
	if t.List {
		return "(" + name + ".size0 > 0)"
	}
	return "isNotNull(" + name + ")"
}

func (w *wide) has(name string) bool {
	_, tag := w.Columns[name]
	return tag || slices.Contains(w.Members, name)
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9]+`)

// newColumn names a column after a tag, for those who read the SQL, but with nothing that needs quotes.
func (d *draft) newColumn(tag string) string {
	d.named++
	return fmt.Sprintf("t%d_%d_%.40s", d.serial, d.named, unsafeInName.ReplaceAllString(tag, "_"))
}

// A wide table also has each ID as a number, n, or 0 if it is none. That sorts better, and is far quicker to read.
const (
	idAsNumber = "if(toString(toInt64OrZero(id)) = id, toInt64OrZero(id), 0)"
	textID     = "toString(n) != id"
)

// createWide creates and names a table whose other fields are filled in. It has id, and then the columns in order.
func (d *draft) createWide(ctx context.Context, w *wide, order []string) (err error) {
	columns := []string{"id String", "n Int64 MATERIALIZED " + idAsNumber + " CODEC(Delta, LZ4)"}
	for _, name := range order {
		if tag, ok := w.Columns[name]; ok {
			tag.Gaps = tag.Rows < w.Rows
			w.Columns[name], columns = tag, append(columns, name+" "+tag.stored(tag.Gaps))
		} else {
			columns = append(columns, name+" UInt8")
		}
	}
	w.Name, err = d.create(ctx, "tags_"+d.Now().In(d.zone).Format("20060102"), strings.Join(columns, ", "), "MergeTree ORDER BY (n, id)")
	return err
}

// checkWide makes sure that a table that has been filled has the rows that it should, on every replica.
func (d *draft) checkWide(ctx context.Context, w *wide) error {
	if err := d.settle(ctx, w.Name); err != nil {
		return err
	}
	rows, err := d.number(ctx, statement{sql: "SELECT count() FROM " + d.table(w.Name)})
	if err == nil && rows != w.Rows {
		return fmt.Errorf("the table %s has %d rows in ClickHouse, and should have %d; nothing changed", w.Name, rows, w.Rows)
	}
	return err
}

// countValues counts, for some columns, the rows that have a value and meet a condition.
func (e *Engine) countValues(ctx context.Context, w *wide, names []string, where string) ([]column.Value, error) {
	counts := []string{"count()"}
	for _, name := range names {
		counts = append(counts, "countIf("+present(w.Columns[name].Type, name)+")")
	}
	row, err := e.row(ctx, statement{sql: fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(counts, ", "), e.table(w.Name), where)},
		slices.Repeat([]column.Type{integer}, len(counts))...)
	if err != nil {
		return nil, err
	}
	return row[1:], nil
}

// columnsOf lists the columns that a generation needs: of its tags, and of their members.
func columnsOf(g abswitch.Generation) (tags, members []string) {
	for _, tag := range g.Tags {
		if tags = append(tags, tag.File); !slices.Contains(members, tag.Members) {
			members = append(members, tag.Members)
		}
	}
	return tags, members
}

// noTags stands for the table of a generation that needs none.
var noTags = &wide{Integers: true}

// tableOf finds a table with a generation's tags and exactly its users, or is nil.
func tableOf(g abswitch.Generation, tables []*wide) *wide {
	tags, members := columnsOf(g)
	if len(tags) == 0 {
		return noTags
	}
	for _, w := range tables {
		if len(w.Members) == len(members) && !slices.ContainsFunc(slices.Concat(tags, members), func(name string) bool { return !w.has(name) }) {
			return w
		}
	}
	return nil
}

// source is some columns of a table.
type source struct {
	*wide
	names []string
}

// sourcesOf finds a table for each of some columns, and keeps to those that it has already taken where it can.
func sourcesOf(names []string, tables []*wide) (sources []source) {
	for _, name := range names {
		i := slices.IndexFunc(sources, func(s source) bool { return s.has(name) })
		if i < 0 {
			i, sources = len(sources), append(sources, source{wide: tables[slices.IndexFunc(tables, func(w *wide) bool { return w.has(name) })]})
		}
		sources[i].names = append(sources[i].names, name)
	}
	return sources
}

// keepWide lists those of some tables that the generations need. The staged one lacks a table of its own once the live
// one has changed, and then keeps those that one can be joined from.
func (s *state) keepWide(tables []*wide) {
	s.Wide = nil
	keep := func(w *wide) {
		if w != noTags && !slices.Contains(s.Wide, w) {
			s.Wide = append(s.Wide, w)
		}
	}
	for _, g := range tagload.All(&s.Manifest) {
		if w := tableOf(g, tables); w != nil {
			keep(w)
			continue
		}
		tags, members := columnsOf(g)
		for _, source := range sourcesOf(slices.Concat(tags, members), slices.Concat(s.Wide, tables)) {
			keep(source.wide)
		}
	}
}

// idsAmong is the SQL that finds some users in a wide table by its index.
func idsAmong(p *chsql.Params, ids []string) string {
	numbers := make([]column.Value, len(ids))
	for i, id := range ids {
		if n, ok := column.IntID(id); ok {
			numbers[i].Key = n
		}
	}
	return fmt.Sprintf("n IN %s AND id IN %s", p.Values(integer, slices.Compact(numbers)), p.Texts(ids))
}
