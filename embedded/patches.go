package embedded

import (
	"errors"
	"fmt"
	"math"
	"time"

	"profiled/abswitch"
	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/scan"
	"profiled/tagstore"
)

// patchedTag is a tag with the real-time updates that are newer than its version in a generation.
type patchedTag struct {
	column.Field
	patch   *tagstore.Patch
	layers  []*tagstore.Layer
	updated time.Time
}

// micros is a time as a timestamp's key. The zero time comes before all.
func micros(t time.Time) int64 {
	if t.IsZero() {
		return math.MinInt64
	}
	return t.UnixMicro()
}

// version describes a tag of a generation, which need not have it, to the tag's patch.
func (st *state) version(generation *abswitch.Generation, name string) (*tagstore.Version, error) {
	tag, _ := generation.Tag(name)
	version := &tagstore.Version{Key: fmt.Sprint(tag.File, micros(tag.Since)), Since: micros(tag.Since)}
	for _, cut := range tag.Cuts {
		users, err := st.users(cut.Members)
		if err != nil {
			return nil, err
		}
		version.Key += cut.Members
		version.Cuts = append(version.Cuts, tagstore.Cut{Since: micros(cut.Since), Users: users.Bitmap})
	}
	return version, nil
}

func (s *snapshot) patchedTag(patch *tagstore.Patch) (*patchedTag, error) {
	version, err := s.version(&s.stored.Generation, patch.Name)
	if err != nil {
		return nil, err
	}
	loaded, exists := s.stored.schema[column.Fold(patch.Name)]
	tag := &patchedTag{Field: column.Field{Name: patch.Name, Type: patch.Type(loaded.Type, version.Since)}, patch: patch, updated: time.UnixMicro(patch.Latest())}
	for _, run := range patch.Runs {
		if layer := run.Over(version); layer.Cover != nil {
			tag.layers = append(tag.layers, layer)
		}
	}
	if exists {
		if tag.Name = loaded.Name; tag.Type != loaded.Type && len(tag.layers) > 0 {
			base, err := s.baseColumn(tag.Field) // more decimals may need the wide form
			if _, misfit := errors.AsType[*column.Misfit](err); misfit {
				tag.Type = loaded.Type
			} else if err != nil {
				return nil, err
			} else {
				tag.Type = base.Type
			}
		}
	}
	return tag, nil
}

type convertedKey struct {
	file string
	to   column.Type
}

// baseColumn is a tag's file in a type. Where that is not the file's own, or there is no file, it is built in memory.
func (s *snapshot) baseColumn(field column.Field) (*column.Column, error) {
	tag, exists := s.stored.tags[field.Name]
	if exists && tag.Type == field.Type {
		return abswitch.Read(s.pin, tag.File, column.Open)
	}
	return abswitch.Derive(s.pin, convertedKey{tag.File, field.Type}, func() (*column.Column, error) {
		cells := &column.Cells{Type: field.Type}
		if exists {
			file, err := abswitch.Read(s.pin, tag.File, column.Open)
			if err != nil {
				return nil, err
			}
			file.ReadAll(cells, func(int) *bits.Block { return bits.Empty })
		}
		if err := cells.Convert(field.Type, column.NewClock(s.engine.zone)); err != nil {
			return nil, err
		}
		return column.InMemory(cells)
	})
}

// field returns a tag's layers.
func (s *snapshot) field(name string) (field scan.Field, err error) {
	tag := s.patched[name]
	if tag == nil {
		base, err := abswitch.Read(s.pin, s.stored.tags[name].File, column.Open)
		return scan.Field{{Column: base}}, err
	}
	base, err := s.baseColumn(tag.Field)
	if err != nil {
		return nil, err
	}
	field = scan.Field{{Column: base}}
	err = parallel.Guard(func() error {
		for _, layer := range tag.layers {
			c, err := layer.Column(tag.patch.Types, base, column.NewClock(s.engine.zone))
			if field = append(field, scan.Layer{Column: c, Cover: layer.Cover}); err != nil {
				return err
			}
		}
		return nil
	})
	return field, err
}

// checkUpdates refuses a change that would lose real-time updates: one that replaces their tag without saying what time
// its data describes, or gives the tag a type that cannot hold those that stay on top.
func (e *Engine) checkUpdates(st *state, change abswitch.Change) error {
	live, _ := st.pin.Find("")
	for _, tag := range change.Put {
		patch := st.patches[column.Fold(tag.Name)]
		if patch == nil {
			continue
		}
		version, err := st.version(&live, tag.Name)
		if err != nil {
			return err
		}
		clock := column.NewClock(e.zone)
		for op := range patch.All {
			from := patch.Types[op.Type]
			if !change.Dated && version.Counts(op) {
				return fault.Conflict.Errorf("%s has real-time updates, so say what time the new data describes with --as-of TIME; "+
					"the updates from then on stay on top of it. Nothing changed", tag.Name)
			}
			if !change.Dated || tag.File == "" || from.Kind == tag.Type.Kind || !op.HasValue() || op.Time < micros(tag.AsOf) {
				continue
			}
			if _, ok := from.Converter(tag.Type, clock)(op.Value); !ok {
				return fault.Conflict.Errorf("%s has a real-time update, %.40q, that is newer than --as-of and is not of its new type, %s",
					tag.Name, from.Text(op.Value, clock), tag.Type)
			}
		}
	}
	return nil
}

// overdueCuts returns the cuts of a tag's old merges that a load would forget, though they still hide an update.
func (st *state) overdueCuts(generation *abswitch.Generation, name string) (cuts []abswitch.Cut, err error) {
	tag, _ := generation.Tag(name)
	patch := st.patches[column.Fold(name)]
	for i := 0; patch != nil && i < len(tag.Cuts)-abswitch.KeptCuts; i++ {
		users, err := st.users(tag.Cuts[i].Members)
		if err != nil {
			return nil, err
		}
		since := micros(tag.Cuts[i].Since)
		for op := range patch.All {
			if op.Time < since && users.Contains(op.Ordinal) {
				cuts = append(cuts, tag.Cuts[i])
				break
			}
		}
	}
	return cuts, nil
}
