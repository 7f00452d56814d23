package intake

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"profiled/column"
	"profiled/engine"
	"profiled/events"
	"profiled/internal/bits"
	"profiled/internal/fault"
	"profiled/views"
)

// Sort tells new batches from repeated and changed ones, by the log's receipts: those saved, and any more recent.
func (in *Intake) Sort(saved events.Receipts, recent []events.Receipt) error {
	earlier, seen := in.Fresh, map[int64]bool{}
	in.Fresh, in.Outgoing, in.Report.Batches, in.Report.Repeated = map[int64]*events.Receipt{}, nil, []string{}, 0
	for _, batch := range in.Batches {
		key := events.KeyOf(batch.Key)
		if seen[key] {
			continue
		}
		seen[key] = true
		old, known := saved[key]
		if at := slices.IndexFunc(recent, func(r events.Receipt) bool { return r.Key == key }); at >= 0 {
			old, known = recent[at], true
		}
		switch {
		case known && old.Digest == batch.Digest:
			in.Report.Repeated++
			continue
		case known && !in.Replace:
			return fault.Conflict.Errorf("%s has the batch %q with other content; swap it with --replace, or give this one a key of its own. Nothing changed", in.Outline.Name, batch.Key)
		case known:
			in.Outgoing = append(in.Outgoing, old)
		}
		in.Fresh[key] = cmp.Or(earlier[key], in.receipt(batch))
		if batch.Key != "" {
			in.Report.Batches = append(in.Report.Batches, batch.Key)
		}
	}
	for _, dir := range in.Directories {
		for key, old := range saved {
			if seen[key] || !strings.HasPrefix(old.Location, strings.TrimSuffix(dir, "/")+"/") {
				continue
			} else if !in.Replace {
				return fault.Conflict.Errorf("%s was ingested and is gone, so the files there now may have the same events under new names; "+
					"--replace removes the events of files that are gone. Nothing changed", old.Location)
			}
			in.Outgoing, seen[key] = append(in.Outgoing, old), true
		}
	}
	in.Report.Replaced = len(in.Outgoing)
	return nil
}

func (in *Intake) receipt(batch engine.Batch) *events.Receipt {
	receipt := &events.Receipt{Key: events.KeyOf(batch.Key), Digest: batch.Digest, FirstDay: math.MaxInt32, LastDay: math.MinInt32}
	if batch.Located {
		receipt.Location = batch.Key
	} else if in.Live {
		receipt.Live = in.Now().Unix()
	}
	return receipt
}

// Count adds events to the report and to their batches' days. Some have a user, and some more were dropped as erased.
func (in *Intake) Count(frame *events.Frame, erased, withUsers int) {
	times, batches, clock := frame.Cells(in.Outline.Time).Keys, frame.Cells(events.Batch.Name).Keys, column.NewClock(in.Zone)
	in.Lock()
	defer in.Unlock()
	for from, to := 0, 0; from < len(times); from = to {
		for to < len(times) && batches[to] == batches[from] {
			to++
		}
		first, last := bits.MinMax(times[from:to])
		receipt := in.Fresh[batches[from]]
		receipt.FirstDay, receipt.LastDay = min(receipt.FirstDay, clock.Date(first)), max(receipt.LastDay, clock.Date(last))
	}
	in.Report.Events, in.Report.Erased = in.Report.Events+frame.Rows, in.Report.Erased+erased
	in.Report.Anonymous += frame.Rows - withUsers
}

// UnknownBatch refuses to delete a batch that a log does not remember.
func UnknownBatch(log, key string) error {
	return fault.NotFound.Errorf("%s has no batch with the key %q", log, key)
}

// ExpiredBatch refuses to delete or replace a batch of which views still have an expired day.
func ExpiredBatch(day int64) error {
	return fault.Conflict.Errorf("the batch's events of %s have expired, so views cannot tell them from others; delete whole days instead", views.DayText(day))
}
