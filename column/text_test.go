package column_test

import (
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"profiled/column"
)

// roundTrip checks that a value prints as a text, and that the text reads back as the value.
func roundTrip(t *testing.T, of column.Type, v column.Value, clock *column.Clock, want string) {
	t.Helper()
	got := of.Text(v, clock)
	if back, ok := of.Parse(got, clock); got != want || !ok || back != v {
		t.Fatalf("%+v prints as %s, want %s, and reads back as %+v (%t)", v, got, want, back, ok)
	}
}

func integers() []int64 {
	numbers, random := []int64{math.MinInt64, math.MaxInt64}, rand.New(rand.NewPCG(1, 1))
	for _, power := range column.Pow10 {
		numbers = append(numbers, power-2, power-1, power, power+1, 1-power, -power)
	}
	for range 3000 {
		n := int64(random.Uint64()) >> random.IntN(64)
		numbers = append(numbers, n, n+random.Int64N(12_000), n-random.Int64N(50))
	}
	for range 1000 {
		numbers = append(numbers, random.Int64())
	}
	return numbers
}

func TestIntegers(t *testing.T) {
	want := "before\n"
	var lines strings.Builder
	for _, n := range integers() {
		text := strconv.FormatInt(n, 10)
		roundTrip(t, column.Type{Kind: column.Int}, column.Value{Key: n}, nil, text)
		if id, ok := column.IntID(text); !ok || id != n {
			t.Fatalf("the ID %s reads as %d (%t)", text, id, ok)
		}
		lines.WriteString(text + "\n")
	}
	if got := column.AppendIntLines([]byte(want), integers()); string(got) != want+lines.String() {
		t.Error("the lines differ from those of strconv")
	}
	for _, text := range []string{"", "-", "-0", "01", "+1", "1 ", "1.0", "9223372036854775808", "-9223372036854775809", "18446744073709551617"} {
		if n, ok := column.IntID(text); ok {
			t.Errorf("the ID %q reads as %d", text, n)
		}
	}
}

func TestDecimals(t *testing.T) {
	for i, n := range integers() {
		of, digits := column.Type{Kind: column.Decimal, Scale: i % 39, Wide: i%2 == 0}, big.NewInt(n)
		if of.Wide {
			digits.Mul(digits, big.NewInt(math.MaxInt64))
		}
		v, _ := of.FromUnscaled(digits)
		roundTrip(t, of, v, nil, new(big.Rat).SetFrac(digits, column.BigPow10(of.Scale)).FloatString(of.Scale))
	}
}

func TestFloats(t *testing.T) {
	random, last := rand.New(rand.NewPCG(1, 2)), 0.0
	for range 10_000 {
		for of, f := range map[column.Type]float64{
			{Kind: column.Float}:               math.Float64frombits(random.Uint64()),
			{Kind: column.Float, Single: true}: float64(math.Float32frombits(uint32(random.Uint64()))),
		} {
			if math.IsNaN(f) || math.IsInf(f, 0) {
				continue
			}
			v := column.Value{Key: column.FloatKey(f)}
			text := of.Text(v, nil)
			back, err := strconv.ParseFloat(text, map[bool]int{false: 64, true: 32}[of.Single])
			if roundTrip(t, of, v, nil, text); err != nil || back != f || !json.Valid([]byte(text)) {
				t.Fatalf("%g prints as %s", f, text)
			}
			if (last < f) != (column.FloatKey(last) < v.Key) {
				t.Fatalf("the keys of %g and %g are out of order", last, f)
			}
			last = f
		}
	}
	roundTrip(t, column.Type{Kind: column.Float}, column.Value{Key: column.FloatKey(math.Inf(-1))}, nil, "-Infinity")
	roundTrip(t, column.Type{Kind: column.Float}, column.Value{Key: column.FloatKey(math.Copysign(0, -1))}, nil, "0")
}

func TestTimes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	for _, name := range []string{"UTC", "America/New_York", "America/Sao_Paulo", "Asia/Kathmandu", "Australia/Lord_Howe", "Pacific/Apia"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		clock, moment := column.NewClock(zone), time.Time{}
		for i := range 10_000 {
			if i%20 == 0 { // then it walks across a change of the clocks
				moment = time.Date(1975+random.IntN(100), 1, random.IntN(366), 0, 0, 0, 0, zone)
				if change, _ := moment.ZoneBounds(); change.Year() >= 1975 {
					moment = change.Add(-5 * time.Hour)
				}
			}
			moment = moment.Add(time.Duration(random.Int64N(3600e6)) * time.Microsecond).Truncate(time.Duration(column.Pow10[3+i%8]))
			key := moment.UnixMicro()
			roundTrip(t, column.Type{Kind: column.Timestamp}, column.Value{Key: key}, clock, moment.Format(time.RFC3339Nano))
			roundTrip(t, column.Type{Kind: column.Date}, column.Value{Key: clock.Date(key)}, clock, moment.Format(time.DateOnly))
			const wall = "2006-01-02 15:04:05.999999"
			first, _ := column.Type{Kind: column.Timestamp}.Parse(moment.Format(wall), clock)
			if got := time.UnixMicro(first.Key).In(zone); got.After(moment) || got.Format(wall) != moment.Format(wall) {
				t.Fatalf("the wall time of %s reads as %s", moment, got)
			}
		}
	}
}

func TestParseRefusesWhatItWouldChange(t *testing.T) {
	for of, texts := range map[column.Type][]string{
		{Kind: column.Int}:               {"", "1.5", "9223372036854775808", "0x10", "1_000", "1/2", "1e"},
		{Kind: column.Decimal, Scale: 2}: {"0.001", "92233720368547758.08"},
		{Kind: column.Float}:             {"NaN", "1e999", "0x1p2", "1_0"},
		{Kind: column.Bool}:              {"2", "maybe"},
		{Kind: column.Date}:              {"2027-02-29", "2027-13-01", "27-01-02", "2027-01/02", "2027-01-02 08:00", "2027-01-023"},
		{Kind: column.Timestamp}:         {"2027-01-02 24:00", "2027-01-02 08:60", "2027-01-02 8", "2027-01-02 08:00 CET", "2027-01-0208:00"},
	} {
		for _, text := range texts {
			if v, ok := of.Parse(text, column.NewClock(time.UTC)); ok {
				t.Errorf("%q reads as the %s %+v", text, of, v)
			}
		}
	}
}

func TestJSONStrings(t *testing.T) {
	for _, text := range []string{"", "plain", `"quoted" \`, "line\nbreak\x00\x7f", "冰箱 \u2028 <b>"} {
		var back string
		if err := json.Unmarshal(column.AppendJSONString(nil, text), &back); err != nil || back != text {
			t.Errorf("%q reads back as %q (%v)", text, back, err)
		}
	}
}
