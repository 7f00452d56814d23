package wire

import "time"

// Event logs and behaviour.
var (
	Ingest     = route[IngestRequest, Job](Admin, "POST /v1/logs/{log}/ingests", "Start to ingest files")
	PostEvents = route[EventsRequest, IngestReport](Editor, "POST+ /v1/logs/{log}/events", "Add a batch of events, as JSON Lines")
	Logs       = route[Nothing, LogsReply](Viewer, "GET /v1/logs", "List the logs")
	QueryLog   = route[LogQuery, Rows](Viewer, "POST /v1/logs/{log}/query", "Aggregate a log, or page through its events")
	TrimLog    = route[TrimRequest, Trimmed](Admin, "POST /v1/logs/{log}/delete", "Delete a batch or a range of days, from the views too")
	KeepLog    = route[KeepRequest, LogsReply](Admin, "PUT /v1/logs/{log}/keep", "Set how long a log keeps its events")
	DropLog    = route[LogName, LogsReply](Admin, "DELETE /v1/logs/{log}", "Drop a log")
	UserEvents = route[UserEventsRequest, UserEventsReply](Exporter, "GET /v1/users/{id}/events", "List a user's latest events")
	Funnel     = route[FunnelRequest, FunnelReply](Viewer, "POST /v1/funnel", "Count a funnel")
	Retention  = route[RetentionRequest, RetentionReply](Viewer, "POST /v1/retention", "Count retention by cohort")
)

// LogName names a log.
type LogName struct {
	Log string `json:"log,omitempty" arg:"" doc:"The log."`
}

// IngestRequest is the request of Ingest.
type IngestRequest struct {
	LogName
	Input
	Time    string `json:"time,omitempty" placeholder:"COLUMN" doc:"The column with the event's time. Not needed if it has a usual name, or the log exists."`
	Batch   string `json:"batch,omitempty" placeholder:"KEY" doc:"Make all the files one batch with this key. The default is a batch for each, keyed by its location."`
	Replace bool   `json:"replace,omitempty" doc:"Swap a batch whose content has changed, or whose file has gone from its directory."`
	// Locations let a client that uploads its files key them as the server would.
	Locations   map[string]string `json:"locations,omitempty" kong:"-" doc:"Where each upload came from, by its source."`
	Directories []string          `json:"directories,omitempty" kong:"-" doc:"The directories whose files were all uploaded."`
}

// EventsRequest is the query of PostEvents.
type EventsRequest struct {
	LogName
	ID      string `json:"id,omitempty" doc:"The field with the user ID. Not needed if it has a usual name, or the log exists."`
	Time    string `json:"time,omitempty" doc:"The field with the event's time, likewise. Without one, events get the time that they arrive."`
	Replace bool   `json:"replace,omitempty" doc:"Swap the batch that had this Idempotency-Key, if its content was other."`
	Idempotent
}

// IngestReport is what became of some events.
type IngestReport struct {
	Log       string   `json:"log"`
	Events    int      `json:"events" doc:"How many were added."`
	Anonymous int      `json:"anonymous" doc:"Those of them without a user."`
	Skipped   int      `json:"skipped" doc:"Rows without a time."`
	Erased    int      `json:"erased" doc:"Events of erased users, which were skipped."`
	Batches   []string `json:"batches" doc:"The keys of the new batches."`
	Repeated  int      `json:"repeated" doc:"Batches that the log had already, which changed nothing."`
	Replaced  int      `json:"replaced" doc:"Batches that were swapped or removed."`
	Timezone  string   `json:"timezone"`
	Seconds   float64  `json:"seconds"`
	Warnings  []string `json:"warnings"`
}

// Column describes a column of a log, a lookup table or a view.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type" enum:"string,int,decimal,float,bool,date,timestamp"`
	List bool   `json:"list,omitempty"`
}

// Log describes a log.
type Log struct {
	Name          string    `json:"name"`
	ID            string    `json:"id,omitempty" doc:"The column with the user ID, if it has one."`
	Time          string    `json:"time" doc:"The column with the time."`
	Columns       []Column  `json:"columns"`
	Events        int       `json:"events"`
	Parts         int       `json:"parts"`
	FirstDay      string    `json:"first_day,omitempty"`
	Latest        time.Time `json:"latest,omitzero" doc:"The time of its latest event."`
	Keep          string    `json:"keep,omitempty"`
	ExpiredBefore string    `json:"expired_before,omitempty" doc:"The first day that has not expired, if any has."`
}

// LogsReply is the reply of Logs.
type LogsReply struct {
	Logs []Log `json:"logs"`
}

// TrimRequest is the request of TrimLog. It has a batch, or days.
type TrimRequest struct {
	LogName
	Batch string `json:"batch,omitempty" placeholder:"KEY" doc:"The batch: its key, or its file's location."`
	From  string `json:"from,omitempty" placeholder:"DAY" doc:"The first day to delete."`
	To    string `json:"to,omitempty" placeholder:"DAY" doc:"The first day to keep after it."`
}

// Trimmed is the reply of TrimLog.
type Trimmed struct {
	Events int `json:"events" doc:"How many were deleted."`
}

// KeepRequest is the request of KeepLog.
type KeepRequest struct {
	LogName
	Keep string `json:"keep" arg:"" doc:"How many days before today to keep, like 10d, or forever."`
}

// UserEventsRequest is the request of UserEvents.
type UserEventsRequest struct {
	ID    string `json:"id" arg:"" doc:"The user's ID."`
	Limit int    `json:"limit,omitempty" placeholder:"100" doc:"How many of each log."`
}

// UserEventsReply is the reply of UserEvents.
type UserEventsReply struct {
	Logs map[string]Rows `json:"logs" doc:"The newest first, for each log that has any."`
}

// Step is the events of a log that pass a filter.
type Step struct {
	Log   string `json:"log"`
	Where string `json:"where,omitempty"`
}

// Period limits a funnel or a retention table.
type Period struct {
	From     string `json:"from,omitempty" placeholder:"TIME" doc:"The first day or moment."`
	To       string `json:"to,omitempty" placeholder:"TIME" doc:"The first day or moment after it."`
	Audience string `json:"audience,omitempty" placeholder:"EXPR" doc:"Count only these users: an expression, or an audience's name."`
	At
}

// FunnelRequest is the request of Funnel.
type FunnelRequest struct {
	Steps   []Step `json:"steps" kong:"-"`
	Ordered bool   `json:"ordered,omitempty" doc:"Each step must come at or after the one before. A window implies it."`
	Window  string `json:"window,omitempty" placeholder:"7d" doc:"All steps must be within this long of the first."`
	Period
	GroupBy Names `json:"group_by,omitempty" placeholder:"TAG|day|week|month" doc:"Break it down by a tag, or by the period of the first step."`
}

// FunnelReply is the reply of Funnel.
type FunnelReply struct {
	Steps  []FunnelStep  `json:"steps"`
	Groups []FunnelGroup `json:"groups,omitempty"`
	Answer
}

// FunnelGroup is the funnel of one value or period.
type FunnelGroup struct {
	Value Value        `json:"value"`
	Steps []FunnelStep `json:"steps"`
}

// FunnelStep is the users who came as far as a step.
type FunnelStep struct {
	Users         int      `json:"users"`
	Conversion    float64  `json:"conversion" doc:"As a share of the step before."`
	Overall       float64  `json:"overall" doc:"As a share of the first step."`
	MedianSeconds *float64 `json:"median_seconds,omitempty" doc:"In an ordered funnel, the median time from the step before."`
	Expr          string   `json:"expr" doc:"Selects these users."`
	Dropped       int      `json:"dropped" doc:"Those who came to the step before and no farther."`
	DroppedExpr   string   `json:"dropped_expr,omitempty"`
}

// RetentionRequest is the request of Retention.
type RetentionRequest struct {
	Start     Step   `json:"start" kong:"-"`
	Return    *Step  `json:"return,omitempty" kong:"-" doc:"The default is the same as start."`
	Unit      string `json:"period,omitempty" name:"period" placeholder:"day|week|month" doc:"The length of a period; day by default."`
	FirstTime bool   `json:"first_time,omitempty" doc:"A cohort has only the users whose first start ever is in it."`
	WeekStart string `json:"week_start,omitempty" placeholder:"monday" doc:"The day that weeks start on."`
	Period
}

// RetentionReply is the reply of Retention.
type RetentionReply struct {
	Cohorts []Cohort `json:"cohorts"`
	Answer
}

// Cohort is the users who started in one period.
type Cohort struct {
	Period        string     `json:"period" doc:"Its first day."`
	Users         int        `json:"users"`
	Retained      []*int     `json:"retained" doc:"Item k counts those who returned k + 1 periods later. It is null for a period that has not begun."`
	Expr          string     `json:"expr" doc:"Selects the cohort."`
	RetainedExprs []string   `json:"retained_exprs" doc:"Selects each cell of retained."`
	Lifecycle     *Lifecycle `json:"lifecycle,omitempty" doc:"It is left out if the log's first days have expired."`
}

// Lifecycle compares who started in a period with those who did in the one before, and earlier.
type Lifecycle struct {
	New       Counted `json:"new" doc:"Now, and never before."`
	Retained  Counted `json:"retained" doc:"Now, and in the period before."`
	Returning Counted `json:"returning" doc:"Now and earlier, but not in the period before."`
	Churned   Counted `json:"churned" doc:"In the period before, but not now."`
}

// Counted is a number of users, and an expression that selects them.
type Counted struct {
	Users int    `json:"users"`
	Expr  string `json:"expr"`
}
