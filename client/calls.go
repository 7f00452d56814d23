package client

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"strconv"

	"profiled/wire"
)

// Count counts the users that an expression selects in the live generation.
func (c *Client) Count(ctx context.Context, expr string) (int, error) {
	reply, err := Call(ctx, c, wire.Count, wire.CountRequest{Crowd: wire.Crowd{Expr: expr}})
	if err != nil {
		return 0, err
	}
	return reply.Count, nil
}

// Export writes an export to out. After an error, what it wrote is not the whole file.
func (c *Client) Export(ctx context.Context, request wire.ExportRequest, out io.Writer) (*wire.Exported, error) {
	response, err := c.sendJSON(ctx, wire.Export.Endpoint, request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	// Hiding ReadFrom keeps a file from choosing a small buffer.
	if _, err := io.CopyBuffer(struct{ io.Writer }{out}, response.Body, make([]byte, 256<<10)); err != nil {
		return nil, fmt.Errorf("the export broke off: %w", err)
	}
	exported := &wire.Exported{Answer: wire.Answer{Generation: response.Header.Get(wire.HeaderGeneration), Warnings: []string{}}}
	exported.Users, _ = strconv.Atoi(response.Trailer.Get(wire.HeaderUsers))
	if seed, err := strconv.ParseInt(response.Header.Get(wire.HeaderSeed), 10, 64); err == nil {
		exported.Seed = &seed
	}
	for _, warning := range response.Header.Values(wire.HeaderWarning) {
		warning, _ = url.PathUnescape(warning)
		exported.Warnings = append(exported.Warnings, warning)
	}
	return exported, nil
}

// Load starts a load and waits for it.
func (c *Client) Load(ctx context.Context, request wire.LoadRequest) (*wire.LoadReport, error) {
	job, err := Call(ctx, c, wire.Load, request)
	if err == nil {
		job, err = c.Wait(ctx, job, nil)
	}
	if err != nil {
		return nil, err
	}
	return job.Report, nil
}

// Wait follows a job to its end, and tells progress, unless that is nil, how far it is. If ctx ends it cancels the job.
// A job that fails gives its error.
func (c *Client) Wait(ctx context.Context, job *wire.Job, progress func(share float64)) (*wire.Job, error) {
	request := wire.JobRequest{ID: job.ID, Wait: 30}
	if progress != nil {
		request.Wait = 0.1
	}
	for job.State == wire.Running {
		var err error
		if job, err = Call(ctx, c, wire.GetJob, request); err != nil && ctx.Err() != nil {
			job, err = Call(context.WithoutCancel(ctx), c, wire.CancelJob, request)
		}
		if err != nil {
			return nil, fmt.Errorf("lost touch with the server during job %s; each job takes effect wholly or not at all: %w", request.ID, err)
		}
		if progress != nil {
			progress(job.Progress)
		}
	}
	if job.Error != nil {
		return nil, job.Error
	}
	return job, nil
}
