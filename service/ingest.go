package service

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"profiled/engine"
	"profiled/internal/fault"
	"profiled/loader"
	"profiled/loader/source"
	"profiled/wire"
)

func checkLogName(name string) error {
	if strings.ContainsAny(name, "./`") {
		return fault.Invalid.Errorf("the name of a log, a view or a lookup table has no dot, slash or backtick")
	}
	return checkName(name)
}

// Ingest answers wire.Ingest.
func (s *Service) Ingest(ctx context.Context, request wire.IngestRequest) (*wire.Job, error) {
	ingest := engine.Ingest{Log: request.Log, ID: request.ID, Time: request.Time, Replace: request.Replace, Directories: request.Directories}
	if err := checkLogName(request.Log); err != nil {
		return nil, err
	} else if request.RowIDs || request.Long != nil || request.OnDuplicate != "" {
		return nil, fault.Invalid.Errorf("--row-ids, --long and --on-duplicate are for tags; in a log each row is an event")
	}
	request.ID, request.RowIDs = "", true
	in, err := s.checkInput(ctx, request.Input)
	if err != nil {
		return nil, err
	}
	nowhere := map[string]bool{}
	for id, file := range in.env.Uploads {
		file.Name = cmp.Or(request.Locations[id], file.Name)
		in.env.Uploads[id], nowhere[file.Name] = file, request.Locations[id] == ""
	}
	j, err := s.startJob(ctx, "ingest", in.subject, func(ctx context.Context, progress *loader.Progress, job *wire.Job) (err error) {
		defer in.release()
		in.env.Progress = progress
		job.Ingest, err = s.runIngest(ctx, in.Input, in.env, ingest, func(ingest *engine.Ingest) error { return keyBatches(ctx, ingest, request, nowhere) })
		if err != nil {
			return err
		}
		s.forgetUploads(request.Sources)
		return s.record(ctx, "ingest", "%d events from %s, into log %s", job.Ingest.Events, in.subject, request.Log)
	})
	if err != nil {
		in.release()
		return nil, err
	}
	return j.now(), nil
}

// keyBatches makes each file a batch, keyed by its location unless it has none, or all of them one with the given key.
func keyBatches(ctx context.Context, ingest *engine.Ingest, request wire.IngestRequest, nowhere map[string]bool) error {
	digests, err := ingest.Table.Digests(ctx)
	for i, origin := range ingest.Table.Origins {
		batch := engine.Batch{Key: origin.Name, Located: true, Digest: digests[i]}
		if request.Batch != "" {
			batch = engine.Batch{Key: request.Batch, Digest: xxh3.HashString(fmt.Sprint(slices.Sorted(slices.Values(digests))))}
		} else if nowhere[origin.Name] {
			batch = engine.Batch{}
		}
		ingest.Batches = append(ingest.Batches, batch)
	}
	for _, location := range request.Sources {
		ingest.Directories = append(ingest.Directories, source.Redact(location)) // a file or a glob has nothing under it
	}
	if request.Batch != "" {
		ingest.Directories = nil
	}
	return err
}

func (s *Service) runIngest(ctx context.Context, input wire.Input, env loader.Env, ingest engine.Ingest, key func(*engine.Ingest) error) (_ *wire.IngestReport, err error) {
	start := time.Now()
	env.InWindows = true
	if ingest.Table, err = loader.Open(ctx, input, env); err != nil {
		return nil, err
	}
	defer ingest.Table.Close()
	if err := key(&ingest); err != nil {
		return nil, err
	}
	report, err := s.engine.Ingest(ctx, ingest)
	if err != nil {
		return nil, err
	}
	report.Log, report.Timezone, report.Warnings = ingest.Log, s.engine.Zone().String(), append([]string{}, ingest.Table.Notes()...)
	report.Seconds = time.Since(start).Round(time.Millisecond).Seconds()
	return report, nil
}

// PostEvents answers wire.PostEvents. The caller limits the body, which is read whole.
func (s *Service) PostEvents(ctx context.Context, request wire.EventsRequest, body io.Reader) (*wire.IngestReport, error) {
	if err := checkLogName(request.Log); err != nil {
		return nil, err
	} else if err := Require(ctx, wire.Admin); err != nil && request.Replace {
		return nil, err
	}
	var content bytes.Buffer
	if _, err := content.ReadFrom(body); err != nil {
		return nil, fault.Invalid.Errorf("reading the events: %w", err)
	} else if text := bytes.TrimLeft(content.Bytes(), "\ufeff \t\r\n"); len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return nil, fault.Invalid.Errorf("the body must be JSON Lines: an object for each event")
	}
	const name = "the batch"
	env := loader.Env{Zone: s.engine.Zone(), SpoolDir: s.config.SpoolDir, Uploads: map[string]source.File{name: {Name: name, Named: true, Open: func() (io.ReadCloser, error) {
		return uploadReader{io.NewSectionReader(bytes.NewReader(content.Bytes()), 0, int64(content.Len()))}, nil
	}}}}
	ingest := engine.Ingest{Log: request.Log, ID: request.ID, Time: request.Time, Replace: request.Replace, Live: true}
	ingest.Batches = []engine.Batch{{Key: request.Key, Digest: xxh3.Hash(content.Bytes())}}
	return s.runIngest(ctx, wire.Input{Sources: []string{name}, RowIDs: true}, env, ingest, func(*engine.Ingest) error { return nil })
}
