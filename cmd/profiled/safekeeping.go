package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dustin/go-humanize"

	"profiled/client"
	"profiled/host"
	"profiled/internal/vfs"
	"profiled/wire"
)

type verifyCommand struct {
	DiscardPatches bool `help:"First give up, for good, the real-time updates in damaged .patch files, so that the store opens."`
}

func (c *verifyCommand) Run(g *globals) error {
	if c.DiscardPatches {
		if err := discardPatches(g); err != nil {
			return err
		}
	}
	var reply *wire.VerifyReply
	reached := false
	err := g.with(host.Read, func(c *client.Client) (err error) {
		reply, err = client.Call(g.ctx, c, wire.Verify, wire.Nothing{})
		reached = true
		return err
	})
	if err != nil && !reached && g.Server == "" { // the store does not open, and its files may say why
		reply, _ = host.Inspect(g.ctx, g.config())
	}
	if reply == nil || err != nil && len(reply.Damaged) == 0 {
		return err
	}
	if len(reply.Damaged) > 0 && err != nil {
		err = fmt.Errorf("found %s, and the store does not open: %w", counted(len(reply.Damaged), "problem"), err)
	} else if len(reply.Damaged) > 0 {
		err = fmt.Errorf("found %s", counted(len(reply.Damaged), "problem"))
	}
	return errors.Join(present(g, reply, showVerified), err)
}

func discardPatches(g *globals) error {
	if g.Server != "" {
		return errors.New("--discard-patches needs the data directory to itself; leave out --server, and name the directory with --data")
	}
	damage, err := host.DiscardPatches(g.ctx, g.config())
	if err != nil {
		return err
	}
	for _, cause := range damage {
		say("Discarded a tag's real-time updates: %s", printable(cause.Error()))
	}
	return nil
}

func showVerified(reply *wire.VerifyReply) {
	for _, damage := range reply.Damaged {
		out("%s (%s): %s", printable(damage.File), printable(damage.Of), printable(damage.Problem))
	}
	if len(reply.Damaged) == 0 {
		out("The catalog and %s (%s) are sound.", counted(reply.Files, "file"), humanize.IBytes(uint64(reply.Bytes)))
	}
}

type backupCommand struct {
	File string `arg:"" help:"The archive to write, or - for standard output."`
}

func (c *backupCommand) Run(g *globals) error {
	var size int64
	err := g.with(host.Write, func(server *client.Client) error {
		return writeWhole(c.File, func(w io.Writer) error {
			return privateAndDurable(w.(*os.File), func(w io.Writer) (err error) {
				size, err = server.Backup(g.ctx, w)
				return err
			})
		})
	})
	if err != nil || c.File == "-" {
		return err
	} else if err := vfs.Disk(filepath.Dir(c.File)).Sync(); err != nil && !errors.Is(err, syscall.EINVAL) { // as for /dev/fd
		return err
	}
	say("Wrote a backup of %s to %s.", humanize.IBytes(uint64(size)), c.File)
	return nil
}

// privateAndDurable fills a file that only its owner can read, and syncs it. A pipe or a device is only filled.
func privateAndDurable(file *os.File, fill func(io.Writer) error) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	regular, buffered := info.Mode().IsRegular(), bufio.NewWriterSize(file, 1<<20)
	if regular {
		_ = file.Chmod(0o600) // some file systems have no modes
	}
	if err := cmp.Or(fill(buffered), buffered.Flush()); err != nil || !regular {
		return err
	}
	return file.Sync()
}

type restoreCommand struct {
	File string `arg:"" help:"The archive that backup wrote, or - for standard input."`
}

func (c *restoreCommand) Run(g *globals) (err error) {
	if g.Server != "" {
		return errors.New("restore makes a new data directory, and cannot go through a server; leave out --server, and name the directory with --data")
	}
	archive := os.Stdin
	if c.File != "-" {
		if archive, err = os.Open(c.File); err != nil {
			return err
		}
		defer archive.Close()
	}
	reply, err := host.Restore(g.ctx, g.config(), archive)
	if err != nil {
		return err
	}
	return present(g, reply, func(reply *wire.VerifyReply) {
		out("Restored %s.", g.Data)
		showVerified(reply)
	})
}
