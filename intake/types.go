package intake

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"profiled/abswitch"
	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/fault"
)

// widenLog makes a log hold a column, and returns the log's name for it. Typed says that its type means something,
// and digits is its entry for the log's Digits.
func widenLog(log *abswitch.Log, field column.Field, typed bool, digits int) (string, error) {
	at := slices.IndexFunc(log.Fields, func(f column.Field) bool { return strings.EqualFold(f.Name, field.Name) })
	if strings.Contains(field.Name, "\x00") {
		return "", fault.Invalid.Errorf("the column %q has a zero byte in its name; rename or exclude it", field.Name)
	}
	if strings.EqualFold(field.Name, log.ID) {
		return "", fault.Invalid.Errorf("%s is the user column of %s; rename or exclude the input's other column of that name", log.ID, log.Name)
	} else if at < 0 {
		at, log.Fields, log.Untyped = len(log.Fields), append(log.Fields, field), append(log.Untyped, field.Name)
	}
	own := &log.Fields[at]
	if untyped := slices.Index(log.Untyped, own.Name); typed && untyped >= 0 {
		own.Type, log.Untyped = field.Type, slices.Delete(log.Untyped, untyped, untyped+1)
	} else if joined, ok := column.Join(own.Type, field.Type); typed && ok {
		own.Type = joined
	} else if typed {
		return own.Name, fault.Invalid.Errorf("%s is %s in %s, and %s in the input; rename or exclude it", own.Name, own.Type, log.Name, field.Type)
	}
	if digits > log.Digits[own.Name] {
		all := map[string]int{} // the old one may be a live state's
		maps.Copy(all, log.Digits)
		all[own.Name], log.Digits = digits, all
	}
	return own.Name, makeRoom(own, log.Digits[own.Name])
}

// makeRoom gives a column a type for its longest numbers with its longest fractions, which may come from different batches.
func makeRoom(field *column.Field, digits int) error {
	const floatDigits = 15
	t := &field.Type
	if t.Kind == column.Decimal && digits+t.Scale > column.MaxWideDigits {
		*t = column.Type{Kind: column.Float, List: t.List}
	} else if t.Kind == column.Decimal && t.Scale > 0 && digits+t.Scale > column.MaxDigits {
		t.Wide = true
	}
	if t.Kind == column.Float && digits > floatDigits {
		return fault.Invalid.Errorf("%s would become a float, which cannot hold its numbers of %d digits; round the input's, or rename or exclude the column", field.Name, digits)
	}
	return nil
}

// wholeDigits is the most digits that any of some exact numbers has before its point.
func wholeDigits(cells *column.Cells) (digits int) {
	if !cells.Type.Kind.Exact() || len(cells.Keys) == 0 {
		return 0
	}
	measure := func(v column.Value) {
		whole, _, _ := strings.Cut(cells.Type.Text(v, nil), ".")
		digits = max(digits, len(strings.TrimLeft(whole, "-0")))
	}
	if !cells.Type.Wide {
		low, high := bits.MinMax(cells.Keys)
		measure(column.Value{Key: low})
		measure(column.Value{Key: high})
	}
	for i := 0; cells.Type.Wide && i < cells.Labels.Len(); i++ {
		measure(column.Value{Label: cells.Labels.At(i)})
	}
	return digits
}

// Declare gives a log that is being edited the columns of an outline.
func Declare(log, outline *abswitch.Log) error {
	if log.ID, log.Time = cmp.Or(log.ID, outline.ID), cmp.Or(log.Time, outline.Time); log.Time != outline.Time {
		return fault.Conflict.Errorf("%s was created meanwhile; try again", log.Name)
	}
	for _, field := range outline.Fields {
		if name, err := widenLog(log, field, !slices.Contains(outline.Untyped, field.Name), outline.Digits[field.Name]); err != nil {
			return err
		} else if name != field.Name {
			return fault.Conflict.Errorf("%s got the column %s meanwhile; try again", log.Name, name)
		}
	}
	return nil
}
