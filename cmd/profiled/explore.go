package main

import (
	"maps"
	"slices"
	"strings"

	"profiled/host"
	"profiled/wire"
)

type countsCommand struct{ wire.CountsRequest }

func (c *countsCommand) Run(g *globals) error {
	return call(g, host.Read, wire.Counts, c.CountsRequest, func(reply *wire.CountsReply) {
		warn(reply.Warnings)
		for _, count := range reply.Counts {
			out("%d", count)
		}
	})
}

type explainCommand struct{ wire.ExplainRequest }

func (c *explainCommand) Run(g *globals) error {
	return pointAt(c.Expr, call(g, host.Read, wire.Explain, c.ExplainRequest, func(reply *wire.ExplainReply) {
		warn(reply.Warnings)
		rows := table{layout: "lrr"}
		rows.add("CLAUSE", "USERS", "MISSING", strings.TrimSuffix("USER "+string(c.User), "USER "))
		addClause(&rows, reply.Clause, "")
		rows.print()
		out("\nPlan:")
		showLines(strings.Split("  "+strings.ReplaceAll(strings.TrimSpace(reply.Plan), "\n", "\n  "), "\n"))
	}))
}

func addClause(rows *table, clause wire.Clause, indent string) {
	var user []string
	if clause.Holds != nil {
		user = append(user, map[bool]string{true: "yes", false: "no"}[*clause.Holds])
	}
	for _, name := range slices.Sorted(maps.Keys(clause.Values)) {
		if value := clause.Values[name]; string(value) == "null" {
			user = append(user, name+" is missing")
		} else {
			user = append(user, name+" is "+plain(value))
		}
	}
	if clause.Op != "" {
		clause.Expr = clause.Op
	}
	rows.add(indent+clause.Expr, commas(clause.Count), commas(clause.Missing), strings.Join(user, "; "))
	for _, inner := range clause.Clauses {
		addClause(rows, inner, indent+"  ")
	}
}

type changesCommand struct{ wire.ChangesRequest }

func (c *changesCommand) Run(g *globals) error {
	return pointAt(c.Expr, call(g, host.Read, wire.Changes, c.ChangesRequest, func(reply *wire.ChangesReply) {
		warn(reply.Warnings)
		out("From %s to %s: %s entered, %s left, %s stayed.", reply.Since, reply.Generation, commas(reply.Entered), commas(reply.Left), commas(reply.Stayed))
		say("For their IDs, export with --entered-since %s or --left-since %[1]s.", reply.Since)
	}))
}

type crosstabCommand struct{ wire.CrosstabRequest }

func (c *crosstabCommand) Run(g *globals) error {
	return pointAt(c.Expr, call(g, host.Read, wire.Crosstab, c.CrosstabRequest, func(reply *wire.CrosstabReply) {
		warn(reply.Warnings)
		across, _ := labelsOf(reply.Columns)
		down, _ := labelsOf(reply.Rows)
		rows := table{layout: "l" + strings.Repeat("r", len(across))}
		rows.add(append([]string{reply.Rows.Tag + ` \ ` + reply.Columns.Tag}, across...)...)
		for i, label := range down {
			rows.add(numbersAfter(label, reply.Counts[i])...)
		}
		rows.print()
	}))
}

type membersCommand struct{ wire.MembersRequest }

func (c *membersCommand) Run(g *globals) error {
	return pointAt(c.Expr, call(g, host.Read, wire.Members, c.MembersRequest, func(reply *wire.MembersReply) {
		warn(reply.Warnings)
		var rows table
		rows.add(append([]string{"ID"}, reply.Columns...)...)
		for _, user := range reply.Users {
			cells := []string{user.ID}
			for _, name := range reply.Columns {
				cells = append(cells, plain(user.Tags[name]))
			}
			rows.add(cells...)
		}
		if rows.print(); reply.Next != "" {
			say("For the next page, add --after=%s.", printable(shellQuote(reply.Next)))
		}
	}))
}

type valuesCommand struct{ wire.ValuesRequest }

func (c *valuesCommand) Run(g *globals) error {
	return call(g, host.Read, wire.TagValues, c.ValuesRequest, func(reply *wire.ValuesReply) {
		rows := table{layout: "lr"}
		rows.add("VALUE", "USERS")
		for _, v := range reply.Values {
			rows.add(plain(v.Value), commas(v.Count))
		}
		if rows.print(); c.Offset+len(reply.Values) < reply.Total {
			say("There are %s; for more, add --offset %d.", counted(reply.Total, "value"), c.Offset+len(reply.Values))
		}
	})
}

type describeCommand struct{ wire.DescribeRequest }

func (c *describeCommand) Run(g *globals) error {
	return call(g, host.Write, wire.DescribeTag, c.DescribeRequest, func(note *wire.TagNote) {
		var rows table
		rows.add("title", note.Title)
		rows.add("category", note.Category)
		rows.add("description", note.Description)
		rows.print()
	})
}
