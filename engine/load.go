package engine

import (
	"time"

	"profiled/column"
	"profiled/loader"
)

// Load asks for a table's columns to become tags.
type Load struct {
	Table *loader.Table
	// Replace drops the other tags. Merge keeps the values of users that the table does not have.
	Replace, Merge bool
	Stage          bool
	// DryRun does all but store anything.
	DryRun bool
	Feed   Feed
	AsOf   time.Time
	// Dated says that AsOf was given, and is not just the time of the load.
	Dated  bool
	Verify Verify
	// Check sees the figures before anything is built, and can refuse the load.
	Check func(*Loaded) error
}

// Feed is the named source of a load, if it has one. It owns the tags that it loads: those that its table lacks become
// empty, and no other feed can load them.
type Feed struct {
	// Folder is remembered with the data, for Engine.Fed.
	Name, Folder string
	MaxAge       time.Duration
}

// Loaded is the figures of a load.
type Loaded struct {
	// Rows had an ID, Skipped had none, and Duplicates repeated a user's tags.
	Rows, Skipped, Duplicates int
	// Erased counts the rows of erased users, which were skipped.
	Erased int
	// Users were in the input, and Matched of them in the live population, of PopulationBefore.
	Users, Matched, PopulationBefore int
	// Lookalikes counts new IDs that differ from known ones only by leading zeros or case. Lookalike is one, and its twin.
	Lookalikes int
	Lookalike  [2]string
	Tags       []LoadedTag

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
	// Samples are, in a dry run, the first few distinct values.
	Samples column.Vector
}
