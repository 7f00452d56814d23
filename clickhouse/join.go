package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"profiled/abswitch"
)

// joined is a shard's rows of several tables side by side, one for each ID in any of them. A row that a table lacks
// has none of its tags, and is none of its members. Only the columns that wanted reports are taken.
func (e *Engine) joined(sources []source, wanted func(name string) bool) (sql string) {
	// The right side of a join is held in memory, until there is too much of it.
	sources = slices.SortedStableFunc(slices.Values(sources), func(a, b source) int { return cmp.Compare(b.Rows*len(b.names), a.Rows*len(a.names)) })
	for i, source := range sources {
		list := []string{"id"}
		for _, name := range source.names {
			if tag, ok := source.Columns[name]; ok && !tag.Type.List && wanted(name) {
				list = append(list, fmt.Sprintf("toNullable(%s) AS %[1]s", name))
			} else if wanted(name) {
				list = append(list, name)
			}
		}
		side := fmt.Sprintf("SELECT %s FROM %s", strings.Join(list, ", "), e.local(source.Name))
		if i > 0 {
			side = fmt.Sprintf("SELECT * FROM (%s) AS earlier FULL JOIN (%s) AS later USING (id)", sql, side)
		}
		sql = side
	}
	return sql
}

// join makes a table, which is described but for its rows, from others. Each shard joins its own rows. A column is
// the one of its name in the sources, unless formulas has SQL for it.
func (d *draft) join(ctx context.Context, w *wide, order []string, sources []source, formulas map[string]string) error {
	var values, members []string
	for i, name := range order {
		value := cmp.Or(formulas[name], name)
		if values = append(values, fmt.Sprintf("%s AS c%d", value, i)); slices.Contains(w.Members, name) {
			members = append(members, value)
		}
	}
	where := strings.Join(members, " OR ")
	// The users are counted first: a column that all of them have need not be Nullable, and is quicker for it.
	users := d.joined(sources, func(name string) bool {
		return slices.ContainsFunc(sources, func(s source) bool { return slices.Contains(s.Members, name) })
	})
	row, err := d.row(ctx, statement{sql: fmt.Sprintf("SELECT count(), countIf(%s) FROM %s", textID,
		d.eachShard(fmt.Sprintf("SELECT id, %s AS n FROM (%s) WHERE %s", idAsNumber, users, where)))}, integer, integer)
	if err != nil {
		return err
	}
	w.Rows, w.Integers = int(row[0].Key), row[1].Key == 0
	if err := d.createWide(ctx, w, order); err != nil {
		return err
	}
	all := d.joined(sources, func(string) bool { return true })
	if err := d.fill(ctx, w.Name, statement{sql: fmt.Sprintf("SELECT id, %s FROM (%s) WHERE %s", strings.Join(values, ", "), all, where)}); err != nil {
		return err
	}
	return d.checkWide(ctx, w)
}

// assemble makes a generation's table from others that have its columns between them.
func (d *draft) assemble(ctx context.Context, g abswitch.Generation, tables []*wide) (*wide, error) {
	tags, members := columnsOf(g)
	order := slices.Concat(members, tags)
	sources := sourcesOf(order, tables)
	w := &wide{Members: members, Columns: map[string]tagColumn{}}
	for _, source := range sources {
		for _, name := range source.names {
			if tag, ok := source.Columns[name]; ok {
				w.Columns[name] = tag
			}
		}
	}
	return w, d.join(ctx, w, order, sources, nil)
}

// recount sets how many rows have each of some columns of a table that is not yet listed.
func (d *draft) recount(ctx context.Context, w *wide, names []string) error {
	counts, err := d.countValues(ctx, w, names, "true")
	for i, count := range counts {
		tag := w.Columns[names[i]]
		tag.Rows = int(count.Key)
		w.Columns[names[i]] = tag
	}
	return err
}
