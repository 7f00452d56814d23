package wire

import (
	"slices"
	"time"
)

// Role is what a token may do. Each includes those before it.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"   // aggregates only
	Exporter Role = "exporter" // also IDs and single users
	Editor   Role = "editor"   // also audiences, updates and tag notes
	Admin    Role = "admin"
)

// Roles lists the roles, the least first.
var Roles = []Role{Viewer, Exporter, Editor, Admin}

// Includes reports whether a role may do what another may.
func (r Role) Includes(other Role) bool { return slices.Index(Roles, r) >= slices.Index(Roles, other) }

// Token describes a token, without its secret.
type Token struct {
	Name    string    `json:"name"`
	Role    Role      `json:"role" enum:"viewer,exporter,editor,admin"`
	Created time.Time `json:"created,omitzero"`
}

// CreateTokenRequest is the request of CreateToken.
type CreateTokenRequest struct {
	Name string `json:"name" arg:"" doc:"Whose it is. The audit trail shows this."`
	Role Role   `json:"role" enum:"viewer,exporter,editor,admin" required:"" doc:"viewer, exporter, editor or admin."`
}

// NewToken is the reply of CreateToken.
type NewToken struct {
	Token
	Secret string `json:"token" doc:"It is shown only now."`
}

// TokensReply is the reply of Tokens and RevokeToken.
type TokensReply struct {
	Tokens []Token `json:"tokens"`
}

// Named is a request that is just a name.
type Named struct {
	Name string `json:"name,omitempty" arg:"" doc:"Its name."`
}

// AuditRequest is the request of Audit.
type AuditRequest struct {
	Before string `json:"before,omitempty" placeholder:"ID" doc:"List the entries before this one."`
	Limit  int    `json:"limit,omitempty" placeholder:"100" doc:"How many to list."`
}

// AuditReply is the reply of Audit.
type AuditReply struct {
	Entries []AuditEntry `json:"entries" doc:"The newest first."`
}

// AuditEntry is something that somebody did.
type AuditEntry struct {
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Actor  string    `json:"actor"`
	Action string    `json:"action"`
	Detail string    `json:"detail"`
}

// TagNote is what people have written about a tag.
type TagNote struct {
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	Category    string `json:"category,omitempty"`
}

// AudienceSize is an audience's size when a generation went live.
type AudienceSize struct {
	Generation string    `json:"generation"`
	Count      int       `json:"count"`
	Time       time.Time `json:"time"`
}
