package loader

import (
	"fmt"
	"slices"
	"strings"

	"profiled/column"
)

// inference gives text its type, from all of its values.
type inference struct {
	*Reader
	field *Field
	cells *column.Cells
	traits
	// want is the kind that the column must have, or already has, or 0.
	want column.Kind
	// told says that the kind is certain, and not just that of an earlier load.
	told bool
	// errorCell is a spreadsheet's error, like #DIV/0!, and its place.
	errorCell string
	texts
}

func (r *Reader) infer(f *Field, known traits, current column.Type, cells *column.Cells) error {
	in := &inference{Reader: r, field: f, cells: cells, traits: known, want: current.Kind}
	switch in.told = f.forced.Kind != 0 || known.declared > column.String; {
	case known.declared > column.String && (!known.declared.Number() || !f.forced.Kind.Time()):
		in.want = known.declared
	case in.told:
		in.want = f.forced.Kind
	case known.declared == column.String && in.want == 0 && !f.dated:
		in.want = column.String
	}
	cells.Type.List = known.list
	if !known.list && (known.declared == 0 || f.listSeparator != "") || f.Long && f.listSeparator != "" {
		in.splitLists(current.List || f.forced.List)
	}
	if in.want == column.String || !in.findAbsent(true) && in.want == 0 {
		return in.asText()
	}
	for _, try := range []func() (bool, error){in.tryBools, in.tryNumbers, in.tryDates} {
		if done, err := try(); err != nil {
			return err
		} else if done {
			in.noteErrorCell()
			r.dropNulls(f, cells) // -1 also stands for -1.0
			return nil
		}
	}
	return in.asText()
}

// findAbsent marks the labels that stand for no value, with typed also NA and its kin, and reports if others are left.
func (in *inference) findAbsent(typed bool) (left bool) {
	labels := &in.cells.Labels
	in.texts = texts{labels: labels, absent: make([]bool, labels.Len()), changed: map[int]string{}}
	for i := range in.absent {
		text := labels.At(i)
		if in.declared == 0 && (typed || in.bare || !in.told) { // --type string keeps JSON's strings as they are
			// Spaces that a CSV cell keeps were in quotes, and are part of a text.
			if tidied := compose(text); typed || !in.bare || strings.TrimSpace(tidied) == "" {
				text = strings.TrimSpace(tidied)
			} else {
				text = tidied
			}
			if text != labels.At(i) {
				in.changed[i] = text
			}
		}
		in.absent[i] = in.declared == 0 && (text == "" || text == `\N`) || typed && blank(text) || slices.Contains(in.field.nulls, text)
		if left = left || !in.absent[i]; in.absent[i] && in.errorCell == "" && strings.HasPrefix(text, "#") && !slices.Contains(in.field.nulls, text) {
			in.errorCell = text + " in " + in.table.Where(in.rowOf(i))
		}
	}
	return left
}

func (in *inference) asText() error {
	in.noteText(in.findAbsent(false))
	keys := make([]int64, len(in.absent))
	for i := range keys {
		if keys[i] = int64(i); in.changed[i] != "" {
			keys[i] = in.labels.Add(in.changed[i])
		}
	}
	in.replace(in.cells.Type, keys)
	return nil
}

// replace gives each label's values its key, and drops those of absent labels.
func (in *inference) replace(t column.Type, keys []int64) {
	cells := in.cells
	if slices.Contains(in.absent, true) {
		cells.Keep(func(i int) bool { return !in.absent[cells.Keys[i]] })
	}
	for i, label := range cells.Keys {
		cells.Keys[i] = keys[label]
	}
	t.List = cells.Type.List
	cells.Type = t
}

// rowOf is the first row with a label.
func (in *inference) rowOf(label int) int {
	return int(in.cells.Row(max(slices.Index(in.cells.Keys, int64(label)), 0)))
}

// refuse ends the tries if the column must have the kind that a label fails to have. If the column is only nearly of
// that kind, it says why it is text.
func (in *inference) refuse(label int, kind column.Kind, wanted bool) (bool, error) {
	if wanted {
		return false, &column.Misfit{Row: in.rowOf(label), Text: in.at(label), Type: column.Type{Kind: in.want}}
	}
	in.noteMisfit(label, kind)
	return false, nil
}

func (in *inference) tryBools() (bool, error) {
	if in.want != column.Bool && (in.want != 0 || !in.bare) {
		return false, nil
	}
	words := []string{"false", "true"}
	if in.want == column.Bool {
		words = append(words, "f", "t", "0", "1", "no", "yes", "n", "y", "否", "是")
	}
	keys := make([]int64, len(in.absent))
	for i, text := range in.all {
		at := slices.Index(words, strings.ToLower(text))
		if keys[i] = int64(at % 2); at < 0 {
			return in.refuse(i, column.Bool, in.want == column.Bool)
		}
	}
	in.replace(column.Type{Kind: column.Bool}, keys)
	return true, nil
}

func (in *inference) tryNumbers() (bool, error) {
	if !in.want.Number() && (in.want != 0 || !in.bare || in.field.dated) {
		return false, nil
	}
	s, err := in.chooseMark()
	if err != nil {
		return false, err
	} else if s.misfit >= 0 {
		return in.refuse(s.misfit, column.Decimal, in.want != 0)
	}
	if s.code && !in.told {
		for i, text := range in.all {
			if n, _ := scanNumber(asciiNumber(text), s.mark); n.code && in.want != 0 {
				return in.refuse(i, column.Decimal, true)
			}
		}
		return false, nil
	}
	if in.want == 0 {
		if a, b, found := s.versions(&in.texts); found {
			in.table.note("%s is text because it has both %s and %s; if they are one number, use --type %[1]s=decimal", in.field.Name, a, b)
			return false, nil
		}
	}
	t, ok := s.typeFor(in.want)
	if !ok {
		return false, nil
	}
	if t.Kind == column.Float && s.whole > 15 && !in.told {
		if label := s.rounded(&in.texts); label >= 0 {
			return in.refuse(label, column.Decimal, in.want != 0)
		}
	}
	in.noteSerials(s)
	keys, wide := make([]int64, len(in.absent)), column.Texts{}
	for done := false; !done; t.Wide = !done || t.Wide {
		done = true
		for i, text := range in.all {
			value, fits := s.value(text, t)
			if keys[i] = value.Key; t.Wide {
				keys[i] = wide.Add(value.Label)
			} else if done = fits; !fits {
				break
			}
		}
	}
	in.replace(t, keys)
	in.cells.Labels = wide
	return true, nil
}

// chooseMark surveys the numbers under the decimal mark that the column proves.
func (in *inference) chooseMark() (numbers, error) {
	if given := in.table.input.DecimalMark; given != "" && in.declared == 0 {
		return surveyNumbers(&in.texts, given[0]), nil
	}
	point := surveyNumbers(&in.texts, '.')
	if point.misfit < 0 && (point.separated < 0 || in.declared != 0 || !in.semicolons && !strings.Contains(in.at(point.separated), ",")) {
		return point, nil
	}
	switch comma := surveyNumbers(&in.texts, ','); {
	case comma.misfit >= 0:
		return point, nil
	case point.misfit >= 0:
		return comma, nil
	}
	text := in.at(point.separated)
	return point, in.ask(point.separated, fmt.Sprintf("%s could be %s or %s; say which mark comes before a fraction with --decimal-mark . or --decimal-mark ,",
		text, plainNumber(text, '.'), plainNumber(text, ',')))
}

func (in *inference) ask(label int, question string) error {
	return &ambiguity{in.rowOf(label), question}
}

// ambiguity is a value that can be read in two ways.
type ambiguity struct {
	row      int
	question string
}

func (a *ambiguity) Error() string { return a.question }

func (in *inference) tryDates() (bool, error) {
	if in.want != 0 && !in.want.Time() {
		return false, nil
	}
	orders := []string{"ymd", "dmy", "mdy"}
	if in.field.dateOrder != "" {
		orders = []string{in.field.dateOrder}
	}
	var keys, days []int64
	hasTime, farthest := false, 0
	for _, order := range orders {
		way := dates{order, in.told || in.field.dated}
		if first := in.first(); order == "dmy" && keys != nil && len(first) > 4 && strings.Trim(first[:4], "0123456789") == "" {
			break // all have the year first, so every order reads the same
		}
		otherKeys, otherDays := make([]int64, len(in.absent)), make([]int64, len(in.absent))
		misfit, timed := way.survey(&in.texts, otherKeys, in.clock, otherDays)
		if farthest = max(farthest, misfit); misfit >= 0 {
			continue
		}
		for i := range keys {
			if keys[i] != otherKeys[i] {
				return false, in.ask(i, in.at(i)+" could have its day or its month first; say which with --date-format dmy or --date-format mdy")
			}
		}
		keys, days, hasTime = otherKeys, otherDays, timed
	}
	switch {
	case keys == nil:
		return in.refuse(farthest, column.Date, in.want != 0)
	case hasTime || in.want == column.Timestamp:
		in.replace(column.Type{Kind: column.Timestamp}, keys)
	default:
		in.replace(column.Type{Kind: column.Date}, days)
	}
	return true, nil
}
