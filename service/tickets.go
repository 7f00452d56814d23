package service

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"profiled/internal/fault"
	"profiled/wire"
)

const ticketLife = time.Minute

// tickets let a browser download an export as a plain link, which streams to disk but cannot carry a bearer token.
type tickets struct{ waiting sync.Map }

type ticket struct {
	caller  Caller
	request wire.ExportRequest
	expires time.Time
}

// Ticket answers wire.Download. It plans the export, so that a mistake shows now and not as a failed download.
func (s *Service) Ticket(ctx context.Context, request wire.ExportRequest) (*wire.Ticket, error) {
	planned, err := s.Export(ctx, request)
	if err != nil {
		return nil, err
	}
	defer planned.Close()
	request.Seed = planned.Seed
	secret := rand.Text()
	s.tickets.waiting.Store(secret, ticket{callerOf(ctx), request, s.Now().Add(ticketLife)})
	time.AfterFunc(ticketLife, func() { s.tickets.waiting.Delete(secret) })
	return &wire.Ticket{Path: wire.DownloadsPath + secret, Seed: planned.Seed, Answer: planned.Answer}, nil
}

// Redeem uses a ticket up, and returns who asked for which export.
func (s *Service) Redeem(ctx context.Context, secret string) (_ Caller, _ wire.ExportRequest, err error) {
	stored, _ := s.tickets.waiting.LoadAndDelete(secret)
	t, valid := stored.(ticket)
	if valid = valid && s.Now().Before(t.expires); valid && t.caller.Name != AdminName && !t.caller.Local {
		valid, err = s.hasToken(ctx, t.caller.Name)
	}
	if err == nil && !valid {
		err = fault.NotFound.Errorf("this download link has been used or has expired; export again")
	}
	return t.caller, t.request, err
}
