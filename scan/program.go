package scan

import (
	"fmt"
	"time"

	"profiled/column"
	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/bits"
	"profiled/internal/parallel"
)

// inputs are what the planner resolved for a calculation: its columns, and the plans of its if conditions.
type inputs struct {
	// layers has each field of the expression in terms of fields that are single columns. list is the one list.
	layers  map[*expr.Field]expr.Scalar
	columns map[*expr.Field]*column.Column
	list    *column.Column
	whens   map[*expr.If]node
	zone    *time.Location
	steps   int
}

// bytesPerStep is about what a worker keeps for each step: mostly its vector.
const bytesPerStep = 12 * bits.ChunkRows

func (p *planner) resolve(in *inputs, scalars ...expr.Scalar) {
	admit.MustCharge(p.ctx, len(scalars)*bytesPerStep*min(parallel.Workers(), p.Rows.Blocks()))
	for _, s := range scalars {
		in.steps++
		switch s := s.(type) {
		case *expr.Field:
			in.layers[s] = in.asChoices(s.Of, p.field(s))
		case *expr.If:
			in.whens[s] = p.plan(s.When)
			p.resolve(in, s.Then, s.Else)
		case *expr.Coalesce:
			p.resolve(in, s.First, s.Second)
		case *expr.Call:
			p.resolve(in, s.Args...)
		}
	}
}

// program is one worker's copy of a calculation. It goes through a block a chunk at a time.
type program struct {
	*inputs
	readers map[*column.Column]*column.Reader
	// before runs at the start of each block.
	before []func(w *Worker, care Rows)
	chunk  int
}

// step computes a scalar for the current chunk. Its result is valid for at most the wanted rows.
type step func(want *bits.Mask) *vector

func (p *program) start(w *Worker, care Rows) {
	for c, reader := range p.readers {
		reader.Seek(c, w.Block)
	}
	for _, prepare := range p.before {
		prepare(w, care)
	}
}

func (p *program) compile(s expr.Scalar) step {
	out := newVector(s.Type())
	switch s := s.(type) {
	case *expr.Field:
		if layers := p.layers[s]; layers != nil {
			return p.compile(layers)
		}
		return p.read(p.columns[s], out)
	case *expr.Literal:
		for row := range bits.ChunkRows {
			out.set(row, s.Value)
		}
		return func(want *bits.Mask) *vector {
			if !s.Missing {
				out.valid = *want
			}
			return out
		}
	case *expr.If:
		if patch, ok := p.whens[s].(*covered); ok && !s.T.List {
			return p.patch(p.compile(s.Else), Layer{p.columns[s.Then.(*expr.Field)], patch.cover})
		}
		return p.choose(s, out)
	case *expr.Coalesce:
		first, second := p.compile(s.First), p.compile(s.Second)
		return func(want *bits.Mask) *vector {
			a := first(want)
			rest := except(want, &a.valid)
			b := second(&rest)
			out.merge(b, a, &b.valid, &a.valid)
			return out
		}
	case *expr.Call:
		return p.call(s, out)
	default:
		panic(fmt.Sprintf("scan: no step for %T", s))
	}
}

func (p *program) reader(c *column.Column) *column.Reader {
	if p.readers[c] == nil {
		p.readers[c] = new(column.Reader)
	}
	return p.readers[c]
}

func (p *program) read(c *column.Column, out *vector) step {
	reader := p.reader(c)
	low, _ := c.Range()
	return func(want *bits.Mask) *vector {
		out.valid = both(want, chunkOf(reader.Present, p.chunk))
		reader.Chunk(&out.ints, p.chunk)
		if out.labels != nil {
			for row := range rowsOf(&out.valid) {
				out.labels[row] = c.Labels.At(int(out.ints[row]))
			}
		} else if out.float && low < 0 { // the key of any other float is its own bits
			for row, key := range &out.ints {
				out.floats()[row] = column.KeyFloat(key)
			}
		}
		return out
	}
}

func (p *program) choose(s *expr.If, out *vector) step {
	var when *bits.Block
	space, plan := new(bits.Block), p.whens[s]
	p.before = append(p.before, func(w *Worker, care Rows) { when = plan.eval(w, care, space) })
	then, otherwise := p.compile(s.Then), p.compile(s.Else)
	return func(want *bits.Mask) *vector {
		yes, no := both(want, chunkOf(when, p.chunk)), except(want, chunkOf(when, p.chunk))
		a, b := then(&yes), otherwise(&no)
		out.merge(a, b, &a.valid, &b.valid)
		return out
	}
}

// call computes a whole vector at once if it can, and otherwise applies the call's kernel to each valid row.
func (p *program) call(call *expr.Call, out *vector) step {
	first, second := p.compile(call.Args[0]), step(nil)
	if len(call.Args) == 2 {
		second = p.compile(call.Args[1])
	}
	kernel, atOnce := call.Kernel(p.zone), vectorKernel(call)
	return func(want *bits.Mask) *vector {
		a := first(want)
		b := a
		if second != nil {
			b = second(&a.valid)
		}
		if out.valid = b.valid; atOnce != nil && atOnce(out, a, b) {
			return out
		}
		for row := range rowsOf(&b.valid) {
			switch value, outcome := kernel(a.at(row), b.at(row)); outcome {
			case expr.OK:
				out.set(row, value)
			case expr.Missing:
				out.valid[row/64] &^= 1 << (row % 64)
			case expr.Overflow:
				panic(&expr.OverflowError{Call: call})
			}
		}
		return out
	}
}
