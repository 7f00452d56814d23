package embedded

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/aggregate"
	"profiled/column"
	"profiled/events"
	"profiled/expr"
	"profiled/internal/bits"
	"profiled/scan"
	"profiled/views"
)

// The Derived of the fields that events take from elsewhere: user.tag, and lookup(table, key).column.
type (
	userTag     struct{ name string }
	lookupValue struct{ table, key, column string }
)

// Log implements engine.Snapshot.
func (s *snapshot) Log(name string) (*expr.Log, error) { return s.logFor(name, nil, false) }

// logFor describes a log to the checker. A view gives the types that its stamps have had. One that has changed its kind
// since is text or, for a tag with firm, stays as it was.
func (s *snapshot) logFor(name string, stamps []column.Field, firm bool) (*expr.Log, error) {
	log, err := s.log(name)
	if err != nil {
		return nil, err
	}
	schema := expr.SchemaOf(log.Fields)
	found := &expr.Log{Name: log.Name, Time: &expr.Field{Of: schema[column.Fold(log.Time)]}, HasUsers: log.ID != ""}
	found.Env = expr.Env{Schema: schema, Now: s.engine.Now(), Zone: s.engine.zone, Resolve: func(_ string, n *expr.Node) (expr.Scalar, error) {
		field, err := s.resolve(log, schema, n)
		if field == nil {
			return nil, err
		}
		if at := slices.IndexFunc(stamps, func(f column.Field) bool { return f.Name == field.Of.Name }); at >= 0 {
			_, isTag := field.Derived.(userTag)
			if joined, ok := column.Join(stamps[at].Type, field.Type()); err != nil || !ok && firm && isTag {
				field.Of.Type = stamps[at].Type
			} else if field.Of.Type = joined; !ok {
				field.Of.Type = column.Type{Kind: column.String}
			}
		} else if err != nil {
			return nil, err
		}
		return field, nil
	}}
	return found, nil
}

// resolve finds what a log has besides its stored columns. A stamp comes back even if its source is gone.
func (s *snapshot) resolve(log *eventLog, schema expr.Schema, n *expr.Node) (*expr.Field, error) {
	if n.Op == expr.OpColumn {
		return s.resolveLookup(schema, n)
	}
	name := column.Fold(n.Text)
	if _, stored := schema[name]; stored || n.Op != expr.OpName {
		return nil, nil
	}
	if own, qualified := strings.CutPrefix(name, column.Fold(log.Name)+"."); qualified {
		name = own
	}
	switch tag, isTag := strings.CutPrefix(name, "user."); {
	case schema[name].Name != "":
		return &expr.Field{Of: schema[name]}, nil
	case log.ID != "" && name == column.Fold(log.ID):
		dictionary, err := s.dictionary()
		id := &expr.Field{Of: column.Field{Name: log.ID, Type: column.Type{Kind: column.String}}, Derived: views.UserID{}}
		if err == nil && dictionary.Integers() {
			id.Of.Type.Kind = column.Int
		}
		return id, err
	case name == "time":
		return &expr.Field{Of: schema[column.Fold(log.Time)]}, nil
	case isTag && log.ID == "":
		return nil, fmt.Errorf("%s has no user column", log.Name)
	case isTag:
		field, err := s.schema.Find(tag)
		if field.Type.List {
			err = fmt.Errorf("%s is a list, which events cannot take from their user; filter by it with an audience", field.Name)
		}
		return &expr.Field{Of: column.Field{Name: name, Type: field.Type}, Derived: userTag{tag}}, err
	}
	names := []string{log.ID}
	for _, field := range log.Fields {
		names = append(names, field.Name)
	}
	return nil, fmt.Errorf("%s has no column %s%s", log.Name, n, expr.Suggest(n.Text, slices.Values(names)))
}

func (s *snapshot) resolveLookup(schema expr.Schema, n *expr.Node) (*expr.Field, error) {
	call := n.Args[0]
	if call.Text != "lookup" || len(call.Args) != 2 || call.Args[0].Op != expr.OpName || call.Args[1].Op != expr.OpName {
		return nil, fmt.Errorf("write lookup(table, key).column, where the key is a column of the log")
	}
	key, err := schema.Find(call.Args[1].Text)
	if err != nil {
		return nil, err
	} else if key.Type.List {
		return nil, fmt.Errorf("%s is a list, and a lookup takes one key", key.Name)
	}
	field := &expr.Field{Of: column.Field{Name: column.Fold(n.String())}, Derived: lookupValue{call.Args[0].Text, key.Name, n.Text}}
	_, found, err := s.lookupColumn(call.Args[0].Text, n.Text)
	field.Of.Type = found.Type
	return field, err
}

// derive works out a stamp or the IDs for some events, given their stored columns.
func (s *snapshot) derive(field *expr.Field, rows int, stored func(name string) *column.Cells) (cells *column.Cells, err error) {
	cells = &column.Cells{Type: field.Type()}
	switch derived := field.Derived.(type) {
	case userTag:
		if tag, exists := s.schema[derived.name]; exists && !tag.Type.List {
			values, err := s.field(tag.Name)
			if err != nil {
				return nil, err
			}
			cells = byUser(stored(aggregate.User.Of.Name), s.stored.erased, values.At)
			if _, ok := column.Join(cells.Type, field.Type()); !ok && field.Type().Kind != column.String {
				convert := cells.Type.Converter(field.Type(), column.NewClock(s.engine.zone))
				cells.Keep(func(i int) bool { _, fits := convert(cells.Value(i)); return fits })
			}
		}
	case lookupValue:
		if cells, err = s.lookUp(derived, rows, stored(derived.key)); err != nil {
			return nil, err
		}
	case views.UserID:
		dictionary, err := s.dictionary()
		if err != nil {
			return nil, err
		}
		cells = byUser(stored(aggregate.User.Of.Name), s.stored.erased, func(ordinals []uint32) *column.Cells {
			distinct := roaring.BitmapOf(ordinals...)
			ranks, ids := bits.RanksOf(distinct.ToDense()), &column.Cells{Type: column.Type{Kind: column.String}}
			for _, id := range dictionary.IDs(distinct) {
				ids.Labels.Add(id)
			}
			for _, ordinal := range ordinals {
				ids.Keys = append(ids.Keys, int64(ranks.Of(int64(ordinal))))
			}
			return ids
		})
	}
	return cells, cells.Convert(field.Type(), column.NewClock(s.engine.zone))
}

// byUser gives events their users' values.
func byUser(users *column.Cells, erased *scan.Set, valuesOf func(ordinals []uint32) *column.Cells) *column.Cells {
	ordinals := make([]uint32, len(users.Keys))
	for i, user := range users.Keys {
		ordinals[i] = uint32(user)
	}
	cells := valuesOf(ordinals)
	if erased.Count() > 0 {
		cells.Keep(func(i int) bool { return !erased.Has(ordinals[cells.Row(i)]) })
	}
	if len(users.Rows) > 0 {
		cells.SpellRows()
		for i, row := range cells.Rows {
			cells.Rows[i] = users.Rows[row]
		}
	}
	return cells
}

// stampName is the column in which a view keeps a stamp.
func stampName(view string, field *expr.Field) string { return stampPrefix(view) + field.Of.Name }
func stampPrefix(view string) string                  { return "\x00stamp " + view + "\x00" }

// eventsTable lets the evaluator read a part's events. A view has its stamps as they were; others have today's.
func (s *snapshot) eventsTable(p *part, view string) scan.Table {
	var derived sync.Map
	return scan.Table{Rows: scan.AllRows(p.Rows), Zone: s.engine.zone, Field: func(field *expr.Field) (scan.Field, error) {
		clock := column.NewClock(s.engine.zone)
		file, err := s.file(p, p.File)
		if err != nil {
			return nil, err
		} else if field.Derived == nil {
			return scan.Field{{Column: file.As(field.Of, clock)}}, nil
		}
		if name := p.Views[view].Stamps; name != "" {
			if stamps, err := s.file(p, name); err != nil {
				return nil, err
			} else if stamp := (column.Field{Name: stampName(view, field), Type: field.Type()}); stamps.Has(stamp.Name) {
				return scan.Field{{Column: stamps.As(stamp, clock)}}, nil
			}
		}
		once, _ := derived.LoadOrStore(field.Of, sync.OnceValues(func() (*column.Column, error) {
			cells, err := s.derive(field, p.Rows, file.Cells)
			if err != nil {
				return nil, err
			}
			return column.InMemory(cells)
		}))
		c, err := once.(func() (*column.Column, error))()
		return scan.Field{{Column: c}}, err
	}}
}

func (s *snapshot) cellsTable(p *part, cells abswitch.Cells) scan.Table {
	return scan.Table{Rows: scan.AllRows(cells.Rows), Zone: s.engine.zone, Field: func(field *expr.Field) (scan.Field, error) {
		file, err := s.file(p, cells.File)
		if err != nil {
			return nil, err
		}
		return scan.Field{{Column: file.As(field.Of, column.NewClock(s.engine.zone))}}, nil
	}}
}

// ofUsers narrows a part's table to the events that wanted reports by their user, which is column.Nowhere for none.
func (s *snapshot) ofUsers(p *part, table scan.Table, wanted func(user uint32) bool) (scan.Table, error) {
	file, err := s.file(p, p.File)
	if err != nil {
		return table, err
	}
	words := make([]bits.Block, bits.Blocks(p.Rows))
	marks := bits.Cast[uint64](words)
	for row, user := range events.UsersByRow(file.Cells(aggregate.User.Of.Name), p.Rows) {
		marks[row/64] |= bits.Bit(wanted(user)) << (row % 64)
	}
	table.Rows = scan.SetOfWords(words)
	return table, nil
}
