package systemtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"profiled/wire"
)

// logLife is a store and a naive model that have the same things happen to them.
type logLife struct {
	*logStore
	*rand.Rand
	first   time.Time
	idOf    func(int) string
	history []string

	events  []*naiveEvent
	sent    []*sentBatch
	genders map[string]any
	kinds   map[any]any
	erased  map[string]bool
	// The view, which there is once it has metrics.
	dimensions []string
	metrics    []naiveMetric
	picky      bool
}

// sentBatch is a batch that the store remembers.
type sentBatch struct {
	log, key, text    string
	live, cut         bool
	firstDay, lastDay string
}

func TestLogsAndViewsAgreeWithModel(t *testing.T) {
	// Each zone's clocks change on the third day: forward or back, at night or at midnight. One is half an hour off UTC instead.
	zones := [][2]string{{"America/New_York", "2026-10-30"}, {"America/Santiago", "2026-09-04"}, {"Europe/Berlin", "2026-03-27"}, {"Asia/Kolkata", "2026-11-28"}, {"America/Havana", "2026-10-30"}}
	lives, steps, questions := fewerIfRacing(10), 40, 3
	if onClickHouse(t) {
		lives, steps, questions = 1, *clusterSteps, 1
	}
	for life := range lives {
		seed := life + int(*firstSeed) - 1
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			zone, err := time.LoadLocation(zones[seed%len(zones)][0])
			check(t, err)
			l := &logLife{logStore: startLogStore(t, newYear.In(zone)), Rand: rand.New(rand.NewPCG(uint64(seed), 5)), erased: map[string]bool{}}
			l.first, _ = time.ParseInLocation(time.DateOnly, zones[seed%len(zones)][1], zone)
			l.idOf = func(i int) string { return fmt.Sprint([]string{"", "u", "90071992547"}[seed%3], i+1) }
			defer func() {
				if t.Failed() {
					t.Log(strings.Join(l.history, "\n"))
				}
			}()
			l.live(steps, questions)
		})
	}
}

func (l *logLife) live(rounds, questions int) {
	l.retag()
	l.relook()
	for _, log := range showsAndBuys {
		l.ingest(log, l.write(log+".csv", "uid,time,platform,item,amount\n"), wire.IngestRequest{Input: wire.Input{Types: []string{"platform=string", "item=int", "amount=int"}}})
	}
	steps := []func(){
		l.add, l.add, l.add, l.add, l.add, l.addMany, l.retry, l.replace, l.deleteBatch, l.deleteDays, l.redefine, l.redefine, l.refresh,
		l.dropView, l.retag, l.relook, l.erase, l.erase, l.purgeErased, l.restart, l.restart, l.compact,
	}
	for range rounds {
		anyOf(l, steps...)()
		l.stamp()
		for i := 0; i < questions && !l.t.Failed(); i++ {
			l.askLog()
			l.askView()
		}
		if l.t.Failed() {
			return
		}
	}
}

func anyOf[T any](l *logLife, all ...T) T { return all[l.IntN(len(all))] }

func someOf[T any](l *logLife, most int, all []T) []T {
	all = slices.Clone(all)
	l.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all[:l.IntN(min(most, len(all))+1)]
}

func (l *logLife) note(what ...any) {
	l.history = append(l.history, strings.TrimSpace(fmt.Sprintln(what...)))
}

func (l *logLife) someDay() string {
	return l.first.AddDate(0, 0, l.IntN(6)).Add(12 * time.Hour).Format(time.DateOnly)
}

func (l *logLife) retag() {
	l.note("tags")
	text := "uid,gender\n"
	l.genders = map[string]any{}
	for i := range 20 {
		l.genders[l.idOf(i)] = anyOf(l, "F", "M")
		text += fmt.Sprintf("%s,%s\n", l.idOf(i), l.genders[l.idOf(i)])
	}
	l.loadText("users.csv", text, wire.LoadRequest{Force: true})
}

func (l *logLife) relook() {
	l.note("lookup")
	text := "item,kind\n"
	l.kinds = map[any]any{}
	for item := 1.0; item < 5; item++ {
		l.kinds[item] = anyOf(l, "book", "toy", "tool")
		text += fmt.Sprintf("%v,%s\n", item, l.kinds[item])
	}
	l.loadLookup("items", "item", text)
}

// stamp gives events the stamps that they lack, and takes those that the view no longer has.
func (l *logLife) stamp() {
	for _, e := range l.events {
		today := map[string]any{"gender": l.genders[e.user], "kind": l.kinds[e.values["item"]]}
		if e.erased {
			today["gender"] = nil
		}
		maps.Copy(today, e.stamps)
		maps.DeleteFunc(today, func(name string, _ any) bool { return !slices.Contains(l.dimensions, name) })
		e.stamps = today
	}
}

// fill gives a batch new content, and returns its events. Later ones may have fractions, and a column more.
func (l *logLife) fill(b *sentBatch) (events []*naiveEvent) {
	columns, fractions := []string{"platform", "item", "amount"}, len(l.history) > 20 && l.IntN(4) == 0
	if len(l.history) > 10 && l.IntN(2) == 0 {
		columns = append(columns, "note")
	}
	b.text, b.cut, b.firstDay, b.lastDay = "", false, "", ""
	if !b.live {
		b.text = "uid,time," + strings.Join(columns, ",") + "\n"
	}
	from, span := l.IntN(5*48), anyOf(l, 1, 6, 5*48)
	for range anyOf(l, 1, 2, 5, 60) {
		e := &naiveEvent{log: b.log, batch: b.key, time: l.first.Add(time.Duration((from+l.IntN(span))%(5*48)) * 30 * time.Minute), values: map[string]any{}}
		e.user = anyOf(l, l.idOf(l.IntN(30)), l.idOf(l.IntN(30)), l.idOf(l.IntN(5)), "")
		amount := float64(l.IntN(14) - 3)
		if fractions {
			amount += 0.25
		}
		all := map[string]any{"platform": anyOf(l, "ios", "web", "安卓"), "item": float64(1 + l.IntN(6)), "amount": amount, "note": anyOf(l, "a", "b")}
		object, line := map[string]any{"time": e.time.Format(time.RFC3339)}, e.user+","+e.time.Format(time.RFC3339)
		for _, name := range columns {
			if line += ","; l.IntN(4) > 0 {
				e.values[name], object[name], line = all[name], all[name], line+fmt.Sprint(all[name])
			} else if l.IntN(2) == 0 {
				object[name] = nil
			}
		}
		if e.user != "" {
			object["uid"] = e.user
		}
		if encoded, _ := json.Marshal(object); b.live {
			line = string(encoded)
		}
		if b.text += line + "\n"; !l.erased[e.user] {
			day := e.key("day").(string)
			if events, b.lastDay = append(events, e), max(b.lastDay, day); b.firstDay == "" || day < b.firstDay {
				b.firstDay = day
			}
		}
	}
	return events
}

func (l *logLife) send(b *sentBatch, replace bool) (*wire.IngestReport, error) {
	if b.live {
		return l.tryPost(b.log, b.key, b.text, replace)
	} else if strings.HasPrefix(b.key, l.inputs) {
		return l.tryIngest(b.log, l.write(strings.TrimPrefix(b.key, l.inputs), b.text), wire.IngestRequest{Replace: replace})
	}
	return l.tryIngest(b.log, l.write("keyed.csv", b.text), wire.IngestRequest{Batch: b.key, Replace: replace})
}

func (l *logLife) add() {
	b := &sentBatch{log: anyOf(l, showsAndBuys...), key: fmt.Sprint("batch", len(l.history)), live: l.IntN(3) > 0}
	if !b.live && l.IntN(2) == 0 {
		b.key = l.write(b.key+".csv", "")
	}
	events := l.fill(b)
	l.note("add", b.log, b.key, b.live, len(events), b.firstDay, b.lastDay)
	report, err := l.send(b, false)
	check(l.t, err)
	wantText(l.t, fmt.Sprint(len(events)), report.Events)
	l.events, l.sent = append(l.events, events...), append(l.sent, b)
}

func (l *logLife) addMany() {
	for range 8 {
		l.add()
	}
}

func (l *logLife) retry() {
	for _, b := range someOf(l, 3, l.sent) {
		l.note("retry", b.key)
		if report, err := l.send(b, false); b.cut {
			refused(l.t, err, http.StatusConflict, "--replace")
		} else if check(l.t, err); report.Repeated != 1 || report.Events != 0 {
			l.t.Errorf("a retry gave %+v", report)
		}
	}
}

func (l *logLife) remove(unwanted func(*naiveEvent) bool) (removed int) {
	before := len(l.events)
	l.events = slices.DeleteFunc(l.events, unwanted)
	return before - len(l.events)
}

func (l *logLife) replace() {
	for _, b := range someOf(l, 2, l.sent) {
		l.note("replace", b.key)
		events := l.fill(b)
		_, err := l.send(b, false)
		refused(l.t, err, http.StatusConflict, "--replace")
		_, err = l.send(b, true)
		check(l.t, err)
		l.remove(func(e *naiveEvent) bool { return e.batch == b.key })
		l.events = append(l.events, events...)
	}
}

func (l *logLife) deleteBatch() {
	for _, b := range someOf(l, 2, l.sent) {
		l.note("delete", b.key)
		wantText(l.t, fmt.Sprint(l.remove(func(e *naiveEvent) bool { return e.batch == b.key })), l.trim(b.log, wire.TrimRequest{Batch: b.key}))
		l.sent = slices.DeleteFunc(l.sent, func(other *sentBatch) bool { return other == b })
	}
}

func (l *logLife) deleteDays() {
	log, from, to := anyOf(l, showsAndBuys...), l.someDay(), l.someDay()
	if from >= to {
		return
	}
	l.note("delete", log, from, to)
	removed := l.remove(func(e *naiveEvent) bool { day := e.key("day").(string); return e.log == log && from <= day && day < to })
	wantText(l.t, fmt.Sprint(removed), l.trim(log, wire.TrimRequest{From: from, To: to}))
	l.sent = slices.DeleteFunc(l.sent, func(b *sentBatch) bool {
		b.cut = b.cut || b.log == log && from <= b.lastDay && b.firstDay < to
		return b.log == log && from <= b.firstDay && b.lastDay < to
	})
}

func (l *logLife) redefine() {
	l.dimensions, l.picky = someOf(l, 4, slices.Sorted(maps.Keys(naiveDimensions))), l.IntN(3) == 0
	l.metrics = slices.Concat(naiveMetrics[:3], someOf(l, 30, naiveMetrics[3:]))
	text := "bucket: " + anyOf(l, "minute", "hour", "hour", "day", "month", "none") + "\ndimensions:\n"
	for _, name := range l.dimensions {
		text += fmt.Sprintf("  %s: %s\n", name, naiveDimensions[name])
	}
	text += "logs:\n"
	for _, log := range showsAndBuys {
		if text += "  " + log + ":\n"; l.picky && log == "shows" {
			text += "    where: NOT item = 2\n"
		}
		text += "    metrics:\n"
		for _, m := range l.metrics {
			if slices.Contains(m.logs, log) {
				text += fmt.Sprintf("      %s: %s\n", m.name, m.text)
			}
		}
	}
	l.note(text)
	l.apply("wide", text)
}

func (l *logLife) refresh() {
	if l.metrics != nil {
		l.note("refresh")
		call(l.server, wire.RefreshView, wire.Named{Name: "wide"})
		for _, e := range l.events {
			e.stamps = nil
		}
	}
}

func (l *logLife) dropView() {
	if l.metrics != nil && l.IntN(2) == 0 {
		l.note("drop")
		call(l.server, wire.DropView, wire.Named{Name: "wide"})
		l.metrics, l.dimensions = nil, nil
	}
}

func (l *logLife) erase() {
	id := l.idOf(l.IntN(20))
	l.note("erase", id)
	call(l.server, wire.EraseUser, wire.OneUser{ID: id})
	l.erased[id] = true
	for _, e := range l.events {
		e.erased = l.erased[e.user]
	}
}

func (l *logLife) purgeErased() {
	l.note("purge", l.purge())
	l.remove(func(e *naiveEvent) bool { return e.erased })
}

func (l *logLife) restart() {
	l.note("power cut")
	l.powerCut()
}

func (l *logLife) compact() {
	l.note("compact")
	l.server.compact()
}

func (l *logLife) askLog() {
	log := anyOf(l, showsAndBuys...)
	events, keys, metrics := eventsWhere(l.events, func(e *naiveEvent) bool { return e.log == log }), []string{"platform", "item"}, slices.Clone(naiveMetrics)
	if slices.ContainsFunc(events, func(e *naiveEvent) bool { return e.values["note"] != nil }) {
		keys = append(keys, "note")
	}
	for i, m := range metrics {
		metrics[i].name, metrics[i].logs = m.text, showsAndBuys
	}
	l.ask(events, keys, metrics[2], metrics, func(query wire.Query) *wire.Rows { return call(l.server, wire.QueryLog, ofLog(log, query)) })
}

func (l *logLife) askView() {
	if l.metrics == nil {
		return
	}
	events := eventsWhere(l.events, func(e *naiveEvent) bool { return !l.picky || e.log != "shows" || e.values["item"] != 2.0 })
	metrics := append(slices.Clone(l.metrics),
		naiveSets("shown AND buyers", func(a, b bool) bool { return a && b }), naiveSets("shown OR buyers", func(a, b bool) bool { return a || b }),
		naiveSets("shown ANDNOT buyers", func(a, b bool) bool { return a && !b }), naiveSets("shown XOR buyers", func(a, b bool) bool { return a != b }))
	l.ask(events, l.dimensions, metrics[anyOf(l, 0, 2)], metrics, func(query wire.Query) *wire.Rows { return call(l.server, wire.QueryView, ofView("wide", query)) })
}

// ask makes up a query, which may filter and sort its groups by the metric rank, and compares the answers.
func (l *logLife) ask(events []*naiveEvent, keys []string, rank naiveMetric, metrics []naiveMetric, answer func(wire.Query) *wire.Rows) {
	query, day := wire.Query{GroupBy: someOf(l, 3, append([]string{"hour", "day", "week", "month"}, keys...))}, l.someDay()
	metrics = append([]naiveMetric{rank}, someOf(l, anyOf(l, 1, 30), metrics)...)
	for _, m := range metrics {
		query.Metrics = append(query.Metrics, m.name)
	}
	filters := map[string]func(*naiveEvent) bool{
		"day >= '" + day + "'": func(e *naiveEvent) bool { return e.key("day").(string) >= day },
		"day = '" + day + "'":  func(e *naiveEvent) bool { return e.key("day") == day },
		"hour < '" + day + "'": func(e *naiveEvent) bool { return e.key("day").(string) < day },
		"NOT platform = 'ios'": func(e *naiveEvent) bool { return e.values["platform"] != "ios" },
		"item IS NULL":         func(e *naiveEvent) bool { return e.values["item"] == nil },
		"amount > 2":           amountAbove(2),
	}
	if l.IntN(2) == 0 {
		query.Where = anyOf(l, slices.Sorted(maps.Keys(filters))...)
		events = eventsWhere(events, filters[query.Where])
	}
	// With an audience, which groups have no events at all depends on whether cells or events answer; having hides them.
	if l.IntN(4) == 0 {
		query.Audience = "gender = 'F'"
		events = eventsWhere(events, func(e *naiveEvent) bool { return l.genders[e.user] == "F" && !e.erased })
	}
	want, at := naiveRows(events, query.GroupBy, metrics), len(query.GroupBy)
	if query.Audience != "" || l.IntN(4) == 0 {
		query.Having, want = rank.name+" > 0", slices.DeleteFunc(want, func(row []any) bool { return row[at] == 0.0 })
	}
	total := len(want)
	if l.IntN(3) == 0 {
		query.OrderBy, query.Offset, query.Limit = []string{rank.name + " DESC"}, l.IntN(3), new(l.IntN(8))
		slices.SortStableFunc(want, func(a, b []any) int { return compareNaive(b[at], a[at]) })
		want = want[min(query.Offset, total):min(query.Offset+*query.Limit, total)]
	}
	got := answer(query)
	if got.TotalRows != total || len(got.Rows) != len(want) {
		l.t.Fatalf("%+v from %s gave %d of %d rows, want %d of %d:\n%s\n%v", query, got.From, len(got.Rows), got.TotalRows, len(want), total, rowsText(got), want)
	}
	for i, row := range got.Rows {
		for c, value := range row {
			if !sameAsNaive(value, want[i][c]) {
				l.t.Fatalf("%+v from %s: %s is %s in row %d, want %v\n%s\n%v", query, got.From, got.Columns[c], value, i, want[i][c], row, want[i])
			}
		}
	}
}

func sameAsNaive(raw wire.Value, want any) bool {
	var got any
	_ = json.Unmarshal(raw, &got) // the client has decoded it once
	if moment, err := time.Parse(time.RFC3339, fmt.Sprint(got)); err == nil {
		got = float64(moment.Unix())
	}
	a, isNumber := got.(float64)
	b, wantsNumber := want.(float64)
	return got == want || isNumber && wantsNumber && math.Abs(a-b) < 1e-9
}
