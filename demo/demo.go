// Package demo makes up a shop's users and what they did, so that there is something to try the product on.
package demo

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"profiled/client"
	"profiled/column"
	"profiled/export"
	"profiled/internal/bits"
	"profiled/internal/parallel"
	"profiled/wire"
)

// firstID is the ID of the first user.
const firstID = 10_000_001

// Load fills an empty store with a shop, and calls generating first. It leaves a store that has the shop as it is, and
// refuses any other.
func Load(ctx context.Context, c *client.Client, users int, generating func()) error {
	store, err := client.Call(ctx, c, wire.Tags, wire.At{})
	if err != nil {
		return err
	}
	if len(store.Tags) >= len(tags) && slices.EqualFunc(store.Tags[:len(tags)], tags, func(a wire.Tag, b tag) bool { return a.Name == b.Name }) {
		return nil
	} else if store.Generation != "" {
		return errors.New("this store has other data; give the demo a directory of its own with --data")
	}
	generating()
	dir, err := os.MkdirTemp("", "profiled-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path, now := filepath.Join(dir, "users.parquet"), time.Now()
	if err := writeUsers(ctx, path, users, now); err != nil {
		return err
	}
	if _, err := c.Load(ctx, wire.LoadRequest{Input: wire.Input{Sources: []string{path}, ID: "id"}}); err != nil {
		return err
	}
	return loadEvents(ctx, c, dir, users, now)
}

func writeUsers(ctx context.Context, path string, users int, now time.Time) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	layout := export.Layout{IntegerIDs: true, Zone: time.UTC}
	for _, t := range tags {
		layout.Columns = append(layout.Columns, t.Field)
	}
	writer := export.Formats["parquet"].New(file, layout)
	err = parallel.InOrder(ctx, bits.Blocks(users), func(_, block int) (parallel.Finish, error) {
		batch := &column.Batch{IDs: column.Vector{Type: column.Type{Kind: column.Int}}, Columns: make([]column.Vector, len(tags))}
		for i, t := range tags {
			batch.Columns[i].Reset(t.Type)
		}
		for n := block * bits.BlockRows; n < min(users, (block+1)*bits.BlockRows); n++ {
			u := newUser(rand.New(rand.NewPCG(uint64(n), 2027)), now)
			batch.IDs.Keys = append(batch.IDs.Keys, firstID+int64(n))
			for i, t := range tags {
				v := &batch.Columns[i]
				t.add(u, v)
				v.Ends = append(v.Ends, uint32(v.Len()))
			}
		}
		return writer.Prepare(batch)
	})
	return errors.Join(err, writer.Close(), file.Close())
}
