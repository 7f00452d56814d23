package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/fault"
	"profiled/internal/parallel"
)

// Reader reads a table's columns, one at a time. Each goroutine needs its own.
type Reader struct {
	// Touched has, after a Long field is read, the rows that the input had for it, with or without a value.
	Touched []uint32

	table   *Table
	clock   *column.Clock
	done    *atomic.Int64
	parquet parquetScratch
	short   shortTexts
	buffer  []byte
	rows    []uint32
	keys    []int64
	// lostNanoseconds says that the current field had digits past the microsecond.
	lostNanoseconds bool
}

// NewReader returns a reader.
func (t *Table) NewReader() *Reader {
	return &Reader{table: t, clock: column.NewClock(t.env.Zone), done: &t.env.Progress.decoded}
}

// Read sets dst to a field's values. If the field already has a type, current is that: the values keep it, or widen
// it without loss.
func (r *Reader) Read(ctx context.Context, f *Field, current column.Type, dst *column.Cells) error {
	r.lostNanoseconds, r.Touched = false, r.Touched[:0]
	err := r.readParts(ctx, f, f.parts, dst, func(from form, cells *column.Cells) error { return r.settle(f, f.parts, from, current, cells) })
	if err == nil {
		err = r.fit(f, current, dst)
	}
	if _, misfit := errors.AsType[*column.Misfit](err); misfit && f.forced.Kind == 0 && current.Kind != 0 {
		err = fmt.Errorf("%w, which %s has; to change that use --type %[2]s=TYPE, or read the value as missing with --null", err, f.Name)
	}
	if r.lostNanoseconds {
		r.table.note("%s: timestamps keep microseconds, so finer digits were dropped", f.Name)
	}
	return r.locate(f, err)
}

// settle gives cells of one form their type, and drops the values that stand for none.
func (r *Reader) settle(f *Field, parts []part, from form, current column.Type, cells *column.Cells) (err error) {
	want := cmp.Or(f.forced.Kind, current.Kind)
	switch {
	case from.text:
		known := traitsOf(parts)
		if f.Long {
			var repeats bool
			if repeats, err = r.groupRepeats(f, current, known.list, cells); err != nil {
				return err
			}
			known.list = known.list || repeats
		}
		return r.infer(f, known, current, cells)
	case from.Kind == column.String && (want > column.String || f.dated), from.Kind == column.String && f.listSeparator != "":
		return r.infer(f, traits{declared: column.String, list: from.List}, current, cells)
	}
	if err := r.narrow(from, cells); err != nil {
		return err
	}
	r.dropNulls(f, cells)
	if cells.Type.Kind.Number() && (f.forced.Kind.Time() || f.dated) { // 20120904, or seconds since 1970
		if err := cells.Convert(column.Type{Kind: column.String, List: from.List}, r.clock); err != nil {
			return err
		}
		return r.infer(f, traits{list: from.List}, current, cells)
	}
	return nil
}

// dropNulls drops the values that --null names. A 0 or a 1 is meant for numbers, though a bool can be written so.
func (r *Reader) dropNulls(f *Field, cells *column.Cells) {
	for _, text := range f.nulls {
		if null, ok := cells.Type.Parse(text, r.clock); ok && (cells.Type.Kind != column.Bool || len(text) > 1) {
			cells.Keep(func(i int) bool { return cells.Value(i) != null })
		}
	}
}

// traitsOf sums up what is known of the parts that are text.
func traitsOf(parts []part) (all traits) {
	for _, p := range parts {
		switch d := p.decoder.(type) {
		case constant:
			all.bare = true
		case *spooled:
			all.declared, all.list = max(all.declared, d.declared), all.list || d.list
			all.bare, all.semicolons = all.bare || d.bare, all.semicolons || d.semicolons
		}
	}
	return all
}

// locate adds the place to an error about a value.
func (r *Reader) locate(f *Field, err error) error {
	if misfit, ok := errors.AsType[*column.Misfit](err); ok {
		return fault.Invalid.Errorf("%s, column %s: %w", r.table.Where(misfit.Row), f.Name, err)
	}
	if question, ok := errors.AsType[*ambiguity](err); ok {
		return fault.Invalid.Errorf("%s, column %s: %w", r.table.Where(question.row), f.Name, err)
	}
	return err
}

// readParts reads each form of part by itself, finishes it, and widens them to one type.
func (r *Reader) readParts(ctx context.Context, f *Field, parts []part, dst *column.Cells, finish func(form, *column.Cells) error) error {
	var forms []form
	for _, p := range parts {
		if !slices.Contains(forms, p.form()) {
			forms = append(forms, p.form())
		}
	}
	dst.Reset(textIDs)
	groups := make([]*column.Cells, len(forms))
	for i, form := range forms {
		if groups[i] = dst; i > 0 {
			groups[i] = new(column.Cells)
		}
		groups[i].Reset(form.Type)
		if err := r.readForm(ctx, f, parts, form, groups[i]); err != nil {
			return err
		}
		if err := finish(form, groups[i]); err != nil {
			return err
		}
	}
	if len(groups) > 1 {
		return r.combine(f, groups)
	}
	return nil
}

func (r *Reader) readForm(ctx context.Context, f *Field, parts []part, wanted form, dst *column.Cells) error {
	values := 0
	for _, p := range parts {
		if known, ok := p.decoder.(interface{ values() int }); ok && p.form() == wanted {
			values += known.values()
		}
	}
	// A damaged file can claim any number, so room for more than could fit waits for the values.
	values = min(max(values, 0), max(int(r.table.env.Memory/bytesPerValue), 1<<27))
	dst.Keys = bits.Reserve(dst.Keys, values)
	done := 0
	if wanted.text {
		r.short = shortTexts{}
	}
	for _, p := range parts {
		if p.form() != wanted {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := parallel.Guard(func() error { return p.read(r, dst, p.first) }); err != nil {
			return fault.Invalid.Errorf("%s, column %s: %w", p.file, f.Name, err)
		}
		r.done.Add(p.size)
		if done == 0 && len(dst.Keys) > 0 && dst.Labels.Len() > len(dst.Keys)/2 {
			dst.Labels.Expect(min(values, 1<<27)) // nearly every value is a new label
		}
		done += len(dst.Keys)
	}
	return nil
}

// combine leaves the values of all groups in the first. A group without values has no say in the type.
func (r *Reader) combine(f *Field, groups []*column.Cells) error {
	var lead *column.Cells
	var joined column.Type
	for _, group := range groups {
		if len(group.Keys) == 0 {
			continue
		}
		if lead == nil {
			lead, joined = group, group.Type
		}
		next, ok := column.Join(joined, group.Type)
		if !ok && f.forced.Kind == 0 && f != r.table.id {
			return fault.Invalid.Errorf("column %s is %s in %s but %s in %s; choose with --type %[1]s=TYPE",
				f.Name, lead.Type, r.table.Where(int(lead.Row(0))), group.Type, r.table.Where(int(group.Row(0))))
		} else if !ok {
			next = column.Type{Kind: column.String, List: joined.List || group.Type.List}
		}
		joined = next
	}
	if lead == nil {
		return nil
	}
	if err := column.Unify(joined, r.clock, groups...); err != nil {
		return err
	}
	for _, group := range groups[1:] {
		groups[0].Append(group, 0)
	}
	groups[0].Sort(groups[1])
	return nil
}

// fit gives cells the type that the user set, or the one that their field has already.
func (r *Reader) fit(f *Field, current column.Type, cells *column.Cells) error {
	if to := f.forced; to.Kind != 0 {
		return r.convert(cells, to)
	}
	have := cells.Type
	switch {
	case current.Kind == 0:
		return nil
	case len(cells.Keys) == 0:
		cells.Reset(current)
		return nil
	case have.List && !current.List:
		return fault.Invalid.Errorf("%s is %s, but in %s it is a list; to change its type, use --type %[1]s=%[4]s[]",
			f.Name, current, f.parts[0].file, have.Kind)
	}
	err := r.convert(cells, current)
	if joined, ok := column.Join(have, current); ok && err != nil {
		err = r.convert(cells, joined)
	}
	return err
}

// convert changes the cells' kind, and whether they are lists. How they are held follows from their values.
func (r *Reader) convert(cells *column.Cells, to column.Type) error {
	have := cells.Type
	switch to = (column.Type{Kind: to.Kind, List: to.List}); {
	case have.Kind == to.Kind:
		have.List = to.List
		to = have
	case to.Kind == column.Decimal && have.Kind != column.Int:
		for i := range cells.Keys {
			if number, ok := column.ParseNumber(have.Text(cells.Value(i), r.clock)); ok {
				scale, _ := number.FloatPrec()
				to.Scale = max(to.Scale, min(scale, column.MaxWideDigits))
			}
		}
	}
	return cells.Convert(to, r.clock)
}
