package web_test

import (
	"os"
	"path/filepath"
	"testing"

	"profiled/client"
	"profiled/host"
	"profiled/wire"
)

const adminToken = "console-test"

// server is an empty store, served as `profiled serve` would. Its client comes in through the socket.
type server struct {
	*client.Client
	t    testing.TB
	host *host.Host
	url  string
}

func serve(t testing.TB) *server { return serveWith(t, host.Config{}) }

func serveWith(t testing.TB, config host.Config) *server {
	t.Helper()
	config.Dir, config.Timezone = t.TempDir(), "UTC"
	h, err := host.Serve(t.Context(), config, func() {})
	check(t, err)
	t.Cleanup(func() { check(t, h.Close(t.Context())) })
	address, err := h.Listen("127.0.0.1:0", adminToken)
	check(t, err)
	return &server{h.Client(), t, h, "http://" + address.String()}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func call[Request, Reply any](s *server, route wire.Route[Request, Reply], request Request) *Reply {
	s.t.Helper()
	reply, err := client.Call(s.t.Context(), s.Client, route, request)
	check(s.t, err)
	return reply
}

func write(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (s *server) load(name, content string) *server {
	s.t.Helper()
	_, err := s.Load(s.t.Context(), wire.LoadRequest{Input: wire.Input{Sources: []string{write(s.t, name, content)}}})
	check(s.t, err)
	return s
}

func (s *server) token(name string, role wire.Role) string {
	s.t.Helper()
	return call(s, wire.CreateToken, wire.CreateTokenRequest{Name: name, Role: role}).Secret
}

// fourUsers has a tag of most types.
const fourUsers = `{"id": 1, "gender": "M", "age": 20, "vip": true, "spend": 10.50, "joined": "2020-01-05", "interests": ["tv", "diy"]}
{"id": 2, "gender": "F", "age": 31, "vip": false, "spend": 200.25, "joined": "2021-06-01", "interests": ["tv"]}
{"id": 3, "gender": "F", "age": 45, "vip": true, "spend": 99.00, "joined": "2022-03-09", "interests": ["50%_off"]}
{"id": 4, "age": 52, "vip": false}
`
