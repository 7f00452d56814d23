package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"profiled/wire"
)

// keptJobs is how many jobs the history has.
const keptJobs = 1000

// PutJob stores a job as it is now.
func (c *Catalog) PutJob(ctx context.Context, job wire.Job) error {
	body, err := json.Marshal(job)
	if err != nil {
		return err
	}
	_, err = c.log.ExecContext(ctx, `INSERT INTO profiled_jobs VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET body = $3`,
		job.ID, job.Started.UnixMicro(), string(body))
	if err == nil {
		_, err = c.log.ExecContext(ctx, `DELETE FROM profiled_jobs WHERE started < (SELECT started FROM profiled_jobs ORDER BY started DESC LIMIT 1 OFFSET $1)`, keptJobs-1)
	}
	return err
}

// Jobs returns the newest jobs, or the one with an ID if that is not "".
func (c *Catalog) Jobs(ctx context.Context, id string, limit int) ([]wire.Job, error) {
	bodies, err := collect(ctx, c.log, func(body *string) []any { return []any{body} },
		`SELECT body FROM profiled_jobs WHERE $1 = '' OR id = $1 ORDER BY started DESC LIMIT $2`, id, limit)
	jobs := make([]wire.Job, len(bodies))
	for i, body := range bodies {
		err = errors.Join(err, json.Unmarshal([]byte(body), &jobs[i]))
	}
	return jobs, err
}

// Record adds to the audit trail.
func (c *Catalog) Record(ctx context.Context, e wire.AuditEntry) error {
	_, err := c.log.ExecContext(ctx, `INSERT INTO profiled_audit VALUES ($1, $2, $3, $4, $5)`,
		NewID(e.Time), e.Actor, e.Action, strings.ReplaceAll(e.Detail, "\x00", `\0`), e.Time.UnixMicro())
	return err
}

// Audit returns the newest entries before the one with an ID, or of all if that is "".
func (c *Catalog) Audit(ctx context.Context, before string, limit int) ([]wire.AuditEntry, error) {
	if before == "" {
		before = "z"
	}
	return collect(ctx, c.log, func(e *wire.AuditEntry) []any { return []any{&e.ID, &e.Actor, &e.Action, &e.Detail, micros{&e.Time}} },
		`SELECT id, actor, action, detail, happened FROM profiled_audit WHERE id < $1 ORDER BY id DESC LIMIT $2`, before, limit)
}

// Scrub passes the text of the audit trail and of the jobs' messages through a function, and then leaves no earlier
// version of any row in the catalog's own files. PostgreSQL's files are its administrator's to vacuum.
func (c *Catalog) Scrub(ctx context.Context, clean func(string) string) error {
	var statements []statement
	for before, more := "", true; more; { // by pages, since the trail has no bound
		entries, err := c.Audit(ctx, before, 1000)
		if err != nil {
			return err
		}
		for _, e := range entries {
			if detail := clean(e.Detail); detail != e.Detail {
				statements = append(statements, statement{`UPDATE profiled_audit SET detail = $2 WHERE id = $1`, e.ID, detail})
			}
			before = e.ID
		}
		more = len(entries) > 0
	}
	jobs, err := c.Jobs(ctx, "", 2*keptJobs)
	for _, job := range jobs {
		before, _ := json.Marshal(job) // it was JSON a moment ago
		if job.Subject = clean(job.Subject); job.Error != nil {
			job.Error.Detail = clean(job.Error.Detail)
		}
		for i := 0; job.Report != nil && i < len(job.Report.Warnings); i++ {
			job.Report.Warnings[i] = clean(job.Report.Warnings[i])
		}
		if body, _ := json.Marshal(job); string(body) != string(before) { // a job that has ended meanwhile stays ended
			statements = append(statements, statement{`UPDATE profiled_jobs SET body = $2 WHERE id = $1 AND body = $3`, job.ID, string(body), string(before)})
		}
	}
	if err = errors.Join(err, c.change(ctx, statements...)); err == nil && !c.shared {
		_, err = c.db.ExecContext(ctx, `VACUUM; PRAGMA wal_checkpoint(TRUNCATE)`)
	}
	return err
}
