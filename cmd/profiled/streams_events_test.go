package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"profiled/client"
	"profiled/wire"
)

// diary is a log and a view of the same name that live through the days of long ago, perDay batches to each, and keep
// only the last few. Batches come as files if it has a directory for them.
type diary struct {
	name, inputs string
	perDay       int
}

const batchEvents, keptDays = 10, 3

var firstDay = time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -10_000)

func (d diary) stream(pause time.Duration) *stream {
	ofView := func(ctx context.Context, c *client.Client, acked int) (int, error) {
		query := wire.Query{GroupBy: wire.Names{"day"}, Metrics: wire.Names{"latest", "events", "total", "people"}}
		reply, err := client.Call(ctx, c, wire.QueryView, wire.ViewQuery{Named: wire.Named{Name: d.name}, Query: query})
		return d.check(reply, acked, err)
	}
	ofLog := func(ctx context.Context, c *client.Client, acked int) (int, error) {
		query := wire.Query{GroupBy: wire.Names{"day"}, Metrics: wire.Names{"max(n)", "count()", "sum(n)", "users()"}}
		reply, err := client.Call(ctx, c, wire.QueryLog, wire.LogQuery{LogName: wire.LogName{Log: d.name}, Query: query})
		return d.check(reply, acked, err)
	}
	return &stream{name: d.name, pause: pause, write: d.write, keyed: true, reads: []read{ofView, ofLog}}
}

func (d diary) write(ctx context.Context, c *client.Client, n int, key string) (err error) {
	log, day := wire.LogName{Log: d.name}, firstDay.AddDate(0, 0, n/d.perDay)
	var events []byte
	for i := range batchEvents { // half are users whom only the log knows
		events = fmt.Appendf(events, `{"uid": %d, "time": %q, "n": %d}`+"\n", spareUsers+n%d.perDay*batchEvents+i+i%2*keptUsers, day.Format(time.RFC3339), n)
	}
	if path := filepath.Join(d.inputs, d.name+".jsonl"); d.inputs == "" {
		_, err = c.PostEvents(ctx, wire.EventsRequest{LogName: log, Idempotent: wire.Idempotent{Key: key}}, bytes.NewReader(events))
	} else if err = os.WriteFile(path, events, 0o600); err == nil {
		_, err = c.Ingest(ctx, wire.IngestRequest{LogName: log, Input: wire.Input{Sources: []string{path}}, Batch: strconv.Itoa(n)})
	}
	if err != nil || n%d.perDay != 0 {
		return err
	}
	keep := fmt.Sprint(int(time.Since(day).Hours()/24)+keptDays, "d")
	if _, err := client.Call(ctx, c, wire.KeepLog, wire.KeepRequest{LogName: log, Keep: keep}); err != nil {
		return err
	}
	const definition = "keep: %s\ndimensions: {kept: user.kept}\nlogs: {%s: {metrics: {latest: max(n), events: count(), total: sum(n), people: users()}}}"
	_, err = client.Call(ctx, c, wire.ApplyView, wire.ApplyRequest{Name: d.name, Definition: fmt.Sprintf(definition, keep, d.name)})
	return err
}

func (d diary) check(reply *wire.Rows, acked int, err error) (int, error) {
	if err != nil {
		return 0, err
	} else if len(reply.Rows) == 0 {
		return 0, same(reply.Rows, "some days")
	}
	latest := number(reply.Rows[len(reply.Rows)-1][1])
	// The days that are kept may be one fewer after a real midnight, and more while the next write is under way.
	oldest := min(max(latest/d.perDay+1-len(reply.Rows), acked/d.perDay-keptDays, 0), max(latest/d.perDay-keptDays+1, 0))
	var want [][]any
	for day := oldest; day <= latest/d.perDay; day++ {
		first, last := day*d.perDay, min((day+1)*d.perDay-1, latest)
		events := (last - first + 1) * batchEvents
		want = append(want, []any{firstDay.AddDate(0, 0, day).Format(time.DateOnly), last, events, events * (first + last) / 2, events})
	}
	got, _ := json.Marshal(reply.Rows)
	wanted, _ := json.Marshal(want)
	return latest, same(string(got), string(wanted))
}
