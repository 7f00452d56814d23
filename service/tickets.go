package service

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"profiled/internal/fault"
	"profiled/wire"
)

const ticketLife = time.Minute

// tickets let a browser download an export as a plain link, which streams to disk but cannot carry a bearer token.
type tickets struct{ waiting sync.Map }

type ticket struct {
	Caller  Caller
	Request wire.ExportRequest
	Expires time.Time
}

// ticketName is what a ticket is kept under, so that reading the catalog gives nobody a download.
func ticketName(secret string) string { return fmt.Sprintf("ticket %x", sha256.Sum256([]byte(secret))) }

func (s *Service) putTicket(ctx context.Context, secret string, t ticket) error {
	if s.peers == nil {
		s.tickets.waiting.Store(secret, t)
		time.AfterFunc(ticketLife, func() { s.tickets.waiting.Delete(secret) })
		return nil
	}
	encoded, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return s.peers.Put(ctx, ticketName(secret), 0, encoded, ticketLife)
}

// takeTicket gives one that has expired if there is none.
func (s *Service) takeTicket(ctx context.Context, secret string) (t ticket, err error) {
	if s.peers == nil {
		stored, _ := s.tickets.waiting.LoadAndDelete(secret)
		t, _ = stored.(ticket)
		return t, nil
	}
	encoded, err := s.peers.Take(ctx, ticketName(secret))
	if encoded != nil {
		err = json.Unmarshal(encoded, &t)
	}
	return t, err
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
	if err := s.putTicket(ctx, secret, ticket{callerOf(ctx), request, s.Now().Add(ticketLife)}); err != nil {
		return nil, err
	}
	return &wire.Ticket{Path: wire.DownloadsPath + secret, Seed: planned.Seed, Answer: planned.Answer}, nil
}

// Redeem uses a ticket up, and returns who asked for which export.
func (s *Service) Redeem(ctx context.Context, secret string) (_ Caller, _ wire.ExportRequest, err error) {
	t, err := s.takeTicket(ctx, secret)
	valid := s.Now().Before(t.Expires)
	if valid && t.Caller.Name != AdminName && !t.Caller.Local {
		valid, err = s.hasToken(ctx, t.Caller.Name)
	}
	if err == nil && !valid {
		err = fault.NotFound.Errorf("this download link has been used or has expired; export again")
	}
	return t.Caller, t.Request, err
}
