package systemtest

import (
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"profiled/client"
	"profiled/internal/model"
	"profiled/internal/vfs"
	"profiled/wire"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the model tests")
	seeds     = flag.Uint64("seeds", 1, "how many seeds the model tests try")
)

func racing() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// fewerIfRacing cuts a number of rounds under the race detector, which makes the model ten times slower.
func fewerIfRacing(rounds int) int {
	if racing() {
		return max(rounds/5, 1)
	}
	return rounds
}

// twins are a server and the model, which get the same loads.
type twins struct {
	*server
	*model.Generator
	dir   vfs.Dir
	store model.Store
	model *model.Evaluator
}

// eachSeed runs a test on new twins. São Paulo's clocks changed at midnight until 2019.
func eachSeed(t *testing.T, name string, salt int, test func(*twins)) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprintf("%s/seed=%d", name, seed), func(t *testing.T) {
			t.Parallel()
			zone, err := time.LoadLocation([]string{"America/New_York", "America/Sao_Paulo", "Asia/Kolkata"}[(int(seed)+salt)%3])
			check(t, err)
			now, dir := time.Date(2019, 3, 31, 22, 45, 10, 0, zone), vfs.Disk(t.TempDir())
			test(&twins{server: start(t, dir, now), Generator: model.NewGenerator(seed<<32+uint64(salt), now), dir: dir})
		})
	}
}

func (w *twins) loadBoth(table *model.Table, request wire.LoadRequest) {
	switch request.Force = true; {
	case request.Merge:
		w.store.Merge(table)
	case request.Replace:
		w.store.Replace(table)
	default:
		w.store.Load(table)
	}
	w.load(table, request)
}

// agree asks both twins random questions. Every one is counted, and some are profiled or exported.
func (w *twins) agree(questions int) { w.agreeOn(w.store.Population(), questions) }

func (w *twins) agreeOn(population *model.Table, questions int) {
	w.model = &model.Evaluator{Table: population, Now: w.now}
	w.checkTags()
	for range fewerOnClickHouse(w.t, 5) {
		w.checkUser(w.IntN(len(w.model.IDs)))
	}
	overflows := 0
	for i := range fewerIfRacing(fewerOnClickHouse(w.t, questions)) {
		question := w.Question(w.model, w.IntN(4))
		crowd := wire.Crowd{Expr: question.String()}
		reply, err := client.Call(w.t.Context(), w.Client, wire.Count, wire.CountRequest{Crowd: crowd})
		if err != nil && question.MayOverflow && strings.Contains(err.Error(), "overflows") {
			if overflows++; overflows > 10+i*2/3 {
				w.t.Fatalf("%d of %d questions overflowed, the last with %v", overflows, i+1, err)
			}
			continue
		} else if err != nil {
			w.t.Fatalf("%s: %v", crowd.Expr, err)
		}
		rows := w.model.Select(question.Expr)
		switch {
		case reply.Count != len(rows) || reply.Total != len(w.model.IDs):
			w.t.Errorf("%s: counted %d of %d, want %d of %d", crowd.Expr, reply.Count, reply.Total, len(rows), len(w.model.IDs))
		case i%8 == 0:
			w.checkProfile(crowd, rows)
		case i%8 == 1:
			w.checkExport(crowd, rows)
		}
	}
}

func (w *twins) checkTags() {
	var got, want []string
	for _, tag := range call(w.server, wire.Tags, wire.At{}).Tags {
		got = append(got, fmt.Sprint(tag.Name, " ", tag.Type, " ", tag.List, tag.Users))
	}
	for _, tag := range w.model.Tags {
		users := 0
		for _, cell := range tag.Cells {
			users += min(len(cell), 1)
		}
		want = append(want, fmt.Sprint(tag.Name, " ", tag.Kind, " ", tag.List, users))
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		w.t.Fatalf("the tags are\n%q, want\n%q", got, want)
	}
}

func (w *twins) checkUser(row int) {
	reply := call(w.server, wire.User, wire.UserRequest{ID: w.model.IDs[row]})
	for _, tag := range w.model.Tags {
		if !sameCell(cellOf(w.t, tag, reply.Tags[tag.Name]), tag.Cells[row]) {
			w.t.Errorf("user %q has %s = %s, want %v", reply.ID, tag.Name, reply.Tags[tag.Name], tag.Cells[row])
		}
	}
}

var idStyles = []model.IDStyle{model.DenseIDs, model.SignedIDs, model.TextIDs, model.UnsignedIDs}

func TestOneLoadAgreesWithModel(t *testing.T) {
	t.Parallel()
	for i, size := range []struct{ rows, tags, questions int }{
		{131_073, 6, 40}, {131_072, 4, 20}, {65_537, 10, 70}, {65_536, 6, 40}, {65_535, 4, 20},
		{20_000, 0, 200}, {8193, 0, 120}, {8192, 0, 120}, {8191, 10, 60}, {4097, 0, 160}, {4096, 0, 160},
		{1025, 0, 400}, {64, 0, 600}, {3, 0, 200}, {1, 0, 100},
	} {
		if onClickHouse(t) && size.rows != 1025 && size.rows != 3 {
			continue // the sizes are about the embedded engine's blocks
		}
		style := idStyles[i%len(idStyles)]
		eachSeed(t, fmt.Sprint(size.rows, "_", style), i, func(w *twins) {
			w.loadBoth(w.Table(model.IDs(style, 0, size.rows), size.tags), wire.LoadRequest{})
			w.agree(size.questions)
		})
	}
}

// Later loads come shuffled, with some of the users and some new ones, whose IDs may be of another style.
func TestManyLoadsAgreeWithModel(t *testing.T) {
	t.Parallel()
	for i, size := range []struct{ rows, tags, questions int }{{60_000, 3, 10}, {9000, 12, 20}, {500, 20, 40}, {40, 20, 40}} {
		if onClickHouse(t) && size.rows != 40 {
			continue
		}
		eachSeed(t, fmt.Sprint(size.rows), i, func(w *twins) {
			ids := model.IDs(idStyles[i], 0, size.rows)
			w.loadBoth(w.Table(ids, size.tags), wire.LoadRequest{})
			for step, request := range []wire.LoadRequest{{}, {Merge: true}, {Merge: true}, {Replace: true}, {Merge: true}} {
				style := model.OneOf(w.Generator, idStyles[i], idStyles[i], model.DenseIDs, model.TextIDs)
				ids = append(ids, model.IDs(style, len(ids), 1+w.IntN(size.rows/4))...)
				w.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
				w.loadBoth(w.Table(ids[:1+w.IntN(len(ids))], size.tags), request)
				if step == 2 {
					name := w.model.Tags[0].Name
					w.store.Drop(name)
					call(w.server, wire.Drop, wire.DropRequest{Tags: []string{name}})
					w.stop()
					w.server = start(w.t, w.dir, w.now)
				}
				w.agree(size.questions)
			}
		})
	}
}
