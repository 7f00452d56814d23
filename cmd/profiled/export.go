package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"profiled/client"
	"profiled/export"
	"profiled/host"
	"profiled/wire"
)

type exportCommand struct {
	wire.ExportTableRequest
	Output string `short:"o" placeholder:"FILE" help:"Write to this file, whose extension gives the default format."`
}

func (c *exportCommand) Run(g *globals) error {
	if c.Into != "" || c.Table != "" {
		return pointAt(c.Expr, call(g, host.Write, wire.ExportTable, c.ExportTableRequest, func(exported *wire.Exported) {
			warn(exported.Warnings)
			out("Wrote %s to %s.", counted(exported.Users, "user"), printable(c.Table))
		}))
	}
	extension := strings.Replace(strings.ToLower(strings.TrimPrefix(filepath.Ext(c.Output), ".")), "jsonl", "ndjson", 1)
	if _, known := export.Formats[extension]; known && c.Format == "" {
		c.Format = extension
	}
	return pointAt(c.Expr, g.with(host.Read, func(server *client.Client) error {
		var exported *wire.Exported
		err := writeWhole(c.Output, func(file io.Writer) (err error) {
			exported, err = server.Export(g.ctx, c.ExportRequest, file)
			return err
		})
		if err != nil {
			return err
		}
		if warn(exported.Warnings); exported.Seed != nil && c.Seed == nil {
			say("To draw this sample again, add --seed %d.", *exported.Seed)
		}
		if c.Output == "" || c.Output == "-" {
			return nil
		}
		return present(g, exported, func(*wire.Exported) { say("Wrote %s to %s.", counted(exported.Users, "user"), c.Output) })
	}))
}

// writeWhole writes to standard output, or to a file that appears only once it is whole.
func writeWhole(path string, fill func(io.Writer) error) error {
	if path == "" || path == "-" {
		return fill(os.Stdout)
	}
	partial := path + ".partial"
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		partial = path // a link, a pipe or a device must stay what it is
	}
	file, err := os.Create(partial)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(file), file.Close()); partial == path {
		return err
	} else if err != nil {
		return errors.Join(err, os.Remove(partial))
	}
	return os.Rename(partial, path)
}
