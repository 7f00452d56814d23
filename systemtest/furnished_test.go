package systemtest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"profiled/client"
	"profiled/wire"
)

// csvInput writes a header, and a line for each number from first to last.
func (s *server) csvInput(header string, first, last int, line func(i int) string) wire.Input {
	lines := []string{header}
	for i := first; i <= last; i++ {
		lines = append(lines, line(i))
	}
	path := filepath.Join(s.t.TempDir(), "input.csv")
	check(s.t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	return wire.Input{Sources: []string{path}}
}

// furnish gives a new store a file of every kind, a tag of every type, and records in its write-ahead log.
func (s *server) furnish() {
	ctx, cities := s.t.Context(), []string{"Oslo", "Rome", "上海", ""}
	load := func(request wire.LoadRequest) {
		_, err := s.Load(ctx, request)
		check(s.t, err)
	}
	load(wire.LoadRequest{Input: s.csvInput("id,level", 1, 9000, func(i int) string { return fmt.Sprint(i, ",", i%4) })})
	people := s.csvInput("id,city,spend,score,member,born,seen,huge,topics", 1, 60, func(i int) string {
		return fmt.Sprintf("%d,%s,%d.25,%de-3,%t,19%d-03-04,2026-12-01 10:%02d:00,%d00000000000000000000,a|t%d", i, cities[i%4], i, i, i%3 == 0, 30+i, i-1, i, i%5)
	})
	people.ListSeparator, people.Types = []string{"topics=|"}, []string{"huge=int", "score=float"}
	load(wire.LoadRequest{Input: people})
	load(wire.LoadRequest{Merge: true, Force: true, AsOf: "2027-01-01", Input: s.csvInput("id,city", 1, 5, func(i int) string { return fmt.Sprint("guest-", i, ",Lima") })})
	load(wire.LoadRequest{Stage: true, Input: s.csvInput("id,soon", 1, 7, func(i int) string { return fmt.Sprint(i, ",true") })})

	call(s, wire.PutAudience, wire.AudienceRequest{Name: "big", Crowd: wire.Crowd{Expr: "spend > 50"}})
	call(s, wire.PutAudience, wire.AudienceRequest{Name: "romans", Crowd: wire.Crowd{Expr: "city = 'Rome'"}, Frozen: true})
	call(s, wire.PutAudience, wire.AudienceRequest{Name: "barred", IDs: []wire.ID{"2", "guest-1", "nobody"}})
	call(s, wire.DoNotContact, wire.DoNotContactRequest{Audience: "barred"})
	call(s, wire.DescribeTag, parsed[wire.DescribeRequest](`{"name": "spend", "title": "Spend in euros"}`))
	call(s, wire.CreateToken, wire.CreateTokenRequest{Name: "reports", Role: wire.Viewer})

	shops := s.csvInput("shop,town", 0, 1, func(i int) string { return fmt.Sprint(i, ",", cities[i]) })
	shops.ID = "shop"
	call(s, wire.LoadLookup, wire.LookupRequest{Named: wire.Named{Name: "shops"}, Input: shops})
	_, err := s.Ingest(ctx, wire.IngestRequest{LogName: wire.LogName{Log: "orders"}, Batch: "first", Input: s.csvInput("uid,time,shop,amount", 1, 40, func(i int) string {
		return fmt.Sprintf("%d,2026-12-%d 10:%02d,%d,%d", i%25+1, 30+i/21, i, i%2, i)
	})})
	check(s.t, err)
	call(s, wire.ApplyView, wire.ApplyRequest{Name: "sales", Definition: `{dimensions: {town: "lookup(shops, shop).town", home: user.city},
 logs: {orders: {metrics: {buyers: users(), total: sum(amount), middle: median(amount)}}}}`})
	call(s, wire.EraseUser, wire.OneUser{ID: "59"})
	s.keyedUpdate("saved", `{"id": 1, "set": {"city": "Bern", "mood": "glad"}, "add": {"topics": "new"}}, {"id": "late-1", "set": {"spend": 99.5}}`)
	check(s.t, s.engine.Compact())

	s.keyedUpdate("logged", `{"id": 3, "unset": ["city"], "remove": {"topics": "a"}}, {"id": "late-2", "set": {"mood": "calm"}}`)
	check(s.t, s.postOrder("live", "late-3"))
}

func parsed[T any](text string) (value T) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		panic(err)
	}
	return value
}

func (s *server) keyedUpdate(key, updates string) {
	call(s, wire.Update, wire.UpdatesRequest{Updates: parsed[[]wire.UserUpdate]("[" + updates + "]"), Idempotent: wire.Idempotent{Key: key}})
}

func (s *server) postOrder(key, user string) error {
	_, err := s.PostEvents(s.t.Context(), wire.EventsRequest{LogName: wire.LogName{Log: "orders"}, Idempotent: wire.Idempotent{Key: key}},
		strings.NewReader(`{"uid": "`+user+`", "time": "2026-12-31 12:00", "shop": 1, "amount": 1000}`))
	return err
}

// A probe asks a furnished store something whose answer does not depend on the date.
type probe func(context.Context, *client.Client) (string, error)

func probeOf[Request, Reply any](route wire.Route[Request, Reply], request string, gist func(*Reply) any) probe {
	return func(ctx context.Context, c *client.Client) (string, error) {
		reply, err := client.Call(ctx, c, route, parsed[Request](request))
		if err != nil {
			return "", err
		}
		text, err := json.Marshal(gist(reply))
		return strings.ReplaceAll(string(text), `"`, "'"), err
	}
}

func countProbe(generation, expr string) probe {
	return probeOf(wire.Count, fmt.Sprintf(`{"generation": %q, "expr": %q}`, generation, expr), func(r *wire.CountReply) any { return r.Count })
}

func rowsOnly(r *wire.Rows) any { return r.Rows }

var probes = map[string]probe{
	"everyone":     countProbe("", "TRUE"),
	"dense range":  countProbe("", "level < 2"),
	"updated text": countProbe("", "city IN ('Rome', '上海') OR mood = 'calm'"),
	"every type":   countProbe("", "spend > 10 AND score < 0.05 AND member AND born > '1945-01-01' AND seen < '2026-12-01 10:45' AND huge > 0 AND topics = 'a'"),
	"previous":     countProbe("2027-01-02.2", "city IS NOT NULL"),
	"staged":       countProbe("2027-01-02.4", "soon"),
	"live":         countProbe("", "audience('big')"),
	"frozen":       countProbe("", "audience('romans')"),
	"uploaded":     countProbe("", "audience('barred')"),
	"behaviour":    countProbe("", "sum(orders.amount) > 40"),
	"view":         probeOf(wire.QueryView, `{"name": "sales", "group_by": ["day", "town"], "metrics": ["buyers", "total", "middle"]}`, rowsOnly),
	"stamps":       probeOf(wire.QueryView, `{"name": "sales", "group_by": "home", "metrics": "total", "audience": "level = 1"}`, rowsOnly),
	"log":          probeOf(wire.QueryLog, `{"log": "orders", "group_by": "shop", "metrics": ["count()", "sum(amount)"]}`, rowsOnly),
	"lookup":       probeOf(wire.QueryLog, `{"log": "orders", "group_by": "lookup(shops, shop).town", "metrics": "count()"}`, rowsOnly),
	"token":        probeOf(wire.Tokens, `{}`, func(r *wire.TokensReply) any { return len(r.Tokens) }),
	"export": func(ctx context.Context, c *client.Client) (string, error) {
		var out bytes.Buffer
		crowd := wire.Crowd{Expr: "spend < 5 OR spend > 58 OR city = 'Lima' OR mood IS NOT NULL"}
		_, err := c.Export(ctx, wire.ExportRequest{Crowd: crowd, Format: "csv", Columns: []string{"*"}}, &out)
		return out.String(), err
	},
}

// answersOf asks every probe.
func answersOf(t *testing.T, c *client.Client) map[string]string {
	t.Helper()
	answers := map[string]string{}
	for name, ask := range probes {
		var err error
		if answers[name], err = ask(t.Context(), c); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	return answers
}

func wantSound(t *testing.T, c *client.Client) {
	t.Helper()
	reply, err := client.Call(t.Context(), c, wire.Verify, wire.Nothing{})
	if check(t, err); len(reply.Damaged) > 0 || reply.Files == 0 {
		t.Fatalf("verify says %+v", reply)
	}
}
