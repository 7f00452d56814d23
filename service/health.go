package service

import (
	"context"
	"time"

	"profiled/engine"
	"profiled/internal/parallel"
	"profiled/wire"
)

// Ready reports why no query could be answered now, if so.
func (s *Service) Ready(ctx context.Context) error {
	if remote, ok := s.engine.(engine.Remote); ok {
		if err := remote.Ready(ctx); err != nil {
			return err
		}
	}
	return parallel.Guard(func() error {
		q, err := s.begin(ctx, wire.At{})
		if err == nil {
			q.Release()
		}
		return err
	})
}

// Gauges are the figures of the jobs and the store. Those that cannot be read are left out.
func (s *Service) Gauges() []engine.Gauge {
	gauges := []engine.Gauge{
		{Name: "jobs_running", Help: "Jobs that run or wait for their turn.", Value: float64(s.background.active.Load())},
		{Name: "jobs_failed_total", Help: "Jobs that have failed.", Value: float64(s.background.failed.Load())},
	}
	LogFailure(parallel.Guard(func() error {
		if own, ok := s.engine.(engine.Gauged); ok {
			gauges = append(gauges, own.Gauges()...)
		}
		generations, err := s.engine.Generations()
		for _, g := range generations {
			if g.Live && err == nil {
				gauges = append(gauges,
					engine.Gauge{Name: "users", Help: "The live population.", Value: float64(g.Population)},
					engine.Gauge{Name: "generation_age_seconds", Help: "Time since the live generation was made.", Value: time.Since(g.Created).Seconds()})
			}
		}
		return err
	}))
	return gauges
}
