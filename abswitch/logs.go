package abswitch

import (
	"time"

	"profiled/column"
)

// Log is an event log. Days are the keys of dates, in the store's zone.
type Log struct {
	Name string `json:"name"`
	// ID and Time name columns. Fields are all but the ID, and Untyped those that have had no value to take a type from.
	ID      string         `json:"id,omitempty"`
	Time    string         `json:"time"`
	Fields  []column.Field `json:"fields"`
	Untyped []string       `json:"untyped,omitempty"`
	// Digits has, for each column of exact numbers, the most digits that a value has had before its point.
	Digits map[string]int `json:"digits,omitempty"`
	// Keep is how many days before today stay, or 0 for all. Events before the day ExpiredBefore have been dropped.
	Keep          int   `json:"keep,omitempty"`
	ExpiredBefore int64 `json:"expired_before,omitempty"`
	// Arrivals numbers the next event.
	Arrivals int64 `json:"arrivals"`
	// Batches is the file with its batches' keys, and Users that with everyone who has an event.
	Batches string `json:"batches,omitempty"`
	Users   string `json:"users,omitempty"`
	Parts   []Part `json:"parts,omitempty"`
}

// Part is some events of one day, and what each view makes of them.
type Part struct {
	Day int64 `json:"day"`
	// File is "" once the events have expired.
	File   string           `json:"file,omitempty"`
	Rows   int              `json:"rows"`
	Latest int64            `json:"latest"`
	Views  map[string]Cells `json:"views,omitempty"`
}

// Cells is a view's share of a part.
type Cells struct {
	File string `json:"file"`
	Rows int    `json:"rows"`
	// Stamps is the file with the tags and lookups of each event.
	Stamps string `json:"stamps,omitempty"`
	// Signature and Refreshes are the view's when they were built.
	Signature string `json:"signature"`
	Refreshes int    `json:"refreshes,omitempty"`
}

// View is a materialized view.
type View struct {
	Name       string    `json:"name"`
	Definition string    `json:"definition"`
	Applied    time.Time `json:"applied"`
	Refreshes  int       `json:"refreshes,omitempty"`
	// Stamps keep their types here, since their tags and lookup tables may go.
	Stamps []column.Field `json:"stamps,omitempty"`
	// Known has the first day of each metric, by signature, that was added after events had expired.
	Known map[string]int64 `json:"known,omitempty"`
	// ExpiredBefore is as a log's.
	ExpiredBefore int64 `json:"expired_before,omitempty"`
}

// Lookup is a lookup table.
type Lookup struct {
	Name   string         `json:"name"`
	Key    string         `json:"key"`
	Fields []column.Field `json:"fields"`
	Rows   int            `json:"rows"`
	File   string         `json:"file"`
}

func (m *Manifest) addEventFiles(names map[string]bool) {
	for _, log := range m.Logs {
		names[log.Batches], names[log.Users] = true, true
		for _, part := range log.Parts {
			names[part.File] = true
			for _, cells := range part.Views {
				names[cells.File], names[cells.Stamps] = true, true
			}
		}
	}
	for _, lookup := range m.Lookups {
		names[lookup.File] = true
	}
}

// Has reports whether the snapshot has a file.
func (s *Snapshot) Has(name string) bool { return s.files[name] != nil }
