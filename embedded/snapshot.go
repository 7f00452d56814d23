package embedded

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/scan"
	"profiled/tagload"
	"profiled/tagstore"
)

// stored is a generation as its manifest has it. It lasts through any number of real-time updates.
type stored struct {
	abswitch.Generation
	tags       map[string]abswitch.Tag
	schema     expr.Schema
	fields     []column.Field
	population *scan.Set
	erased     *scan.Set
	// baselines keeps the population's tallies, which every profile compares its crowd with.
	baselines sync.Map
}

// snapshot is one generation of a state. All who pin both share it.
type snapshot struct {
	*state
	engine *Engine
	stored *stored
	// schema, fields and population are those of stored, and what patches add. patched has the tags that they change.
	schema     expr.Schema
	fields     []column.Field
	patched    map[string]*patchedTag
	population *scan.Set
	size       int
	tags       func() ([]engine.Tag, error)
	// compiled has the views, by their place in defined.
	compiled sync.Map
}

// Snapshot implements engine.Engine.
func (e *Engine) Snapshot(generation string) (engine.Snapshot, error) {
	st := e.pin()
	s, err := e.view(st, generation)
	if err != nil {
		st.pin.Release()
		return nil, err
	}
	return s, nil
}

// At implements engine.Snapshot.
func (s *snapshot) At(generation string) (engine.Snapshot, error) {
	other, err := s.engine.view(s.state, generation)
	if err != nil {
		return nil, err
	}
	return other, nil
}

type generationKey string

func (e *Engine) view(st *state, name string) (*snapshot, error) {
	if known, ok := st.views.Load(name); ok {
		return known.(*snapshot), nil
	}
	s, err := e.newSnapshot(st, name, st.liveParts())
	if err != nil {
		return nil, err
	}
	known, _ := st.views.LoadOrStore(name, s)
	return known.(*snapshot), nil
}

// newSnapshot adds the users of some covers to the population.
func (e *Engine) newSnapshot(st *state, name string, covers []scan.Cover) (*snapshot, error) {
	generation, err := st.pin.Find(name)
	if err != nil {
		return nil, err
	}
	base, err := abswitch.Derive(st.pin, generationKey(generation.Name), func() (*stored, error) { return st.open(generation) })
	if err != nil {
		return nil, err
	}
	s := &snapshot{state: st, engine: e, stored: base, schema: base.schema, fields: base.fields, population: base.population}
	if err := s.addPatches(covers); err != nil {
		return nil, err
	}
	s.size, s.tags = s.population.Count(), sync.OnceValues(s.countTags)
	return s, nil
}

func (st *state) open(generation abswitch.Generation) (*stored, error) {
	s := &stored{Generation: generation, tags: map[string]abswitch.Tag{}, schema: expr.Schema{}}
	members, added := roaring.New(), map[string]bool{}
	for _, tag := range generation.Tags {
		field := column.Field{Name: tag.Name, Type: tag.Type}
		s.tags[tag.Name], s.schema[column.Fold(tag.Name)], s.fields = tag, field, append(s.fields, field)
		if !added[tag.Members] {
			users, err := st.users(tag.Members)
			if err != nil {
				return nil, err
			}
			members.Or(users.Bitmap)
			added[tag.Members] = true
		}
	}
	for _, log := range st.pin.Logs {
		if log.Users != "" {
			users, err := st.logUsers(log)
			if err != nil {
				return nil, err
			}
			members.Or(users)
		}
	}
	erased, err := st.erased()
	if err != nil {
		return nil, err
	}
	members.AndNot(erased.Ordinals)
	s.population, s.erased = scan.SetOf(members), scan.SetOf(erased.Ordinals)
	return s, nil
}

// userSet is a stored set of users, and the form that queries read.
type userSet struct {
	*roaring.Bitmap
	set func() *scan.Set
}

func (st *state) users(file string) (*userSet, error) {
	return abswitch.Read(st.pin, file, func(path string, data []byte) (*userSet, error) {
		bitmap, err := tagstore.OpenMembers(path, data)
		return &userSet{bitmap, sync.OnceValue(func() *scan.Set { return scan.SetOf(bitmap) })}, err
	})
}

// outline is a generation's schema, as near as it is known without reading a file.
func (st *state) outline(generation abswitch.Generation) expr.Schema {
	schema := tagload.Schema(generation)
	for name, patch := range st.patches {
		if _, loaded := schema[name]; !loaded && patch.Latest() >= micros(generation.Cleared[name]) {
			schema[name] = column.Field{Name: patch.Name, Type: patch.Type(column.Type{}, micros(generation.Cleared[name]))}
		}
	}
	return schema
}

func (s *snapshot) addPatches(covers []scan.Cover) error {
	for _, name := range slices.Sorted(maps.Keys(s.patches)) {
		tag, err := s.patchedTag(s.patches[name])
		if err != nil {
			return err
		} else if len(tag.layers) == 0 {
			continue
		}
		if s.patched == nil {
			s.patched, s.schema, s.fields = map[string]*patchedTag{}, maps.Clone(s.schema), slices.Clone(s.fields)
		}
		if at := slices.Index(s.fields, s.schema[name]); at >= 0 {
			s.fields[at] = tag.Field
		} else {
			s.fields = append(s.fields, tag.Field)
		}
		s.patched[tag.Name], s.schema[name] = tag, tag.Field
		for _, layer := range tag.layers {
			covers = append(covers, layer.Cover)
		}
	}
	s.population = s.population.With(covers, s.stored.erased)
	return nil
}

func (s *snapshot) Generation() string          { return s.stored.Name }
func (s *snapshot) Population() int             { return s.size }
func (s *snapshot) Fields() []column.Field      { return s.fields }
func (s *snapshot) Schema() expr.Schema         { return s.schema }
func (s *snapshot) Tags() ([]engine.Tag, error) { return s.tags() }
func (s *snapshot) Release()                    { s.pin.Release() }

func (s *snapshot) Tag(name string) engine.Tag {
	tag := tagload.Describe(s.stored.tags[name])
	if patched := s.patched[name]; patched != nil {
		tag.Field, tag.Updated = patched.Field, patched.updated
	}
	return tag
}

// countTags counts again where the manifest's figure may be out of date.
func (s *snapshot) countTags() (tags []engine.Tag, err error) {
	tags = make([]engine.Tag, len(s.fields))
	anyErased := s.stored.erased.Count() > 0
	for i := 0; i < len(tags) && err == nil; i++ {
		if tags[i] = s.Tag(s.fields[i].Name); anyErased || s.patched[tags[i].Name] != nil {
			tags[i].Users, err = s.Count(context.Background(), expr.Present(&expr.Field{Of: s.fields[i]}))
		}
	}
	return tags, err
}
