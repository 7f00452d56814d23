package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"

	"profiled/catalog"
	"profiled/internal/fault"
)

// Among several servers an upload waits in the catalog: its content in pieces from 1 on, and then a label as piece 0.
const pieceBytes = 1 << 20

type uploadLabel struct {
	Name   string
	Pieces int
}

func shelve(ctx context.Context, peers *catalog.Peers, id, name string, body io.Reader) (size int64, err error) {
	label := uploadLabel{Name: name}
	for err == nil {
		var piece []byte
		if piece, err = io.ReadAll(io.LimitReader(body, pieceBytes)); err == nil && len(piece) == 0 {
			piece, _ = json.Marshal(label) // text and a number always encode
			return size, peers.Put(ctx, id, 0, piece, uploadLife)
		} else if err == nil {
			size, label.Pieces = size+int64(len(piece)), label.Pieces+1
			err = peers.Put(ctx, id, label.Pieces, piece, uploadLife)
		}
	}
	_, cleaning := peers.Take(context.WithoutCancel(ctx), id)
	return 0, errors.Join(err, cleaning)
}

// findShelved returns an upload's name and what opens it, or nil.
func (s *Service) findShelved(ctx context.Context, id string) (name string, open func() (io.ReadCloser, error), err error) {
	stored, err := s.peers.Get(ctx, id, 0)
	if stored == nil {
		return "", nil, err
	}
	var label uploadLabel
	err = json.Unmarshal(stored, &label)
	return label.Name, func() (io.ReadCloser, error) {
		return io.NopCloser(&shelfReader{service: s, id: id, pieces: label.Pieces}), nil
	}, err
}

type shelfReader struct {
	service      *Service
	id           string
	read, pieces int
	rest         []byte
}

func (r *shelfReader) Read(into []byte) (n int, err error) {
	if len(r.rest) == 0 {
		if r.read == r.pieces {
			return 0, io.EOF
		}
		if r.rest, err = r.service.peers.Get(r.service.background.ctx, r.id, r.read+1); r.rest == nil {
			return 0, cmp.Or(err, uploadGone(r.id))
		}
		r.read++
	}
	n = copy(into, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

func uploadGone(id string) error {
	return fault.NotFound.Errorf("%s has been loaded or has expired; upload the file again", id)
}
