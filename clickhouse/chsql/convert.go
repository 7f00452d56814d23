package chsql

import (
	"fmt"

	"profiled/column"
)

// Convert gives a column the Type of one that column.Join has made of its own, as column.Cells.Convert does. Each value
// must fit.
func (s *Scope) Convert(c Column, from, to column.Type) string {
	v := stored(c, from)
	switch {
	case from.List:
		name := s.variable()
		v = v.with("arrayMap(%s -> %s, %s)", name, s.widened(value{sql: name, span: v.span}, from, to), v)
	case to.List:
		v = v.with("if(%s IS NULL, [], [assumeNotNull(%s)])", v, s.widened(v, from, to))
	default:
		v = s.widened(v, from, to)
	}
	return fmt.Sprintf("CAST(%s AS %s)", v, Type(to))
}

func (s *Scope) widened(v value, from, to column.Type) value {
	switch {
	case from.Kind.Exact() && to.Kind == column.Float:
		return nearestFloat(v, from.Scale)
	case from.Kind.Exact():
		return scaled(v, to.Scale-from.Scale)
	case from.Single && !to.Single: // it keeps the digits that it prints with
		return v.with("toFloat64(toString(toFloat32(%s)))", v)
	case from.Kind == column.Date && to.Kind == column.Timestamp:
		return s.midnight(v)
	}
	return v
}
