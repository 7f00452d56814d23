package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"profiled/client"
	"profiled/wire"
)

// stream is one client's writes, numbered from 0. The number of the latest fixes every answer about them, so a reader can
// tell exactly whether each write before it is there once, and whole.
type stream struct {
	name  string
	pause time.Duration
	// write may be sent again, until it is acknowledged. If it has a key, it may also be sent again after the next.
	write func(ctx context.Context, c *client.Client, n int, key string) error
	keyed bool
	// reads each return the number of the latest write, given one that has been acknowledged.
	reads       []read
	sent, acked atomic.Int64
}

type read func(ctx context.Context, c *client.Client, acked int) (latest int, err error)

// wrong is an answer that no number of writes would give.
type wrong struct{ error }

func same(got, want any) error {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		return wrong{fmt.Errorf("got %.600s, want %.600s", fmt.Sprint(got), fmt.Sprint(want))}
	}
	return nil
}

func number(value wire.Value) int {
	n, _ := strconv.Atoi(string(value)) // what is no number will not be the same as what is wanted
	return n
}

// profileOf reads a crowd whose users all have the latest number in each of two tags.
func profileOf(crowd string, users int, tags ...string) read {
	return func(ctx context.Context, c *client.Client, _ int) (latest int, err error) {
		reply, err := client.Call(ctx, c, wire.Profile, wire.ProfileRequest{Crowd: wire.Crowd{Expr: crowd}, Tags: tags, Top: new(0)})
		if err != nil {
			return 0, err
		}
		var got []int
		for _, tag := range reply.Tags {
			for _, value := range tag.Values {
				latest = number(value.Value)
				got = append(got, latest, value.Count)
			}
		}
		return latest, same(got, []int{latest, users, latest, users})
	}
}

// The users under spareUsers are there to be erased, and keptUsers follow them.
const spareUsers, keptUsers = 5000, 10_000

func loads(inputs string, pause time.Duration) *stream {
	write := func(ctx context.Context, c *client.Client, n int, _ string) error {
		rows, path := []byte("uid,place,kept,version,twin,shifted\n"), filepath.Join(inputs, fmt.Sprint("users", n%2, ".csv"))
		for id := range spareUsers + keptUsers {
			rows = fmt.Appendf(rows, "%d,%[1]d,%t,%d,%[3]d,%d\n", id, id >= spareUsers, n, (id+n)%100)
		}
		if err := os.WriteFile(path, rows, 0o600); err != nil {
			return err
		}
		_, err := c.Load(ctx, wire.LoadRequest{Input: wire.Input{Sources: []string{path}}, Force: true})
		return err
	}
	count := func(ctx context.Context, c *client.Client, acked int) (int, error) {
		n, err := c.Count(ctx, fmt.Sprintf("kept AND version >= %d AND version = twin AND shifted < 30", acked))
		if err != nil {
			return 0, err
		}
		return acked, same(n, keptUsers*30/100)
	}
	export := func(ctx context.Context, c *client.Client, _ int) (latest int, err error) {
		var out bytes.Buffer
		if _, err := c.Export(ctx, wire.ExportRequest{Crowd: wire.Crowd{Expr: "kept AND shifted = 0"}, Format: "csv", Columns: []string{"place", "version"}}, &out); err != nil {
			return 0, err
		}
		_, rows, _ := strings.Cut(out.String(), "\n")
		latest = number(wire.Value(strings.TrimSpace(rows[strings.LastIndex(rows, ",")+1:])))
		var want []string
		for id := spareUsers + (100-latest%100)%100; id < spareUsers+keptUsers; id += 100 {
			want = append(want, fmt.Sprintf("%d,%[1]d,%d", id, latest))
		}
		return latest, same(strings.Fields(rows), want)
	}
	profile := profileOf("kept", keptUsers, "version", "twin")
	return &stream{name: "loads", pause: pause, write: write, reads: []read{count, count, count, profile, profile, export}}
}

func updates(owner int, pause time.Duration) *stream {
	const users = 20
	write := func(ctx context.Context, c *client.Client, n int, key string) error {
		request, value := wire.UpdatesRequest{Idempotent: wire.Idempotent{Key: key}}, wire.Value(strconv.Itoa(n))
		for i := range users {
			set := map[string]wire.Value{"owner": wire.Value(strconv.Itoa(owner)), "step": value, "echo": value}
			request.Updates = append(request.Updates, wire.UserUpdate{ID: wire.ID(strconv.Itoa(spareUsers + owner*users + i)), Set: set})
		}
		_, err := client.Call(ctx, c, wire.Update, request)
		return err
	}
	reads := []read{profileOf(fmt.Sprint("owner = ", owner), users, "step", "echo")}
	return &stream{name: fmt.Sprint("updates", owner), pause: pause, write: write, keyed: true, reads: reads}
}

// erasures give user n an event, and erase them. Every third purges.
func erasures(pause time.Duration) *stream {
	log := wire.LogName{Log: "traces"}
	write := func(ctx context.Context, c *client.Client, n int, _ string) error {
		id := min(n, spareUsers-1)
		_, err := c.PostEvents(ctx, wire.EventsRequest{LogName: log}, strings.NewReader(fmt.Sprintf(`{"uid": %d, "n": %d}`, id, n)))
		if err == nil {
			_, err = client.Call(ctx, c, wire.EraseUser, wire.OneUser{ID: strconv.Itoa(id)})
		}
		if err != nil || n%3 != 0 {
			return err
		}
		job, err := client.Call(ctx, c, wire.Purge, wire.Nothing{})
		if err == nil {
			_, err = c.Wait(ctx, job, nil)
		}
		return err
	}
	erased := func(ctx context.Context, c *client.Client, acked int) (int, error) {
		reply, err := client.Call(ctx, c, wire.Counts, wire.CountsRequest{Exprs: []string{"kept = FALSE", fmt.Sprint("kept = FALSE AND place <= ", acked)}})
		if err != nil {
			return 0, err
		}
		return max(spareUsers-1-reply.Counts[0], acked), same(reply.Counts[1], 0)
	}
	purged := func(ctx context.Context, c *client.Client, acked int) (int, error) {
		reply, err := client.Call(ctx, c, wire.QueryLog, wire.LogQuery{LogName: log, Query: wire.Query{Metrics: wire.Names{"count()"}, Where: fmt.Sprint("n <= ", acked/3*3)}})
		if err != nil {
			return 0, err
		}
		return acked, same(fmt.Sprintf("%s", reply.Rows), "[[0]]")
	}
	return &stream{name: "erasures", pause: pause, write: write, reads: []read{erased, purged}}
}
