package web_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"profiled/client"
	"profiled/wire"
)

func (s *server) get(path string) (status int, header http.Header, body string) {
	s.t.Helper()
	reply, err := http.Get(s.url + path)
	check(s.t, err)
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	check(s.t, err)
	return reply.StatusCode, reply.Header, string(content)
}

func TestThePageNeedsNoTokenAndHasAPolicy(t *testing.T) {
	s := serve(t)
	status, header, _ := s.get("/")
	policy := header.Get("Content-Security-Policy")
	if status != http.StatusOK || !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("status %d with the policy %q", status, policy)
	}
	if _, again, _ := s.get("/"); again.Get("Content-Security-Policy") == policy {
		t.Error("the nonce was used twice")
	}
	if status, _, _ := s.get("/assets/missing.js"); status != http.StatusNotFound {
		t.Errorf("a missing asset has status %d", status)
	}
}

func TestATicketWorksOnceAndAsItsCaller(t *testing.T) {
	s := serve(t).load("users.jsonl", fourUsers)
	now := time.Now()
	s.host.Service.Now = func() time.Time { return now }
	request := wire.ExportRequest{Crowd: wire.Crowd{Expr: "vip"}}
	_, err := client.Call(t.Context(), client.New(s.url, s.token("dashboard", wire.Viewer)), wire.Download, request)
	if problem, ok := errors.AsType[*wire.Problem](err); !ok || problem.Status != http.StatusForbidden {
		t.Errorf("a viewer got %v", err)
	}

	exporter := client.New(s.url, s.token("mailer", wire.Exporter))
	ticket := func() string {
		reply, err := client.Call(t.Context(), exporter, wire.Download, request)
		check(t, err)
		return reply.Path
	}
	refused := func(path, why string) {
		t.Helper()
		if status, _, body := s.get(path); status != http.StatusNotFound {
			t.Errorf("a ticket that was %s gave %d %q", why, status, body)
		}
	}
	path := ticket()
	if _, _, body := s.get(path); body != "1\n3\n" {
		t.Errorf("downloaded %q", body)
	}
	if entry := call(s, wire.Audit, wire.AuditRequest{}).Entries[0]; entry.Action != "export" || entry.Actor != "mailer" {
		t.Errorf("the audit trail ends with %+v", entry)
	}
	refused(path, "used")
	path = ticket()
	now = now.Add(time.Minute)
	refused(path, "old")
	path = ticket()
	call(s, wire.RevokeToken, wire.Named{Name: "mailer"})
	refused(path, "revoked with its token")
}

func TestTreesPrintAsTheyWereParsed(t *testing.T) {
	s := serve(t).load("users.jsonl", fourUsers)
	for text, want := range map[string]string{
		"vip andnot age>1 or(gender='it''s')":      "vip AND NOT age > 1 OR gender = 'it''s'",
		"not (vip xor -age * (2 + spend) < -1.50)": "NOT (vip XOR -age * (2 + spend) < -1.50)",
		"joined > now() - interval '3 days'":       "joined > now() - INTERVAL 3 DAYS",
	} {
		parsed := call(s, wire.Parse, wire.ParseRequest{Expr: text})
		if got := call(s, wire.Print, wire.PrintRequest{Trees: []wire.Node{*parsed.Tree}}).Printed[0]; got.Expr != want || got.Problem != nil {
			t.Errorf("%s printed as %+v", text, got)
		}
	}
	age := wire.Node{Op: "name", Text: "age"}
	malformed := []wire.Node{
		{Op: "AND"}, {Op: "nonsense"}, {Op: "=", Args: []wire.Node{age}}, {Op: wire.OpText, Text: "vip) OR (TRUE"},
		{Op: "=", Args: []wire.Node{age, {Op: "number", Text: "1 OR TRUE"}}},
	}
	for i, got := range call(s, wire.Print, wire.PrintRequest{Trees: malformed}).Printed {
		if got.Expr != "" || got.Problem == nil {
			t.Errorf("%+v printed as %+v", malformed[i], got)
		}
	}
}
