package service

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"profiled/catalog"
	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/loader"
	"profiled/wire"
)

// job is a job that this process runs. The catalog has them all.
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
		state.Progress = j.progress.Share()
		return &state
	}
}

// background is the work that outlives its request.
type background struct {
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	// jobs has, by ID, those that run and those that have only just ended.
	jobs sync.Map
	// active counts those that run or wait to, and failed those that have failed.
	active, failed atomic.Int64
}

// mostJobs limits those that run or wait for their turn.
const mostJobs = 32

// startJob runs work, which fills in its job's report, as the caller in ctx.
func (s *Service) startJob(ctx context.Context, kind, subject string, work func(context.Context, *loader.Progress, *wire.Job) error) (*job, error) {
	if s.background.active.Add(1) > mostJobs {
		s.background.active.Add(-1)
		return nil, fault.Busy.Errorf("%d jobs are running or waiting; try again once one has ended", mostJobs)
	}
	now := time.Now().In(s.engine.Zone())
	j := &job{ended: make(chan struct{})}
	j.first = wire.Job{ID: catalog.NewID(now), Kind: kind, Subject: subject, Actor: callerOf(ctx).Name, State: wire.Running, Started: now}
	ctx, j.cancel = context.WithCancel(WithCaller(s.background.ctx, callerOf(ctx)))
	s.background.jobs.Store(j.first.ID, j)
	err := s.announce(ctx, j)
	if err == nil {
		err = s.catalog.PutJob(ctx, j.first)
	}
	if err != nil {
		s.background.jobs.Delete(j.first.ID)
		s.background.active.Add(-1)
		j.cancel()
		close(j.ended)
		return nil, err
	}
	s.background.running.Go(func() {
		defer close(j.ended)
		defer s.background.active.Add(-1)
		defer j.cancel()
		defer parallel.Long()()
		j.last = j.first
		err := parallel.Guard(func() error { return work(ctx, &j.progress, &j.last) })
		switch j.last.Ended = time.Now().In(s.engine.Zone()); {
		case err == nil:
			j.last.State, j.last.Progress = wire.Done, 1
		case ctx.Err() != nil:
			j.last.State, j.last.Error = wire.Cancelled, ProblemOf(fault.Conflict.Errorf("the %s was cancelled, and nothing changed", kind))
		default:
			j.last.State, j.last.Error = wire.Failed, ProblemOf(err)
			s.background.failed.Add(1)
			LogFailure(err, "job", j.first.ID)
		}
		slog.Info("job ended", "job", j.first.ID, "kind", kind, "state", j.last.State, "seconds", j.last.Ended.Sub(now).Seconds())
		stored := j.last
		if stored.Report != nil && stored.Report.DryRun {
			stored.Report = nil // its samples are users' data, which only the store should keep
		}
		if err := s.catalog.PutJob(context.WithoutCancel(ctx), stored); err != nil {
			slog.Error("storing a job", "job", j.first.ID, "error", err)
		}
		time.AfterFunc(time.Minute, func() { s.background.jobs.Delete(j.first.ID) })
	})
	return j, nil
}

func (s *Service) runningJob(id string) *job {
	j, _ := s.background.jobs.Load(id)
	found, _ := j.(*job)
	return found
}

// storedJobs returns jobs from the catalog, as they are now.
func (s *Service) storedJobs(ctx context.Context, id string, limit int) ([]wire.Job, error) {
	jobs, err := s.catalog.Jobs(ctx, id, limit)
	for i := range jobs {
		if jobs[i].State != wire.Running {
			continue
		} else if j := s.runningJob(jobs[i].ID); j != nil {
			jobs[i] = *j.now()
		} else if running, err := s.runsElsewhere(ctx, &jobs[i]); err != nil {
			return nil, err
		} else if !running {
			jobs[i].State = wire.Failed
			jobs[i].Error = ProblemOf(fault.Conflict.Errorf("the process ended during the %s, which took effect wholly or not at all", jobs[i].Kind))
		}
	}
	return jobs, err
}

// pageSize bounds how many entries a list has.
func pageSize(limit int) int {
	if limit <= 0 {
		return 100
	}
	return min(limit, 10_000)
}

// Jobs answers wire.Jobs.
func (s *Service) Jobs(ctx context.Context, request wire.JobsRequest) (*wire.JobsReply, error) {
	jobs, err := s.storedJobs(ctx, "", pageSize(request.Limit))
	return &wire.JobsReply{Jobs: jobs}, err
}

// Job answers wire.GetJob.
func (s *Service) Job(ctx context.Context, request wire.JobRequest) (*wire.Job, error) {
	wait := time.Duration(min(request.Wait, 60) * float64(time.Second))
	if j := s.runningJob(request.ID); j != nil {
		select {
		case <-j.ended:
		case <-ctx.Done():
		case <-time.After(wait):
		}
		return j.now(), nil
	}
	jobs, err := s.storedJobs(ctx, request.ID, 1)
	for end := time.Now().Add(wait); err == nil && len(jobs) > 0 && jobs[0].State == wire.Running && time.Now().Before(end); { // on another server
		time.Sleep(min(jobPulse, time.Until(end)))
		jobs, err = s.storedJobs(ctx, request.ID, 1)
	}
	if err != nil {
		return nil, err
	} else if len(jobs) == 0 || request.ID == "" {
		return nil, fault.NotFound.Errorf("there is no job %q", request.ID)
	}
	return &jobs[0], nil
}

// CancelJob answers wire.CancelJob once the job has ended, which it may yet do by finishing.
func (s *Service) CancelJob(ctx context.Context, request wire.JobRequest) (*wire.Job, error) {
	if j := s.runningJob(request.ID); j != nil {
		j.cancel()
	} else if err := s.cancelElsewhere(ctx, request.ID); err != nil {
		return nil, err
	}
	return s.Job(ctx, wire.JobRequest{ID: request.ID, Wait: 60})
}
