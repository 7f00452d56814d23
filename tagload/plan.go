// Package tagload is the part of a load that every engine shares: what each tag is called and who owns it, which of a
// user's rows counts, the figures for the guards, and the change that all this makes to the generations.
package tagload

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/tagstore"
)

// Plan is one load in progress. Tags, Placements and Result.Tags have an entry for each of the table's fields.
type Plan struct {
	engine.Load
	Result engine.Loaded
	Tags   []abswitch.Tag
	// Placements are shared by the fields that the same rows have.
	Placements []*tagstore.Placement
	// Olds are the versions that the tags replace. That of a new tag is empty.
	Olds []abswitch.Tag
}

// Start names the tags of a load that builds on a generation. The schema and describe are that generation's as queries
// see it, with any real-time updates.
func Start(load engine.Load, base abswitch.Generation, schema expr.Schema, describe func(name string) engine.Tag) (*Plan, error) {
	olds := map[string]abswitch.Tag{}
	for _, tag := range base.Tags {
		if olds[tag.Name] = tag; load.Feed.Name != "" && tag.Source == load.Feed.Name && !load.Merge {
			load.Table.Ensure(tag.Name) // the feed owns it, even if it has no rows for it today
		}
	}
	p := &Plan{Load: load}
	for _, f := range load.Table.Fields {
		tag := abswitch.Tag{Name: f.Name, AsOf: load.AsOf, Source: load.Feed.Name, MaxAge: load.Feed.MaxAge}
		var old abswitch.Tag
		var report engine.LoadedTag
		if field, known := schema[column.Fold(f.Name)]; known {
			old, report.Before = olds[field.Name], new(describe(field.Name))
			if tag.Name = field.Name; !old.Untyped || !report.Before.Updated.IsZero() {
				tag.Type = field.Type
			}
			if load.Feed.Name == "" {
				tag.Source, tag.MaxAge = old.Source, old.MaxAge
			} else if old.Source != "" && old.Source != load.Feed.Name {
				return nil, fault.Conflict.Errorf("%s belongs to source %s; rename or exclude it in source %s, or drop it", field.Name, old.Source, load.Feed.Name)
			}
		}
		p.Tags, p.Olds, p.Result.Tags = append(p.Tags, tag), append(p.Olds, old), append(p.Result.Tags, report)
	}
	return p, nil
}

// LargestFirst lists the fields in the order in which workers finish together.
func (p *Plan) LargestFirst() []int {
	fields := p.Table.Fields
	order := make([]int, len(fields))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(fields[b].Size, fields[a].Size) })
	return order
}

// Place chooses the rows that count, given the ordinals of the table's IDs, and returns the users that have one.
func (p *Plan) Place(ids *column.Cells, assignment *tagstore.Assignment) (users *roaring.Bitmap) {
	p.Result.Rows, p.Result.Skipped, p.Result.Erased = len(ids.Keys), p.Table.Rows-len(ids.Keys), assignment.Erased
	if p.Table.LongRows > 0 {
		p.Result.Rows, p.Result.Skipped = p.Table.LongRows, p.Table.Skipped
	}
	shared, users := map[string]*tagstore.Placement{}, roaring.New()
	for i, f := range p.Table.Fields {
		key := fmt.Sprint(f.Spans())
		if shared[key] == nil {
			shared[key] = assignment.Place(f.Spans(), p.Table.KeepLast())
			users.Or(shared[key].Members)
			p.Result.Duplicates += len(shared[key].Repeats)
		}
		tag, report := &p.Tags[i], &p.Result.Tags[i]
		p.Placements, report.Name = append(p.Placements, shared[key]), tag.Name
		report.InputRows, report.InputRowsBefore = int(shared[key].Members.GetCardinality()), p.Olds[i].InputRows
		if tag.InputRows = report.InputRows; p.Merge && report.InputRowsBefore > 0 {
			tag.InputRows = report.InputRowsBefore
		}
	}
	p.Result.Users = int(users.GetCardinality())
	return users
}

// Change is what the load does to a generation.
func (p *Plan) Change() abswitch.Change {
	change := abswitch.Change{Put: p.Tags, Replace: p.Replace, Dated: p.Dated}
	if p.Merge {
		change.Bases = map[string]string{}
		for i, tag := range p.Tags {
			change.Bases[tag.Name] = p.Olds[i].File
		}
	}
	return change
}

// Apply makes the load part of a manifest. Now is in the store's zone.
func (p *Plan) Apply(m *abswitch.Manifest, now time.Time) (err error) {
	if p.Feed.Name != "" {
		m.Fed[p.Feed.Name] = p.Feed.Folder
	}
	before := Base(m, p.Stage)
	if p.Result.Generation, err = m.Apply(p.Change(), p.Stage, now); err != nil {
		return err
	}
	after, _ := m.Find(p.Result.Generation)
	p.Result.Dropped = nil
	for _, tag := range before.Tags {
		if _, kept := after.Tag(tag.Name); !kept {
			p.Result.Dropped = append(p.Result.Dropped, tag.Name)
		}
	}
	return nil
}
