package service

import (
	"context"
	"encoding/json"
	"time"

	"profiled/wire"
)

// With a remote engine other servers answer for the same store, and a caller's next request may reach any of them.

// author waits until no other request, on any server, is checking and changing what people author.
func (s *Service) author(ctx context.Context) (unlock func(), err error) {
	if s.authoring.Lock(); s.peers == nil {
		return s.authoring.Unlock, nil
	}
	unlockPeers, err := s.peers.LockAuthoring(ctx)
	if err != nil {
		s.authoring.Unlock()
		return nil, err
	}
	return func() { unlockPeers(); s.authoring.Unlock() }, nil
}

// every calls do at intervals, until done is closed.
func every(interval time.Duration, done <-chan struct{}, do func()) {
	for {
		select {
		case <-done:
			return
		case <-time.After(interval):
			do()
		}
	}
}

func (s *Service) sweepShelf() {
	every(time.Minute, s.background.ctx.Done(), func() { LogFailure(s.peers.Sweep(s.background.ctx)) })
}

// A running job tells the other servers its progress at each pulse. One that has been silent for long has lost its server.
const (
	jobPulse   = 250 * time.Millisecond
	jobSilence = 15 * time.Second
)

// The pieces that a job has on the shelf.
const (
	progressPiece = iota
	cancelPiece
)

// announce starts a job's pulse, which also cancels it if another server has been asked to.
func (s *Service) announce(ctx context.Context, j *job) error {
	if s.peers == nil {
		return nil
	}
	name := "job " + j.first.ID
	pulse := func() error {
		progress, _ := json.Marshal(j.progress.Share()) // a share is finite
		return s.peers.Put(s.background.ctx, name, progressPiece, progress, jobSilence)
	}
	if err := pulse(); err != nil {
		return err
	}
	s.background.running.Go(func() {
		every(jobPulse, j.ended, func() {
			if cancelled, _ := s.peers.Get(ctx, name, cancelPiece); cancelled != nil {
				j.cancel()
			}
			LogFailure(pulse())
		})
	})
	return nil
}

// runsElsewhere reports whether another server is running a job, and if so sets its progress.
func (s *Service) runsElsewhere(ctx context.Context, job *wire.Job) (bool, error) {
	if s.peers == nil {
		return false, nil
	}
	progress, err := s.peers.Get(ctx, "job "+job.ID, progressPiece)
	if progress == nil {
		return false, err
	}
	return true, json.Unmarshal(progress, &job.Progress)
}

func (s *Service) cancelElsewhere(ctx context.Context, id string) error {
	if s.peers == nil {
		return nil
	}
	return s.peers.Put(ctx, "job "+id, cancelPiece, []byte{1}, jobSilence)
}
