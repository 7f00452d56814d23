// Package wire is the REST API as data: its routes, and the JSON of their requests and replies. The server, the Go
// client, the command line's flags and the OpenAPI document all come from it.
package wire

import "encoding/json"

// Route is one call. A {name} in the path is the request's field of that JSON name. The other fields are the body
// or, for GET and DELETE, the query.
type Route[Request, Reply any] struct{ Endpoint }

// Endpoint is the part of a Route that is the same for all types.
type Endpoint struct {
	Method, Path, Summary string
	// RawBody says that the body is a file, and the request's fields the query.
	RawBody bool
}

func route[Request, Reply any](method, path, summary string) Route[Request, Reply] {
	return Route[Request, Reply]{Endpoint{Method: method, Path: path, Summary: summary}}
}

// HasBody reports whether the request is sent as JSON.
func (e Endpoint) HasBody() bool { return e.Method != "GET" && e.Method != "DELETE" && !e.RawBody }

// The routes.
var (
	Count   = route[CountRequest, CountReply]("POST", "/v1/count", "Count a crowd")
	Profile = route[ProfileRequest, ProfileReply]("POST", "/v1/profile", "Profile a crowd")
	Export  = route[ExportRequest, Stream]("POST", "/v1/export", "Export a crowd")
	Tags    = route[At, TagsReply]("GET", "/v1/tags", "List the tags")
	User    = route[UserRequest, UserReply]("GET", "/v1/users/{id}", "Get one user's tags")

	Upload    = Route[UploadRequest, UploadReply]{Endpoint{Method: "POST", Path: "/v1/uploads", Summary: "Upload a file to load", RawBody: true}}
	Load      = route[LoadRequest, Job]("POST", "/v1/loads", "Start a load")
	Jobs      = route[JobsRequest, JobsReply]("GET", "/v1/jobs", "List jobs")
	GetJob    = route[JobRequest, Job]("GET", "/v1/jobs/{id}", "Get a job, or wait for it")
	CancelJob = route[JobRequest, Job]("DELETE", "/v1/jobs/{id}", "Cancel a job")

	Drop        = route[DropRequest, GenerationsReply]("POST", "/v1/drop", "Drop tags")
	Generations = route[Nothing, GenerationsReply]("GET", "/v1/generations", "List the generations")
	Switch      = route[SwitchRequest, GenerationsReply]("POST", "/v1/switch", "Make a generation live")
	Rollback    = route[Nothing, GenerationsReply]("POST", "/v1/rollback", "Go back to the previous generation")
	Discard     = route[Nothing, GenerationsReply]("POST", "/v1/discard", "Discard the staged generation")
)

// Nothing is an empty request or reply.
type Nothing struct{}

// Stream is a reply that is a file.
type Stream struct{}

// Value is a tag's value as JSON, with every digit of a number. A missing one is null.
type Value = json.RawMessage

// Problem is an error, as in RFC 9457.
type Problem struct {
	Title    string `json:"title"`
	Status   int    `json:"status"`
	Detail   string `json:"detail"`
	Position int    `json:"position,omitempty" doc:"Where an expression is wrong, in characters from 1."`
	Length   int    `json:"length,omitempty" doc:"How many characters are wrong."`
}

func (p *Problem) Error() string { return p.Detail }
