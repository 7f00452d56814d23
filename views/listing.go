package views

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"profiled/aggregate"
	"profiled/column"
	"profiled/events"
	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/bits"
	"profiled/scan"
	"profiled/wire"
)

// Listing is a checked request for a page of events.
type Listing struct {
	Log *expr.Log
	// Names are those of the Columns, and id that of the log's ID.
	Names         []string
	id            string
	Where         expr.Cond
	Columns       []expr.Scalar
	Order         []SortKey
	Limit, Offset int
}

// CheckListing prepares a listing. Events come by time, unless it has an order.
func CheckListing(log *expr.Log, request wire.Query, columns []string, now time.Time) (*Listing, error) {
	l, feed := &Listing{Limit: *cmp.Or(request.Limit, new(100)), Offset: request.Offset}, OfLog(log).Feeds[0]
	if request.Having != "" {
		return nil, errors.New("having needs group_by or metrics")
	} else if l.Limit < 0 || l.Offset < 0 || l.Limit > MostRows || l.Offset > 10*MostRows {
		return nil, fmt.Errorf("limit is from 0 to %d, and the offset among events at most %d", MostRows, 10*MostRows)
	}
	q := &Query{view: OfLog(log), Named: map[string][]column.Field{}}
	env := q.eventsEnv(feed, now, 0)
	side, err := q.addSide(feed, wire.Query{Where: request.Where}, env)
	if err != nil {
		return nil, err
	}
	l.Where = side.Where
	for _, text := range columns {
		s, _, err := scalarOf(text, env)
		if l.Columns = append(l.Columns, s); err != nil {
			return nil, fmt.Errorf("column %s: %w", text, err)
		}
	}
	for _, text := range request.OrderBy {
		text, descending := expr.SplitDirection(text)
		s, _, err := scalarOf(text, env)
		if err == nil && s.Type().List {
			err = errors.New("a list has no order")
		}
		if l.Order = append(l.Order, SortKey{s, descending}); err != nil {
			return nil, fmt.Errorf("order_by %s: %w", text, err)
		}
	}
	latestFirst := len(l.Order) > 0 && l.Order[0].Descending
	l.Order = append(l.Order, SortKey{log.Time, false}, SortKey{aggregate.Arrival, latestFirst})
	return l, nil
}

// candidates are events that may be on the page, in its order, with their sort keys.
type candidates struct {
	keys   []*column.Cells
	places []eventPlace
}

type eventPlace struct{ table, row uint32 }

// Run returns the page. Each block offers only as many events as could be on it or before it. It needs a guard.
func (l *Listing) Run(ctx context.Context, tables []scan.Table, zone *time.Location) (*Result, error) {
	type plan struct {
		where *scan.Query
		keys  []*scan.Values
	}
	plans, err := events.PlanAll(ctx, tables, func(i int) plan {
		p := plan{where: aggregate.MustPlan(ctx, tables[i], l.Where)}
		for _, key := range l.Order {
			p.keys = append(p.keys, scan.PlanValues(ctx, tables[i], key.Scalar))
		}
		return p
	})
	if err != nil {
		return nil, err
	}
	tasks := events.Tasks(tables)
	found, totals := make([]candidates, len(tasks)), make([]int, len(tasks))
	err = events.Each(ctx, len(tasks), zone, func(w *events.Worker, _, i int) {
		t := tasks[i]
		rows := w.Select(plans[t.Table].where, t.Block, tables[t.Table].Rows.Block(t.Block))
		if totals[i] = len(rows.List); totals[i] == 0 {
			return
		}
		for k, key := range l.Order {
			found[i].keys = append(found[i].keys, &column.Cells{Type: key.Type()})
			plans[t.Table].keys[k].Collect(w.Worker, rows, rows.Rows, found[i].keys[k])
		}
		for _, row := range rows.List {
			found[i].places = append(found[i].places, eventPlace{uint32(t.Table), uint32(t.Block*bits.BlockRows) + uint32(row)})
		}
		found[i] = l.first(found[i], 0, l.Offset+l.Limit)
		admit.MustCharge(ctx, len(found[i].places)*(48+24*len(l.Order)))
	})
	if err != nil {
		return nil, err
	}
	all, result := candidates{}, new(Result)
	for _, key := range l.Order {
		all.keys = append(all.keys, &column.Cells{Type: key.Type()})
	}
	for i, c := range found {
		for k, key := range c.keys {
			all.keys[k].Append(key, len(all.places))
		}
		all.places, result.Total = append(all.places, c.places...), result.Total+totals[i]
	}
	page := l.first(all, l.Offset, l.Limit).places
	admit.MustCharge(ctx, 24*len(page)*len(l.Columns))
	result.Rows, result.Columns = len(page), l.read(ctx, tables, page)
	return result, nil
}

func (l *Listing) first(c candidates, offset, limit int) (chosen candidates) {
	var ranks aggregate.Groups
	ranks.Reset(len(c.places))
	for k, key := range l.Order {
		ranks.Refine(c.keys[k], key.Descending)
	}
	rows := Page(&ranks, scan.AllRows(len(c.places)), offset, limit)
	for k, key := range c.keys {
		chosen.keys = append(chosen.keys, new(column.Cells))
		chosen.keys[k].Pick(key, rows)
	}
	for _, row := range rows {
		chosen.places = append(chosen.places, c.places[row])
	}
	return chosen
}

// read returns the columns of some events, which it visits in the order that they are stored.
func (l *Listing) read(ctx context.Context, tables []scan.Table, page []eventPlace) (columns []*column.Cells) {
	byPlace := func(a, b eventPlace) int { return cmp.Or(cmp.Compare(a.table, b.table), cmp.Compare(a.row, b.row)) }
	stored, rows := slices.SortedFunc(slices.Values(page), byPlace), make([]uint32, len(page))
	for i, place := range page {
		at, _ := slices.BinarySearchFunc(stored, place, byPlace)
		rows[i] = uint32(at)
	}
	w := scan.Borrow(0)
	defer w.Return()
	for _, s := range l.Columns {
		cells, plans := &column.Cells{Type: s.Type()}, make([]*scan.Values, len(tables))
		for from, to := 0, 0; from < len(stored); from = to {
			table, selection := stored[from].table, scan.Selection{Block: int(stored[from].row / bits.BlockRows), First: from}
			for ; to < len(stored) && stored[to].table == table && int(stored[to].row/bits.BlockRows) == selection.Block; to++ {
				selection.List = append(selection.List, uint16(stored[to].row))
			}
			selection.Rows = scan.Rows{Block: new(bits.Block), N: to - from}
			if selection.Rows.Add(selection.List...); plans[table] == nil {
				plans[table] = scan.PlanValues(ctx, tables[table], s)
			}
			plans[table].Collect(w, selection, selection.Rows, cells)
		}
		columns = append(columns, new(column.Cells))
		columns[len(columns)-1].Pick(cells, rows)
	}
	return columns
}
