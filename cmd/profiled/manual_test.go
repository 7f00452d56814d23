//go:build !race

package main

import (
	"encoding/json"
	"errors"
	"go/format"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/rogpeppe/go-internal/txtar"
	"go.yaml.in/yaml/v3"

	"profiled/expr"
	"profiled/internal/outside"
	"profiled/service"
	"profiled/views"
	"profiled/wire"
)

// TestManual follows each page of the manual from top to bottom, in a directory of its own. A block's language says what
// is done with it, and a second word, which readers do not see, can change that:
//
//	sh              each command must succeed
//	console         each command, after its $, must print what is shown
//	sql             each line is counted, and must give no warning
//	yaml, json, go  must parse, as a view or as named sources if that is what it is
//	yaml NAME       is also there as a file of that name
//	ANY elsewhere   needs what a test does not have, so its commands are only parsed
//
// A page starts with the files of testdata/manual/PAGE.txtar, after the commands at its top, or else with the demo.
// The race detector would take a minute over the demo's million users, and see nothing that the scripts do not show it.
func TestManual(t *testing.T) {
	outside.Programs(t, "curl", "jq")
	paths, _ := filepath.Glob("../../docs/*.md")
	if len(paths) == 0 {
		t.Fatal("there are no pages")
	}
	demo := &shop{store: store{t, t.TempDir()}}
	demo.start("The shop is ready", "demo")
	demo.must(errors.Join(demo.process.Process.Signal(os.Interrupt), demo.process.Wait()))
	for _, path := range append(paths, "../../README.md", "../../README.zh-CN.md", "../../CHANGELOG.md") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			p := readPage(t, path)
			p.checkLinks(t)
			for _, phrase := range p.phrases {
				if err := checkPhrase(phrase); err != nil {
					t.Errorf("`%s`: %v", phrase, err)
				}
			}
			if len(p.blocks) > 0 {
				follow(t, p, newShell(t, demo.dir))
			}
		})
	}
}

func follow(t *testing.T, p *page, sh *shell) {
	name, _, _ := strings.Cut(filepath.Base(p.path), ".")
	start, err := txtar.ParseFile("testdata/manual/" + name + ".txtar")
	if errors.Is(err, fs.ErrNotExist) {
		start, err = &txtar.Archive{Comment: []byte("profiled demo")}, nil
	}
	for _, b := range p.blocks {
		if err == nil && strings.HasSuffix(b.mark, ".yaml") {
			start.Files = append(start.Files, txtar.File{Name: b.mark, Data: []byte(b.text)})
		}
	}
	if err != nil {
		t.Fatal(err)
	} else if err := errors.Join(txtar.Write(start, sh.home), sh.succeed(string(start.Comment))); err != nil {
		t.Fatal(err)
	}
	for _, b := range p.blocks {
		if err := try(t, b, sh); err != nil {
			t.Errorf("%s:%d: %v", p.path, b.line, err)
		}
	}
}

func try(t *testing.T, b block, sh *shell) (err error) {
	do := sh.succeed
	if b.mark == "elsewhere" {
		do = sh.parse
	}
	switch b.language {
	case "sh":
		return do(b.text)
	case "console":
		for _, turn := range strings.Split("\n"+b.text, "\n$ ")[1:] {
			if command, shown, _ := strings.Cut(turn, "\n"); b.mark == "elsewhere" {
				err = errors.Join(err, do(command))
			} else {
				err = errors.Join(err, sh.expect(command, shown))
			}
		}
	case "sql":
		for line := range strings.Lines(b.text) {
			err = errors.Join(err, do("profiled count "+shellQuote(line)))
		}
	case "yaml":
		return checkYAML(t, b.text)
	case "json":
		return json.Unmarshal([]byte(b.text), new(any))
	case "go":
		_, err = format.Source([]byte(b.text))
	case "":
		if strings.HasPrefix(b.text, "$ ") || strings.HasPrefix(b.text, "profiled ") {
			return errors.New("a block of commands needs the language sh or console")
		}
	}
	return err
}

func checkYAML(t *testing.T, text string) error {
	var keys map[string]any
	err := yaml.Unmarshal([]byte(text), &keys)
	if keys["logs"] != nil {
		_, err = views.Parse(text)
	} else if keys["sources"] != nil {
		path := filepath.Join(t.TempDir(), "sources.yaml")
		if err = os.WriteFile(path, []byte(text), 0o600); err == nil {
			_, err = service.ReadFeeds(path)
		}
	}
	return err
}

var (
	routePhrase      = regexp.MustCompile(`^(GET|POST|PUT|PATCH|DELETE) (/v1/[^? ]+)`)
	expressionPhrase = regexp.MustCompile(`^[\w(][^…]* ([!<>]?=|[<>]|IN|BETWEEN|LIKE|HAS|IS|AND|OR|ANDNOT|WHERE) [^…]+$`)
)

// checkPhrase checks code within a sentence or a table, if it is a command, a route or a condition.
func checkPhrase(phrase string) error {
	if words, ok := strings.CutPrefix(phrase, "profiled "); ok {
		return checkUsage(strings.Fields(words))
	} else if route := routePhrase.FindStringSubmatch(phrase); route != nil {
		if !slices.ContainsFunc(wire.Endpoints, func(e wire.Endpoint) bool { return e.Method == route[1] && e.Path == route[2] }) {
			return errors.New("there is no such route")
		}
	} else if expressionPhrase.MatchString(phrase) {
		_, err := expr.Parse(phrase)
		return err
	}
	return nil
}

// checkUsage checks only the names of commands and flags, since a sentence leaves arguments out.
func checkUsage(words []string) error {
	command := newParser(new(commandLine)).Model.Node
	for _, word := range words {
		if name, ok := strings.CutPrefix(word, "--"); ok {
			if !slices.ContainsFunc(slices.Concat(command.AllFlags(false)...), func(f *kong.Flag) bool { return f.Name == name }) {
				return errors.New("there is no flag " + word)
			}
		} else if i := slices.IndexFunc(command.Children, func(n *kong.Node) bool { return n.Name == word }); i >= 0 {
			command = command.Children[i]
		} else if !command.Leaf() && word != strings.ToUpper(word) {
			return errors.New("there is no command " + word)
		}
	}
	return nil
}
