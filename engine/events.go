package engine

import (
	"context"
	"time"

	"profiled/column"
	"profiled/expr"
	"profiled/loader"
	"profiled/wire"
)

// Events keeps logs, and the views and lookup tables that go with them. Each call takes effect wholly or not at all.
type Events interface {
	// Ingest returns once the events are durable, and visible in the log and all its views.
	Ingest(ctx context.Context, ingest Ingest) (*wire.IngestReport, error)
	// DeleteBatch and DeleteDays count the events that they remove. Days are the keys of dates, and to is exclusive.
	DeleteBatch(ctx context.Context, log, key string) (int, error)
	DeleteDays(ctx context.Context, log string, from, to int64) (int, error)
	// KeepLog sets how many days before today stay, or 0 for all.
	KeepLog(ctx context.Context, log string, days int) error
	DropLog(ctx context.Context, log string) error

	// ApplyView returns once the view is built and live.
	ApplyView(ctx context.Context, request wire.ApplyRequest) (*wire.View, error)
	RefreshView(ctx context.Context, name string) (*wire.View, error)
	DropView(ctx context.Context, name string) error
	LoadLookup(ctx context.Context, name string, table *loader.Table) error
	DropLookup(ctx context.Context, name string) error
}

// Ingest asks for a table's rows to become events.
type Ingest struct {
	Log   string
	Table *loader.Table
	// ID and Time name columns, unless they are left to the log or to their usual names.
	ID, Time string
	// Batches has one for each of the table's Origins. Those with the same key are one batch.
	Batches []Batch
	// Directories were read whole, so every batch that came from them must still be among these.
	Directories []string
	Replace     bool
	// Live events come in small batches and may lack a time.
	Live bool
}

// Batch identifies some input.
type Batch struct {
	// Key is "" for a batch that is always new. Located says that it is a file's location.
	Key     string
	Located bool
	Digest  uint64
}

// EventsSnapshot is the part of a snapshot that is about events.
type EventsSnapshot interface {
	Logs() []wire.Log
	Views() []wire.View
	Lookups() []wire.Lookup
	// Log finds a log for expr.Env.
	Log(name string) (*expr.Log, error)
	// LogSpread describes a column, a stamp or a lookup of a log by its latest parts. Its Users count events.
	LogSpread(log, column string) (Spread, error)

	// Aggregate answers a question with groups, and ListEvents with events.
	Aggregate(ctx context.Context, question Question) (*Page, error)
	ListEvents(ctx context.Context, question Question, columns []string) (*Page, error)
	// Hold works a condition out, and returns one that stands for its users in this snapshot.
	Hold(ctx context.Context, cond expr.Cond) (expr.Cond, error)
	// MedianGaps returns, for each step after the first, the median seconds since the one before, or NaN.
	MedianGaps(ctx context.Context, chain *expr.Chain, among expr.Cond) ([]float64, error)
}

// Question is a query of a view, or else of a log.
type Question struct {
	View, Log string
	wire.Query
	Now time.Time
	// Among, unless it is nil, selects the users whose events count. User, unless it is "", is the only one.
	Among expr.Cond
	User  string
	// Except, unless it is nil, selects users whose events are not listed.
	Except expr.Cond
	// MostGroups, unless it is 0, limits the groups that are worked out.
	MostGroups int
	// Permit, unless it is nil, can refuse the columns of a log that the question names.
	Permit func(log string, fields []column.Field) error
}

// Page is some rows of an answer.
type Page struct {
	Names       []string
	Columns     []*column.Cells
	Rows, Total int
	FromEvents  bool
	// Logs are those that it draws on.
	Logs []string
}
