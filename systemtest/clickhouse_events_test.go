package systemtest

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"profiled/clickhouse"
	"profiled/internal/outside"
	"profiled/internal/vfs"
	"profiled/wire"
)

var clusterSteps = flag.Int("cluster-steps", 10, "how many things happen to the logs and views in their model test on ClickHouse")

func TestEventsOnClickHouse(t *testing.T) {
	tests := []func(*testing.T){
		TestExactlyOnce, TestLogsAndViewsAgreeWithModel, TestPerUserAggregatesAgreeWithModel,
		TestUsersOfAView, TestExpiredDaysKeepWhatTheyHad, TestDidAgreesWithModel,
		TestErasedUsersCountInSumsUntilAPurge, TestBehaviourFollowsNewEventsAndErasure, TestExpiredDaysAreRefused, TestStampsFollowTagsThatChangeKind,
	}
	if *thorough {
		tests = append(tests, TestRollupsWithoutUsers, TestWrongDefinitionsFailWhenApplied, TestRowsPerDay, TestViewsMissNoConcurrentWrite,
			TestPagesAddUp, TestNewViewHasNullWhereOneLogHasExpired, TestViewThatIsKeptLongerGetsItsDaysBack, TestViewersFindNoIDsInLogs,
			TestNumbersSurviveAWiderType, TestEventInTheFarthestHour, TestNoLoadOfTagsBreaksAView, TestNewColumnCannotChangeAViewsMeaning,
			TestFunnelsAgreeWithModel, TestRetentionAgreesWithModel, TestRetentionFromOrders, TestMistakesInBehaviour,
			TestOneWideTableOverSeveralLogs, TestChangeHistory)
	}
	conform(t, tests...)
}

// twoServers is a store with a log and a view. The other server reaches ClickHouse through a proxy.
type twoServers struct {
	*logStore
	other  *logStore
	config clickhouse.Config
	// afterInsert, if it is set, runs once ClickHouse has done one of the other's inserts. If it fails, so does that.
	afterInsert atomic.Pointer[func() error]
}

const salesByGender = "dimensions: {gender: user.gender}\nlogs: {orders: {metrics: {buyers: users(), total: sum(n)}}}"

func startTwoServers(t *testing.T) *twoServers {
	t.Parallel()
	s := &twoServers{logStore: startLogStore(t, newYear)}
	stored, _ := clusterStores.Load(s.disk)
	s.config = stored.(clickhouse.Config)
	address, err := url.Parse(s.config.URL)
	check(t, err)
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: address.Scheme, Host: address.Host})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // ClickHouse refuses one that is cut short
		r.Body = io.NopCloser(bytes.NewReader(body))
		own := *forward
		if after := s.afterInsert.Load(); after != nil && bytes.HasPrefix(body, []byte("INSERT")) {
			own.ModifyResponse = func(*http.Response) error { return (*after)() }
			own.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
		}
		own.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	proxied, disk := s.config, vfs.NewMemory()
	address.Scheme, address.Host = "http", proxy.Listener.Addr().String()
	proxied.URL = address.String()
	clusterStores.Store(disk, proxied)
	s.other = &logStore{start(t, disk, newYear), disk, s.inputs}

	s.loadText("users.csv", "uid,gender\na,F\n", wire.LoadRequest{})
	s.ingestCSV("orders", "first", "uid,time,n\na,2027-01-01,1\nb,2027-01-01,2\n")
	s.apply("sales", salesByGender)
	return s
}

// atInsert runs a step once the other server has made so many more inserts, and reports whether it has.
func (s *twoServers) atInsert(n int64, step func() error) (reached func() bool) {
	var inserts atomic.Int64
	s.afterInsert.Store(new(func() error {
		if inserts.Add(1) == n {
			return step()
		}
		return nil
	}))
	return func() bool { return inserts.Load() >= n }
}

// wantSales checks the buyers and their total in the cells and in the events, and that the buyers are the population.
func (s *twoServers) wantSales(buyers, total int) {
	s.t.Helper()
	s.wantView("sales", grouped("", "buyers; total"), fmt.Sprint(buyers, total))
	s.wantLog("orders", grouped("", "users(); sum(n)"), fmt.Sprint(buyers, total))
	s.wantCount("TRUE", buyers)
}

// storedEvents counts the rows of the log's table, whether they count or not.
func (s *twoServers) storedEvents() string {
	table := outside.AskClickHouse(s.t, s.config.URL, "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'Distributed' AND name LIKE '%\\_log\\_%'", nil)
	return outside.AskClickHouse(s.t, s.config.URL, "SELECT count() FROM "+table, nil)
}

func TestHalfInsertedBatchesOnClickHouse(t *testing.T) {
	s, buyers, total := startTwoServers(t), 2, 3
	for _, c := range []struct {
		change        func() error
		buyers, total int
	}{
		{func() error { _, err := s.other.tryPost("orders", "live", `{"uid": "c", "n": 4}`, false); return err }, 3, 7},
		{func() error {
			_, err := s.other.tryIngest("orders", s.write("new.csv", "uid,time,n\na,2027-01-01,8\n"), wire.IngestRequest{Batch: "first", Replace: true})
			return err
		}, 2, 12},
		{func() error { return s.other.tryApply("sales", strings.Replace(salesByGender, "gender:", "sex:", 1)) }, 2, 12},
	} {
		failures := int64(0)
		for {
			reached := s.atInsert(failures+1, func() error { return io.EOF })
			err := c.change()
			if !reached() {
				check(t, err)
				break
			}
			refused(t, err, http.StatusServiceUnavailable)
			s.wantSales(buyers, total)
			failures++
		}
		if buyers, total = c.buyers, c.total; failures == 0 {
			t.Fatal("the change made no insert")
		}
		s.wantSales(buyers, total)
	}
	wantText(t, "1", s.post("orders", "live", `{"uid": "c", "n": 4}`).Repeated)
	patience := time.After(time.Minute)
	for ; s.storedEvents() != "2"; s.compact() { // the replaced rows stay until both servers have moved on
		select {
		case <-time.After(100 * time.Millisecond):
		case <-patience:
			t.Fatalf("the log's table still has %s rows", s.storedEvents())
		}
	}
	s.wantSales(buyers, total)
}

func TestServerDiesMidInsertOnClickHouse(t *testing.T) {
	s := startTwoServers(t)
	catalog, err := pgx.Connect(t.Context(), s.config.Catalog)
	check(t, err)
	defer catalog.Close(t.Context())
	// To the other servers, one that has died is one whose connection to PostgreSQL has gone.
	s.atInsert(2, func() error {
		_, err := catalog.Exec(t.Context(), `SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock'
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
		return err
	})
	const batch = `{"uid": "c", "n": 4}`
	_, err = s.other.tryPost("orders", "key", batch, false)
	refused(t, err, http.StatusServiceUnavailable)
	s.wantSales(2, 3)
	wantText(t, "1 4", s.post("orders", "key", batch).Events, s.storedEvents())
	s.compact()
	wantText(t, "3", s.storedEvents())
	s.wantSales(3, 7)
}

func TestRacingWritesOnClickHouse(t *testing.T) {
	s := startTwoServers(t)
	post := func(through *logStore, user string, n any) func() error {
		return func() error {
			_, err := through.tryPost("orders", user, fmt.Sprintf(`{"uid": %q, "time": "2027-01-01", "n": %v}`, user, n), false)
			return err
		}
	}
	apply := func(through *logStore) func() error {
		return func() error { return through.tryApply("sales", salesByGender) }
	}
	remove := func() error {
		return try(s.other.server, wire.TrimLog, wire.TrimRequest{LogName: wire.LogName{Log: "orders"}, Batch: "first"})
	}
	for _, c := range []struct {
		slow, meanwhile func() error
		buyers, total   int
	}{
		{apply(s.other), post(s.logStore, "c", 4), 3, 7},
		{post(s.other, "d", 8), apply(s.logStore), 4, 15},
		{post(s.other, "e", 16), post(s.logStore, "e", 16), 5, 31},
		{remove, post(s.logStore, "a", 32), 4, 60},
	} {
		reached := s.atInsert(1, c.meanwhile)
		if check(t, c.slow()); !reached() {
			t.Fatal("nothing came meanwhile")
		}
		s.wantSales(c.buyers, c.total)
	}

	// The cells of many batches are folded together, while yet another comes.
	for i := range 6 {
		s.post("orders", fmt.Sprint(i), `{"uid": "a", "time": "2027-01-01", "n": 1}`)
	}
	before := call(s.server, wire.Views, wire.Nothing{}).Views[0].Cells
	s.atInsert(1, post(s.logStore, "f", 64))
	s.other.compact()
	if after := call(s.server, wire.Views, wire.Nothing{}).Views[0].Cells; after >= before {
		t.Errorf("%d cells were folded into %d", before, after)
	}
	wantText(t, "1", s.trim("orders", wire.TrimRequest{Batch: "3"}))
	s.wantSales(5, 129)
}

func TestReplacementThatWidensAViewOnClickHouse(t *testing.T) {
	t.Parallel()
	s := startLogStore(t, newYear)
	s.post("orders", "key", `{"uid": "a", "time": "2027-01-01", "n": 1}`)
	s.apply("sales", "logs: {orders: {metrics: {total: sum(n)}}}")
	_, err := s.tryPost("orders", "key", `{"uid": "a", "time": "2027-01-01", "n": 2.5}`, true)
	check(t, err)
	s.wantView("sales", grouped("", "total"), "2.5")
}
