package clickhouse

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/engine"
	"profiled/expr"
)

// A column is described by the latest days that have spreadSample events, and by at most spreadRows of each shard's.
const (
	spreadSample = 1000
	spreadRows   = 200_000
)

// sample is some values v on a shard. If events is not 0, they stand for so many.
type sample struct {
	sql    string
	t      column.Type
	events int
}

// LogSpread implements engine.Snapshot. A field's values may also be in a view's stamps or, once the events have expired,
// in its cells. It goes by wherever they are most varied.
func (s *snapshot) LogSpread(name, of string) (engine.Spread, error) {
	r := s.events()
	log, err := r.log(name)
	if err != nil {
		return engine.Spread{}, err
	}
	return remember(&s.known, [3]string{"spread", log.Name, of}, func() (most engine.Spread, _ error) {
		params := new(chsql.Params)
		samples, err := r.eventSamples(params, log, of)
		for _, sample := range append(samples, r.cellSamples(log, of)...) {
			if err != nil {
				break
			}
			var spread engine.Spread
			if spread, err = r.spreadOf(params, sample); spread.Distinct > most.Distinct {
				most = spread
			}
		}
		return most, err
	})
}

func (r *eventReader) spreadOf(params *chsql.Params, of sample) (engine.Spread, error) {
	values := "v"
	if of.t.List {
		values = "arrayJoin(v)"
	}
	row, err := r.row(r.life, statement{fmt.Sprintf("SELECT count(), uniqExact(x), arraySort(groupUniqArray(x))[intDiv(uniqExact(x), 2) + 1] FROM %s",
		r.eachShard(fmt.Sprintf("SELECT assumeNotNull(%s) AS x FROM (%s) WHERE v IS NOT NULL LIMIT %d", values, of.sql, spreadRows))), params}, integer, integer, of.t.Element())
	if err != nil {
		return engine.Spread{}, cause(params, err)
	}
	return engine.Spread{Users: cmp.Or(of.events, int(row[0].Key)), Distinct: int(row[1].Key), Median: row[2]}, nil
}

// latestDays is the condition for enough of the latest days, and the number of their events.
func latestDays(rows map[int64]int) (cond string, events int) {
	var days []int64
	for _, day := range slices.Backward(slices.Sorted(maps.Keys(rows))) {
		if events < spreadSample {
			days, events = append(days, day), events+rows[day]
		}
	}
	return "day IN " + numbers(days), events
}

func (r *eventReader) eventSamples(params *chsql.Params, log *eventLog, of string) (samples []sample, err error) {
	rows := map[int64]int{}
	for number, day := range log.Days {
		rows[number] = day.Rows
	}
	days, _ := latestDays(rows)
	for _, v := range r.Views {
		if f := v.Feeds[log.Name]; f != nil {
			if at := slices.IndexFunc(f.Stamps, func(stamp column.Field) bool { return stamp.Name == of }); at >= 0 {
				sql := fmt.Sprintf("SELECT %s AS v FROM %s WHERE %s AND %s", f.stampColumns()[at], r.local(f.StampTable), r.visible(v.Cuts), days)
				samples = append(samples, sample{sql: sql, t: f.Stamps[at].Type})
			}
		}
	}
	field := &expr.Field{Of: expr.SchemaOf(log.Fields)[column.Fold(of)]}
	if value, ok := r.scope().LookupNamed(log.Name, of); ok {
		_, found, _ := r.scope().LookupColumn(value.Table, value.Column)
		field = &expr.Field{Of: column.Field{Name: of, Type: found.Type}, Derived: value}
	} else if field.Of.Name == "" {
		return samples, nil
	}
	s := r.source(params, log, r.visible(log.Cuts), days)
	sql, err := s.Scalar(field)
	if sql := "SELECT " + sql + " AS v " + s.from(); len(log.Days) > 0 {
		samples = append(samples, sample{sql: sql, t: field.Type()})
	}
	return samples, err
}

// cellSamples are the texts that views have worked out from a field of expired events.
func (r *eventReader) cellSamples(log *eventLog, of string) (samples []sample) {
	for _, v := range r.Views {
		f := v.Feeds[log.Name]
		if f == nil || len(f.Orphans) == 0 {
			continue
		}
		days, events := latestDays(f.Orphans)
		for i, c := range v.Columns {
			value, found := cellName(i), sample{t: c.Types[len(c.Types)-1]}
			switch c.Reduction {
			case dimension:
				found.events = events
			case earliest, latest:
				value += ".4"
			case least, greatest:
			default:
				continue
			}
			if found.t.Kind == column.String && strings.Contains(column.Fold(c.Meanings[log.Name]), column.Fold(of)) {
				found.sql = fmt.Sprintf("SELECT %s AS v FROM %s WHERE %s AND log = %d AND %s", value, r.local(v.Table), r.visible(v.Cuts), log.Number, days)
				samples = append(samples, found)
			}
		}
	}
	return samples
}
