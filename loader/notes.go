package loader

import (
	"regexp"
	"strconv"
	"strings"

	"profiled/column"
	"profiled/internal/bits"
)

// These notes tell of a column that was read by the rules, but perhaps not as its owner meant.

// noteMisfit says why a column that is nearly of some kind is text.
func (in *inference) noteMisfit(label int, kind column.Kind) {
	_, like := scanNumber(in.at(label), '.')
	if in.want == 0 && kind != column.Bool && (label >= 20 || !like && kind == column.Decimal && in.mostlyNumbers()) {
		in.table.note("%s is text because of %.40q in %s; --null can make that a missing value", in.field.Name, in.at(label), in.table.Where(in.rowOf(label)))
	}
}

func (in *inference) mostlyNumbers() bool {
	numbers, all := 0, 0
	for _, text := range in.all {
		_, ok := scanNumber(text, '.')
		if numbers, all = numbers+int(bits.Bit(ok)), all+1; all == 1000 {
			break
		}
	}
	return 3*numbers >= 2*all
}

// noteText tells of a column that is text for another reason than its values.
func (in *inference) noteText(hasValues bool) {
	name := in.field.Name
	switch {
	case in.told || in.declared != 0:
		return
	case !hasValues && in.want == 0:
		in.table.note("%s has no values, so it is text until a load brings some; to set its type now, use --type %[1]s=TYPE", name)
	case hasValues && (in.want == column.String || !in.bare):
		s, why := surveyNumbers(&in.texts, '.'), "its numbers are in quotes"
		if in.want == column.String {
			why = "the tag already is, though it has only numbers now"
		}
		if t, ok := s.typeFor(0); ok && s.misfit < 0 && !s.code && !s.hasVersions(&in.texts) {
			in.table.note("%s is text because %s; to compare them as numbers, use --type %[1]s=%[3]s", name, why, t.Kind)
		}
	}
	for i, text := range in.changed {
		if raw := in.labels.At(i); !in.bare && text != "" && strings.TrimSpace(raw) != raw {
			in.table.note("%s: spaces around its values were removed; --type %[1]s=%s keeps them", name, "string"+strings.Repeat("[]", int(bits.Bit(in.cells.Type.List))))
			return
		}
	}
}

func (in *inference) noteErrorCell() {
	if in.errorCell != "" {
		in.table.note("%s: spreadsheet errors were read as missing, like %s", in.field.Name, in.errorCell)
	}
}

var dateName = regexp.MustCompile(`(?i:date|time|birth|dob|joined|created|updated|seen|since|login|sign_?up|regist|(^|[_ ])(at|on|dt|day)($|[_ ]))|日|时间`)

// noteSerials tells of numbers that look like a spreadsheet's dates from 1927 to 2064.
func (in *inference) noteSerials(s numbers) {
	if in.want != 0 || s.whole != serialDigits || !dateName.MatchString(in.field.Name) {
		return
	}
	for _, text := range in.all {
		if days, _ := strconv.ParseFloat(plainNumber(text, s.mark), 64); days < 10_000 || days > 60_000 {
			return
		}
	}
	kind := column.Date
	if s.fraction {
		kind = column.Timestamp
	}
	in.table.note("%s has numbers like %s; if they are a spreadsheet's dates, use --type %[1]s=%[3]s", in.field.Name, in.first(), kind)
}
