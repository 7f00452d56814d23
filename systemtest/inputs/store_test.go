package inputs

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"profiled/client"
	"profiled/host"
	"profiled/service"
	"profiled/wire"
)

// logs has all that the servers have logged.
var logs lockedBuffer

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func init() { slog.SetDefault(slog.New(slog.NewTextHandler(&logs, nil))) }

// store is a server, as a caller with a token reaches it.
type store struct {
	*client.Client
	t *testing.T
	// dir is for input files.
	dir    string
	config host.Config
	host   *host.Host
	stop   func()
}

// newStore starts a server whose import roots are the store's dir, and the given ones.
func newStore(t *testing.T, roots ...string) *store {
	s := &store{t: t, dir: t.TempDir()}
	s.config = host.Config{Dir: t.TempDir(), Timezone: "UTC", Service: service.Config{ImportRoots: append(roots, s.dir)}}
	s.start()
	return s
}

func (s *store) start() {
	h, err := host.Serve(s.t.Context(), s.config, func() {})
	check(s.t, err)
	s.host, s.stop = h, sync.OnceFunc(func() {
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		check(s.t, h.Close(ctx))
	})
	s.t.Cleanup(s.stop)
	address, err := h.Listen("127.0.0.1:0", "token")
	check(s.t, err)
	s.Client = client.New("http://"+address.String(), "token")
}

func (s *store) restart() {
	s.stop()
	s.start()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func call[Request, Reply any](s *store, route wire.Route[Request, Reply], request Request) *Reply {
	s.t.Helper()
	reply, err := client.Call(s.t.Context(), s.Client, route, request)
	check(s.t, err)
	return reply
}

// files are contents by path.
type files map[string]string

// write puts files in a folder of the store's dir, and returns that folder.
func (s *store) write(folder string, all files) string {
	for name, content := range all {
		path := filepath.Join(s.dir, folder, name)
		check(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(s.t, os.WriteFile(path, []byte(content), 0o600))
	}
	return filepath.Join(s.dir, folder)
}

// request reads options written as the members of a JSON object, with ' for ".
func (s *store) request(options string, sources ...string) (request wire.LoadRequest) {
	decoder := json.NewDecoder(strings.NewReader("{" + strings.ReplaceAll(options, "'", `"`) + "}"))
	decoder.DisallowUnknownFields()
	check(s.t, decoder.Decode(&request))
	request.Sources = sources
	return request
}

func (s *store) try(options string, sources ...string) (*wire.LoadReport, error) {
	return s.Load(s.t.Context(), s.request(options, sources...))
}

func (s *store) load(options string, sources ...string) *wire.LoadReport {
	s.t.Helper()
	report, err := s.try(options, sources...)
	check(s.t, err)
	return report
}

// refuses checks that a load fails with all the words, and changes nothing.
func (s *store) refuses(options, source string, words ...string) {
	s.t.Helper()
	before := call(s, wire.Generations, wire.Nothing{}).Live
	_, err := s.try(options, source)
	if err == nil {
		s.t.Fatalf("%s loaded, as %.500s", source, s.dump())
	}
	says(s.t, err.Error(), words...)
	if after := call(s, wire.Generations, wire.Nothing{}).Live; after != before {
		s.t.Errorf("a failed load made generation %s live", after)
	}
}

func says(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q does not say %q", text, word)
		}
	}
}

func (s *store) export(format string, columns ...string) string {
	s.t.Helper()
	var out bytes.Buffer
	_, err := s.Export(s.t.Context(), wire.ExportRequest{Crowd: wire.Crowd{Expr: "TRUE"}, Format: format, Columns: columns}, &out)
	check(s.t, err)
	return out.String()
}

// users has each user's tags, as JSON.
func (s *store) users() map[string]map[string]json.RawMessage {
	s.t.Helper()
	users, key := map[string]map[string]json.RawMessage{}, "id"
	for name := range s.tags() {
		if strings.EqualFold(name, "id") {
			key = "user_id"
		}
	}
	for line := range strings.Lines(s.export("ndjson", "*")) {
		var user map[string]json.RawMessage
		var id string
		check(s.t, json.Unmarshal([]byte(line), &user))
		check(s.t, json.Unmarshal(user[key], &id))
		users[id] = user
	}
	return users
}

func (s *store) tags() map[string]wire.Tag {
	tags := map[string]wire.Tag{}
	for _, tag := range call(s, wire.Tags, wire.At{}).Tags {
		tags[tag.Name] = tag
	}
	return tags
}

// dump prints the store like: age:int likes:string[] | 1 30 ['tv'] | 2 - -
func (s *store) dump() string {
	s.t.Helper()
	tags, users := s.tags(), s.users()
	names := slices.Sorted(maps.Keys(tags))
	var out strings.Builder
	for _, name := range names {
		fmt.Fprintf(&out, "%s:%s%s ", name, tags[name].Type, map[bool]string{true: "[]"}[tags[name].List])
	}
	for _, id := range slices.Sorted(maps.Keys(users)) {
		out.WriteString("| " + id + " ")
		for _, name := range names {
			if value := string(users[id][name]); value == "null" || value == "" {
				out.WriteString("- ")
			} else {
				out.WriteString(strings.ReplaceAll(value, `"`, "'") + " ")
			}
		}
	}
	return strings.TrimSpace(out.String())
}

func (s *store) holds(want string) {
	s.t.Helper()
	if got := s.dump(); got != want {
		s.t.Errorf("\n got %.1000s\nwant %.1000s", got, want)
	}
}

func (s *store) counts(expr string, want int) {
	s.t.Helper()
	if got, err := s.Count(s.t.Context(), expr); err != nil || got != want {
		s.t.Errorf("%s counts %d, want %d (%v)", expr, got, want, err)
	}
}

// form is one input, and what must come of it.
type form struct {
	name string
	// before is a file that is loaded first. The input is either text, or a folder of files.
	before, text string
	files        files
	options      string
	// want is the dump. Without it the load must be refused. says is in the refusal, or in the report's warnings; a load
	// without it must have no warnings.
	want string
	says []string
}

func words(all ...string) []string { return all }

func testForms(t *testing.T, forms []form) {
	t.Parallel()
	for _, f := range forms {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			s := newStore(t)
			if f.before != "" {
				s.load("", s.write("before", files{"users": f.before}))
			}
			if f.files == nil {
				f.files = files{"users": f.text}
			}
			if f.want == "" {
				s.refuses(f.options, s.write("in", f.files), f.says...)
				return
			}
			warnings := strings.Join(s.load(f.options, s.write("in", f.files)).Warnings, "\n")
			s.holds(f.want)
			if says(t, warnings, f.says...); f.says == nil && warnings != "" {
				t.Errorf("it warns: %s", warnings)
			}
		})
	}
}
