package systemtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"profiled/internal/outside"
	"profiled/internal/vfs"
	"profiled/wire"
)

// ordersOf is a log with a day and a user in each row.
func ordersOf(t *testing.T, days map[string][]int) *server {
	s := start(t, vfs.NewMemory(), newYear)
	var lines []string
	for day, users := range days {
		for _, user := range users {
			lines = append(lines, fmt.Sprintf(`{"user_id": %d, "time": %q, "amount": %[1]d.25}`, user, day))
		}
	}
	s.postDeeds("orders", lines...)
	return s
}

func (s *server) wantDoers(expr, want string) {
	s.t.Helper()
	s.wantCount(expr, len(strings.Fields(want)))
	if ids := slices.Sorted(slices.Values(s.exportedIDs(wire.ExportRequest{Crowd: wire.Crowd{Expr: expr}}))); strings.Join(ids, " ") != want {
		s.t.Errorf("%s: exported %v, want %s", expr, ids, want)
	}
}

// cohortsOf prints each cohort with its first few periods.
func cohortsOf(reply *wire.RetentionReply, periods int) string {
	var rows []string
	for _, c := range reply.Cohorts {
		retained, _ := json.Marshal(c.Retained[:min(periods, len(c.Retained))])
		rows = append(rows, fmt.Sprintf("%s %d %s", c.Period, c.Users, retained))
	}
	return strings.Join(rows, "; ")
}

var allOrders = wire.Step{Log: "orders"}

func TestRetentionFromOrders(t *testing.T) {
	s := ordersOf(t, map[string][]int{"2019-10-01": {1, 1, 2, 3}, "2019-10-02": {3, 4, 5, 5}})
	reply := call(s, wire.Retention, wire.RetentionRequest{Start: allOrders})
	wantText(t, "2019-10-01 3 [1]; 2019-10-02 3 [0]", cohortsOf(reply, 9))
	second := reply.Cohorts[1].Lifecycle
	wantText(t, "1 2 2 0", second.Retained.Users, second.New.Users, second.Churned.Users, second.Returning.Users)
	s.wantDoers(reply.Cohorts[0].RetainedExprs[0], "3")
	s.wantDoers(second.Retained.Expr, "3")
	s.wantDoers(second.New.Expr, "4 5")
	s.wantDoers(second.Churned.Expr, "1 2")
	s.wantDoers("did(orders)", "1 2 3 4 5")
	s.wantDoers("sum(orders.amount) = 2.5 OR avg(orders.amount * 2) = 10.5", "1 5")
	wantText(t, "2019-10-02", call(s, wire.Count, wire.CountRequest{Crowd: wire.Crowd{Expr: "did(orders)"}}).Latest["orders"].Format("2006-01-02"))
}

func TestBehaviourFollowsNewEventsAndErasure(t *testing.T) {
	s := ordersOf(t, map[string][]int{"2027-01-01": {1, 1, 2}})
	s.save("twice", "sequence(did(orders), did(orders))")
	s.wantDoers("audience('twice')", "1")
	s.postDeeds("orders", `{"user_id": 2, "time": "2026-12-01"}`, `{"user_id": "new", "time": "2026-12-01"}`)
	s.wantDoers("audience('twice')", "1 2")
	call(s, wire.EraseUser, wire.OneUser{ID: "1"})
	s.set("7", map[string]any{"city": "Rome"})
	s.wantDoers("audience('twice')", "2")
	s.wantDoers("count(orders) < 2", "7 new")
	s.wantDoers("count(orders) + 1 < 3", "7 new")
	s.wantDoers("sum(orders.amount WHERE time < '2000-01-01') + 1 = 1", "2 7 new")
	s.wantDoers("last(orders.amount WHERE FALSE) IS NULL", "2 7 new")
	s.wantDoers("sequence(did(orders WHERE FALSE), did(orders))", "")
	s.wantDoers("sequence(did(orders), did(orders), INTERVAL 999999999 WEEK)", "2")
	wantText(t, "2", call(s, wire.Funnel, wire.FunnelRequest{Steps: []wire.Step{allOrders}}).Steps[0].Users)
}

func TestUsersOfAView(t *testing.T) {
	s := ordersOf(t, map[string][]int{"2026-12-01": {1, 2, 3}, "2027-01-01": {3, 4}})
	s.loadText("users.csv", "id,city\n1,Oslo\n2,Rome\n", wire.LoadRequest{}) // which keeps them in the population
	call(s, wire.ApplyView, wire.ApplyRequest{Name: "sales", Definition: `{name: sales, bucket: day, dimensions: {big: amount > 3},
		logs: {orders: {metrics: {buyers: users(), small: users(WHERE amount < 2), n: count()}}}}`})
	for range 2 {
		s.wantDoers("users_of('sales', 'buyers')", "1 2 3 4")
		s.wantDoers(`users_of('sales', 'buyers ANDNOT small', "day = '2026-12-01'")`, "2 3")
		s.wantDoers("NOT users_of('sales', 'buyers', 'big')", "1 2")
		s.save("big", "users_of('sales', 'buyers', 'big') AND did(orders WHERE time >= '2027-01-01')")
		s.wantDoers("audience('big')", "3 4")
		call(s, wire.KeepLog, wire.KeepRequest{LogName: wire.LogName{Log: "orders"}, Keep: "10d"})
	}
	refused(t, s.tryCount("users_of('sales', 'n')"), http.StatusBadRequest, "not a set of users")
	refused(t, s.tryCount("users_of('sales', 'byers')"), http.StatusBadRequest, "buyers")
}

func TestExpiredDaysAreRefused(t *testing.T) {
	s := ordersOf(t, map[string][]int{"2026-12-01": {1, 2}, "2026-12-23": {2, 3}, "2026-12-24": {3}, "2026-12-29": {3}})
	call(s, wire.KeepLog, wire.KeepRequest{LogName: wire.LogName{Log: "orders"}, Keep: "10d"})
	for _, expr := range []string{
		"NOT did(orders)", "did(orders WHERE time >= '2026-12-22 23:59:59')", "did(orders WHERE time >= '2026-12-23' OR amount > 1)",
		"count(orders) = 0", "sum(orders.amount) * 2 > 1", "sequence(did(orders), did(orders WHERE time >= today()))",
	} {
		refused(t, s.tryCount(expr), http.StatusConflict, "expired", "2026-12-23")
	}
	s.wantDoers("did(orders WHERE time >= today() - INTERVAL 10 DAY)", "2 3")
	s.wantDoers("count(orders WHERE time BETWEEN '2026-12-23' AND '2026-12-24') = 2", "3")

	kept, steps := wire.Period{From: "2026-12-23", To: "2026-12-25"}, []wire.Step{allOrders, allOrders}
	refused(t, try(s, wire.Funnel, wire.FunnelRequest{Steps: steps}), http.StatusConflict, "expired")
	wantText(t, "1", call(s, wire.Funnel, wire.FunnelRequest{Steps: steps, Ordered: true, Period: kept}).Steps[1].Users)
	refused(t, try(s, wire.Retention, wire.RetentionRequest{Start: allOrders, FirstTime: true, Period: kept}), http.StatusConflict, "expired")
	reply := call(s, wire.Retention, wire.RetentionRequest{Start: allOrders, Period: kept})
	wantText(t, "2026-12-23 2 [1]; 2026-12-24 1 [0] true", cohortsOf(reply, 1), reply.Cohorts[0].Lifecycle == nil)
	// With no start, a table begins with the first period that is whole.
	wantText(t, "2026-12-23", call(s, wire.Retention, wire.RetentionRequest{Start: allOrders}).Cohorts[0].Period)
	wantText(t, "2026-12-28 1 [null]", cohortsOf(call(s, wire.Retention, wire.RetentionRequest{Start: allOrders, Unit: "week"}), 1))
}

func TestMistakesInBehaviour(t *testing.T) {
	s := ordersOf(t, map[string][]int{"2027-01-01": {1}})
	for expr, word := range map[string]string{
		"did(order)": "orders", "did(orders WHERE amont > 1)": "amount", "did()": "did(log)", "sum(orders) > 1": "log.column",
		"sum(amount) > 1": "log.column", "count() > 1": "count(log", "sum(orders.time) > 1": "", "sequence()": "steps",
		"sequence(did(orders), TRUE)": "did(log)", "sequence(did(orders), did(orders), INTERVAL 1 MONTH)": "fixed length",
		"did(orders WHERE did(orders))": "cannot be used here", "count(1) > 0": "count(log", "count(orders, 1, 2) > 0": "",
	} {
		t.Run(expr, func(t *testing.T) { refused(t, s.tryCount(expr), http.StatusBadRequest, word) })
	}
	steps := []wire.Step{allOrders, allOrders}
	refused(t, try(s, wire.Funnel, wire.FunnelRequest{}), http.StatusBadRequest, "steps")
	refused(t, try(s, wire.Funnel, wire.FunnelRequest{Steps: steps, Window: "soon"}), http.StatusBadRequest, "5m")
	refused(t, try(s, wire.Funnel, wire.FunnelRequest{Steps: []wire.Step{allOrders, {Log: "orders", Where: "amont > 1"}}}), http.StatusBadRequest, "amount")
	refused(t, try(s, wire.Retention, wire.RetentionRequest{Start: allOrders, Unit: "year"}), http.StatusBadRequest, "month")
	refused(t, try(s, wire.Retention, wire.RetentionRequest{Start: allOrders, Period: wire.Period{From: "2020-01-01"}}), http.StatusBadRequest, "400 days")
}

func TestCDNOWCohorts(t *testing.T) {
	s := start(t, vfs.NewMemory(), newYear)
	_, err := s.Ingest(t.Context(), wire.IngestRequest{LogName: wire.LogName{Log: "orders"}, Time: "day", Input: wire.Input{
		Sources: []string{outside.Path(t, "cdnow/CDNOW_sample.txt")}, ID: "id",
		Columns: []string{"master", "id", "day", "cds", "dollars"}, Types: []string{"day=date"},
	}})
	check(t, err)
	s.wantCount("did(orders)", 2357)
	s.wantCount("uniq(orders.day WHERE day < '1997-10-01') >= 2", 946)
	reply := call(s, wire.Retention, wire.RetentionRequest{Start: allOrders, Unit: "month", FirstTime: true, Period: wire.Period{To: "1997-04-01"}})
	wantText(t, "1997-01-01 781 [124,95,70]; 1997-02-01 857 [134,110,75]; 1997-03-01 719 [87,84,78]", cohortsOf(reply, 3))
}

func TestJDFunnels(t *testing.T) {
	s := start(t, vfs.NewMemory(), newYear)
	_, err := s.Load(t.Context(), wire.LoadRequest{Input: wire.Input{Sources: []string{outside.Path(t, "jd/JData_User.csv")}, Encoding: "gbk"}})
	check(t, err)
	_, err = s.Ingest(t.Context(), wire.IngestRequest{
		LogName: wire.LogName{Log: "actions"}, Input: wire.Input{Sources: []string{outside.Path(t, "jd/JData_Action_201602.csv")}},
	})
	check(t, err)
	s.wantCount("TRUE", 30_739)
	steps := []wire.Step{{Log: "actions", Where: "type = 1"}, {Log: "actions", Where: "type = 2"}, {Log: "actions", Where: "type = 4"}}
	for window, want := range map[string]string{"": "985 168 24", "5m": "985 143 14"} {
		got := call(s, wire.Funnel, wire.FunnelRequest{Steps: steps, Window: window}).Steps
		wantText(t, want, got[0].Users, got[1].Users, got[2].Users)
	}
	const abandoned = "did(actions WHERE type = 2) AND NOT did(actions WHERE type = 4)"
	s.wantCount(abandoned, 155)
	s.wantCount(abandoned+" AND age = '26-35岁'", 20)
}
