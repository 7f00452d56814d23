package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/term"

	"profiled/host"
	"profiled/service"
)

type serveCommand struct {
	Listen         string   `default:"127.0.0.1:8080" placeholder:"ADDRESS" help:"Where to listen; 127.0.0.1:8080 by default."`
	ImportRoot     []string `placeholder:"PREFIX" help:"Let REST callers name sources under this directory or URL."`
	ExportDatabase []string `placeholder:"URL" help:"Let REST callers export into this postgres:// database."`
	Config         string   `placeholder:"FILE" help:"A YAML file of named sources, whose dated folders are loaded as they appear."`
	ClickHouse     string   `name:"clickhouse" placeholder:"URL" help:"Keep the store in ClickHouse, at http://user:password@host:8123/database. It needs --catalog."`
	Cluster        string   `default:"default" placeholder:"NAME" help:"Which of ClickHouse's clusters to use; default by default."`

	TLSCert       string        `name:"tls-cert" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain."`
	TLSKey        string        `name:"tls-key" placeholder:"FILE" help:"The certificate's PEM key."`
	LogLevel      slog.Level    `default:"info" help:"debug, which logs every request, info, warn or error."`
	LogFormat     string        `default:"text" enum:"text,json" help:"text or json."`
	ShutdownDelay time.Duration `default:"0s" help:"How long to go on serving after a signal, while /readyz fails."`
	ShutdownGrace time.Duration `default:"10s" help:"How long requests then have to finish."`
	limitFlags
}

func (c *serveCommand) Run(g *globals) error {
	return c.serve(g, func(*host.Host, string) error { return nil })
}

// serve listens, calls started with the server's URL, and goes on until a signal comes.
func (c *serveCommand) serve(g *globals, started func(h *host.Host, url string) error) (err error) {
	config := g.config()
	config.Service = service.Config{ImportRoots: c.ImportRoot, ExportDatabases: c.ExportDatabase}
	config.ClickHouse, config.Cluster = c.ClickHouse, c.Cluster
	c.startLog()
	c.apply(&config)
	if config.TLS, err = c.certificate(); err != nil {
		return err
	}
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
		ctx, cancel := context.WithTimeout(context.Background(), c.ShutdownGrace)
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
	if config.TLS != nil {
		url = "https://" + address.String()
	}
	if c.LogFormat == "json" { // for a collector, which must not get the token
		slog.Info("serving", "data", g.Data, "url", url, "version", version(), "request_memory", config.Limits.Memory)
	} else if say("Serving %s on %s", g.Data, url); g.Token == "" {
		say("Sign in: %s", signIn(url, token, g.Data))
	}
	if err := started(h, url); err != nil {
		return err
	}
	h.Service.Watch(feeds)
	<-g.ctx.Done()
	h.Stopping()
	slog.Info("stopping")
	time.Sleep(c.ShutdownDelay)
	return nil
}

// signIn shows the token only on a terminal. Anything else may be a log, which others read.
func signIn(url, token, dir string) string {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		return url + "/#token=" + token
	}
	return url + ", with the token in " + filepath.Join(dir, "token")
}

func (c *serveCommand) startLog() {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, options)
	if c.LogFormat == "json" {
		handler = slog.NewJSONHandler(os.Stderr, options)
	}
	slog.SetDefault(slog.New(handler))
}

// certificate is nil for plain HTTP.
func (c *serveCommand) certificate() (*tls.Config, error) {
	if c.TLSCert == "" && c.TLSKey == "" {
		return nil, nil
	} else if c.TLSCert == "" || c.TLSKey == "" {
		return nil, errors.New("--tls-cert and --tls-key need each other")
	}
	pair, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("the TLS certificate: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}}, nil
}
