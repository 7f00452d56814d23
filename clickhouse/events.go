package clickhouse

import (
	"context"

	"github.com/jackc/pgx/v5"

	"profiled/clickhouse/chsql"
	"profiled/engine"
	"profiled/expr"
	"profiled/loader"
	"profiled/wire"
)

// eventSchema creates what logs keep in PostgreSQL beside the state.
const eventSchema = ``

// eventState is the logs, views and lookup tables.
type eventState struct{}

// tables lists the pairs and materialized views that the sweep must keep.
func (eventState) tables() []string { return nil }

// eventUsers is a query of local tables for the distinct IDs that have an event, or "" if there are none.
func (e *Engine) eventUsers(*version) string { return "" }

// tidyEvents lets events expire, until ctx ends.
func (e *Engine) tidyEvents(context.Context) {}

// purgeEvents copies the tables of events without the erased users, and returns the edit that lists the copies.
func (p *purge) purgeEvents(context.Context) (func(pgx.Tx, *state) error, error) {
	return func(pgx.Tx, *state) error { return nil }, nil
}

var errNoEvents = engine.Lacking("event logs")

func (sc *scope) behaviour(expr.Cond) (string, error)         { return "", errNoEvents }
func (sc *scope) perUser(*expr.PerUser) (chsql.Column, error) { return chsql.Column{}, errNoEvents }

// Ingest implements engine.Events.
func (e *Engine) Ingest(context.Context, engine.Ingest) (*wire.IngestReport, error) {
	return nil, errNoEvents
}

// DeleteBatch implements engine.Events.
func (e *Engine) DeleteBatch(context.Context, string, string) (int, error) { return 0, errNoEvents }

// DeleteDays implements engine.Events.
func (e *Engine) DeleteDays(context.Context, string, int64, int64) (int, error) {
	return 0, errNoEvents
}

// KeepLog implements engine.Events.
func (e *Engine) KeepLog(context.Context, string, int) error { return errNoEvents }

// DropLog implements engine.Events.
func (e *Engine) DropLog(context.Context, string) error { return errNoEvents }

// ApplyView implements engine.Events.
func (e *Engine) ApplyView(context.Context, wire.ApplyRequest) (*wire.View, error) {
	return nil, errNoEvents
}

// RefreshView implements engine.Events.
func (e *Engine) RefreshView(context.Context, string) (*wire.View, error) { return nil, errNoEvents }

// DropView implements engine.Events.
func (e *Engine) DropView(context.Context, string) error { return errNoEvents }

// LoadLookup implements engine.Events.
func (e *Engine) LoadLookup(context.Context, string, *loader.Table) error { return errNoEvents }

// DropLookup implements engine.Events.
func (e *Engine) DropLookup(context.Context, string) error { return errNoEvents }

func (s *snapshot) Logs() []wire.Log              { return []wire.Log{} }
func (s *snapshot) Views() []wire.View            { return []wire.View{} }
func (s *snapshot) Lookups() []wire.Lookup        { return []wire.Lookup{} }
func (s *snapshot) Log(string) (*expr.Log, error) { return nil, errNoEvents }

func (s *snapshot) LogSpread(string, string) (engine.Spread, error) {
	return engine.Spread{}, errNoEvents
}

func (s *snapshot) Aggregate(context.Context, engine.Question) (*engine.Page, error) {
	return nil, errNoEvents
}

func (s *snapshot) ListEvents(context.Context, engine.Question, []string) (*engine.Page, error) {
	return nil, errNoEvents
}

func (s *snapshot) Hold(context.Context, expr.Cond) (expr.Cond, error) { return nil, errNoEvents }

func (s *snapshot) MedianGaps(context.Context, *expr.Chain, expr.Cond) ([]float64, error) {
	return nil, engine.Lacking(wire.Funnels)
}
