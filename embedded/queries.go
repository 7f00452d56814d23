package embedded

import (
	"context"
	mathbits "math/bits"

	"profiled/column"
	"profiled/expr"
	"profiled/internal/bits"
	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/scan"
)

// plan prepares a condition over some of the population.
func (s *snapshot) plan(ctx context.Context, among *scan.Set, cond expr.Cond) (*scan.Query, error) {
	field := func(field *expr.Field) (scan.Field, error) {
		if perUser, ok := field.Derived.(*expr.PerUser); ok {
			return s.perUserField(ctx, perUser)
		}
		return s.field(field.Of.Name)
	}
	return scan.Plan(ctx, scan.Table{Rows: among, Field: field, Given: s.given, Zone: s.engine.zone}, cond)
}

// given answers the conditions that are about users rather than their tags.
func (s *snapshot) given(ctx context.Context, cond expr.Cond) (given scan.Given, err error) {
	switch cond := cond.(type) {
	case *expr.Member:
		file, ok := s.pin.Sets[cond.Set]
		if !ok {
			return given, fault.Conflict.Errorf("an audience's members are not in the store; if it was just changed, ask again")
		}
		users, err := s.users(file)
		if err != nil {
			return given, err
		}
		return scan.Given{Set: users.set()}, nil
	case *expr.Elsewhere:
		other, err := s.engine.view(s.state, cond.Generation)
		if err == nil && cond.Anyone {
			given.Set, err = other.set(ctx, s.population, cond.Cond)
		} else if err == nil {
			given.Set, err = other.set(ctx, other.population, cond.Cond)
		}
		return given, err
	case *expr.Arm:
		return s.arm(cond)
	default:
		given.Set, err = s.behaviour(ctx, cond)
		return given, err
	}
}

func (s *snapshot) arm(arm *expr.Arm) (scan.Given, error) {
	dictionary, err := s.dictionary()
	hash := byHash(dictionary, arm.DrawSeed())
	return scan.Given{Share: float64(arm.To-arm.From) / expr.ArmSlots, Filter: func(block int, rows []uint16) []uint16 {
		b := batchers.Get().(*batcher)
		defer batchers.Put(b)
		b.keys = bits.Resize(b.keys, len(rows))
		hash(b, block, rows, b.keys)
		n := 0
		for i, key := range b.keys {
			slot, _ := mathbits.Mul64(key, expr.ArmSlots)
			rows[n] = rows[i]
			n += int(bits.Bit(slot-uint64(arm.From) < uint64(arm.To-arm.From)))
		}
		return rows[:n]
	}}, err
}

func (s *snapshot) set(ctx context.Context, among *scan.Set, cond expr.Cond) (*scan.Set, error) {
	query, err := s.plan(ctx, among, cond)
	if err != nil {
		return nil, err
	}
	return query.Set(ctx)
}

func (s *snapshot) Count(ctx context.Context, cond expr.Cond) (int, error) {
	query, err := s.plan(ctx, s.population, cond)
	if err != nil {
		return 0, err
	}
	return query.Count(ctx)
}

func (s *snapshot) Explain(ctx context.Context, cond expr.Cond) (string, error) {
	query, err := s.plan(ctx, s.population, cond)
	if err != nil {
		return "", err
	}
	return query.Describe(), nil
}

func (s *snapshot) Test(ctx context.Context, conds []expr.Cond, ids []string) (in [][]bool, err error) {
	dictionary, err := s.dictionary()
	if err != nil {
		return nil, err
	}
	err = parallel.Guard(func() error {
		ordinals := make([]uint32, len(ids))
		for i, id := range ids {
			var found bool
			if ordinals[i], found = dictionary.Find(id); !found {
				ordinals[i] = column.Nowhere
			}
		}
		for _, cond := range conds {
			query, err := s.plan(ctx, s.population, cond)
			if err != nil {
				return err
			}
			in = append(in, query.Test(ordinals))
		}
		return nil
	})
	return in, err
}

func (s *snapshot) Absent(ctx context.Context, mentions []expr.Mention) (absent []expr.Mention, err error) {
	searches := 32 // each reads a bin in every block, which a long list must not do for every value
	err = parallel.Guard(func() (err error) {
		var field scan.Field
		for i, m := range mentions {
			if i == 0 || m.Field != mentions[i-1].Field {
				if field, err = s.field(m.Field.Name); err != nil {
					return err
				}
			}
			// Among few users, a value that the index has may be only that of someone erased or updated.
			found, rows := field.Has(m.Range)
			if doubtful := rows < 0 || rows <= s.stored.erased.Count() || len(field) > 1 && rows < 100; found && doubtful && searches > 0 {
				searches--
				n, err := s.Count(ctx, &expr.In{Operand: &expr.Field{Of: m.Field}, Ranges: expr.Ranges{m.Range}})
				if found = n > 0; err != nil {
					return err
				}
			}
			if !found {
				absent = append(absent, m)
			}
		}
		return nil
	})
	return absent, err
}

func (s *snapshot) User(id string, tags []column.Field, found func(*column.Batch)) error {
	source, err := s.newBatchSource(tags)
	if err != nil {
		return err
	}
	return parallel.Guard(func() error {
		if ordinal, ok := source.dictionary.Find(id); ok && s.population.Has(ordinal) {
			b := batchers.Get().(*batcher)
			defer batchers.Put(b)
			found(b.ofBlock(source, int(ordinal/bits.BlockRows), []uint16{uint16(ordinal)}))
		}
		return nil
	})
}
