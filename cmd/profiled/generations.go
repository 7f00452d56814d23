package main

import (
	"fmt"
	"strings"

	"profiled/host"
	"profiled/wire"
)

type generationsCommand struct{}

func (generationsCommand) Run(g *globals) error {
	return call(g, host.Read, wire.Generations, wire.Nothing{}, func(reply *wire.GenerationsReply) {
		rows := table{layout: "lllrr"}
		rows.add("GENERATION", "STATE", "CREATED", "USERS", "TAGS", "CHANGES")
		for _, generation := range reply.Generations {
			rows.add(generation.Name, generation.State, generation.Created.Format(minuteLayout), commas(generation.Total), commas(generation.Tags),
				strings.TrimSpace(someTags("loaded", generation.Changed)+" "+someTags("dropped", generation.Dropped)))
		}
		rows.print()
	})
}

func someTags(verb string, names []string) string {
	switch {
	case len(names) == 0:
		return ""
	case len(names) > 3:
		return fmt.Sprintf("%s %d tags", verb, len(names))
	}
	return verb + " " + strings.Join(names, ", ")
}

func showLive(reply *wire.GenerationsReply) {
	if reply.Live != "" {
		out("Generation %s is live.", reply.Live)
	}
	if reply.Staged != "" {
		out("Generation %s is staged.", reply.Staged)
	}
}

type dropCommand struct{ wire.DropRequest }

func (c *dropCommand) Run(g *globals) error {
	return call(g, host.Write, wire.Drop, c.DropRequest, showLive)
}

type switchCommand struct{ wire.SwitchRequest }

func (c *switchCommand) Run(g *globals) error {
	return call(g, host.Write, wire.Switch, c.SwitchRequest, showLive)
}

type rollbackCommand struct{}

func (rollbackCommand) Run(g *globals) error {
	return call(g, host.Write, wire.Rollback, wire.Nothing{}, showLive)
}

type discardCommand struct{}

func (discardCommand) Run(g *globals) error {
	return call(g, host.Write, wire.Discard, wire.Nothing{}, showLive)
}
