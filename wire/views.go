package wire

import (
	"encoding/json"
	"time"
)

// Views and lookup tables.
var (
	Views       = route[Nothing, ViewsReply](Viewer, "GET /v1/views", "List the views")
	ApplyView   = route[ApplyRequest, View](Admin, "PUT /v1/views/{name}", "Define or change a view, and return once it is backfilled and live")
	RefreshView = route[Named, View](Admin, "POST /v1/views/{name}/refresh", "Stamp a view's tags and lookups again")
	DropView    = route[Named, ViewsReply](Admin, "DELETE /v1/views/{name}", "Drop a view")
	QueryView   = route[ViewQuery, Rows](Viewer, "POST /v1/views/{name}/query", "Query a view")
	Lookups     = route[Nothing, LookupsReply](Viewer, "GET /v1/lookups", "List the lookup tables")
	LoadLookup  = route[LookupRequest, LookupsReply](Admin, "PUT /v1/lookups/{name}", "Load or replace a lookup table")
	DropLookup  = route[Named, LookupsReply](Admin, "DELETE /v1/lookups/{name}", "Drop a lookup table")
)

// Names is a list, which a request may give as a single string.
type Names []string

// UnmarshalJSON implements json.Unmarshaler.
func (n *Names) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = append(append([]byte("["), data...), ']')
	}
	return json.Unmarshal(data, (*[]string)(n))
}

// ApplyRequest is the request of ApplyView.
type ApplyRequest struct {
	Name       string `json:"name,omitempty"`
	Definition string `json:"definition" doc:"The definition, in YAML or JSON."`
	DryRun     bool   `json:"dry_run,omitempty" doc:"Only check it."`
}

// View describes a view.
type View struct {
	Name       string    `json:"name"`
	Definition string    `json:"definition" doc:"As it was applied."`
	Bucket     string    `json:"bucket"`
	Keep       string    `json:"keep,omitempty"`
	Logs       []string  `json:"logs"`
	Dimensions []Column  `json:"dimensions"`
	Grains     []string  `json:"grains" doc:"The time grains that its cells can answer."`
	Metrics    []Metric  `json:"metrics"`
	Cells      int       `json:"cells"`
	Applied    time.Time `json:"applied,omitzero"`
	Problem    string    `json:"problem,omitempty" doc:"Why it cannot be queried now."`
}

// Metric describes a metric of a view.
type Metric struct {
	Column
	Users bool `json:"users,omitempty" doc:"It is a set of users: users_of('view', 'metric', 'where') selects them."`
}

// ViewsReply is the reply of Views.
type ViewsReply struct {
	Views []View `json:"views"`
}

// Query is what views and logs can be asked.
type Query struct {
	GroupBy  Names  `json:"group_by,omitempty" sep:"none" placeholder:"DIMENSION" doc:"Dimensions, and time grains such as day."`
	Metrics  Names  `json:"metrics,omitempty" sep:"none" placeholder:"METRIC" doc:"Metrics, or expressions over them."`
	Where    string `json:"where,omitempty" placeholder:"EXPR" doc:"A filter on dimensions and time grains."`
	Audience string `json:"audience,omitempty" placeholder:"EXPR" doc:"Take only these users' events: an expression, or an audience's name."`
	Having   string `json:"having,omitempty" placeholder:"EXPR" doc:"A filter on the groups."`
	OrderBy  Names  `json:"order_by,omitempty" sep:"none" placeholder:"'KEY DESC'" doc:"What to sort by. Ties go by group_by, and missing values come last."`
	Limit    *int   `json:"limit,omitempty" placeholder:"N" doc:"The size of the page, at most 1,000,000, which is the default; for events it is 100."`
	Offset   int    `json:"offset,omitempty" placeholder:"N" doc:"Pass over this many rows."`
	// WeekStart is the name of a day.
	WeekStart string `json:"week_start,omitempty" placeholder:"monday" doc:"The day that weeks start on."`
	Format    string `json:"format,omitempty" placeholder:"csv" doc:"csv, for CSV instead of JSON or a table."`
}

// WantsCSV reports whether the reply is CSV.
func (q Query) WantsCSV() bool { return q.Format == "csv" }

// ViewQuery is the request of QueryView.
type ViewQuery struct {
	Named
	Query
}

// LogQuery is the request of QueryLog. Without group_by and metrics it lists events.
type LogQuery struct {
	LogName
	Query
	Columns Names `json:"columns,omitempty" sep:"none" placeholder:"COLUMN" doc:"The columns of the events to list. The default is all."`
}

// Rows is a page of a table.
type Rows struct {
	Columns   []string  `json:"columns"`
	Rows      [][]Value `json:"rows"`
	TotalRows int       `json:"total_rows" doc:"On all pages."`
	From      string    `json:"from" enum:"cells,events" doc:"What it was computed from."`
	Answer
}

// LookupRequest is the request of LoadLookup. The input's ID column is the key.
type LookupRequest struct {
	Named
	Input
}

// Lookup describes a lookup table.
type Lookup struct {
	Name    string   `json:"name"`
	Key     string   `json:"key"`
	Columns []Column `json:"columns"`
	Rows    int      `json:"rows"`
}

// LookupsReply is the reply of Lookups.
type LookupsReply struct {
	Lookups []Lookup `json:"lookups"`
}
