package service

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/loader"
	"profiled/wire"
)

// clockSkew is how far in the future a time may be, and count as now.
const clockSkew = 5 * time.Minute

// tagChanges are one tag's ops, whose values are still JSON.
type tagChanges struct {
	engine.TagOps
	// loaded says that a file has given it its type.
	loaded bool
	items  []wire.Value
}

// typing gives a request's values the types of their tags.
type typing struct {
	snapshot engine.Snapshot
	clock    *column.Clock
	tags     map[string]*tagChanges
	created  []string
	// unknown counts the tags that the store lacks.
	unknown int
}

// Update answers wire.Update.
func (s *Service) Update(ctx context.Context, request wire.UpdatesRequest) (*wire.UpdatesReply, error) {
	if err := s.need(wire.RealTimeUpdates); err != nil {
		return nil, err
	}
	if len(request.Updates) > mostIDs {
		return nil, fault.Invalid.Errorf("one call takes at most %s updates", commas(mostIDs))
	}
	snapshot, err := s.engine.Snapshot("")
	if err != nil {
		return nil, err
	}
	t := &typing{snapshot: snapshot, clock: s.clock(), tags: map[string]*tagChanges{}}
	updates, err := t.convert(request.Updates, s.Now())
	if snapshot.Release(); err != nil {
		return nil, fault.Invalid.Errorf("%w. Nothing changed", err)
	}
	if updates.Key = request.Key; request.Key != "" {
		content, _ := json.Marshal(request.Updates) // it came as JSON
		updates.Digest = xxh3.Hash(content)
	}
	result, err := s.engine.Update(ctx, updates)
	if err != nil || result.Repeated {
		return &wire.UpdatesReply{Repeated: true}, err
	}
	var names []string
	for _, tag := range updates.Tags {
		names = append(names, tag.Name)
	}
	s.noteUpdates(ctx, len(request.Updates), names)
	return &wire.UpdatesReply{Updated: len(request.Updates) - result.Erased, Erased: result.Erased, Superseded: result.Superseded, Created: t.created}, nil
}

func (t *typing) convert(requested []wire.UserUpdate, now time.Time) (*engine.Updates, error) {
	updates := &engine.Updates{IDs: make([]string, len(requested))}
	for i := range requested {
		updates.IDs[i] = string(requested[i].ID)
		if err := t.collect(&requested[i], uint32(i), now); err != nil {
			return nil, fmt.Errorf("update %d: %w", i+1, err)
		}
	}
	done := map[*tagChanges]bool{}
	for _, name := range slices.Sorted(maps.Keys(t.tags)) {
		if tag := t.tags[name]; !done[tag] {
			if err := t.parse(tag); err != nil {
				return nil, err
			}
			updates.Tags, done[tag] = append(updates.Tags, tag.TagOps), true
		}
	}
	return updates, nil
}

func (t *typing) collect(update *wire.UserUpdate, user uint32, now time.Time) error {
	if _, err := textsOf([]wire.ID{update.ID}, 1); err != nil {
		return fmt.Errorf("the id is blank or too long")
	}
	op := engine.Op{User: user}
	if update.Time != "" {
		moment, ok := column.ParseMoment(update.Time)
		if op.Time = moment.Timestamp(t.clock); !ok || op.Time <= 0 || op.Time > now.Add(clockSkew).UnixMicro() {
			return fmt.Errorf("the time %.40q is not one like 2027-01-02T03:00:00Z, or is in the future", update.Time)
		}
	}
	each := func(kind engine.OpKind, values map[string]wire.Value) (err error) {
		for name, value := range values {
			if op.Kind = kind; err == nil {
				err = t.add(name, op, value)
			}
		}
		return err
	}
	err := each(engine.Set, update.Set)
	for i := 0; i < len(update.Unset) && err == nil; i++ {
		err = each(engine.Set, map[string]wire.Value{update.Unset[i]: wire.Value("null")})
	}
	if err == nil {
		err = each(engine.Add, update.Add)
	}
	if err == nil {
		err = each(engine.Remove, update.Remove)
	}
	return err
}

func (t *typing) tag(name string) (*tagChanges, error) {
	if t.tags[name] == nil {
		folded := column.Fold(name)
		if t.tags[folded] == nil {
			if err := checkName(name); err != nil {
				return nil, fmt.Errorf("the tag %.40q: %w", name, err)
			}
			tag := &tagChanges{TagOps: engine.TagOps{Field: column.Field{Name: name}}}
			if field, ok := t.snapshot.Schema()[folded]; ok {
				tag.Field, tag.loaded = field, !t.snapshot.Tag(field.Name).Loaded.IsZero()
			} else if t.unknown++; t.unknown+len(t.snapshot.Schema()) > loader.MostColumns {
				return nil, fmt.Errorf("updates cannot bring a store to more than %s tags", commas(loader.MostColumns))
			}
			t.tags[folded] = tag
		}
		t.tags[name] = t.tags[folded]
	}
	return t.tags[name], nil
}

// add turns one value of set, add or remove into ops.
func (t *typing) add(name string, op engine.Op, value wire.Value) error {
	tag, err := t.tag(name)
	if err != nil {
		return err
	}
	items, list := []wire.Value{value}, op.Kind != engine.Set
	if value[0] == '[' {
		items, list = nil, true
		_ = json.Unmarshal(value, &items) // it has been through the decoder
	}
	if list && !tag.Type.List {
		if tag.Type.Kind != 0 {
			return fmt.Errorf("%s is no list, so it takes one value in set, and no add or remove", expr.QuoteName(tag.Name))
		}
		tag.Type.List = true
	}
	items = slices.DeleteFunc(items, func(item wire.Value) bool { return string(item) == "null" })
	if len(items) == 0 && op.Kind == engine.Set {
		op.Kind, items = engine.Unset, []wire.Value{nil}
	}
	for _, item := range items {
		if tag.Ops, tag.items = append(tag.Ops, op), append(tag.items, item); op.Kind == engine.Set {
			op.Kind = engine.Add
		}
	}
	return nil
}
