package systemtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"profiled/client"
	"profiled/internal/model"
	"profiled/wire"
)

// life is twins that go through all that can happen to a store, a step each second.
type life struct {
	*twins
	history     *model.History
	ids, names  []string
	generations map[string]model.Generation
	live        string
	staged      []model.Change
	// undated are the tags that staged loads bring without an as-of.
	undated []string
	// lastAsOf keeps as-ofs in order: an earlier one finds only those updates that no compaction has dropped.
	lastAsOf time.Time
	diary    []string
}

func TestUpdatesAndErasuresAgreeWithModel(t *testing.T) {
	t.Parallel()
	for i, size := range []struct{ users, tags, steps int }{{12, 3, 150}, {40, 5, 120}, {60, 28, 100}, {300, 8, 80}, {70_000, 3, 12}} {
		if onClickHouse(t) && size.users != 40 {
			continue
		}
		eachSeed(t, fmt.Sprint(size.users), i, func(w *twins) {
			l := &life{twins: w, history: model.NewHistory(), generations: map[string]model.Generation{}, lastAsOf: w.now}
			l.ids = append(model.IDs(idStyles[i%4], 0, size.users), model.IDs(model.OneOf(w.Generator, idStyles[i%4], model.TextIDs), size.users, 5)...)
			for _, tag := range w.Table([]string{"1"}, 0).Tags[:size.tags] {
				l.names = append(l.names, tag.Name)
			}
			defer func() {
				if w.t.Failed() {
					w.t.Log("after\n" + strings.Join(l.diary, "\n"))
				}
			}()
			if size.users > 1000 {
				l.loadSome(l.table(l.ids[:size.users-100], size.tags), wire.LoadRequest{})
			}
			steps := []func(){
				l.update, l.update, l.update, l.update, l.update, l.randomLoad, l.randomLoad, l.randomLoad,
				l.drop, l.erase, l.readmit, l.purgeAll, l.compact, l.switchStaged, l.goBack, l.restart,
			}
			if onClickHouse(t) {
				steps = steps[5:] // without updates
			}
			for step := 0; step < fewerIfRacing(fewerOnClickHouse(t, size.steps)) && !w.t.Failed(); step++ {
				l.now = l.now.Add(time.Second)
				l.ticks.Store(0)
				model.OneOf(w.Generator, steps...)()
				l.compare()
			}
		})
	}
}

func (l *life) note(what ...any) {
	l.diary = append(l.diary, fmt.Sprintf("%s %.600s", l.now.Format("04:05"), strings.TrimSpace(fmt.Sprintln(what...))))
}

func (l *life) compare() {
	population := l.history.Population(l.generations[l.live])
	// A tag that only erased users' updates made may stay until they are purged.
	for _, tag := range call(l.server, wire.Tags, wire.At{}).Tags {
		if _, erased := l.history.Updated(l.generations[l.live], tag.Name); erased && population.Tag(tag.Name) == nil {
			empty := *l.Table([]string{"1"}, 0).Tag(tag.Name)
			empty.Cells, population.Tags = make([][]model.Value, len(population.IDs)), append(population.Tags, &empty)
		}
	}
	if l.wantCount("TRUE", len(population.IDs)); len(population.IDs) > 0 {
		l.agreeOn(population, 10)
	}
	for _, id := range l.history.Barred() {
		refused(l.t, try(l.server, wire.User, wire.UserRequest{ID: id}), http.StatusNotFound)
	}
	for _, g := range call(l.server, wire.Generations, wire.Nothing{}).Generations {
		if kept, ok := l.generations[g.Name]; ok && len(l.ids) < 1000 {
			l.wantCountAt(g.Name, "TRUE", len(l.history.Population(kept).IDs))
		}
	}
}

func (l *life) someIDs(most int) (ids []string) {
	for _, i := range l.Perm(len(l.ids))[:1+l.IntN(min(most, len(l.ids)))] {
		ids = append(ids, l.ids[i])
	}
	return ids
}

func (l *life) table(ids []string, tags int) *model.Table {
	all, table := l.Table(ids, 0), &model.Table{IDs: ids}
	for _, i := range l.Perm(len(l.names))[:tags] {
		table.Tags = append(table.Tags, all.Tag(l.names[i]))
	}
	return table
}

func jsonOf(tag *model.Tag, values []model.Value) wire.Value {
	texts := make([]string, len(values))
	for i, value := range values {
		switch v := value.(type) {
		case *big.Rat:
			texts[i] = v.FloatString(tag.Scale)
		case float64:
			texts[i] = strconv.FormatFloat(v, 'e', -1, map[bool]int{true: 32, false: 64}[tag.Kind == model.Float32])
		case bool:
			texts[i] = strconv.FormatBool(v)
		default:
			quoted, _ := json.Marshal(model.Text(v))
			texts[i] = string(quoted)
		}
	}
	if tag.List {
		return wire.Value("[" + strings.Join(texts, ",") + "]")
	}
	return wire.Value(texts[0])
}

func notJSON(value model.Value) bool {
	f, float := value.(float64)
	return value == nil || float && (math.IsNaN(f) || math.IsInf(f, 0))
}

func (l *life) update() {
	var request wire.UpdatesRequest
	live, table := l.generations[l.live], l.table(l.someIDs(max(20, len(l.ids)/40)), 1+l.IntN(len(l.names)))
	population := l.history.Population(live)
	for row, id := range table.IDs {
		when := l.now.Add(-time.Duration(model.OneOf(l.Generator, 0, 0, l.IntN(20))) * time.Second)
		for _, tag := range table.Tags {
			if !live.Has(tag.Name) && (tag.Kind == model.Float32 || tag.Extreme) {
				continue // JSON cannot say these types
			}
			u := model.Update{ID: id, Tag: tag, Op: "set", Values: slices.DeleteFunc(slices.Clone(tag.Cells[row]), notJSON), Time: when}
			sent := wire.UserUpdate{ID: wire.ID(id)}
			if !when.Equal(l.now) {
				sent.Time = when.Format(time.RFC3339)
			}
			has, at := population.Tag(tag.Name), slices.Index(population.IDs, id)
			switch choice := l.IntN(4); {
			case tag.List && choice == 0 && has != nil && at >= 0 && len(has.Cells[at]) > 0:
				u.Op, u.Values = "remove", has.Cells[at][:1]
				sent.Remove = map[string]wire.Value{tag.Name: jsonOf(tag, u.Values)}
			case len(u.Values) == 0 && (has == nil || choice > 1):
				continue
			case len(u.Values) == 0:
				sent.Unset = []string{tag.Name}
			case tag.List && choice > 1:
				u.Op, sent.Add = "add", map[string]wire.Value{tag.Name: jsonOf(tag, u.Values)}
			default:
				sent.Set = map[string]wire.Value{tag.Name: jsonOf(tag, u.Values)}
			}
			request.Updates = append(request.Updates, sent)
			l.history.Update(u)
		}
	}
	l.note("update", len(request.Updates))
	call(l.server, wire.Update, request)
}

func (l *life) randomLoad() {
	request := model.OneOf(l.Generator, wire.LoadRequest{}, wire.LoadRequest{Merge: true}, wire.LoadRequest{Merge: true}, wire.LoadRequest{Replace: true})
	if request.Stage = l.IntN(4) == 0; l.IntN(4) > 0 {
		l.lastAsOf = l.lastAsOf.Add(time.Duration(l.IntN(1+int(l.now.Sub(l.lastAsOf).Seconds()))) * time.Second)
		request.AsOf = l.lastAsOf.Format(time.RFC3339)
	}
	if request.Replace { // the times of merges go with their tags
		l.compact()
	}
	l.loadSome(l.table(l.someIDs(len(l.ids)), 1+l.IntN(len(l.names))), request)
}

// needsAsOf checks that a change of tags without an as-of was refused if, and only if, updates lie over them.
func (l *life) needsAsOf(err error, tags []string) bool {
	must, may := false, false
	for _, name := range tags {
		present, erased := l.history.Updated(l.generations[l.live], name)
		must, may = must || present, may || erased
	}
	if must || may && err != nil {
		refused(l.t, err, http.StatusConflict, "--as-of")
		return true
	}
	check(l.t, err)
	return false
}

func (l *life) loadSome(table *model.Table, request wire.LoadRequest) {
	var names, undated []string
	for _, tag := range table.Tags {
		names = append(names, tag.Name)
	}
	asOf, _ := time.Parse(time.RFC3339, request.AsOf)
	if request.Force = true; asOf.IsZero() {
		undated = names
	}
	l.note("load", names, len(table.IDs), "merge", request.Merge, "replace", request.Replace, "stage", request.Stage, request.AsOf)
	if !l.needsAsOf(l.tryLoad(table, request), undated) {
		if l.change(l.history.Load(table, request.Merge, request.Replace, asOf), request.Stage); request.Stage {
			l.undated = append(l.undated, undated...)
		}
	}
}

func (l *life) change(change model.Change, stage bool) {
	if stage {
		l.staged = append(l.staged, change)
		return
	}
	next := change(l.generations[l.live])
	l.live = call(l.server, wire.Generations, wire.Nothing{}).Live
	l.generations[l.live] = next
}

func (l *life) withStaged(g model.Generation) model.Generation {
	for _, change := range l.staged {
		g = change(g)
	}
	return g
}

func (l *life) drop() {
	if name := model.OneOf(l.Generator, l.names...); l.history.Population(l.generations[l.live]).Tag(name) != nil {
		l.note("drop", name)
		call(l.server, wire.Drop, wire.DropRequest{Tags: []string{name}})
		l.change(model.Drop(name, l.now), false)
		l.lastAsOf = l.now
		l.discard() // its as-ofs are now out of order
	}
}

func (l *life) discard() {
	if len(l.staged) > 0 {
		call(l.server, wire.Discard, wire.Nothing{})
		l.staged, l.undated = nil, nil
	}
}

func (l *life) switchStaged() {
	if len(l.staged) == 0 {
		return
	}
	err := try(l.server, wire.Switch, wire.SwitchRequest{})
	if l.note("switch", err); err != nil && strings.Contains(err.Error(), "would undo") || l.needsAsOf(err, l.undated) {
		l.discard()
		return
	}
	l.change(l.withStaged, false)
	l.staged, l.undated = nil, nil
}

func (l *life) goBack() {
	kept := call(l.server, wire.Generations, wire.Nothing{}).Generations
	if len(kept) == 0 {
		return
	}
	switch g := model.OneOf(l.Generator, kept...); g.State {
	case "previous":
		l.live = call(l.server, wire.Rollback, wire.Nothing{}).Live
	case "kept":
		l.live = call(l.server, wire.Switch, wire.SwitchRequest{Generation: g.Name}).Live
	}
	l.note("live is", l.live)
}

func (l *life) erase() {
	id := model.OneOf(l.Generator, l.ids...)
	l.note("erase", id)
	call(l.server, wire.EraseUser, wire.OneUser{ID: id})
	l.history.Erase(id)
}

func (l *life) readmit() {
	if barred := l.history.Barred(); len(barred) > 0 {
		id := model.OneOf(l.Generator, barred...)
		l.note("readmit", id)
		call(l.server, wire.Readmit, wire.OneUser{ID: id})
		l.history.Readmit(id)
	}
}

func (s *server) tryPurge() (*wire.PurgeReport, error) {
	job, err := client.Call(s.t.Context(), s.Client, wire.Purge, wire.Nothing{})
	if err == nil {
		job, err = s.Wait(s.t.Context(), job, nil)
	}
	if err != nil {
		return nil, err
	}
	return job.Purge, nil
}

func (s *server) purge() *wire.PurgeReport {
	s.t.Helper()
	report, err := s.tryPurge()
	check(s.t, err)
	return report
}

func (l *life) purgeAll() { l.note("purge", l.purge()) }

func (l *life) compact() {
	l.note("compact")
	l.server.compact()
	listed := call(l.server, wire.Generations, wire.Nothing{}).Generations
	maps.DeleteFunc(l.generations, func(name string, _ model.Generation) bool {
		return !slices.ContainsFunc(listed, func(g wire.Generation) bool { return g.Name == name })
	})
	live := l.generations[l.live]
	l.history.Forget(append(slices.Collect(maps.Values(l.generations)), live, l.withStaged(live)))
}

func (l *life) restart() {
	l.note("restart")
	l.stop()
	l.server = start(l.t, l.dir, l.now)
}
