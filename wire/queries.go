package wire

import "time"

// At chooses the generation that a read uses.
type At struct {
	Generation string `json:"generation,omitempty" placeholder:"NAME" doc:"Read this generation rather than the live one."`
}

// Crowd is the users that an expression selects.
type Crowd struct {
	Expr string `json:"expr,omitempty" arg:"" doc:"An expression, such as \"gender = 'M' AND age < 30\"."`
	At
	EnteredSince string `json:"entered_since,omitempty" placeholder:"NAME" doc:"Only those who were not in the crowd in this generation."`
	LeftSince    string `json:"left_since,omitempty" placeholder:"NAME" doc:"Instead, those who were in the crowd in this generation and no longer are."`
}

// Answer is part of every reply about a crowd.
type Answer struct {
	Generation string               `json:"generation"`
	Warnings   []string             `json:"warnings"`
	Latest     map[string]time.Time `json:"latest,omitempty" doc:"The time of the latest event of each log that the answer draws on."`
}

// CountRequest is the request of Count.
type CountRequest struct{ Crowd }

// CountReply is the reply of Count.
type CountReply struct {
	Count        int  `json:"count"`
	Total        int  `json:"total" doc:"The population."`
	DoNotContact *int `json:"do_not_contact,omitempty" doc:"How many of the count are in the do-not-contact audience, if there is one. Exports leave them out."`
	Answer
}

// ProfileRequest is the request of Profile.
type ProfileRequest struct {
	Crowd
	Tags []string `json:"tags,omitempty" placeholder:"TAG" doc:"The tags to show. The default is all."`
	Top  *int     `json:"top,omitempty" placeholder:"20" doc:"How many values of each tag to list. 0 lists all, and makes no buckets."`
}

// ProfileReply is the reply of Profile.
type ProfileReply struct {
	CountReply
	Tags []TagProfile `json:"tags"`
}

// TagProfile is how one tag's values are spread over a crowd. It has either values or buckets.
type TagProfile struct {
	Tag     string        `json:"tag"`
	Type    string        `json:"type"`
	Missing int           `json:"missing" doc:"The crowd's users without the tag."`
	Values  []ValueShare  `json:"values" doc:"The commonest first."`
	Others  int           `json:"others,omitempty" doc:"How many more values the crowd has."`
	Buckets []BucketShare `json:"buckets,omitempty"`
	Min     Value         `json:"min,omitempty"`
	Max     Value         `json:"max,omitempty"`
	Mean    Value         `json:"mean,omitempty"`
	Sum     Value         `json:"sum,omitempty"`
}

// Share is how many of a crowd have a value.
type Share struct {
	Count int     `json:"count"`
	Share float64 `json:"share" doc:"Among the crowd's users who have the tag, from 0 to 1."`
	TGI   float64 `json:"tgi" doc:"100 × share ÷ the same share in the population."`
}

// ValueShare is one value of a profile.
type ValueShare struct {
	Value Value `json:"value"`
	Share
}

// BucketShare is the values from From up to, but without, To. The outer buckets are open.
type BucketShare struct {
	From Value `json:"from"`
	To   Value `json:"to"`
	Share
}

// ExportRequest is the request of Export.
type ExportRequest struct {
	Crowd
	Format  string   `json:"format,omitempty" placeholder:"txt" doc:"txt, csv, ndjson, parquet, xlsx or roaring64."`
	Columns []string `json:"columns,omitempty" placeholder:"TAG" doc:"Tags to add to each ID; * is all."`
	Selection
	SaveAs string `json:"save_as,omitempty" placeholder:"NAME" doc:"Freeze exactly who was exported as a new audience."`
}

// ExportTableRequest is the request of ExportTable.
type ExportTableRequest struct {
	ExportRequest
	Into     string `json:"into" placeholder:"URL" doc:"Export into a table of this postgres:// database."`
	Table    string `json:"table" placeholder:"NAME" doc:"The table, which is created if need be."`
	IfExists string `json:"if_exists,omitempty" placeholder:"append|replace" doc:"What to do with the rows of a table that exists."`
}

// Selection takes some of a crowd, or sorts it.
type Selection struct {
	Limit   *int     `json:"limit,omitempty" placeholder:"N" doc:"At most this many users: the first in the order, or else an unbiased sample."`
	Seed    *int64   `json:"seed,omitempty" placeholder:"N" doc:"Repeats a sample. Without it a fresh one is drawn, and reported."`
	OrderBy []string `json:"order_by,omitempty" placeholder:"'TAG DESC'" doc:"Tags to sort by, each with ASC or DESC if you like."`
}

// The headers of an export. Warnings are percent-encoded, one to a header. The number of users is a trailer.
const (
	HeaderGeneration = "Profiled-Generation"
	HeaderSeed       = "Profiled-Seed"
	HeaderWarning    = "Profiled-Warning"
	HeaderUsers      = "Profiled-Users"
)

// Exported is what an export's headers say.
type Exported struct {
	Answer
	Users int    `json:"users"`
	Seed  *int64 `json:"seed,omitempty"`
}

// TagsReply is the reply of Tags.
type TagsReply struct {
	Tags       []Tag  `json:"tags"`
	Total      int    `json:"total" doc:"The population."`
	Generation string `json:"generation"`
	Timezone   string `json:"timezone"`
}

// Tag describes a tag.
type Tag struct {
	Name     string  `json:"name"`
	Type     string  `json:"type" enum:"string,int,decimal,float,bool,date,timestamp"`
	List     bool    `json:"list"`
	Users    int     `json:"users" doc:"How many have a value."`
	Coverage float64 `json:"coverage" doc:"That as a share of the population."`
	TagNote
	Updated time.Time `json:"updated,omitzero" doc:"The time of its latest real-time update."`
	AsOf    time.Time `json:"as_of,omitzero" doc:"The time that its data describes."`
	Source  string    `json:"source,omitempty" doc:"The named source that loads it."`
	Stale   bool      `json:"stale,omitempty" doc:"It is older than its source's max_age."`
}

// UserRequest is the request of User.
type UserRequest struct {
	ID string `json:"id" arg:"" doc:"The user's ID."`
	At
}

// UserReply is the reply of User.
type UserReply struct {
	Member
	Generation string `json:"generation"`
}
