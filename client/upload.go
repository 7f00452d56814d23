package client

import (
	"context"
	"io"
	"net/url"

	"profiled/wire"
)

// Upload sends a file, and returns what stands for it among an input's sources.
func (c *Client) Upload(ctx context.Context, name string, content io.Reader) (source string, err error) {
	//nolint:bodyclose // decode does
	reply, err := decode[wire.UploadReply](c.send(ctx, wire.Upload.Method, wire.Upload.Path+"?name="+url.QueryEscape(name), nil, io.NopCloser(content)))
	if err != nil {
		return "", err
	}
	return reply.Source, nil
}
