package engine

import "profiled/column"

// Updates is one request of real-time updates, which takes effect wholly or not at all.
type Updates struct {
	// Key, if it is not "", makes a repeat of the request, as Digest tells, change nothing.
	Key    string
	Digest uint64
	IDs    []string
	Tags   []TagOps
}

// TagOps are the changes to one tag, in the order given.
type TagOps struct {
	column.Field
	Ops []Op
}

// Op is one change to one user's tag.
type Op struct {
	// Time is when it happened, as a timestamp's key, or 0 for now.
	Time  int64
	Value column.Value
	// User is the user's place in Updates.IDs.
	User uint32
	Kind OpKind
}

// OpKind is what an Op does.
type OpKind uint8

// The kinds. Setting a list is a Set of its first value and an Add of each other.
const (
	Set OpKind = iota
	Unset
	Add
	Remove
)

// Updated is what became of some updates.
type Updated struct {
	// Repeated says that the key had been seen, and nothing changed.
	Repeated bool
	// Erased counts the IDs that were skipped, and Superseded the ops that are older than the live data.
	Erased, Superseded int
}

// Purged is what a purge removed.
type Purged struct {
	// Users were erased, and Reclaimed more were in no generation, audience or update.
	Users, Reclaimed int
	// Traces are the erased users' IDs, and those of their values that nobody else has.
	Traces []string
}
