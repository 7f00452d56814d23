package embedded

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"profiled/abswitch"
	"profiled/internal/parallel"
	"profiled/internal/pieces"
	"profiled/internal/vfs"
	"profiled/wire"
)

// Verify implements engine.Safekeeper.
func (e *Engine) Verify(ctx context.Context) (*wire.VerifyReply, error) {
	e.writing.Lock()
	image := e.store.Image(e.journal.file)
	unreadable := e.store.CheckManifest()
	e.writing.Unlock()
	defer image.Release()
	return verify(ctx, image, unreadable)
}

// VerifyClosed is Verify for a store that nobody has open, and that may be too damaged to open. It changes nothing.
func VerifyClosed(ctx context.Context, dir vfs.Dir) (*wire.VerifyReply, error) {
	image, err := abswitch.ReadImage(dir)
	if err != nil && !pieces.Unreadable(err) {
		return nil, err
	}
	return verify(ctx, image, err)
}

// Sets implements engine.Safekeeper.
func (e *Engine) Sets() []string {
	st := e.pin()
	defer st.pin.Release()
	return slices.Collect(maps.Keys(st.pin.Sets))
}

// Backup implements engine.Safekeeper.
func (e *Engine) Backup() (write func(add func(name string, data []byte) error) error, release func()) {
	e.writing.Lock()
	defer e.writing.Unlock()
	image := e.store.Image(e.journal.file)
	return image.Copy, image.Release
}

// verifier checks an image's files in rounds, so that each can be held against those of earlier rounds that are sound.
type verifier struct {
	*abswitch.Image
	// ordinals is the size of the dictionary, or the largest possible if that is damaged.
	ordinals int
	// round has the files that wait to be checked, and owners what each file belongs to.
	round  []fileCheck
	owners map[string][]string

	mu       sync.Mutex
	problems map[string]error
	bytes    int64
}

type fileCheck struct {
	name  string
	check func(path string, data []byte) error
}

func verify(ctx context.Context, image *abswitch.Image, unreadable error) (*wire.VerifyReply, error) {
	v := &verifier{Image: image, owners: map[string][]string{abswitch.ManifestName: {"the list of the store's files"}}, problems: map[string]error{}}
	if v.note(abswitch.ManifestName, 0, unreadable); image.Manifest != nil {
		v.note(abswitch.ManifestName, 0, pieces.Blame(v.Path(abswitch.ManifestName), image.Check))
		if err := v.checkFiles(ctx); err != nil {
			return nil, err
		}
	}
	reply := &wire.VerifyReply{Files: len(v.owners), Bytes: v.bytes, Damaged: []wire.Damage{}}
	for _, name := range slices.Sorted(maps.Keys(v.problems)) {
		problem := v.problems[name].Error()
		if damage, ok := errors.AsType[*pieces.Damage](v.problems[name]); ok {
			problem = damage.Cause
		} else if errors.Is(v.problems[name], fs.ErrNotExist) {
			problem = "it is missing"
		}
		reply.Damaged = append(reply.Damaged, wire.Damage{File: v.Path(name), Of: strings.Join(v.owners[name], "; "), Problem: problem})
	}
	return reply, nil
}

// add puts a file of some kind in the next round, unless it has been in one. It may be "" only if the kind ends in ?.
func (v *verifier) add(name, kind, owner string, check func(path string, data []byte) error) {
	kind, optional := strings.CutSuffix(kind, "?")
	if name == "" && optional {
		return
	} else if !strings.HasSuffix(name, "."+kind) {
		v.note(abswitch.ManifestName, 0, errors.New("it has no ."+kind+" file for "+owner))
		return
	}
	if v.owners[name] == nil {
		v.round = append(v.round, fileCheck{name, check})
	}
	if !slices.Contains(v.owners[name], owner) {
		v.owners[name] = append(v.owners[name], owner)
	}
}

func (v *verifier) runRound(ctx context.Context) error {
	round := v.round
	v.round = nil
	return parallel.Each(ctx, len(round), func(_, i int) error {
		size := 0
		err := v.Read(round[i].name, func(path string, data []byte) error {
			size = len(data)
			if err := v.CheckSums(round[i].name, data); err != nil {
				return err
			}
			return round[i].check(path, data)
		})
		v.note(round[i].name, size, err)
		return nil
	})
}

// note keeps a file's first problem, if it has one.
func (v *verifier) note(name string, size int, problem error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.bytes += int64(size); problem != nil {
		v.problems[name] = cmp.Or(v.problems[name], problem)
	}
}
