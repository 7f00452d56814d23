package main

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"
)

func TestConnectionsAreLimitedAndSilentOnesClosed(t *testing.T) {
	t.Parallel()
	s := &shop{store: store{t, t.TempDir()}}
	s.start("Serving", "serve")
	const request = "GET /healthz HTTP/1.1\r\nHost: shop\r\n"
	connect := func(text string) net.Conn {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
		s.must(err)
		t.Cleanup(func() { conn.Close() })
		_, err = io.WriteString(conn, text)
		s.must(err)
		return conn
	}
	hear := func(conn net.Conn, within time.Duration) error {
		s.must(conn.SetDeadline(time.Now().Add(within)))
		_, err := bufio.NewReader(conn).ReadString('\n')
		return err
	}
	for range 4095 {
		s.must(hear(connect(request+"\r\n"), time.Minute))
	}
	unfinished, late := connect(request), connect(request+"\r\n")
	if err := hear(late, 200*time.Millisecond); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("one connection more got %v, and did not wait", err)
	}
	if err := hear(unfinished, 40*time.Second); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("headers that never end keep their connection")
	}
	s.must(hear(late, time.Minute))
}

func TestRequestTimeout(t *testing.T) {
	t.Parallel()
	s := &shop{store: store{t, t.TempDir()}}
	s.start("Serving", "serve", "--request-timeout", "200ms", "--stall-timeout", "0")
	if reply := s.raw("POST /v1/uploads HTTP/1.1\r\nContent-Length: 1000", "a"); !strings.Contains(reply, " 408 ") {
		t.Errorf("an upload that never ends gets %s", reply)
	}
}

func TestUploadPastTheFreeDisk(t *testing.T) {
	t.Parallel()
	s := &shop{store: store{t, t.TempDir()}}
	s.start("Serving", "serve", "--max-upload", "1EiB")
	if reply := s.raw("POST /v1/uploads HTTP/1.1\r\nContent-Length: 1000000000000000000", ""); !strings.Contains(reply, " 507 ") {
		t.Errorf("an upload that no disk could hold gets %s", reply)
	}
}

func TestRecordPastTheLimit(t *testing.T) {
	t.Parallel()
	load := store{t, t.TempDir()}.command("load", "-")
	load.Stdin = repeated("uid,note\n1,a\n2,\"", "a", 65<<20)
	if said, err := load.CombinedOutput(); err == nil || !strings.Contains(string(said), "longer than 64 MiB") {
		t.Errorf("a long record gives %v: %.300s", err, said)
	}
}
