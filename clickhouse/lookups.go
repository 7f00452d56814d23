package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/intake"
	"profiled/loader"
	"profiled/views"
)

func lookupColumn(i int) string { return fmt.Sprint("l", i) }

// LoadLookup implements engine.Engine. Every shard gets the whole table, since any may have an event with any key.
func (e *Engine) LoadLookup(ctx context.Context, name string, table *loader.Table) error {
	lookup, frame, err := intake.ReadLookup(ctx, name, table)
	if err != nil {
		return err
	}
	keys := frame.Columns[intake.LookupKeys]
	if err := keys.Convert(text, nil); err != nil {
		return err
	}
	keys.SpellRows()
	frame = frame.Pick(keys.Rows)
	fields, columns := []column.Field{{Name: "slot", Type: integer}, {Name: "key", Type: text}}, "slot UInt32, key String"
	vectors := []column.Vector{{}, vectorOf(frame.Columns[intake.LookupKeys], frame.Rows)}
	for i, f := range lookup.Fields {
		fields, columns = append(fields, column.Field{Name: lookupColumn(i), Type: f.Type}), columns+", "+lookupColumn(i)+" "+chsql.Type(f.Type)
		vectors = append(vectors, vectorOf(frame.Columns[f.Name], frame.Rows))
	}
	all, err := e.slots(ctx)
	if err != nil {
		return err
	}
	return e.changeEvents(ctx, func(d *draft) error {
		lookup.File = d.newName("lookup")
		if err := d.createPair(ctx, lookup.File, columns, "MergeTree ORDER BY key", "slot"); err != nil {
			return err
		}
		err := d.insert(ctx, d.table(lookup.File), fields, func(send func(block) error) (err error) {
			for i := 0; i < len(all.first) && err == nil; i++ {
				vectors[0] = column.Vector{Type: integer, Keys: slices.Repeat(all.first[i:i+1], frame.Rows)}
				err = send(block{frame.Rows, vectors})
			}
			return err
		})
		if err = cmp.Or(err, d.settle(ctx, lookup.File)); err != nil {
			return err
		}
		r, err := d.newestEvents(ctx)
		if err != nil {
			return err
		}
		return d.commitEvents(ctx, func(_ pgx.Tx, ev *eventState) error {
			ev.Lookups = views.WithLookup(ev.Lookups, lookup)
			return r.keepsViewsWorking(ev)
		})
	}, ingesting)
}

// DropLookup implements engine.Engine.
func (e *Engine) DropLookup(ctx context.Context, name string) error {
	return e.editEvents(ctx, func(_ pgx.Tx, ev *eventState) (err error) {
		ev.Lookups, err = views.WithoutLookup(ev.Lookups, name)
		return err
	})
}

// keepsViewsWorking refuses a state in which a view would fail that works now.
func (r *eventReader) keepsViewsWorking(next *eventState) error {
	after := &eventReader{r.Engine, next, r.tags}
	for _, v := range next.Views {
		if live := after.compile(v); live.Problem != nil && r.compile(v).Problem == nil {
			return live.Broken()
		}
	}
	return nil
}
