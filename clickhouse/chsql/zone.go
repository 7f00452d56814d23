package chsql

import (
	"slices"
	"strconv"
	"sync"
	"time"
)

// A statement brings the zone's offsets with it, so that results do not depend on the zone data of ClickHouse's servers.
// From repeatsFrom on, the rules of every zone repeat with the calendar's era.
const (
	repeatsFrom = 4_102_444_800 // 2100
	eraSeconds  = eraDays * 86_400
	longAgo     = -1 << 50
)

// offsets lists a zone's offsets, and from which second each holds: in UTC, and on the wall clock.
type offsets struct {
	seconds, fromMoment, fromWall []string
	span
}

var zones sync.Map // by name

func offsetsOf(zone *time.Location) *offsets {
	if known, ok := zones.Load(zone.String()); ok {
		return known.(*offsets)
	}
	o, all := new(offsets), []int64{}
	for at := int64(longAgo); at < repeatsFrom+eraSeconds; {
		t := time.Unix(at, 0).In(zone)
		if _, east := t.Zone(); len(all) == 0 || int64(east) != all[len(all)-1] {
			// A wall time that happens twice, or never, is read with the offset before the change.
			all = append(all, int64(east))
			o.seconds = append(o.seconds, strconv.Itoa(east))
			o.fromMoment = append(o.fromMoment, strconv.FormatInt(at, 10))
			o.fromWall = append(o.fromWall, strconv.FormatInt(at+slices.Max(all[max(len(all)-2, 0):]), 10))
		}
		_, end := t.ZoneBounds()
		if end.IsZero() {
			break
		} else if end.Unix() <= at { // Go ends a leap year a day early
			end = t.Add(24 * time.Hour)
		}
		at = end.Unix()
	}
	o.span = between(slices.Min(all), slices.Max(all))
	zones.Store(zone.String(), o)
	return o
}

// wall is the wall clock's second at a second of UTC.
func (s *Scope) wall(second value) value {
	o := offsetsOf(s.Zone)
	return s.offset(second, "+", o, o.fromMoment)
}

// moment undoes wall, as column.Clock.Timestamp does.
func (s *Scope) moment(wall value) value {
	o := offsetsOf(s.Zone)
	return s.offset(wall, "-", o, o.fromWall)
}

func (s *Scope) offset(second value, operator string, o *offsets, from []string) value {
	if len(from) == 1 && o.low.Sign() == 0 {
		return second
	} else if len(from) == 1 {
		return compute(second, operator, constant(o.low))
	}
	starts, seconds := s.bindArray("Int64", from), s.bindArray("Int64", o.seconds)
	return s.let(second, func(second value) value {
		folded := second.with("least(%s, %s)", second.as("Int64"), add(floorMod(add(second, -repeatsFrom), eraSeconds), repeatsFrom))
		offset := second.with("transform(roundDown(%s, %s), %[2]s, %[3]s, toInt64(0))", folded, starts, seconds)
		return compute(second, operator, offset.in(o.span))
	})
}
