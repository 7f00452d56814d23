package main

import (
	"context"
	"errors"
	"time"

	"profiled/host"
	"profiled/service"
)

type serveCommand struct {
	Listen         string   `env:"PROFILED_LISTEN" default:"127.0.0.1:8080" placeholder:"ADDRESS" help:"Where to listen; 127.0.0.1:8080 by default."`
	ImportRoot     []string `env:"PROFILED_IMPORT_ROOT" placeholder:"PREFIX" help:"Let REST callers name sources under this directory or URL."`
	ExportDatabase []string `env:"PROFILED_EXPORT_DATABASE" placeholder:"URL" help:"Let REST callers export into this postgres:// database."`
	Config         string   `env:"PROFILED_CONFIG" placeholder:"FILE" help:"A YAML file of named sources, whose dated folders are loaded as they appear."`
}

// grace is how long requests may go on after a signal to stop.
const grace = 10 * time.Second

func (c *serveCommand) Run(g *globals) error {
	return c.serve(g, func(*host.Host, string) error { return nil })
}

// serve listens, calls started with the server's URL, and goes on until a signal comes.
func (c *serveCommand) serve(g *globals, started func(h *host.Host, url string) error) (err error) {
	config := g.config()
	config.Service = service.Config{ImportRoots: c.ImportRoot, ExportDatabases: c.ExportDatabase}
	var feeds map[string]service.Feed
	if c.Config != "" {
		if feeds, err = service.ReadFeeds(c.Config); err != nil {
			return err
		}
	}
	h, err := host.Serve(g.ctx, config, g.waiting)
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.Background(), grace)
		defer cancel()
		err = errors.Join(err, h.Close(ctx))
	}()
	token := g.Token
	if token == "" {
		if token, err = h.Token(); err != nil {
			return err
		}
	}
	address, err := h.Listen(c.Listen, token)
	if err != nil {
		return err
	}
	url := "http://" + address.String()
	if say("Serving %s on %s", g.Data, url); g.Token == "" {
		say("Sign in: %s/#token=%s", url, token)
	}
	if err := started(h, url); err != nil {
		return err
	}
	h.Service.Watch(feeds)
	<-g.ctx.Done()
	return nil
}
