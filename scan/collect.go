package scan

import (
	"context"
	"time"

	"profiled/column"
	"profiled/expr"
	"profiled/internal/bits"
	"profiled/internal/parallel"
)

// Borrow lends scratch space to one of parallel.Each's workers, for Select and Collect, until Return.
func Borrow(number int) *Worker {
	w := workers.Get().(*Worker)
	w.Number = number
	return w
}

// Return ends a Borrow.
func (w *Worker) Return() { workers.Put(w) }

// Select returns those of some rows of a block that match, in out if it must. It needs a guard.
func (q *Query) Select(w *Worker, block int, among Rows, out *bits.Block) Rows {
	if w.Block = block; among.N == 0 {
		return among
	}
	return matching(q.root, w, among, out)
}

// Values is a scalar, planned for a table whose fields have no patches.
type Values struct {
	scalar expr.Scalar
	// column is set if the scalar is a field, or f of one.
	column   *column.Column
	f        *function
	zone     *time.Location
	inputs   inputs
	programs []*valueProgram
}

type valueProgram struct {
	program
	step step
	f    function
}

// PlanValues prepares a scalar. It needs a guard.
func PlanValues(ctx context.Context, table Table, s expr.Scalar) *Values {
	p, v := &planner{ctx, table, table.Rows.Count()}, &Values{scalar: s, zone: table.Zone, programs: make([]*valueProgram, parallel.Workers())}
	if f, ok := functionOfField(s, table.Zone); ok {
		if v.column = p.field(f.field)[0].Column; f.field == s {
			return v
		}
		v.f = &f
	}
	v.inputs = inputs{columns: map[*expr.Field]*column.Column{}, whens: map[*expr.If]node{}, layers: map[*expr.Field]expr.Scalar{}, zone: p.Zone}
	p.resolve(&v.inputs, s)
	return v
}

// Column is the column, if the scalar is a field.
func (v *Values) Column() *column.Column {
	if v.f != nil {
		return nil
	}
	return v.column
}

func (v *Values) program(w *Worker) *valueProgram {
	if v.programs[w.Number] == nil {
		p := &valueProgram{program: program{inputs: &v.inputs, readers: map[*column.Column]*column.Reader{}}}
		p.f, _ = functionOfField(v.scalar, v.zone)
		v.programs[w.Number] = p
	}
	return v.programs[w.Number]
}

// Constant returns the one value that all of some rows of a block have, if the block's range shows it.
func (v *Values) Constant(w *Worker, block int, rows Rows) (value column.Value, ok bool) {
	if literal, ok := v.scalar.(*expr.Literal); ok {
		return literal.Value, !literal.Missing
	}
	c := v.column
	if c == nil || c.Type.List || c.BlockRows(block) < rows.N {
		return value, false
	}
	scratch := w.take()
	defer w.give(scratch)
	low, high := c.BlockRange(block)
	if value, ok = c.Value(low), low == high; v.f != nil {
		f := v.program(w).f
		last, lastOutcome := f.apply(c.Value(high))
		first, outcome := f.apply(value)
		value, ok = first, outcome == expr.OK && lastOutcome == expr.OK && (ok || f.monotonic && first == last)
	}
	return value, ok && (c.BlockRows(block) == bits.BlockRows || bits.AndCount(rows.Block, c.Present(block, scratch)) == rows.N)
}

// Selection is some rows of a block, as a set and as a list. Cells number them from First on.
type Selection struct {
	Block, First int
	Rows         Rows
	List         []uint16
}

// Collect appends the values of those selected rows that are in only, or of all if that is the selection's own Rows.
// A field's labels come as their keys, which are in their order, if dst is for ints.
func (v *Values) Collect(w *Worker, s Selection, only Rows, dst *column.Cells) {
	if w.Block = s.Block; only.N == 0 {
		return
	}
	value, constant := v.Constant(w, s.Block, only)
	switch c := v.Column(); {
	case constant:
		owners := s.List
		if only.N < len(s.List) {
			owners = w.List(only.Block)
		}
		if dst.Type.Labelled() {
			value.Key = dst.Labels.Intern(value.Label)
		}
		keys := extend(w, s, owners, false, dst)
		for i := range keys {
			keys[i] = value.Key
		}
	case c != nil:
		if added := w.collect(c, s, only, dst); dst.Type.Labelled() {
			labels := column.NewRenumbering(c.Labels.Count, len(added), func(key int64) int64 { return dst.Labels.Intern(c.Labels.At(int(key))) })
			for i, key := range added {
				added[i] = labels.Of(key)
			}
		}
	default:
		v.compute(w, s, only, dst)
	}
}

// collect appends a column's keys, and returns them.
func (w *Worker) collect(c *column.Column, s Selection, only Rows, dst *column.Cells) (added []int64) {
	var owners []uint16
	var keys []int64
	switch w.Reader.Seek(c, s.Block); {
	case only.N == len(s.List) && w.Reader.Sifts(only.N):
		dst.Keys = bits.Reserve(dst.Keys, only.N+bits.Slack)
		added = dst.Extend(s.First, only.N)
		w.Reader.Sift(added[:only.N+bits.Slack], only.Block)
		return added
	case only.N == len(s.List) && (w.Reader.Present == bits.Full || bits.AndCount(only.Block, w.Reader.Present) == only.N):
		owners, keys = w.Reader.Gather(s.List)
	default:
		owners, keys = w.gather(c, only.Block)
	}
	added = extend(w, s, owners, c.Type.List, dst)
	copy(added, keys)
	return added
}

// extend makes room for a value of each owner.
func extend(w *Worker, s Selection, owners []uint16, repeats bool, dst *column.Cells) []int64 {
	if len(owners) == len(s.List) && !repeats {
		return dst.Extend(s.First, len(owners))
	}
	w.places = bits.Resize(w.places, len(owners))
	if first := s.List[0]; int(s.List[len(s.List)-1]-first) == len(s.List)-1 {
		for i, row := range owners {
			w.places[i] = uint32(s.First) + uint32(row-first)
		}
		return dst.ExtendRows(w.places)
	}
	w.codes = bits.Resize(w.codes, bits.BlockRows)
	for i, row := range s.List {
		w.codes[row] = uint16(i)
	}
	for i, row := range owners {
		w.places[i] = uint32(s.First) + uint32(w.codes[row])
	}
	return dst.ExtendRows(w.places)
}

func (v *Values) compute(w *Worker, s Selection, only Rows, dst *column.Cells) {
	p := v.program(w)
	if p.step == nil {
		p.step = p.compile(v.scalar)
	}
	p.start(w, only)
	owners, keys := make([]uint16, 0, only.N), make([]int64, 0, only.N)
	for p.chunk = 0; p.chunk < bits.BlockRows/bits.ChunkRows; p.chunk++ {
		want := chunkOf(only.Block, p.chunk)
		if *want == (bits.Mask{}) {
			continue
		}
		result := p.step(want)
		for row := range rowsOf(&result.valid) {
			value := result.at(row)
			if result.labels != nil {
				value.Key = dst.Labels.Intern(value.Label)
			}
			owners, keys = append(owners, uint16(p.chunk*bits.ChunkRows+row)), append(keys, value.Key)
		}
	}
	copy(extend(w, s, owners, false, dst), keys)
}

// CollectAll returns a scalar's values for all of a table's rows, which are 0 to n-1. It needs a guard.
func CollectAll(ctx context.Context, table Table, s expr.Scalar) *column.Cells {
	w, v, cells := Borrow(0), PlanValues(ctx, table, s), &column.Cells{Type: s.Type()}
	defer w.Return()
	for block, list := 0, new(bits.RowList); block < table.Rows.Blocks(); block++ {
		rows := table.Rows.Block(block)
		v.Collect(w, Selection{block, block * bits.BlockRows, rows, rows.Rows(list)}, rows, cells)
	}
	return cells
}
