package main

import (
	"cmp"
	"strings"

	"profiled/client"
	"profiled/host"
	"profiled/wire"
)

type audienceCommands struct {
	List         listAudiences  `cmd:"" default:"1" help:"List the audiences."`
	Show         showAudience   `cmd:"" help:"Show an audience and its size in each generation."`
	Save         saveAudience   `cmd:"" help:"Save an expression as an audience: live, frozen, a sample or the top N."`
	Upload       uploadAudience `cmd:"" help:"Save a list of IDs as an audience."`
	Split        splitAudience  `cmd:"" help:"Split an audience into arms, like 90 10 for a holdout."`
	Overlap      overlapCommand `cmd:"" help:"Show how audiences overlap."`
	Check        checkCommand   `cmd:"" help:"Print those of some users who are in an audience."`
	Of           audiencesOf    `cmd:"" help:"Print the audiences that a user is in."`
	DoNotContact doNotContact   `cmd:"" help:"Name the audience that every export and sample leaves out."`
	Delete       deleteAudience `cmd:"" help:"Delete an audience."`
}

type listAudiences struct{}

func (listAudiences) Run(g *globals) error {
	return call(g, host.Read, wire.Audiences, wire.Nothing{}, showAudiences)
}

func showAudiences(reply *wire.AudiencesReply) {
	rows := table{layout: "llr"}
	rows.add("AUDIENCE", "KIND", "USERS", "DEFINITION")
	for _, a := range reply.Audiences {
		if a.Name == reply.DoNotContact {
			a.Kind += ", do not contact"
		}
		rows.add(a.Name, a.Kind, commas(a.Count), cmp.Or(a.Problem, a.Expr))
	}
	rows.print()
}

type showAudience struct{ wire.Named }

func (c *showAudience) Run(g *globals) error {
	return call(g, host.Read, wire.GetAudience, c.Named, func(a *wire.Audience) {
		showAudiences(&wire.AudiencesReply{Audiences: []wire.Audience{*a}})
		out("\n%s", printable(strings.TrimSpace("Saved by "+a.Author+" on "+a.Updated.Format(minuteLayout)+". "+a.Description)))
		rows := table{indent: "  ", layout: "lr"}
		for _, size := range a.Sizes {
			rows.add(size.Generation, commas(size.Count))
		}
		rows.print()
	})
}

type saveAudience struct {
	wire.Named
	wire.Crowd
	wire.Selection
	Frozen      bool   `help:"Keep the members as they are now. --limit implies it."`
	Description string `help:"What it is for."`
}

func (c *saveAudience) Run(g *globals) error {
	request := wire.AudienceRequest{Name: c.Name, Description: c.Description, Crowd: c.Crowd, Frozen: c.Frozen, Selection: c.Selection}
	return pointAt(c.Expr, call(g, host.Write, wire.PutAudience, request, showSaved))
}

func showSaved(a *wire.Audience) {
	warn(a.Warnings)
	if out("Saved %s, %s, with %s.", printable(a.Name), a.Kind, counted(a.Count, "user")); a.Seed != nil {
		out("The sample's seed is %d.", *a.Seed)
	}
	if a.Unmatched > 0 {
		out("%s, such as %s, matched nobody yet; they are kept, and match once they are loaded.",
			counted(a.Unmatched, "ID"), printable(strings.Join(a.UnmatchedIDs[:min(3, len(a.UnmatchedIDs))], ", ")))
	}
	if a.Erased > 0 {
		out("Skipped %s.", counted(a.Erased, "erased user"))
	}
}

type uploadAudience struct {
	wire.Named
	wire.Input
	Description string `help:"What it is for."`
}

func (c *uploadAudience) Run(g *globals) error {
	return g.withInput(&c.Input, host.Write, func(server *client.Client) error {
		a, err := client.Call(g.ctx, server, wire.PutAudience, wire.AudienceRequest{Name: c.Name, Description: c.Description, Input: &c.Input})
		if err != nil {
			return err
		}
		return present(g, a, showSaved)
	})
}

type splitAudience struct{ wire.SplitRequest }

func (c *splitAudience) Run(g *globals) error {
	return call(g, host.Write, wire.Split, c.SplitRequest, showAudiences)
}

type overlapCommand struct{ wire.OverlapRequest }

func (c *overlapCommand) Run(g *globals) error {
	return call(g, host.Read, wire.Overlap, c.OverlapRequest, func(reply *wire.OverlapReply) {
		rows := table{layout: "l" + strings.Repeat("r", len(reply.Audiences)+1)}
		rows.add(append(append([]string{""}, reply.Audiences...), "ONLY")...)
		for i, name := range reply.Audiences {
			rows.add(append(numbersAfter(name, reply.Both[i]), commas(reply.Only[i]))...)
		}
		rows.print()
		out("\n%s in any, %s in all.", counted(reply.Any, "user"), commas(reply.All))
	})
}

func numbersAfter(label string, numbers []int) []string {
	cells := []string{label}
	for _, n := range numbers {
		cells = append(cells, commas(n))
	}
	return cells
}

func showLines(lines []string) {
	for _, line := range lines {
		out("%s", printable(line))
	}
}

type checkCommand struct{ wire.CheckRequest }

func (c *checkCommand) Run(g *globals) error {
	return call(g, host.Read, wire.CheckUsers, c.CheckRequest, func(reply *wire.CheckReply) { showLines(reply.Members) })
}

type audiencesOf struct{ wire.UserAudiencesRequest }

func (c *audiencesOf) Run(g *globals) error {
	return call(g, host.Read, wire.UserAudiences, c.UserAudiencesRequest, func(reply *wire.UserAudiencesReply) { showLines(reply.Audiences) })
}

type doNotContact struct {
	Audience string `arg:"" help:"The audience, or '' for none."`
}

func (c *doNotContact) Run(g *globals) error {
	return call(g, host.Write, wire.DoNotContact, wire.DoNotContactRequest(*c), func(reply *wire.AudiencesReply) {
		if len(reply.Audiences) == 0 {
			out("Exports and samples leave nobody out.")
		} else {
			out("Exports and samples leave out %s, with %s now.", printable(reply.DoNotContact), counted(reply.Audiences[0].Count, "user"))
		}
	})
}

type deleteAudience struct{ wire.Named }

func (c *deleteAudience) Run(g *globals) error {
	return call(g, host.Write, wire.DeleteAudience, c.Named, func(*wire.Nothing) { out("Deleted %s.", printable(c.Name)) })
}
