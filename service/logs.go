package service

import (
	"context"
	"math"

	"profiled/column"
	"profiled/engine"
	"profiled/internal/fault"
	"profiled/loader"
	"profiled/views"
	"profiled/wire"
)

// describe answers from the live snapshot.
func describe[Reply any](s *Service, from func(engine.Snapshot) Reply) (*Reply, error) {
	snapshot, err := s.engine.Snapshot("")
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	return new(from(snapshot)), nil
}

// Logs answers wire.Logs.
func (s *Service) Logs(context.Context, wire.Nothing) (*wire.LogsReply, error) {
	return describe(s, func(snapshot engine.Snapshot) wire.LogsReply { return wire.LogsReply{Logs: snapshot.Logs()} })
}

// Views answers wire.Views.
func (s *Service) Views(context.Context, wire.Nothing) (*wire.ViewsReply, error) {
	return describe(s, func(snapshot engine.Snapshot) wire.ViewsReply { return wire.ViewsReply{Views: snapshot.Views()} })
}

// Lookups answers wire.Lookups.
func (s *Service) Lookups(context.Context, wire.Nothing) (*wire.LookupsReply, error) {
	return describe(s, func(snapshot engine.Snapshot) wire.LookupsReply {
		return wire.LookupsReply{Lookups: snapshot.Lookups()}
	})
}

// recorded notes a change in the audit log, unless it failed.
func (s *Service) recorded(ctx context.Context, err error, action, format string, args ...any) error {
	if err != nil {
		return err
	}
	return s.record(ctx, action, format, args...)
}

func parseDay(flag, text string, otherwise int64) (int64, error) {
	if text == "" {
		return otherwise, nil
	} else if moment, ok := column.ParseMoment(text); ok && !moment.HasTime {
		return column.FloorDiv(moment.Wall, column.Day), nil
	}
	return 0, fault.Invalid.Errorf("%s takes a day, like 2027-01-02", flag)
}

// TrimLog answers wire.TrimLog.
func (s *Service) TrimLog(ctx context.Context, request wire.TrimRequest) (_ *wire.Trimmed, err error) {
	reply := new(wire.Trimmed)
	if (request.Batch == "") == (request.From+request.To == "") {
		return nil, fault.Invalid.Errorf("name either a batch, or days with from and to")
	} else if request.Batch != "" {
		reply.Events, err = s.engine.DeleteBatch(ctx, request.Log, request.Batch)
		return reply, s.recorded(ctx, err, "delete", "a batch of %d events from log %s", reply.Events, request.Log)
	}
	from, err := parseDay("from", request.From, math.MinInt32)
	if err != nil {
		return nil, err
	}
	to, err := parseDay("to", request.To, math.MaxInt32)
	if err != nil {
		return nil, err
	} else if to <= from {
		return nil, fault.Invalid.Errorf("to is the first day to keep, so it must be after from")
	}
	reply.Events, err = s.engine.DeleteDays(ctx, request.Log, from, to)
	return reply, s.recorded(ctx, err, "delete", "%d events from log %s, of the days from %q to %q", reply.Events, request.Log, request.From, request.To)
}

// KeepLog answers wire.KeepLog.
func (s *Service) KeepLog(ctx context.Context, request wire.KeepRequest) (*wire.LogsReply, error) {
	days, err := views.KeepDays(request.Keep)
	if err != nil {
		return nil, fault.Invalid.Errorf("%w", err)
	} else if err := s.recorded(ctx, s.engine.KeepLog(ctx, request.Log, days), "keep", "log %s for %s", request.Log, request.Keep); err != nil {
		return nil, err
	}
	return s.Logs(ctx, wire.Nothing{})
}

// DropLog answers wire.DropLog.
func (s *Service) DropLog(ctx context.Context, request wire.LogName) (*wire.LogsReply, error) {
	if err := s.refuseIfNeeded(ctx, "log", request.Log); err != nil {
		return nil, err
	} else if err := s.recorded(ctx, s.engine.DropLog(ctx, request.Log), "drop", "log %s", request.Log); err != nil {
		return nil, err
	}
	return s.Logs(ctx, wire.Nothing{})
}

// ApplyView answers wire.ApplyView.
func (s *Service) ApplyView(ctx context.Context, request wire.ApplyRequest) (*wire.View, error) {
	if err := checkLogName(request.Name); err != nil {
		return nil, err
	}
	view, err := s.engine.ApplyView(ctx, request)
	if request.DryRun {
		return view, err
	}
	return view, s.recorded(ctx, err, "apply", "view %s", request.Name)
}

// RefreshView answers wire.RefreshView.
func (s *Service) RefreshView(ctx context.Context, request wire.Named) (*wire.View, error) {
	view, err := s.engine.RefreshView(ctx, request.Name)
	return view, s.recorded(ctx, err, "refresh", "view %s", request.Name)
}

// DropView answers wire.DropView.
func (s *Service) DropView(ctx context.Context, request wire.Named) (*wire.ViewsReply, error) {
	if err := s.refuseIfNeeded(ctx, "view", request.Name); err != nil {
		return nil, err
	} else if err := s.recorded(ctx, s.engine.DropView(ctx, request.Name), "drop", "view %s", request.Name); err != nil {
		return nil, err
	}
	return s.Views(ctx, wire.Nothing{})
}

// LoadLookup answers wire.LoadLookup.
func (s *Service) LoadLookup(ctx context.Context, request wire.LookupRequest) (*wire.LookupsReply, error) {
	if err := checkLogName(request.Name); err != nil {
		return nil, err
	} else if request.ID == "" || request.Long != nil {
		return nil, fault.Invalid.Errorf("a lookup table has a row for each key; name the key's column with --id")
	}
	in, err := s.checkInput(ctx, request.Input)
	if err != nil {
		return nil, err
	}
	defer in.release()
	table, err := loader.Open(ctx, in.Input, in.env)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	if err := s.recorded(ctx, s.engine.LoadLookup(ctx, request.Name, table), "load", "lookup table %s from %s", request.Name, in.subject); err != nil {
		return nil, err
	}
	s.forgetUploads(request.Sources)
	return s.Lookups(ctx, wire.Nothing{})
}

// DropLookup answers wire.DropLookup.
func (s *Service) DropLookup(ctx context.Context, request wire.Named) (*wire.LookupsReply, error) {
	if err := s.recorded(ctx, s.engine.DropLookup(ctx, request.Name), "drop", "lookup table %s", request.Name); err != nil {
		return nil, err
	}
	return s.Lookups(ctx, wire.Nothing{})
}
