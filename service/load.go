package service

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"profiled/column"
	"profiled/engine"
	"profiled/internal/fault"
	"profiled/loader"
	"profiled/wire"
)

// A load is refused with under defaultMinRows of its tags' last rows, or if under minMatched of its users are known
// (or of the population, if that is smaller). A broken upstream job looks like the one, a wrong ID column like the other.
const (
	defaultMinRows = 0.75
	minMatched     = 0.05
)

// Load answers wire.Load.
func (s *Service) Load(ctx context.Context, request wire.LoadRequest) (*wire.Job, error) {
	j, err := s.startLoad(ctx, request, engine.Feed{})
	if err != nil {
		return nil, err
	}
	return j.now(), nil
}

func (s *Service) startLoad(ctx context.Context, request wire.LoadRequest, feed engine.Feed) (*job, error) {
	load, err := s.planLoad(request)
	if err != nil {
		return nil, err
	}
	in, err := s.checkInput(ctx, request.Input)
	if err != nil {
		return nil, err
	}
	load.Feed = feed
	j, err := s.startJob(ctx, "load", in.subject, func(ctx context.Context, progress *loader.Progress, job *wire.Job) (err error) {
		defer in.release()
		in.env.Progress = progress
		if job.Report, err = s.runLoad(ctx, request, in, load); err == nil && !request.DryRun {
			s.forgetUploads(request.Sources)
			s.noteSizes(ctx, nil)
			err = s.record(ctx, "load", "%d tags for %d users from %s, into generation %s", len(job.Report.Tags), job.Report.Users, in.subject, job.Report.Generation)
		}
		return err
	})
	if err != nil {
		in.release()
	}
	return j, err
}

func (s *Service) planLoad(request wire.LoadRequest) (engine.Load, error) {
	load := engine.Load{
		Replace: request.Replace, Merge: request.Merge, Stage: request.Stage, DryRun: request.DryRun,
		AsOf: s.Now().Truncate(time.Microsecond), Verify: s.keepsAudiences,
	}
	switch share := request.MinRows; {
	case request.Replace && request.Merge:
		return load, fault.Invalid.Errorf("--replace and --merge exclude each other")
	case share != nil && (*share < 0 || *share > 1):
		return load, fault.Invalid.Errorf("--min-rows takes a share from 0 to 1")
	case request.AsOf != "":
		moment, ok := column.ParseMoment(request.AsOf)
		if !ok {
			return load, fault.Invalid.Errorf("--as-of takes a date or a time, like 2027-01-02 or '2027-01-02 03:00:00'")
		}
		given := time.UnixMicro(moment.Timestamp(s.clock()))
		if given.After(load.AsOf.Add(clockSkew)) {
			return load, fault.Invalid.Errorf("--as-of %s is in the future, and would hide the real-time updates until then", request.AsOf)
		}
		if load.Dated = true; given.Before(load.AsOf) {
			load.AsOf = given
		}
	}
	return load, nil
}

func commas(n int) string { return humanize.Comma(int64(n)) }

func guard(request wire.LoadRequest, figures *engine.Loaded) error {
	refuse := func(format string, args ...any) error {
		return fault.Conflict.Errorf("load refused: "+format+". Nothing changed; use --force to load it anyway", args...)
	}
	if request.Force {
		return nil
	}
	if figures.Rows == 0 {
		return refuse("the input is empty: it has 0 rows with an ID")
	}
	share := *cmp.Or(request.MinRows, new(defaultMinRows))
	for _, tag := range figures.Tags {
		if !request.Merge && float64(tag.InputRows+figures.Erased) < share*float64(tag.InputRowsBefore) {
			return refuse("it has %s rows for %s, under %.4g%% of the %s that the tag last came with (--merge changes only some users)",
				commas(tag.InputRows), tag.Name, 100*share, commas(tag.InputRowsBefore))
		}
	}
	if float64(figures.Matched) < minMatched*float64(min(figures.Users, figures.PopulationBefore)) {
		return refuse("only %s of its %s users are in the live population of %s, so the ID column may be the wrong one%s",
			commas(figures.Matched), commas(figures.Users), commas(figures.PopulationBefore), strings.TrimSuffix("; "+lookalikes(figures), "; "))
	}
	return nil
}

func lookalikes(figures *engine.Loaded) string {
	if figures.Lookalikes == 0 {
		return ""
	}
	return fmt.Sprintf("at least %s of the new IDs differ from known ones only by leading zeros or case, like %q and %q",
		commas(figures.Lookalikes), figures.Lookalike[0], figures.Lookalike[1])
}

func (s *Service) runLoad(ctx context.Context, request wire.LoadRequest, in *input, load engine.Load) (_ *wire.LoadReport, err error) {
	start := time.Now()
	if load.Table, err = loader.Open(ctx, in.Input, in.env); err != nil {
		return nil, err
	}
	defer load.Table.Close()
	if len(load.Table.Fields) == 0 && load.Table.Rows > 0 {
		return nil, fault.Invalid.Errorf("the input has no tags: there is no column but the ID")
	}
	warnings := []string{}
	load.Check = func(figures *engine.Loaded) error {
		refusal := guard(request, figures)
		if refusal != nil && request.DryRun {
			warnings, refusal = append(warnings, "without --dry-run: "+refusal.Error()), nil
		} else if figures.Lookalikes > 0 {
			warnings = append(warnings, lookalikes(figures)+"; they are different users")
		}
		return refusal
	}
	loaded, err := s.engine.Load(ctx, load)
	if err != nil {
		return nil, err
	}
	report := &wire.LoadReport{
		Generation: loaded.Generation, Staged: load.Stage, Files: load.Table.Files, IDColumn: load.Table.IDName(),
		Rows: loaded.Rows, Skipped: loaded.Skipped, Erased: loaded.Erased, Duplicates: loaded.Duplicates, Users: loaded.Users,
		NewUsers: loaded.Users - loaded.Matched, Total: loaded.Population, Dropped: loaded.Dropped, Bytes: loaded.Bytes,
		Timezone: s.engine.Zone().String(), Warnings: append(warnings, load.Table.Notes()...), DryRun: load.DryRun,
	}
	for _, tag := range loaded.Tags {
		described := wire.LoadedTag{Tag: s.describeTag(tag.Tag)}
		for i := range tag.Samples.Ends {
			described.Samples = append(described.Samples, tag.Samples.AppendJSON(nil, i, s.clock()))
		}
		if before := tag.Before; before != nil {
			if described.Before = new(s.describeTag(*before)); before.Type.String() != tag.Type.String() && before.Users > 0 {
				report.Warnings = append(report.Warnings, fmt.Sprintf("%s was %s and is now %s", tag.Name, before.Type, tag.Type))
			}
		}
		report.Tags = append(report.Tags, described)
	}
	report.Seconds = time.Since(start).Round(time.Millisecond).Seconds()
	return report, nil
}
