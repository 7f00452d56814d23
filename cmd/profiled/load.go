package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"profiled/client"
	"profiled/host"
	"profiled/wire"
)

type loadCommand struct{ wire.LoadRequest }

func (c *loadCommand) Run(g *globals) (err error) {
	for i, source := range c.Sources {
		if c.Sources[i], err = filepath.Abs(source); err != nil {
			return err
		}
	}
	return g.with(host.Create, func(server *client.Client) error {
		job, err := client.Call(g.ctx, server, wire.Load, c.LoadRequest)
		if err != nil {
			return err
		}
		move, remove := progressBar("Loading")
		job, err = server.Wait(g.ctx, job, move)
		if remove(); err != nil {
			return err
		}
		return present(g, job.Report, showLoad)
	})
}

func showLoad(report *wire.LoadReport) {
	warn(report.Warnings)
	rows := table{layout: "llrr"}
	rows.add("TAG", "TYPE", "USERS", "COVERAGE", "CHANGE")
	for _, tag := range report.Tags {
		change := "new"
		if tag.Before != nil {
			change = fmt.Sprintf("%+d users", tag.Users-tag.Before.Users)
		}
		rows.add(tag.Name, typeOf(tag.Tag), commas(tag.Users), percent(tag.Users, report.Total), change)
	}
	rows.print()
	out("\nLoaded %s for %s (%s new) from %s in %.1f s, as %s.", counted(len(report.Tags), "tag"), counted(report.Users, "user"),
		commas(report.NewUsers), counted(report.Files, "file"), report.Seconds, humanize.Bytes(uint64(report.Bytes)))
	if report.Skipped > 0 {
		out("Skipped %s without an ID.", counted(report.Skipped, "row"))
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
