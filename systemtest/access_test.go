package systemtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"profiled/api"
	"profiled/client"
	"profiled/internal/vfs"
	"profiled/wire"
)

// as is the server as the holder of a new token, which is named for its role, reaches it.
func (s *server) as(role wire.Role) *server {
	token := call(s, wire.CreateToken, wire.CreateTokenRequest{Name: "an " + string(role), Role: role})
	listener := httptest.NewServer(api.New(s.service, api.Access{Token: "root"}))
	s.t.Cleanup(listener.Close)
	return &server{Client: client.New(listener.URL, token.Secret), t: s.t}
}

// The roles' rights are written out again here, so that a route cannot widen them unnoticed. All else is for admins.
var rights = map[wire.Role]*regexp.Regexp{
	wire.Viewer: regexp.MustCompile(`^(POST /v1/(counts?|profile|crosstab|explain|changes|overlap|parse|print|funnel|retention|logs/{log}/query|views/{name}/query)|` +
		`GET /v1/(tags|tags/{name}/values|audiences|audiences/{name}|generations|me|logs|views|lookups))$`),
	wire.Exporter: regexp.MustCompile(`^(POST /v1/(members|downloads|export|export/postgres|audiences/{name}/check)|GET /v1/(users|jobs).*)$`),
	wire.Editor:   regexp.MustCompile(`^(POST /v1/(updates|splits|uploads|logs/{log}/events)|PATCH /v1/tags/{name}|(PUT|DELETE) /v1/audiences/{name})$`),
}

func TestEveryRouteWithEveryRole(t *testing.T) {
	s := start(t, vfs.NewMemory(), newYear)
	handler, secrets := api.New(s.service, api.Access{Token: "root"}), map[wire.Role]string{}
	for _, role := range append(slices.Clone(wire.Roles), "revoked") {
		request := wire.CreateTokenRequest{Name: "an " + string(role), Role: role}
		if role == "revoked" {
			request.Role = wire.Admin
		}
		secrets[role] = call(s, wire.CreateToken, request).Secret
	}
	call(s, wire.RevokeToken, wire.Named{Name: "an revoked"})
	for _, e := range wire.Endpoints {
		least := wire.Admin
		for role, routes := range rights {
			if routes.MatchString(e.Method + " " + e.Path) {
				least = role
			}
		}
		body := "{}"
		if e.Path == wire.QueryLog.Path {
			body = `{"metrics": ["count()"]}` // listing events is for exporters
		}
		status := func(secret string) int {
			request := httptest.NewRequest(e.Method, regexp.MustCompile(`{\w+}`).ReplaceAllString(e.Path, "x"), strings.NewReader(body))
			request.Header.Set("Authorization", "Bearer "+secret)
			reply := httptest.NewRecorder()
			if handler.ServeHTTP(reply, request); strings.Contains(reply.Body.String(), "lists the routes") || reply.Code == http.StatusMethodNotAllowed {
				t.Errorf("%s %s is not served", e.Method, e.Path)
			}
			return reply.Code
		}
		for _, secret := range []string{"", "wrong", secrets["revoked"]} {
			if got := status(secret); got != http.StatusUnauthorized {
				t.Errorf("%s %s with the token %q gave %d", e.Method, e.Path, secret, got)
			}
		}
		for i, role := range wire.Roles {
			got, allowed := status(secrets[role]), i >= slices.Index(wire.Roles, least)
			if allowed == (got == http.StatusForbidden) || got == http.StatusUnauthorized || got >= 500 && (got != http.StatusNotImplemented || !onClickHouse(t)) {
				t.Errorf("%s %s as %s gave %d, and is for %s and above", e.Method, e.Path, role, got, least)
			}
		}
	}
}

// shown is all that a call gives, whether a reply or an error.
func shown[Request, Reply any](s *server, route wire.Route[Request, Reply], request Request) string {
	reply, err := client.Call(s.t.Context(), s.Client, route, request)
	text, _ := json.Marshal(reply)
	return fmt.Sprint(string(text), err)
}

func TestViewersFindNoSideDoor(t *testing.T) {
	s, users := start(t, vfs.NewMemory(), newYear), "id,email,phone,city,age,sim\n"
	for i := range 40 {
		users += fmt.Sprintf("secret%d,secret%[1]d@example.com,%d,%s,%d,898600000%[2]d0\n", i, 13377700001+i*1234, []string{"Oslo", "Rome"}[i%2], i)
	}
	s.loadText("users.csv", users, wire.LoadRequest{Input: wire.Input{Types: []string{"sim=int"}}})
	s.set("secret1", map[string]any{"second_email": "secret@example.org"})
	s.save("by mail", "email = 'secret1@example.com' OR email = 'secret-absent'")
	s.save("by phone", "phone = 13377700001")
	viewer, exporter, one := s.as(wire.Viewer), s.as(wire.Exporter), wire.Crowd{Expr: "age = 0"}
	secret := regexp.MustCompile(`secret|13377700001`)
	for name, ask := range map[string]func(*server) string{
		"values":        func(s *server) string { return shown(s, wire.TagValues, wire.ValuesRequest{Name: "email"}) },
		"few values":    func(s *server) string { return shown(s, wire.TagValues, wire.ValuesRequest{Name: "second_email"}) },
		"number values": func(s *server) string { return shown(s, wire.TagValues, wire.ValuesRequest{Name: "phone"}) },
		"long numbers":  func(s *server) string { return shown(s, wire.TagValues, wire.ValuesRequest{Name: "sim"}) },
		"whole profile": func(s *server) string { return shown(s, wire.Profile, wire.ProfileRequest{Crowd: one}) },
		"profile": func(s *server) string {
			return shown(s, wire.Profile, wire.ProfileRequest{Crowd: one, Tags: []string{"*"}})
		},
		"extremes": func(s *server) string {
			return shown(s, wire.Profile, wire.ProfileRequest{Crowd: one, Tags: []string{"phone"}})
		},
		"rows": func(s *server) string {
			return shown(s, wire.Crosstab, wire.CrosstabRequest{Crowd: one, Rows: "email", Columns: "city"})
		},
		"columns": func(s *server) string {
			return shown(s, wire.Crosstab, wire.CrosstabRequest{Crowd: one, Rows: "city", Columns: "phone"})
		},
		"audiences": func(s *server) string { return shown(s, wire.Audiences, wire.Nothing{}) },
		"audience":  func(s *server) string { return shown(s, wire.GetAudience, wire.Named{Name: "by phone"}) },
		"warning": func(s *server) string {
			return shown(s, wire.Count, wire.CountRequest{Crowd: wire.Crowd{Expr: "email = 'SECRET1@EXAMPLE.COM'"}})
		},
		"one user": func(s *server) string {
			return shown(s, wire.Explain, wire.ExplainRequest{Expr: "phone > 0", User: "secret0"})
		},
	} {
		if got := ask(viewer); secret.MatchString(got) {
			t.Errorf("%s: a viewer got %s", name, got)
		}
		if got := ask(exporter); !secret.MatchString(got) {
			t.Errorf("%s: an exporter got only %s", name, got)
		}
	}
	if got := shown(viewer, wire.Explain, wire.ExplainRequest{Expr: "audience('by mail') OR audience('by phone')"}); secret.MatchString(got) || !strings.Contains(got, `"count":2`) {
		t.Errorf("a viewer got %s", got)
	}
	refused(t, viewer.tryCount("email LIKE 's%'"), http.StatusForbidden, "email", "exporter")
	wantText(t, "2", len(call(viewer, wire.Profile, wire.ProfileRequest{Crowd: everyone, Top: new(0)}).Tags))
	refused(t, try(exporter, wire.Export, wire.ExportRequest{Crowd: everyone, SaveAs: "x"}), http.StatusForbidden, "editor")
	refused(t, try(s.as(wire.Editor), wire.PutAudience, wire.AudienceRequest{Name: "x", Input: new(from(t, flat(0, 1, 1, "a"), wire.LoadRequest{}).Input)}), http.StatusForbidden)
}

func TestAuditTrailSaysWhoDidWhat(t *testing.T) {
	s := start(t, vfs.NewMemory(), newYear)
	s.load(numbered(0, 5, "n"), wire.LoadRequest{})
	s.load(numbered(0, 6, "n"), wire.LoadRequest{})
	editor := s.as(wire.Editor)
	editor.save("big", "n > 2")
	_, err := editor.Export(t.Context(), wire.ExportRequest{Crowd: wire.Crowd{Expr: "n > 4"}, Columns: []string{"n"}}, io.Discard)
	check(t, err)
	call(s, wire.Rollback, wire.Nothing{})
	call(s, wire.EraseUser, wire.OneUser{ID: "3"})
	editor.update(`{"id": 1, "set": {"n": 0}}, {"id": 2, "set": {"m": 0}}`)
	first := call(s, wire.Audit, wire.AuditRequest{Limit: 2}).Entries
	var got []string
	for _, e := range append(first, call(s, wire.Audit, wire.AuditRequest{Before: first[1].ID, Limit: 4}).Entries...) {
		got = append(got, e.Actor+": "+e.Action+": "+e.Detail)
	}
	wantText(t, `an editor: update: 2 updates of m, n
command line: erase: 1 IDs, of which the store had 1
command line: rollback: 2027-01-02.1 is live
an editor: export: 2 users as csv with n, from generation 2027-01-02.2: n > 4
an editor: save audience: big (live) n > 2
command line: create token: an editor, as editor`, strings.Join(got, "\n"))
}
