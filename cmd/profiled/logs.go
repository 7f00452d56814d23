package main

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"profiled/client"
	"profiled/export"
	"profiled/host"
	"profiled/wire"
)

type ingestCommand struct{ wire.IngestRequest }

func (c *ingestCommand) Run(g *globals) error {
	for _, location := range c.Sources {
		if info, err := os.Stat(location); err == nil && info.IsDir() && g.Server != "" {
			dir, _ := filepath.Abs(location) // Stat has found it
			c.Directories = append(c.Directories, dir)
		}
	}
	c.Locations = map[string]string{}
	return g.withLocatedInput(&c.Input, c.Locations, host.Create, func(server *client.Client) error {
		job, err := client.Call(g.ctx, server, wire.Ingest, c.IngestRequest)
		if err == nil {
			job, err = g.follow(server, job, "Ingesting")
		}
		if err != nil {
			return err
		}
		return present(g, job.Ingest, showIngest)
	})
}

func showIngest(report *wire.IngestReport) {
	warn(report.Warnings)
	if report.Repeated > 0 && len(report.Batches)+report.Replaced+report.Events == 0 {
		out("%s has all of this already, so nothing changed.", printable(report.Log))
		return
	}
	out("Ingested %s into %s in %.1f s. Days are cut in %s.", counted(report.Events, "event"), printable(report.Log), report.Seconds, report.Timezone)
	for _, note := range []struct {
		label string
		n     int
	}{
		{"Events without a user", report.Anonymous}, {"Rows skipped for want of a time", report.Skipped}, {"Events of erased users, skipped", report.Erased},
		{"Batches that it had already", report.Repeated}, {"Batches replaced or removed", report.Replaced},
	} {
		if note.n > 0 {
			out("%s: %s.", note.label, commas(note.n))
		}
	}
}

type logCommands struct {
	List   listLogs   `cmd:"" default:"1" help:"List the logs."`
	Query  queryLog   `cmd:"" help:"Aggregate a log, or page through its events."`
	User   userEvents `cmd:"" help:"Show a user's latest events."`
	Delete trimLog    `cmd:"" help:"Delete a batch or a range of days, from the views too."`
	Keep   keepLog    `cmd:"" help:"Set how long a log keeps its events."`
	Drop   dropLog    `cmd:"" help:"Drop a log."`
}

type listLogs struct{}

func (listLogs) Run(g *globals) error { return call(g, host.Read, wire.Logs, wire.Nothing{}, showLogs) }

func showLogs(reply *wire.LogsReply) {
	rows := table{layout: "lr"}
	rows.add("LOG", "EVENTS", "FIRST DAY", "LATEST", "KEEP", "COLUMNS")
	for _, log := range reply.Logs {
		latest := ""
		if log.Events > 0 {
			latest = log.Latest.Format(minuteLayout)
		}
		rows.add(log.Name, commas(log.Events), log.FirstDay, latest, cmp.Or(log.Keep, "forever"), strings.TrimPrefix(log.ID+", "+namesOf(log.Columns), ", "))
	}
	rows.print()
}

func namesOf(columns []wire.Column) string {
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return strings.Join(names, ", ")
}

type queryLog struct{ wire.LogQuery }

func (c *queryLog) Run(g *globals) error { return ask(g, wire.QueryLog, &c.LogQuery, &c.Query) }

// ask prints a query's answer as a table or as CSV.
func ask[Request any](g *globals, route wire.Route[Request, wire.Rows], request *Request, query *wire.Query) error {
	show := showRows
	if query.WantsCSV() {
		query.Format, show = "", func(reply *wire.Rows) { _ = export.WriteRows(stdout, reply.Columns, reply.Rows) } // flushing reports it
	}
	return call(g, host.Read, route, *request, func(reply *wire.Rows) {
		warn(reply.Warnings)
		if show(reply); len(reply.Rows) < reply.TotalRows {
			say("%s of %s; see the others with --offset and --limit.", commas(len(reply.Rows)), counted(reply.TotalRows, "row"))
		}
	})
}

// addNames reads a flag's value, which it cuts at the commas that are outside brackets and quotes.
func addNames(ctx *kong.DecodeContext, target reflect.Value) error {
	var list string
	if err := ctx.Scan.PopValueInto("list", &list); err != nil {
		return err
	}
	names, depth, quote, start := target.Interface().(wire.Names), 0, rune(0), 0
	for i, r := range list {
		switch {
		case r == quote:
			quote = 0
		case quote != 0:
		case strings.ContainsRune("'\"`", r):
			quote = r
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == ',' && depth == 0:
			names, start = append(names, strings.TrimSpace(list[start:i])), i+1
		}
	}
	target.Set(reflect.ValueOf(append(names, strings.TrimSpace(list[start:]))))
	return nil
}

func showRows(reply *wire.Rows) {
	layout := []byte(strings.Repeat("r", len(reply.Columns)))
	var rows table
	rows.add(reply.Columns...)
	for _, row := range reply.Rows {
		var cells []string
		for i, value := range row {
			if cells = append(cells, plain(value)); value[0] == '"' || value[0] == '[' {
				layout[i] = 'l'
			}
		}
		rows.add(cells...)
	}
	rows.layout = string(layout)
	rows.print()
}

type userEvents struct{ wire.UserEventsRequest }

func (c *userEvents) Run(g *globals) error {
	return call(g, host.Read, wire.UserEvents, c.UserEventsRequest, func(reply *wire.UserEventsReply) {
		for _, log := range slices.Sorted(maps.Keys(reply.Logs)) {
			out("%s: %s", printable(log), counted(reply.Logs[log].TotalRows, "event"))
			showRows(new(reply.Logs[log]))
			out("")
		}
		if len(reply.Logs) == 0 {
			say("No log has an event of this user.")
		}
	})
}

type trimLog struct{ wire.TrimRequest }

func (c *trimLog) Run(g *globals) error {
	return g.with(host.Write, func(server *client.Client) error {
		reply, err := client.Call(g.ctx, server, wire.TrimLog, c.TrimRequest)
		if problem, ok := errors.AsType[*wire.Problem](err); ok && problem.Status == http.StatusNotFound && c.Batch != "" {
			c.Batch, _ = filepath.Abs(c.Batch) // which is the key of a file that was ingested by this name
			if located, again := client.Call(g.ctx, server, wire.TrimLog, c.TrimRequest); again == nil {
				reply, err = located, nil
			} else if problem, ok = errors.AsType[*wire.Problem](again); !ok || problem.Status != http.StatusNotFound {
				err = again
			}
		}
		if err != nil {
			return err
		}
		return present(g, reply, func(reply *wire.Trimmed) { out("Deleted %s.", counted(reply.Events, "event")) })
	})
}

type keepLog struct{ wire.KeepRequest }

func (c *keepLog) Run(g *globals) error {
	return call(g, host.Write, wire.KeepLog, c.KeepRequest, showLogs)
}

type dropLog struct{ wire.LogName }

func (c *dropLog) Run(g *globals) error {
	return call(g, host.Write, wire.DropLog, c.LogName, showLogs)
}
