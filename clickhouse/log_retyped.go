package clickhouse

import (
	"fmt"

	"profiled/column"
	"profiled/internal/fault"
)

// mostRestored is how many distinct values one statement can bring with it.
const mostRestored = 200_000

// restored gives a tag that has changed its kind the type that a view still needs; a value that does not fit is missing.
// ClickHouse reads text by other rules than ours, so the values that some rows of the wide table have are converted here.
func (s *eventSource) restored(value string, tag column.Field, to column.Type, rows string) (string, error) {
	var had, converted []column.Value
	convert := tag.Type.Converter(to, column.NewClock(s.r.zone))
	query := "SELECT DISTINCT v FROM " + s.r.eachShard(fmt.Sprintf("SELECT %s AS v FROM %s", s.r.tags.tags[tag.Name].File, rows)) + " WHERE v IS NOT NULL"
	err := s.r.query(s.r.life, statement{sql: query}, []column.Type{tag.Type}, func(b block) error {
		for row := range b.rows {
			from := valueAt(&b.columns[0], row)
			if v, fits := convert(from); fits {
				had, converted = append(had, from), append(converted, v)
			}
		}
		if len(had) > mostRestored {
			return fault.Unsupported.Errorf("a view needs %s as %s, and the ClickHouse engine converts at most %d values at once; load the tag with that type",
				tag.Name, to, mostRestored)
		}
		return nil
	})
	if len(had) == 0 {
		return missing(to), err
	}
	place := fmt.Sprintf("transform(%s, %s, range(toUInt32(1), toUInt32(%d)), toUInt32(0))", value, s.Values(tag.Type, had), len(had)+1)
	return fmt.Sprintf("arrayElementOrNull(%s, ifNull(%s, 0))", s.Values(to, converted), place), err
}
