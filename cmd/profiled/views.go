package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"profiled/client"
	"profiled/host"
	"profiled/views"
	"profiled/wire"
)

type viewCommands struct {
	List    listViews   `cmd:"" default:"1" help:"List the views."`
	Apply   applyView   `cmd:"" help:"Define or change a view, and return once it is backfilled and live."`
	Query   queryView   `cmd:"" help:"Query a view."`
	Refresh refreshView `cmd:"" help:"Stamp a view's tags and lookups again."`
	Drop    dropView    `cmd:"" help:"Drop a view."`
}

type listViews struct{}

func (listViews) Run(g *globals) error {
	return call(g, host.Read, wire.Views, wire.Nothing{}, showViews)
}

func showViews(reply *wire.ViewsReply) {
	rows := table{layout: "lr"}
	rows.add("VIEW", "CELLS", "BUCKET", "KEEP", "LOGS", "DIMENSIONS", "METRICS")
	for _, view := range reply.Views {
		var metrics []wire.Column
		for _, m := range view.Metrics {
			metrics = append(metrics, m.Column)
		}
		rows.add(view.Name, commas(view.Cells), view.Bucket, cmp.Or(view.Keep, "forever"), strings.Join(view.Logs, ", "), namesOf(view.Dimensions),
			cmp.Or(view.Problem, namesOf(metrics)))
	}
	rows.print()
}

type applyView struct {
	File   string `arg:"" help:"The definition, in YAML. Without a name in it, the view is named after the file."`
	DryRun bool   `help:"Only check it."`
}

func (c *applyView) Run(g *globals) error {
	text, err := os.ReadFile(c.File)
	if err != nil {
		return err
	}
	definition, err := views.Parse(string(text))
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	name := cmp.Or(definition.Name, strings.TrimSuffix(filepath.Base(c.File), filepath.Ext(c.File)))
	return call(g, host.Write, wire.ApplyView, wire.ApplyRequest{Name: name, Definition: string(text), DryRun: c.DryRun}, func(view *wire.View) {
		if c.DryRun {
			out("The definition of %s is right. Nothing changed.", printable(view.Name))
		} else {
			showLiveView(view)
		}
	})
}

func showLiveView(view *wire.View) {
	out("View %s is live, with %s.", printable(view.Name), counted(view.Cells, "cell"))
}

type queryView struct{ wire.ViewQuery }

func (c *queryView) Run(g *globals) error { return ask(g, wire.QueryView, &c.ViewQuery, &c.Query) }

type refreshView struct{ wire.Named }

func (c *refreshView) Run(g *globals) error {
	return call(g, host.Write, wire.RefreshView, c.Named, showLiveView)
}

type dropView struct{ wire.Named }

func (c *dropView) Run(g *globals) error {
	return call(g, host.Write, wire.DropView, c.Named, showViews)
}

type lookupCommands struct {
	List listLookups `cmd:"" default:"1" help:"List the lookup tables."`
	Load loadLookup  `cmd:"" help:"Load or replace a lookup table, whose key is the --id column."`
	Drop dropLookup  `cmd:"" help:"Drop a lookup table."`
}

type listLookups struct{}

func (listLookups) Run(g *globals) error {
	return call(g, host.Read, wire.Lookups, wire.Nothing{}, showLookups)
}

func showLookups(reply *wire.LookupsReply) {
	rows := table{layout: "lr"}
	rows.add("TABLE", "ROWS", "KEY", "COLUMNS")
	for _, lookup := range reply.Lookups {
		rows.add(lookup.Name, commas(lookup.Rows), lookup.Key, namesOf(lookup.Columns))
	}
	rows.print()
}

type loadLookup struct{ wire.LookupRequest }

func (c *loadLookup) Run(g *globals) error {
	return g.withInput(&c.Input, host.Create, func(server *client.Client) error {
		reply, err := client.Call(g.ctx, server, wire.LoadLookup, c.LookupRequest)
		if err != nil {
			return err
		}
		return present(g, reply, showLookups)
	})
}

type dropLookup struct{ wire.Named }

func (c *dropLookup) Run(g *globals) error {
	return call(g, host.Write, wire.DropLookup, c.Named, showLookups)
}
