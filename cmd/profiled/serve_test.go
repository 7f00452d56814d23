package main

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"profiled/wire"
)

// dial starts a request by hand, with the token.
func (s *shop) dial(head, body string) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	s.must(err)
	s.Cleanup(func() { conn.Close() })
	s.must(conn.SetDeadline(time.Now().Add(time.Minute)))
	_, _ = fmt.Fprintf(conn, "%s\r\nHost: shop\r\nConnection: close\r\nAuthorization: Bearer %s\r\n\r\n%s", head, shopToken, body) // it may be refused halfway
	return conn
}

// raw returns all that the server says before it hangs up.
func (s *shop) raw(head, body string) string {
	reply, err := io.ReadAll(s.dial(head, body))
	if errors.Is(err, os.ErrDeadlineExceeded) {
		s.Errorf("the server never hung up, after %.200s", reply)
	}
	return string(reply)
}

// endlessQueries would each take minutes.
func endlessQueries() map[string]object {
	crowd := numbered("users_of('shop', 'visitors', '"+numbered("user_id % 7#", " + ", 100)+" = 1')", " XOR ", 2000)
	return map[string]object{
		"POST /v1/count":            {"expr": crowd},
		"POST /v1/profile":          {"expr": crowd},
		"POST /v1/export":           {"expr": crowd},
		"POST /v1/views/shop/query": {"audience": crowd},
		"POST /v1/funnel":           {"audience": crowd, "steps": []object{{"log": "visits"}, {"log": "orders"}}},
	}
}

func TestAClientThatLeavesStopsItsWork(t *testing.T) {
	s := startShop(t)
	for call, request := range endlessQueries() {
		running := `requests_running{lane="heavy"}`
		if call == "POST /v1/export" {
			running = `requests_running{lane="bulk"}`
		}
		ctx, leave := context.WithCancel(t.Context())
		go s.send(ctx, call, request) //nolint:errcheck // it gets no reply
		s.awaitMetric(running, 1)
		s.answers()
		leave()
		s.awaitMetric(running, 0)
		s.awaitMetric(fmt.Sprintf(`requests_total{route=%q,status="499"}`, strings.Replace(call, "shop", ":name", 1)), 1)
	}
}

// holdExport starts an export that is larger than a connection's buffers, and does not read it.
func (s *shop) holdExport() *http.Response {
	response, err := s.send(s.Context(), "POST /v1/export", object{"expr": "TRUE", "format": "ndjson", "columns": []string{"*"}})
	s.must(err)
	s.Cleanup(func() { response.Body.Close() })
	return response
}

func TestOverload(t *testing.T) {
	s := startShop(t)
	var held []*http.Response
	for range 8 {
		held = append(held, s.holdExport()) //nolint:bodyclose // the test's end does
	}
	small, waiting := wire.ExportRequest{Crowd: wire.Crowd{Expr: "FALSE"}}, new(sync.WaitGroup)
	for range 256 {
		waiting.Go(func() {
			if _, err := s.Export(t.Context(), small, io.Discard); err != nil { // on a slow machine its wait may end first
				s.refused(err, http.StatusTooManyRequests, "try again")
			}
		})
	}
	s.awaitMetric(`requests_waiting{lane="bulk"}`, 256)
	s.answers()
	s.must(s.try("PUT /v1/audiences/meanwhile", object{"expr": "is_vip"}))
	if reply := s.raw("POST /v1/export HTTP/1.1\r\nContent-Length: 2", "{}"); !strings.Contains(reply, " 429 ") || !strings.Contains(reply, "Retry-After: 1\r\n") {
		t.Errorf("one more export gets %s", reply)
	}
	patient := s.command("export", "FALSE", "--server", s.url, "--token", shopToken)
	s.must(patient.Start())
	s.await("the command's refusal", func() bool { return s.metric("requests_shed_total") >= 2 })
	for _, response := range held {
		response.Body.Close()
	}
	s.must(patient.Wait())
	waiting.Wait()
}

func TestTimeLimits(t *testing.T) {
	s := startShop(t, "--query-timeout", "1s", "--stall-timeout", "1s")
	var all sync.WaitGroup
	all.Go(func() {
		s.refused(s.try("POST /v1/count", endlessQueries()["POST /v1/count"]), 408, "--query-timeout of 1s")
	})
	for path, want := range map[string]string{"/v1/updates": "too slowly", "/v1/uploads": "too slowly", "/nowhere": " 404 "} {
		all.Go(func() {
			if reply := s.raw("POST "+path+" HTTP/1.1\r\nContent-Length: 1000", "{"); !strings.Contains(reply, want) {
				t.Errorf("a stalled body to %s gets %s", path, reply)
			}
		})
	}
	all.Go(func() {
		trickle := s.dial("POST /v1/uploads HTTP/1.1\r\nContent-Length: 1000000", "")
		for err := error(nil); err == nil; time.Sleep(50 * time.Millisecond) {
			if _, err = trickle.Write([]byte("a")); errors.Is(err, os.ErrDeadlineExceeded) {
				t.Error("a trickle was never cut off")
			}
		}
	})

	// A purge replaces every file, and ends only once nobody reads the old ones.
	old, err := filepath.Glob(filepath.Join(s.dir, "store", "*.tag"))
	s.must(err)
	stalled := s.holdExport() //nolint:bodyclose // the test's end does
	s.must(s.try("DELETE /v1/users/10000001", nil))
	s.run("purge")
	if _, err := os.Stat(old[0]); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("%s is still there: %v", old[0], err)
	}
	if _, err := io.Copy(io.Discard, stalled.Body); err == nil {
		t.Error("the stalled export passes for a whole one")
	}
	all.Wait()
}

func TestLogsAndMetrics(t *testing.T) {
	s := startShop(t, "--log-format", "json", "--log-level", "debug", "--slow-query", "1ns")
	const id = "10000124"
	s.must(s.try("GET /v1/users/"+id, nil))
	s.must(s.count("age IN (" + id + ", 2) AND city != '" + id + "' OR did(visits WHERE user_id = " + id + ")"))
	s.must(s.try("POST /v1/explain", object{"expr": "is_vip", "user": id}))
	s.must(s.try("POST /v1/updates", object{"updates": []object{{"id": id, "set": object{"city": id}}}}))
	s.refused(s.count("u"+id+" = 1"), 400, id)
	s.refused(s.try("GET /"+id+"?token="+shopToken, nil), 404, id)
	s.refused(s.try("GET "+wire.DownloadsPath+id, nil), 404, "")
	response, err := s.send(t.Context(), "GET /v1/users/x"+id+"?generation="+id, nil)
	s.must(err)
	defer response.Body.Close()
	var problem wire.Problem
	s.must(json.NewDecoder(response.Body).Decode(&problem))
	if header := response.Header.Get(wire.HeaderRequestID); header == "" || header != problem.RequestID {
		t.Errorf("the request's ID is %q in the header, and %q in the problem", header, problem.RequestID)
	}

	s.awaitMetric(`requests_total{route="GET /v1/users/:id",status="404"}`, 1)
	for _, name := range []string{"users", "generation_age_seconds", "patch_runs", "parts", "disk_used_bytes", "disk_free_bytes", `request_duration_seconds_sum{route="POST /v1/count"}`} {
		if s.metric(name) <= 0 {
			t.Errorf("%s is %v", name, s.metric(name))
		}
	}
	metrics, _ := s.ask("GET /metrics", nil)
	all := s.logged() + metrics
	for _, want := range []string{
		`"request_id":"` + problem.RequestID + `","route":"GET /v1/users/:id","status":404`, `"msg":"job ended"`, "\ngo_goroutines ",
		`"query":"expr: age IN (?) AND city != ? OR did(visits WHERE user_id = ?)"`,
	} {
		if !strings.Contains(all, want) {
			t.Errorf("nothing says %s", want)
		}
	}
	if strings.Contains(all, id) || strings.Contains(all, shopToken) {
		t.Errorf("an ID or the token is in:\n%s", all)
	}
	anonymous, err := s.HTTP.Get(s.url + "/metrics")
	s.must(err)
	if anonymous.Body.Close(); anonymous.StatusCode != http.StatusUnauthorized {
		t.Errorf("without a token, /metrics gives %s", anonymous.Status)
	}
}

func TestShutdownOverTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1, and a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	path := filepath.Join(t.TempDir(), "pair.pem")
	pair := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	store{TB: t}.must(errors.Join(err, os.WriteFile(path, pair, 0o600)))
	s := startShop(t, "--tls-cert", path, "--tls-key", path, "--shutdown-delay", "1s", "--shutdown-grace", "4s")
	s.HTTP = lender.Client()
	s.must(s.try("GET /readyz", nil))

	slow, stalled := s.holdExport(), s.holdExport() //nolint:bodyclose // the test's end does
	s.must(s.process.Process.Signal(syscall.SIGTERM))
	s.await("readiness to end", func() bool { err = s.try("GET /readyz", nil); return err != nil })
	s.refused(err, http.StatusServiceUnavailable, "stopping")
	s.await("the listener to close", func() bool { return s.try("GET /healthz", nil) != nil })
	if _, err := io.Copy(io.Discard, slow.Body); err != nil || slow.Trailer.Get(wire.HeaderUsers) != fmt.Sprint(shopUsers) {
		t.Errorf("an export in progress ended with %v and %v", err, slow.Trailer)
	}
	s.must(s.process.Wait())
	if _, err := io.Copy(io.Discard, stalled.Body); err == nil {
		t.Error("an export that was broken off passes for a whole one")
	}
}
