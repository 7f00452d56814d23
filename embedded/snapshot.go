package embedded

import (
	"context"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/bits"
	"profiled/internal/parallel"
	"profiled/scan"
	"profiled/tagstore"
)

// snapshot is one generation of a pinned store. All who pin both share it.
type snapshot struct {
	pin        *abswitch.Snapshot
	zone       *time.Location
	generation abswitch.Generation
	schema     expr.Schema
	tags       map[string]abswitch.Tag
	members    *roaring.Bitmap
	population *scan.Set
	size       int
	// baselines keeps the population's tallies, which every profile compares its crowd with.
	baselines sync.Map
}

// Snapshot implements engine.Engine.
func (e *Engine) Snapshot(generation string) (engine.Snapshot, error) {
	pin := e.store.Pin()
	s, err := e.view(pin, generation)
	if err != nil {
		pin.Release()
		return nil, err
	}
	return s, nil
}

type generationKey string

func (e *Engine) view(pin *abswitch.Snapshot, name string) (*snapshot, error) {
	generation, err := pin.Find(name)
	if err != nil {
		return nil, err
	}
	return abswitch.Derive(pin, generationKey(generation.Name), func() (*snapshot, error) {
		s := &snapshot{
			pin: pin, zone: e.zone, generation: generation, schema: schemaOf(generation.Tags),
			tags: map[string]abswitch.Tag{}, members: roaring.New(),
		}
		added := map[string]bool{}
		for _, tag := range generation.Tags {
			if s.tags[tag.Name] = tag; added[tag.Members] {
				continue
			}
			members, err := abswitch.Read(pin, tag.Members, tagstore.OpenMembers)
			if err != nil {
				return nil, err
			}
			s.members.Or(members)
			added[tag.Members] = true
		}
		s.population = scan.SetOf(s.members)
		s.size = s.population.Count()
		return s, nil
	})
}

func schemaOf(tags []abswitch.Tag) expr.Schema {
	schema := expr.Schema{}
	for _, tag := range tags {
		schema[column.Fold(tag.Name)] = column.Field{Name: tag.Name, Type: tag.Type}
	}
	return schema
}

func (s *snapshot) Generation() string         { return s.generation.Name }
func (s *snapshot) Population() int            { return s.size }
func (s *snapshot) Tags() []engine.Tag         { return describe(s.generation.Tags) }
func (s *snapshot) Tag(name string) engine.Tag { return describeTag(s.tags[name]) }
func (s *snapshot) Schema() expr.Schema        { return s.schema }
func (s *snapshot) Release()                   { s.pin.Release() }

func (s *snapshot) column(tag string) (*column.Column, error) {
	return abswitch.Read(s.pin, s.tags[tag].File, column.Open)
}

func (s *snapshot) columns(tags []string) (columns []*column.Column, err error) {
	columns = make([]*column.Column, len(tags))
	for i := 0; i < len(tags) && err == nil; i++ {
		columns[i], err = s.column(tags[i])
	}
	return columns, err
}

func (s *snapshot) dictionary() (d tagstore.Dictionary, err error) {
	d = make(tagstore.Dictionary, len(s.pin.Dictionary))
	for i := 0; i < len(d) && err == nil; i++ {
		d[i], err = abswitch.Read(s.pin, s.pin.Dictionary[i], tagstore.OpenSegment)
	}
	return d, err
}

// plan prepares a condition over some of the population.
func (s *snapshot) plan(ctx context.Context, among *scan.Set, cond expr.Cond) (*scan.Query, error) {
	return scan.Plan(ctx, scan.Table{Rows: among, Column: s.column, Zone: s.zone}, cond)
}

func (s *snapshot) Count(ctx context.Context, cond expr.Cond) (int, error) {
	query, err := s.plan(ctx, s.population, cond)
	if err != nil {
		return 0, err
	}
	return query.Count(ctx)
}

func (s *snapshot) Absent(ctx context.Context, mentions []expr.Mention) (absent []expr.Mention, err error) {
	searches := 32 // each reads a bin in every block, which a long list must not do for every value
	err = parallel.Guard(func() error {
		for _, m := range mentions {
			c, err := s.column(m.Field.Name)
			if err != nil {
				return err
			}
			found, sure := scan.Has(c, m.Range)
			if !sure && searches > 0 {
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

func (s *snapshot) User(id string, found func(*column.Batch)) error {
	names := make([]string, len(s.generation.Tags))
	for i, tag := range s.generation.Tags {
		names[i] = tag.Name
	}
	source, err := s.newBatchSource(names)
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
