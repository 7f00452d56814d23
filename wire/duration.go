package wire

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration is a length of time, written like 90s, 5m, 36h or 7d.
type Duration time.Duration

const day = 24 * time.Hour

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if number, ok := strings.CutSuffix(string(text), "d"); ok {
		var days int64
		days, err = strconv.ParseInt(number, 10, 17)
		parsed = time.Duration(days) * day
	}
	if *d = Duration(parsed); err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a duration like 5m, 36h or 7d", text)
	}
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Duration) String() string {
	if length := time.Duration(d); length > 0 && length%day == 0 {
		return fmt.Sprint(int64(length/day), "d")
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(time.Duration(d).String())
}
