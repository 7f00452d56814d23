package systemtest

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"profiled/internal/vfs"
	"profiled/wire"
)

// deed is an event, as the model keeps it. An amount of 0 stands for a missing one.
type deed struct {
	log, kind string
	time      time.Time
	amount    int
}

// doer is a user, with their events in order of arrival.
type doer struct {
	id    string
	tier  int
	deeds []deed
}

// doers is a server and a naive model of its two logs, a and b.
type doers struct {
	*server
	*rand.Rand
	users []*doer
	today time.Time
}

// deedFilter is a step in both forms.
type deedFilter struct {
	wire.Step
	passes func(deed) bool
}

func (s *server) postDeeds(log string, lines ...string) {
	s.t.Helper()
	_, err := s.PostEvents(s.t.Context(), wire.EventsRequest{LogName: wire.LogName{Log: log}}, strings.NewReader(strings.Join(lines, "\n")))
	check(s.t, err)
}

// eachCrowd runs a test in UTC+8, on a few users over many days and on several shards of users over a few.
func eachCrowd(t *testing.T, test func(*doers)) {
	t.Parallel()
	zone, err := time.LoadLocation("Asia/Shanghai")
	check(t, err)
	sizes := []struct{ users, days, most int }{{40, 3, 24}, {150, 45, 16}, {fewerIfRacing(9000), 4, 7}}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		for _, size := range sizes[:fewerOnClickHouse(t, len(sizes))] {
			t.Run(fmt.Sprintf("%d/seed=%d", size.users, seed), func(t *testing.T) {
				t.Parallel()
				dir, today := vfs.NewMemory(), time.Date(2027, 1, 2, 0, 0, 0, 0, zone)
				w := &doers{server: start(t, dir, today.Add(5*time.Hour)), Rand: rand.New(rand.NewPCG(seed, uint64(size.users))), today: today}
				w.populate(size.users)
				for batch := range 6 {
					w.addBatch([]string{"a", "b"}[batch%2], size.days, size.users*size.most/12)
					if batch == 3 {
						w.stop()
						w.server = start(t, dir, w.now)
					}
				}
				test(w)
			})
		}
	}
}

// populate gives three users in four some tags, which all follow from the tier.
func (w *doers) populate(users int) {
	rows := []string{"id,tier,city,vip,joined,known"}
	for i := range users {
		u := &doer{id: strconv.Itoa(i + 1), tier: w.IntN(4)}
		if w.users = append(w.users, u); u.tier == 0 {
			rows = append(rows, u.id+",,,,,1")
		} else {
			rows = append(rows, fmt.Sprintf("%s,%d,O'%[2]d,%t,2020-01-0%[2]d,1", u.id, u.tier, u.tier == 3))
		}
	}
	w.loadText("users.csv", strings.Join(rows, "\n"), wire.LoadRequest{})
}

// addBatch adds events of any day, in no order. They fall on a few moments near midnight, so many are tied.
func (w *doers) addBatch(log string, days, events int) {
	lines := []string{`{"user_id": null, "time": "2027-01-01 12:00:00", "kind": "x", "amount": 5}`}
	for range events {
		u := w.users[w.IntN(1+w.IntN(len(w.users)))]
		if len(u.deeds) >= 30 {
			continue
		}
		offset := []time.Duration{-time.Hour, -time.Microsecond, 0, 0, 5 * time.Minute, time.Hour}[w.IntN(6)]
		d := deed{log, string(rune('x' + w.IntN(3))), w.today.AddDate(0, 0, -w.IntN(days)).Add(offset), w.IntN(12) - 3}
		u.deeds = append(u.deeds, d)
		amount := "null"
		if d.amount != 0 {
			amount = strconv.Itoa(d.amount)
		}
		lines = append(lines, fmt.Sprintf(`{"user_id": %s, "time": %q, "kind": %q, "amount": %s}`, u.id, d.time.UTC().Format(time.RFC3339Nano), d.kind, amount))
	}
	w.postDeeds(log, lines...)
}

func (w *doers) filter() deedFilter {
	log, kind, n := []string{"a", "b"}[w.IntN(2)], string(rune('x'+w.IntN(3))), w.IntN(4)
	day := w.today.AddDate(0, 0, -n)
	choices := []deedFilter{
		{wire.Step{}, func(deed) bool { return true }},
		{wire.Step{Where: "kind = '" + kind + "'"}, func(d deed) bool { return d.kind == kind }},
		{wire.Step{Where: "kind = '" + kind + "' OR amount IS NULL"}, func(d deed) bool { return d.kind == kind || d.amount == 0 }},
		{wire.Step{Where: fmt.Sprint("NOT amount > ", n)}, func(d deed) bool { return d.amount <= n }},
		{wire.Step{Where: fmt.Sprintf("time >= today() - INTERVAL %d DAY", n)}, func(d deed) bool { return !d.time.Before(day) }},
		{wire.Step{Where: "time != '" + day.Format(time.DateOnly) + "'"}, func(d deed) bool { return !d.within(day, day.AddDate(0, 0, 1)) }},
	}
	chosen := choices[w.IntN(len(choices))]
	return deedFilter{wire.Step{Log: log, Where: chosen.Where}, func(d deed) bool { return d.log == log && chosen.passes(d) }}
}

// within takes a zero time for no bound.
func (d deed) within(from, to time.Time) bool {
	return !d.time.Before(from) && (to.IsZero() || d.time.Before(to))
}

func (f deedFilter) between(from, to time.Time) deedFilter {
	return deedFilter{f.Step, func(d deed) bool { return f.passes(d) && d.within(from, to) }}
}

func (f deedFilter) did(u *doer) bool { return slices.ContainsFunc(u.deeds, f.passes) }

// in writes a call like sum(a.amount WHERE …).
func (f deedFilter) in(function, column string) string {
	return function + "(" + strings.TrimSuffix(f.Log+column+" WHERE "+f.Where, " WHERE ") + ")"
}

// selects checks that a number and its expression are both of the users that the model has. Now and then it also saves
// and exports them.
func (w *doers) selects(got int, expr string, holds func(*doer) bool) {
	w.t.Helper()
	var want []string
	for _, u := range w.users {
		if holds(u) {
			want = append(want, u.id)
		}
	}
	if got != len(want) {
		w.t.Fatalf("%s: got %d users, want %d", expr, got, len(want))
	}
	if w.IntN(1+len(w.users)/100) == 0 && (!onClickHouse(w.t) || w.IntN(8) == 0) {
		w.wantCount(expr, got)
	}
	if w.IntN(30) == 0 {
		w.save("kept", expr)
		slices.Sort(want)
		if ids := slices.Sorted(slices.Values(w.membersOf("kept"))); !slices.Equal(ids, want) {
			w.t.Fatalf("%s: exported %.200s, want %.200s", expr, fmt.Sprint(ids), fmt.Sprint(want))
		}
	}
}

func (w *doers) counts(expr string, holds func(*doer) bool) {
	w.t.Helper()
	w.selects(call(w.server, wire.Count, wire.CountRequest{Crowd: wire.Crowd{Expr: expr}}).Count, expr, holds)
}

func TestDidAgreesWithModel(t *testing.T) {
	eachCrowd(t, func(w *doers) {
		for range fewerOnClickHouse(t, fewerIfRacing(20)) {
			f, g := w.filter(), w.filter()
			w.counts(f.in("did", ""), f.did)
			w.counts("NOT "+f.in("did", ""), func(u *doer) bool { return !f.did(u) })
			w.counts(f.in("did", "")+" ANDNOT "+g.in("did", "")+" OR tier = 2", func(u *doer) bool { return f.did(u) && !g.did(u) || u.tier == 2 })
			w.counts("if("+f.in("did", "")+", tier, 1) = 1", func(u *doer) bool { return !f.did(u) || u.tier == 1 })
		}
	})
}

func middleOf(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

// aggregate is a function of the amounts of a user's events, and whether it has a value.
func (f deedFilter) aggregate(function string, u *doer) (float64, bool) {
	deeds := slices.DeleteFunc(slices.Clone(u.deeds), func(d deed) bool { return !f.passes(d) })
	slices.SortStableFunc(deeds, func(a, b deed) int { return a.time.Compare(b.time) })
	var amounts []float64
	sum, distinct := 0.0, map[int]bool{}
	for _, d := range deeds {
		if d.amount != 0 {
			amounts, sum, distinct[d.amount] = append(amounts, float64(d.amount)), sum+float64(d.amount), true
		}
	}
	if value, ok := map[string]float64{"count": float64(len(amounts)), "sum": sum, "uniq": float64(len(distinct))}[function]; ok || len(amounts) == 0 {
		return value, ok
	}
	value := map[string]float64{
		"min": slices.Min(amounts), "max": slices.Max(amounts), "avg": sum / float64(len(amounts)), "median": middleOf(amounts),
		"first": float64(deeds[0].amount), "last": float64(deeds[len(deeds)-1].amount),
	}[function]
	return value, value != 0 || function == "avg" || function == "median"
}

func TestPerUserAggregatesAgreeWithModel(t *testing.T) {
	eachCrowd(t, func(w *doers) {
		for _, function := range strings.Fields("count sum uniq min max avg median first last") {
			for range fewerOnClickHouse(t, 1+300/(100+len(w.users))) {
				f, g, n := w.filter(), w.filter(), w.IntN(6)-1
				text, bound := f.in(function, ".amount"), float64(n)
				tests := map[string]func(*doer, float64, bool) bool{
					fmt.Sprint(text, " > ", n):          func(_ *doer, v float64, ok bool) bool { return ok && v > bound },
					fmt.Sprint(text, " != ", n):         func(_ *doer, v float64, ok bool) bool { return ok && v != bound },
					fmt.Sprint("NOT ", text, " <= ", n): func(_ *doer, v float64, ok bool) bool { return !ok || v > bound },
					text + " IS NULL":                   func(_ *doer, _ float64, ok bool) bool { return !ok },
					text + " = 0":                       func(_ *doer, v float64, ok bool) bool { return ok && v == 0 },
					"coalesce(" + text + ", 9) * 2 > 7": func(_ *doer, v float64, ok bool) bool { return !ok || v*2 > 7 },
					text + " - 1 < tier":                func(u *doer, v float64, ok bool) bool { return ok && u.tier > 0 && v-1 < float64(u.tier) },
					text + " >= " + g.in("count", ""): func(u *doer, v float64, ok bool) bool {
						return ok && v >= float64(len(slices.DeleteFunc(slices.Clone(u.deeds), func(d deed) bool { return !g.passes(d) })))
					},
				}
				exprs := slices.Sorted(maps.Keys(tests))
				w.Shuffle(len(exprs), reflect.Swapper(exprs))
				for _, expr := range exprs[:fewerOnClickHouse(t, len(exprs))] {
					w.counts(expr, func(u *doer) bool { v, ok := f.aggregate(function, u); return tests[expr](u, v, ok) })
				}
			}
		}
		f := w.filter()
		w.counts(f.in("max", ".time")+" < today()", func(u *doer) bool { return f.did(u) && !f.between(w.today, time.Time{}).did(u) })
		w.counts("date_diff('day', "+f.in("min", ".time")+", now()) >= 1", f.between(time.Time{}, w.today).did)
		w.counts(f.in("max", ".kind")+" = 'z'", deedFilter{f.Step, func(d deed) bool { return f.passes(d) && d.kind == "z" }}.did)
	})
}

// chain tries every way through the steps. It returns the times of the longest: of several, the one that ends first,
// then the one that starts last, then the one whose other steps come soonest.
func (u *doer) chain(steps []deedFilter, window time.Duration) (best []time.Time) {
	used := make([]bool, len(u.deeds))
	var extend func(times []time.Time)
	extend = func(times []time.Time) {
		n := len(times)
		if n > len(best) || n > 0 && n == len(best) &&
			cmp.Or(times[n-1].Compare(best[n-1]), best[0].Compare(times[0]), slices.CompareFunc(times, best, time.Time.Compare)) < 0 {
			best = slices.Clone(times)
		}
		for i, d := range u.deeds {
			if n < len(steps) && !used[i] && steps[n].passes(d) && (n == 0 || !d.time.Before(times[n-1]) && (window < 0 || d.time.Sub(times[0]) <= window)) {
				used[i] = true
				extend(append(times, d.time))
				used[i] = false
			}
		}
	}
	extend(nil)
	return best
}

// period draws a report's bounds and audience, each of which may be left out.
func (w *doers) period() (period wire.Period, from, to time.Time, among func(*doer) bool) {
	if among = func(*doer) bool { return true }; w.IntN(2) == 0 {
		period.Audience, among = "tier = 1 OR NOT tier < 3", func(u *doer) bool { return u.tier != 2 }
	}
	if w.IntN(2) == 0 {
		from = w.today.AddDate(0, 0, -2-w.IntN(4))
		period.From = from.Format(time.DateOnly)
	}
	if w.IntN(2) == 0 {
		to = w.today.AddDate(0, 0, w.IntN(4)-1)
		period.To = to.Format(time.DateOnly)
	}
	return period, from, to, among
}

func (w *doers) checkFunnel(got []wire.FunnelStep, steps []deedFilter, ordered bool, window time.Duration, among func(*doer) bool) {
	depths, gaps := map[*doer]int{}, make([][]float64, len(steps))
	for _, u := range w.users {
		if among(u) && ordered {
			times := u.chain(steps, window)
			depths[u] = len(times)
			for i := 1; i < len(times); i++ {
				gaps[i] = append(gaps[i], times[i].Sub(times[i-1]).Seconds())
			}
		}
		for among(u) && !ordered && depths[u] < len(steps) && steps[depths[u]].did(u) {
			depths[u]++
		}
	}
	for i := range steps {
		step := got[i]
		if w.selects(step.Users, step.Expr, func(u *doer) bool { return depths[u] > i }); i > 0 {
			w.selects(step.Dropped, step.DroppedExpr, func(u *doer) bool { return depths[u] == i })
		}
		if before := got[max(i-1, 0)].Users; before > 0 && step.Conversion != float64(step.Users)/float64(before) {
			w.t.Errorf("%s: %d of %d is a conversion of %v", step.Expr, step.Users, before, step.Conversion)
		}
		if (step.MedianSeconds != nil) != (len(gaps[i]) > 0) {
			w.t.Fatalf("%s: the median is %v, of %d times", step.Expr, step.MedianSeconds, len(gaps[i]))
		} else if step.MedianSeconds != nil && max(*step.MedianSeconds-middleOf(gaps[i]), middleOf(gaps[i])-*step.MedianSeconds) > 1e-7 {
			w.t.Errorf("%s: the median is %v, want %v", step.Expr, *step.MedianSeconds, middleOf(gaps[i]))
		}
	}
}

// periodAfter is the start of the period that is n after another.
func periodAfter(first time.Time, unit string, n int) time.Time {
	if unit == "month" {
		return first.AddDate(0, n, 0)
	}
	return first.AddDate(0, 0, n*map[string]int{"day": 1, "week": 7}[unit])
}

func (w *doers) periodStart(text, unit string) time.Time {
	day, err := time.ParseInLocation(time.DateOnly, strings.Trim(text, `"`), w.today.Location())
	if check(w.t, err); unit == "week" && day.Weekday() != time.Monday || unit == "month" && day.Day() != 1 {
		w.t.Fatalf("no %s starts on %s", unit, text)
	}
	return day
}

func TestFunnelsAgreeWithModel(t *testing.T) {
	eachCrowd(t, func(w *doers) {
		for round := range fewerOnClickHouse(t, fewerIfRacing(8+3000/(50+len(w.users)))) {
			period, from, to, among := w.period()
			request, window := wire.FunnelRequest{Period: period, Ordered: w.IntN(4) > 0}, time.Duration(-1)
			if request.Ordered && w.IntN(4) > 0 {
				window = []time.Duration{0, 5 * time.Minute, time.Hour, 24 * time.Hour}[w.IntN(4)]
				request.Window = map[time.Duration]string{0: "0s", 5 * time.Minute: "5m", time.Hour: "1h", 24 * time.Hour: "1d"}[window]
			}
			var steps []deedFilter
			for range 1 + w.IntN(4) {
				f := w.filter()
				steps, request.Steps = append(steps, f.between(from, to)), append(request.Steps, f.Step)
			}
			by := []string{"tier", "week", "city", "month", "vip", "day", "joined"}[round%7]
			if by == "day" && len(w.users) == 150 && from.IsZero() {
				by = "week"
			}
			request.GroupBy = wire.Names{by}
			reply := call(w.server, wire.Funnel, request)
			w.checkFunnel(reply.Steps, steps, request.Ordered, window, among)
			started := 0
			for _, group := range reply.Groups {
				started += group.Steps[0].Users
				if by == "day" || by == "week" || by == "month" {
					first, own := w.periodStart(string(group.Value), by), slices.Clone(steps)
					own[0] = own[0].between(first, periodAfter(first, by, 1))
					w.checkFunnel(group.Steps, own, request.Ordered, window, among)
					continue
				}
				w.checkFunnel(group.Steps, steps, request.Ordered, window, func(u *doer) bool {
					value := map[string]string{"tier": "%d", "city": `"O'%d"`, "joined": `"2020-01-0%d"`}[by]
					if value = fmt.Sprintf(value, u.tier); u.tier == 0 {
						value = "null"
					} else if by == "vip" {
						value = strconv.FormatBool(u.tier == 3)
					}
					return among(u) && value == string(group.Value)
				})
			}
			if started < reply.Steps[0].Users {
				w.t.Errorf("the groups by %s have %d of %d users", by, started, reply.Steps[0].Users)
			}
		}
	})
}

func TestRetentionAgreesWithModel(t *testing.T) {
	eachCrowd(t, func(w *doers) {
		for round := range fewerOnClickHouse(t, fewerIfRacing(6+1000/(50+len(w.users)))) {
			period, from, to, among := w.period()
			start, back, unit := w.filter(), w.filter(), []string{"day", "week", "month"}[round%3]
			if unit == "day" && len(w.users) == 150 && from.IsZero() {
				unit = "week"
			}
			request := wire.RetentionRequest{Start: start.Step, Return: &back.Step, Unit: unit, FirstTime: w.IntN(2) == 0, Period: period}
			if w.IntN(3) == 0 {
				request.Return, back = nil, start
			}
			seen := map[*doer]bool{}
			for _, cohort := range call(w.server, wire.Retention, request).Cohorts {
				first := w.periodStart(cohort.Period, unit)
				opens := slices.MaxFunc([]time.Time{first, from}, time.Time.Compare)
				now, ever := start.between(opens, periodAfter(first, unit, 1)).between(from, to).did, start.between(time.Time{}, opens).did
				member := func(u *doer) bool { return among(u) && now(u) && (!request.FirstTime || !ever(u)) }
				w.selects(cohort.Users, cohort.Expr, func(u *doer) bool { seen[u] = seen[u] || now(u); return member(u) })
				for k, users := range cohort.Retained {
					later := periodAfter(first, unit, k+1)
					if (users == nil) != later.After(w.now) {
						w.t.Fatalf("%s: got %v for the period of %s", cohort.Expr, users, later)
					} else if returned := back.between(later, periodAfter(first, unit, k+2)); users != nil {
						w.selects(*users, cohort.RetainedExprs[k], func(u *doer) bool { return member(u) && returned.did(u) })
					}
				}
				l, last := cohort.Lifecycle, start.between(periodAfter(first, unit, -1), first).did
				w.selects(l.New.Users, l.New.Expr, func(u *doer) bool { return among(u) && now(u) && !ever(u) })
				w.selects(l.Retained.Users, l.Retained.Expr, func(u *doer) bool { return among(u) && now(u) && last(u) })
				w.selects(l.Returning.Users, l.Returning.Expr, func(u *doer) bool { return among(u) && now(u) && !last(u) && ever(u) })
				w.selects(l.Churned.Users, l.Churned.Expr, func(u *doer) bool { return among(u) && last(u) && !now(u) })
			}
			for _, u := range w.users {
				if start.between(from, to).did(u) && !seen[u] {
					w.t.Fatalf("user %s is in no cohort of %+v", u.id, request)
				}
			}
		}
	})
}
