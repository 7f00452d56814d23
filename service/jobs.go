package service

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/loader"
	"profiled/wire"
)

const keptJobs = 100

// jobs are the running jobs and the last ones that ended.
type jobs struct {
	mu      sync.Mutex
	list    []*job
	started int
	running sync.WaitGroup
}

type job struct {
	progress loader.Progress
	cancel   context.CancelFunc
	// first is the job as it started. Once ended is closed, last is how it ended.
	first, last wire.Job
	ended       chan struct{}
}

func (j *job) now() *wire.Job {
	select {
	case <-j.ended:
		return new(j.last)
	default:
		state := j.first
		state.Progress = float64(j.progress.Done.Load()) / float64(max(j.progress.Total.Load(), 1))
		return &state
	}
}

func (js *jobs) start(kind, subject string, run func(context.Context, *loader.Progress) (*wire.LoadReport, error)) *wire.Job {
	js.mu.Lock()
	defer js.mu.Unlock()
	ctx, cancel := context.WithCancel(context.Background())
	js.started++
	j := &job{cancel: cancel, ended: make(chan struct{})}
	j.first = wire.Job{ID: strconv.Itoa(js.started), Kind: kind, Subject: subject, State: wire.Running, Started: time.Now()}
	if js.list = append(js.list, j); len(js.list) > keptJobs && js.list[0].now().State != wire.Running {
		js.list = js.list[1:]
	}
	js.running.Go(func() {
		defer close(j.ended)
		defer cancel()
		j.last = j.first
		err := parallel.Guard(func() (err error) { j.last.Report, err = run(ctx, &j.progress); return err })
		switch j.last.Ended = time.Now(); {
		case err == nil:
			j.last.State, j.last.Progress = wire.Done, 1
		case ctx.Err() != nil:
			j.last.State, j.last.Error = wire.Cancelled, ProblemOf(fault.Conflict.Errorf("the %s was cancelled, and nothing changed", kind))
		default:
			j.last.State, j.last.Error = wire.Failed, ProblemOf(err)
		}
	})
	return j.now()
}

func (js *jobs) all() []*job {
	js.mu.Lock()
	defer js.mu.Unlock()
	return slices.Clone(js.list)
}

func (js *jobs) find(id string) (*job, error) {
	for _, j := range js.all() {
		if j.first.ID == id {
			return j, nil
		}
	}
	return nil, fault.NotFound.Errorf("there is no job %q", id)
}

func (js *jobs) stop() {
	for _, j := range js.all() {
		j.cancel()
	}
	js.running.Wait()
}

// Jobs answers wire.Jobs.
func (s *Service) Jobs(context.Context, wire.Nothing) (*wire.JobsReply, error) {
	reply := &wire.JobsReply{Jobs: []wire.Job{}}
	for _, j := range slices.Backward(s.jobs.all()) {
		reply.Jobs = append(reply.Jobs, *j.now())
	}
	return reply, nil
}

// Job answers wire.GetJob.
func (s *Service) Job(ctx context.Context, request wire.JobRequest) (*wire.Job, error) {
	j, err := s.jobs.find(request.ID)
	if err != nil {
		return nil, err
	}
	select {
	case <-j.ended:
	case <-ctx.Done():
	case <-time.After(time.Duration(min(request.Wait, 60) * float64(time.Second))):
	}
	return j.now(), nil
}

// CancelJob answers wire.CancelJob once the job has ended, which it may yet do by finishing.
func (s *Service) CancelJob(ctx context.Context, request wire.JobRequest) (*wire.Job, error) {
	j, err := s.jobs.find(request.ID)
	if err != nil {
		return nil, err
	}
	j.cancel()
	return s.Job(ctx, wire.JobRequest{ID: request.ID, Wait: 60})
}
