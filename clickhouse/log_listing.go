package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/engine"
	"profiled/expr"
)

// ListEvents implements engine.Snapshot.
func (s *snapshot) ListEvents(ctx context.Context, question engine.Question, columns []string) (*engine.Page, error) {
	r := s.events()
	listing, err := r.scope().PrepareListing(question, columns)
	if err != nil {
		return nil, err
	}
	log, _ := r.log(question.Log)
	from := r.kept(new(chsql.Params), log, listing.Where)
	whose, err := r.whoseEvents(ctx, from.Params, question)
	if err != nil {
		return nil, err
	}
	where, err := from.Where(listing.Where)
	if err != nil {
		return nil, err
	}
	counting := "SELECT sum(n) FROM " + r.eachShard("SELECT count() AS n "+from.from(where, whose))
	var values, shown, order []string
	var types []column.Type
	for i, scalar := range listing.Columns {
		shown, types = append(shown, fmt.Sprint("o", i)), append(types, scalar.Type())
	}
	scalars := slices.Clone(listing.Columns)
	for _, key := range listing.Order {
		scalars, order = append(scalars, key.Scalar), append(order, fmt.Sprint("o", len(scalars), direction(key)))
	}
	for _, scalar := range scalars {
		sql, err := from.Scalar(scalar)
		if values = append(values, sql); err != nil {
			return nil, err
		}
	}
	by := " ORDER BY " + strings.Join(order, ", ")
	shard := fmt.Sprintf("SELECT %s %s%s LIMIT %d", aliased("o", values), from.from(where, whose), by, listing.Offset+listing.Limit)
	page, err := r.readPage(ctx, from.Params, fmt.Sprintf("SELECT %s FROM %s%s LIMIT %d OFFSET %d", strings.Join(shown, ", "), r.eachShard(shard), by, listing.Limit, listing.Offset), types)
	if err != nil {
		return nil, err
	} else if page.Total = page.Rows; page.Rows == listing.Limit || listing.Offset > 0 {
		if page.Total, err = r.number(ctx, statement{counting, from.Params}); err != nil {
			return nil, cause(from.Params, err)
		}
	}
	return listing.Page(page)
}

// whoseEvents is the condition for the users whose events a listing has.
func (r *eventReader) whoseEvents(ctx context.Context, params *chsql.Params, question engine.Question) (string, error) {
	cond := "1"
	if question.User != "" {
		cond = "id = " + params.Text(question.User)
	}
	for operator, users := range map[string]expr.Cond{"IN": question.Among, "NOT IN": question.Except} {
		if users != nil && (users != expr.Const(false) || operator == "IN") {
			ids, err := r.selectIDs(ctx, params, users)
			if cond += fmt.Sprintf(" AND id %s (%s)", operator, ids); err != nil {
				return "", err
			}
		}
	}
	return cond + " AND " + r.notErased(r.tags.version), nil
}
