package systemtest

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"profiled/abswitch"
	"profiled/api"
	"profiled/catalog"
	"profiled/client"
	"profiled/embedded"
	"profiled/internal/vfs"
	"profiled/service"
	"profiled/wire"
)

// direct takes requests to a handler without a network.
type direct struct{ http.Handler }

func (d direct) RoundTrip(request *http.Request) (*http.Response, error) {
	if request = request.Clone(request.Context()); request.Body == nil {
		request.Body = http.NoBody
	}
	reply := httptest.NewRecorder()
	d.ServeHTTP(reply, request)
	return reply.Result(), nil
}

// reopener starts a store thousands of times, so it has no listener, and one catalog for all.
type reopener struct {
	t       *testing.T
	catalog *catalog.Catalog
	inputs  string
}

func newReopener(t *testing.T) reopener {
	authored, err := catalog.OpenFile(t.Context(), t.TempDir()+"/catalog.db")
	check(t, err)
	t.Cleanup(func() { check(t, authored.Close()) })
	return reopener{t, authored, t.TempDir()}
}

func (r reopener) open(disk *vfs.Memory, now time.Time) (*logStore, error) {
	engine, err := embedded.Open(disk, "UTC")
	if err != nil {
		return nil, err
	}
	s := &server{t: r.t, now: now, engine: engine, service: service.New(engine, r.catalog, service.Config{}), Client: client.New("http://profiled", "")}
	engine.Now = func() time.Time { return now.Add(time.Duration(s.ticks.Add(1))) }
	s.service.Now = engine.Now
	s.HTTP = &http.Client{Transport: direct{api.New(s.service, api.Access{Local: true})}}
	s.stop = sync.OnceFunc(func() { _ = engine.Close() }) // its disk may be failing
	return &logStore{s, disk, r.inputs}, nil
}

// contentOf is a hash of all the files on a disk.
func contentOf(t *testing.T, disk *vfs.Memory) uint64 {
	hash := xxh3.New()
	for _, name := range filesOf(t, disk, "") {
		file, err := disk.Map(name)
		check(t, err)
		fmt.Fprintf(hash, "%s %d %s", name, len(file.Data), file.Data)
	}
	return hash.Sum64()
}

// unlisted returns the numbered files that the manifest does not need.
func (s *logStore) unlisted() []string {
	image, err := abswitch.ReadImage(s.disk)
	check(s.t, err)
	needed := image.Files()
	return slices.DeleteFunc(filesOf(s.t, s.disk, ""), func(name string) bool { return needed[name] || strings.HasPrefix(name, abswitch.ManifestName) })
}

// state is all that users can see of a store: each kept generation with every user's values, each event, and each view.
// It leaves out the order of users, which depends on who came first.
func (s *server) state() string {
	var out bytes.Buffer
	for _, g := range call(s, wire.Generations, wire.Nothing{}).Generations {
		users := strings.Split(s.exportText(wire.ExportRequest{Crowd: wire.Crowd{Expr: "TRUE", At: wire.At{Generation: g.Name}}, Columns: []string{"*"}}), "\n")
		fmt.Fprintln(&out, g.Name, g.State, g.Total, slices.Sorted(slices.Values(users)))
	}
	for _, log := range call(s, wire.Logs, wire.Nothing{}).Logs {
		events := strings.Split(rowsText(call(s, wire.QueryLog, ofLog(log.Name, wire.Query{}))), " | ")
		fmt.Fprintln(&out, log.Name, log.Events, log.Keep, slices.Sorted(slices.Values(events)))
	}
	for _, view := range call(s, wire.Views, wire.Nothing{}).Views {
		fmt.Fprintln(&out, view.Name, rowsText(call(s, wire.QueryView, ofView(view.Name, wire.Query{}))))
	}
	return out.String()
}
