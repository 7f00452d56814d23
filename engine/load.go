package engine

import (
	"time"

	"profiled/loader"
)

// Load asks for a table's columns to become tags.
type Load struct {
	Table *loader.Table
	// Replace drops the other tags. Merge keeps the values of users that the table does not have.
	Replace, Merge bool
	Stage          bool
	// OnDuplicate is "first" or "last" to choose among a user's rows, or "" to insist that they agree.
	OnDuplicate string
	AsOf        time.Time
	// Check sees the figures before anything is built, and can refuse the load.
	Check func(*Loaded) error
}

// Loaded is the figures of a load.
type Loaded struct {
	// Rows had an ID, Skipped had none, and Duplicates repeated a user's tags.
	Rows, Skipped, Duplicates int
	// Users were in the input, and Matched of them in the live population, of PopulationBefore.
	Users, Matched, PopulationBefore int
	Tags                             []LoadedTag

	// The rest is known once the load is done.
	Generation string
	Population int
	Dropped    []string
	Bytes      int64
}

// LoadedTag is one tag of a load.
type LoadedTag struct {
	Tag
	// InputRows is how many users had a row for it in this load, and InputRowsBefore in its last full one.
	InputRows, InputRowsBefore int
	// Before is the version that it replaces, if there is one.
	Before *Tag
}
