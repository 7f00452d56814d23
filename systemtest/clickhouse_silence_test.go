package systemtest

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"profiled/clickhouse"
	"profiled/column"
	"profiled/internal/fault"
	"profiled/internal/vfs"
	"profiled/wire"
)

// These calls have no context, so only the engine can end them.
func TestSilenceIsAnOutageOnClickHouse(t *testing.T) {
	t.Parallel()
	disk := vfs.NewMemory()
	s := start(t, disk, newYear)
	s.load(flat(0, 10, 1, "a"), wire.LoadRequest{})
	stored, _ := clusterStores.Load(disk)
	config := stored.(clickhouse.Config)
	address, err := url.Parse(config.URL)
	check(t, err)
	var silent atomic.Bool
	over, proxy := make(chan struct{}), httputil.NewSingleHostReverseProxy(&url.URL{Scheme: address.Scheme, Host: address.Host})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if silent.Load() {
			<-over
		} else if r.URL.RawQuery != "" { // the trivial query is answered at once, however busy the machine is
			proxy.ServeHTTP(w, r)
		}
	}))
	defer front.Close()
	defer close(over)
	config.URL, config.Patience = (&url.URL{Scheme: "http", User: address.User, Host: front.Listener.Addr().String(), Path: address.Path}).String(), 2*time.Second
	engine, err := clickhouse.Open(t.Context(), config)
	check(t, err)
	defer engine.Close()
	snapshot, err := engine.Snapshot("")
	check(t, err)
	defer snapshot.Release()

	silent.Store(true)
	calls := []func() error{
		func() error { _, err := snapshot.Spread("a"); return err },
		func() error { return snapshot.User("1", nil, func(*column.Batch) {}) },
		func() error { _, err := engine.Erase([]string{"1"}); return err },
	}
	problems := make(chan error, len(calls))
	for _, call := range calls {
		go func() { problems <- call() }()
	}
	for range calls {
		if err := <-problems; fault.KindOf(err) != fault.Unavailable {
			t.Errorf("got %v, want an outage", err)
		}
	}
	silent.Store(false)
	_, err = snapshot.Spread("a")
	check(t, err)
}
