package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"profiled/client"
	"profiled/internal/outside"
	"profiled/wire"
)

// site is one store in ClickHouse and PostgreSQL.
type site struct {
	store
	database, cluster, catalog string
}

// peer is one of its servers.
type peer struct {
	*process
	store
	*relay
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{store: store{t, t.TempDir()}, catalog: outside.Postgres(t)}
	s.database, s.cluster = outside.ClickHouse(t)
	return s
}

func (s *site) start(flags ...string) peer {
	return s.startBehind(newRelay(s.TB, s.database), flags...)
}

func (s *site) startBehind(r *relay, flags ...string) peer {
	own := store{s.TB, s.TempDir()}
	return peer{own.launch(s.dir, append(flags, "--clickhouse", r.url, "--cluster", s.cluster, "--catalog", s.catalog)...), own, r}
}

// tables counts ClickHouse's pairs of tables.
func (s *site) tables() string {
	return outside.AskClickHouse(s.TB, s.database, "SELECT count() / 2 FROM system.tables WHERE database = currentDatabase()", nil)
}

func (s store) eventually(what string, holds func() bool) {
	s.Helper()
	for start := time.Now(); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			s.Fatal("it never happened that", what)
		}
	}
}

func answer[Request, Reply any](p peer, route wire.Route[Request, Reply], request Request) *Reply {
	p.Helper()
	reply, err := client.Call(p.Context(), p.Client, route, request)
	p.must(err)
	return reply
}

// usersWith is a file in which the users from 1 to 100 have one value of a tag.
func usersWith(tag string, value int) string {
	text := "id," + tag + "\n"
	for id := range 100 {
		text += fmt.Sprintf("%d,%d\n", id+1, value)
	}
	return text
}

func (p peer) uploaded(tag string, value int) (request wire.LoadRequest) {
	source, err := p.Upload(p.Context(), "users.csv", strings.NewReader(usersWith(tag, value)))
	p.must(err)
	request.Sources = []string{source}
	return request
}

func (p peer) load(request wire.LoadRequest) {
	p.Helper()
	_, err := p.Load(p.Context(), request)
	p.must(err)
}

func (p peer) wantCount(expr string, want int) {
	p.Helper()
	got, err := p.Count(p.Context(), expr)
	if p.must(err); got != want {
		p.Fatalf("%s: got %d, want %d", expr, got, want)
	}
}

func (p peer) get(path string) (status int, body string) {
	response, err := p.HTTP.Get(p.process.url + path)
	p.must(err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	p.must(err)
	return response.StatusCode, string(content)
}

func (p peer) wantStatus(err error, status int) {
	p.Helper()
	if problem, ok := errors.AsType[*wire.Problem](err); !ok || problem.Status != status {
		p.Fatalf("got %v, want status %d", err, status)
	}
}

// Nothing here waits: each change shows on the other server in its very next answer.
func TestTwoServersAreOneService(t *testing.T) {
	s := newSite(t)
	a, b := s.start(), s.start()
	a.load(b.uploaded("x", 1))
	b.wantCount("x = 1", 100)
	staged := a.uploaded("y", 2)
	staged.Stage = true
	b.load(staged)
	a.load(a.uploaded("x", 3))
	answer(a, wire.Switch, wire.SwitchRequest{})
	b.wantCount("x = 3 AND y = 2", 100)
	answer(b, wire.Rollback, wire.Nothing{})
	_, err := a.Count(t.Context(), "y = 2")
	a.wantStatus(err, http.StatusBadRequest)

	for _, ids := range [][]wire.ID{{"1", "2", "3"}, {"4", "5"}} {
		answer(a, wire.PutAudience, wire.AudienceRequest{Name: "list", IDs: ids})
		b.wantCount("audience('list')", len(ids))
	}
	answer(b, wire.Erase, wire.EraseRequest{IDs: []wire.ID{"4"}})
	ticket := answer(a, wire.Download, wire.ExportRequest{Crowd: wire.Crowd{Expr: "audience('list')"}})
	_, exported := b.get(ticket.Path)
	if again, _ := a.get(ticket.Path); exported != "5\n" || again != http.StatusNotFound {
		t.Errorf("a ticket gave %q, and then status %d", exported, again)
	}

	viewer := client.New(b.process.url, answer(a, wire.CreateToken, wire.CreateTokenRequest{Name: "v", Role: wire.Viewer}).Secret)
	_, err = viewer.Count(t.Context(), "x = 3")
	s.must(err)
	answer(a, wire.RevokeToken, wire.Named{Name: "v"})
	_, err = viewer.Count(t.Context(), "x = 3")
	b.wantStatus(err, http.StatusUnauthorized)

	inserting := a.hold("INSERT INTO")
	job := answer(a, wire.Load, a.uploaded("x", 4))
	<-inserting.arrived
	if state := answer(b, wire.CancelJob, wire.JobRequest{ID: job.ID}).State; state != wire.Cancelled {
		t.Errorf("a job that the other server cancelled is %s", state)
	}
	if said := b.run("count", "x = 3"); said != "99" {
		t.Errorf("the command line beside a server counts %s", said)
	}
}

func TestKillingTheLoadingServerLeavesTheLiveGenerationWhole(t *testing.T) {
	s := newSite(t)
	a, b := s.start(), s.start()
	a.load(a.uploaded("x", 1))
	joining := a.hold("INSERT INTO", "FULL JOIN") // by then it has sent all its rows, and made the generation's table
	doomed := answer(a, wire.Load, a.uploaded("y", 2))
	<-joining.arrived
	waiting := answer(b, wire.Load, b.uploaded("x", 3))
	for _, job := range []*wire.Job{doomed, waiting} {
		if state := answer(b, wire.GetJob, wire.JobRequest{ID: job.ID, Wait: 0.3}).State; state != wire.Running {
			t.Fatalf("while one load has its turn and another waits, one is %s", state)
		}
	}
	b.wantCount("x = 1", 100)

	sending := b.hold("INSERT INTO")
	a.kill()
	<-sending.arrived
	b.wantCount("x = 1", 100)
	close(sending.release)
	_, err := b.Wait(t.Context(), waiting, nil)
	s.must(err)
	b.wantCount("x = 3", 100)
	if all := answer(b, wire.Generations, wire.Nothing{}).Generations; len(all) != 2 || all[0].Tags != 1 {
		t.Errorf("the generations are %+v", all)
	}
	s.eventually("the dead server's tables were swept", func() bool { return s.tables() == "2" })
}

func TestNoTableIsSweptFromUnderAnotherServer(t *testing.T) {
	s := newSite(t)
	a, b := s.start(), s.start()
	a.load(a.uploaded("x", 1))
	counting, counted := b.hold("count()", " > "), make(chan struct{})
	go func() {
		defer close(counted)
		if n, err := b.Count(t.Context(), "x > 0.5 AND x * 2 > 1 AND x * 2 < 3"); n != 100 {
			t.Errorf("a count that outlived its generation gave %d, %v", n, err)
		}
	}()
	<-counting.arrived
	a.load(a.uploaded("x", 2))
	a.load(a.uploaded("x", 3))
	time.Sleep(time.Second) // several sweeps
	close(counting.release)
	<-counted
	s.eventually("its table was swept", func() bool { return s.tables() == "2" })
}

func TestServiceResumesWhenClickHouseReturns(t *testing.T) {
	s := newSite(t)
	a := s.start()
	a.load(a.uploaded("x", 1))
	first := answer(a, wire.Generations, wire.Nothing{}).Live
	a.load(a.uploaded("x", 3))
	answer(a, wire.Erase, wire.EraseRequest{IDs: []wire.ID{"1"}}) // so that only ClickHouse knows the population

	a.cut()
	if live := answer(a, wire.Rollback, wire.Nothing{}).Live; live != first {
		t.Errorf("after a rollback %q is live, want %q", live, first)
	}
	_, err := a.Count(t.Context(), "x > 0")
	a.wantStatus(err, http.StatusServiceUnavailable)
	_, err = a.Load(t.Context(), a.uploaded("x", 2))
	a.wantStatus(err, http.StatusServiceUnavailable)
	if password := regexp.MustCompile(`:([^:/]+)@`).FindStringSubmatch(s.database); password != nil && strings.Contains(err.Error(), password[1]) {
		t.Errorf("%q has the password", err)
	}
	if status, _ := a.get("/readyz"); status != http.StatusServiceUnavailable {
		t.Errorf("without ClickHouse /readyz gives %d", status)
	}
	a.mend()
	a.wantCount("x = 1", 99) // so that the next answer to be cut is the export's own
	a.cutAnswers()
	if _, err := a.Export(t.Context(), wire.ExportRequest{Crowd: wire.Crowd{Expr: "x > 0"}}, io.Discard); err == nil {
		t.Error("an export whose source broke off looks whole")
	}

	a.mend()
	a.wantCount("x = 1", 99)

	a.set(func(w http.ResponseWriter, _ *http.Request, statement string, pass func(http.ResponseWriter, string)) {
		pass(w, strings.Replace(statement, "shard_weight", "shard_weight + 1", 1))
	})
	a.get("/readyz")
	_, err = a.Count(t.Context(), "x > 0") // the shards have changed
	a.wantStatus(err, http.StatusServiceUnavailable)
	a.mend()
	if status, _ := a.get("/readyz"); status != http.StatusOK {
		t.Errorf("with ClickHouse back /readyz gives %d", status)
	}

	ctx, leave := context.WithCancel(t.Context())
	counting := a.hold("count()")
	go func() { <-counting.arrived; leave() }()
	_, _ = a.Count(ctx, "x > 0")
	<-counting.abandoned
}

func TestServiceResumesWhenPostgresReturns(t *testing.T) {
	s := newSite(t)
	a := s.start()
	a.load(a.uploaded("x", 1))
	admin, err := pgx.Connect(t.Context(), os.Getenv("PROFILED_TEST_POSTGRES"))
	s.must(err)
	defer admin.Close(t.Context())
	allow := func(connections bool) {
		_, err := admin.Exec(t.Context(), fmt.Sprintf("ALTER DATABASE %s ALLOW_CONNECTIONS %t", path.Base(s.catalog), connections))
		s.must(err)
	}
	allow(false)
	_, err = admin.Exec(t.Context(), "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1", path.Base(s.catalog))
	s.must(err)
	_, err = a.Count(t.Context(), "x = 1")
	a.wantStatus(err, http.StatusServiceUnavailable)
	allow(true)
	s.eventually("service resumed", func() bool { n, _ := a.Count(t.Context(), "x = 1"); return n == 100 })
}

func TestOneOfTwoServersLoadsAFeed(t *testing.T) {
	s := newSite(t)
	config, folder := filepath.Join(s.dir, "sources.yaml"), filepath.Join(s.dir, "daily", "2020-01-02")
	s.must(os.WriteFile(config, []byte("sources: {daily: {location: daily, every: 1s}}"), 0o600))
	s.must(os.MkdirAll(folder, 0o700))
	s.must(os.WriteFile(filepath.Join(folder, "users.csv"), []byte(usersWith("x", 1)), 0o600))
	a, b := s.start("--config", config), s.start("--config", config)
	inserting := []held{a.hold("INSERT INTO"), b.hold("INSERT INTO")}
	s.must(os.WriteFile(filepath.Join(folder, "_SUCCESS"), nil, 0o600))
	time.Sleep(2 * time.Second) // both have seen it
	close(inserting[0].release)
	close(inserting[1].release)
	s.eventually("it was loaded", func() bool { return answer(a, wire.Generations, wire.Nothing{}).Live != "" })
	if jobs := answer(b, wire.Jobs, wire.JobsRequest{}).Jobs; len(jobs) != 1 {
		t.Errorf("the jobs are %+v", jobs)
	}
}

// The tests' ClickHouse has no Keeper. So the relay claims that the cluster has replicas, has ClickHouse parse what the
// server then sends, and runs that without its replication.
func TestStatementsForAReplicatedCluster(t *testing.T) {
	s := newSite(t)
	if outside.AskClickHouse(t, s.database, "SELECT countIf(NOT is_local) FROM system.clusters WHERE cluster = '"+s.cluster+"'", nil) != "0" {
		t.Skip("this cluster has other servers, so the other tests run these statements")
	}
	r, onCluster := newRelay(t, s.database), " ON CLUSTER `"+s.cluster+"`"
	var mu sync.Mutex
	unsynced := map[string]bool{}
	r.set(func(w http.ResponseWriter, _ *http.Request, statement string, pass func(http.ResponseWriter, string)) {
		mu.Lock()
		defer mu.Unlock()
		switch words := strings.Fields(statement); {
		case strings.Contains(statement, "system.clusters"):
			statement = "SELECT 4, 3, 2, 0, 'two'"
		case words[0] == "INSERT":
			unsynced[words[2]+"_local"] = true
		case words[0] != "SELECT":
			parsed := httptest.NewRecorder()
			if pass(parsed, "EXPLAIN AST "+statement); parsed.Code != http.StatusOK || !strings.Contains(statement, onCluster) || strings.Contains(statement, "= MergeTree") {
				t.Errorf("%s\nis not for every replica: %.300s", statement, parsed.Body)
			}
			if words[0] == "SYSTEM" {
				delete(unsynced, words[6])
				return
			}
			statement = strings.NewReplacer(onCluster, "", "= Replicated", "= ").Replace(statement)
		}
		pass(w, statement)
	})
	a := s.startBehind(r)
	a.load(a.uploaded("x", 1))
	a.load(a.uploaded("y", 1))
	answer(a, wire.PutAudience, wire.AudienceRequest{Name: "frozen", Crowd: wire.Crowd{Expr: "x = 1"}, Frozen: true})
	answer(a, wire.Erase, wire.EraseRequest{IDs: []wire.ID{"4"}})
	_, err := a.Wait(t.Context(), answer(a, wire.Purge, wire.Nothing{}), nil)
	s.must(err)
	a.wantCount("audience('frozen')", 99)
	mu.Lock()
	defer mu.Unlock()
	if len(unsynced) > 0 {
		t.Errorf("some replicas may lack the rows of %v", unsynced)
	}
}
