package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"profiled/wire"
)

// record adds what the caller has done to the audit trail.
func (s *Service) record(ctx context.Context, action, format string, args ...any) error {
	detail := fmt.Sprintf("%.2000s", fmt.Sprintf(format, args...))
	entry := wire.AuditEntry{Time: time.Now(), Actor: callerOf(ctx).Name, Action: action, Detail: strings.ToValidUTF8(detail, "")}
	if err := s.catalog.Record(context.WithoutCancel(ctx), entry); err != nil {
		return fmt.Errorf("writing the audit trail: %w", err)
	}
	return nil
}

// sumUpdatesFor is how long a caller's real-time updates are summed up before they get an entry: they come by the
// hundreds a second.
const sumUpdatesFor = 10 * time.Second

// recentUpdates are those that have no entry yet, by caller.
type recentUpdates struct {
	mu     sync.Mutex
	actors map[string]*updateSum
}

type updateSum struct {
	updates int
	tags    map[string]bool
}

func (s *Service) noteUpdates(ctx context.Context, updates int, tags []string) {
	s.recent.mu.Lock()
	defer s.recent.mu.Unlock()
	if s.recent.actors == nil {
		s.recent.actors = map[string]*updateSum{}
		time.AfterFunc(sumUpdatesFor, func() {
			if err := s.recordUpdates(); err != nil {
				slog.Error("recording updates", "error", err)
			}
		})
	}
	sum := s.recent.actors[callerOf(ctx).Name]
	if sum == nil {
		sum = &updateSum{tags: map[string]bool{}}
		s.recent.actors[callerOf(ctx).Name] = sum
	}
	sum.updates += updates
	for _, tag := range tags {
		sum.tags[tag] = true
	}
}

func (s *Service) recordUpdates() (err error) {
	s.recent.mu.Lock()
	defer s.recent.mu.Unlock()
	for actor, sum := range s.recent.actors {
		err = errors.Join(err, s.record(WithCaller(context.Background(), Caller{Name: actor}), "update",
			"%d updates of %s", sum.updates, strings.Join(slices.Sorted(maps.Keys(sum.tags)), ", ")))
	}
	s.recent.actors = nil
	return err
}

// Audit answers wire.Audit.
func (s *Service) Audit(ctx context.Context, request wire.AuditRequest) (*wire.AuditReply, error) {
	if err := s.recordUpdates(); err != nil {
		return nil, err
	}
	entries, err := s.catalog.Audit(ctx, request.Before, pageSize(request.Limit))
	for i := range entries {
		entries[i].Time = entries[i].Time.In(s.engine.Zone())
	}
	return &wire.AuditReply{Entries: entries}, err
}
