package systemtest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"go.yaml.in/yaml/v3"

	"profiled/abswitch"
	"profiled/client"
	"profiled/host"
	"profiled/internal/vfs"
	"profiled/wire"
)

var makeGolden = flag.Bool("make-golden", false, "write the golden data directory of this format, if there is none")

func goldenDir(format int) string { return fmt.Sprintf("../testdata/format%d", format) }

// connect opens a data directory as a command does.
func connect(t *testing.T, config host.Config) *host.Session {
	t.Helper()
	session, err := host.Connect(t.Context(), config, host.Create, func() {})
	check(t, err)
	t.Cleanup(func() { check(t, session.Close(context.Background())) })
	return session
}

func goldenCopy(t *testing.T, format int) string {
	dir := filepath.Join(t.TempDir(), "data")
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join(goldenDir(format), "data"))))
	return dir
}

func wantGoldenAnswers(t *testing.T, c *client.Client, format int) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(goldenDir(format), "answers.yaml"))
	check(t, err)
	var want map[string]string
	if check(t, yaml.Unmarshal(text, &want)); len(want) == 0 {
		t.Fatal("there are no answers")
	}
	got := answersOf(t, c)
	for name := range want {
		if got[name] != want[name] {
			t.Errorf("%s: got %s, want %s", name, got[name], want[name])
		}
	}
}

func TestGoldenDirectoriesOpenWhole(t *testing.T) {
	t.Parallel()
	if *makeGolden {
		writeGolden(t, goldenDir(abswitch.Format))
	}
	for format := 1; format <= abswitch.Format; format++ {
		c := connect(t, host.Config{Dir: goldenCopy(t, format)}).Client
		wantSound(t, c)
		wantGoldenAnswers(t, c, format)

		// It can be written to, still bars the erased, and can have every file rewritten.
		reply, err := client.Call(t.Context(), c, wire.Update, parsed[wire.UpdatesRequest](`{"updates": [{"id": 59, "set": {"level": 0}}, {"id": 9, "set": {"level": 1}}]}`))
		if check(t, err); reply.Erased != 1 || reply.Updated != 1 {
			t.Errorf("an update of an erased user and another gave %+v", reply)
		}
		job, err := client.Call(t.Context(), c, wire.Purge, wire.Nothing{})
		check(t, err)
		_, err = c.Wait(t.Context(), job, nil)
		check(t, err)
		wantSound(t, c)
		wantGoldenAnswers(t, c, format)
	}
}

func writeGolden(t *testing.T, golden string) {
	check(t, os.Mkdir(golden, 0o755)) // one that exists is never written again
	data := filepath.Join(golden, "data")
	store := vfs.Disk(filepath.Join(data, "store"))
	check(t, os.MkdirAll(string(store), 0o755))
	catalogs.Store(store, data)
	s := start(t, store, newYear)
	s.furnish()
	answers, err := yaml.Marshal(answersOf(t, s.Client))
	check(t, err)
	s.stop()
	check(t, os.WriteFile(filepath.Join(golden, "answers.yaml"), answers, 0o644))
}
