package wire

// CountsRequest is the request of Counts.
type CountsRequest struct {
	Exprs []string `json:"exprs" arg:"" name:"expr" doc:"Up to 1,000 expressions."`
	At
}

// CountsReply is the reply of Counts.
type CountsReply struct {
	Counts []int `json:"counts"`
	Total  int   `json:"total" doc:"The population."`
	Answer
}

// ExplainRequest is the request of Explain.
type ExplainRequest struct {
	Expr string `json:"expr" arg:"" doc:"An expression."`
	User ID     `json:"user,omitempty" placeholder:"ID" doc:"Also show why this user is in or out."`
	At
}

// ExplainReply is the reply of Explain.
type ExplainReply struct {
	Clause
	Total int    `json:"total" doc:"The population."`
	Plan  string `json:"plan" doc:"The steps, in the order that they run."`
	Answer
}

// Clause is a part of an expression.
type Clause struct {
	Expr    string           `json:"expr"`
	Op      string           `json:"op,omitempty" doc:"AND, OR, XOR or NOT, if it has clauses."`
	Count   int              `json:"count"`
	Missing int              `json:"missing" doc:"The users who lack one of its tags."`
	Holds   *bool            `json:"holds,omitempty" doc:"Whether it selects the user."`
	Values  map[string]Value `json:"values,omitempty" doc:"The user's values of its tags."`
	Clauses []Clause         `json:"clauses,omitempty"`
}

// OverlapRequest is the request of Overlap.
type OverlapRequest struct {
	Audiences []string `json:"audiences" arg:"" name:"audience" doc:"From 2 to 20 audiences."`
	At
}

// OverlapReply is the reply of Overlap.
type OverlapReply struct {
	Audiences []string `json:"audiences"`
	Both      [][]int  `json:"both" doc:"The users in each pair. The diagonal has the sizes."`
	Only      []int    `json:"only" doc:"The users in each and no other."`
	Any       int      `json:"any"`
	All       int      `json:"all"`
	Answer
}

// ChangesRequest is the request of Changes.
type ChangesRequest struct {
	Expr  string `json:"expr" arg:"" doc:"An expression."`
	Since string `json:"since,omitempty" placeholder:"NAME" doc:"The earlier generation. The default is the previous one."`
	At
}

// ChangesReply is the reply of Changes.
type ChangesReply struct {
	Since   string `json:"since"`
	Entered int    `json:"entered"`
	Left    int    `json:"left"`
	Stayed  int    `json:"stayed"`
	Answer
}

// CrosstabRequest is the request of Crosstab.
type CrosstabRequest struct {
	Crowd
	Rows    string `json:"rows" required:"" placeholder:"TAG" doc:"The tag down the side."`
	Columns string `json:"columns" required:"" placeholder:"TAG" doc:"The tag across the top."`
	Top     int    `json:"top,omitempty" placeholder:"20" doc:"How many values of each, at most 200."`
}

// CrosstabReply is the reply of Crosstab.
type CrosstabReply struct {
	CountReply
	Rows    TagProfile `json:"rows"`
	Columns TagProfile `json:"columns"`
	Counts  [][]int    `json:"counts" doc:"For each value or bucket of rows, the users with each of columns."`
}

// MembersRequest is the request of Members.
type MembersRequest struct {
	Crowd
	Columns []string `json:"columns,omitempty" placeholder:"TAG" doc:"Tags to show; * is all."`
	After   ID       `json:"after,omitempty" placeholder:"ID" doc:"Go on after this user: the next of the last page."`
	Limit   int      `json:"limit,omitempty" placeholder:"100" doc:"The size of the page, at most 10,000."`
}

// MembersReply is the reply of Members.
type MembersReply struct {
	Columns []string `json:"columns"`
	Users   []Member `json:"users"`
	Next    string   `json:"next,omitempty" doc:"The after of the next page, if there is one."`
	Answer
}

// Member is a user with some tags.
type Member struct {
	ID   string           `json:"id"`
	Tags map[string]Value `json:"tags" doc:"Those that the user has."`
}

// ValuesRequest is the request of TagValues.
type ValuesRequest struct {
	Name   string `json:"name" arg:"" name:"tag" doc:"The tag."`
	Search string `json:"search,omitempty" placeholder:"TEXT" doc:"List only the values that contain this, in any case."`
	Order  string `json:"order,omitempty" placeholder:"count|value" doc:"The commonest first, or by value."`
	Offset int    `json:"offset,omitempty" placeholder:"N" doc:"Pass over this many."`
	Limit  int    `json:"limit,omitempty" placeholder:"100" doc:"The size of the page, at most 10,000."`
	At
}

// ValuesReply is the reply of TagValues.
type ValuesReply struct {
	Values     []ValueCount `json:"values"`
	Total      int          `json:"total" doc:"How many values there are on all pages."`
	Generation string       `json:"generation"`
}

// ValueCount is a value and its users.
type ValueCount struct {
	Value Value `json:"value"`
	Count int   `json:"count"`
}

// DescribeRequest is the request of DescribeTag. What it leaves out stays as it is.
type DescribeRequest struct {
	Name        string  `json:"name,omitempty" arg:"" name:"tag" doc:"The tag."`
	Title       *string `json:"title,omitempty" doc:"What people call it."`
	Description *string `json:"description,omitempty" doc:"What it means."`
	Category    *string `json:"category,omitempty" doc:"Where pickers list it."`
}
