package clickhouse

import (
	"profiled/column"
	"profiled/views"
)

func (e *Engine) today() int64 { return column.NewClock(e.zone).Date(e.Now().UnixMicro()) }

// expire hides the events and cells of the days that are no longer kept. It needs the ingesting turn.
func (ev *eventState) expire(today int64) {
	for _, v := range ev.Views {
		ev.expireCells(v, v.keptFrom(today))
	}
	for _, log := range ev.Logs {
		from := today - int64(log.Keep)
		for number, day := range ev.cutDays(log, func(day int64) bool { return log.Keep > 0 && day < from }) {
			log.ExpiredBefore = max(log.ExpiredBefore, from)
			for _, v := range ev.Views {
				if f := v.Feeds[log.Name]; f != nil && v.keeps(number) {
					f.Orphans[number] += day.Rows
				}
			}
		}
	}
}

// keptFrom is the first day that a view keeps, or 0 if it keeps all.
func (v *view) keptFrom(today int64) int64 {
	if definition, err := views.Parse(v.Definition); err == nil {
		if days, _ := views.KeepDays(definition.Keep); days > 0 {
			return today - int64(days)
		}
	}
	return 0
}

func (ev *eventState) expireCells(v *view, from int64) {
	if from <= v.ExpiredBefore {
		return
	}
	for name, f := range v.Feeds {
		log, _ := ev.log(name)
		c := cut{writes: ev.ended(), Log: log.Number}
		for _, day := range ev.days(name, v.Name) {
			if day.Cells && day.Day < from {
				c.Days = append(c.Days, day.Day)
				delete(f.Orphans, day.Day)
			}
		}
		if c.Days != nil {
			v.Cuts = append(v.Cuts, c)
		}
	}
	v.ExpiredBefore = from
}
