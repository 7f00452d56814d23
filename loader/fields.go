package loader

import (
	"context"
	"errors"
	"slices"
	"strings"

	"profiled/column"
	"profiled/expr"
	"profiled/internal/fault"
)

// usualIDs are names of ID columns, folded and without separators.
var usualIDs = []string{
	"id", "uid", "uuid", "userid", "user", "customerid", "custid", "clientid", "memberid", "accountid", "profileid",
	"personid", "contactid", "subscriberid", "distinctid", "用户id", "用户编号", "客户id", "客户编号", "会员id",
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func usualID(name string) bool {
	return slices.Contains(usualIDs, separators.Replace(column.Fold(name)))
}

// chooseFields applies the input's options to the columns that the files have. Options use the files' names, or the
// new ones.
func (t *Table) chooseFields(ctx context.Context) error {
	long := t.input.Long != nil
	steps := []func() error{func() error { return t.rename(long) }, t.chooseID}
	if long {
		steps = append(steps, func() error { return t.pivot(ctx) }, func() error { return t.rename(true) })
	}
	for _, step := range append(steps, t.filter, t.forceTypes, t.applyHints) {
		if err := step(); err != nil {
			return err
		}
	}
	for _, f := range t.wanted() {
		if err := t.checkReadable(f); err != nil {
			return err
		}
		t.env.Progress.toDecode.Add(f.Size)
	}
	return nil
}

func (t *Table) checkReadable(f *Field) error {
	for i, p := range f.parts {
		if problem := p.form().err; problem != "" {
			return fault.Invalid.Errorf("%s: column %s %s; leave it out with --exclude %[2]s", p.file, f.Name, problem)
		}
		if i > 0 && p.chunk == f.parts[i-1].chunk && !f.Long {
			return fault.Invalid.Errorf("%s has two columns named %s; leave them out with --exclude %[2]s", p.file, f.Name)
		}
	}
	return nil
}

func (t *Table) wanted() []*Field {
	if t.id == nil {
		return t.Fields
	}
	return append([]*Field{t.id}, t.Fields...)
}

func (t *Table) names() (names []string) {
	for _, f := range t.wanted() {
		names = append(names, f.Name)
	}
	return names
}

func (t *Table) find(flag, name string) (*Field, error) {
	if f := t.byName[column.Fold(strings.TrimSpace(name))]; f != nil {
		return f, nil
	}
	if t.pivoted && flag != "--rename" { // a tag without rows today is no mistake
		t.note("%s: the input has no rows for %s", flag, name)
		return new(Field), nil
	}
	hint := expr.Suggest(name, slices.Values(t.names()))
	if hint == "" {
		hint = "; it has " + some(t.names())
	}
	return nil, fault.Invalid.Errorf("%s: the input has no column %q%s", flag, name, hint)
}

// some lists the first of many names.
func some(names []string) string {
	if len(names) > 20 {
		names = append(names[:20:20], "…")
	}
	return strings.Join(names, ", ")
}

// pair reads an option of the form COLUMN=VALUE.
func (t *Table) pair(flag, option string) (*Field, string, error) {
	at := strings.LastIndexByte(option, '=')
	if at <= 0 || at == len(option)-1 {
		return nil, "", fault.Invalid.Errorf("%s %s: write a column, then =, then its value", flag, option)
	}
	f, err := t.find(flag, option[:at])
	return f, strings.TrimSpace(option[at+1:]), err
}

// rename merges a field into another if it gets that one's name, for files that call one thing differently. The long
// form is renamed before and after its tags are known, and so is lenient about names that it lacks.
func (t *Table) rename(lenient bool) error {
	for _, option := range t.input.Rename {
		f, name, err := t.pair("--rename", option)
		if err != nil && lenient && name != "" {
			continue
		} else if err != nil {
			return err
		}
		if other := t.byName[column.Fold(name)]; other != nil && other != f && strings.EqualFold(other.Name, name) {
			other.parts, other.Size = append(other.parts, f.parts...), other.Size+f.Size
			slices.SortStableFunc(other.parts, func(a, b part) int { return a.first - b.first })
			t.byName[column.Fold(f.Name)] = other
			t.drop(func(g *Field) bool { return g == f })
		} else {
			f.Name, t.byName[column.Fold(name)] = name, f
		}
	}
	return nil
}

func (t *Table) drop(unwanted func(*Field) bool) { t.Fields = slices.DeleteFunc(t.Fields, unwanted) }

func (t *Table) chooseID() (err error) {
	switch {
	case t.input.RowIDs:
		return nil
	case t.input.ID != "":
		t.id, err = t.find("--id", t.input.ID)
	default:
		t.id, err = t.guessID()
	}
	if err != nil {
		return err
	}
	t.drop(func(f *Field) bool { return f == t.id })
	next := 0
	for _, c := range t.chunks {
		if next == len(t.id.parts) || t.id.parts[next].chunk != c {
			return fault.Invalid.Errorf("%s has no column %s; if it calls the ID something else, use --rename OTHER=%[2]s", c.file, t.id.Name)
		}
		for next < len(t.id.parts) && t.id.parts[next].chunk == c {
			next++
		}
	}
	return nil
}

func (t *Table) guessID() (*Field, error) {
	var usual, possible []string
	for _, f := range t.Fields {
		if usualID(f.Name) {
			usual = append(usual, f.Name)
		} else if strings.HasSuffix(column.Fold(f.Name), "id") {
			possible = append(possible, f.Name)
		}
	}
	switch {
	case len(usual) == 1:
		return t.find("--id", usual[0])
	case len(usual) > 1:
		possible = usual
	case len(possible) == 0:
		possible = t.names()
	}
	return nil, fault.Invalid.Errorf("which column is the user ID? Name it with --id (candidates: %s), or number the rows with --row-ids", some(possible))
}

// filter applies --include and --exclude. The name of a struct or a map stands for all that is in it.
func (t *Table) filter() error {
	for flag, names := range map[string][]string{"--include": t.input.Include, "--exclude": t.input.Exclude} {
		named := map[*Field]bool{}
		for _, name := range names {
			whole, known := t.byName[column.Fold(name)], flag == "--exclude" && t.unread[column.Fold(name)]
			for other, inner := range t.byName {
				// In JSON a struct that is null also has a column of its own name, without values.
				if strings.HasPrefix(other, column.Fold(name)+".") && (whole == nil || whole.Size == 0) {
					named[inner], known = true, true
				}
			}
			if named[whole] = true; !known {
				f, err := t.find(flag, name)
				if named[f] = true; err != nil {
					return err
				}
			}
		}
		t.drop(func(f *Field) bool { return len(names) > 0 && named[f] == (flag == "--exclude") })
	}
	return nil
}

func (t *Table) forceTypes() error {
	for _, option := range t.input.Types {
		f, name, err := t.pair("--type", option)
		if err != nil {
			return err
		}
		name, f.forced.List = strings.CutSuffix(strings.ToLower(name), "[]")
		if err := f.forced.Kind.UnmarshalText([]byte(name)); err != nil {
			return fault.Invalid.Errorf("--type %s: %w", option, err)
		}
	}
	return nil
}

// applyHints hands out the options that are either COLUMN=VALUE or, for every column, just VALUE.
func (t *Table) applyHints() (err error) {
	each := func(options []string, apply func(f *Field, value string, named bool)) {
		for _, option := range options {
			name, value, cut := strings.Cut(option, "=")
			if f := t.byName[column.Fold(name)]; cut && f != nil {
				apply(f, value, true)
				continue
			} else if cut && name != "" && value != "" {
				_, unknown := t.find(option, name)
				err = errors.Join(err, unknown)
				continue
			}
			for _, f := range t.wanted() {
				apply(f, option, false)
			}
		}
	}
	each(t.input.Null, func(f *Field, text string, _ bool) { f.nulls = append(f.nulls, text) })
	each(t.input.ListSeparator, func(f *Field, separator string, named bool) {
		if f.listSeparator == "" || named {
			f.listSeparator, f.listed = separator, named
		}
	})
	each(t.input.DateFormat, func(f *Field, format string, named bool) {
		if order, ok := dateOrder(format); !ok {
			err = fault.Invalid.Errorf("--date-format %s: write dmy, mdy or ymd, or a pattern like DD/MM/YYYY", format)
		} else if !f.dated {
			f.dateOrder, f.dated = order, named
		}
	})
	return err
}
