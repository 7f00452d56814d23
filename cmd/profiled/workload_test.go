package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"profiled/client"
	"profiled/wire"
)

// process is a server that a test has started.
type process struct {
	*client.Client
	url     string
	command *exec.Cmd
	// killed also keeps clients from its port, which is then free for anyone to take.
	killed atomic.Bool
	logged sync.WaitGroup
}

const processToken = "a-token-that-is-only-for-tests"

// launch returns once a server listens. Any error that it logs fails the test.
func (s store) launch(inputs string, flags ...string) *process {
	p := &process{command: s.command(append([]string{"serve", "--listen", "127.0.0.1:0", "--import-root", inputs, "--token", processToken}, flags...)...)}
	messages, err := p.command.StderrPipe()
	s.must(err)
	s.must(p.command.Start())
	lines := bufio.NewScanner(messages)
	lines.Scan()
	if p.url = regexp.MustCompile(`http://127\.0\.0\.1:\d+$`).FindString(lines.Text()); p.url == "" {
		s.Fatalf("the server did not start: %s", lines.Text())
	}
	p.logged.Go(func() {
		for lines.Scan() {
			if line := lines.Text(); !strings.Contains(line, "level=INFO") && !strings.Contains(line, "level=WARN") {
				s.Errorf("the server logged: %s", line)
			}
		}
	})
	s.Cleanup(p.kill)
	p.Client = client.New(p.url, processToken)
	p.HTTP = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 128, DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		if p.killed.Load() {
			return nil, net.ErrClosed
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}}}
	return p
}

func (p *process) kill() {
	if !p.killed.Swap(true) {
		_ = p.command.Process.Kill() // Wait tells whether that was its end
		p.logged.Wait()
		_ = p.command.Wait()
	}
}

// workload is a writer for each stream, and readers who check them all.
type workload struct {
	store
	streams []*stream
	// One write in keyEvery has an idempotency key.
	keyEvery              int
	writes, answers, shed atomic.Int64
}

// begin makes each stream's first write, so that there is something to read.
func (w *workload) begin(p *process) {
	for _, s := range w.streams {
		w.must(w.send(p, s, 0))
	}
}

func (w *workload) send(p *process, s *stream, n int) error {
	key := ""
	if n%w.keyEvery == 0 {
		key = fmt.Sprint(s.name, "-", n)
	}
	return s.write(w.Context(), p.Client, n, key)
}

// write sends a stream's next write, which is the last one again if that had no answer, and sometimes repeats the one before.
func (w *workload) write(p *process, s *stream) error {
	n := int(s.acked.Load()) + 1
	s.sent.Store(int64(n))
	if err := w.send(p, s, n); err != nil {
		return err
	}
	s.acked.Store(int64(n))
	if w.writes.Add(1); s.keyed && (n-1)%w.keyEvery == 0 && rand.IntN(4) == 0 {
		return w.send(p, s, n-1)
	}
	return nil
}

// read checks that an answer has all that was acknowledged before the question, and nothing that was not sent by its end.
func (w *workload) read(p *process, s *stream, ask read) error {
	acked := int(s.acked.Load())
	latest, err := ask(w.Context(), p.Client, acked)
	if sent := int(s.sent.Load()); err == nil && (latest < acked || latest > sent) {
		return wrong{fmt.Errorf("the latest write is %d, though %d was acknowledged and %d sent", latest, acked, sent)}
	} else if err == nil {
		w.answers.Add(1)
	}
	return err
}

// audit verifies the store and checks every answer.
func (w *workload) audit(p *process) {
	reply, err := client.Call(w.Context(), p.Client, wire.Verify, wire.Nothing{})
	if w.must(err); len(reply.Damaged) > 0 {
		w.Fatalf("verify finds %+v", reply.Damaged)
	}
	for _, s := range w.streams {
		for _, ask := range s.reads {
			if err := w.read(p, s, ask); err != nil {
				w.Fatalf("%s: %v", s.name, err)
			}
		}
	}
}

// run starts the clients. They go on until stop, which lets them finish their requests.
func (w *workload) run(p *process, readers int) (stop func()) {
	ctx, cancel := context.WithCancel(w.Context())
	var clients sync.WaitGroup
	repeat := func(pause time.Duration, do func() (*stream, error)) {
		for ctx.Err() == nil && !w.Failed() && !p.killed.Load() {
			wait := rand.N(2*pause + 1)
			if s, err := do(); err != nil {
				wait = w.judge(p, s, err)
			}
			select {
			case <-ctx.Done():
			case <-time.After(wait):
			}
		}
	}
	for _, s := range w.streams {
		clients.Go(func() { repeat(s.pause, func() (*stream, error) { return s, w.write(p, s) }) })
	}
	for range readers {
		clients.Go(func() {
			repeat(10*time.Millisecond, func() (*stream, error) {
				s := w.streams[rand.IntN(len(w.streams))]
				if rand.IntN(2) == 0 {
					s = w.streams[0] // the loads, with their counts, profiles and exports
				}
				return s, w.read(p, s, s.reads[rand.IntN(len(s.reads))])
			})
		})
	}
	return func() { cancel(); clients.Wait() }
}

// judge allows only deliberate shedding, and silence from a server that was killed. It returns how long to wait.
func (w *workload) judge(p *process, s *stream, err error) time.Duration {
	problem, answered := errors.AsType[*wire.Problem](err)
	_, mistaken := errors.AsType[wrong](err)
	if answered && problem.RetryAfter > 0 && (problem.Status == http.StatusTooManyRequests || problem.Status == http.StatusServiceUnavailable) {
		w.shed.Add(1)
		return time.Duration(problem.RetryAfter) * time.Second
	} else if answered || mistaken || !p.killed.Load() {
		w.Errorf("%s: %v", s.name, err)
	}
	return 0
}

func (w *workload) report() {
	var acked []string
	for _, s := range w.streams {
		acked = append(acked, fmt.Sprint(s.name, " ", s.acked.Load()))
	}
	w.Logf("%d answers checked, %d requests shed, %d writes acknowledged: %s", w.answers.Load(), w.shed.Load(), w.writes.Load(), strings.Join(acked, ", "))
}
