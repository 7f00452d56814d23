package loader

import (
	"context"
	"fmt"
	"slices"
	"strconv"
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
	v.users.ints, v.users.texts = nil, nil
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
	known := traitsOf(v.value.in(c))
	known = traits{bare: true, semicolons: known.semicolons, list: known.list || j.values.Type.List}
	columns, values, next, used := make([]*textColumn, j.names.Labels.Len()), &j.values, 0, 0
	var text []byte
	for i, label := range j.names.Keys {
		row := j.names.Row(i)
		user, tag := j.users[int(row)-c.first], columns[label]
		if tag == nil && tidy(j.names.Labels.At(int(label))) != "" {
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
		for ; next < len(values.Keys) && values.Row(next) == row; next++ {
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

// userIndex numbers users as they first appear, and is then the source of the ID column.
type userIndex struct {
	ints  map[int64]uint32
	texts map[string]uint32
	// numbers has each user's ID or, where isText says so, its place in labels.
	numbers []int64
	isText  []bool
	labels  column.Texts
	last    uint32
}

func (u *userIndex) id(user int) string {
	if u.isText[user] {
		return u.labels.At(int(u.numbers[user]))
	}
	return strconv.FormatInt(u.numbers[user], 10)
}

func (u *userIndex) number(ids *column.Cells, found func(i int, user uint32)) {
	for i, number := range ids.Keys {
		text, isInt := "", true
		if ids.Type.Kind == column.String {
			text = ids.Labels.At(int(number))
			number, isInt = column.IntID(text)
		}
		is := func(user uint32) bool {
			return int(user) < len(u.numbers) && u.isText[user] != isInt && (isInt && u.numbers[user] == number || !isInt && u.id(int(user)) == text)
		}
		// Rows mostly come user by user, or tag by tag with the users in the same order.
		switch {
		case is(u.last):
		case is(u.last + 1):
			u.last++
		default:
			u.last = u.find(number, text, isInt)
		}
		found(i, u.last)
	}
}

func (u *userIndex) find(number int64, text string, isInt bool) uint32 {
	user, known := u.ints[number]
	if !isInt {
		user, known = u.texts[text]
	}
	if known {
		return user
	}
	if user = uint32(len(u.numbers)); isInt {
		u.ints[number] = user
	} else {
		number, u.texts[strings.Clone(text)] = u.labels.Add(text), user
	}
	u.numbers, u.isText = append(u.numbers, number), append(u.isText, !isInt)
	return user
}

func (u *userIndex) form() form {
	if u.labels.Len() > 0 {
		return form{Type: textIDs}
	}
	return form{Type: intIDs}
}

func (u *userIndex) read(_ *Reader, dst *column.Cells, first int) error {
	keys := dst.Extend(first, len(u.numbers))
	if copy(keys, u.numbers); u.labels.Len() > 0 {
		for user := range keys {
			keys[user] = dst.Labels.Add(u.id(user))
		}
	}
	return nil
}

// groupRepeats puts a long-form tag's values in the order of their users. Different values for one user make a new tag
// a list, unless --on-duplicate chooses among them.
func (r *Reader) groupRepeats(f *Field, current column.Type, cells *column.Cells) (list bool, err error) {
	cells.Sort(new(column.Cells))
	r.Touched = r.Touched[:0]
	for i := range cells.Keys {
		r.Touched = append(r.Touched, cells.Row(i))
	}
	if !hasRepeats(cells.Rows) {
		return false, nil
	}
	cells.Keep(func(i int) bool { return cells.Value(i).Label != "" })
	keep, start, choice := make([]bool, len(cells.Keys)), 0, r.table.input.OnDuplicate
	if current.List || f.forced.List {
		choice = ""
	}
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
