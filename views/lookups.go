package views

import (
	"fmt"
	"slices"

	"profiled/abswitch"
	"profiled/column"
	"profiled/expr"
)

// findLookup finds a lookup table's place.
func findLookup(all []abswitch.Lookup, name string) (int, error) {
	return Named("lookup table", all, func(l abswitch.Lookup) string { return l.Name }, name)
}

// WithLookup returns a list of lookup tables with one more, or with one replaced.
func WithLookup(all []abswitch.Lookup, lookup abswitch.Lookup) []abswitch.Lookup {
	at, _ := findLookup(all, lookup.Name)
	if at < 0 {
		return append(slices.Clip(all), lookup)
	}
	return slices.Replace(slices.Clone(all), at, at+1, lookup)
}

// WithoutLookup returns a list of lookup tables without one.
func WithoutLookup(all []abswitch.Lookup, name string) ([]abswitch.Lookup, error) {
	at, err := findLookup(all, name)
	if err != nil {
		return all, err
	}
	return slices.Delete(slices.Clone(all), at, at+1), nil
}

func (s *Scope) resolveLookup(schema expr.Schema, n *expr.Node) (*expr.Field, error) {
	call := n.Args[0]
	if call.Text != "lookup" || len(call.Args) != 2 || call.Args[0].Op != expr.OpName || call.Args[1].Op != expr.OpName {
		return nil, fmt.Errorf("write lookup(table, key).column, where the key is a column of the log")
	}
	key, err := schema.Find(call.Args[1].Text)
	if err != nil {
		return nil, err
	} else if key.Type.List {
		return nil, fmt.Errorf("%s is a list, and a lookup takes one key", key.Name)
	}
	field := &expr.Field{Of: column.Field{Name: column.Fold(n.String())}, Derived: LookupValue{call.Args[0].Text, key.Name, n.Text}}
	_, found, err := s.LookupColumn(call.Args[0].Text, n.Text)
	field.Of.Type = found.Type
	return field, err
}

// LookupColumn finds a column of a lookup table.
func (s *Scope) LookupColumn(table, name string) (*abswitch.Lookup, column.Field, error) {
	at, err := findLookup(s.Lookups, table)
	if err != nil {
		return nil, column.Field{}, err
	}
	field, err := expr.SchemaOf(s.Lookups[at].Fields).Find(name)
	if err != nil {
		return nil, field, fmt.Errorf("in lookup table %s: %w", table, err)
	}
	return &s.Lookups[at], field, nil
}

// LookupNamed finds the lookup that a field of a log is named for.
func (s *Scope) LookupNamed(log, name string) (value LookupValue, ok bool) {
	checkable, _ := s.Log(log)
	if tree, err := expr.Parse(name); err == nil && tree.Op == expr.OpColumn {
		if field, err := s.resolveLookup(checkable.Env.Schema, tree); err == nil {
			value, ok = field.Derived.(LookupValue)
		}
	}
	return value, ok
}
