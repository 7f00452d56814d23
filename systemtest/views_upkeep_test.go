package systemtest

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"profiled/wire"
)

func (s *logStore) keep(log, days string) {
	call(s.server, wire.KeepLog, wire.KeepRequest{LogName: wire.LogName{Log: log}, Keep: days})
}

func TestExpiredDaysKeepWhatTheyHad(t *testing.T) {
	t.Parallel()
	s := startLogStore(t, newYear)
	s.ingestCSV("orders", "all", "uid,time,shop,amount\na,2026-12-01,x,1\nb,2026-12-01,y,2\nb,2027-01-01,x,4\nc,2027-01-01,x,8\n")
	s.apply("sales", "logs: {orders: {metrics: {buyers: users(), total: sum(amount)}}}")
	s.passDays(1)
	s.wantCount("TRUE", 3)
	s.keep("orders", "10d")
	s.wantCount("TRUE", 2)
	s.wantLog("orders", grouped("day", "count()"), "2027-01-01 2")

	const wider = "dimensions: {shop: shop}\nlogs: {orders: {metrics: {buyers: users(), revenue: sum(amount), n: count(), big: users(WHERE amount > 1)}}}\nderived: {mean: revenue / n}"
	s.apply("sales", wider)
	for range 2 {
		s.wantView("sales", grouped("day; shop", "buyers; revenue; n; big; buyers AND big; mean"), "2026-12-01 null 2 3 null null null null | 2027-01-01 x 2 12 2 2 2 6")
		s.wantView("sales", grouped("", "buyers; revenue; n"), "3 15 null")
		s.apply("sales", wider)
		s.powerCut()
	}
	for _, query := range []wire.Query{grouped("hour", "buyers"), grouped("", "max(amount)"), filtered(grouped("", "revenue"), "amount > 1"), {Metrics: []string{"revenue"}, Audience: "TRUE"}} {
		refused(t, try(s.server, wire.QueryView, ofView("sales", query)), http.StatusConflict, "expired", "day >= '2026-12-24'")
	}
	s.wantView("sales", filtered(grouped("", "max(amount)"), "day >= '2026-12-24'"), "8")
	refused(t, s.tryApply("sales", "bucket: hour\n"+wider), http.StatusConflict, "finer")
	refused(t, try(s.server, wire.TrimLog, wire.TrimRequest{LogName: wire.LogName{Log: "orders"}, Batch: "all"}), http.StatusConflict, "whole days")
	wantText(t, "1", s.ingestCSV("orders", "all", "uid,time,shop,amount\na,2026-12-01,x,1\nb,2026-12-01,y,2\nb,2027-01-01,x,4\nc,2027-01-01,x,8\n").Repeated)

	// A late event still reaches the view, and an erased user leaves its sets.
	s.post("orders", "", `{"uid": "d", "time": "2026-12-01", "shop": "x", "amount": 16}`)
	call(s.server, wire.EraseUser, wire.OneUser{ID: "a"})
	for range 2 {
		s.wantView("sales", grouped("day", "buyers; revenue"), "2026-12-01 2 19 | 2027-01-01 2 12")
		s.wantView("sales", grouped("", "buyers"), "3")
		s.purge()
	}
	s.trim("orders", wire.TrimRequest{To: "2027-01-01"})
	s.wantView("sales", grouped("", "buyers; revenue; n"), "2 12 2")
}

func TestUsersOfExpiredEventsLeaveThePopulation(t *testing.T) {
	t.Parallel()
	s := startLogStore(t, newYear)
	s.post("orders", "", "{\"uid\": \"a\", \"time\": \"2026-12-01\"}\n{\"uid\": \"b\", \"time\": \"2027-01-01\"}")
	s.keep("orders", "10d")
	s.wantCount("TRUE", 1)
	s.post("orders", "", `{"uid": "c", "time": "2026-12-01"}`)
	s.post("orders", "", `{"uid": "d", "time": "2026-12-01"}`)
	check(t, s.engine.Compact())
	s.wantCount("TRUE", 1)
	s.ingestCSV("orders", "late", "uid,time\ne,2026-12-01\nf,2027-01-01\n")
	s.wantCount("TRUE", 2)
}

func TestNewViewHasNullWhereOneLogHasExpired(t *testing.T) {
	t.Parallel()
	s := startLogStore(t, newYear)
	for _, log := range showsAndBuys {
		s.ingestCSV(log, log, "uid,time\na,2026-12-01\na,2027-01-01\n")
	}
	s.apply("grown", "logs: {buys: {metrics: {buys: count()}}}")
	s.keep("shows", "10d")
	for _, name := range []string{"grown", "fresh", "fresh"} {
		s.apply(name, "logs: {buys: {metrics: {buys: count()}}, shows: {metrics: {shows: count()}}}")
		s.wantView(name, grouped("day", "buys; shows"), "2026-12-01 1 null | 2027-01-01 1 1")
	}
}

func TestViewThatIsKeptLongerGetsItsDaysBack(t *testing.T) {
	t.Parallel()
	s := startLogStore(t, newYear)
	s.ingestCSV("buys", "all", "uid,time\na,2026-12-01\na,2027-01-01\n")
	s.apply("sales", "keep: 5d\nlogs: {buys: {metrics: {n: count()}}}")
	s.post("buys", "", `{"uid": "b", "time": "2026-12-02"}`)
	s.wantView("sales", grouped("", "n; count()"), "1 1")
	s.apply("sales", "logs: {buys: {metrics: {n: count()}}}")
	s.wantView("sales", grouped("", "n"), "3")
}

func TestExactlyOnce(t *testing.T) {
	t.Parallel()
	s, total := startLogStore(t, newYear), grouped("", "count(); sum(n)")
	const one, two = "uid,time,n\na,2027-01-01,1\n", "uid,time,n\nb,2027-01-02,2\n"
	first := s.write("day/part-1.csv", one)
	s.write("day/part-2.csv", one)
	dir := s.inputs + "/day"
	s.ingest("log", dir, wire.IngestRequest{})
	s.write("day/part-3.csv", two)
	s.powerCut()
	report := s.ingest("log", dir, wire.IngestRequest{})
	wantText(t, "1 2", report.Events, report.Repeated)
	wantText(t, "1", s.ingest("log", first, wire.IngestRequest{}).Repeated)
	s.wantLog("log", total, "3 4")

	check(t, os.Rename(first, dir+"/rerun-1.csv"))
	_, err := s.tryIngest("log", dir, wire.IngestRequest{})
	refused(t, err, http.StatusConflict, "part-1.csv", "gone", "--replace")
	wantText(t, "1", s.ingest("log", dir, wire.IngestRequest{Replace: true}).Replaced)
	s.wantLog("log", total, "3 4")
	wantText(t, "1", s.trim("log", wire.TrimRequest{Batch: dir + "/part-3.csv"}))
	s.wantCount("TRUE", 1)

	const event = `{"uid": "c", "time": "2027-01-02", "n": 10}`
	for _, key := range []string{"k", "k", "other", "", ""} {
		s.post("log", key, event)
		s.powerCut()
	}
	s.wantLog("log", total, "6 42")
	s.passDays(6)
	wantText(t, "1", s.post("log", "k", event).Repeated)
	s.passDays(2)
	s.post("log", "later", event)
	s.passDays(0)
	wantText(t, "0", s.post("log", "k", event).Repeated)
	wantText(t, "1", s.ingest("log", dir+"/part-2.csv", wire.IngestRequest{}).Repeated)
}

func TestViewersFindNoIDsInLogs(t *testing.T) {
	t.Parallel()
	s, events, owners := startLogStore(t, newYear), "uid,time,token,city,card,phone\n", "card,owner,tier\n"
	for i := range 60 {
		events += fmt.Sprintf("%d,2026-12-01,secret%d,%s,%[2]d,%[1]d\n", 13377700001+i, i, []string{"Oslo", "Rome"}[i%2])
		owners += fmt.Sprintf("%d,secret%[1]d@example.com,gold\n", i)
		s.post("trickle", "", fmt.Sprintf(`{"uid": %d, "time": "2026-%02d-%02d", "token": "secret%d", "sim": 898600000%[1]d0}`, 13377700001+i, 1+i/20, 1+i%20, i))
	}
	s.ingestCSV("visits", "all", events)
	s.ingestCSV("old", "all", events)
	s.loadLookup("cards", "card", owners)
	s.loadText("users.csv", "uid,email\n13377700001,secret@example.com\n", wire.LoadRequest{})
	const definition = "dimensions: {token: token, city: city, email: user.email, owner: 'lookup(cards, card).owner'}\nlogs: {%s: {metrics: {n: count(), latest: last(token)}}}\nderived: {again: latest}"
	s.apply("wide", fmt.Sprintf(definition, "visits"))
	s.apply("expired", fmt.Sprintf(definition, "old"))
	s.keep("old", "1d")

	viewer, exporter, secret := s.as(wire.Viewer), s.as(wire.Exporter), regexp.MustCompile(`secret|13377700001`)
	expect := func(what any, ask func(*server) string) {
		t.Helper()
		if got := ask(viewer); secret.MatchString(got) {
			t.Errorf("%+v: a viewer got %.200s", what, got)
		}
		if got := ask(exporter); !secret.MatchString(got) {
			t.Errorf("%+v: an exporter got only %.200s", what, got)
		}
	}
	for _, query := range []wire.LogQuery{
		ofLog("visits", wire.Query{}), ofLog("visits", grouped("uid", "")), ofLog("visits", grouped("visits.uid + 0", "")), ofLog("visits", grouped("", "min(uid)")),
		ofLog("visits", grouped("coalesce(token, 'x')", "")), ofLog("visits", grouped("card", "first(token)")), ofLog("visits", grouped("user.email", "")),
		ofLog("visits", grouped("lookup(cards, card).owner", "")), ofLog("trickle", grouped("token", "")),
		ofLog("visits", grouped("phone", "")), ofLog("visits", grouped("card", "max(phone)")), ofLog("trickle", grouped("sim", "")),
	} {
		expect(query, func(s *server) string { return shown(s, wire.QueryLog, query) })
	}
	for _, view := range []string{"wide", "expired"} {
		for _, query := range []wire.Query{{}, grouped("token", ""), grouped("email", ""), grouped("owner", ""), grouped("", "latest"), grouped("", "again")} {
			expect(ofView(view, query), func(s *server) string { return shown(s, wire.QueryView, ofView(view, query)) })
		}
		wantText(t, "Oslo 30 | Rome 30", rowsText(call(viewer, wire.QueryView, ofView(view, grouped("city", "n")))))
	}
	wantText(t, "gold 60", rowsText(call(viewer, wire.QueryLog, ofLog("visits", grouped("lookup(cards, card).tier", "users()")))))
	refused(t, viewer.tryCount("did(visits WHERE token LIKE 's%')"), http.StatusForbidden)
	refused(t, try(viewer, wire.QueryLog, ofLog("visits", filtered(grouped("", "count()"), "uid < 5"))), http.StatusForbidden)
}

func TestNumbersSurviveAWiderType(t *testing.T) {
	t.Parallel()
	s := startLogStore(t, newYear)
	for i, numbers := range [][]string{
		{"9000000000000000000", "0.5"}, {"0.5", "9000000000000000000"}, {"1.25", "0.30000000000000004", "123456.5"},
		{"123456789.25", "1.2345678901234567e-15"}, {"1.25", "1e-30", "123456789012.5"}, {"123456789012.00001", "999999999999999", "1e300"},
	} {
		log := fmt.Sprint("log", i)
		s.post(log, "", `{"x": `+numbers[0]+`}`)
		s.apply(log, "dimensions: {x: x}\nlogs: {"+log+": {metrics: {total: sum(x), most: max(x), opening: first(x)}}}")
		for _, number := range numbers[1:] {
			s.compact()
			s.post(log, "", `{"x": `+number+`}`)
		}
		var want []float64
		for _, number := range numbers {
			x, _ := strconv.ParseFloat(number, 64)
			want = append(want, x)
		}
		slices.Sort(want)
		for range 2 {
			for _, reply := range []*wire.Rows{
				call(s.server, wire.QueryView, ofView(log, grouped("x", "total; most; opening"))), call(s.server, wire.QueryLog, ofLog(log, filtered(grouped("x", "sum(x)"), "x > 0"))),
			} {
				wantText(t, fmt.Sprint(len(want)), len(reply.Rows))
				for k, row := range reply.Rows {
					if slices.ContainsFunc(row, func(value wire.Value) bool { x, _ := strconv.ParseFloat(string(value), 64); return x != want[k] }) {
						t.Errorf("%s gave %s from %s", numbers, row, reply.From)
					}
				}
			}
			s.powerCut()
			s.compact()
		}
	}
	s.post("long", "", `{"x": 9007199254740993}`)
	for event, word := range map[string]string{`{"x": 1e-30}`: "16 digits", `{"\u0000arrival": "x"}`: "zero byte"} {
		_, err := s.tryPost("long", "", event, false)
		refused(t, err, http.StatusBadRequest, word)
	}
	s.wantLog("long", grouped("x", "count()"), "9007199254740993 1")

	s.post("whole", "", `{"x": 9000000000000000000}`)
	s.post("half", "", `{"x": 0.5}`)
	s.apply("both", "logs: {whole: {metrics: {total: sum(x), most: max(x)}}, half: {metrics: {total: sum(x), most: max(x)}}}")
	s.wantView("both", grouped("", "total"), "9000000000000000000.5")
	for _, query := range []wire.Query{grouped("", "most"), grouped("x", "total")} {
		refused(t, try(s.server, wire.QueryView, ofView("both", query)), http.StatusBadRequest, "64 bits")
	}
}

func TestEventInTheFarthestHour(t *testing.T) {
	t.Parallel()
	zone, err := time.LoadLocation("Asia/Tokyo")
	check(t, err)
	s := startLogStore(t, newYear.In(zone))
	s.post("log", "", `{"time": "9999-12-31T23:00:00Z"}`)
	s.wantLog("log", grouped("", "count()"), "1")
	wantText(t, "9999", call(s.server, wire.Logs, wire.Nothing{}).Logs[0].Latest.Year())
}

func TestNoLoadOfTagsBreaksAView(t *testing.T) {
	t.Parallel()
	for retyped, want := range map[string]string{"level=string": "4 12", "level=string[]": "4 5", "level=decimal": "4 12"} {
		s := startLogStore(t, newYear)
		s.loadText("users.csv", "uid,level\n1,5\n2,\n", wire.LoadRequest{})
		s.ingestCSV("visits", "first", "uid,time\n2,2027-01-01\n")
		s.apply("levels", "logs: {visits: {metrics: {n: count(), total: sum(user.level)}}}")
		s.post("visits", "", `{"uid": 1}`)
		input := wire.Input{Sources: []string{s.write("users.csv", "uid,level\n1,high\n2,7\n")}, Types: []string{retyped}}
		if retyped == "level=decimal" {
			input.Null = []string{"high"}
		}
		_, err := s.Load(t.Context(), wire.LoadRequest{Input: input, Force: true})
		check(t, err)
		s.post("visits", "", "{\"uid\": 1}\n{\"uid\": 2}")
		s.powerCut()
		s.wantView("levels", grouped("", "n; total"), want)
		s.compact()
		s.wantView("levels", grouped("", "n; total"), want)
	}
}

func TestNewColumnCannotChangeAViewsMeaning(t *testing.T) {
	t.Parallel()
	s := startLogStore(t, newYear)
	s.loadText("users.csv", "uid,level\n1,5\n", wire.LoadRequest{})
	s.post("visits", "", `{"uid": 1, "ts": "2027-01-01"}`)
	s.apply("levels", "dimensions: {level: user.level}\nlogs: {visits: {metrics: {n: count(WHERE year(time) = 2027)}}}")
	for _, event := range []string{`{"uid": 1, "user": {"level": 9}}`, `{"uid": 1, "ts": "2027-01-01", "time": "2020-01-01"}`} {
		_, err := s.tryPost("visits", "", event, false)
		refused(t, err, http.StatusConflict, "levels", "rename")
	}
	s.post("visits", "", `{"uid": 1, "user": {"agent": "curl"}}`)
	s.wantView("levels", grouped("level", "n"), "5 2")
}

func TestErasedUsersCountInSumsUntilAPurge(t *testing.T) {
	t.Parallel()
	s := startLogStore(t, newYear)
	s.post("orders", "", "{\"uid\": \"a\", \"n\": 1}\n{\"uid\": \"b\", \"n\": 2}")
	call(s.server, wire.EraseUser, wire.OneUser{ID: "a"})
	s.powerCut()
	s.wantLog("orders", grouped("", "users(); sum(n)"), "1 3")
	s.purge()
	s.wantLog("orders", grouped("", "users(); sum(n)"), "1 2")
}
