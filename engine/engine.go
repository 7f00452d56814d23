// Package engine is what the service needs of a storage engine. Queries arrive checked, results leave as values and
// user IDs, and no ordinal crosses it.
package engine

import (
	"context"
	"math/big"
	"time"

	"profiled/column"
	"profiled/expr"
)

// Engine keeps generations of tags.
type Engine interface {
	Events

	// Zone is the store's time zone.
	Zone() *time.Location
	// Snapshot pins a generation: the live one for "".
	Snapshot(generation string) (Snapshot, error)
	// Generations lists the kept ones, oldest first, and then the staged one. If it cannot count their users, it may
	// return them along with the error.
	Generations() ([]Generation, error)

	Load(ctx context.Context, load Load) (*Loaded, error)
	// Fed returns the last folder that a feed has loaded, or "".
	Fed(feed string) string
	// Drop removes tags in a new generation, or in the staged one, and returns its name.
	Drop(tags []string, stage bool, verify Verify) (string, error)
	// Switch makes a generation live: the staged one for "". Force overrides changes made since it was staged.
	Switch(generation string, force bool, verify Verify) error
	Rollback() error
	// Discard forgets the staged generation.
	Discard() error

	// Update returns once the updates are durable and visible.
	Update(ctx context.Context, updates *Updates) (Updated, error)
	// StoreSet keeps a list of IDs under a new name, for expr.Member. DropSets removes sets.
	StoreSet(ctx context.Context, name string, ids *column.Cells) (StoredSet, error)
	DropSets(unwanted func(name string) bool) error

	// Erase takes users out of every result at once, keeps them out of all input, and counts those that it knew.
	Erase(ids []string) (known int, err error)
	// Readmit lets an erased ID in again, unless the store still has the user's old data, which only Purge removes.
	Readmit(ctx context.Context, id string) (wasErased, unpurged bool, err error)
	// Purge rewrites the store without the erased users. It calls scrub with their traces before it commits.
	Purge(ctx context.Context, scrub func(traces []string) error) (Purged, error)

	Close() error
}

// Verify can refuse a change of the live tags.
type Verify func(before, after expr.Schema) error

// StoredSet is what became of a list of IDs.
type StoredSet struct {
	// IDs counts the distinct ones that were kept, Matched those in the population, and Erased the skipped.
	IDs, Matched, Erased int
	// Unmatched are the first few others.
	Unmatched []string
}

// ValuesPage asks for some of a tag's values, with the users of each.
type ValuesPage struct {
	Tag string
	// Search keeps those whose text contains it, in any case.
	Search string
	// ByValue orders them by value, and not the commonest first.
	ByValue       bool
	Offset, Limit int
}

// Snapshot is one state of the data, which stays as it is until Release.
type Snapshot interface {
	EventsSnapshot

	Generation() string
	Population() int
	// At is another generation at the same moment. It shares this one's Release.
	At(generation string) (Snapshot, error)
	// Fields are the tags in order, and Tags the same with their figures.
	Fields() []column.Field
	Tags() ([]Tag, error)
	// Tag describes a field, but its Users may be out of date.
	Tag(name string) Tag
	Schema() expr.Schema

	Count(ctx context.Context, cond expr.Cond) (int, error)
	// Explain describes how a condition would be answered.
	Explain(ctx context.Context, cond expr.Cond) (string, error)
	// Test reports, for each condition, which of some users it selects. It reads nothing of the others.
	Test(ctx context.Context, conds []expr.Cond, ids []string) ([][]bool, error)
	// Absent returns those of the mentioned values that no user has. It may pass over some that are costly to check.
	Absent(ctx context.Context, mentions []expr.Mention) ([]expr.Mention, error)
	Spread(tag string) (Spread, error)
	// Profile returns the size of a crowd and a distribution for each request.
	Profile(ctx context.Context, cond expr.Cond, requests []Breakdown) (int, []Distribution, error)
	// Values returns a page of values, and how many there are.
	Values(ctx context.Context, page ValuesPage) ([]ValueCounts, int, error)
	// IntegerIDs reports whether every batch has its IDs as ints.
	IntegerIDs() (bool, error)
	Export(ctx context.Context, export Export, sink Sink) error
	// Freeze keeps the users that Export would give, under a new name, for expr.Member.
	Freeze(ctx context.Context, name string, selection Export) error
	// User calls found with a batch of the one user, unless the population has no such user.
	User(id string, tags []column.Field, found func(*column.Batch)) error

	Release()
}

// Tag describes a tag in one generation.
type Tag struct {
	column.Field
	// Users counts those with a value.
	Users        int
	AsOf, Loaded time.Time
	// Updated is the time of its latest real-time update, if any lies over it.
	Updated time.Time
	// Source is the feed that owns it, and MaxAge that feed's.
	Source string
	MaxAge time.Duration
}

// Generation describes a generation.
type Generation struct {
	Name    string
	Created time.Time
	// Previous marks the one that a rollback would make live.
	Live, Previous, Staged bool
	Population             int
	Tags                   []Tag
}

// Spread is enough of a tag's values to choose buckets for them.
type Spread struct {
	// Distinct is at least this many, and exact if small.
	Distinct int
	// Users is about how many have a value.
	Users int
	// Nearly all values are from Low to High.
	Low, Median, High column.Value
}

// Breakdown asks for a tag's distribution: by bucket if there are edges, and otherwise by value.
type Breakdown struct {
	Tag string
	// Edges ascend, and lie between the buckets: there is one more bucket than edges.
	Edges []column.Value
	// Top keeps only the commonest values, unless it is 0.
	Top int
	// Only, if it is not nil, is the values to list instead, in its order.
	Only []column.Value
}

// Distribution is how a tag's values are spread over a crowd. A user counts once in each value or bucket.
type Distribution struct {
	// Users counts those with the tag.
	Users Counts
	// Values are those in the crowd, the commonest first and then in their order. Distinct counts them before Top.
	Values   []ValueCounts
	Distinct int
	Buckets  []Counts
	// Stats are for numbers and times, if the crowd has any.
	Stats *Stats
}

// Counts are users in the crowd and in the whole population.
type Counts struct{ Crowd, Population int }

// ValueCounts are the users with one value.
type ValueCounts struct {
	Value column.Value
	Counts
}

// Stats summarise N values.
type Stats struct {
	N        int
	Min, Max column.Value
	// Sum adds the digits of exact numbers or the keys of times, and FloatSum floats.
	Sum      *big.Int
	FloatSum float64
}

// Export asks for a crowd's users.
type Export struct {
	Cond    expr.Cond
	Columns []column.Field
	// Limit keeps the first users in Order, or without an order a sample chosen by Seed. It is negative for all.
	Limit int
	Order []Order
	Seed  uint64
	// Paged takes, instead of a sample, the next users in the engine's own order: after the ID After, or from the start.
	Paged bool
	After string
}

// Order is one key of a sort. Missing values come last.
type Order struct {
	Tag        string
	Descending bool
}

// Sink receives an export's batches, on several goroutines, and does what it can with each. What it returns is then
// called in the batches' order. The batch is valid until that has returned.
type Sink func(*column.Batch) (finish func() error, err error)
