package tagload

import (
	"slices"
	"time"

	"profiled/abswitch"
	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/fault"
)

// Base is the generation that a change builds on.
func Base(m *abswitch.Manifest, stage bool) abswitch.Generation {
	name := ""
	if stage {
		name = m.Staged.Name
	}
	g, _ := m.Find(name) // it is there
	return g
}

// Schema has a generation's tags.
func Schema(g abswitch.Generation) expr.Schema {
	schema := expr.Schema{}
	for _, tag := range g.Tags {
		schema[column.Fold(tag.Name)] = column.Field{Name: tag.Name, Type: tag.Type}
	}
	return schema
}

// Drop is engine.Engine's, on a manifest. The schema is that of the Base.
func Drop(m *abswitch.Manifest, schema expr.Schema, tags []string, stage bool, now time.Time) (string, error) {
	var change abswitch.Change
	for _, tag := range tags {
		field, err := schema.Find(tag)
		if err != nil {
			return "", fault.NotFound.Errorf("%w", err)
		}
		change.Drop = append(change.Drop, field.Name)
	}
	return m.Apply(change, stage, now)
}

// All returns the kept generations, oldest first, and then the staged one.
func All(m *abswitch.Manifest) []abswitch.Generation {
	if m.Staged.Name == "" {
		return m.Generations
	}
	return append(slices.Clip(m.Generations), Base(m, true))
}

// List describes All, but for their populations.
func List(m *abswitch.Manifest) (list []engine.Generation) {
	for _, g := range All(m) {
		described := engine.Generation{Name: g.Name, Created: g.Created, Live: g.Name == m.Live, Previous: g.Name == m.Previous(), Staged: g.Name == m.Staged.Name}
		for _, tag := range g.Tags {
			described.Tags = append(described.Tags, Describe(tag))
		}
		list = append(list, described)
	}
	return list
}

// Describe describes a version of a tag.
func Describe(tag abswitch.Tag) engine.Tag {
	return engine.Tag{
		Field: column.Field{Name: tag.Name, Type: tag.Type}, Users: tag.Rows,
		AsOf: tag.AsOf, Loaded: tag.Loaded, Source: tag.Source, MaxAge: tag.MaxAge,
	}
}
