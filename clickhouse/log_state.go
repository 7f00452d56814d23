package clickhouse

import (
	"slices"
	"time"

	"profiled/abswitch"
	"profiled/column"
	"profiled/views"
)

// eventState is the logs, views and lookup tables.
//
// Their tables change in place, which ClickHouse cannot do atomically. So each row has the number of the write that
// brought it, and the state says which rows count: those of committed writes, less those that a cut has taken.
type eventState struct {
	Logs  []*eventLog `json:"logs,omitempty"`
	Views []*view     `json:"views,omitempty"`
	// Building is a view that is being backfilled. New batches feed it already.
	Building *view `json:"building,omitempty"`
	// A lookup's File is its table.
	Lookups []abswitch.Lookup `json:"lookups,omitempty"`
	// Ingests counts those that have committed.
	Ingests int64 `json:"ingests,omitempty"`
	// Tagless is by wide table. Whatever removes events clears it.
	Tagless map[string]tagless `json:"tagless,omitempty"`

	// Next numbers the next write. A write's events take the numbers after its own, as their order of arrival.
	Next int64 `json:"next,omitempty"`
	// Open has the writes that may yet commit, by number, and Abandoned those that never will.
	Open      map[int64]openWrite `json:"open,omitempty"`
	Abandoned []abandoned         `json:"abandoned,omitempty"`
}

type openWrite struct {
	Draft  int64 `json:"draft"`
	Before int64 `json:"before"`
}

// abandoned is the numbers from From to before Before, whose rows were last deleted at Swept.
type abandoned struct {
	From   int64     `json:"from"`
	Before int64     `json:"before"`
	Swept  time.Time `json:"swept,omitzero"`
}

type eventLog struct {
	abswitch.Log
	Table string `json:"table"`
	// Number stands for it in cells and receipts.
	Number int64 `json:"number"`
	// Stored has the types that each field has come in. Each is a column of its own, so widening rewrites nothing.
	Stored map[string][]column.Type `json:"stored"`
	// Days are those with events.
	Days    map[int64]logDay `json:"days"`
	TextIDs bool             `json:"text_ids,omitempty"`
	Cuts    []cut            `json:"cuts,omitempty"`
}

type logDay struct {
	Rows   int   `json:"rows"`
	Latest int64 `json:"latest"`
	// Writes have come since its cells were last folded together, when it had Folded rows.
	Writes int `json:"writes,omitempty"`
	Folded int `json:"folded,omitempty"`
}

// view is a view's definition and tables. A new definition gets new tables.
type view struct {
	abswitch.View
	Table   string       `json:"table"`
	Columns []cellColumn `json:"columns"`
	// Feeds are by the name of their log.
	Feeds map[string]*feed `json:"feeds"`
	// Cuts apply to its cells and its stamps alike.
	Cuts []cut `json:"cuts,omitempty"`
}

// feed is how a log's events reach a view. They go into Inlet, which keeps nothing. From there Pipes, which are
// materialized views, reduce them to cells and copy their Stamps to StampTable.
type feed struct {
	Inlet      string         `json:"inlet"`
	Pipes      []string       `json:"pipes"`
	StampTable string         `json:"stamp_table,omitempty"`
	Stamps     []column.Field `json:"stamps,omitempty"`
	// Orphans counts, by day, the expired events that it still has cells for.
	Orphans map[int64]int `json:"orphans"`
}

// fed lists the views that new events must reach.
func (ev *eventState) fed() []*view {
	if ev.Building == nil {
		return ev.Views
	}
	return append(slices.Clip(ev.Views), ev.Building)
}

func (ev *eventState) tables() (names []string) {
	for _, log := range ev.Logs {
		names = append(names, log.Table)
	}
	for _, v := range ev.fed() {
		names = append(names, v.Table)
		for _, f := range v.Feeds {
			names = append(append(names, f.Inlet, f.StampTable), f.Pipes...)
		}
	}
	for _, list := range ev.Tagless {
		names = append(names, list.Table)
	}
	for _, lookup := range ev.Lookups {
		names = append(names, lookup.File)
	}
	return names
}

func (ev *eventState) log(name string) (*eventLog, error) {
	at, err := views.Named("log", ev.Logs, func(l *eventLog) string { return l.Name }, name)
	if err != nil {
		return nil, err
	}
	return ev.Logs[at], nil
}

func (ev *eventState) findView(name string) (*view, error) {
	at, err := views.Named("view", ev.Views, func(v *view) string { return v.Name }, name)
	if err != nil {
		return nil, err
	}
	return ev.Views[at], nil
}

// days tells what a log has of each day, and what a view has, if there is one with that name.
func (ev *eventState) days(logName, viewName string) (days []views.Day) {
	log, _ := ev.log(logName)
	v, _ := ev.findView(viewName)
	fed := v != nil && v.Feeds[log.Name] != nil
	for day := range log.Days {
		days = append(days, views.Day{Day: day, Events: true, Cells: fed && v.keeps(day)})
	}
	if fed {
		for day := range v.Feeds[log.Name].Orphans {
			days = append(days, views.Day{Day: day, Cells: true})
		}
	}
	return days
}

func (v *view) keeps(day int64) bool { return v.ExpiredBefore == 0 || day >= v.ExpiredBefore }

// rowTables are the view's cells, and its tables of stamps.
func (v *view) rowTables() []string {
	names := []string{v.Table}
	for _, f := range v.Feeds {
		if f.StampTable != "" {
			names = append(names, f.StampTable)
		}
	}
	return names
}
