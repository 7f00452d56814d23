package column

import "time"

// FloorDiv divides by a positive number and rounds down, where Go's / rounds toward zero.
func FloorDiv(n, by int64) int64 {
	quotient := n / by
	return quotient + (n-quotient*by)>>63
}

// DateKey is the key of a calendar date. Months and days past their range carry over.
func DateKey(year int, month time.Month, day int) int64 {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / 86_400
}

// Civil undoes DateKey.
func Civil(date int64) (year int, month time.Month, day int) {
	return time.Unix(date*86_400, 0).UTC().Date()
}

// Clock converts between timestamps and a zone's wall clock. A wall time is a timestamp read as if it were in UTC.
// A Clock remembers the last stretch without a change of offset, so each goroutine needs its own.
type Clock struct {
	zone             *time.Location
	from, to, offset int64
}

// Farthest is the timestamp beyond which a clock shows UTC, since an offset could overflow. Databases write "infinity" as the last timestamp.
const Farthest = 9e18

// NewClock returns a clock for the zone.
func NewClock(zone *time.Location) *Clock { return &Clock{zone: zone} }

// Offset is how far the wall clock is ahead of UTC at a timestamp.
func (c *Clock) Offset(timestamp int64) int64 {
	if timestamp < c.from || timestamp >= c.to {
		if timestamp < -Farthest || timestamp >= Farthest {
			return 0
		}
		t := time.UnixMicro(timestamp).In(c.zone)
		_, seconds := t.Zone()
		c.from, c.to, c.offset = -Farthest, Farthest, int64(seconds)*Second
		start, end := t.ZoneBounds()
		if !start.IsZero() {
			c.from = min(start.UnixMicro(), timestamp)
		}
		if !end.IsZero() {
			c.to = end.UnixMicro()
		}
	}
	return c.offset
}

// Wall is the wall time of a timestamp.
func (c *Clock) Wall(timestamp int64) int64 { return timestamp + c.Offset(timestamp) }

// Timestamp is the moment of a wall time. A time that happens twice gives the first, and one that the clocks
// skipped is moved forward by the gap.
func (c *Clock) Timestamp(wall int64) int64 {
	before := c.Offset(wall - Day)
	if wall+Day < c.to || c.Offset(wall-before) == before {
		return wall - before
	}
	if after := c.Offset(wall + Day); c.Offset(wall-after) == after {
		return wall - after
	}
	return wall - before
}

// Timestamps is Timestamp for many wall times, in place.
func (c *Clock) Timestamps(walls []int64) {
	for i, wall := range walls {
		if c.from+Day <= wall && wall < c.to-Day {
			walls[i] = wall - c.offset
		} else {
			walls[i] = c.Timestamp(wall)
		}
	}
}

// Date is the day that a timestamp falls in.
func (c *Clock) Date(timestamp int64) int64 { return FloorDiv(c.Wall(timestamp), Day) }

// Midnight is the first moment of a day.
func (c *Clock) Midnight(date int64) int64 { return c.Timestamp(date * Day) }

// SameDateUntil is the first moment after a timestamp at which the date may change: midnight, or a change of offset.
func (c *Clock) SameDateUntil(timestamp int64) int64 {
	midnight := (c.Date(timestamp)+1)*Day - c.offset
	if c.to > timestamp {
		return min(midnight, c.to)
	}
	return midnight
}
