package clickhouse

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// writes are those that had begun at some moment, except those that were still open.
type writes struct {
	Before int64   `json:"before"`
	Except []int64 `json:"except,omitempty"`
}

// cut hides what some writes brought to some days of a log, until it has been deleted.
type cut struct {
	writes
	Log  int64   `json:"log"`
	Days []int64 `json:"days"`
	// Batches narrows it to the events of some batches.
	Batches []int64 `json:"batches,omitempty"`
	// Version is the first that has it.
	Version int64 `json:"version"`
}

func numbers(all []int64) string {
	texts := make([]string, len(all))
	for i, n := range all {
		texts[i] = strconv.FormatInt(n, 10)
	}
	return "[" + strings.Join(texts, ",") + "]"
}

func (w writes) sql() string {
	if len(w.Except) == 0 {
		return fmt.Sprint("write < ", w.Before)
	}
	return fmt.Sprintf("write < %d AND write NOT IN %s", w.Before, numbers(w.Except))
}

func (c cut) sql() string {
	sql := fmt.Sprintf("log = %d AND day IN %s AND %s", c.Log, numbers(c.Days), c.writes.sql())
	if c.Batches != nil {
		sql += " AND batch IN " + numbers(c.Batches)
	}
	return "(" + sql + ")"
}

func (a abandoned) sql() string { return fmt.Sprintf("(write >= %d AND write < %d)", a.From, a.Before) }

// ended are the writes that have been committed or abandoned.
func (ev *eventState) ended() writes {
	return writes{ev.Next, slices.Sorted(maps.Keys(ev.Open))}
}

// visible is the condition for the rows that count, in a table with some cuts.
func (ev *eventState) visible(cuts []cut) string {
	terms := []string{ev.ended().sql()}
	for _, a := range ev.Abandoned {
		terms = append(terms, a.sql())
	}
	for _, c := range cuts {
		terms = append(terms, c.sql())
	}
	return strings.Join(terms, " AND NOT ")
}

// abandon keeps a write from committing. Neighbours are joined, so that a run of failures costs queries one test.
func (ev *eventState) abandon(number int64) {
	w, open := ev.Open[number]
	if !open {
		return
	}
	delete(ev.Open, number)
	gone := abandoned{From: number, Before: w.Before}
	ev.Abandoned = append(slices.DeleteFunc(ev.Abandoned, func(a abandoned) bool {
		touches := a.Before == gone.From || a.From == gone.Before
		if touches {
			gone.From, gone.Before = min(gone.From, a.From), max(gone.Before, a.Before)
		}
		return touches
	}), gone)
}

// cutCells hides the cells that some writes made of some of a log's days, in all its views.
func (ev *eventState) cutCells(log *eventLog, of writes, days []int64) {
	for _, v := range ev.Views {
		if f := v.Feeds[log.Name]; f != nil && len(days) > 0 {
			v.Cuts = append(v.Cuts, cut{writes: of, Log: log.Number, Days: days})
			maps.DeleteFunc(f.Orphans, func(day int64, _ int) bool { return slices.Contains(days, day) })
		}
	}
}

// cutDays hides the events of the wanted days, and returns what those had.
func (ev *eventState) cutDays(log *eventLog, wanted func(day int64) bool) map[int64]logDay {
	taken := maps.Clone(log.Days)
	maps.DeleteFunc(taken, func(day int64, _ logDay) bool { return !wanted(day) })
	maps.DeleteFunc(log.Days, func(day int64, _ logDay) bool { return wanted(day) })
	if len(taken) > 0 {
		log.Cuts, ev.Tagless = append(log.Cuts, cut{writes: ev.ended(), Log: log.Number, Days: slices.Sorted(maps.Keys(taken))}), nil
	}
	return taken
}
