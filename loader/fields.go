package loader

import (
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

// chooseFields applies the input's options to the columns that the files have. Options use the files' names, or the
// new ones.
func (t *Table) chooseFields() error {
	for _, step := range []func() error{t.rename, t.chooseID, t.filter, t.forceTypes} {
		if err := step(); err != nil {
			return err
		}
	}
	for _, f := range t.wanted() {
		for i, p := range f.parts {
			if problem := p.form().err; problem != "" {
				return fault.Invalid.Errorf("%s: column %s %s; leave it out with --exclude %[2]s", p.file, f.Name, problem)
			}
			if i > 0 && p.chunk == f.parts[i-1].chunk {
				return fault.Invalid.Errorf("%s has two columns named %s; leave them out with --exclude %[2]s", p.file, f.Name)
			}
		}
		t.progress.Total.Add(f.Size)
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

// rename merges a field into another if it gets that one's name, for files that call one thing differently.
func (t *Table) rename() error {
	for _, option := range t.input.Rename {
		f, name, err := t.pair("--rename", option)
		if err != nil {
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
	case t.input.RowIDs && t.input.ID != "":
		return fault.Invalid.Errorf("--id and --row-ids exclude each other")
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
		plain := strings.NewReplacer("_", "", "-", "", " ", "").Replace(column.Fold(f.Name))
		if slices.Contains(usualIDs, plain) {
			usual = append(usual, f.Name)
		} else if strings.HasSuffix(plain, "id") {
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
			f, err := t.find(flag, name)
			for other, inner := range t.byName {
				if strings.HasPrefix(other, column.Fold(name)+".") && f == nil {
					named[inner], err = true, nil
				}
			}
			if named[f] = true; err != nil {
				return err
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
