package scan

import (
	"slices"

	"profiled/column"
	"profiled/expr"
	"profiled/internal/bits"
)

// Field is a column and any patches over it, oldest first. All have one type.
type Field []Layer

// Layer is a column that decides the rows of its cover, with or without a value. The first layer has no cover, and
// decides the rest.
type Layer struct {
	*column.Column
	Cover Cover
}

// Cover is a set of rows that is mostly sparse, as a container for each block.
type Cover []column.Container

// denseCover is how many rows of a block make a bitmap quicker to apply than a list.
const denseCover = 1024

// CoverOf takes distinct rows in ascending order.
func CoverOf(rows []uint32) (cover Cover) {
	lower := make([]uint16, len(rows))
	for from, to := 0, 0; from < len(rows); from = to {
		block := int(rows[from] / bits.BlockRows)
		for ; to < len(rows) && int(rows[to]/bits.BlockRows) == block; to++ {
			lower[to] = uint16(rows[to])
		}
		cover = append(cover, make(Cover, block+1-len(cover))...)
		if cover[block].Rows = lower[from:to]; to-from > denseCover {
			cover[block].Words = new(bits.Block)
			cover[block].Words.Add(lower[from:to]...)
		}
	}
	return cover
}

// at has the block's rows as a list, and if they are many as a bitmap too.
func (c Cover) at(block int) column.Container {
	if block >= len(c) {
		return column.Container{}
	}
	return c[block]
}

// words is the block's rows as a bitmap, in scratch if it must.
func (c Cover) words(block int, scratch *bits.Block) *bits.Block {
	switch rows := c.at(block); {
	case rows.Words != nil:
		return rows.Words
	case len(rows.Rows) == 0:
		return bits.Empty
	default:
		*scratch = bits.Block{}
		scratch.Add(rows.Rows...)
		return scratch
	}
}

// Type is that of every layer.
func (f Field) Type() column.Type { return f[0].Type }

// Same reports whether two fields have the very same layers.
func (f Field) Same(other Field) bool {
	return slices.EqualFunc(f, other, func(a, b Layer) bool { return a.Column == b.Column })
}

// visible returns those of some rows that a layer decides, or that at least no later one does.
func (f Field) visible(w *Worker, layer int, rows Rows, out *bits.Block) Rows {
	scratch := w.take()
	defer w.give(scratch)
	for _, later := range f[layer+1:] {
		rows = exclude(out, rows, later.Cover.words(w.Block, scratch))
	}
	return rows
}

// overlay lays the results of patches over that of their column.
type overlay struct {
	guess
	field Field
	nodes []node
}

// layered plans a test for each layer of a field. It is nil if any of those is.
func layered(field Field, plan func(*column.Column) node) node {
	o := &overlay{field: field}
	for _, layer := range field {
		n := plan(layer.Column)
		if n == nil || len(field) == 1 {
			return n
		}
		o.nodes, o.cost, o.share = append(o.nodes, n), o.cost+n.estimate().cost, min(o.share+n.estimate().share, 1)
	}
	return o
}

func (o *overlay) eval(w *Worker, care Rows, out *bits.Block) *bits.Block {
	scratch := w.take()
	defer w.give(scratch)
	sum := accumulator{rows: o.nodes[0].eval(w, care, out), out: out}
	for i := 1; i < len(o.nodes); i++ {
		covered := o.field[i].Cover.at(w.Block)
		if len(covered.Rows) == 0 {
			continue
		}
		if covered.Words != nil {
			bits.AndNot(out, sum.rows, covered.Words)
			sum.rows = out
		} else {
			sum.own()
			out.Remove(covered.Rows...)
		}
		if rows, ok := label(o.nodes[i], w); ok && rows.Words == nil {
			sum.addRows(rows.Rows)
		} else if found := o.nodes[i].eval(w, care, scratch); found != bits.Empty {
			sum.addBlock(found)
		}
	}
	return sum.rows
}

// covered matches the rows of a cover.
type covered struct {
	guess
	cover Cover
}

func (c *covered) eval(w *Worker, _ Rows, out *bits.Block) *bits.Block {
	return c.cover.words(w.Block, out)
}

// asChoices writes a field with patches as an if for each, which calculations know how to run.
func (in *inputs) asChoices(name column.Field, field Field) (s expr.Scalar) {
	for _, layer := range field {
		own := &expr.Field{Of: name}
		if in.columns[own] = layer.Column; s == nil {
			s = own
			continue
		}
		choice := &expr.If{T: name.Type, Then: own, Else: s}
		s, in.whens[choice] = choice, &covered{cover: layer.Cover}
	}
	return s
}

// patch writes a layer's few values into the vector of those below it, and so reads no whole chunk of its own.
func (p *program) patch(below step, layer Layer) step {
	reader, scratch, covered := new(column.Reader), new(bits.Block), bits.Empty
	var owners []uint16
	var keys []int64
	p.before = append(p.before, func(w *Worker, _ Rows) {
		if covered, owners = layer.Cover.words(w.Block, scratch), nil; covered != bits.Empty {
			reader.Seek(layer.Column, w.Block)
			owners, keys = reader.Gather(reader.Among(layer.Cover.at(w.Block).Rows))
		}
	})
	return func(want *bits.Mask) *vector {
		v := below(want)
		v.valid = except(&v.valid, chunkOf(covered, p.chunk))
		for ; len(owners) > 0 && int(owners[0])/bits.ChunkRows <= p.chunk; owners, keys = owners[1:], keys[1:] {
			if row := int(owners[0]) - p.chunk*bits.ChunkRows; row >= 0 {
				v.set(row, layer.Value(keys[0]))
				v.valid[row/64] |= want[row/64] & (1 << (row % 64))
			}
		}
		return v
	}
}
