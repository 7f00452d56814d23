package views

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"profiled/abswitch"
	"profiled/column"
	"profiled/expr"
	"profiled/internal/fault"
)

// Scope is what definitions and questions are checked against, on any engine.
type Scope struct {
	Logs    []*abswitch.Log
	Lookups []abswitch.Lookup
	Tags    expr.Schema
	// IntegerIDs reports whether all user IDs are ints.
	IntegerIDs func() (bool, error)
	// Days tells what a log, and a view of it, have of each day. A day may come several times.
	Days func(log, view string) []Day
	Now  time.Time
	Zone *time.Location
}

// Day says whether a day still has its events, and whether a view has cells for them.
type Day struct {
	Day           int64
	Events, Cells bool
}

// Named finds something by its name, in any case.
func Named[T any](kind string, all []T, nameOf func(T) string, name string) (int, error) {
	var names []string
	for i, item := range all {
		if names = append(names, nameOf(item)); strings.EqualFold(names[i], name) {
			return i, nil
		}
	}
	return -1, fault.NotFound.Errorf("there is no %s %s%s", kind, expr.QuoteName(name), expr.Suggest(name, slices.Values(names)))
}

// FindLog finds a log.
func (s *Scope) FindLog(name string) (*abswitch.Log, error) {
	at, err := Named("log", s.Logs, func(l *abswitch.Log) string { return l.Name }, name)
	if err != nil {
		return nil, err
	}
	return s.Logs[at], nil
}

// Log describes a log to the checker, with today's tags and lookups.
func (s *Scope) Log(name string) (*expr.Log, error) { return s.logFor(name, nil, false) }

// The Derived of the fields that events take from elsewhere.
type (
	// UserTag is user.tag.
	UserTag struct{ Name string }
	// LookupValue is lookup(table, key).column.
	LookupValue struct{ Table, Key, Column string }
)

// logFor describes a log to the checker. A view gives the types that its stamps have had. One that has changed its kind
// since is text or, for a tag with firm, stays as it was.
func (s *Scope) logFor(name string, stamps []column.Field, firm bool) (*expr.Log, error) {
	log, err := s.FindLog(name)
	if err != nil {
		return nil, err
	}
	schema := expr.SchemaOf(log.Fields)
	found := &expr.Log{Name: log.Name, Time: &expr.Field{Of: schema[column.Fold(log.Time)]}, HasUsers: log.ID != ""}
	found.Env = expr.Env{Schema: schema, Now: s.Now, Zone: s.Zone, Resolve: func(_ string, n *expr.Node) (expr.Scalar, error) {
		field, err := s.resolve(log, schema, n)
		if field == nil {
			return nil, err
		}
		if at := slices.IndexFunc(stamps, func(f column.Field) bool { return f.Name == field.Of.Name }); at >= 0 {
			_, isTag := field.Derived.(UserTag)
			if joined, ok := column.Join(stamps[at].Type, field.Type()); err != nil || !ok && firm && isTag {
				field.Of.Type = stamps[at].Type
			} else if field.Of.Type = joined; !ok {
				field.Of.Type = column.Type{Kind: column.String}
			}
		} else if err != nil {
			return nil, err
		}
		return field, nil
	}}
	return found, nil
}

// resolve finds what a log has besides its stored columns. A stamp comes back even if its source is gone.
func (s *Scope) resolve(log *abswitch.Log, schema expr.Schema, n *expr.Node) (*expr.Field, error) {
	if n.Op == expr.OpColumn {
		return s.resolveLookup(schema, n)
	}
	name := column.Fold(n.Text)
	if _, stored := schema[name]; stored || n.Op != expr.OpName {
		return nil, nil
	}
	if own, qualified := strings.CutPrefix(name, column.Fold(log.Name)+"."); qualified {
		name = own
	}
	switch tag, isTag := strings.CutPrefix(name, "user."); {
	case schema[name].Name != "":
		return &expr.Field{Of: schema[name]}, nil
	case log.ID != "" && name == column.Fold(log.ID):
		integers, err := s.IntegerIDs()
		id := &expr.Field{Of: column.Field{Name: log.ID, Type: column.Type{Kind: column.String}}, Derived: UserID{}}
		if err == nil && integers {
			id.Of.Type.Kind = column.Int
		}
		return id, err
	case name == "time":
		return &expr.Field{Of: schema[column.Fold(log.Time)]}, nil
	case isTag && log.ID == "":
		return nil, fmt.Errorf("%s has no user column", log.Name)
	case isTag:
		field, err := s.Tags.Find(tag)
		if field.Type.List {
			err = fmt.Errorf("%s is a list, which events cannot take from their user; filter by it with an audience", field.Name)
		}
		return &expr.Field{Of: column.Field{Name: name, Type: field.Type}, Derived: UserTag{tag}}, err
	}
	names := []string{log.ID}
	for _, field := range log.Fields {
		names = append(names, field.Name)
	}
	return nil, fmt.Errorf("%s has no column %s%s", log.Name, n, expr.Suggest(n.Text, slices.Values(names)))
}
