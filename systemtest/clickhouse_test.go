package systemtest

import (
	"encoding/json"
	"net/http"
	"path"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"profiled/catalog"
	"profiled/clickhouse"
	"profiled/internal/outside"
	"profiled/internal/vfs"
	"profiled/wire"
)

// The tests of this package run on the embedded engine. Those listed here run again on ClickHouse, and are the
// conformance suite. The others are about files, crashes, real-time updates, or code above the engines.
func TestTagsOnClickHouse(t *testing.T) {
	conform(t, TestOneLoadAgreesWithModel, TestManyLoadsAgreeWithModel, TestUpdatesAndErasuresAgreeWithModel,
		TestAnIDIsItsText, TestWarningsOfAbsentValues, TestScatteredMatches, TestSampleIsUnbiasedAndRepeatable, TestFarthestTimes,
		TestSmallTablesGetBuckets, TestWrongRequests, TestMergeOfAnotherTypeChangesNoValue,
		TestStagedLoadsSwitchInAtOnce, TestSwitchDoesNotUndoALaterLoad, TestSwitchDoesNotBringBackWhatARollbackRemoved,
		TestDiscardAndDropFreeTheirFiles, TestRetention, TestSwitchingToAGenerationStagedDaysAgoKeepsTheDaysSince,
		TestQueriesNeverMixGenerations, TestConcurrentLoadsAllEndUpLive,
		TestKindsOfAudience, TestEveryExportUploadsAsAnAudience, TestSamplesAndSplits, TestDoNotContactClosesEveryWayOut,
		TestAudiencesAreSavedAndReadDuringPurges,
		TestExploring, TestPagesAndCrossTablesAddUp, TestSpreadsheetsGetTextAsText, TestExportIntoPostgres,
		TestEveryRouteWithEveryRole, TestViewersFindNoSideDoor)
}

// conform runs tests as subtests. Under the race detector it runs every third.
func conform(t *testing.T, tests ...func(*testing.T)) {
	t.Parallel()
	for i, test := range tests {
		if i%3 == 0 || !racing() {
			t.Run(path.Ext(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name())[len(".Test"):], test)
		}
	}
}

// onClickHouse reports whether a test's stores are there, as those of any Test…OnClickHouse and its subtests are.
func onClickHouse(t *testing.T) bool {
	top, _, _ := strings.Cut(t.Name(), "/")
	return strings.HasSuffix(top, "OnClickHouse")
}

// fewerOnClickHouse cuts a number of rounds there, where each statement takes milliseconds.
func fewerOnClickHouse(t *testing.T, rounds int) int {
	if onClickHouse(t) {
		return max(rounds/5, 1)
	}
	return rounds
}

// clusterStores has the databases that stand for each directory, so that a store can be opened again.
var clusterStores sync.Map

func openClickHouse(t *testing.T, dir vfs.Dir, zone *time.Location) (*clickhouse.Engine, *catalog.Catalog) {
	if _, known := clusterStores.Load(dir); !known {
		config := clickhouse.Config{Catalog: outside.Postgres(t), Zone: zone.String(), SpoolDir: t.TempDir()}
		config.URL, config.Cluster = outside.ClickHouse(t)
		clusterStores.Store(dir, config)
	}
	stored, _ := clusterStores.Load(dir)
	config := stored.(clickhouse.Config)
	authored, err := catalog.OpenURL(t.Context(), config.Catalog)
	check(t, err)
	engine, err := clickhouse.Open(t.Context(), config)
	check(t, err)
	return engine, authored
}

// set changes a user's tags by a real-time update, or else by a merge, which makes a generation.
func (s *server) set(id string, tags map[string]any) {
	s.t.Helper()
	if onClickHouse(s.t) {
		tags["id"] = id
	}
	text, err := json.Marshal(tags)
	if check(s.t, err); onClickHouse(s.t) {
		s.loadText("set.jsonl", string(text), wire.LoadRequest{Merge: true, Force: true})
	} else {
		s.update(`{"id": %q, "set": %s}`, id, text)
	}
}

func TestWhatIsLackingOnClickHouse(t *testing.T) {
	s := start(t, vfs.NewMemory(), newYear)
	s.load(flat(0, 10, 1, "a"), wire.LoadRequest{})
	refused(t, try(s, wire.Update, updatesOf(`{"id": 1, "set": {"a": 2}}`)), http.StatusNotImplemented, "real-time updates")
	refused(t, try(s, wire.Verify, wire.Nothing{}), http.StatusNotImplemented, "verify")
	s.wantCount("a = 1", 10)
	wantText(t, "[real-time updates]", call(s, wire.Me, wire.Nothing{}).Lacks)
}
