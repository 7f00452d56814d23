package clickhouse

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/tagload"
	"profiled/tagstore"
)

// load is one load in progress. It numbers the input's own users, spools each tag in their order, and sends the rows to
// a new table. That is the next generation's, unless other tags must be joined to it.
type load struct {
	*tagload.Plan
	*draft
	users *numbering
	// placed are the users that have a row for some tag.
	placed  *roaring.Bitmap
	spooled []spooledTag
	// merging has, in a merge, how each tag gets the values that the input does not replace.
	merging []mergedTag
}

// Load implements engine.Engine.
func (e *Engine) Load(ctx context.Context, request engine.Load) (*engine.Loaded, error) {
	d, err := e.begin(ctx, loading)
	if err != nil {
		return nil, err
	}
	defer d.end()
	if feed := request.Feed; feed.Name != "" && feed.Folder <= d.base.Fed[feed.Name] {
		return nil, fault.Conflict.Errorf("another server has loaded the folder %s of source %s", feed.Folder, feed.Name)
	}
	l := &load{draft: d}
	defer l.unspool()
	base := tagload.Base(&d.base.Manifest, request.Stage)
	l.Plan, err = tagload.Start(request, base, tagload.Schema(base), func(name string) engine.Tag {
		tag, _ := base.Tag(name)
		return tagload.Describe(tag)
	})
	if err != nil {
		return nil, err
	}
	if err := l.run(ctx); err != nil {
		return nil, err
	}
	return &l.Result, nil
}

func (l *load) run(ctx context.Context) error {
	if err := l.readUsers(ctx); err != nil {
		return err
	}
	if err := l.judge(ctx); err != nil {
		return err
	}
	if err := l.spool(ctx); err != nil {
		return err
	}
	var w *wide
	var err error
	if !l.DryRun || l.Merge { // how many have a merged tag shows only once it is merged
		if w, err = l.send(ctx); err == nil && l.Merge {
			w, err = l.merge(ctx, w)
		}
	}
	for i, tag := range l.Tags {
		l.Result.Tags[i].Tag = tagload.Describe(tag)
	}
	if err != nil || l.DryRun {
		return err
	}
	return l.finish(ctx, w)
}

func (l *load) readUsers(ctx context.Context) error {
	erased, err := l.erased(ctx)
	if err != nil {
		return err
	}
	ids := new(column.Cells)
	if err := l.Table.NewReader().ReadIDs(ctx, ids); err != nil {
		return err
	}
	if l.users, err = numberIDs(ctx, ids, l.Table.Rows, erased); err == nil {
		l.placed = l.Place(ids, l.users.Assignment)
	}
	return err
}

// judge compares the input's users with the population, and has the figures checked.
func (l *load) judge(ctx context.Context) error {
	live, err := l.view(l.base, "")
	if err == nil && live.size > 0 {
		l.Result.PopulationBefore = live.size
		err = l.match(ctx, live)
	}
	if fault.KindOf(err) == fault.Internal && l.Replace && ctx.Err() == nil { // it can mend a generation whose table is lost
		l.Result.PopulationBefore, err = 0, nil
	}
	if err != nil {
		return err
	}
	return l.Check(&l.Result)
}

func (l *load) match(ctx context.Context, live *snapshot) error {
	table, err := l.upload(ctx, "input", l.users.only(l.placed))
	if err != nil {
		return err
	}
	everyone := live.scope(ctx, new(chsql.Params), expr.Const(true))
	matched, err := everyone.selecting("count()", expr.Const(true), "AND "+l.inSet(table))
	if err != nil {
		return err
	}
	if l.Result.Matched, err = l.number(ctx, matched); err != nil || l.Result.Matched == l.Result.Users || live.integers && l.users.ids.Type.Kind == column.Int {
		return err
	}
	return l.findLookalikes(ctx, live, table)
}

// findLookalikes compares the first new IDs of a table with the known ones, which may be on any shard.
func (l *load) findLookalikes(ctx context.Context, live *snapshot, table string) error {
	fresh, err := l.rows(ctx, statement{sql: fmt.Sprintf("SELECT id FROM %s WHERE NOT %s ORDER BY place LIMIT %d",
		l.table(table), live.inPopulation(ctx, table), tagstore.LookalikeSample)}, text)
	if err != nil {
		return err
	}
	added := map[string]string{}
	for _, row := range fresh {
		added[tagstore.FoldID(row[0].Label)] = row[0].Label
	}
	sc := live.scope(ctx, new(chsql.Params), expr.Const(true))
	query, err := sc.selecting("id", expr.Const(true), "AND lowerUTF8(trimLeft(id, '0')) IN "+sc.Texts(slices.Collect(maps.Keys(added))))
	if err != nil {
		return err
	}
	known, err := l.rows(ctx, query, text)
	matched, example := map[string]bool{}, &l.Result.Lookalike
	for _, row := range known {
		if id := added[tagstore.FoldID(row[0].Label)]; id != "" {
			if matched[id] = true; example[0] == "" || id < example[0] {
				*example = [2]string{id, row[0].Label}
			}
		}
	}
	l.Result.Lookalikes = len(matched)
	return err
}

// finish makes the load's tags, which are in a table, part of a generation.
func (l *load) finish(ctx context.Context, w *wide) error {
	err := l.change(ctx, []*wide{w}, func(s *state) (string, error) {
		before := tagload.Base(&s.Manifest, false)
		if err := l.Apply(&s.Manifest, l.Now().In(l.zone)); err != nil || l.Stage { // a later load may yet bring what an audience needs
			return l.Result.Generation, err
		}
		return "", l.Verify(tagload.Schema(before), tagload.Schema(tagload.Base(&s.Manifest, false)))
	})
	if err != nil {
		return err
	}
	// The load is done, whether or not these figures can be had.
	if s, err := l.Snapshot(l.Result.Generation); err == nil {
		defer s.Release()
		p := new(chsql.Params)
		bytes, _ := l.number(ctx, statement{"SELECT sum(bytes_on_disk) FROM " + l.eachShard(fmt.Sprintf(
			"SELECT bytes_on_disk FROM system.parts WHERE active AND database = %s AND table = %s", p.Text(l.database), p.Text(w.Name+localSuffix))), p})
		l.Result.Population, l.Result.Bytes = s.Population(), int64(bytes)
	}
	return nil
}
