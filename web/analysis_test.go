package web_test

import (
	"slices"
	"testing"

	"profiled/wire"
)

// shop has four users. Three of them view, and two of those order afterwards.
func shop(t *testing.T) *server {
	s := serve(t).load("users.jsonl", fourUsers)
	for log, content := range map[string]string{
		"visits": "user_id,time,platform\n1,2026-03-01 09:00:00,ios\n2,2026-03-01 10:00:00,web\n3,2026-03-01 11:00:00,ios\n" +
			"1,2026-03-02 09:00:00,web\n1,2026-03-02 09:30:00,web\n",
		"orders": "user_id,time,amount\n1,2026-03-01 12:00:00,80\n3,2026-03-02 12:00:00,150\n4,2026-03-02 13:00:00,20\n",
	} {
		input := wire.Input{Sources: []string{write(t, log+".csv", content)}}
		_, err := s.Wait(t.Context(), call(s, wire.Ingest, wire.IngestRequest{LogName: wire.LogName{Log: log}, Input: input}), nil)
		check(t, err)
	}
	return s
}

func (s *server) members(audience string) []string {
	s.t.Helper()
	return call(s, wire.CheckUsers, wire.CheckRequest{Name: audience, IDs: []wire.ID{"1", "2", "3", "4"}}).Members
}

func TestAFunnelStepIsSavedAsAnAudience(t *testing.T) {
	s := shop(t)
	b := s.browse(adminToken)
	for link, want := range map[string][]string{"2 users": {"1", "3"}, "1 dropped off": {"2"}} {
		b.click("nav a", "Funnel")
		b.click(".funnel a", link)
		b.click("button", "Save")
		b.fill("input", "Name", link)
		b.click("dialog button", "Save")
		b.seeNo("dialog", "")
		if got := s.members(link); !slices.Equal(got, want) {
			t.Errorf("%s saved %v, want %v", link, got, want)
		}
	}
	b.click("nav a", "Funnel")
	b.click(".step button", "Add filter")
	b.pick("amount")
	b.fill("input", "Value", "100")
	b.see(".funnel a", "2 dropped off")
}

func TestARetentionCellOpensItsUsers(t *testing.T) {
	b := shop(t).browse(adminToken)
	b.click("nav a", "Retention")
	b.click(".heat-map strong", "33.3%")
	b.click("button", "Members")
	b.click("td a", "1")
	b.see("h2", "Latest in orders")
	b.see("td", "80")
}

func TestBehaviourRules(t *testing.T) {
	b := shop(t).browse(adminToken)
	const text = "did(visits WHERE platform = 'ios' AND time >= '2026-03-01') AND sum(orders.amount WHERE amount > 0) > 100"
	b.open("", "q", text)
	b.seeCrowd(text, 1)
	if b.has(".text-rule", "") {
		t.Error("behaviour became a text rule")
	}
	b.choose("Measure", "count")
	b.fill(".behaviour-rule > .line input", "Value", "0")
	b.seeCrowd("did(visits WHERE platform = 'ios' AND time >= '2026-03-01') AND count(orders WHERE amount > 0) > 0", 2)
}

func TestAViewIsDefinedAndPivoted(t *testing.T) {
	s := shop(t)
	call(s, wire.ApplyView, wire.ApplyRequest{Name: "traffic", Definition: "bucket: day\ndimensions: {platform: platform}\nlogs: {visits: {metrics: {people: users()}}}"})
	b := s.browse(adminToken)
	b.click("nav a", "Views")
	b.choose("Across the top", "platform")
	b.see(".pivot th", "ios")
	b.see("canvas", "")
	rows := script[[]string](b, `() => [...document.querySelectorAll('.pivot tbody tr')].map((row) => [...row.cells].map((cell) => cell.textContent).join(' '))`)
	if want := []string{"2026-03-02 1 — 1", "2026-03-01 3 2 1"}; !slices.Equal(rows, want) {
		t.Errorf("the pivot table is %q, want %q", rows, want)
	}

	b.click("a", "New view")
	b.fill("input", "Name", "sales")
	b.see(".notice", "The definition is valid.")
	b.click("button", "Apply")
	b.see(".pivot th", "events_each")
}
