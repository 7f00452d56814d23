package model

import (
	"maps"
	"slices"
	"time"
)

// History is generations, the real-time updates that lie over them, and who has been erased.
type History struct {
	// A user is a place in ids. One who is readmitted gets a new place, and so none of their old data.
	ids     []string
	users   map[string]int
	barred  map[string]bool
	erased  map[int]bool
	updates []Update
}

// NewHistory returns an empty one.
func NewHistory() *History {
	return &History{users: map[string]int{}, barred: map[string]bool{}, erased: map[int]bool{}}
}

// Generation has a version of each tag that is or was loaded.
type Generation map[string]version

type version struct {
	// tag is nil once it is dropped.
	tag  *Tag
	rows map[int][]Value
	// Updates lie over it from since on, or for the users of a merge from their cut.
	since time.Time
	cuts  map[int]time.Time
}

func (v version) counts(u Update) bool {
	return !u.Time.Before(v.since) && !u.Time.Before(v.cuts[u.user])
}

// Has reports whether a tag is loaded.
func (g Generation) Has(name string) bool { return g[name].tag != nil }

// Update is one change of one tag.
type Update struct {
	ID  string
	Tag *Tag
	// Op is "set", "add" or "remove". To unset is to set no values.
	Op     string
	Values []Value
	Time   time.Time

	user int
}

func (u Update) apply(cell []Value) []Value {
	if cell = slices.Clone(cell); u.Op == "set" {
		cell = nil
	}
	for _, value := range u.Values {
		equal := func(other Value) bool { return Compare(value, other) == 0 }
		if u.Op == "remove" {
			cell = slices.DeleteFunc(cell, equal)
		} else if !slices.ContainsFunc(cell, equal) {
			cell = append(cell, value)
		}
	}
	return cell
}

func (h *History) user(id string) int {
	if _, known := h.users[id]; !known {
		h.users[id], h.ids = len(h.ids), append(h.ids, id)
		h.erased[h.users[id]] = h.barred[id]
	}
	return h.users[id]
}

// Update notes an update, unless its user is erased.
func (h *History) Update(u Update) {
	if u.user = h.user(u.ID); !h.barred[u.ID] {
		h.updates = append(h.updates, u)
		slices.SortStableFunc(h.updates, func(a, b Update) int { return a.Time.Compare(b.Time) })
	}
}

// Erase takes a user out of everything.
func (h *History) Erase(id string) { h.barred[id], h.erased[h.user(id)] = true, true }

// Barred lists the erased IDs.
func (h *History) Barred() []string { return slices.Sorted(maps.Keys(h.barred)) }

// Readmit lets an erased ID in again.
func (h *History) Readmit(id string) {
	delete(h.barred, id)
	delete(h.users, id)
}

// Forget drops the updates that lie over none of some generations.
func (h *History) Forget(kept []Generation) {
	h.updates = slices.DeleteFunc(h.updates, func(u Update) bool {
		return !slices.ContainsFunc(kept, func(g Generation) bool { return g[u.Tag.Name].counts(u) })
	})
}

// Updated reports whether updates lie over a tag: any of users who are still there, and any of erased ones.
func (h *History) Updated(g Generation, name string) (present, erased bool) {
	for _, u := range h.updates {
		if u.Tag.Name == name && g[name].counts(u) {
			present, erased = present || !h.erased[u.user], erased || h.erased[u.user]
		}
	}
	return present, erased
}

// Change makes a generation of another.
type Change func(Generation) Generation

// Load returns what loading a table does. A zero asOf is none.
func (h *History) Load(input *Table, merge, replace bool, asOf time.Time) Change {
	users := make([]int, len(input.IDs))
	for row, id := range input.IDs {
		users[row] = h.user(id)
	}
	return func(old Generation) Generation {
		next := Generation{}
		for name, v := range old {
			if next[name] = v; replace {
				next[name] = version{since: v.since}
			}
		}
		for _, tag := range input.Tags {
			before := old[tag.Name]
			v := version{tag, map[int][]Value{}, before.since, map[int]time.Time{}}
			if maps.Copy(v.cuts, before.cuts); merge {
				maps.Copy(v.rows, before.rows)
			} else if !asOf.IsZero() {
				v.since, v.cuts = asOf, nil
			}
			for row, user := range users {
				if v.rows[user] = slices.DeleteFunc(slices.Clone(tag.Cells[row]), isMissing); merge && asOf.After(v.cuts[user]) {
					v.cuts[user] = asOf
				}
			}
			next[tag.Name] = v
		}
		return next
	}
}

// Drop returns what dropping a tag at some time does.
func Drop(name string, now time.Time) Change {
	return func(old Generation) Generation {
		next := Generation{}
		maps.Copy(next, old)
		next[name] = version{since: now}
		return next
	}
}

// Population is everyone with a row or an update in a generation.
func (h *History) Population(g Generation) *Table {
	all, members := &Table{IDs: h.ids}, map[int]bool{}
	column := func(like *Tag) *Tag {
		if all.Tag(like.Name) == nil {
			tag := *like
			tag.Cells, all.Tags = make([][]Value, len(h.ids)), append(all.Tags, &tag)
		}
		return all.Tag(like.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(g)) {
		if g.Has(name) {
			tag := column(g[name].tag)
			for user, cell := range g[name].rows {
				tag.Cells[user], members[user] = cell, true
			}
		}
	}
	for _, u := range h.updates {
		if g[u.Tag.Name].counts(u) && !h.erased[u.user] {
			tag := column(u.Tag)
			tag.Cells[u.user], members[u.user] = u.apply(tag.Cells[u.user]), true
		}
	}
	return all.Pick(slices.DeleteFunc(slices.Sorted(maps.Keys(members)), func(user int) bool { return h.erased[user] }))
}
