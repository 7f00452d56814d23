package embedded

import (
	"slices"
	"strings"

	"profiled/abswitch"
	"profiled/column"
	"profiled/engine"
	"profiled/events"
	"profiled/internal/parallel"
	"profiled/views"
)

// spreadSample is how many events are enough to describe a column.
const spreadSample = 1000

// LogSpread implements engine.Snapshot.
func (s *snapshot) LogSpread(name, of string) (spread engine.Spread, err error) {
	log, err := s.log(name)
	if err != nil {
		return spread, err
	}
	err = parallel.Guard(func() error {
		if spread, err = s.spreadOf(log, of); err != nil || spread.Users > 0 {
			return err
		}
		// A lookup that no view has stamped has no more values than its keys have, or its table.
		value, ok := s.scope().LookupNamed(name, of)
		if !ok {
			return nil
		} else if spread, err = s.spreadOf(log, value.Key); err != nil {
			return err
		}
		lookup, field, _ := s.scope().LookupColumn(value.Table, value.Column)
		file, err := abswitch.Read(s.pin, lookup.File, events.OpenFile)
		if err != nil {
			return err
		}
		if c := file.Column(field.Name); c.Rows > 0 {
			spread.Distinct, spread.Median = min(spread.Distinct, c.Distinct()), middleValue(c)
		}
		return nil
	})
	return spread, err
}

// middleValue stands in for a median, which needs bins that not every column has.
func middleValue(c *column.Column) column.Value {
	low, high := c.Range()
	return c.Value(low/2 + high/2 + low&high&1)
}

// spreadOf describes a column by the latest large part, or by the small ones after it together.
func (s *snapshot) spreadOf(log *eventLog, name string) (spread engine.Spread, err error) {
	seen := map[column.Value]bool{}
	for i := len(log.parts) - 1; i >= 0 && spread.Users < spreadSample; i-- {
		c, rows, err := s.mostVaried(log.parts[i], name)
		if err != nil {
			return spread, err
		} else if c == nil {
			continue
		} else if spread.Median = middleValue(c); rows >= spreadSample && (c.Type.Labelled() || len(c.Bins) > 0) {
			spread.Distinct, spread.Users = c.Distinct(), rows
			break
		}
		cells := events.ReadAll(c)
		if len(cells.Keys) > 50*spreadSample {
			cells.Keys, rows = cells.Keys[:50*spreadSample], 50*spreadSample
		}
		for k := range cells.Keys {
			seen[cells.Value(k)] = true
		}
		spread.Distinct, spread.Users = len(seen), spread.Users+rows
	}
	return spread, nil
}

// mostVaried finds where a part has a column's values, and how many rows they stand for: among its events or its stamps or,
// once those have expired, in the cells' text that is worked out from it.
func (s *snapshot) mostVaried(p *part, name string) (found *column.Column, rows int, err error) {
	files := []string{p.File}
	for _, cells := range p.Views {
		if files = append(files, cells.Stamps); p.File == "" {
			files = append(files, cells.File)
		}
	}
	for _, stored := range slices.DeleteFunc(files, func(stored string) bool { return stored == "" }) {
		file, err := s.file(p, stored)
		if err != nil {
			return nil, 0, err
		}
		for _, own := range file.Columns {
			derived := p.File == "" && strings.Contains(column.Fold(own), column.Fold(name))
			if own != name && !strings.HasSuffix(own, "\x00"+name) && !derived {
				continue
			}
			c := file.Column(own)
			if c.Rows == 0 || derived && c.Type.Kind != column.String || found != nil && c.Distinct() <= found.Distinct() {
				continue
			} else if found, rows = c, c.Rows; derived && views.Indexed(own) {
				rows = p.Rows // a dimension has each event's value
			}
		}
	}
	return found, rows, nil
}
