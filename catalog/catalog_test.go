package catalog

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"profiled/internal/outside"
	"profiled/wire"
)

var noon = time.UnixMicro(1_798_891_200_000_001)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// onBoth runs a test on each kind of database. Every call of open gives another connection to the same one.
func onBoth(t *testing.T, test func(t *testing.T, open func() (*Catalog, error))) {
	run := func(t *testing.T, open func() (*Catalog, error)) {
		test(t, func() (*Catalog, error) {
			c, err := open()
			if err == nil {
				t.Cleanup(func() { check(t, c.Close()) })
			}
			return c, err
		})
	}
	t.Run("SQLite", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "a ?#%.db")
		run(t, func() (*Catalog, error) { return OpenFile(t.Context(), path) })
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		url := outside.Postgres(t)
		run(t, func() (*Catalog, error) { return OpenURL(t.Context(), url) })
	})
}

func TestAuthoredTablesLast(t *testing.T) {
	onBoth(t, func(t *testing.T, open func() (*Catalog, error)) {
		c, ctx := must(open()), t.Context()
		note, token := wire.TagNote{Title: "城市", Description: `it's \ "here"`, Category: "Place"}, wire.Token{Name: "ann", Role: wire.Editor, Created: noon}
		audience := Audience{"Big", wire.Frozen, "a > 1", "set", "why", "ann", noon}
		same(t, len(must(c.Authored(ctx)).Notes), 0)
		check(t, c.PutNote(ctx, "city", wire.TagNote{Title: "old"}))
		check(t, c.PutNote(ctx, "City", note))
		check(t, c.PutAudiences(ctx, Audience{Name: "Big"}, Audience{Name: "big"}))
		check(t, c.PutAudiences(ctx, audience))
		check(t, c.DeleteAudience(ctx, "big"))
		check(t, c.AddToken(ctx, token, "hash"))
		check(t, c.AddToken(ctx, wire.Token{Name: "bob"}, "other"))
		check(t, c.DeleteToken(ctx, "bob"))
		if c.AddToken(ctx, token, "again") == nil {
			t.Error("two tokens have one name")
		}
		if c.change(ctx, statement{`DELETE FROM profiled_tokens`}, statement{`nonsense`}) == nil {
			t.Error("nonsense ran")
		}
		check(t, c.Set(ctx, "setting", "old"))
		check(t, c.Set(ctx, "setting", "new"))
		for _, c := range []*Catalog{c, must(open())} {
			a := must(c.Authored(ctx))
			same(t, a.Notes, map[string]wire.TagNote{"city": note})
			same(t, a.Audiences, map[string]Audience{"Big": audience})
			same(t, a.Tokens, map[string]wire.Token{"hash": token})
			same(t, a.Settings, map[string]string{"setting": "new"})
		}
	})
}

func TestSizesBelongToOneDefinition(t *testing.T) {
	onBoth(t, func(t *testing.T, open func() (*Catalog, error)) {
		c, ctx := must(open()), t.Context()
		check(t, c.PutAudiences(ctx, Audience{Name: "a", Expr: "x"}))
		for i, generation := range []string{"9", "10", "9"} {
			check(t, c.PutSizes(ctx, generation, map[string]int{"a": 3e9 + i}, noon.Add(time.Duration(i)*time.Hour)))
		}
		check(t, c.PutAudiences(ctx, Audience{Name: "a", Expr: "x", Description: "new"}))
		same(t, must(c.Sizes(ctx, "a")), []wire.AudienceSize{{Generation: "9", Count: 3e9, Time: noon}, {Generation: "10", Count: 3e9 + 1, Time: noon.Add(time.Hour)}})
		check(t, c.PutAudiences(ctx, Audience{Name: "a", Expr: "y"}))
		same(t, must(c.Sizes(ctx, "a")), "[]")
	})
}

func TestJobsKeepTheNewest(t *testing.T) {
	onBoth(t, func(t *testing.T, open func() (*Catalog, error)) {
		c, ctx := must(open()), t.Context()
		for i := range keptJobs + 5 {
			check(t, c.PutJob(ctx, wire.Job{ID: fmt.Sprint(i), State: wire.Running, Started: noon.Add(time.Duration(i) * time.Second)}))
		}
		newest := must(c.Jobs(ctx, "", 2))[0]
		newest.State = wire.Done
		check(t, c.PutJob(ctx, newest))
		same(t, must(c.Jobs(ctx, fmt.Sprint(keptJobs+4), 1))[0].State, wire.Done)
		same(t, len(must(c.Jobs(ctx, "", 2*keptJobs))), keptJobs)
		same(t, must(c.Jobs(ctx, "0", 1)), "[]")
	})
}

func TestTrailIsPagedAndScrubbed(t *testing.T) {
	onBoth(t, func(t *testing.T, open func() (*Catalog, error)) {
		c, ctx := must(open()), t.Context()
		var writers sync.WaitGroup
		for i := range 20 {
			writers.Go(func() {
				if err := c.Record(ctx, wire.AuditEntry{Time: noon.Add(time.Duration(i) * time.Second), Detail: fmt.Sprint("ann \x00", i)}); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		check(t, c.PutJob(ctx, wire.Job{ID: "1", Subject: "ann.csv", Error: &wire.Problem{Detail: "ann"}, Report: &wire.LoadReport{Warnings: []string{"ann"}}}))
		check(t, c.Scrub(ctx, strings.NewReplacer("ann", "x").Replace))
		job := must(c.Jobs(ctx, "1", 1))[0]
		same(t, fmt.Sprint(job.Subject, job.Error, job.Report.Warnings), "x.csvx [x]")
		for i, before := 19, ""; i >= 0; {
			page := must(c.Audit(ctx, before, 7))
			if len(page) != min(7, i+1) {
				t.Fatalf("a page has %d entries, with %d to come", len(page), i+1)
			}
			for _, e := range page {
				same(t, e.Detail, fmt.Sprint(`x \0`, i))
				i, before = i-1, e.ID
			}
		}
	})
}

func TestNewerCatalogIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, open func() (*Catalog, error)) {
		check(t, must(open()).change(t.Context(), statement{`INSERT INTO profiled_version (version_id, is_applied) VALUES (999, true)`}))
		if _, err := open(); err == nil || !strings.Contains(err.Error(), "upgrade profiled") {
			t.Errorf("got %v", err)
		}
	})
}

func TestServersShareOnePostgres(t *testing.T) {
	url, ctx := outside.Postgres(t), t.Context()
	var servers [3]*Catalog
	var starting sync.WaitGroup
	for i := range servers {
		starting.Go(func() {
			var err error
			if servers[i], err = OpenURL(ctx, url); err != nil {
				t.Error(err)
			} else {
				t.Cleanup(func() { check(t, servers[i].Close()) })
			}
		})
	}
	if starting.Wait(); t.Failed() {
		return
	}
	check(t, servers[0].AddToken(ctx, wire.Token{Name: "ann"}, "hash"))
	seen := must(servers[1].Authored(ctx))
	same(t, len(seen.Tokens), 1)
	check(t, servers[0].DeleteToken(ctx, "ann"))
	seen.read = seen.read.Add(-staleAfter)
	same(t, len(must(servers[1].Authored(ctx)).Tokens), 0)
}
