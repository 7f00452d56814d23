package clickhouse

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// The population includes everyone with an event. To find those whom a wide table lacks takes a pass over all logs, so
// they are kept in a table, and a query passes only over the writes that have come since.

// tagless lists the users of some writes who are not in a wide table.
type tagless struct {
	Table string `json:"table"`
	// Covered are the writes, which were those of so many Ingests. Each row says after how many it was added.
	Covered writes `json:"covered"`
	Ingests int64  `json:"ingests"`
	Rows    int    `json:"rows"`
}

// eventUsers is a query of local tables for the distinct IDs that have an event, or "" if there are none.
func (e *Engine) eventUsers(v *version) string { return e.usersOfWrites(&v.Events, writes{}) }

// usersOfWrites is eventUsers for all writes but some.
func (e *Engine) usersOfWrites(ev *eventState, but writes) string {
	var logs []string
	for _, log := range ev.Logs {
		if log.ID != "" && len(log.Days) > 0 {
			logs = append(logs, fmt.Sprintf("SELECT id FROM %s WHERE %s AND NOT (%s) AND id != ''", e.local(log.Table), ev.visible(log.Cuts), but.sql()))
		}
	}
	if logs == nil {
		return ""
	}
	return "SELECT DISTINCT id FROM (" + strings.Join(logs, " UNION ALL ") + ")"
}

// taglessIDs are queries for the users of a version who have only events: those on the list for a wide table, and the
// others. Either may be "".
func (e *Engine) taglessIDs(ev *eventState, w *wide) (listed, others string) {
	list, found := ev.Tagless[w.Name]
	if list.Rows > 0 {
		listed = fmt.Sprintf("SELECT DISTINCT id FROM %s WHERE ingests <= %d", e.local(list.Table), list.Ingests)
	}
	recent := e.usersOfWrites(ev, list.Covered)
	if recent == "" || found && list.Ingests == ev.Ingests {
		return listed, ""
	}
	// Each set that is built is no larger than that of the recent users.
	others = "SELECT id FROM (" + recent + ") WHERE true"
	if w != noTags {
		others += fmt.Sprintf(" AND id NOT IN (SELECT id FROM %s WHERE (n, id) IN (SELECT %s, id FROM (%s)))", e.local(w.Name), idAsNumber, recent)
	}
	if listed != "" {
		others += fmt.Sprintf(" AND id NOT IN (%s AND id IN (%s))", listed, recent)
	}
	return listed, others
}

// taglessUsers is a query of local tables for the distinct IDs that have an event and no row in the wide table, or "".
func (s *snapshot) taglessUsers() string {
	listed, others := s.engine.taglessIDs(&s.Events, s.wide)
	if listed != "" && others != "" {
		return listed + " UNION ALL " + others
	}
	return listed + others
}

// listTagless brings the live generation's list up to date. It needs the ingesting turn.
func (d *draft) listTagless(ctx context.Context) error {
	r, err := d.newestEvents(ctx)
	if err != nil {
		return err
	}
	name := r.tags.wide.Name
	list := r.Tagless[name]
	_, others := d.taglessIDs(r.eventState, r.tags.wide)
	if others == "" {
		return nil
	} else if list.Table == "" {
		if list.Table, err = d.create(ctx, "tagless", "id String, ingests Int64", "MergeTree ORDER BY id"); err != nil {
			return err
		}
	}
	if err := d.fill(ctx, list.Table, statement{sql: fmt.Sprintf("SELECT id, %d AS ingests FROM (%s)", r.Ingests, others)}); err != nil {
		return err
	} else if err := d.settle(ctx, list.Table); err != nil {
		return err
	} else if list.Rows, err = d.number(ctx, statement{sql: "SELECT count() FROM " + d.table(list.Table)}); err != nil {
		return err
	}
	list.Covered, list.Ingests = r.ended(), r.Ingests
	return d.commitEvents(ctx, func(_ pgx.Tx, ev *eventState) error {
		ev.Tagless = map[string]tagless{name: list}
		return nil
	})
}
