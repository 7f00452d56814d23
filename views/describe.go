package views

import (
	"cmp"
	"fmt"
	"iter"
	"strings"
	"time"

	"profiled/abswitch"
	"profiled/column"
	"profiled/expr"
	"profiled/wire"
)

// DayText prints the key of a date.
func DayText(day int64) string {
	return column.Type{Kind: column.Date}.Text(column.Value{Key: day}, nil)
}

// printable keeps a time within the years that JSON can have. The last day of 9999 in one zone is beyond them in another.
func printable(micros int64, zone *time.Location) time.Time {
	first, last := time.Date(0, 1, 1, 0, 0, 0, 0, zone), time.Date(9999, 12, 31, 23, 59, 59, 0, zone)
	return time.UnixMicro(min(max(micros, first.UnixMicro()), last.UnixMicro())).In(zone)
}

func describeColumns(fields []column.Field) []wire.Column {
	columns := []wire.Column{}
	for _, field := range fields {
		columns = append(columns, wire.Column{Name: field.Name, Type: field.Type.Kind.String(), List: field.Type.List})
	}
	return columns
}

// DescribeLog describes a log by the parts that have their events.
func DescribeLog(log *abswitch.Log, zone *time.Location, parts iter.Seq[abswitch.Part]) wire.Log {
	described, first, latest := wire.Log{Name: log.Name, ID: log.ID, Time: log.Time, Columns: describeColumns(log.Fields)}, int64(0), int64(0)
	for p := range parts {
		if described.Parts == 0 {
			first, latest = p.Day, p.Latest
		}
		described.Parts, described.Events, first, latest = described.Parts+1, described.Events+p.Rows, min(first, p.Day), max(latest, p.Latest)
	}
	if described.Parts > 0 {
		described.FirstDay, described.Latest = DayText(first), printable(latest, zone)
	}
	if log.Keep > 0 {
		described.Keep = fmt.Sprint(log.Keep, "d")
	}
	if log.ExpiredBefore != 0 {
		described.ExpiredBefore = DayText(log.ExpiredBefore)
	}
	return described
}

// DescribeLookups describes lookup tables.
func DescribeLookups(lookups []abswitch.Lookup) []wire.Lookup {
	all := []wire.Lookup{}
	for _, l := range lookups {
		all = append(all, wire.Lookup{Name: l.Name, Key: l.Key, Columns: describeColumns(l.Fields), Rows: l.Rows})
	}
	return all
}

// Describe describes all of a view but the number of its cells.
func (v *Live) Describe(zone *time.Location) wire.View {
	described := wire.View{Name: v.Stored.Name, Definition: v.Stored.Definition, Applied: v.Stored.Applied.In(zone), Logs: v.logs,
		Dimensions: []wire.Column{}, Metrics: []wire.Metric{}, Grains: []string{}}
	if v.Problem != nil {
		described.Problem = v.Problem.Error()
	} else {
		describeView(v.View, &described)
	}
	return described
}

func describeView(view *View, described *wire.View) {
	described.Bucket, described.Keep = cmp.Or(view.Bucket, "day"), view.Keep
	var dimensions, metrics []column.Field
	for _, d := range view.Dimensions {
		dimensions = append(dimensions, column.Field{Name: d.Name, Type: d.Field.Type()})
	}
	for _, m := range view.Metrics {
		metrics = append(metrics, column.Field{Name: m.Name, Type: m.T})
	}
	described.Dimensions = describeColumns(dimensions)
	for _, metric := range describeColumns(append(metrics, view.DerivedFields...)) {
		described.Metrics = append(described.Metrics, wire.Metric{Column: metric, Users: view.SelectsUsers(metric.Name)})
	}
	for grain := view.Grain; grain <= expr.Year; grain++ {
		described.Grains = append(described.Grains, strings.ToLower(grain.String()))
	}
}
