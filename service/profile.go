package service

import (
	"context"
	"math"
	"math/big"
	"slices"

	"profiled/column"
	"profiled/engine"
	"profiled/internal/fault"
	"profiled/wire"
)

const defaultTop = 20

// Profile answers wire.Profile.
func (s *Service) Profile(ctx context.Context, request wire.ProfileRequest) (*wire.ProfileReply, error) {
	top := defaultTop
	if request.Top != nil {
		if top = *request.Top; top < 0 {
			return nil, fault.Invalid.Errorf("top must be 0, for all values, or more")
		}
	}
	c, err := s.open(ctx, request.Crowd)
	if err != nil {
		return nil, err
	}
	defer c.Release()
	all := len(request.Tags) == 0
	if all {
		request.Tags = []string{"*"}
	}
	tags, err := c.fields(request.Tags)
	if err != nil {
		return nil, err
	}
	tags = slices.DeleteFunc(tags, func(tag column.Field) bool { return all && fault.KindOf(c.permitListing(ctx, tag)) == fault.Forbidden })
	p, err := c.profile(ctx, tags, top)
	return &p.ProfileReply, err
}

// profile is a reply, and what it was made from.
type profile struct {
	wire.ProfileReply
	breakdowns    []engine.Breakdown
	distributions []engine.Distribution
}

func (c *crowd) profile(ctx context.Context, tags []column.Field, top int) (p profile, err error) {
	clock := c.service.clock()
	for _, tag := range tags {
		breakdown := engine.Breakdown{Tag: tag.Name, Top: top}
		if kind := tag.Type.Kind; top > 0 && (kind.Number() || kind.Time()) {
			spread, err := c.Spread(tag.Name)
			if err != nil {
				return p, err
			}
			if spread.Distinct > max(top, defaultTop) {
				breakdown.Edges = bucketEdges(tag.Type, spread, clock)
			}
		}
		if p.breakdowns = append(p.breakdowns, breakdown); breakdown.Edges == nil {
			if err := c.permitListing(ctx, tag); err != nil {
				return p, err
			}
		}
	}
	var count int
	if count, p.distributions, err = c.Profile(ctx, c.cond, p.breakdowns); err != nil {
		return p, err
	}
	c.warn(c.service.warnOfAge(c, tags)...)
	p.Tags = make([]wire.TagProfile, len(tags))
	for i, tag := range tags {
		if c.permitListing(ctx, tag) != nil { // the least and the greatest are somebody's, and a crowd may be one user
			p.distributions[i].Stats = nil
		}
		p.Tags[i] = tagProfile(tag, count, p.breakdowns[i].Edges, &p.distributions[i], clock)
	}
	p.CountReply, err = c.reply(ctx, count)
	return p, err
}

func tagProfile(tag column.Field, crowd int, edges []column.Value, d *engine.Distribution, clock *column.Clock) wire.TagProfile {
	t := tag.Type
	p := wire.TagProfile{
		Tag: tag.Name, Type: t.Kind.String(), Missing: crowd - d.Users.Crowd,
		Values: make([]wire.ValueShare, len(d.Values)), Others: d.Distinct - len(d.Values),
	}
	for i, v := range d.Values {
		p.Values[i] = wire.ValueShare{Value: t.AppendJSON(nil, v.Value, clock), Share: shareOf(v.Counts, d.Users)}
	}
	for i, counts := range d.Buckets {
		bucket := wire.BucketShare{Share: shareOf(counts, d.Users)}
		if i > 0 {
			bucket.From = t.AppendJSON(nil, edges[i-1], clock)
		}
		if i < len(edges) {
			bucket.To = t.AppendJSON(nil, edges[i], clock)
		}
		p.Buckets = append(p.Buckets, bucket)
	}
	if stats := d.Stats; stats != nil {
		p.Min, p.Max = t.AppendJSON(nil, stats.Min, clock), t.AppendJSON(nil, stats.Max, clock)
		p.Mean, p.Sum = meanAndSum(t, stats, clock)
	}
	return p
}

func shareOf(value, tagged engine.Counts) wire.Share {
	if value.Crowd == 0 {
		return wire.Share{}
	}
	share := float64(value.Crowd) / float64(tagged.Crowd)
	return wire.Share{Count: value.Crowd, Share: share, TGI: 100 * (share / (float64(value.Population) / float64(tagged.Population)))}
}

func floatJSON(f float64) wire.Value {
	if math.IsNaN(f) {
		return nil
	}
	return column.Type{Kind: column.Float}.AppendJSON(nil, column.Value{Key: column.FloatKey(f)}, nil)
}

func meanAndSum(t column.Type, stats *engine.Stats, clock *column.Clock) (mean, sum wire.Value) {
	n := big.NewInt(int64(stats.N))
	switch {
	case t.Kind == column.Float:
		return floatJSON(stats.FloatSum / float64(stats.N)), floatJSON(stats.FloatSum)
	case t.Kind.Time():
		return t.AppendJSON(nil, column.Value{Key: n.Div(stats.Sum, n).Int64()}, clock), nil
	}
	total := new(big.Rat).SetFrac(stats.Sum, column.BigPow10(t.Scale))
	sum = wire.Value(total.FloatString(t.Scale))
	average, _ := total.Quo(total, new(big.Rat).SetInt(n)).Float64()
	return floatJSON(average), sum
}
