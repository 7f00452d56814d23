package systemtest

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"sort"
	"time"

	"profiled/internal/model"
	"profiled/wire"
)

func (w *twins) someTags(most int) (tags []*model.Tag, names []string) {
	for _, i := range w.Perm(len(w.model.Tags))[:min(most, len(w.model.Tags))] {
		tags, names = append(tags, w.model.Tags[i]), append(names, w.model.Tags[i].Name)
	}
	return tags, names
}

func (w *twins) checkProfile(crowd wire.Crowd, rows []int) {
	tags, names := w.someTags(2)
	request := wire.ProfileRequest{Crowd: crowd, Tags: names, Top: model.OneOf(w.Generator, nil, nil, new(0), new(3), new(100))}
	reply := call(w.server, wire.Profile, request)
	if reply.Count != len(rows) || len(reply.Tags) != len(tags) {
		w.t.Fatalf("%s: the profile has %d users and %d tags, want %d and %d", crowd.Expr, reply.Count, len(reply.Tags), len(rows), len(tags))
	}
	for i, tag := range tags {
		p := profileCheck{twins: w, tag: tag, got: reply.Tags[i], expr: crowd.Expr, top: *cmp.Or(request.Top, new(20))}
		for _, row := range rows {
			p.crowd = append(p.crowd, tag.Cells[row])
		}
		if p.equal("missing", p.got.Missing, len(rows)-tagged(p.crowd)); len(p.got.Buckets) > 0 {
			p.buckets()
		} else {
			p.values()
		}
		p.statistics()
	}
}

// profileCheck compares one tag's profile with the model's cells.
type profileCheck struct {
	*twins
	tag   *model.Tag
	crowd [][]model.Value
	got   wire.TagProfile
	expr  string
	top   int
}

func (p *profileCheck) expect(ok bool, what string, got, want any) {
	if !ok {
		p.t.Fatalf("%s: profile of %s, top %d: %s is %v, want %v", p.expr, p.tag.Name, p.top, what, got, want)
	}
}

func (p *profileCheck) equal(what string, got, want int) { p.expect(got == want, what, got, want) }

func (p *profileCheck) near(what string, got, want, scale float64) {
	p.expect(got == want || math.Abs(got-want) <= 1e-9*scale, what, got, want)
}

func (p *profileCheck) value(what string, raw wire.Value, want model.Value) {
	p.expect(same(valueOf(p.t, p.tag.Kind, raw), want), what, string(raw), want)
}

func tagged(cells [][]model.Value) (users int) {
	for _, cell := range cells {
		users += min(len(cell), 1)
	}
	return users
}

// usersBy counts each user once in every group that any of their values is in.
func usersBy[Group comparable](cells [][]model.Value, groupOf func(model.Value) Group) map[Group]int {
	users := map[Group]int{}
	for _, cell := range cells {
		var seen []Group
		for _, value := range cell {
			if group := groupOf(value); !slices.Contains(seen, group) {
				seen = append(seen, group)
				users[group]++
			}
		}
	}
	return users
}

// shares returns what checks a group's figures against its users in the crowd and in the population.
func (p *profileCheck) shares() func(got wire.Share, crowd, population int) {
	crowdUsers, allUsers := float64(max(tagged(p.crowd), 1)), float64(tagged(p.tag.Cells))
	return func(got wire.Share, crowd, population int) {
		share := float64(crowd) / crowdUsers
		p.equal("a count", got.Count, crowd)
		p.near("a share", got.Share, share, 1)
		p.near("a TGI", got.TGI, 100*share/(float64(max(population, 1))/allUsers), got.TGI)
	}
}

func (p *profileCheck) values() {
	values := map[string]model.Value{}
	crowd := usersBy(p.crowd, func(v model.Value) string { text := model.Text(v); values[text] = v; return text })
	everyone, checkShare := usersBy(p.tag.Cells, model.Text), p.shares()
	var texts []string
	for text := range crowd {
		texts = append(texts, text)
	}
	slices.SortFunc(texts, func(a, b string) int { return cmp.Or(crowd[b]-crowd[a], model.Compare(values[a], values[b])) })
	if p.top > 0 {
		texts = texts[:min(p.top, len(texts))]
	}
	p.equal("the number of values", len(p.got.Values), len(texts))
	p.equal("others", p.got.Others, len(crowd)-len(texts))
	for i, text := range texts {
		p.value("a value", p.got.Values[i].Value, values[text])
		checkShare(p.got.Values[i].Share, crowd[text], everyone[text])
	}
}

// buckets takes the edges as they come, and checks that they part all values and what falls between them.
func (p *profileCheck) buckets() {
	p.expect(p.top > 0 && len(p.got.Buckets) <= 25, "the number of buckets", len(p.got.Buckets), "a few, unless top is 0")
	var edges []model.Value
	var last model.Value
	for _, bucket := range p.got.Buckets {
		p.value("a bucket's start", bucket.From, last)
		edge := valueOf(p.t, p.tag.Kind, bucket.To)
		p.expect(last == nil || edge == nil || model.Compare(last, edge) < 0, "a bucket's end", edge, "more than its start")
		edges, last = append(edges, edge), edge
	}
	p.expect(last == nil, "the last bucket's end", last, nil)
	bucketOf := func(v model.Value) int {
		return sort.Search(len(edges)-1, func(i int) bool { return model.Compare(v, edges[i]) < 0 })
	}
	crowd, everyone, checkShare := usersBy(p.crowd, bucketOf), usersBy(p.tag.Cells, bucketOf), p.shares()
	for i, bucket := range p.got.Buckets {
		checkShare(bucket.Share, crowd[i], everyone[i])
	}
}

// statistics counts a value that a list repeats once.
func (p *profileCheck) statistics() {
	var values []model.Value
	for _, cell := range p.crowd {
		values = append(values, slices.CompactFunc(slices.SortedFunc(slices.Values(cell), model.Compare), same)...)
	}
	if len(values) == 0 || p.tag.Kind == model.String || p.tag.Kind == model.Bool {
		p.value("min", p.got.Min, nil)
		return
	}
	p.value("min", p.got.Min, slices.MinFunc(values, model.Compare))
	p.value("max", p.got.Max, slices.MaxFunc(values, model.Compare))
	sum, floatSum, magnitude, n := new(big.Rat), 0.0, 0.0, float64(len(values))
	for _, v := range values {
		if f, ok := v.(float64); ok {
			floatSum, magnitude = floatSum+f, magnitude+math.Abs(f)
		} else {
			sum.Add(sum, exactOf(v))
		}
	}
	number := func(raw wire.Value) float64 { return valueOf(p.t, model.Float, raw).(float64) }
	mean := new(big.Rat).Quo(sum, model.Number(int64(len(values))))
	switch values[0].(type) {
	case *big.Rat:
		p.value("sum", p.got.Sum, sum)
		p.near("mean", number(p.got.Mean), model.Approximate(mean), 0)
	case float64:
		if !math.IsInf(magnitude, 0) { // beyond that, the sum depends on the order
			p.near("sum", number(p.got.Sum), floatSum, magnitude)
			p.near("mean", number(p.got.Mean), floatSum/n, magnitude/n)
		}
	default:
		got := exactOf(valueOf(p.t, p.tag.Kind, p.got.Mean))
		p.expect(got.Num().Cmp(new(big.Int).Div(mean.Num(), mean.Denom())) == 0, "mean", got, mean)
	}
}

func exactOf(v model.Value) *big.Rat {
	switch v := v.(type) {
	case model.Day:
		return model.Number(int64(v))
	case time.Time:
		return model.Number(v.UnixMicro())
	}
	return v.(*big.Rat)
}
