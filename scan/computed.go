package scan

import (
	"cmp"
	"math"
	"math/big"

	"profiled/column"
	"profiled/expr"
	"profiled/internal/bits"
	"profiled/internal/parallel"
)

// computed is a test that no index can answer, such as spend / orders > 150. It reads the columns.
type computed struct {
	guess
	cond    expr.Cond
	inputs  inputs
	workers []*compiledTest
}

type compiledTest struct {
	program
	// test stores in dst those of the wanted rows that pass.
	test func(dst, want *bits.Mask)
}

func (p *planner) compute(cond expr.Cond, operands ...expr.Scalar) *computed {
	c := &computed{cond: cond, workers: make([]*compiledTest, parallel.Workers())}
	c.inputs = inputs{columns: map[*expr.Field]*column.Column{}, whens: map[*expr.If]node{}, layers: map[*expr.Field]expr.Scalar{}, zone: p.Zone}
	p.resolve(&c.inputs, operands...)
	c.guess = guess{cost: float64(c.inputs.steps) * bits.BlockRows / 2, share: 0.5}
	return c
}

func (c *computed) eval(w *Worker, care Rows, out *bits.Block) *bits.Block {
	t := c.workers[w.Number]
	if t == nil {
		t = &compiledTest{program: program{inputs: &c.inputs, readers: map[*column.Column]*column.Reader{}}}
		t.test, c.workers[w.Number] = t.compileTest(c.cond), t
	}
	t.start(w, care)
	for t.chunk = 0; t.chunk < bits.BlockRows/bits.ChunkRows; t.chunk++ {
		dst, want := chunkOf(out, t.chunk), chunkOf(care.Block, t.chunk)
		if *dst = (bits.Mask{}); *want != *dst {
			t.test(dst, want)
		}
	}
	return out
}

func (p *program) compileTest(cond expr.Cond) func(dst, want *bits.Mask) {
	switch cond := cond.(type) {
	case *expr.In:
		if len(cond.Ranges) > 32 || cond.Operand.Type().Labelled() {
			return eachRow(p.compile(cond.Operand), cond.Ranges.Contain)
		}
		return inRanges(p.compile(cond.Operand), cond.Ranges)
	case *expr.Like:
		return eachRow(p.compile(cond.Operand), func(v column.Value) bool { return cond.Pattern.Match(v.Label) })
	default:
		return p.compare(cond.(*expr.Compare))
	}
}

func eachRow(operand step, passes func(column.Value) bool) func(dst, want *bits.Mask) {
	return func(dst, want *bits.Mask) {
		v := operand(want)
		for row := range rowsOf(&v.valid) {
			dst[row/64] |= bits.Bit(passes(v.at(row))) << (row % 64)
		}
	}
}

func inRanges(operand step, ranges expr.Ranges) func(dst, want *bits.Mask) {
	infinity := column.FloatKey(math.Inf(1))
	return func(dst, want *bits.Mask) {
		v := operand(want)
		for _, r := range ranges {
			var found bits.Mask
			if low, high := r.Keys(); v.float {
				v.floats().Between(&found, column.KeyFloat(max(low, -infinity)), column.KeyFloat(min(high, infinity)))
			} else {
				v.ints.Between(&found, low, high)
			}
			for i := range dst {
				dst[i] |= found[i] & v.valid[i]
			}
		}
	}
}

// accepts has, for each comparison, the results of cmp.Compare that satisfy it.
var accepts = map[expr.Op][3]bool{
	expr.OpLess: {true, false, false}, expr.OpAtMost: {true, true, false}, expr.OpEqual: {false, true, false},
	expr.OpUnequal: {true, false, true}, expr.OpAtLeast: {false, true, true}, expr.OpGreater: {false, false, true},
}

func (p *program) compare(cond *expr.Compare) func(dst, want *bits.Mask) {
	lt, rt := cond.Left.Type(), cond.Right.Type()
	accepted, order, right := accepts[cond.Op], orderOf(lt, rt), p.compile(cond.Right)
	if lt.List {
		c := p.list
		reader, rows := p.reader(c), []uint16(nil)
		return func(dst, want *bits.Mask) {
			wanted := both(want, chunkOf(reader.Present, p.chunk))
			b := right(&wanted)
			rows = rows[:0]
			for row := range rowsOf(&b.valid) {
				rows = append(rows, uint16(p.chunk*bits.ChunkRows+row))
			}
			owners, keys := reader.Gather(rows)
			for i, key := range keys {
				row := int(owners[i] % bits.ChunkRows)
				dst[row/64] |= bits.Bit(accepted[1+order(c.Value(key), b.at(row))]) << (row % 64)
			}
		}
	}
	left := p.compile(cond.Left)
	alike := !lt.Labelled() && !rt.Labelled() && lt.Scale == rt.Scale && (lt.Kind == column.Float) == (rt.Kind == column.Float)
	takeLess, takeEqual, takeMore := -bits.Bit(accepted[0]), -bits.Bit(accepted[1]), -bits.Bit(accepted[2])
	return func(dst, want *bits.Mask) {
		a := left(want)
		b := right(&a.valid)
		if !alike {
			for row := range rowsOf(&b.valid) {
				dst[row/64] |= bits.Bit(accepted[1+order(a.at(row), b.at(row))]) << (row % 64)
			}
			return
		}
		var less, more bits.Mask
		if takeLess != takeEqual {
			b.greater(&less, a)
		}
		if takeMore != takeEqual {
			a.greater(&more, b)
		}
		for i := range dst {
			dst[i] = b.valid[i] & (less[i]&takeLess | more[i]&takeMore | ^(less[i]|more[i])&takeEqual)
		}
	}
}

// orderOf compares values of two types exactly, except that against a float a decimal is its nearest float.
func orderOf(lt, rt column.Type) func(a, b column.Value) int {
	switch {
	case lt.Kind.Exact() && rt.Kind == column.Float:
		return func(a, b column.Value) int {
			x, y := lt.Float(a), column.KeyFloat(b.Key)
			if x != y || lt.Scale > 0 || math.Abs(x) < 1<<53 {
				return cmp.Compare(x, y)
			}
			return lt.Rat(a).Cmp(new(big.Rat).SetFloat64(y))
		}
	case lt.Kind == column.Float && rt.Kind.Exact(), lt.Scale > rt.Scale:
		mirrored := orderOf(rt, lt)
		return func(a, b column.Value) int { return -mirrored(b, a) }
	case lt.Wide || rt.Wide || rt.Scale-lt.Scale > column.MaxDigits:
		return func(a, b column.Value) int { return lt.Rat(a).Cmp(rt.Rat(b)) }
	case lt.Scale < rt.Scale:
		return func(a, b column.Value) int {
			if aligned, fits := expr.Mul(a.Key, column.Pow10[rt.Scale-lt.Scale]); fits {
				return cmp.Compare(aligned, b.Key)
			}
			return cmp.Compare(a.Key, 0)
		}
	default:
		return column.Value.Compare
	}
}
