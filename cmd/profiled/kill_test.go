package main

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"profiled/internal/model"
)

// store runs commands on one data directory.
type store struct {
	testing.TB
	dir string
}

func (s store) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(s.Context(), "profiled", append(args, "--data", s.dir)...)
	command.Env = environment
	return command
}

func (s store) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s store) run(args ...string) string {
	s.Helper()
	out, err := s.command(args...).CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (s store) tagFiles() int {
	files, err := filepath.Glob(filepath.Join(s.dir, "store", "*.tag"))
	s.must(err)
	return len(files)
}

// input writes a file in which 2,000 users have one value in all tags.
func (s store) input(tags int, value int64) string {
	table, path := &model.Table{IDs: model.IDs(model.DenseIDs, 0, 2000)}, filepath.Join(s.TempDir(), "users.parquet")
	cells := slices.Repeat([][]model.Value{{model.Number(value)}}, len(table.IDs))
	for i := range tags {
		table.Tags = append(table.Tags, &model.Tag{Name: fmt.Sprint("t", i), Kind: model.Int, Cells: cells})
	}
	s.must(table.WriteParquet(path))
	return path
}

func (s store) serve() *exec.Cmd {
	server := s.command("serve", "--listen", "127.0.0.1:0")
	messages, err := server.StderrPipe()
	s.must(err)
	s.must(server.Start())
	_, err = bufio.NewReader(messages).ReadString('\n')
	s.must(err)
	return server
}

// killLoad kills whoever does a load, once its first file is there. It returns what the command said, and its error.
func (s store) killLoad(input string, server bool) (string, error) {
	load, before, ended := s.command("load", input), s.tagFiles(), make(chan error, 1)
	var said strings.Builder
	load.Stderr = &said
	victim := load
	if server {
		victim = s.serve()
		defer victim.Wait() //nolint:errcheck // it was killed
	}
	s.must(load.Start())
	go func() { ended <- load.Wait() }()
	for s.tagFiles() == before && len(ended) == 0 {
		continue
	}
	_ = victim.Process.Kill() // the load may be over
	err := <-ended
	return said.String(), err
}

func TestKillInMidLoad(t *testing.T) {
	for _, server := range []bool{false, true} {
		t.Run(fmt.Sprint("server=", server), func(t *testing.T) {
			for range 10 { // a kill that comes too late proves nothing
				s := store{t, t.TempDir()}
				next := s.input(300, 2)
				s.run("load", s.input(1, 1))
				said, err := s.killLoad(next, server)
				if s.run("count", "t0 + 0 = 2") == "2000" {
					s.run("count", "t299 = 2")
					continue
				}
				if err == nil || server && !strings.Contains(said, "lost touch") {
					t.Errorf("the load ended with %v and said %q", err, said)
				}
				if got := s.run("count", "t0 = 1"); got != "2000" || s.tagFiles() != 1 {
					t.Errorf("after the kill the count is %s and there are %d tag files, want 2000 and 1", got, s.tagFiles())
				}
				if s.run("load", next); s.run("count", "t0 = 2 AND t299 = 2") != "2000" {
					t.Error("the load does not work the second time")
				}
				return
			}
			t.Fatal("every load ended before it was killed")
		})
	}
}

var kills = flag.Int("kills", 4, "how many times TestKillUnderMixedLoad kills the server")

func TestKillUnderMixedLoad(t *testing.T) {
	const brief = 2 * time.Millisecond
	inputs := t.TempDir()
	w := &workload{store: store{t, t.TempDir()}, keyEvery: 1, streams: []*stream{
		loads(inputs, 10*brief), erasures(10 * brief), updates(0, brief), updates(1, brief),
		diary{name: "live0", perDay: 20}.stream(brief), diary{name: "live1", perDay: 30}.stream(brief), diary{"files", inputs, 3}.stream(10 * brief),
	}}
	started := time.Now()
	p := w.launch(inputs)
	starting, unanswered := time.Since(started), 0
	w.begin(p)
	for i := 0; i < *kills && !t.Failed(); i++ {
		stop := w.run(p, 3)
		for enough := w.writes.Load() + 1 + rand.Int64N(150); w.writes.Load() < enough && !t.Failed(); {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(rand.N(20 * time.Millisecond))
		p.kill()
		stop()
		for _, s := range w.streams {
			unanswered += int(s.sent.Load() - s.acked.Load())
		}
		if i%4 == 3 { // and again, at some point of its start
			again := w.command("serve", "--listen", "127.0.0.1:0")
			w.must(again.Start())
			time.Sleep(rand.N(starting))
			_, _ = again.Process.Kill(), again.Wait()
		}
		started = time.Now()
		p = w.launch(inputs)
		starting = time.Since(started)
		w.audit(p)
	}
	for _, s := range w.streams {
		w.must(w.write(p, s))
	}
	w.audit(p)
	w.report()
	t.Logf("%d kills under load, which left %d writes unanswered, and %d more during a start", *kills, unanswered, *kills/4)
}

func TestDamagedInputLeavesTheServerServing(t *testing.T) {
	s := store{t, t.TempDir()}
	s.run("load", s.input(1, 1))
	server := s.serve()
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	path := s.input(20, 2)
	whole, err := os.ReadFile(path)
	s.must(err)
	for name, content := range map[string][]byte{
		"cut short":  whole[:len(whole)/2],
		"bad footer": slices.Concat(whole[:len(whole)-200], make([]byte, 192), whole[len(whole)-8:]),
		"bad pages":  slices.Concat(whole[:4], make([]byte, len(whole)/2), whole[4+len(whole)/2:]),
	} {
		s.must(os.WriteFile(path, content, 0o600))
		load := s.command("load", path)
		if said, _ := load.CombinedOutput(); load.ProcessState.ExitCode() != 1 || !strings.Contains(string(said), path) {
			t.Errorf("%s: exit code %d and %q, want 1 and the file's name", name, load.ProcessState.ExitCode(), said)
		}
		if got := s.run("count", "t0 = 1"); got != "2000" || s.tagFiles() != 1 {
			t.Errorf("%s: the count is %s and there are %d tag files, want 2000 and 1", name, got, s.tagFiles())
		}
	}
}
