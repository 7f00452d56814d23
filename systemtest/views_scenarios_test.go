package systemtest

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"profiled/wire"
)

const homePage = `
bucket: hour
keep: 92d
dimensions:
  item_id: item_id
  platform: platform
  ver: ver
logs:
  action_001:
    metrics:
      shown_uv: users(WHERE show_cnt > 0)
      click_uv: users(WHERE click_cnt > 0)
      shown_cnt: sum(show_cnt)
      click_cnt: sum(click_cnt)
      time_sum: sum(show_time)
derived:
  ctr: click_cnt / shown_cnt
  time_per_user: time_sum / shown_uv
  clicks_per_user: click_cnt / click_uv
`

var widerHomePage = strings.NewReplacer("logs:", `  gender: user.gender
  type_id: lookup(items, item_id).type_id
logs:`, "derived:", `      median_time: median(show_time)
  action_002:
    metrics:
      acta_uv: users(WHERE act_a > 0)
      actb_uv: users(WHERE act_b > 0)
      acta_cnt: sum(act_a)
      acta_most: max(act_a)
derived:`).Replace(homePage)

const showColumns = "time,uid,platform,ver,item_id,show_cnt,click_cnt,show_time\n"

func TestOneWideTableOverSeveralLogs(t *testing.T) {
	t.Parallel()
	s := startLogStore(t, newYear)
	s.ingestCSV("action_001", "first", showColumns+
		"2027-01-01 10:00,1001,ios,v1,7,2,1,100\n2027-01-01 10:10,1002,ios,v1,7,1,1,200\n2027-01-01 10:20,1003,ios,v1,7,1,0,300\n2027-01-01 10:30,1004,ios,v1,7,1,0,400\n")
	s.apply("home", homePage)
	for _, user := range []int{2001, 3002, 1003, 3004} {
		s.post("action_001", "", fmt.Sprintf(`{"time": "2027-01-01 10:45", "uid": %d, "platform": "ios", "ver": "v1", "item_id": 7, "show_cnt": 1, "click_cnt": 0, "show_time": 100}`, user))
	}
	for range 2 {
		reply := s.wantView("home", grouped("hour; item_id; platform; ver", "shown_uv; shown_cnt; click_uv; time_per_user; clicks_per_user"), "2027-01-01T10:00:00Z 7 ios v1 7 9 2 200 1")
		wantText(t, "cells", reply.From)
		s.compact()
	}
	if !onClickHouse(t) { // where each shard has cells of its own
		wantText(t, "1", call(s.server, wire.Views, wire.Nothing{}).Views[0].Cells)
	}

	s.loadText("users.csv", "uid,gender\n1001,F\n1002,M\n1003,F\n", wire.LoadRequest{})
	s.loadLookup("items", "item_id", "item_id,type_id\n7,70\n8,80\n")
	s.ingestCSV("action_002", "second", "time,uid,platform,ver,item_id,act_a,act_b\n2027-01-01 11:00,1001,ios,v1,7,1,1\n2027-01-01 11:00,1002,ios,v1,7,3,0\n2027-01-02 01:00,1003,web,v1,8,1,1\n")
	s.apply("home", widerHomePage)
	s.wantView("home", grouped("type_id", "shown_uv; shown_cnt; ctr > 0.2; median_time; acta_cnt; acta_most"), "70 7 9 true 100 4 3 | 80 0 0 false null 1 1")
	funnel := grouped("day; gender", "shown_uv; shown_uv AND click_uv; shown_uv AND click_uv AND acta_uv; shown_uv AND click_uv AND acta_uv AND actb_uv")
	const steps = "2027-01-01 F 2 1 1 1 | 2027-01-01 M 1 1 1 0 | 2027-01-01 null 4 0 0 0 | 2027-01-02 F 0 0 0 0"
	s.wantView("home", funnel, steps)

	for _, log := range []string{"action_001", "action_002"} {
		call(s.server, wire.KeepLog, wire.KeepRequest{LogName: wire.LogName{Log: log}, Keep: "10d"})
	}
	s.passDays(12)
	s.wantLog("action_001", grouped("", "count()"), "0")
	s.wantView("home", funnel, steps)
	s.passDays(80)
	s.wantView("home", funnel, "2027-01-02 F 0 0 0 0")
}

func (s *logStore) passDays(days int) {
	s.now = s.now.AddDate(0, 0, days)
	s.compact()
}

func TestWrongDefinitionsFailWhenApplied(t *testing.T) {
	t.Parallel()
	s := startLogStore(t, newYear)
	s.ingestCSV("action_001", "first", showColumns+"2027-01-01 10:00,1001,ios,v1,7,2,1,100\n")
	s.apply("home", homePage)
	for _, c := range [][3]string{
		{"sum(show_cnt)", "sum(show_cont)", "show_cnt"},
		{"sum(show_cnt)", "sum(platform)", "platform"},
		{"sum(show_cnt)", "sum(show_cnt) + 1", "derived"},
		{"sum(show_cnt)", "max(uid)", "user IDs"},
		{"sum(show_cnt)", "count(WHERE time > now())", "now()"},
		{"ver: ver", "ver: user.gender", "gender"},
		{"ver: ver", "ver: lookup(items, item_id).name", "items"},
		{"ver: ver", "ctr: ver", "twice"},
		{"/ shown_cnt", "/ shown_count", "shown_cnt"},
		{"/ shown_cnt", "/ ctr", "itself"},
		{"action_001", "action_01", "action_001"},
		{"derived:", "  ACTION_001: {}\nderived:", "twice"},
		{"hour", "fortnight", "bucket"},
		{"92d", "3 months", "whole days"},
		{"metrics", "metric", "line 10"},
	} {
		refused(t, s.tryApply("home", strings.Replace(homePage, c[0], c[1], 1)), http.StatusBadRequest, c[2])
	}
	s.wantView("home", grouped("", "shown_cnt; ctr"), "2 0.5")
	_, err := s.tryPost("action_001", "", `{"uid": 1, "show_cnt": "many"}`, false)
	refused(t, err, http.StatusBadRequest, "show_cnt")
	refused(t, try(s.server, wire.DropLog, wire.LogName{Log: "action_001"}), http.StatusConflict, "home")
}

func TestRowsPerDay(t *testing.T) {
	t.Parallel()
	s, days := startLogStore(t, newYear), []int{1, 1, 1, 1}
	add := func(key string, days []int) {
		var text strings.Builder
		for _, day := range days {
			fmt.Fprintf(&text, "2020-01-%02d,1\n", day)
		}
		s.ingestCSV("rows", key, "date,n\n"+text.String())
	}
	add("start", days)
	for i := range 6 {
		for _, day := range days {
			days = append(days, day+1)
		}
		if add(fmt.Sprint("copy", i), days[len(days)/2:]); i == 3 {
			s.apply("daily", "logs: {rows: {metrics: {rows: count()}}}")
		}
	}
	s.wantView("daily", grouped("day", "rows"), "2020-01-01 4 | 2020-01-02 24 | 2020-01-03 60 | 2020-01-04 80 | 2020-01-05 60 | 2020-01-06 24 | 2020-01-07 4")
	s.wantView("daily", filtered(grouped("", "rows"), "day > '2020-01-05'"), "28")
	s.wantLog("rows", filtered(grouped("", "count()"), "day > '2020-01-05'"), "28")
	wantText(t, "128", s.trim("rows", wire.TrimRequest{Batch: "copy5"}))
	s.wantView("daily", grouped("day", "rows"), "2020-01-01 4 | 2020-01-02 20 | 2020-01-03 40 | 2020-01-04 40 | 2020-01-05 20 | 2020-01-06 4")
}

func TestRollupsWithoutUsers(t *testing.T) {
	t.Parallel()
	s := startLogStore(t, newYear)
	s.ingestCSV("trips", "trips", "time,pickup,dropoff,fare,passengers\n"+
		"2027-01-01,1,2,10.10,1\n2027-01-02,1,2,20.20,2\n2027-01-02,1,3,5,6\n2027-01-02,2,3,7.5,1\n2027-01-02,2,3,0,9\n2027-01-02,2,3,500,9\n2027-01-02,2,3,,9\n")
	s.apply("fares", `
bucket: none
dimensions: {pickup: pickup, dropoff: dropoff}
logs:
  trips:
    where: fare > 0 AND fare < 500
    metrics: {low: min(fare), high: max(fare), total: sum(fare), trips: count(), riders: avg(passengers)}`)
	s.wantView("fares", grouped("pickup; dropoff", "low; high; total; trips"), "1 2 10.10 20.20 30.30 2 | 1 3 5.00 5.00 5.00 1 | 2 3 7.50 7.50 7.50 1")
	busiest := grouped("pickup", "riders")
	busiest.OrderBy, busiest.Limit = []string{"trips DESC"}, new(1)
	wantText(t, "2", s.wantView("fares", busiest, "1 3").TotalRows)
	refused(t, s.tryApply("riders", "logs: {trips: {metrics: {n: users()}}}"), http.StatusBadRequest, "no user column")

	s.loadLookup("hosts", "host", "host,name\n1,alder\n2,birch\n")
	s.ingestCSV("cpu", "late", "time,host,load\n2027-01-02 08:00,1,10\n2027-01-02 08:00,2,70\n2027-01-02 08:00,3,40\n")
	s.apply("latest", "dimensions: {name: 'lookup(hosts, host).name'}\nlogs: {cpu: {metrics: {load: last(load)}}}")
	s.post("cpu", "", `{"time": "2027-01-01 08:00", "host": 1, "load": 99}`)
	hosts := grouped("name", "load")
	hosts.OrderBy = []string{"load DESC"}
	s.wantView("latest", hosts, "birch 70 | null 40 | alder 10")

	// A view keeps the names that it stamped, until a refresh. A log has today's.
	s.loadLookup("hosts", "host", "host,name\n1,ash\n2,birch\n3,cedar\n")
	s.wantView("latest", hosts, "birch 70 | null 40 | alder 10")
	s.wantLog("cpu", grouped("lookup(hosts, host).name", "count()"), "ash 2 | birch 1 | cedar 1")
	call(s.server, wire.RefreshView, wire.Named{Name: "latest"})
	call(s.server, wire.DropLookup, wire.Named{Name: "hosts"})
	s.post("cpu", "", `{"time": "2027-01-02 09:00", "host": 4, "load": 1}`)
	s.powerCut()
	s.wantView("latest", hosts, "birch 70 | cedar 40 | ash 10 | null 1")
	twice := wire.Input{Sources: []string{s.write("twice.csv", "host,name\n1,a\n1,b\n")}, ID: "host"}
	refused(t, try(s.server, wire.LoadLookup, wire.LookupRequest{Named: wire.Named{Name: "hosts"}, Input: twice}), http.StatusBadRequest, "--on-duplicate")
}

func TestViewsMissNoConcurrentWrite(t *testing.T) {
	t.Parallel()
	s := startLogStore(t, newYear)
	s.post("visits", "", `{"uid": 0, "sku": 0, "time": "2027-01-01 00:00"}`)
	var writers sync.WaitGroup
	for w := range 3 {
		writers.Go(func() {
			for i := range 40 {
				if _, err := s.tryPost("visits", fmt.Sprint(w, "-", i/2), fmt.Sprintf(`{"uid": %d, "sku": 1, "time": "2027-01-01 0%d:00"}`, 100*w+i/2, w), false); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for i := range 6 {
		s.apply("visitors", fmt.Sprintf("bucket: hour\ndimensions: {sku: sku}\nlogs: {visits: {metrics: {uv: users(), n: count(), m: sum(sku + %d)}}}", i))
		s.ingestCSV("visits", fmt.Sprint("file", i), fmt.Sprintf("uid,sku,time\n%d,1,2027-01-01 03:00\n", 1000+i))
	}
	writers.Wait()
	for range 2 {
		s.wantView("visitors", filtered(grouped("hour", "uv; n; m"), "sku = 1"),
			"2027-01-01T00:00:00Z 20 20 120 | 2027-01-01T01:00:00Z 20 20 120 | 2027-01-01T02:00:00Z 20 20 120 | 2027-01-01T03:00:00Z 6 6 36")
		s.wantCount("TRUE", 66)
		s.powerCut()
	}
}

func TestChangeHistory(t *testing.T) {
	t.Parallel()
	s := startLogStore(t, newYear)
	s.ingest("changes", s.write("changes.csv", "lead,field,before,after,time\n"+
		"1,status,new,open,2026-12-01\n1,status,open,qualified,2026-12-02\n2,status,qualified,lost,2026-12-02\n3,status,,qualified,2026-12-03\n"+
		"4,status,new,qualified,2026-12-03\n4,status,qualified,,2026-12-03\n1,owner,ann,bob,2026-12-04\n2,status,lost,qualified,2027-01-01\n"), wire.IngestRequest{})
	s.apply("history", "dimensions: {lead: lead, field: field}\nlogs: {changes: {metrics: {was: first(before), became: last(after)}}}")
	query := filtered(grouped("lead", "was; became"), "field = 'status' AND month = '2026-12-01'")
	s.wantView("history", query, "1 new qualified | 2 qualified lost | 3 null qualified | 4 new null")
	for having, want := range map[string]int{"became = 'qualified' AND NOT was = 'qualified'": 2, "was = 'qualified' AND NOT became = 'qualified'": 1} {
		query.Having, query.Limit = having, new(0)
		wantText(t, fmt.Sprint(want), s.wantView("history", query, "").TotalRows)
	}
	s.wantLog("changes", wire.Query{Where: "field = 'status' AND lead = 4"}, "2026-12-03T00:00:00Z 4 status new qualified | 2026-12-03T00:00:00Z 4 status qualified null")
}

func TestPagesAddUp(t *testing.T) {
	t.Parallel()
	s, text := startLogStore(t, newYear), new(strings.Builder)
	for i := range 150_000 { // more than two blocks of cells
		fmt.Fprintf(text, "2026-%02d-01,%d,%d,%d\n", 1+i%2, i/2, i%7-3, i)
	}
	s.ingestCSV("bills", "bills", "time,owner,amount,serial\n"+text.String())
	s.apply("billing", "bucket: month\ndimensions: {owner: owner}\nlogs: {bills: {metrics: {amount: sum(amount), serial: sum(serial)}}}")
	var want []string
	for _, amount := range []int{3, 2, 1, -1, -2, -3} {
		for month := range 2 {
			for i := month; i < 150_000; i += 2 {
				if i%7-3 == amount {
					want = append(want, fmt.Sprintf("2026-%02d-01 %d %d %d", 1+month, i/2, amount, i))
				}
			}
		}
	}
	query := grouped("month; owner", "amount; serial")
	query.Having, query.OrderBy, query.Limit = "amount != 0", []string{"amount DESC"}, new(20)
	for _, query.Offset = range []int{0, 21_420, 100_000, len(want) - 5, len(want)} {
		wantText(t, fmt.Sprint(len(want)), s.wantView("billing", query, strings.Join(want[query.Offset:min(query.Offset+20, len(want))], " | ")).TotalRows)
	}
}
