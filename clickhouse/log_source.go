package clickhouse

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"profiled/aggregate"
	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/expr"
	"profiled/views"
)

// eventSource builds the SQL that reads a log's events on one shard. Its scope joins whatever expressions name besides the
// log's columns, so from comes last.
type eventSource struct {
	*chsql.Scope
	r   *eventReader
	log *eventLog
	// rows is the condition for the events to read, which includes that for their days. It names only the columns that
	// every log has.
	rows, days string
	// stamped is the view whose stamps are read instead of today's tags and lookups, if any. With partly, it may lack
	// those of some events.
	stamped *view
	partly  bool

	joins  []string
	joined map[string]string
}

func (r *eventReader) source(params *chsql.Params, log *eventLog, rows, days string) *eventSource {
	s := &eventSource{r: r, log: log, rows: rows + " AND " + days, days: days, joined: map[string]string{}}
	s.Scope = &chsql.Scope{Params: params, Zone: r.zone, ID: "id", Column: s.column}
	return s
}

// kept reads the events that count, of the days that a filter could pass.
func (r *eventReader) kept(params *chsql.Params, log *eventLog, where expr.Cond) *eventSource {
	time := &expr.Field{Of: column.Field{Name: log.Time}}
	return r.source(params, log, r.visible(log.Cuts), r.mayHold(where, time, slices.Collect(maps.Keys(log.Days))))
}

// mayHold narrows a table to the stretch of its days that a filter could pass, since ClickHouse cannot tell.
func (r *eventReader) mayHold(where expr.Cond, time *expr.Field, days []int64) string {
	days = slices.DeleteFunc(days, func(day int64) bool { return !views.MayHold(where, time, day, r.zone) })
	if len(days) == 0 {
		return "0"
	}
	return fmt.Sprintf("day BETWEEN %d AND %d", slices.Min(days), slices.Max(days))
}

// from is the FROM and WHERE clauses, with more conditions.
func (s *eventSource) from(conds ...string) string {
	return fmt.Sprintf("FROM %s AS e%s WHERE %s", s.r.local(s.log.Table), strings.Join(s.joins, ""), strings.Join(append([]string{s.rows}, conds...), " AND "))
}

func (s *eventSource) column(field *expr.Field) (chsql.Column, error) {
	switch field.Derived.(type) {
	case nil:
		return s.stored(field.Of), nil
	case views.UserID:
		id := "nullIf(id, '')"
		if field.Type().Kind == column.Int {
			id = "number"
		}
		if erased := s.r.erasedIDs(); erased != "" {
			id = fmt.Sprintf("if(id IN (%s), NULL, %s)", erased, id)
		}
		return chsql.Column{SQL: id}, nil
	}
	stamp, found := s.stamp(field)
	if found && !s.partly {
		return chsql.Column{SQL: stamp}, nil
	}
	today, err := s.today(field)
	if found {
		today = fmt.Sprintf("if(stamped = 1, %s, %s)", stamp, today)
	}
	return chsql.Column{SQL: today}, err
}

func (s *eventSource) stored(field column.Field) chsql.Column {
	switch field.Name {
	case s.log.Time:
		return chsql.Column{SQL: "time", Stored: "Int64"}
	case aggregate.Arrival.Of.Name:
		return chsql.Column{SQL: "arrival", Stored: "Int64"}
	}
	var forms []string
	for _, t := range s.log.Stored[field.Name] {
		forms = append(forms, convert(s.Scope, storedColumn(field.Name, t), t, field.Type))
	}
	switch {
	case len(forms) == 0:
		return chsql.Column{SQL: missing(field.Type)}
	case len(forms) == 1:
		return chsql.Column{SQL: forms[0]}
	case field.Type.List:
		return chsql.Column{SQL: "arrayConcat(" + strings.Join(forms, ", ") + ")"}
	}
	return chsql.Column{SQL: "coalesce(" + strings.Join(forms, ", ") + ")"}
}

// stamp finds what the view stamped events with.
func (s *eventSource) stamp(field *expr.Field) (sql string, found bool) {
	if s.stamped == nil || s.stamped.Feeds[s.log.Name] == nil {
		return "", false
	}
	f := s.stamped.Feeds[s.log.Name]
	at := slices.IndexFunc(f.Stamps, func(stamp column.Field) bool { return stamp.Name == field.Of.Name })
	if at < 0 {
		return "", false
	} else if s.joined[f.StampTable] == "" {
		s.joined[f.StampTable] = "stamps"
		s.joins = append(s.joins, fmt.Sprintf(" LEFT ANY JOIN (SELECT arrival AS event, toNullable(1) AS stamped, %s FROM %s WHERE %s AND %s) AS stamps ON arrival = event",
			strings.Join(f.stampColumns(), ", "), s.r.local(f.StampTable), s.r.visible(s.stamped.Cuts), s.days))
	}
	return convert(s.Scope, f.stampColumns()[at], f.Stamps[at].Type, field.Type()), true
}

// today finds a tag or a lookup as it is now. One that has gone is missing.
func (s *eventSource) today(field *expr.Field) (string, error) {
	switch derived := field.Derived.(type) {
	case views.UserTag:
		tag, exists := s.r.tags.schema[derived.Name]
		if !exists || tag.Type.List {
			break
		}
		among := fmt.Sprintf("(n, id) IN (SELECT ifNull(number, 0), id FROM %s WHERE %s)", s.r.local(s.log.Table), s.rows)
		table := fmt.Sprintf("%s WHERE %s AND %s", s.r.local(s.r.tags.wide.Name), among, s.r.notErased(s.r.tags.version))
		value := s.join(field, "id", "id", tag.Type, s.r.tags.tags[tag.Name].File, table)
		if _, related := column.Join(tag.Type, field.Type()); !related && field.Type() != text {
			return s.restored(value, tag, field.Type(), table)
		}
		return convert(s.Scope, value, tag.Type, field.Type()), nil
	case views.LookupValue:
		lookup, of, _ := s.r.scope().LookupColumn(derived.Table, derived.Column)
		if lookup == nil {
			break
		}
		key := expr.SchemaOf(s.log.Fields)[column.Fold(derived.Key)]
		value := s.join(field, convert(s.Scope, s.stored(key).SQL, key.Type, text), "key", of.Type, lookupColumn(slices.Index(lookup.Fields, of)), s.r.local(lookup.File))
		return convert(s.Scope, value, of.Type, field.Type()), nil
	}
	return missing(field.Type()), nil
}

// join finds a value of type t in another table, by a key.
func (s *eventSource) join(field *expr.Field, own, key string, t column.Type, value, table string) string {
	if s.joined[field.Of.Name] == "" {
		name := fmt.Sprint("j", len(s.joins))
		s.joined[field.Of.Name] = name + "_value"
		s.joins = append(s.joins, fmt.Sprintf(" LEFT ANY JOIN (SELECT %s AS %s_key, CAST(%s AS %s) AS %[2]s_value FROM %[5]s) AS %[2]s ON %[6]s = %[2]s_key",
			key, name, value, chsql.Type(t), table, own))
	}
	return s.joined[field.Of.Name]
}
