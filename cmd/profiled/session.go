package main

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"profiled/client"
	"profiled/host"
	"profiled/wire"
)

type globals struct {
	Data     string `default:"./profiled-data" placeholder:"DIR" help:"The data directory; ./profiled-data by default."`
	Server   string `placeholder:"URL" help:"Use this server instead of a data directory."`
	Token    string `help:"The token to send to --server, or the admin token of serve."`
	Timezone string `placeholder:"ZONE" help:"The time zone of a new store; the machine's by default."`
	Catalog  string `placeholder:"URL" help:"Keep audiences, tokens and history in this PostgreSQL database."`
	JSON     bool   `help:"Print the REST reply."`

	ctx context.Context
}

func (g *globals) config() host.Config {
	return host.Config{Dir: g.Data, Timezone: g.Timezone, Catalog: g.Catalog}
}

func (g *globals) waiting() { say("Waiting for another command to finish with %s ...", g.Data) }

// with runs do with a client of the server, of the server beside the data directory, or of the directory itself.
func (g *globals) with(need host.Need, do func(*client.Client) error) error {
	patiently := func(c *client.Client) error {
		c.Patience = time.Minute
		return do(c)
	}
	if g.Server != "" {
		if !strings.Contains(g.Server, "://") {
			g.Server = "http://" + g.Server
		}
		return patiently(client.New(g.Server, g.Token))
	}
	slog.SetLogLoggerLevel(slog.LevelError + 1) // the command reports its own errors
	config := g.config()
	if need != host.Read {
		config.Service.Memory = limitMemory(0)
	}
	for {
		session, err := host.Connect(g.ctx, config, need, g.waiting)
		if err != nil {
			return err
		}
		err = errors.Join(patiently(session.Client), session.Close(g.ctx))
		if _, unanswered := errors.AsType[*url.Error](err); !unanswered || !session.Guest || g.ctx.Err() != nil {
			return err
		}
	}
}

// call makes one request and shows its reply.
func call[Request, Reply any](g *globals, need host.Need, route wire.Route[Request, Reply], request Request, show func(*Reply)) error {
	return g.with(need, func(c *client.Client) error {
		reply, err := client.Call(g.ctx, c, route, request)
		if err != nil {
			return err
		}
		return present(g, reply, show)
	})
}

// present shows a reply for people or, with --json, as it came.
func present[Reply any](g *globals, reply *Reply, show func(*Reply)) error {
	if !g.JSON {
		show(reply)
		return stdout.Flush()
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(reply)
}
