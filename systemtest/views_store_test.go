package systemtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"profiled/internal/vfs"
	"profiled/wire"
)

// logStore is a server, with shorthands for logs and views.
type logStore struct {
	*server
	disk *vfs.Memory
	// inputs is a directory for files to ingest.
	inputs string
}

func startLogStore(t *testing.T, now time.Time) *logStore {
	disk := vfs.NewMemory()
	return &logStore{start(t, disk, now), disk, t.TempDir()}
}

// crashed is the disk as a power cut would leave it. It shares the catalog, since making one is slow.
func (s *logStore) crashed(keepNames bool) *vfs.Memory {
	disk := s.disk.Crash(keepNames)
	catalogDir, _ := catalogs.Load(s.disk)
	catalogs.Store(disk, catalogDir)
	return disk
}

// powerCut starts again from what has been synced.
func (s *logStore) powerCut() {
	if !onClickHouse(s.t) {
		s.disk = s.crashed(false)
	}
	s.stop()
	s.server = start(s.t, s.disk, s.now.Add(time.Second))
}

func (s *logStore) write(name, content string) string {
	path := filepath.Join(s.inputs, name)
	check(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(s.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (s *logStore) tryIngest(log, source string, request wire.IngestRequest) (*wire.IngestReport, error) {
	request.Log, request.Sources = log, []string{source}
	return s.Ingest(s.t.Context(), request)
}

func (s *logStore) ingest(log, source string, request wire.IngestRequest) *wire.IngestReport {
	s.t.Helper()
	report, err := s.tryIngest(log, source, request)
	check(s.t, err)
	return report
}

// ingestCSV ingests text as the batch with a key.
func (s *logStore) ingestCSV(log, key, content string) *wire.IngestReport {
	s.t.Helper()
	return s.ingest(log, s.write(key+".csv", content), wire.IngestRequest{Batch: key})
}

func (s *logStore) tryPost(log, key, lines string, replace bool) (*wire.IngestReport, error) {
	request := wire.EventsRequest{Replace: replace}
	request.Log, request.Key = log, key
	return s.PostEvents(s.t.Context(), request, strings.NewReader(lines))
}

func (s *logStore) post(log, key, lines string) *wire.IngestReport {
	s.t.Helper()
	report, err := s.tryPost(log, key, lines, false)
	check(s.t, err)
	return report
}

func (s *logStore) tryApply(name, definition string) error {
	return try(s.server, wire.ApplyView, wire.ApplyRequest{Name: name, Definition: definition})
}

func (s *logStore) apply(name, definition string) {
	s.t.Helper()
	check(s.t, s.tryApply(name, definition))
}

func (s *logStore) loadLookup(name, key, content string) {
	s.t.Helper()
	call(s.server, wire.LoadLookup, wire.LookupRequest{Named: wire.Named{Name: name}, Input: wire.Input{Sources: []string{s.write(name+".csv", content)}, ID: key}})
}

func (s *logStore) trim(log string, request wire.TrimRequest) int {
	s.t.Helper()
	request.Log = log
	return call(s.server, wire.TrimLog, request).Events
}

// grouped is a query whose lists have semicolons between their items.
func grouped(groupBy, metrics string) (query wire.Query) {
	list := func(text string) []string {
		return strings.FieldsFunc(strings.ReplaceAll(text, "; ", ";"), func(r rune) bool { return r == ';' })
	}
	return wire.Query{GroupBy: list(groupBy), Metrics: list(metrics)}
}

func filtered(query wire.Query, where string) wire.Query {
	query.Where = where
	return query
}

func ofView(name string, query wire.Query) wire.ViewQuery {
	return wire.ViewQuery{Named: wire.Named{Name: name}, Query: query}
}

func ofLog(name string, query wire.Query) wire.LogQuery {
	return wire.LogQuery{LogName: wire.LogName{Log: name}, Query: query}
}

// rowsText has spaces between values and bars between rows.
func rowsText(reply *wire.Rows) string {
	var rows []string
	for _, row := range reply.Rows {
		var cells []string
		for _, value := range row {
			cells = append(cells, strings.Trim(string(value), `"`))
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return strings.Join(rows, " | ")
}

func (s *logStore) wantView(name string, query wire.Query, want string) *wire.Rows {
	s.t.Helper()
	reply := call(s.server, wire.QueryView, ofView(name, query))
	wantText(s.t, want, rowsText(reply))
	return reply
}

func (s *logStore) wantLog(name string, query wire.Query, want string) {
	s.t.Helper()
	wantText(s.t, want, rowsText(call(s.server, wire.QueryLog, ofLog(name, query))))
}
