package service

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/loader"
	"profiled/loader/source"
	"profiled/wire"
)

// Feed is a named source: a place where a job leaves a dated folder each day.
type Feed struct {
	Location string `json:"location"`
	// MaxAge is how old its tags may be before queries on them warn, and Every how often the place is looked at.
	MaxAge wire.Duration `json:"max_age"`
	Every  wire.Duration `json:"every"`
	wire.LoadRequest
}

// ReadFeeds reads a configuration file. Its keys are those of the REST API, which is why it passes through JSON.
func ReadFeeds(path string) (map[string]Feed, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var plain any
	var config struct{ Sources map[string]Feed }
	var document yaml.Node
	if err = yaml.Unmarshal(content, &document); err == nil {
		keepText(&document)
		err = document.Decode(&plain)
	}
	if err == nil {
		content, err = json.Marshal(plain)
	}
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(content))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&config)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for name, feed := range config.Sources {
		if feed.Location == "" || source.IsDatabase(feed.Location) || feed.Sources != nil || feed.AsOf != "" || feed.DryRun || feed.Replace {
			return nil, fmt.Errorf("%s: source %s needs a location with dated folders, and cannot have sources, as_of, dry_run or replace", path, name)
		}
		if !source.IsURL(feed.Location) && !filepath.IsAbs(feed.Location) {
			feed.Location = filepath.Join(filepath.Dir(path), feed.Location)
		}
		feed.Sources = []string{feed.Location}
		if err := loader.Check(feed.Input, loader.Env{Access: source.Access{Anywhere: true}}); err != nil {
			return nil, fmt.Errorf("%s: source %s: %w", path, name, err)
		}
		config.Sources[name] = feed
	}
	return config.Sources, nil
}

// keepText makes text of all keys and list items, so that null: [-1, NULL] means what it says.
func keepText(node *yaml.Node) {
	for i, inner := range node.Content {
		if inner.Kind == yaml.ScalarNode && inner.Value != "<<" && (node.Kind == yaml.SequenceNode || node.Kind == yaml.MappingNode && i%2 == 0) {
			inner.Tag = "!!str"
		}
		keepText(inner)
	}
}

// A folder that fails is tried again when its _SUCCESS is written anew, or after retryAfter.
const (
	defaultEvery = 5 * time.Second
	retryAfter   = 30 * time.Minute
)

// Watch loads each feed's new folders, until Close.
func (s *Service) Watch(feeds map[string]Feed) {
	for name, feed := range feeds {
		s.background.running.Go(func() {
			ctx := WithCaller(s.background.ctx, Caller{Name: "source " + name, Role: wire.Admin, Local: true})
			failed, lastProblem := map[source.Folder]time.Time{}, ""
			for ctx.Err() == nil {
				problem := ""
				if err := s.poll(ctx, name, feed, failed); err != nil && ctx.Err() == nil {
					if problem = err.Error(); problem != lastProblem {
						slog.Error("a source cannot be loaded", "source", name, "error", err)
					}
				}
				lastProblem = problem
				select {
				case <-ctx.Done():
				case <-time.After(cmp.Or(time.Duration(feed.Every), defaultEvery)):
				}
			}
		})
	}
}

// poll loads, in order, the folders after the last that was loaded. The engine commits that date with the data, so no
// crash loads one twice. A new source starts at its newest folder, unless its folders merge.
func (s *Service) poll(ctx context.Context, name string, feed Feed, failed map[source.Folder]time.Time) error {
	place, err := source.Locate(ctx, feed.Location, source.Access{Anywhere: true})
	if err != nil {
		return err
	}
	defer place.Close() //nolint:errcheck // it is only read
	last := s.engine.Fed(name)
	folders, err := place.Finished(last)
	today := s.Now().In(s.engine.Zone()).Format(time.DateOnly)
	folders = slices.DeleteFunc(folders, func(f source.Folder) bool { return f.Date > today })
	if last == "" && !feed.Merge && len(folders) > 1 {
		folders = folders[len(folders)-1:]
	}
	if s.peers != nil && len(folders) > 0 { // every server looks, and one loads
		release, err := s.peers.Claim(ctx, "source "+name)
		if release == nil {
			return err
		}
		defer release()
		if s.engine.Fed(name) != last {
			return nil
		}
	}
	for _, folder := range folders {
		folder.Finished = folder.Finished.UTC()
		if time.Since(failed[folder]) > retryAfter {
			request := feed.LoadRequest
			request.Sources, request.AsOf = []string{folder.Location}, folder.Date
			j, err := s.startLoad(ctx, request, engine.Feed{Name: name, Folder: folder.Date, MaxAge: time.Duration(feed.MaxAge)})
			if err != nil {
				return err
			}
			if <-j.ended; j.last.State == wire.Done {
				slog.Info("loaded", "source", name, "folder", folder.Date, "generation", j.last.Report.Generation)
				continue
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			failed[folder] = time.Now()
			slog.Error("a folder failed to load; its job says why", "source", name, "folder", folder.Date, "job", j.last.ID)
		}
		if feed.Merge {
			break // later changes must wait for these
		}
	}
	return err
}

func stale(tag engine.Tag, now time.Time) bool {
	return tag.MaxAge > 0 && now.Sub(tag.AsOf) > tag.MaxAge
}

// warnOfAge warns of the fields that are older than their source allows.
func (s *Service) warnOfAge(snapshot engine.Snapshot, fields []column.Field) (warnings []string) {
	for _, field := range fields {
		if tag := snapshot.Tag(field.Name); stale(tag, s.Now()) && len(warnings) < mostWarnings {
			warnings = append(warnings, fmt.Sprintf("%s is stale: its data is as of %s, and source %s has a max_age of %s",
				expr.QuoteName(tag.Name), tag.AsOf.In(s.engine.Zone()).Format("2006-01-02 15:04"), tag.Source, wire.Duration(tag.MaxAge)))
		}
	}
	return warnings
}
