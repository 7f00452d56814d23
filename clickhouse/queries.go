package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/expr"
)

// countingScope is a scope, and a number to add to its count: those with only events, if the condition selects them all.
func (s *snapshot) countingScope(ctx context.Context, cond expr.Cond) (sc *scope, more int) {
	if withoutTags(cond) == always {
		return s.scope(ctx, new(chsql.Params)), s.tagless
	}
	return s.scope(ctx, new(chsql.Params), cond), 0
}

// counting is the query for a count, and the number to add to it.
func (s *snapshot) counting(ctx context.Context, cond expr.Cond) (query statement, more int, err error) {
	if query, err = s.countDoers(cond); err != nil || query.sql != "" {
		return query, 0, err
	}
	sc, more := s.countingScope(ctx, cond)
	query, err = sc.selecting("count()", cond, "")
	return query, more, err
}

func (s *snapshot) Count(ctx context.Context, cond expr.Cond) (int, error) {
	query, more, err := s.counting(ctx, cond)
	if err != nil {
		return 0, err
	}
	n, err := s.engine.number(ctx, query)
	return n + more, err
}

// Explain leaves the parameters out: those of a saved audience may be values that the caller is not allowed to see.
func (s *snapshot) Explain(ctx context.Context, cond expr.Cond) (string, error) {
	query, more, err := s.counting(ctx, cond)
	if err != nil {
		return "", err
	} else if more > 0 {
		query.sql += fmt.Sprintf("\n-- and the %d users who have only events", more)
	}
	return query.sql + "\n", nil
}

// One query of Test has at most this many conditions, and IDs.
const (
	condsTogether = 50
	idsTogether   = 20_000
)

func (s *snapshot) Test(ctx context.Context, conds []expr.Cond, ids []string) ([][]bool, error) {
	in, places := make([][]bool, len(conds)), map[string][]int{}
	for i, id := range ids {
		places[id] = append(places[id], i)
	}
	for i := range in {
		in[i] = make([]bool, len(ids))
	}
	for first := 0; first < len(conds); first += condsTogether {
		for someIDs := range slices.Chunk(ids, idsTogether) {
			err := s.test(ctx, conds[first:min(first+condsTogether, len(conds))], someIDs, func(cond int, id string) {
				for _, i := range places[id] {
					in[first+cond][i] = true
				}
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return in, nil
}

func (s *snapshot) test(ctx context.Context, conds []expr.Cond, ids []string, holds func(cond int, id string)) error {
	sc := s.scope(ctx, new(chsql.Params), conds...)
	values, types := []string{"id"}, []column.Type{text}
	for i, cond := range conds {
		value, err := sc.Cond(cond)
		if err != nil {
			return err
		}
		values, types = append(values, fmt.Sprintf("toUInt8(%s) AS c%d", value, i)), append(types, integer)
	}
	query, err := sc.selecting(strings.Join(values, ", "), expr.Const(true), "AND "+idsAmong(sc.Params, ids))
	if err != nil {
		return err
	}
	return s.engine.query(ctx, query, types, func(b block) error {
		for i := range conds {
			for row, id := range b.columns[0].Labels {
				if b.columns[1+i].Keys[row] != 0 {
					holds(i, id)
				}
			}
		}
		return nil
	})
}

func (s *snapshot) User(id string, tags []column.Field, found func(*column.Batch)) error {
	ctx := s.engine.life
	sc := s.scope(ctx, new(chsql.Params), expr.Const(true))
	query, err := sc.selecting(sc.batchOf(tags), expr.Const(true), "AND "+idsAmong(sc.Params, []string{id}))
	if err != nil {
		return err
	}
	return s.batches(ctx, query, tags, func(batch *column.Batch) error { found(batch); return nil })
}
