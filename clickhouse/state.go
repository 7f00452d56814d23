package clickhouse

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"profiled/abswitch"
	"profiled/internal/fault"
)

// format is the version of the state, and of the tables that it lists.
const format = 1

// state is all that the servers share, as one document in PostgreSQL. Replacing it is the only commit point: a table
// that it does not list is read by nobody new, and is swept.
type state struct {
	Format int `json:"format"`
	// Store starts the name of every table, so that several stores can share a database.
	Store string `json:"store"`
	// Manifest has the zone, the generations and the feeds. A tag's File and Members name columns of wide tables, and
	// Sets and Erased name tables of IDs. Erased has those who have been erased since the last purge.
	abswitch.Manifest
	Wide   []*wide    `json:"wide"`
	Events eventState `json:"events"`
}

// tables lists those that the state needs.
func (s *state) tables() map[string]bool {
	names := map[string]bool{}
	for _, name := range slices.Concat(slices.Collect(maps.Values(s.Sets)), s.Events.tables(), []string{s.Erased}) {
		names[name] = true
	}
	for _, w := range s.Wide {
		names[w.Name] = true
	}
	delete(names, "")
	return names
}

func decodeState(body []byte) (*state, error) {
	s := &state{Manifest: abswitch.Manifest{Sets: map[string]string{}, Fed: map[string]string{}}}
	if err := json.Unmarshal(body, s); s.Format > format {
		return nil, fmt.Errorf("the cluster's state has format %d, and this version of profiled reads format %d; upgrade profiled", s.Format, format)
	} else if err != nil {
		return nil, fmt.Errorf("the cluster's state in PostgreSQL is damaged: %w", err)
	}
	return s, nil
}

// The column erased keeps erased IDs out without holding them. Only writers read it.
const stateSchema = `
	SELECT pg_advisory_xact_lock(1886547814, 0);
	CREATE SEQUENCE IF NOT EXISTS profiled_drafts;
	CREATE TABLE IF NOT EXISTS profiled_cluster (
		one BOOLEAN PRIMARY KEY DEFAULT true CHECK (one), place TEXT NOT NULL, version BIGINT NOT NULL, state TEXT NOT NULL, erased BYTEA
	);`

// join finds the store's name, and makes the store if this is its first server.
func (e *Engine) join(ctx context.Context, zone string) error {
	var name [3]byte
	_, _ = rand.Read(name[:]) // it never fails
	first, err := json.Marshal(state{Format: format, Store: "p" + hex.EncodeToString(name[:]), Manifest: abswitch.Manifest{Zone: zone}})
	if err != nil {
		return err
	}
	var place string
	var body []byte
	err = pgx.BeginFunc(ctx, e.readers, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, stateSchema+eventSchema); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `INSERT INTO profiled_cluster VALUES (true, $1, 1, $2) ON CONFLICT DO NOTHING`, e.place(), string(first)); err != nil {
			return err
		}
		return tx.QueryRow(ctx, `SELECT place, state FROM profiled_cluster`).Scan(&place, &body)
	})
	if err != nil {
		return catalogError(ctx, err)
	}
	if strings.HasSuffix(place, withReplicas) { // even while all but one are out of the cluster
		e.alone, e.replicated = false, true
	}
	if place != e.place() {
		return misplaced(place, e.place())
	}
	s, err := decodeState(body)
	if err == nil {
		e.store = s.Store
	}
	return err
}

func misplaced(place, here string) error {
	return fault.Unavailable.Errorf("this store's tables are in %s, and not in %s", place, here)
}

// checkPlace stops all requests for as long as the cluster's shards are not those that the store has.
func (e *Engine) checkPlace(ctx context.Context) error {
	now, err := findCluster(ctx, e.conn, e.name)
	if err != nil {
		return err
	}
	if now.replicated = now.replicated || e.replicated; now.place() != e.place() {
		err = misplaced(e.place(), now.place())
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.moved = err
	return err
}

// catalogError describes a failure of PostgreSQL.
func catalogError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fault.Unavailable.Errorf("the catalog in PostgreSQL: %w", err)
}
