package loader

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/fault"
	"profiled/internal/parallel"
)

// pivot turns the long form, a row for each user and tag, into a table with a row for each user. It goes through the
// chunks a few at a time and spools each tag's values, so its memory follows the users and not the rows.
type pivot struct {
	*Table
	name, value *Field
	users       userIndex
}

type pivotJob struct {
	reader             *Reader
	ids, names, values column.Cells
	// users has the user of each of the chunk's rows.
	users   []uint32
	page    page
	skipped int
}

func (t *Table) pivot(ctx context.Context) (err error) {
	v := &pivot{Table: t, users: userIndex{ints: map[int64]uint32{}, texts: map[string]uint32{}}}
	if v.name, err = t.find("--long", t.input.Long[0]); err != nil {
		return err
	}
	if v.value, err = t.find("--long", t.input.Long[1]); err != nil {
		return err
	}
	for _, f := range []*Field{t.id, v.name, v.value} {
		if err := t.checkReadable(f); err != nil {
			return err
		}
		t.env.Progress.toRead.Add(f.Size)
	}
	if t.drop(func(f *Field) bool { return f == v.name || f == v.value }); len(t.Fields) > 0 {
		t.note("the long form has no use for the columns %s", some(t.names()[1:]))
	}
	wide := &chunk{file: t.chunks[0].file, place: func(row int) string { return "user " + v.users.id(row) }}
	if t.Files > 1 {
		wide.file = "the input"
	}
	fields, byName := []*Field(nil), map[string]*Field{}
	jobs := make([]pivotJob, parallel.Workers())
	for chunks := range slices.Chunk(t.chunks, len(jobs)) {
		if err := v.convert(ctx, chunks, jobs); err != nil {
			return err
		}
		for i := range chunks {
			t.Skipped += jobs[i].skipped
			for j, c := range jobs[i].page.columns {
				f := byName[column.Fold(c.name)]
				if f == nil {
					f = &Field{Name: c.name, Long: true}
					fields, byName[column.Fold(c.name)] = append(fields, f), f
				}
				if p := jobs[i].page.parts[j]; p.count > 0 {
					f.parts, f.Size = append(f.parts, part{wide, p, int64(p.size)}), f.Size+int64(p.size)
				}
			}
		}
	}
	slices.SortFunc(fields, func(a, b *Field) int { return strings.Compare(a.Name, b.Name) })
	wide.rows, t.LongRows = len(v.users.numbers), t.Rows-t.Skipped
	t.id = &Field{Name: t.id.Name, parts: []part{{wide, &v.users, 0}}}
	t.Rows, t.chunks, t.Fields, t.byName = wide.rows, []*chunk{wide}, fields, byName
	v.users.ints, v.users.texts, t.pivoted = nil, nil, true
	return nil
}

// convert decodes some chunks side by side, numbers their users in order, and spools them side by side.
func (v *pivot) convert(ctx context.Context, chunks []*chunk, jobs []pivotJob) error {
	err := parallel.Each(ctx, len(chunks), func(_, i int) error { return v.decode(ctx, chunks[i], &jobs[i]) })
	if err != nil {
		return err
	}
	for i, c := range chunks {
		j := &jobs[i]
		j.users = bits.Resize(j.users, c.rows)
		for row := range j.users {
			j.users[row] = column.Nowhere
		}
		v.users.number(&j.ids, func(k int, user uint32) { j.users[int(j.ids.Row(k))-c.first] = user })
	}
	return parallel.Each(ctx, len(chunks), func(_, i int) error { return v.spoolTags(chunks[i], &jobs[i]) })
}

func (v *pivot) decode(ctx context.Context, c *chunk, j *pivotJob) error {
	if j.reader == nil {
		j.reader = v.NewReader()
		j.reader.done = &v.env.Progress.read
	}
	r := j.reader
	if c.rows > 0 && v.value.in(c) == nil {
		return fault.Invalid.Errorf("%s has no column %s; if it calls the value something else, use --rename OTHER=%[2]s", c.file, v.value.Name)
	}
	if err := r.readParts(ctx, v.id, v.id.in(c), &j.ids, r.asIDs); err != nil {
		return err
	}
	if err := r.readParts(ctx, v.name, v.name.in(c), &j.names, r.narrow); err != nil {
		return err
	}
	if err := j.names.Convert(textIDs, r.clock); err != nil {
		return r.locate(v.name, err)
	}
	return r.readParts(ctx, v.value, v.value.in(c), &j.values, r.narrow)
}

// in returns a field's parts in a chunk.
func (f *Field) in(c *chunk) []part {
	at, _ := slices.BinarySearchFunc(f.parts, c.first, func(p part, first int) int { return p.first - first })
	for ; at < len(f.parts) && f.parts[at].first == c.first; at++ {
		if f.parts[at].chunk == c {
			return f.parts[at : at+1]
		}
	}
	return nil
}

func (v *pivot) spoolTags(c *chunk, j *pivotJob) error {
	j.page.reset()
	known := traits{bare: true, semicolons: traitsOf(v.value.in(c)).semicolons}
	columns, values, next, used := make([]*textColumn, j.names.Labels.Len()), &j.values, 0, 0
	var text []byte
	for i, label := range j.names.Keys {
		row := j.names.Row(i)
		user, tag := j.users[int(row)-c.first], columns[label]
		if tag == nil && user != column.Nowhere && tidy(j.names.Labels.At(int(label))) != "" {
			tag = j.page.column(tidy(j.names.Labels.At(int(label))))
			tag.traits, columns[label] = known, tag
		}
		if user == column.Nowhere || tag == nil {
			continue
		}
		j.users[int(row)-c.first], used = column.Nowhere-1, used+1
		for next < len(values.Keys) && values.Row(next) < row {
			next++
		}
		if next == len(values.Keys) || values.Row(next) != row {
			tag.add(int(user), "")
		}
		for first := next; next < len(values.Keys) && values.Row(next) == row; next++ {
			tag.list = tag.list || next > first
			if values.Type.Kind == column.String {
				tag.add(int(user), values.Labels.At(int(values.Keys[next])))
			} else {
				text = values.Type.AppendText(text[:0], values.Value(next), j.reader.clock)
				tag.add(int(user), bits.Text(text))
			}
		}
	}
	if j.skipped = c.rows - used; j.skipped > 0 && !v.input.SkipBadRows {
		row := slices.IndexFunc(j.users, func(user uint32) bool { return user != column.Nowhere-1 })
		return fault.Invalid.Errorf("%s: the ID (column %s) or the tag's name (column %s) is blank; skip such rows with --skip-bad-rows",
			v.Where(c.first+row), v.id.Name, v.name.Name)
	}
	return j.page.spool(v.spool)
}

// groupRepeats puts a long-form tag's values in the order of their users. Different values for one user make a new tag
// a list, unless --on-duplicate chooses among them.
func (r *Reader) groupRepeats(f *Field, current column.Type, listed bool, cells *column.Cells) (list bool, err error) {
	cells.Sort(new(column.Cells))
	for i := range cells.Keys {
		r.Touched = append(r.Touched, cells.Row(i))
	}
	if !hasRepeats(cells.Rows) {
		return false, nil
	}
	choice := r.table.input.OnDuplicate
	if listed || current.List || f.forced.List {
		choice = ""
	}
	if choice == "" {
		cells.Keep(func(i int) bool {
			text := cells.Value(i).Label
			return text != "" && text != `\N` && !slices.Contains(f.nulls, text)
		})
	}
	keep, start := make([]bool, len(cells.Keys)), 0
	for i, row := range cells.Rows {
		if row != cells.Rows[start] {
			start = i
		}
		keep[i] = choice != "first" || i == start
		if choice == "last" {
			keep[i] = i+1 == len(keep) || cells.Rows[i+1] != row
		}
		for j := max(start, i-64); j < i && choice == ""; j++ {
			keep[i] = keep[i] && cells.Value(j) != cells.Value(i)
		}
		if keep[i] && i > start && choice == "" {
			if list = true; !f.forced.List && (f.forced.Kind != 0 || current.Kind != 0 && !current.List) {
				return false, &ambiguity{int(row), fmt.Sprintf("there is both %.40q and %.40q, but the tag is no list; choose with --on-duplicate first or last, or use --type %s=%s[]",
					cells.Value(start).Label, cells.Value(i).Label, f.Name, max(current.Kind, column.String))}
			}
		}
	}
	cells.Keep(func(i int) bool { return keep[i] })
	return list, nil
}

func hasRepeats(rows []uint32) bool {
	for i := 1; i < len(rows); i++ {
		if rows[i] == rows[i-1] {
			return true
		}
	}
	return false
}
