package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"profiled/client"
	"profiled/wire"
)

const (
	shopToken = "s3cret-t0ken"
	shopUsers = 40_000
)

// shop is the real program, serving the demo over TCP.
type shop struct {
	store
	*client.Client
	process  *exec.Cmd
	url, log string
}

func startShop(t *testing.T, flags ...string) *shop {
	s := &shop{store: store{t, t.TempDir()}}
	s.start("The shop is ready", append([]string{"demo", "--users", strconv.Itoa(shopUsers)}, flags...)...)
	return s
}

// start runs a server until it says that it is ready.
func (s *shop) start(ready string, args ...string) {
	s.log = filepath.Join(s.TempDir(), "log")
	log, err := os.Create(s.log)
	s.must(err)
	defer log.Close()
	s.process = s.command(append(args, "--listen", "127.0.0.1:0", "--token", shopToken)...)
	s.process.Stdout, s.process.Stderr = log, log
	s.must(s.process.Start())
	s.Cleanup(func() { _ = s.process.Wait() }) // the test's context has killed it
	s.await("the server", func() bool { return strings.Contains(s.logged(), ready) })
	s.url = regexp.MustCompile(`https?://127\.0\.0\.1:\d+`).FindString(s.logged())
	s.Client = client.New(s.url, shopToken)
	s.HTTP = &http.Client{Transport: new(http.Transport)}
}

// in is the shop for a subtest.
func (s shop) in(t *testing.T) *shop {
	s.TB = t
	return &s
}

func (s *shop) logged() string {
	text, err := os.ReadFile(s.log)
	s.must(err)
	return string(text)
}

func (s *shop) await(what string, done func() bool) {
	s.Helper()
	for start := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > 3*time.Minute {
			s.Fatalf("waited in vain for %s; the log:\n%.4000s", what, s.logged())
		}
	}
}

// send makes a request with the token. A body that is no reader is sent as JSON.
func (s *shop) send(ctx context.Context, call string, body any) (*http.Response, error) {
	content, raw := body.(io.Reader)
	if !raw && body != nil {
		text, _ := json.Marshal(body)
		content = strings.NewReader(string(text))
	}
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, content)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+shopToken)
	return s.HTTP.Do(request)
}

// ask returns the reply to a request, or its problem.
func (s *shop) ask(call string, body any) (string, error) {
	response, err := s.send(s.Context(), call, body)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if problem := new(wire.Problem); err == nil && response.StatusCode >= 300 {
		if err = json.Unmarshal(reply, problem); err == nil {
			err = problem
		}
	}
	return string(reply), err
}

func (s *shop) try(call string, body any) error {
	_, err := s.ask(call, body)
	return err
}

func (s *shop) refused(err error, status int, words string) {
	s.Helper()
	if problem, ok := errors.AsType[*wire.Problem](err); !ok || problem.Status != status || !strings.Contains(problem.Detail, words) {
		s.Errorf("got %.300v (%.20T), want %d and %q", err, err, status, words)
	}
}

// answers checks that the server still counts rightly.
func (s *shop) answers() {
	s.Helper()
	if n, err := s.Count(s.Context(), "TRUE"); err != nil || n != shopUsers {
		s.Fatalf("the count is %d, %v; the log:\n%.4000s", n, err, s.logged())
	}
}

// metric is 0 for one that is not there.
func (s *shop) metric(name string) float64 {
	text, err := s.ask("GET /metrics", nil)
	s.must(err)
	_, rest, _ := strings.Cut(text, "\nprofiled_"+name+" ")
	line, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseFloat(line, 64)
	return value
}

func (s *shop) awaitMetric(name string, want float64) {
	s.Helper()
	s.await(name, func() bool { return s.metric(name) == want })
}

// numbered joins n copies of a pattern, in which # is each one's number.
func numbered(pattern, between string, n int) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(pattern, "#", strconv.Itoa(i))
	}
	return strings.Join(parts, between)
}

type object = map[string]any

// endless repeats a text.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		if p[i], e.at = e.text[e.at], e.at+1; e.at == len(e.text) {
			e.at = 0
		}
	}
	return len(p), nil
}

func repeated(start, text string, bytes int64) io.Reader {
	return io.MultiReader(strings.NewReader(start), io.LimitReader(&endless{text: text}, bytes))
}

func (s *shop) count(text string) error {
	_, err := s.Count(s.Context(), text)
	return err
}
