package model

import (
	"math"
	"slices"
)

// Store is what loads have made live. The zero value is empty.
type Store struct {
	ids     []string
	numbers map[string]int
	tags    []storedTag
}

type storedTag struct {
	Tag
	// rows has an entry for each user who had a row in the tag's source, by the user's number.
	rows map[int][]Value
}

// Load replaces the input's tags, and keeps the others.
func (s *Store) Load(input *Table) { s.put(input, false) }

// Merge changes only the input's tags of the input's users.
func (s *Store) Merge(input *Table) { s.put(input, true) }

// Replace keeps only the input's tags.
func (s *Store) Replace(input *Table) {
	s.tags = nil
	s.Load(input)
}

// Drop removes a tag.
func (s *Store) Drop(name string) {
	s.tags = slices.DeleteFunc(s.tags, func(tag storedTag) bool { return tag.Name == name })
}

func (s *Store) put(input *Table, merge bool) {
	users := s.number(input.IDs)
	for _, tag := range input.Tags {
		at := slices.IndexFunc(s.tags, func(old storedTag) bool { return old.Name == tag.Name })
		fresh := storedTag{*tag, make(map[int][]Value, len(users))}
		if at < 0 {
			at, s.tags = len(s.tags), append(s.tags, fresh)
		} else if !merge {
			s.tags[at] = fresh
		}
		for row, cell := range tag.Cells {
			if slices.ContainsFunc(cell, isMissing) {
				cell = slices.DeleteFunc(slices.Clone(cell), isMissing)
			}
			s.tags[at].rows[users[row]] = cell
		}
	}
}

func (s *Store) number(ids []string) (users []int) {
	if s.numbers == nil {
		s.numbers = map[string]int{}
	}
	for _, id := range ids {
		if _, known := s.numbers[id]; !known {
			s.numbers[id], s.ids = len(s.ids), append(s.ids, id)
		}
		users = append(users, s.numbers[id])
	}
	return users
}

func isMissing(v Value) bool {
	f, float := v.(float64)
	return v == nil || float && math.IsNaN(f)
}

// Population is everyone with a row in the source of a live tag.
func (s *Store) Population() *Table {
	all, member := &Table{IDs: s.ids}, make([]bool, len(s.ids))
	for _, stored := range s.tags {
		stored.Cells = make([][]Value, len(s.ids))
		for user, cell := range stored.rows {
			stored.Cells[user], member[user] = cell, true
		}
		all.Tags = append(all.Tags, &stored.Tag)
	}
	var users []int
	for user := range member {
		if member[user] {
			users = append(users, user)
		}
	}
	return all.Pick(users)
}
