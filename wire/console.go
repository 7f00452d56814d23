package wire

// What the console needs beyond the other routes.
var (
	Parse    = route[ParseRequest, ParseReply](Viewer, "POST /v1/parse", "Parse and check an expression")
	Print    = route[PrintRequest, PrintReply](Viewer, "POST /v1/print", "Print and check syntax trees")
	Download = route[ExportRequest, Ticket](Exporter, "POST /v1/downloads", "Get a link that downloads an export once, without a token")
)

// OpText is the Op of a Node whose Text is an expression. Print takes it, and Parse never gives it.
const OpText = "text"

// Node is a piece of an expression's syntax tree.
type Node struct {
	Op      string `json:"op" doc:"name, number, string, call, minus, or a keyword or operator as it is printed. To print, also text."`
	Text    string `json:"text,omitempty" doc:"A leaf's content, a call's function, an interval's unit, or for text an expression."`
	Negated bool   `json:"negated,omitempty" doc:"Makes NOT IN, NOT BETWEEN, NOT LIKE and IS NOT NULL."`
	Args    []Node `json:"args,omitempty" doc:"AND and OR have any number from 1. ANDNOT is parsed as an AND with a NOT."`
	Expr    string `json:"expr,omitempty" doc:"After parsing, the text of each condition that is not an AND, OR or NOT."`
}

// ParseRequest is the request of Parse.
type ParseRequest struct {
	Expr string `json:"expr"`
}

// ParseReply is the reply of Parse. A mistake is an answer here and not a failure: drafts are full of them.
type ParseReply struct {
	Tree    *Node    `json:"tree,omitempty" doc:"Absent if the syntax is wrong."`
	Problem *Problem `json:"problem,omitempty" doc:"Why the expression cannot be counted."`
}

// PrintRequest is the request of Print.
type PrintRequest struct {
	Trees []Node `json:"trees" doc:"Up to 1,000."`
}

// PrintReply is the reply of Print.
type PrintReply struct {
	Printed []Printed `json:"printed" doc:"One for each tree."`
}

// Printed is a tree as text.
type Printed struct {
	Expr    string   `json:"expr" doc:"Empty if the tree is not an expression."`
	Problem *Problem `json:"problem,omitempty" doc:"Why it cannot be counted."`
}

// DownloadsPath is followed by a ticket. The ticket takes the place of the bearer token.
const DownloadsPath = "/downloads/"

// Ticket is the reply of Download.
type Ticket struct {
	Path string `json:"path" doc:"GET it within a minute. It works once, with the caller's role and name."`
	Seed *int64 `json:"seed,omitempty" doc:"The seed of a sample."`
	Answer
}
