package embedded

import (
	"context"
	"slices"

	"profiled/abswitch"
	"profiled/column"
	"profiled/events"
	"profiled/expr"
	"profiled/internal/bits"
	"profiled/internal/fault"
	"profiled/scan"
)

// ranked is some users, numbered from 0.
type ranked struct {
	users   []bits.Block
	ranks   *bits.Ranks
	members []uint32
}

func rankedOf(users []bits.Block) *ranked {
	ranks := bits.RanksOf(bits.Cast[uint64](users))
	return &ranked{users, ranks, ranks.Members()}
}

type rankedKey struct {
	file  string
	users int
}

// candidates are users among whom is everyone with a matching event. Where a total is cheap to keep and each user has
// several events to read, all the log's users will do, which spares a pass.
func (s *snapshot) candidates(ctx context.Context, of *expr.PerUser, source *events.Source) (*ranked, error) {
	log, _ := s.log(of.Log)
	if (of.Fn == "count" || of.Fn == "sum") && log.Users != "" && !slices.ContainsFunc(log.parts, func(p *part) bool { return p.memory != nil }) {
		stored, err := s.users(log.Users)
		if err != nil {
			return nil, err
		}
		if uint64(len(events.Tasks(source.Tables)))*bits.BlockRows > 2*stored.GetCardinality() {
			return abswitch.Derive(s.pin, rankedKey{log.Users, bits.Blocks(source.Users)}, func() (*ranked, error) {
				users := make([]bits.Block, bits.Blocks(source.Users))
				stored.WriteDenseTo(bits.Cast[uint64](users))
				return rankedOf(users), nil
			})
		}
	}
	users, err := source.Did(ctx, of.Where)
	return rankedOf(users), err
}

// perUser is an aggregate of at least each user with a matching event.
type perUser struct {
	*ranked
	values *column.Cells
	// zero says that all others have 0, rather than no value.
	zero bool
}

func (s *snapshot) perUser(ctx context.Context, of *expr.PerUser) (*perUser, error) {
	return expr.Once(&of.Memo, func() (*perUser, error) {
		source, err := s.source(of.Log, of.Where)
		if err != nil {
			return nil, err
		}
		p := &perUser{zero: of.Fn == "count" || of.Fn == "sum" || of.Fn == "uniq"}
		if p.ranked, err = s.candidates(ctx, of, source); err != nil {
			return nil, err
		}
		if p.values, err = source.PerUser(ctx, of.Aggregate, p.ranks); err != nil {
			return nil, err
		} else if err := p.values.Convert(of.T, nil); err != nil || p.values.Type != of.T {
			return nil, fault.Invalid.Errorf("%s%s is beyond 64 bits for some user", of.Fn, of.Text)
		}
		return p, nil
	})
}

func (p *perUser) zeroValue() column.Value {
	zero, _ := p.values.Type.Parse("0", nil)
	return zero
}

func (s *snapshot) testPerUser(ctx context.Context, test *expr.In) (*scan.Set, error) {
	p, err := s.perUser(ctx, test.Operand.(*expr.Field).Derived.(*expr.PerUser))
	if err != nil {
		return nil, err
	}
	words, members := make([]bits.Block, len(p.users)), p.members
	marks := bits.Cast[uint64](words)
	if p.zero && test.Ranges.Contain(p.zeroValue()) {
		for i := range words {
			bits.AndNot(&words[i], bits.Full, &p.users[i])
		}
	}
	if len(test.Ranges) == 1 && len(p.values.Rows) == 0 && !p.values.Type.Labelled() {
		low, high := test.Ranges[0].Keys()
		for i := 0; low <= high && i < len(p.values.Keys); i++ {
			marks[members[i]/64] |= bits.Bit(uint64(p.values.Keys[i]-low) <= uint64(high-low)) << (members[i] % 64)
		}
		return scan.SetOfWords(words), nil
	}
	for i := range p.values.Keys {
		user := members[p.values.Row(i)]
		marks[user/64] |= bits.Bit(test.Ranges.Contain(p.values.Value(i))) << (user % 64)
	}
	return scan.SetOfWords(words), nil
}

// perUserField is an aggregate as a column by ordinal, for arithmetic.
func (s *snapshot) perUserField(ctx context.Context, of *expr.PerUser) (scan.Field, error) {
	p, err := s.perUser(ctx, of)
	if err != nil {
		return nil, err
	}
	values, ranks, cells := &column.Cells{Type: p.values.Type}, make([]uint32, len(p.users)*bits.BlockRows), new(column.Cells)
	values.Append(p.values, 0)
	other := column.Nowhere
	if p.zero {
		other = uint32(p.ranks.N)
		values.Add(p.ranks.N, p.zeroValue())
	}
	for user := range ranks {
		if ranks[user] = p.ranks.Of(int64(user)); ranks[user] == column.Nowhere {
			ranks[user] = other
		}
	}
	cells.Pick(values, ranks)
	c, err := column.InMemory(cells)
	return scan.Field{{Column: c}}, err
}
