package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"

	"profiled/catalog"
	"profiled/column"
	"profiled/engine"
	"profiled/export"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/internal/vfs"
	"profiled/loader/source"
	"profiled/wire"
)

// Download is an export that is checked and ready to run. It pins its snapshot until Close.
type Download struct {
	wire.Exported
	ContentType, FileName string

	request wire.ExportRequest
	crowd   *crowd
	query   engine.Export
	format  export.Format
	layout  export.Layout
}

// Export answers wire.Export.
func (s *Service) Export(ctx context.Context, request wire.ExportRequest) (*Download, error) {
	if len(request.Columns) > 0 {
		request.Format = cmp.Or(request.Format, "csv")
	}
	request.Format = cmp.Or(request.Format, "txt")
	format, err := export.Find(request.Format)
	if err != nil {
		return nil, err
	} else if format.IDsOnly && len(request.Columns) > 0 {
		return nil, fault.Invalid.Errorf("%s holds only IDs; for columns use csv, ndjson, parquet or xlsx", request.Format)
	}
	// Its entry is written last, and users must not leave without one.
	if err := vfs.NeedRoom(vfs.Disk(s.config.SpoolDir), 4<<10, "the export's entry in the audit trail"); err != nil {
		return nil, err
	}
	c, err := s.open(ctx, request.Crowd)
	if err != nil {
		return nil, err
	}
	d := &Download{
		ContentType: format.ContentType, FileName: "users." + request.Format,
		request: request, crowd: c, format: format, layout: export.Layout{Zone: s.engine.Zone(), SpoolDir: s.config.SpoolDir},
	}
	if err := d.plan(ctx); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Download) plan(ctx context.Context) (err error) {
	c := d.crowd
	if name := d.request.SaveAs; name != "" {
		if err := errors.Join(Require(ctx, wire.Editor), checkName(name)); err != nil {
			return err
		} else if _, taken := c.authored.Audiences[name]; taken {
			return fault.Conflict.Errorf("there is an audience %q already, and it may be the record of another export; choose another name", name)
		}
	}
	if d.query, d.Seed, err = c.selection(d.request.Selection, true); err != nil {
		return err
	}
	if d.query.Columns, err = c.fields(d.request.Columns); err != nil {
		return err
	}
	if most := d.format.MostUsers; most > 0 && (d.query.Limit < 0 || d.query.Limit > most) {
		if n, err := c.Count(ctx, d.query.Cond); err != nil {
			return err
		} else if n > most {
			return fault.Invalid.Errorf("the crowd has %s users, and %s holds %s; use another format, or a limit", commas(n), d.request.Format, commas(most))
		}
	}
	c.warn(c.service.warnOfAge(c, d.query.Columns)...)
	d.Answer, d.layout.Columns = c.answer, d.query.Columns
	d.layout.IntegerIDs, err = c.IntegerIDs()
	return err
}

const mostSortKeys = 100

// selection says which of the crowd's users to take, and gives the seed if they are a sample.
func (c *crowd) selection(request wire.Selection, forContact bool) (query engine.Export, seed *int64, err error) {
	if query = (engine.Export{Cond: c.cond, Limit: -1}); forContact {
		if query.Cond, err = c.contactable(); err != nil {
			return query, nil, err
		}
	}
	if len(request.OrderBy) > mostSortKeys {
		return query, nil, fault.Invalid.Errorf("order by takes at most %d tags", mostSortKeys)
	}
	for _, key := range request.OrderBy {
		name, descending := expr.SplitDirection(key)
		field, err := c.field(name)
		if err != nil {
			return query, nil, fmt.Errorf("order by: %w", err)
		} else if field.Type.List {
			return query, nil, fault.Invalid.Errorf("cannot order by %s, which is a list", field.Name)
		}
		query.Order = append(query.Order, engine.Order{Tag: field.Name, Descending: descending})
	}
	if request.Limit != nil {
		if query.Limit = *request.Limit; query.Limit < 0 {
			return query, nil, fault.Invalid.Errorf("limit cannot be negative")
		} else if len(query.Order) == 0 {
			seed = cmp.Or(request.Seed, new(rand.Int64N(1e9)))
			query.Seed = uint64(*seed)
		}
	}
	return query, seed, nil
}

// Write writes the file, and sets Users.
func (d *Download) Write(ctx context.Context, out io.Writer) error {
	writer := d.format.New(out, d.layout)
	if spooling, ok := writer.(interface{ Release() }); ok {
		defer spooling.Release()
	}
	return d.finish(ctx, "as "+d.request.Format, d.fill(ctx, writer))
}

func (d *Download) fill(ctx context.Context, writer export.Writer) error {
	var users atomic.Int64
	err := d.crowd.Export(ctx, d.query, func(batch *column.Batch) (func() error, error) {
		users.Add(int64(batch.Len()))
		return writer.Prepare(batch)
	})
	if d.Users = int(users.Load()); err != nil {
		return err
	}
	return writer.Close()
}

// finish records an export, whole or not, and saves who was in a whole one.
func (d *Download) finish(ctx context.Context, destination string, err error) error {
	s, detail := d.crowd.service, fmt.Sprintf("%d users %s", d.Users, destination)
	if len(d.query.Columns) > 0 {
		detail += " with " + strings.Join(namesOf(d.query.Columns), ", ")
	}
	if err != nil {
		detail = "broken off after at most " + detail
	}
	if err = errors.Join(err, s.record(ctx, "export", "%s, from generation %s: %s", detail, d.Generation, d.request.Expr)); err != nil || d.request.SaveAs == "" {
		return err
	}
	saving := catalog.Audience{Name: d.request.SaveAs, Kind: wire.Frozen, Expr: d.request.Expr, Description: "Exported " + destination}
	return s.save(ctx, func(set string) error { return d.crowd.Freeze(ctx, set, d.query) }, saving)
}

// Close releases the snapshot.
func (d *Download) Close() { d.crowd.Release() }

// ExportTable answers wire.ExportTable.
func (s *Service) ExportTable(ctx context.Context, request wire.ExportTableRequest) (*wire.Exported, error) {
	switch {
	case !source.IsDatabase(request.Into) || request.Table == "" || !slices.Contains([]string{"", "append", "replace"}, request.IfExists):
		return nil, fault.Invalid.Errorf("an export to a table needs --into postgres://…, --table NAME and, if that exists, --if-exists append or replace")
	case !callerOf(ctx).Local && !slices.Contains(s.config.ExportDatabases, request.Into):
		return nil, fault.Forbidden.Errorf("%s is not one of the server's --export-database URLs", source.Redact(request.Into))
	}
	request.Format = "csv"
	d, err := s.Export(ctx, request.ExportRequest)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	table := export.Table{URL: request.Into, Name: request.Table, IfExists: request.IfExists}
	if err = table.Copy(ctx, d.layout, func(writer export.Writer) error { return d.fill(ctx, writer) }); err != nil {
		err = fault.Invalid.Errorf("%s: %w; nothing was written", source.Redact(request.Into), err)
	}
	return &d.Exported, d.finish(ctx, "into "+request.Table+" at "+source.Redact(request.Into), err)
}
