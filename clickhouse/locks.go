package clickhouse

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/semaphore"
)

// Servers tell each other what they are doing with PostgreSQL's advisory locks, which end with their holder.
type lockKind int64

const (
	// readingLock is shared, and has the number of the oldest version that a server may yet read.
	readingLock lockKind = iota
	// draftLock has the number of a draft that may yet commit.
	draftLock
	// turnLock has the number of a turn.
	turnLock
)

// turn is something that one writer does at a time, among all servers. They are taken in this order.
type turn int64

const (
	// loading is for loads, and all else that is long.
	loading turn = iota
	// ingesting is for changes to logs and views.
	ingesting
	// writing is for the short changes to tables with users in them, which a purge must not miss.
	writing
	// assembling is for giving the staged generation a table, which a reader may need at any time.
	assembling
)

// newQueues makes the queues in which a server's own writers wait for each turn, so that they do not use up its connections.
func newQueues() map[turn]*semaphore.Weighted {
	queues := map[turn]*semaphore.Weighted{}
	for t := range assembling + 1 {
		queues[t] = semaphore.NewWeighted(1)
	}
	return queues
}

const lockNumberBits = 38

// lockKey sets one store's locks apart from another's in the same database.
func (e *Engine) lockKey(kind lockKind, number int64) int64 {
	store, _ := strconv.ParseInt(e.store[1:], 16, 64)
	return (store<<2|int64(kind))<<lockNumberBits | number
}

// heldLocks lists the numbers of the locks of a kind that any server holds.
func (e *Engine) heldLocks(ctx context.Context, kind lockKind) ([]int64, error) {
	rows, _ := e.readers.Query(ctx, `
		SELECT key - $1 FROM (
			SELECT classid::bigint << 32 | objid::bigint AS key FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
		) held WHERE key BETWEEN $1 AND $2`, e.lockKey(kind, 0), e.lockKey(kind, 1<<lockNumberBits-1))
	numbers, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	return numbers, catalogError(ctx, err)
}
