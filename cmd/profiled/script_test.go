package main

import (
	"cmp"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"profiled/internal/model"
	"profiled/internal/outside"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"profiled": main}) }

// Under the race detector a process would otherwise sleep for a second as it ends.
var environment = []string{"PROFILED_TIMEZONE=UTC", "GORACE=atexit_sleep_ms=0"}

func scripts(dir string, variables ...string) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, environment...), variables...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"table": writeTable, "exits": exits, "start": startServer, "http": request},
	}
}

func TestScripts(t *testing.T) { testscript.Run(t, scripts("testdata")) }

func TestUserdata(t *testing.T) {
	testscript.Run(t, scripts("testdata/userdata", "USERDATA="+outside.Path(t, "userdata")))
}

// table NAME turns NAME.txt into NAME.parquet. The first row has name:type for each column after the ID; - is missing.
func writeTable(ts *testscript.TestScript, _ bool, args []string) {
	kinds := map[string]model.Kind{"string": model.String, "int": model.Int, "bool": model.Bool}
	lines, table := strings.Split(strings.TrimSpace(ts.ReadFile(args[0]+".txt")), "\n"), new(model.Table)
	for _, heading := range strings.Fields(lines[0])[1:] {
		name, kind, _ := strings.Cut(heading, ":")
		table.Tags = append(table.Tags, &model.Tag{Name: name, Kind: kinds[kind]})
	}
	for _, line := range lines[1:] {
		texts := strings.Fields(line)
		table.IDs = append(table.IDs, texts[0])
		for i, tag := range table.Tags {
			var cell []model.Value
			if texts[1+i] != "-" {
				value, err := tag.Kind.Parse(texts[1+i])
				ts.Check(err)
				cell = append(cell, value)
			}
			tag.Cells = append(tag.Cells, cell)
		}
	}
	ts.Check(table.WriteParquet(ts.MkAbs(args[0] + ".parquet")))
}

// exits CODE ARGUMENT... runs profiled and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := ts.Exec("profiled", args[1:]...).(*exec.ExitError); ok { //nolint:errorlint // Exec does not wrap it
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, want %s", code, args[0])
	}
}

// start PATTERN ARGUMENT... starts a server on a free port, waits until server.log matches, and sets $URL.
func startServer(ts *testscript.TestScript, _ bool, args []string) {
	log, err := os.Create(ts.MkAbs("server.log"))
	ts.Check(err)
	defer log.Close()
	server := exec.Command("profiled", append(args[1:], "--listen", "127.0.0.1:0")...)
	server.Dir, server.Stdout, server.Stderr = ts.MkAbs("."), log, log
	server.Env = append([]string{"PROFILED_TOKEN=" + ts.Getenv("PROFILED_TOKEN"), "PROFILED_DATA=" + cmp.Or(ts.Getenv("PROFILED_DATA"), "./profiled-data")}, environment...)
	ts.Check(server.Start())
	ended := make(chan error, 1)
	go func() { ended <- server.Wait(); close(ended) }()
	ts.Defer(func() {
		_ = server.Process.Signal(os.Interrupt) // it may have ended
		if err := <-ended; err != nil {
			ts.Fatalf("the server ended with %v:\n%s", err, ts.ReadFile("server.log"))
		}
	})
	for ready := regexp.MustCompile(args[0]); !ready.MatchString(ts.ReadFile("server.log")); {
		select {
		case err := <-ended:
			ts.Fatalf("the server ended with %v:\n%s", err, ts.ReadFile("server.log"))
		case <-time.After(5 * time.Millisecond):
		}
	}
	ts.Setenv("URL", regexp.MustCompile(`http://[\d.:]+`).FindString(ts.ReadFile("server.log")))
	if file := regexp.MustCompile(`the token in (\S+)`).FindStringSubmatch(ts.ReadFile("server.log")); file != nil {
		ts.Setenv("TOKEN", strings.TrimSpace(ts.ReadFile(file[1])))
	}
}

// http STATUS METHOD PATH [BODY] sends a request to $URL with $TOKEN, and prints the reply's type and body.
func request(ts *testscript.TestScript, _ bool, args []string) {
	request, err := http.NewRequest(args[1], ts.Getenv("URL")+args[2], strings.NewReader(strings.Join(args[3:], "")))
	ts.Check(err)
	if token := ts.Getenv("TOKEN"); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	ts.Check(err)
	defer response.Body.Close()
	_, err = io.Copy(ts.Stdout(), io.MultiReader(strings.NewReader(response.Header.Get("Content-Type")+"\n"), response.Body))
	if ts.Check(err); strconv.Itoa(response.StatusCode) != args[0] {
		ts.Fatalf("the status is %s, want %s", response.Status, args[0])
	}
}
