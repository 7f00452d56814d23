package wire

import "time"

// The kinds of audience.
const (
	Live     = "live"
	Frozen   = "frozen"
	Uploaded = "uploaded"
)

// Audience describes a saved audience.
type Audience struct {
	Name        string         `json:"name"`
	Kind        string         `json:"kind" enum:"live,frozen,uploaded"`
	Frozen      bool           `json:"frozen"`
	Expr        string         `json:"expr,omitempty" doc:"What defines a live one, or chose a frozen one."`
	Description string         `json:"description,omitempty"`
	Author      string         `json:"author"`
	Updated     time.Time      `json:"updated"`
	Count       int            `json:"count" doc:"Its users in the live population."`
	Problem     string         `json:"problem,omitempty" doc:"Why it cannot be counted now."`
	Sizes       []AudienceSize `json:"sizes,omitempty" doc:"Its size in each generation, oldest first."`

	Seed         *int64   `json:"seed,omitempty" doc:"The seed of a sample, when it is saved."`
	Unmatched    int      `json:"unmatched,omitempty" doc:"When it is uploaded: the IDs that are not in the population. They match once they are."`
	UnmatchedIDs []string `json:"unmatched_ids,omitempty" doc:"The first few of those."`
	Erased       int      `json:"erased,omitempty" doc:"When it is uploaded: the IDs of erased users, which were skipped."`
	Warnings     []string `json:"warnings,omitempty"`
}

// AudienceRequest is the request of PutAudience. It has an expression, IDs or an input.
type AudienceRequest struct {
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	Crowd
	Frozen bool `json:"frozen,omitempty" doc:"Keep the members as they are now. A limit or a change since a generation implies it."`
	Selection
	IDs   []ID   `json:"ids,omitzero"`
	Input *Input `json:"input,omitempty" doc:"A file of IDs: one a line, any table with an ID column, or a portable roaring bitmap."`
}

// AudiencesReply is the reply of Audiences, Split and DeleteAudience.
type AudiencesReply struct {
	Audiences    []Audience `json:"audiences"`
	DoNotContact string     `json:"do_not_contact,omitempty" doc:"The audience that exports and samples leave out."`
}

// SplitRequest is the request of Split.
type SplitRequest struct {
	Audience string    `json:"audience" arg:"" doc:"The audience to split."`
	Weights  []float64 `json:"weights" arg:"" doc:"The arms' shares, like 90 10."`
	Names    []string  `json:"names,omitempty" placeholder:"NAME" doc:"The arms' names. The default is the audience's with A, B and so on."`
	Seed     string    `json:"seed,omitempty" doc:"Any text. Splits with different seeds are independent. The default is the audience's name."`
}

// DoNotContactRequest is the request of DoNotContact.
type DoNotContactRequest struct {
	Audience string `json:"audience" doc:"An audience, or the empty string for none."`
}

// CheckRequest is the request of CheckUsers.
type CheckRequest struct {
	Name string `json:"name,omitempty" arg:"" name:"audience" doc:"The audience."`
	IDs  []ID   `json:"ids" arg:"" name:"id" doc:"Up to 100,000 users."`
}

// CheckReply is the reply of CheckUsers.
type CheckReply struct {
	Members    []string `json:"members" doc:"Those of the IDs that are in the audience."`
	Generation string   `json:"generation"`
}

// UserAudiencesRequest is the request of UserAudiences.
type UserAudiencesRequest struct {
	ID        string   `json:"id" arg:"" doc:"The user's ID."`
	Audiences []string `json:"audience,omitempty" arg:"" optional:"" name:"audience" doc:"The audiences to check. The default is all."`
}

// UserAudiencesReply is the reply of UserAudiences.
type UserAudiencesReply struct {
	Audiences  []string `json:"audiences" doc:"Those that the user is in."`
	Generation string   `json:"generation"`
}
