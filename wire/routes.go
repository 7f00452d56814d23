// Package wire is the REST API as data: its routes, and the JSON of their requests and replies. The server, the Go
// client, the command line's flags and the OpenAPI document all come from it.
package wire

import (
	"encoding/json"
	"net/http"
	"strings"
)

// Route is one call. A {name} in the path is the request's field of that JSON name. The other fields are the body
// or, for GET and DELETE, the query.
type Route[Request, Reply any] struct{ Endpoint }

// Endpoint is the part of a Route that is the same for all types.
type Endpoint struct {
	Method, Path, Summary string
	// Role is the least that may call it.
	Role Role
	// RawBody says that the body is a file, and the request's fields the query.
	RawBody bool
}

// Endpoints lists all routes.
var Endpoints []Endpoint

// route takes a method and a path. A + after the method makes the body raw.
func route[Request, Reply any](role Role, call, summary string) Route[Request, Reply] {
	method, path, _ := strings.Cut(call, " ")
	method, raw := strings.CutSuffix(method, "+")
	e := Endpoint{method, path, summary, role, raw}
	Endpoints = append(Endpoints, e)
	return Route[Request, Reply]{e}
}

// HasBody reports whether the request is sent as JSON.
func (e Endpoint) HasBody() bool {
	return e.Method != http.MethodGet && e.Method != http.MethodDelete && !e.RawBody
}

// Crowds.
var (
	Count       = route[CountRequest, CountReply](Viewer, "POST /v1/count", "Count a crowd")
	Counts      = route[CountsRequest, CountsReply](Viewer, "POST /v1/counts", "Count several crowds at one moment")
	Profile     = route[ProfileRequest, ProfileReply](Viewer, "POST /v1/profile", "Profile a crowd")
	Crosstab    = route[CrosstabRequest, CrosstabReply](Viewer, "POST /v1/crosstab", "Count a crowd by two tags")
	Explain     = route[ExplainRequest, ExplainReply](Viewer, "POST /v1/explain", "Count each clause, and show the plan")
	Changes     = route[ChangesRequest, ChangesReply](Viewer, "POST /v1/changes", "Count who entered and left a crowd between two generations")
	Members     = route[MembersRequest, MembersReply](Exporter, "POST /v1/members", "List a page of a crowd")
	Export      = route[ExportRequest, Stream](Exporter, "POST /v1/export", "Export a crowd")
	ExportTable = route[ExportTableRequest, Exported](Exporter, "POST /v1/export/postgres", "Export a crowd into a PostgreSQL table")
)

// Tags and users.
var (
	Tags        = route[At, TagsReply](Viewer, "GET /v1/tags", "List the tags")
	TagValues   = route[ValuesRequest, ValuesReply](Viewer, "GET /v1/tags/{name}/values", "List a tag's values")
	DescribeTag = route[DescribeRequest, TagNote](Editor, "PATCH /v1/tags/{name}", "Describe a tag")
	User        = route[UserRequest, UserReply](Exporter, "GET /v1/users/{id}", "Get one user's tags")
	Update      = route[UpdatesRequest, UpdatesReply](Editor, "POST /v1/updates", "Change users' tags in real time")
	EraseUser   = route[OneUser, EraseReply](Admin, "DELETE /v1/users/{id}", "Erase a user")
	Erase       = route[EraseRequest, EraseReply](Admin, "POST /v1/erase", "Erase several users")
	Readmit     = route[OneUser, Nothing](Admin, "POST /v1/users/{id}/readmit", "Let an erased ID in again")
	Purge       = route[Nothing, Job](Admin, "POST /v1/purge", "Start to remove the erased users from all files")
)

// Audiences.
var (
	Audiences      = route[Nothing, AudiencesReply](Viewer, "GET /v1/audiences", "List the audiences")
	GetAudience    = route[Named, Audience](Viewer, "GET /v1/audiences/{name}", "Get an audience and its sizes")
	PutAudience    = route[AudienceRequest, Audience](Editor, "PUT /v1/audiences/{name}", "Save an audience")
	DeleteAudience = route[Named, Nothing](Editor, "DELETE /v1/audiences/{name}", "Delete an audience")
	Split          = route[SplitRequest, AudiencesReply](Editor, "POST /v1/splits", "Split an audience into arms")
	Overlap        = route[OverlapRequest, OverlapReply](Viewer, "POST /v1/overlap", "Count how audiences overlap")
	CheckUsers     = route[CheckRequest, CheckReply](Exporter, "POST /v1/audiences/{name}/check", "Check which of some users are in an audience")
	UserAudiences  = route[UserAudiencesRequest, UserAudiencesReply](Exporter, "GET /v1/users/{id}/audiences", "Check which audiences a user is in")
	DoNotContact   = route[DoNotContactRequest, AudiencesReply](Admin, "PUT /v1/do-not-contact", "Name the audience that exports leave out")
)

// Loads and generations.
var (
	Upload      = route[UploadRequest, UploadReply](Editor, "POST+ /v1/uploads", "Upload a file to load")
	Load        = route[LoadRequest, Job](Admin, "POST /v1/loads", "Start a load")
	Jobs        = route[JobsRequest, JobsReply](Exporter, "GET /v1/jobs", "List jobs")
	GetJob      = route[JobRequest, Job](Exporter, "GET /v1/jobs/{id}", "Get a job, or wait for it")
	CancelJob   = route[JobRequest, Job](Admin, "DELETE /v1/jobs/{id}", "Cancel a job")
	Drop        = route[DropRequest, GenerationsReply](Admin, "POST /v1/drop", "Drop tags")
	Generations = route[Nothing, GenerationsReply](Viewer, "GET /v1/generations", "List the generations")
	Switch      = route[SwitchRequest, GenerationsReply](Admin, "POST /v1/switch", "Make a generation live")
	Rollback    = route[Nothing, GenerationsReply](Admin, "POST /v1/rollback", "Go back to the previous generation")
	Discard     = route[Nothing, GenerationsReply](Admin, "POST /v1/discard", "Discard the staged generation")
)

// Access.
var (
	Me          = route[Nothing, MeReply](Viewer, "GET /v1/me", "Get the caller's name and role, and what the server lacks")
	Tokens      = route[Nothing, TokensReply](Admin, "GET /v1/tokens", "List the tokens")
	CreateToken = route[CreateTokenRequest, NewToken](Admin, "POST /v1/tokens", "Create a token")
	RevokeToken = route[Named, TokensReply](Admin, "DELETE /v1/tokens/{name}", "Revoke a token")
	Audit       = route[AuditRequest, AuditReply](Admin, "GET /v1/audit", "Read the audit trail")
)

// Nothing is an empty request or reply.
type Nothing struct{}

// Stream is a reply that is a file.
type Stream struct{}

// Value is a tag's value as JSON, with every digit of a number. A missing one is null.
type Value = json.RawMessage

// HeaderRequestID is on every reply.
const HeaderRequestID = "X-Request-Id"

// Problem is an error, as in RFC 9457.
type Problem struct {
	Title      string `json:"title"`
	Status     int    `json:"status"`
	Detail     string `json:"detail"`
	Position   int    `json:"position,omitempty" doc:"Where an expression is wrong, in characters from 1."`
	Length     int    `json:"length,omitempty" doc:"How many characters are wrong."`
	RequestID  string `json:"request_id,omitempty" doc:"The request's ID in the server's log."`
	RetryAfter int    `json:"retry_after,omitempty" doc:"The server is busy and changed nothing. Send the request again after this many seconds."`
}

func (p *Problem) Error() string { return p.Detail }
