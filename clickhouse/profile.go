package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	mathbits "math/bits"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/admit"
)

// part is one tag of a profile. Tags with few groups are tallied together in one pass. Lists, and tags with many values
// of which only the commonest are wanted, take a pass each.
type part struct {
	engine.Breakdown
	*engine.Distribution
	t column.Type
	// everyone is the population's tally, or nil if that would be too long. Then listed has it for the values to list.
	everyone, listed, crowd tally
}

func (p *part) together() bool { return !p.t.List && p.everyone != nil }

// summarised says that the tally does not give the tag's Stats, or its Users.
func (p *part) summarised() bool {
	return hasStats(p.t) && (p.t.List || len(p.Edges) > 0) || !p.t.List && p.everyone == nil
}

const (
	// queriesTogether is how many of a profile's queries run at once, and tagsTogether how many tags one has.
	queriesTogether = 4
	tagsTogether    = 32
)

func (s *snapshot) Profile(ctx context.Context, cond expr.Cond, requests []engine.Breakdown) (size int, out []engine.Distribution, err error) {
	out = make([]engine.Distribution, len(requests))
	parts, err := s.partsOf(ctx, requests, out)
	if err != nil {
		return 0, nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(queriesTogether)
	for i := 0; i == 0 || i < len(parts); i += tagsTogether {
		some := parts[i:min(i+tagsTogether, len(parts))]
		group.Go(func() error {
			n, err := s.tallyTogether(ctx, cond, some)
			if i == 0 {
				size = n
			}
			return err
		})
		group.Go(func() error { return s.summarise(ctx, cond, some) })
	}
	for _, p := range parts {
		if !p.together() {
			group.Go(func() error { return s.tallyAlone(ctx, cond, p) })
		}
	}
	if err := group.Wait(); err != nil {
		return 0, nil, err
	}
	for _, p := range parts {
		p.distribute()
	}
	return size, out, nil
}

// partsOf finds what is known of the population.
func (s *snapshot) partsOf(ctx context.Context, requests []engine.Breakdown, out []engine.Distribution) (parts []*part, err error) {
	tags, err := s.Tags()
	if err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(queriesTogether)
	for i, request := range requests {
		tag := tags[slices.IndexFunc(tags, func(tag engine.Tag) bool { return tag.Name == request.Tag })]
		p := &part{Breakdown: request, Distribution: &out[i], t: tag.Type}
		p.Users.Population, parts = tag.Users, append(parts, p)
		group.Go(func() (err error) {
			if len(p.Edges) > 0 {
				p.everyone, err = s.bucketBaseline(ctx, p.Tag, p.Edges)
			} else {
				p.everyone, err = s.baseline(ctx, p.Tag)
			}
			return err
		})
	}
	return parts, group.Wait()
}

// tallyTogether counts a crowd, tallies the parts that it can, and counts those who have each list.
func (s *snapshot) tallyTogether(ctx context.Context, cond expr.Cond, parts []*part) (int, error) {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return !p.together() && !p.t.List })
	if len(parts) == 0 {
		return s.Count(ctx, cond)
	}
	sc, size := s.countingScope(ctx, cond)
	var keys, names, values []string
	var types []column.Type
	var users [][]*part // of each key
	for _, p := range parts {
		key, t := present(p.t, sc.tag(p.Tag)), integer
		if !p.t.List {
			key, t = sc.groupKey(p.Breakdown, false)
		}
		if !slices.Contains(keys, key) {
			name := fmt.Sprint("k", len(keys))
			keys, names, values, types, users = append(keys, key), append(names, name), append(values, key+" AS "+name), append(types, t), append(users, nil)
		}
		users[slices.Index(keys, key)] = append(users[slices.Index(keys, key)], p)
	}
	query, err := sc.selecting(fmt.Sprintf("%s, grouping(%s), count()", strings.Join(values, ", "), strings.Join(names, ", ")), cond,
		"GROUP BY GROUPING SETS (("+strings.Join(names, "), (")+"))")
	if err != nil {
		return 0, err
	}
	err = s.engine.query(ctx, query, append(types, integer, integer), func(b block) error {
		for row := range b.rows {
			// grouping has a bit for each key, the first the highest, which is 0 for the one that the row is about.
			k, n := len(keys)-1-mathbits.TrailingZeros64(^uint64(b.columns[len(keys)].Keys[row])), int(b.columns[len(keys)+1].Keys[row])
			if k == 0 {
				size += n
			}
			if from, to := b.columns[k].Span(row); from < to {
				for _, p := range users[k] {
					p.note(valueUsers{valueAt(&b.columns[k], row), n})
				}
			}
		}
		return nil
	})
	for _, p := range parts {
		if p.together() {
			err = cmp.Or(err, admit.Charge(ctx, bytesPerGroup*min(len(p.crowd), cmp.Or(p.Top, len(p.crowd)))))
		}
	}
	return size, err
}

// note takes a group of tallyTogether.
func (p *part) note(group valueUsers) {
	if !p.t.List {
		p.crowd = append(p.crowd, group)
	} else if group.value.Key != 0 {
		p.Users.Crowd = group.users
	}
}

func (s *snapshot) tallyAlone(ctx context.Context, cond expr.Cond, p *part) (err error) {
	g := grouping{Breakdown: p.Breakdown}
	if len(p.Edges) > 0 {
		g.Top, g.Only = 0, nil
	}
	if p.crowd, p.Distinct, err = s.tally(ctx, cond, g); err != nil || p.everyone != nil || len(p.crowd)+len(p.Only) == 0 {
		return err
	}
	if g.Top, g.byValue = 0, true; g.Only == nil && len(p.crowd) <= idsTogether {
		for _, group := range p.crowd {
			g.Only = append(g.Only, group.value)
		}
	}
	p.listed, _, err = s.tally(ctx, expr.Const(true), g)
	return err
}

// distribute fills in the distribution from the tallies.
func (p *part) distribute() {
	everyone := p.everyone
	if everyone == nil {
		everyone = p.listed
	}
	counts := func(v column.Value) engine.Counts {
		return engine.Counts{Crowd: p.crowd.countOf(v), Population: everyone.countOf(v)}
	}
	if p.crowd.sort(); p.together() {
		if p.Distinct, p.Users.Crowd = len(p.crowd), p.crowd.total(); hasStats(p.t) && !p.summarised() {
			p.Stats = p.crowd.stats(p.t)
		}
	}
	if len(p.Edges) > 0 {
		for i := range int64(len(p.Edges) + 1) {
			p.Distinct, p.Buckets = 0, append(p.Buckets, counts(column.Value{Key: i}))
		}
		return
	}
	listed := p.Only
	if listed == nil {
		commonest := slices.SortedStableFunc(slices.Values(p.crowd), func(a, b valueUsers) int { return cmp.Compare(b.users, a.users) })
		for _, group := range commonest[:min(cmp.Or(p.Top, len(commonest)), len(commonest))] {
			listed = append(listed, group.value)
		}
	}
	for _, v := range listed {
		p.Values = append(p.Values, engine.ValueCounts{Value: v, Counts: counts(v)})
	}
}
