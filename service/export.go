package service

import (
	"cmp"
	"context"
	"io"
	"math/rand/v2"
	"strings"
	"sync/atomic"

	"profiled/column"
	"profiled/engine"
	"profiled/export"
	"profiled/internal/fault"
	"profiled/wire"
)

// Download is an export that is checked and ready to run. It pins its snapshot until Close.
type Download struct {
	wire.Exported
	ContentType, FileName string

	crowd  *crowd
	query  engine.Export
	format export.Format
	layout export.Layout
}

// Export answers wire.Export.
func (s *Service) Export(ctx context.Context, request wire.ExportRequest) (_ *Download, err error) {
	name := cmp.Or(request.Format, "txt")
	if len(request.Columns) > 0 {
		name = cmp.Or(request.Format, "csv")
	}
	format, err := export.Find(name)
	switch {
	case err != nil:
		return nil, err
	case format.IDsOnly && len(request.Columns) > 0:
		return nil, fault.Invalid.Errorf("%s holds only IDs; for columns use csv, ndjson or parquet", name)
	case request.Limit != nil && *request.Limit < 0:
		return nil, fault.Invalid.Errorf("limit cannot be negative")
	}
	c, err := s.open(ctx, request.Crowd)
	if err != nil {
		return nil, err
	}
	d := &Download{
		Exported: wire.Exported{Answer: c.answer}, ContentType: format.ContentType, FileName: "users." + name,
		crowd: c, query: engine.Export{Cond: c.cond, Limit: -1}, format: format, layout: export.Layout{Zone: s.engine.Zone()},
	}
	if err := d.plan(request); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Download) plan(request wire.ExportRequest) (err error) {
	if d.layout.Columns, err = fields(d.crowd, request.Columns); err != nil {
		return err
	}
	for _, field := range d.layout.Columns {
		d.query.Columns = append(d.query.Columns, field.Name)
	}
	if d.query.Order, err = orderOf(d.crowd, request.OrderBy); err != nil {
		return err
	}
	if request.Limit != nil {
		if d.query.Limit = *request.Limit; len(d.query.Order) == 0 {
			d.Seed = cmp.Or(request.Seed, new(rand.Int64N(1e9)))
			d.query.Seed = uint64(*d.Seed)
		}
	}
	d.layout.IntegerIDs, err = d.crowd.IntegerIDs()
	return err
}

func orderOf(snapshot engine.Snapshot, keys []string) (order []engine.Order, err error) {
	for _, key := range keys {
		name, descending := strings.TrimSpace(key), false
		if at := strings.LastIndexByte(name, ' '); at > 0 {
			if direction := strings.ToUpper(name[at+1:]); direction == "ASC" || direction == "DESC" {
				name, descending = name[:at], direction == "DESC"
			}
		}
		field, err := snapshot.Schema().Find(strings.Trim(name, " `"))
		if err != nil {
			return nil, fault.Invalid.Errorf("order by: %w", err)
		}
		if field.Type.List {
			return nil, fault.Invalid.Errorf("cannot order by %s, which is a list", field.Name)
		}
		order = append(order, engine.Order{Tag: field.Name, Descending: descending})
	}
	return order, nil
}

// Write writes the file, and sets Users.
func (d *Download) Write(ctx context.Context, out io.Writer) error {
	writer := d.format.New(out, d.layout)
	var users atomic.Int64
	err := d.crowd.Export(ctx, d.query, func(batch *column.Batch) (func() error, error) {
		users.Add(int64(batch.Len()))
		return writer.Prepare(batch)
	})
	if err != nil {
		return err
	}
	d.Users = int(users.Load())
	return writer.Close()
}

// Close releases the snapshot.
func (d *Download) Close() { d.crowd.Release() }
