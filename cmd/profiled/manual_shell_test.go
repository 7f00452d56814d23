//go:build !race

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// shell runs a page's examples. They stay within its home, and reach no server but one that it has started.
type shell struct {
	*testing.T
	runner     *interp.Runner
	home, demo string
	server     *shop
}

func newShell(t *testing.T, demo string) *shell {
	sh := &shell{T: t, home: t.TempDir(), demo: demo}
	var err error
	sh.runner, err = interp.New(interp.Dir(sh.home), interp.Params("-e", "-o", "pipefail"), interp.OpenHandler(sh.open),
		interp.Env(expand.ListEnviron("HOME="+sh.home)), interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return sh.exec }))
	if err != nil {
		t.Fatal(err)
	}
	return sh
}

// run returns all that a script prints.
func (sh *shell) run(runner *interp.Runner, script string) (string, error) {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return "", err
	}
	output, err := os.Create(filepath.Join(sh.TempDir(), "output"))
	if err != nil {
		return "", err
	}
	defer output.Close()
	err = errors.Join(interp.StdIO(nil, output, output)(runner), runner.Run(sh.Context(), parsed))
	printed, readErr := os.ReadFile(output.Name())
	return string(printed), errors.Join(err, readErr)
}

func (sh *shell) succeed(script string) error {
	if printed, err := sh.run(sh.runner, script); err != nil || strings.Contains(printed, "warning: ") {
		return fmt.Errorf("%s\nprinted:\n%.2000s%w", script, printed, cmp.Or(err, errors.New("a warning")))
	}
	return nil
}

// varying is what differs from run to run: a generation's name, a duration and a size.
var varying = regexp.MustCompile(`\d{4}-\d\d-\d\d\.\d+|in [\d.]+ s\b|as [\d.]+ .?B\b`)

func (sh *shell) expect(command, shown string) error {
	printed, err := sh.run(sh.runner, command)
	steady := func(text string) string { return varying.ReplaceAllString(strings.TrimSpace(text), "…") }
	if fails := strings.Contains(shown, "profiled: "); steady(printed) != steady(shown) || fails != (err != nil) {
		return fmt.Errorf("%s\nprinted:\n%.2000s\nended with %v, and the page shows:\n%s", command, printed, err, shown) //nolint:errorlint // it may be nil
	}
	return nil
}

// parse runs nothing and opens nothing.
func (sh *shell) parse(script string) error {
	runner, err := interp.New(interp.Env(expand.ListEnviron("HOME="+sh.home)),
		interp.OpenHandler(func(context.Context, string, int, os.FileMode) (io.ReadWriteCloser, error) {
			return os.OpenFile(os.DevNull, os.O_RDWR, 0)
		}),
		interp.CallHandler(func(_ context.Context, args []string) (_ []string, err error) {
			if args = unwrapped(args); args[0] == "profiled" {
				_, _, err = parseCommand(args)
			}
			return []string{"true"}, err
		}))
	if err == nil {
		_, err = sh.run(runner, script)
	}
	return err
}

// unwrapped sees through the other ways to start the program.
func unwrapped(args []string) []string {
	for _, way := range [][]string{{"go", "run", "./cmd/profiled"}, {"sudo", "-u", "profiled", "profiled"}, {"./profiled"}} {
		if len(args) >= len(way) && slices.Equal(args[:len(way)], way) {
			return append([]string{"profiled"}, args[len(way):]...)
		}
	}
	return args
}

func parseCommand(args []string) (line *commandLine, serving bool, err error) {
	line = new(commandLine)
	parser, helped := newParser(line), false
	parser.Stdout, parser.Exit = io.Discard, func(int) { helped = true }
	parsed, err := parser.Parse(args[1:])
	if helped {
		return line, false, nil
	} else if err != nil {
		return nil, false, fmt.Errorf("%s: %w", strings.Join(args, " "), err)
	}
	return line, serves(parsed.Selected()), nil
}

var errElsewhere = errors.New("an example that reaches outside its directory needs the mark elsewhere")

func (sh *shell) leaves(dir, path string) bool {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return !strings.HasPrefix(filepath.Clean(path)+"/", sh.home+"/")
}

func (sh *shell) open(ctx context.Context, path string, flag int, mode os.FileMode) (io.ReadWriteCloser, error) {
	if path != os.DevNull && sh.leaves(interp.HandlerCtx(ctx).Dir, path) {
		return nil, errElsewhere
	}
	return interp.DefaultOpenHandler()(ctx, path, flag, mode)
}

// exec runs the program and a few plain tools, and passes over the others, like go and sudo.
func (sh *shell) exec(ctx context.Context, args []string) error {
	at := interp.HandlerCtx(ctx)
	data := cmp.Or(at.Env.Get("PROFILED_DATA").Str, "profiled-data")
	if args = unwrapped(args); !slices.Contains([]string{"profiled", "curl", "jq", "cat", "sed", "mkdir"}, args[0]) {
		return nil
	} else if slices.ContainsFunc(append(slices.Clone(args), data), func(arg string) bool {
		return sh.leaves(at.Dir, arg) || strings.Contains(arg, "://") && args[0] != "curl"
	}) {
		return errElsewhere
	}
	switch args[0] {
	case "profiled":
		line, serving, err := parseCommand(args)
		switch {
		case err != nil:
			return err
		case line.Server != "" || line.Catalog != "":
			return errElsewhere
		case serving:
			return sh.serve(at.Dir, data, slices.Contains(args, "demo"))
		}
	case "curl":
		if sh.server == nil {
			return errors.New("the page has started no server for curl")
		}
		// Whatever address the example has, the connection goes to our server.
		args = append([]string{"curl", "--silent", "--fail-with-body", "--connect-to", "::" + strings.TrimPrefix(sh.server.url, "http://")}, args[1:]...)
	}
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Dir, command.Env = at.Dir, append(slices.Clone(environment), "PROFILED_DATA="+data, "HOME="+sh.home)
	command.Stdin, command.Stdout, command.Stderr = at.Stdin, at.Stdout, at.Stderr
	if err := command.Run(); command.ProcessState == nil || err == nil {
		return err
	}
	return interp.ExitStatus(command.ProcessState.ExitCode())
}

// serve stands for serve and demo. It takes none of the example's flags, and leaves the server running.
func (sh *shell) serve(dir, data string, demo bool) error {
	if !filepath.IsAbs(data) {
		data = filepath.Join(dir, data)
	}
	if sh.server != nil && sh.server.dir == data {
		return nil
	} else if demo {
		if err := os.CopyFS(data, os.DirFS(sh.demo)); err != nil {
			return err
		}
	}
	sh.server = &shop{store: store{sh.T, data}}
	sh.server.start("Serving", "serve")
	return os.WriteFile(filepath.Join(data, "token"), []byte(shopToken), 0o600)
}
