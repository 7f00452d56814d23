package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"profiled/client"
	"profiled/host"
	"profiled/wire"
)

type updateCommand struct {
	ID     string            `arg:"" help:"The user's ID, or - to read updates from standard input as JSON Lines."`
	Set    map[string]string `placeholder:"TAG=VALUE" mapsep:"none" help:"Set a tag. The value is JSON, or else text."`
	Unset  []string          `placeholder:"TAG" help:"Make a tag missing."`
	Add    map[string]string `placeholder:"TAG=VALUE" mapsep:"none" help:"Put a value in a list tag."`
	Remove map[string]string `placeholder:"TAG=VALUE" mapsep:"none" help:"Take a value out of a list tag."`
	Time   string            `help:"When it happened. The default is now."`
	wire.Idempotent
}

func valuesOf(texts map[string]string) map[string]wire.Value {
	values := map[string]wire.Value{}
	for name, text := range texts {
		if values[name] = wire.Value(text); !json.Valid(values[name]) {
			values[name], _ = json.Marshal(text) // a string always encodes
		}
	}
	return values
}

func (c *updateCommand) Run(g *globals) error {
	request := wire.UpdatesRequest{Idempotent: c.Idempotent}
	if c.ID != "-" {
		request.Updates = []wire.UserUpdate{{ID: wire.ID(c.ID), Set: valuesOf(c.Set), Unset: c.Unset, Add: valuesOf(c.Add), Remove: valuesOf(c.Remove), Time: c.Time}}
	}
	decoder := json.NewDecoder(os.Stdin)
	for decoder.DisallowUnknownFields(); c.ID == "-"; {
		var update wire.UserUpdate
		if err := decoder.Decode(&update); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("update %d: %w", len(request.Updates)+1, err)
		}
		request.Updates = append(request.Updates, update)
	}
	return call(g, host.Create, wire.Update, request, func(reply *wire.UpdatesReply) {
		if reply.Repeated {
			out("These updates were made before, with the same key; nothing changed.")
			return
		}
		if out("Made %s.", counted(reply.Updated, "update")); len(reply.Created) > 0 {
			out("Created %s.", printable(strings.Join(reply.Created, ", ")))
		}
		if reply.Erased > 0 {
			out("Skipped %s.", counted(reply.Erased, "erased user"))
		}
		if reply.Superseded > 0 {
			warn([]string{counted(reply.Superseded, "change") + " happened before the time that the loaded data describes, and will not show"})
		}
	})
}

type eraseCommand struct{ wire.EraseRequest }

func (c *eraseCommand) Run(g *globals) error {
	return call(g, host.Write, wire.Erase, c.EraseRequest, func(reply *wire.EraseReply) {
		out("Erased %s; all %s are kept out from now on. To remove their data from the files, run: profiled purge", counted(reply.Erased, "user"), counted(len(c.IDs), "ID"))
	})
}

type readmitCommand struct{ wire.OneUser }

func (c *readmitCommand) Run(g *globals) error {
	return call(g, host.Write, wire.Readmit, c.OneUser, func(*wire.Nothing) { out("The user can be loaded again.") })
}

type purgeCommand struct{}

func (purgeCommand) Run(g *globals) error {
	return g.with(host.Write, func(server *client.Client) error {
		job, err := client.Call(g.ctx, server, wire.Purge, wire.Nothing{})
		if err == nil {
			job, err = server.Wait(g.ctx, job, nil)
		}
		if err != nil {
			return err
		}
		return present(g, job.Purge, func(report *wire.PurgeReport) {
			out("Purged %s, and reclaimed %s that nothing referred to.", counted(report.Erased, "erased user"), commas(report.Reclaimed))
		})
	})
}
