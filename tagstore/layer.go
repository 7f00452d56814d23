package tagstore

import (
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/column"
	"profiled/engine"
	"profiled/internal/bits"
	"profiled/scan"
)

// Version is a version of a tag, as far as a patch needs to know.
type Version struct {
	// Key tells it from every other.
	Key string
	// Since is the time from which updates lie over it. Cuts set a later one for the users of a merge.
	Since int64
	Cuts  []Cut
}

// Cut is the time that a merge described, and its users.
type Cut struct {
	Since int64
	Users *roaring.Bitmap
}

// Counts reports whether an op is newer than the version's data.
func (v *Version) Counts(op *Op) bool {
	return op.Time >= v.Since && !slices.ContainsFunc(v.Cuts, func(c Cut) bool { return op.Time < c.Since && c.Users.Contains(op.Ordinal) })
}

// Layer is a run as it lies over one version of its tag.
type Layer struct {
	// Cover is the users that it changes; nil if there are none.
	Cover scan.Cover

	run     *Run
	version *Version
	mu      sync.Mutex
	column  *column.Column
}

// Over returns the run's layer over a version. It is kept, since a run outlasts many snapshots.
func (r *Run) Over(version *Version) *Layer {
	r.mu.Lock()
	defer r.mu.Unlock()
	if l := r.layers[version.Key]; l != nil {
		return l
	}
	var users []uint32
	for history := range histories(r.Ops) {
		if version.Counts(&history[len(history)-1]) {
			users = append(users, history[0].Ordinal)
		}
	}
	if len(r.layers) == 0 || len(r.layers) > 4 {
		r.layers = map[string]*Layer{}
	}
	r.layers[version.Key] = &Layer{Cover: scan.CoverOf(users), run: r, version: version}
	return r.layers[version.Key]
}

// Column returns the values that the layer's users end up with over base, in its type. Values that this type cannot
// hold, which only a generation with another type meets, count as missing.
func (l *Layer) Column(types []column.Type, base *column.Column, clock *column.Clock) (_ *column.Column, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.column != nil && l.column.Type == base.Type {
		return l.column, nil
	}
	converters := make([]func(column.Value) (column.Value, bool), len(types))
	for i, t := range types {
		converters[i] = t.Converter(base.Type, clock)
	}
	cells, reader, block := &column.Cells{Type: base.Type}, new(column.Reader), -1
	var values []column.Value
	for history := range histories(l.run.Ops) {
		for len(history) > 0 && !l.version.Counts(&history[0]) {
			history = history[1:]
		}
		if values = values[:0]; len(history) > 0 && !history[0].clears() {
			if at := int(history[0].Ordinal / bits.BlockRows); at != block {
				reader.Seek(base, at)
				block = at
			}
			_, keys := reader.Gather(reader.Among([]uint16{uint16(history[0].Ordinal)}))
			for _, key := range keys {
				values = append(values, base.Value(key))
			}
		}
		for _, op := range history {
			values = apply(values, op, converters[op.Type], base.Type.List)
		}
		for _, value := range values {
			cells.Add(int(history[0].Ordinal), value)
		}
	}
	l.column, err = column.InMemory(cells)
	return l.column, err
}

func apply(values []column.Value, op Op, convert func(column.Value) (column.Value, bool), list bool) []column.Value {
	if op.clears() {
		values = values[:0]
	}
	if op.Kind == engine.Unset {
		return values
	}
	switch value, ok := convert(op.Value); {
	case !ok:
	case op.Kind == engine.Remove:
		return slices.DeleteFunc(values, func(v column.Value) bool { return v == value })
	case !list:
		return append(values[:0], value)
	case !slices.Contains(values, value):
		return append(values, value)
	}
	return values
}
