package systemtest

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	_ "time/tzdata"

	"profiled/api"
	"profiled/catalog"
	"profiled/client"
	"profiled/embedded"
	"profiled/internal/model"
	"profiled/internal/vfs"
	"profiled/service"
	"profiled/wire"
)

func init() { slog.SetDefault(slog.New(slog.DiscardHandler)) }

// server is the real handlers on a store, with a clock that the test sets.
type server struct {
	*client.Client
	t       *testing.T
	engine  *embedded.Engine // nil on ClickHouse
	service *service.Service
	upkeep  func() error
	// now is what expressions see. Generations see it too, a little later each time.
	now   time.Time
	ticks atomic.Int64
	stop  func()
}

var newYear = time.Date(2027, 1, 2, 9, 30, 0, 0, time.UTC)

var catalogs sync.Map

func open(t *testing.T, dir vfs.Dir, now time.Time) (*server, error) {
	s := &server{t: t, now: now}
	ticking := func() time.Time { return s.now.Add(time.Duration(s.ticks.Add(1))) }
	if onClickHouse(t) {
		engine, authored := openClickHouse(t, dir, now.Location())
		engine.Now, s.service = ticking, service.New(engine, authored, service.Config{})
		s.upkeep = func() error { return engine.TidyEvents(t.Context()) }
	} else {
		engine, err := embedded.Open(dir, now.Location().String())
		if err != nil {
			return nil, err
		}
		// A store that is opened again gets its catalog again.
		catalogDir, _ := catalogs.LoadOrStore(dir, t.TempDir())
		authored, err := catalog.OpenFile(t.Context(), filepath.Join(catalogDir.(string), "catalog.db"))
		check(t, err)
		engine.Now, s.engine, s.service = ticking, engine, service.New(engine, authored, service.Config{})
		s.upkeep = engine.Compact
	}
	svc := s.service
	svc.Now = func() time.Time { return s.now }
	listener := httptest.NewServer(api.New(svc, api.Access{Local: true}))
	s.Client = client.New(listener.URL, "")
	s.HTTP = listener.Client()
	s.stop = sync.OnceFunc(func() {
		listener.Close()
		if err := svc.Close(); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(s.stop)
	return s, nil
}

func start(t *testing.T, dir vfs.Dir, now time.Time) *server {
	t.Helper()
	s, err := open(t, dir, now)
	check(t, err)
	return s
}

// compact does the engine's upkeep now.
func (s *server) compact() {
	s.t.Helper()
	check(s.t, s.upkeep())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// refused checks that a call failed with a status, and with all the words.
func refused(t *testing.T, err error, status int, words ...string) {
	t.Helper()
	problem, ok := errors.AsType[*wire.Problem](err)
	if !ok || problem.Status != status {
		t.Fatalf("got %#v, want a problem with status %d", err, status)
	}
	for _, word := range words {
		if !strings.Contains(problem.Detail, word) {
			t.Errorf("%q does not say %q", problem.Detail, word)
		}
	}
}

func try[Request, Reply any](s *server, route wire.Route[Request, Reply], request Request) error {
	_, err := client.Call(s.t.Context(), s.Client, route, request)
	return err
}

func call[Request, Reply any](s *server, route wire.Route[Request, Reply], request Request) *Reply {
	s.t.Helper()
	reply, err := client.Call(s.t.Context(), s.Client, route, request)
	if err != nil {
		s.t.Fatalf("%s: %v, for %.500s", route.Path, err, fmt.Sprintf("%+v", request))
	}
	return reply
}

// from gives a load the table as its source.
func from(t *testing.T, table *model.Table, request wire.LoadRequest) wire.LoadRequest {
	t.Helper()
	request.Sources = []string{filepath.Join(t.TempDir(), "users.parquet")}
	check(t, table.WriteParquet(request.Sources[0]))
	return request
}

func (s *server) tryLoad(table *model.Table, request wire.LoadRequest) error {
	_, err := s.Load(s.t.Context(), from(s.t, table, request))
	return err
}

func (s *server) load(table *model.Table, request wire.LoadRequest) *wire.LoadReport {
	s.t.Helper()
	report, err := s.Load(s.t.Context(), from(s.t, table, request))
	check(s.t, err)
	return report
}
