package clickhouse

import (
	"fmt"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"

	"profiled/abswitch"
	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/tagload"
)

// snapshot is one generation of a version. All who pin both share it.
type snapshot struct {
	*version
	engine     *Engine
	generation abswitch.Generation
	wide       *wide
	tags       map[string]abswitch.Tag
	schema     expr.Schema
	fields     []column.Field
	// size is the population. Of those, tagless have only events, and so no row in the wide table.
	size, tagless int
	integers      bool
	// facts keeps what has been worked out of the wide table, for as long as that and the erased users stay the same.
	facts *sync.Map
}

// Snapshot implements engine.Engine.
func (e *Engine) Snapshot(generation string) (engine.Snapshot, error) {
	v, err := e.pin(e.life)
	if err != nil {
		return nil, err
	}
	s, err := e.view(v, generation)
	if err != nil {
		e.unpin(v)
		return nil, err
	}
	return s, nil
}

// At implements engine.Snapshot.
func (s *snapshot) At(generation string) (engine.Snapshot, error) {
	other, err := s.engine.view(s.version, generation)
	if err != nil {
		return nil, err
	}
	return other, nil
}

type (
	generationKey string
	factsKey      struct{ wide, erased string }
)

// view is a generation of a version that is pinned.
func (e *Engine) view(v *version, name string) (*snapshot, error) {
	return remember(&v.known, generationKey(name), func() (*snapshot, error) {
		s, err := e.uncounted(v, name)
		if err != nil {
			return nil, err
		}
		return s, s.countPopulation()
	})
}

// uncounted is a snapshot that does not know its population.
func (e *Engine) uncounted(v *version, name string) (*snapshot, error) {
	g, err := v.Find(name)
	if err != nil {
		return nil, err
	}
	s := &snapshot{version: v, engine: e, generation: g, wide: tableOf(g, v.Wide), tags: map[string]abswitch.Tag{}, schema: tagload.Schema(g)}
	for _, tag := range g.Tags {
		s.tags[tag.Name], s.fields = tag, append(s.fields, column.Field{Name: tag.Name, Type: tag.Type})
	}
	if s.wide == nil {
		if s.wide, err = e.assembleStaged(v, g); err != nil {
			return nil, err
		}
	}
	facts, _ := e.facts.LoadOrStore(factsKey{s.wide.Name, v.Erased}, new(sync.Map))
	s.facts = facts.(*sync.Map)
	return s, nil
}

// assembleStaged gives the staged generation a table again, after the live one has changed under it. The table is newer
// than the version, so it stays while that is pinned, whether or not it is still wanted by the time it is ready.
func (e *Engine) assembleStaged(v *version, g abswitch.Generation) (*wide, error) {
	d, err := e.begin(e.life, assembling)
	if err != nil {
		return nil, err
	}
	defer d.end()
	if w := tableOf(g, d.base.Wide); w != nil {
		return w, nil
	}
	w, err := d.assemble(e.life, g, v.Wide)
	if err != nil {
		return nil, err
	}
	return w, d.commit(e.life, func(_ pgx.Tx, s *state) error {
		if s.Purges == v.Purges {
			s.keepWide(append(s.Wide, w))
		}
		return nil
	})
}

// forgetAllBut drops the facts of the tables that are no longer listed.
func (e *Engine) forgetAllBut(listed map[string]bool) {
	for key := range e.facts.Range {
		if k := key.(factsKey); !listed[k.wide] || k.erased != "" && !listed[k.erased] {
			e.facts.Delete(key)
		}
	}
}

func (s *snapshot) countPopulation() error {
	e := s.engine
	erased, err := remember(s.facts, "erased", func() (int, error) {
		if s.Erased == "" || s.wide == noTags {
			return 0, nil
		}
		return e.number(e.life, statement{sql: fmt.Sprintf("SELECT count() FROM %s WHERE %s", e.table(s.wide.Name), e.inSet(s.Erased))})
	})
	s.size, s.integers = s.wide.Rows-erased, s.wide.Integers
	if users := s.taglessUsers(); users != "" && err == nil {
		row, err := e.row(e.life, statement{sql: fmt.Sprintf("SELECT countIf(%s), countIf(%s) FROM %s",
			e.notErased(s.version), textID, e.eachShard(s.strangers(users, nil)))}, integer, integer)
		if err != nil {
			return err
		}
		s.tagless, s.integers = int(row[0].Key), s.integers && row[1].Key == 0
		s.size += s.tagless
	}
	return err
}

func (s *snapshot) Generation() string         { return s.generation.Name }
func (s *snapshot) Population() int            { return s.size }
func (s *snapshot) Fields() []column.Field     { return s.fields }
func (s *snapshot) Schema() expr.Schema        { return s.schema }
func (s *snapshot) Tag(name string) engine.Tag { return tagload.Describe(s.tags[name]) }
func (s *snapshot) IntegerIDs() (bool, error)  { return s.integers, nil }
func (s *snapshot) Release()                   { s.engine.unpin(s.version) }

func (s *snapshot) Tags() ([]engine.Tag, error) {
	names, _ := columnsOf(s.generation)
	erased := make([]column.Value, len(names))
	if e := s.engine; s.Erased != "" && len(names) > 0 {
		var err error
		erased, err = remember(s.facts, generationKey(strings.Join(names, ",")), func() ([]column.Value, error) {
			return e.countValues(e.life, s.wide, names, e.inSet(s.Erased))
		})
		if err != nil {
			return nil, err
		}
	}
	tags := make([]engine.Tag, len(names))
	for i, field := range s.fields {
		tags[i] = s.Tag(field.Name)
		tags[i].Users -= int(erased[i].Key)
	}
	return tags, nil
}
