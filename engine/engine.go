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
	// Zone is the store's time zone.
	Zone() *time.Location
	// Snapshot pins a generation: the live one for "".
	Snapshot(generation string) (Snapshot, error)
	// Generations lists the kept ones, oldest first, and then the staged one.
	Generations() ([]Generation, error)

	Load(ctx context.Context, load Load) (*Loaded, error)
	// Fed returns the last folder that a feed has loaded, or "".
	Fed(feed string) string
	// Drop removes tags in a new generation, or in the staged one, and returns its name.
	Drop(tags []string, stage bool) (string, error)
	// Switch makes a generation live: the staged one for "". Force overrides changes made since it was staged.
	Switch(generation string, force bool) error
	Rollback() error
	// Discard forgets the staged generation.
	Discard() error

	Close() error
}

// Snapshot is one state of the data, which stays as it is until Release.
type Snapshot interface {
	Generation() string
	Population() int
	Tags() []Tag
	// Tag describes a field of the schema.
	Tag(name string) Tag
	Schema() expr.Schema

	Count(ctx context.Context, cond expr.Cond) (int, error)
	// Absent returns those of the mentioned values that no user has. It may pass over some that are costly to check.
	Absent(ctx context.Context, mentions []expr.Mention) ([]expr.Mention, error)
	Spread(tag string) (Spread, error)
	// Profile returns the size of a crowd and a distribution for each request.
	Profile(ctx context.Context, cond expr.Cond, requests []Breakdown) (int, []Distribution, error)
	// IntegerIDs reports whether every batch has its IDs as ints.
	IntegerIDs() (bool, error)
	Export(ctx context.Context, export Export, sink Sink) error
	// User calls found with a batch of the one user and all tags, unless the population has no such user.
	User(id string, found func(*column.Batch)) error

	Release()
}

// Tag describes a tag in one generation.
type Tag struct {
	column.Field
	// Users counts those with a value.
	Users        int
	AsOf, Loaded time.Time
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
	Columns []string
	// Limit keeps the first users in Order, or without an order a sample chosen by Seed. It is negative for all.
	Limit int
	Order []Order
	Seed  uint64
}

// Order is one key of a sort. Missing values come last.
type Order struct {
	Tag        string
	Descending bool
}

// Sink receives an export's batches, on several goroutines, and does what it can with each. What it returns is then
// called in the batches' order. The batch is valid until that has returned.
type Sink func(*column.Batch) (finish func() error, err error)
