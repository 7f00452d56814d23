package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"profiled/clickhouse/chsql"
	"profiled/expr"
	"profiled/internal/fault"
)

// scope writes a query of a snapshot's users: first its expressions, and then the FROM that they need. Its subqueries
// name local tables, so each shard answers them from its own rows.
type scope struct {
	chsql.Scope
	ctx      context.Context
	snapshot *snapshot
	// others lists IDs that get a row though the wide table has none for them, or is "".
	others string
	used   []string
	// joins follow the table, and bring what is worked out for each user.
	joins []string
}

// scope starts a query about those whom any of some conditions select.
func (s *snapshot) scope(ctx context.Context, p *chsql.Params, conds ...expr.Cond) *scope {
	sc := &scope{ctx: ctx, snapshot: s}
	if s.tagless > 0 && slices.ContainsFunc(conds, func(cond expr.Cond) bool { return withoutTags(cond) != never }) {
		sc.others = s.taglessUsers()
	}
	sc.Scope = chsql.Scope{Params: p, Zone: s.engine.zone, ID: "id", Column: sc.field, Users: sc.users}
	return sc
}

// tag is the SQL of a tag's values.
func (sc *scope) tag(name string) string {
	stored := sc.snapshot.tags[name].File
	if !slices.Contains(sc.used, stored) {
		sc.used = append(sc.used, stored)
	}
	return stored
}

func (sc *scope) field(field *expr.Field) (chsql.Column, error) {
	if perUser, ok := field.Derived.(*expr.PerUser); ok {
		return sc.perUser(perUser)
	}
	name := sc.tag(field.Of.Name)
	tag := sc.snapshot.wide.Columns[name]
	return chsql.Column{SQL: name, Stored: tag.stored(tag.Gaps || sc.others != "")}, nil
}

// users writes the conditions that are about users rather than their tags.
func (sc *scope) users(cond expr.Cond) (string, error) {
	s := sc.snapshot
	switch cond := cond.(type) {
	case *expr.Member:
		table, ok := s.Sets[cond.Set]
		if !ok {
			return "", fault.Conflict.Errorf("an audience's members are not in the store; if it was just changed, ask again")
		}
		return s.engine.inSet(table), nil
	case *expr.Elsewhere:
		other, err := s.engine.view(s.version, cond.Generation)
		if err != nil {
			return "", err
		}
		inner := other.scope(sc.ctx, sc.Params, cond.Cond)
		if cond.Anyone && withoutTags(cond.Cond) != never {
			inner.others = "SELECT id FROM " + s.scope(sc.ctx, sc.Params, expr.Const(true)).fromShard()
			if other.wide != noTags {
				inner.others += " WHERE NOT " + s.engine.inSet(other.wide.Name)
			}
		}
		where, err := inner.Where(cond.Cond)
		return fmt.Sprintf("id IN (SELECT id FROM %s WHERE %s)", inner.fromShard(), where), err
	}
	return sc.behaviour(cond)
}

// where is a condition for WHERE, which also leaves out the erased.
func (sc *scope) where(cond expr.Cond) (string, error) {
	where, err := sc.Where(cond)
	if s := sc.snapshot; s.Erased != "" {
		where += " AND " + s.engine.notErased(s.version)
	}
	return where, err
}

// from is what follows FROM in a query of all shards, and fromShard in one that a shard runs. They have id and n.
func (sc *scope) from() string {
	if s := sc.snapshot; sc.others == "" && s.wide != noTags {
		return sc.joined(s.engine.table(s.wide.Name))
	}
	return sc.joined(sc.snapshot.engine.eachShard(sc.everyone()))
}

func (sc *scope) fromShard() string {
	if s := sc.snapshot; sc.others == "" && s.wide != noTags {
		return sc.joined(s.engine.local(s.wide.Name))
	}
	return sc.joined("(" + sc.everyone() + ")")
}

func (sc *scope) joined(table string) string {
	if len(sc.joins) == 0 {
		return table
	}
	return table + " AS users " + strings.Join(sc.joins, " ")
}

// everyone is a shard's rows of the wide table, and one without tags for each of the others.
func (sc *scope) everyone() string {
	s := sc.snapshot
	if s.wide == noTags {
		return s.strangers(cmp.Or(sc.others, "SELECT '' AS id WHERE false"), nil)
	}
	return fmt.Sprintf("SELECT %s FROM %s UNION ALL %s",
		strings.Join(append([]string{"id", "n"}, sc.used...), ", "), s.engine.local(s.wide.Name), s.strangers(sc.others, sc.used))
}

// strangers has a row, with some columns of the wide table, for each of some IDs that have none in it.
func (s *snapshot) strangers(ids string, columns []string) string {
	list := []string{"id", idAsNumber + " AS n"}
	for _, name := range columns {
		list = append(list, s.wide.Columns[name].missing()+" AS "+name)
	}
	return fmt.Sprintf("SELECT %s FROM (%s)", strings.Join(list, ", "), ids)
}

// selecting is a whole query: some values of the users that a condition selects, and then the rest.
func (sc *scope) selecting(values string, cond expr.Cond, rest string) (statement, error) {
	where, err := sc.where(cond)
	return statement{strings.TrimSpace(fmt.Sprintf("SELECT %s FROM %s WHERE %s %s", values, sc.from(), where, rest)), sc.Params}, err
}
