package loader

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/fault"
)

var (
	intIDs  = column.Type{Kind: column.Int}
	textIDs = column.Type{Kind: column.String}
)

// ReadIDs sets dst to each row's user ID: ints if all are, and otherwise text. Rows without one are an error, or with
// SkipBadRows have no value.
func (r *Reader) ReadIDs(ctx context.Context, dst *column.Cells) error {
	t := r.table
	if t.id == nil {
		dst.Reset(intIDs)
		for i, keys := 0, dst.Extend(0, t.Rows); i < len(keys); i++ {
			keys[i] = int64(i + 1)
		}
		return nil
	}
	if err := r.readParts(ctx, t.id, t.id.parts, dst, r.asIDs); err != nil {
		return err
	}
	if blank := t.Rows - len(dst.Keys); blank > 0 && !t.input.SkipBadRows {
		row := 0
		for row < len(dst.Keys) && int(dst.Row(row)) == row {
			row++
		}
		return fault.Invalid.Errorf("%s: the ID (column %s) is blank, as in %d of %d rows; skip such rows with --skip-bad-rows",
			t.Where(row), t.id.Name, blank, t.Rows)
	}
	return nil
}

// asIDs turns values of any form into the IDs that they stand for.
func (r *Reader) asIDs(from form, cells *column.Cells) error {
	refuse := func(i int, why string) error {
		return fault.Invalid.Errorf("%s: the ID %.60s (column %s) %s",
			r.table.Where(int(cells.Row(i))), cells.Type.Text(cells.Value(i), r.clock), r.table.id.Name, why)
	}
	if from.text && traitsOf(r.table.id.parts[:1]).list {
		cells.Type.List = true
	}
	if from.unsigned && hasHighBit(cells) && !from.List {
		cells.Type = textIDs
		var digits []byte
		for i, key := range cells.Keys {
			digits = strconv.AppendUint(digits[:0], uint64(key), 10)
			cells.Keys[i] = cells.Labels.Add(bits.Text(digits))
		}
		return nil
	}
	if from.Kind != column.String {
		if err := r.narrow(from, cells); err != nil {
			return err
		}
	}
	switch t := cells.Type; {
	case len(cells.Keys) == 0:
		cells.Reset(intIDs)
		return nil
	case t.List || t.Kind == column.Bool || t.Kind.Time():
		return refuse(0, fmt.Sprintf("is a %s, not a number or text; name another column with --id", t))
	case t.Kind == column.String:
		return cleanIDs(cells, from.text, r.table.id.nulls, refuse)
	case t.Kind == column.Float:
		limit := float64(1 << 53)
		if t.Single {
			limit = 1 << 24
		}
		for i, key := range cells.Keys {
			if math.Abs(column.KeyFloat(key)) >= limit {
				return refuse(i, digitsGone)
			}
		}
	}
	if err := cells.Convert(intIDs, r.clock); err != nil {
		return refuse(cells.Search(err.(*column.Misfit).Row), "is not a whole number") //nolint:errorlint // Convert's only error
	}
	if cells.Type.Wide {
		return cells.Convert(textIDs, r.clock)
	}
	return nil
}

const digitsGone = "has been through a floating-point number, which lost its last digits; export the IDs as text or integers"

var (
	pointZero  = regexp.MustCompile(`^-?(0|[1-9]\d*)\.0+$`)
	scientific = regexp.MustCompile(`^-?\d([.,]\d+[eE]\+?|[eE]\+)\d+$`)
)

// cleanIDs undoes what a float column does to whole numbers, where it can be undone, and drops blank IDs. In text
// files NULL and its kin are blank too, if all other IDs are numbers.
func cleanIDs(cells *column.Cells, fromText bool, nulls []string, refuse func(i int, why string) error) error {
	blanks, allInts := false, true
	isBlank := func(id string) bool {
		return (id == "" || id[0] <= ' ') && strings.TrimSpace(id) == "" || slices.Contains(nulls, id) ||
			fromText && (id == `\N` || allInts && blank(id))
	}
	for i := range cells.Keys {
		id := cells.Value(i).Label
		if id != "" && len(id) < 30 && id[0] <= '9' && strings.ContainsAny(id, ".,+") && (pointZero.MatchString(id) || scientific.MatchString(id)) {
			// R writes 100000 as 1e+05, but a spreadsheet turns to exponents only at 12 digits, and then drops some.
			f, _ := strconv.ParseFloat(strings.Replace(id, ",", ".", 1), 64)
			if math.Abs(f) >= 1<<53 || f != math.Trunc(f) || math.Abs(f) >= 1e11 && strings.ContainsAny(id, "eE") {
				return refuse(i, digitsGone)
			}
			id = strconv.FormatInt(int64(f), 10)
			cells.Keys[i] = cells.Labels.Add(id)
		}
		if isBlank(id) {
			blanks = true
		} else if allInts {
			_, allInts = column.IntID(id)
		}
	}
	if blanks {
		cells.Keep(func(i int) bool { return !isBlank(cells.Value(i).Label) })
	}
	if allInts {
		for i := range cells.Keys {
			cells.Keys[i], _ = column.IntID(cells.Value(i).Label)
		}
		cells.Type = intIDs
		cells.Labels.Reset()
	}
	return nil
}
