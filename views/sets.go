package views

import (
	"context"
	mathbits "math/bits"
	"sync"

	"profiled/column"
	"profiled/events"
	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/bits"
	"profiled/internal/parallel"
	"profiled/scan"
)

// Users answers what PrepareUsers has checked with the users themselves. It needs a guard.
func (q *Query) Users(ctx context.Context, data Data) (*scan.Set, error) {
	admit.MustCharge(ctx, data.Users/8) // the result stays
	defer admit.Mark(ctx)()
	field := q.Results[0].(*expr.Field)
	r, users := &run{Query: q, Data: data, ctx: ctx}, make([]bits.Block, bits.Blocks(data.Users))
	if err := r.findGroups(); err != nil {
		return nil, err
	}
	s := &sheet{rows: 1, cells: map[string]*column.Cells{}}
	if err := r.countSets(s, []*expr.Field{field}, []uint32{0}, users); err != nil {
		return nil, err
	} else if len(s.cells[field.Of.Name].Keys) == 0 {
		return nil, ErrTooNew
	}
	return scan.SetOfWords(users), nil
}

// countSets works out set expressions a group at a time: each metric's users are marked in a bitmap, which the
// expressions then combine word by word. If keep is not nil it gets the one group's first set.
func (r *run) countSets(s *sheet, fields []*expr.Field, places []uint32, keep []bits.Block) error {
	if len(fields) == 0 {
		return nil
	}
	admit.MustCharge(r.ctx, len(fields)*(32*s.rows+parallel.Workers()*r.Data.Users/8))
	c := &setCounter{run: r, keep: keep}
	for _, field := range fields {
		set := field.Derived.(*SetExpr)
		c.sets, c.metrics, c.counts = append(c.sets, set), set.Metrics(c.metrics), append(c.counts, make([]int64, s.rows))
	}
	if err := c.locate(places, s.rows); err != nil {
		return err
	}
	spaces := make([]*setSpace, parallel.Workers())
	const together = 64
	per := max(min(s.rows/(4*len(spaces)), together), 1)
	err := parallel.Each(r.ctx, (s.rows+per-1)/per, func(worker, i int) error {
		if spaces[worker] == nil {
			spaces[worker] = setSpaces.Get().(*setSpace)
			spaces[worker].fit(len(c.metrics), r.Data.Users)
		}
		for place := i * per; place < min((i+1)*per, s.rows); place++ {
			c.count(spaces[worker], place)
		}
		return nil
	})
	for _, space := range spaces {
		if space != nil && err == nil { // after an error it may not be clean
			setSpaces.Put(space)
		}
	}
	for i, field := range fields {
		s.cells[field.Of.Name] = r.withoutUnknown(&column.Cells{Type: field.Type(), Keys: c.counts[i]}, c.sets[i].Metrics(nil), places)
	}
	return err
}

type setCounter struct {
	*run
	sets    []*SetExpr
	metrics []*Metric
	inputs  []setInput
	counts  [][]int64
	keep    []bits.Block
}

// setSpace is one worker's bitmaps, which are empty between groups.
type setSpace struct {
	marks   [][]bits.Block
	touched []uint32
	ints    bits.Ints
	// operands has the words of each metric that are being combined, and spare is for what comes of them.
	operands [][]uint64
	gathered []bits.Block
	spare    []*bits.Block
}

var setSpaces = sync.Pool{New: func() any { return new(setSpace) }}

func (s *setSpace) fit(metrics, users int) {
	s.marks, s.operands, s.gathered = bits.Resize(s.marks, metrics), bits.Resize(s.operands, metrics), bits.Resize(s.gathered, metrics)
	for i := range s.marks {
		s.marks[i] = bits.Resize(s.marks[i], bits.Blocks(users))
	}
}

func (c *setCounter) count(s *setSpace, place int) {
	size := 0
	for _, in := range c.inputs {
		for _, part := range in.stretches[in.starts[place]:in.starts[place+1]] {
			size += int(part.to - part.from)
		}
	}
	few := size < c.Data.Users/512 && c.keep == nil // then only the words that were touched are looked at
	s.touched = s.touched[:0]
	for m, in := range c.inputs {
		marks := bits.Cast[uint64](s.marks[m])
		for _, part := range in.stretches[in.starts[place]:in.starts[place+1]] {
			for from := int(part.from); from < int(part.to); from += len(s.ints) {
				users := s.ints[:min(int(part.to)-from, len(s.ints))]
				if sorted := in.sorted[part.task]; sorted == nil {
					in.packed[part.task].Unpack(users, from)
				} else {
					for i, user := range sorted[from:][:len(users)] {
						users[i] = int64(user)
					}
				}
				events.Mark(marks, users)
				for i := 0; few && i < len(users); i++ {
					s.touched = append(s.touched, uint32(users[i]>>6))
				}
			}
		}
	}
	if few {
		c.combineTouched(s, place)
		return
	}
	for block := range s.marks[0] {
		for m := range s.marks {
			s.operands[m] = s.marks[m][block][:]
		}
		allowed := bits.Full
		if c.Allowed != nil {
			allowed = c.Allowed.Block(block).Block
		}
		for i, set := range c.sets {
			result := (*bits.Block)(c.combine(s, set, 0))
			if c.counts[i][place] += int64(bits.AndCount(result, allowed)); c.keep != nil {
				bits.And(&c.keep[block], result, allowed)
			}
		}
		for m := range s.marks {
			s.marks[m][block] = bits.Block{}
		}
	}
}

// combineTouched takes each touched word out of the bitmaps, so that one listed twice counts once.
func (c *setCounter) combineTouched(s *setSpace, place int) {
	for rest := s.touched; len(rest) > 0; rest = rest[min(len(rest), bits.BlockWords):] {
		words := rest[:min(len(rest), bits.BlockWords)]
		for m := range s.marks {
			marks := bits.Cast[uint64](s.marks[m])
			s.operands[m] = s.gathered[m][:len(words)]
			for i, word := range words {
				s.operands[m][i], marks[word] = marks[word], 0
			}
		}
		for i, set := range c.sets {
			for j, word := range c.combine(s, set, 0) {
				if c.Allowed != nil {
					word &= c.Allowed.Block(int(words[j] / bits.BlockWords)).Block[words[j]%bits.BlockWords]
				}
				c.counts[i][place] += int64(mathbits.OnesCount64(word))
			}
		}
	}
}

// combine works out a set for the operands' words, in spare space from depth on.
func (c *setCounter) combine(s *setSpace, set *SetExpr, depth int) []uint64 {
	for m, metric := range c.metrics {
		if metric == set.Metric {
			return s.operands[m]
		}
	}
	for len(s.spare) <= depth {
		s.spare = append(s.spare, new(bits.Block))
	}
	a, b := c.combine(s, set.Left, depth), c.combine(s, set.Right, depth+1)
	out := s.spare[depth][:len(a)]
	if len(a) == bits.BlockWords && set.Op == expr.OpAnd {
		bits.And(s.spare[depth], (*bits.Block)(a), (*bits.Block)(b))
		return out
	}
	// Each operator keeps some of: the users in both, in only the left, and in only the right.
	both, left, right := -bits.Bit(set.Op == expr.OpAnd || set.Op == expr.OpOr), -bits.Bit(set.Op != expr.OpAnd), -bits.Bit(set.Op == expr.OpOr || set.Op == expr.OpXor)
	for i := range out {
		out[i] = a[i]&b[i]&both | a[i]&^b[i]&left | b[i]&^a[i]&right
	}
	return out
}
