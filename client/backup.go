package client

import (
	"context"
	"io"

	"profiled/internal/backup"
	"profiled/wire"
)

// Backup writes a backup to out, checks that it came whole, and returns the size of its files.
func (c *Client) Backup(ctx context.Context, out io.Writer) (size int64, err error) {
	response, err := c.sendJSON(ctx, wire.Backup.Endpoint, wire.Nothing{})
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	err = backup.Read(io.TeeReader(response.Body, out), func(_ string, bytes int64, _ io.Reader) error {
		size += bytes
		return nil
	})
	return size, err
}
