package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"profiled/internal/vfs"
	"profiled/loader"
	"profiled/loader/source"
	"profiled/wire"
)

const (
	uploadPrefix = "upload:"
	uploadLife   = time.Hour
	// uploadPiece is how much is written between looks at the free disk.
	uploadPiece = 16 << 20
)

// uploads are files that wait to be read. They have no names on disk, so none outlives the process.
type uploads struct {
	mu    sync.Mutex
	files map[string]*upload
}

type upload struct {
	name string
	file *os.File
	size int64
	// holders counts the readers, and the list of uploads itself.
	holders int
}

// Upload answers wire.Upload.
func (s *Service) Upload(ctx context.Context, request wire.UploadRequest, body io.Reader) (*wire.UploadReply, error) {
	id, name := uploadPrefix+rand.Text(), cmp.Or(request.Name, "the upload")
	if s.peers != nil {
		size, err := shelve(ctx, s.peers, id, name, body)
		return &wire.UploadReply{Source: id, Bytes: size}, err
	}
	if announced, ok := body.(interface{ Size() int64 }); ok {
		if err := vfs.NeedRoom(vfs.Disk(s.config.SpoolDir), max(announced.Size(), uploadPiece), "the upload"); err != nil {
			return nil, err
		}
	}
	file, err := loader.TempFile(s.config.SpoolDir)
	if err != nil {
		return nil, err
	}
	var size int64
	for n := int64(uploadPiece); n == uploadPiece && err == nil; size += n {
		if err = vfs.NeedRoom(vfs.Disk(s.config.SpoolDir), uploadPiece, "the upload's next piece"); err == nil {
			n, err = io.Copy(file, io.LimitReader(body, uploadPiece))
		}
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	s.uploads.mu.Lock()
	defer s.uploads.mu.Unlock()
	s.uploads.files[id] = &upload{name, file, size, 1}
	time.AfterFunc(uploadLife, func() { s.uploads.forget(id) })
	return &wire.UploadReply{Source: id, Bytes: size}, nil
}

// forgetUploads removes the uploads among some sources.
func (s *Service) forgetUploads(sources []string) {
	s.uploads.forget(sources...)
	for _, id := range sources {
		if s.peers != nil && strings.HasPrefix(id, uploadPrefix) {
			_, _ = s.peers.Take(s.background.ctx, id) // or else it expires
		}
	}
}

func (u *uploads) forget(sources ...string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, id := range sources {
		if found := u.files[id]; found != nil {
			delete(u.files, id)
			found.release()
		}
	}
}

func (u *uploads) forgetAll() {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, found := range u.files {
		found.release()
	}
	clear(u.files)
}

func (u *upload) release() {
	if u.holders--; u.holders == 0 {
		_ = u.file.Close() // it was only read
	}
}

type uploadReader struct{ *io.SectionReader }

func (uploadReader) Close() error { return nil }

// input is a checked input, whose uploads are held until release.
type input struct {
	wire.Input
	env loader.Env
	// subject names the sources without any credentials.
	subject string
	release func()
}

// checkInput makes sure that the caller may read an input.
func (s *Service) checkInput(ctx context.Context, request wire.Input) (_ *input, err error) {
	in := &input{Input: request, env: loader.Env{
		Zone: s.engine.Zone(), SpoolDir: s.config.SpoolDir, Memory: s.config.Memory, Uploads: map[string]source.File{},
		Access: source.Access{Anywhere: callerOf(ctx).Local, Roots: s.config.ImportRoots},
	}}
	s.uploads.mu.Lock()
	defer s.uploads.mu.Unlock()
	var held []*upload
	var names []string
	for _, location := range request.Sources {
		if !strings.HasPrefix(location, uploadPrefix) {
			names = append(names, source.Redact(location))
			continue
		}
		file := source.File{Named: true}
		if u := s.uploads.files[location]; u != nil {
			held, file.Name = append(held, u), u.name
			file.Open = func() (io.ReadCloser, error) { return uploadReader{io.NewSectionReader(u.file, 0, u.size)}, nil }
		} else if s.peers != nil {
			file.Name, file.Open, err = s.findShelved(ctx, location)
		}
		if err != nil || file.Open == nil {
			return nil, cmp.Or(err, uploadGone(location))
		}
		file.Folders = strings.Split(path.Dir(file.Name), "/")
		in.env.Uploads[location], names = file, append(names, file.Name)
	}
	if err := loader.Check(request, in.env); err != nil {
		return nil, err
	}
	for _, u := range held {
		u.holders++
	}
	if len(names) > 3 {
		names = append(names[:2], "and "+commas(len(names)-2)+" more")
	}
	in.subject = strings.Join(names, ", ")
	in.release = func() {
		s.uploads.mu.Lock()
		defer s.uploads.mu.Unlock()
		for _, u := range held {
			u.release()
		}
	}
	return in, nil
}
