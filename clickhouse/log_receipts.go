package clickhouse

import (
	"context"

	"github.com/jackc/pgx/v5"

	"profiled/events"
)

// Receipts are too many for the state's document, but change in the same transactions.
const eventSchema = `
	CREATE TABLE IF NOT EXISTS profiled_receipts (
		log BIGINT, key BIGINT, digest BIGINT NOT NULL, location BYTEA NOT NULL, live BIGINT NOT NULL,
		first_day BIGINT NOT NULL, last_day BIGINT NOT NULL, PRIMARY KEY (log, key)
	);`

// querier is a connection or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// readReceipts returns those with some keys and, if asked, those of all files. A log that is nil has none.
func readReceipts(ctx context.Context, from querier, log *eventLog, keys []int64, files bool) (events.Receipts, error) {
	found := events.Receipts{}
	if log == nil {
		return found, nil
	}
	sql := `SELECT key, digest, location, live, first_day, last_day FROM profiled_receipts WHERE log = $1 AND (key = ANY($2)`
	if files {
		sql += ` OR location <> ''`
	}
	var r events.Receipt
	var digest int64
	var location []byte
	rows, _ := from.Query(ctx, sql+")", log.Number, keys)
	_, err := pgx.ForEachRow(rows, []any{&r.Key, &digest, &location, &r.Live, &r.FirstDay, &r.LastDay}, func() error {
		r.Digest, r.Location = uint64(digest), string(location)
		found[r.Key] = r
		return nil
	})
	return found, catalogError(ctx, err)
}

// swapReceipts forgets some batches of a log, and remembers others.
func swapReceipts(ctx context.Context, tx pgx.Tx, log *eventLog, outgoing []events.Receipt, fresh map[int64]*events.Receipt) error {
	var batch pgx.Batch
	for _, r := range outgoing {
		batch.Queue(`DELETE FROM profiled_receipts WHERE log = $1 AND key = $2`, log.Number, r.Key)
	}
	for key, r := range fresh {
		if key != events.KeyOf("") {
			batch.Queue(`INSERT INTO profiled_receipts VALUES ($1, $2, $3, $4, $5, $6, $7)`,
				log.Number, key, int64(r.Digest), append([]byte{}, r.Location...), r.Live, r.FirstDay, r.LastDay)
		}
	}
	return catalogError(ctx, tx.SendBatch(ctx, &batch).Close())
}

// trimReceipts forgets the batches that were wholly in some deleted days, and marks those that lost only some events.
func trimReceipts(ctx context.Context, tx pgx.Tx, log *eventLog, from, to int64) error {
	const touched = ` WHERE log = $1 AND first_day <= last_day AND last_day >= $2 AND first_day < $3`
	var batch pgx.Batch
	batch.Queue(`DELETE FROM profiled_receipts`+touched+` AND first_day >= $2 AND last_day < $3`, log.Number, from, to)
	batch.Queue(`UPDATE profiled_receipts SET digest = 0`+touched, log.Number, from, to)
	return catalogError(ctx, tx.SendBatch(ctx, &batch).Close())
}

func dropReceipts(ctx context.Context, tx pgx.Tx, log *eventLog) error {
	_, err := tx.Exec(ctx, `DELETE FROM profiled_receipts WHERE log = $1`, log.Number)
	return catalogError(ctx, err)
}

// expireReceipts forgets the keys of live batches that are too old or too many.
func (d *draft) expireReceipts(ctx context.Context) error {
	_, err := d.session.Exec(ctx, `
		DELETE FROM profiled_receipts WHERE (log, key) IN (
			SELECT log, key FROM (
				SELECT log, key, live, row_number() OVER (PARTITION BY log ORDER BY live DESC) AS n FROM profiled_receipts WHERE live <> 0
			) ranked WHERE live < $1 OR n > $2
		)`, d.Now().Add(-events.LiveKeysFor).Unix(), events.MostLiveKeys)
	return catalogError(ctx, err)
}
