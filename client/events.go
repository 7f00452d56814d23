package client

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	"profiled/wire"
)

// PostEvents adds a batch of events, as JSON Lines.
func (c *Client) PostEvents(ctx context.Context, request wire.EventsRequest, events io.Reader) (*wire.IngestReport, error) {
	query, _ := json.Marshal(request) // it has only text and a flag
	path, err := pathOf(wire.PostEvents.Endpoint, query)
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {"application/x-ndjson"}}
	if request.Key != "" {
		header.Set(wire.HeaderIdempotencyKey, request.Key)
	}
	return decode[wire.IngestReport](c.send(ctx, wire.PostEvents.Method, path, header, events)) //nolint:bodyclose // decode does
}

// Ingest ingests files, and returns once they are durable and live.
func (c *Client) Ingest(ctx context.Context, request wire.IngestRequest) (*wire.IngestReport, error) {
	job, err := Call(ctx, c, wire.Ingest, request)
	if err == nil {
		job, err = c.Wait(ctx, job, nil)
	}
	if err != nil {
		return nil, err
	}
	return job.Ingest, nil
}
