package main

import (
	"cmp"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"profiled/client"
	"profiled/host"
	"profiled/wire"
)

type loadCommand struct{ wire.LoadRequest }

func (c *loadCommand) Run(g *globals) error {
	// A dry run must not create the store, which would fix its time zone and its catalog for good.
	if c.DryRun && g.Server == "" && !host.HasStore(g.Data) {
		scratch, err := os.MkdirTemp("", "profiled-dry-run")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		g.Data, g.Catalog = scratch, ""
	}
	return g.withInput(&c.Input, host.Create, func(server *client.Client) error {
		job, err := client.Call(g.ctx, server, wire.Load, c.LoadRequest)
		if err == nil {
			job, err = g.follow(server, job, "Loading")
		}
		if err != nil {
			return err
		}
		if c.DryRun {
			return present(g, job.Report, showDryRun)
		}
		return present(g, job.Report, showLoad)
	})
}

func showDryRun(report *wire.LoadReport) {
	warn(report.Warnings)
	rows := table{layout: "llr"}
	rows.add("TAG", "TYPE", "USERS", "SAMPLES")
	for _, tag := range report.Tags {
		var samples []string
		for _, sample := range tag.Samples {
			samples = append(samples, runewidth.Truncate(plain(sample), 40, "…"))
		}
		rows.add(tag.Name, typeOf(tag.Tag), commas(tag.Users), strings.Join(samples, " | "))
	}
	rows.print()
	out("\nA load would take %s for %s (%s new), with %s as the ID. Nothing changed.", counted(len(report.Tags), "tag"),
		counted(report.Users, "user"), commas(report.NewUsers), printable(cmp.Or(report.IDColumn, "the row number")))
}

func showLoad(report *wire.LoadReport) {
	warn(report.Warnings)
	rows := table{layout: "llrr"}
	rows.add("TAG", "TYPE", "USERS", "COVERAGE", "CHANGE")
	for _, tag := range report.Tags {
		change := "new"
		if tag.Before != nil {
			if more := tag.Users - tag.Before.Users; more >= 0 {
				change = "+" + counted(more, "user")
			} else {
				change = "-" + counted(-more, "user")
			}
		}
		rows.add(tag.Name, typeOf(tag.Tag), commas(tag.Users), percent(tag.Users, report.Total), change)
	}
	rows.print()
	out("\nLoaded %s for %s (%s new) from %s in %.1f s, as %s.", counted(len(report.Tags), "tag"), counted(report.Users, "user"),
		commas(report.NewUsers), counted(report.Files, "file"), report.Seconds, humanize.Bytes(uint64(report.Bytes)))
	if report.Skipped > 0 {
		out("Skipped %s.", counted(report.Skipped, "bad row"))
	}
	if report.Erased > 0 {
		out("Skipped %s of erased users.", counted(report.Erased, "row"))
	}
	if report.Duplicates > 0 {
		out("%s repeated a user.", counted(report.Duplicates, "row"))
	}
	if len(report.Dropped) > 0 {
		out("Dropped %s.", printable(strings.Join(report.Dropped, ", ")))
	}
	if report.NewUsers == report.Total {
		out("The store's time zone is %s.", report.Timezone)
	}
	if report.Staged {
		out("Generation %s is staged, with %s. Make it live with: profiled switch %[1]s", report.Generation, counted(report.Total, "user"))
	} else {
		out("Generation %s is live, with %s.", report.Generation, counted(report.Total, "user"))
	}
}
