package clickhouse

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// draft is new tables on their way into the state. It has a connection to PostgreSQL of its own, which holds its locks
// and makes its commit: if that is lost its tables may be swept, and by the same token it can no longer list them.
// It is for one goroutine.
type draft struct {
	*Engine
	// base is the state once the draft had its turns. Its tables stay until the draft ends.
	base    *version
	session *pgxpool.Conn
	serial  int64
	named   int
	queued  []turn
}

// begin starts a draft once it has some turns. The caller ends it.
func (e *Engine) begin(ctx context.Context, turns ...turn) (_ *draft, err error) {
	d := &draft{Engine: e}
	if len(turns) > 0 {
		err = d.queue(ctx, turns[0])
	}
	if err == nil {
		err = d.connect(ctx)
	}
	if err == nil {
		err = d.await(ctx, turns...)
	}
	if err != nil {
		d.end()
		return nil, err
	}
	return d, nil
}

func (d *draft) queue(ctx context.Context, t turn) error {
	if slices.Contains(d.queued, t) {
		return nil
	} else if d.queues[t].Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	d.queued = append(d.queued, t)
	return nil
}

func (d *draft) connect(ctx context.Context) (err error) {
	if d.session, err = d.writers.Acquire(ctx); err == nil {
		err = d.session.QueryRow(ctx, `SELECT n, pg_advisory_lock($1 + n) FROM nextval('profiled_drafts') n`, d.lockKey(draftLock, 0)).Scan(&d.serial, nil)
	}
	return catalogError(ctx, err)
}

// await waits for more turns, and brings base up to date.
func (d *draft) await(ctx context.Context, turns ...turn) error {
	for _, t := range turns {
		if err := d.queue(ctx, t); err != nil {
			return err
		}
		if _, err := d.session.Exec(ctx, `SELECT pg_advisory_lock($1)`, d.lockKey(turnLock, int64(t))); err != nil {
			return catalogError(ctx, err)
		}
	}
	newest, err := d.pin(ctx)
	if err != nil {
		return err
	} else if d.base != nil {
		d.unpin(d.base)
	}
	d.base = newest
	return nil
}

// end gives up the draft's turns, and leaves to the sweep those of its tables that were not committed.
func (d *draft) end() {
	if d.session != nil {
		ctx, cancel := context.WithTimeout(context.Background(), catalogPatience)
		defer cancel()
		if _, err := d.session.Exec(ctx, `SELECT pg_advisory_unlock_all()`); err != nil {
			_ = d.session.Conn().Close(ctx) // which unlocks them too
		}
		d.session.Release()
	}
	for _, t := range d.queued {
		d.queues[t].Release(1)
	}
	if d.base != nil {
		d.unpin(d.base)
	}
	if d.named > 0 {
		d.sweeper.due.Store(true)
	}
}

// newName returns a name for a table or a materialized view: the store's, what it is, the draft's number and its own.
func (d *draft) newName(kind string) string {
	d.named++
	return fmt.Sprintf("%s_%s_%d_%d", d.store, kind, d.serial, d.named)
}

// draftOf undoes newName.
func draftOf(name string) (number int64, ok bool) {
	parts := strings.Split(name, "_")
	number, err := strconv.ParseInt(parts[max(len(parts)-2, 0)], 10, 64)
	return number, err == nil
}

// create creates a pair that is sharded by its column id, and returns its name.
func (d *draft) create(ctx context.Context, kind, columns, engine string) (string, error) {
	name := d.newName(kind)
	return name, d.createPair(ctx, name, columns, engine, shardingKey)
}

// commit replaces the state with what edit makes of the newest, unless edit fails. Commits run one at a time, so edit
// should be quick. What it does with tx takes effect along with the state. Each table that it adds must have been settled.
func (d *draft) commit(ctx context.Context, edit func(tx pgx.Tx, s *state) error) error {
	var refused error
	// Once it has begun it goes on, so that a caller who is told of a cancellation can be sure that nothing changed.
	sure := context.WithoutCancel(ctx)
	err := pgx.BeginFunc(sure, d.session, func(tx pgx.Tx) error {
		var body []byte
		if err := tx.QueryRow(ctx, `SELECT state FROM profiled_cluster FOR UPDATE`).Scan(&body); err != nil {
			return err
		}
		if body, refused = edited(tx, body, edit); refused != nil {
			return refused
		}
		_, err := tx.Exec(ctx, `UPDATE profiled_cluster SET version = version + 1, state = $1`, string(body))
		return err
	})
	if refused != nil {
		return refused
	}
	return catalogError(ctx, err)
}

func edited(tx pgx.Tx, body []byte, edit func(pgx.Tx, *state) error) ([]byte, error) {
	s, err := decodeState(body)
	if err != nil {
		return nil, err
	}
	if err := edit(tx, s); err != nil {
		return nil, err
	}
	return json.Marshal(s)
}

// update commits an edit that needs no new table.
func (e *Engine) update(ctx context.Context, edit func(tx pgx.Tx, s *state) error) error {
	d, err := e.begin(ctx)
	if err != nil {
		return err
	}
	defer d.end()
	return d.commit(ctx, edit)
}
