package model

import "time"

var (
	clockUnits = map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour}
	dayUnits   = map[string]int{"day": 1, "week": 7}
	monthUnits = map[string]int{"month": 1, "quarter": 3, "year": 12}
)

func (d Day) civil() time.Time { return time.Unix(int64(d)*86_400, 0).UTC() }

// dayOf is the date of a Day, or of a time in its own zone.
func dayOf(v Value) Day {
	if t, ok := v.(time.Time); ok {
		year, month, day := t.Date()
		return Day(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / 86_400)
	}
	return v.(Day)
}

func wallOf(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// momentAt is the first moment at which the zone's clocks show a time. One that they skip moves forward by the gap.
func momentAt(wall time.Time, zone *time.Location) time.Time {
	var tried []time.Time
	for _, days := range []int{-1, 1} {
		_, offset := wall.AddDate(0, 0, days).In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if wallOf(t).Equal(wall) {
			return t
		}
		tried = append(tried, t)
	}
	return tried[0]
}

func momentOf(v Value, zone *time.Location) time.Time {
	if d, ok := v.(Day); ok {
		return momentAt(d.civil(), zone)
	}
	return v.(time.Time)
}

func shift(v Value, n int, unit string, zone *time.Location) Value {
	if step, ok := clockUnits[unit]; ok {
		return momentOf(v, zone).Add(time.Duration(n) * step)
	}
	from := dayOf(v)
	to := from + Day(n*dayUnits[unit])
	if months, ok := monthUnits[unit]; ok {
		day := from.civil().Day()
		first := from.civil().AddDate(0, n*months, 1-day)
		first = first.AddDate(0, 0, 1-first.Day())
		to = min(dayOf(first)+Day(day-1), dayOf(first.AddDate(0, 1, -1)))
	}
	if t, ok := v.(time.Time); ok {
		return momentAt(wallOf(t).AddDate(0, 0, int(to-from)), zone)
	}
	return to
}

func truncate(v Value, unit string, zone *time.Location) Value {
	if step, ok := clockUnits[unit]; ok {
		t := momentOf(v, zone)
		return t.Add(wallOf(t).Truncate(step).Sub(wallOf(t)))
	}
	d := dayOf(v)
	switch t := d.civil(); unit {
	case "day":
		return d
	case "week":
		return d - Day(t.Weekday()+6)%7
	default:
		month := t.Month() - (t.Month()-1)%time.Month(monthUnits[unit])
		return dayOf(time.Date(t.Year(), month, 1, 0, 0, 0, 0, time.UTC))
	}
}

// difference counts the starts of a unit after one time, up to another.
func difference(from, to Value, unit string, zone *time.Location) int64 {
	from, to = truncate(from, unit, zone), truncate(to, unit, zone)
	if step, ok := clockUnits[unit]; ok {
		return (to.(time.Time).Unix() - from.(time.Time).Unix()) / int64(step.Seconds())
	}
	if days, ok := dayUnits[unit]; ok {
		return int64(to.(Day)-from.(Day)) / int64(days)
	}
	a, b := from.(Day).civil(), to.(Day).civil()
	return int64((12*(b.Year()-a.Year()) + int(b.Month()-a.Month())) / monthUnits[unit])
}
