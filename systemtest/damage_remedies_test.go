package systemtest

import (
	"fmt"
	"path/filepath"
	"testing"

	"profiled/abswitch"
	"profiled/embedded"
	"profiled/wire"
)

// These are the remedies that docs/storage.md gives.
func TestRemediesLeaveASoundStore(t *testing.T) {
	t.Parallel()
	_, files := goldenStore(t)
	m := parsed[abswitch.Manifest](string(loosenFile(abswitch.ManifestName, files[abswitch.ManifestName])))
	log, orders, sales := m.Logs[0], wire.LogName{Log: "orders"}, wire.Named{Name: "sales"}
	refresh := func(s *server) { call(s, wire.RefreshView, sales) }
	saveAgain := func(s *server) {
		call(s, wire.PutAudience, wire.AudienceRequest{Name: "barred", IDs: []wire.ID{"2"}})
		call(s, wire.PutAudience, wire.AudienceRequest{Name: "romans", Crowd: wire.Crowd{Expr: "city = 'Rome'"}, Frozen: true})
	}
	remedies := map[string]func(*server){
		log.Parts[1].File: func(s *server) {
			call(s, wire.TrimLog, wire.TrimRequest{LogName: orders, From: "2026-12-31", To: "2027-01-01"})
		},
		log.Parts[1].Views["sales"].File:   refresh,
		log.Parts[1].Views["sales"].Stamps: refresh,
		log.Users:                          func(s *server) { check(s.t, s.engine.Compact()) },
		log.Batches:                        func(s *server) { call(s, wire.DropView, sales); call(s, wire.DropLog, orders) },
		m.Lookups[0].File: func(s *server) {
			shops := s.csvInput("shop,town", 0, 1, func(i int) string { return fmt.Sprint(i, ",Oslo") })
			shops.ID = "shop"
			call(s, wire.LoadLookup, wire.LookupRequest{Named: wire.Named{Name: "shops"}, Input: shops})
		},
	}
	for _, file := range m.Sets {
		remedies[file] = saveAgain
	}
	for name, mend := range remedies {
		t.Run(filepath.Ext(name), func(t *testing.T) {
			dir := storeOf(t, files, name, []byte("damaged"))
			catalogs.Store(dir, goldenCopy(t, abswitch.Format))
			s := start(t, dir, newYear)
			mend(s)
			wantSound(t, s.Client)
		})
	}
}

func TestDiscardingAPatchLosesOnlyItsSavedUpdates(t *testing.T) {
	t.Parallel()
	_, files := goldenStore(t)
	const city = "00000033.patch"
	for _, content := range [][]byte{nil, []byte("damaged")} {
		dir := storeOf(t, files, city, content)
		catalogs.Store(dir, goldenCopy(t, abswitch.Format))
		for _, want := range []int{1, 0} {
			damage, err := embedded.DiscardPatches(dir)
			if check(t, err); len(damage) != want {
				t.Fatalf("%d patches were discarded, want %d: %v", len(damage), want, damage)
			}
		}
		s := start(t, dir, newYear)
		wantSound(t, s.Client)
		s.wantCount("city = 'Bern'", 0)
		s.wantCount("mood IN ('glad', 'calm')", 2)
		s.wantCount("level = 3 AND spend < 4 AND city IS NULL", 1) // from the write-ahead log
	}
}
