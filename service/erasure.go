package service

import (
	"context"
	"errors"
	"sync"

	"profiled/internal/fault"
	"profiled/loader"
	"profiled/wire"
)

// EraseUser answers wire.EraseUser.
func (s *Service) EraseUser(ctx context.Context, request wire.OneUser) (*wire.EraseReply, error) {
	return s.Erase(ctx, wire.EraseRequest{IDs: []wire.ID{wire.ID(request.ID)}})
}

// Erase answers wire.Erase. The audit trail says how many, since it must not say whom.
func (s *Service) Erase(ctx context.Context, request wire.EraseRequest) (*wire.EraseReply, error) {
	ids, err := textsOf(request.IDs, mostIDs)
	if err != nil {
		return nil, err
	}
	known, err := s.engine.Erase(ids)
	if err != nil {
		return nil, err
	}
	return &wire.EraseReply{Erased: known}, s.record(ctx, "erase", "%d IDs, of which the store had %d", len(ids), known)
}

// Readmit answers wire.Readmit. The user comes back without any of their old data, which may take a purge.
func (s *Service) Readmit(ctx context.Context, request wire.OneUser) (*wire.Nothing, error) {
	was, unpurged, err := s.engine.Readmit(ctx, request.ID)
	if err == nil && unpurged {
		if _, err = s.purge(ctx); err == nil {
			_, _, err = s.engine.Readmit(ctx, request.ID)
		}
	}
	if err != nil {
		return nil, err
	} else if !was {
		return nil, fault.NotFound.Errorf("the user %q has not been erased", request.ID)
	}
	return &wire.Nothing{}, s.record(ctx, "readmit", "1 ID")
}

// Purge answers wire.Purge.
func (s *Service) Purge(ctx context.Context, _ wire.Nothing) (*wire.Job, error) {
	j, err := s.startJob(ctx, "purge", "the store", func(ctx context.Context, _ *loader.Progress, job *wire.Job) (err error) {
		job.Purge, err = s.purge(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return j.now(), nil
}

// purge cleans the catalog before the engine forgets what to clean it of, and again after, for what came meanwhile. In
// between it lets authors in: the engine waits for the requests that read old files, and one of those may be saving.
func (s *Service) purge(ctx context.Context) (*wire.PurgeReport, error) {
	unlock, err := s.author(ctx)
	if err != nil {
		return nil, err
	}
	unlock = sync.OnceFunc(unlock)
	defer unlock()
	if err := s.dropUnusedSets(ctx); err != nil {
		return nil, err
	}
	purged, err := s.engine.Purge(ctx, func(traces []string) error {
		defer unlock()
		return s.scrub(ctx, traces)
	})
	if unlock(); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	if unlock, err = s.author(ctx); err != nil {
		return nil, err
	}
	defer unlock()
	report := &wire.PurgeReport{Erased: purged.Users, Reclaimed: purged.Reclaimed}
	return report, errors.Join(s.scrub(ctx, purged.Traces), s.record(ctx, "purge", "%d erased users, and %d unused", report.Erased, report.Reclaimed))
}
