package chsql_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/expr"
)

// evaluate applies the kernels, which define each function.
func (r *rows) evaluate(s expr.Scalar) func(row int) (column.Value, expr.Outcome) {
	switch s := s.(type) {
	case *expr.Field:
		return func(row int) (column.Value, expr.Outcome) { return r.values[s.Of.Name][row], expr.OK }
	case *expr.Literal:
		return func(int) (column.Value, expr.Outcome) { return s.Value, expr.OK }
	}
	call := s.(*expr.Call)
	kernel, first, second := call.Kernel(r.env.Zone), r.evaluate(call.Args[0]), r.evaluate(call.Args[len(call.Args)-1])
	return func(row int) (column.Value, expr.Outcome) {
		a, outcome := first(row)
		b, other := second(row)
		if outcome = max(outcome, other); outcome != expr.OK {
			return column.Value{}, outcome
		}
		return kernel(a, b)
	}
}

// agree compares a scalar in the rows where it does not overflow, and wants an error from one where it does.
func (r *rows) agree(text string) {
	tree, err := expr.Parse(text)
	if err != nil {
		r.t.Fatal(err)
	}
	scalar, fields, err := expr.CheckScalar(text, tree, r.env)
	if err != nil {
		r.t.Fatal(err)
	}
	fine, overflowing, want := *r, *r, r.evaluate(scalar)
	fine.values, overflowing.values = map[string][]column.Value{}, map[string][]column.Value{}
	for row := range r.values[fields[0].Name] {
		_, outcome := want(row)
		for _, field := range fields {
			if value := r.values[field.Name][row]; outcome == expr.Overflow {
				overflowing.values[field.Name] = []column.Value{value}
			} else {
				fine.values[field.Name] = append(fine.values[field.Name], value)
			}
		}
	}
	write := func(s *chsql.Scope) (string, error) { return s.Scalar(scalar) }
	if len(overflowing.values) > 0 {
		_, _, err := overflowing.ask(scalar.Type(), write)
		if _, ok := errors.AsType[*expr.OverflowError](err); !ok {
			r.t.Errorf("%s of %v gave %.300v, want an overflow", text, overflowing.values, err)
		}
	}
	got, present, err := fine.ask(scalar.Type(), write)
	if err != nil || len(got) != len(fine.values[fields[0].Name]) {
		r.t.Errorf("%s gave %d rows: %.500v", text, len(got), err)
		return
	}
	want = fine.evaluate(scalar)
	for row := range got {
		if value, outcome := want(row); present[row] != (outcome == expr.OK) || present[row] && got[row] != value {
			r.t.Errorf("%s of %v and %v is %v (present: %v), want %v (outcome %d)", text,
				fine.values[fields[0].Name][row], fine.values[fields[len(fields)-1].Name][row], got[row], present[row], value, outcome)
			return
		}
	}
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func numbers(t *testing.T) *rows {
	r, random := newRows(t, "America/New_York"), rand.New(rand.NewPCG(1, 2))
	narrow := func() column.Value {
		return column.Value{Key: oneOf(random, math.MinInt64, math.MaxInt64, random.Int64N(5)-2, 5*(random.Int64N(400)-200), int64(random.Uint64())>>random.IntN(64))}
	}
	wide := func() column.Value {
		n := new(big.Int).Lsh(big.NewInt(narrow().Key), oneOf[uint](random, 0, 0, 30, 64))
		label, _ := column.WideLabel(n.Or(n, big.NewInt(oneOf(random, 0, 0, random.Int64()))))
		return column.Value{Label: label}
	}
	float := func() column.Value {
		return column.Value{Key: oneOf[int64](random, 1, -1) * column.FloatKey(oneOf(random, 0, math.Inf(1), math.MaxFloat64, 5e-324, 0.49999999999999994, 1<<52+1,
			float64(random.IntN(200))/8, random.Float64()*1000, math.Float64frombits(random.Uint64N(0x7ff<<52))))}
	}
	const n = 400
	r.add("i", column.Type{Kind: column.Int}, n, narrow)
	r.add("j", column.Type{Kind: column.Int}, n, narrow)
	r.add("d", column.Type{Kind: column.Decimal, Scale: 2}, n, narrow)
	r.add("w", column.Type{Kind: column.Int, Wide: true}, n, wide)
	r.add("v", column.Type{Kind: column.Decimal, Scale: 30, Wide: true}, n, wide)
	r.add("f", column.Type{Kind: column.Float}, n, float)
	r.add("g", column.Type{Kind: column.Float}, n, float)
	return r
}

func TestArithmeticMatchesTheKernels(t *testing.T) {
	r := numbers(t)
	for _, operator := range strings.Fields("+ - * / %") {
		for _, pair := range []string{"i %s j", "d %s i", "w %s i", "v %s w", "f %s g", "f %s d", "i %s -1"} {
			r.agree(fmt.Sprintf(pair, operator))
		}
	}
	for _, function := range []string{"abs(%s)", "floor(%s)", "round(%s)", "round(%s, 1)", "round(%s, -18)"} {
		for _, name := range strings.Fields("i d w v f") {
			r.agree(fmt.Sprintf(function, name))
		}
	}
	r.agree("(f % g) % (g % 7)")
	r.agree("i" + strings.Repeat(" % 1000 * j", 30))
}

// Apia skipped a whole day, and São Paulo's clocks changed at midnight.
func times(t *testing.T, zone string) *rows {
	r, random := newRows(t, zone), rand.New(rand.NewPCG(3, 4))
	moment := func() column.Value {
		at := time.Date(oneOf(random, random.IntN(12_000)-1000, 1850+random.IntN(300), 2005+random.IntN(15)), 1, 1, 0, 0, random.IntN(366*86_400), 0, r.env.Zone)
		if change, _ := at.ZoneBounds(); !change.IsZero() && random.IntN(2) == 0 {
			at = change.Add(time.Duration(random.IntN(9)-4)*30*time.Minute).AddDate(0, 0, random.IntN(3)-1)
		}
		return column.Value{Key: at.UnixMicro() + random.Int64N(3) - 1}
	}
	const n = 600
	r.add("t", column.Type{Kind: column.Timestamp}, n, moment)
	r.add("u", column.Type{Kind: column.Timestamp}, n, moment)
	r.add("d", column.Type{Kind: column.Date}, n, func() column.Value {
		return column.Value{Key: oneOf(random, moment().Key/column.Day, moment().Key/column.Day, int64(int32(random.Uint32()))/32, math.MaxInt32)}
	})
	return r
}

func TestTimesMatchTheKernels(t *testing.T) {
	for _, zone := range []string{"America/Sao_Paulo", "Pacific/Apia", "Australia/Lord_Howe", "Etc/GMT-8"} {
		r := times(t, zone)
		for _, text := range []string{"day(t)", "date_trunc('hour', t)", "date_diff('minute', t, u)", "d + INTERVAL 1 HOUR", "t - INTERVAL 1 DAY"} {
			r.agree(text)
		}
	}
	r := times(t, "America/New_York")
	for _, unit := range strings.Fields("week month quarter year") {
		for _, text := range []string{"date_trunc('%s', d)", "date_diff('%s', d, t)", "d - INTERVAL 13 %s"} {
			r.agree(fmt.Sprintf(text, unit))
		}
	}
	for _, text := range []string{"year(d)", "month(d)", "day(d)", "t + INTERVAL 1 MONTH", "date_trunc('second', t)"} {
		r.agree(text)
	}
}

func TestConvertMatchesCells(t *testing.T) {
	r := newRows(t, "America/Sao_Paulo")
	clock := column.NewClock(r.env.Zone)
	cents, float := column.Type{Kind: column.Decimal, Scale: 2}, column.Type{Kind: column.Float}
	for _, c := range []struct {
		text     string
		from, to column.Type
	}{
		{"-9223372036854775807", column.Type{Kind: column.Int}, column.Type{Kind: column.Decimal, Scale: 3, Wide: true}},
		{"0.07", cents, float},
		{"0.1", column.Type{Kind: column.Float, Single: true}, float},
		{"2018-11-04", column.Type{Kind: column.Date}, column.Type{Kind: column.Timestamp}},
		{"12.34", cents, column.Type{Kind: column.Decimal, Scale: 4, List: true}},
		{"12.34", column.Type{Kind: column.Decimal, Scale: 2, List: true}, column.Type{Kind: column.Float, List: true}},
	} {
		value, _ := c.from.Parse(c.text, clock)
		want, _ := c.from.Converter(c.to, clock)(value)
		clear(r.values)
		r.add("a", c.from, 1, func() column.Value { return value })
		got, _, err := r.ask(c.to, func(s *chsql.Scope) (string, error) {
			sql := s.Convert(chsql.Column{SQL: map[bool]string{false: "a", true: "[a]"}[c.from.List]}, c.from, c.to)
			return sql + map[bool]string{true: "[1]"}[c.to.List], nil
		})
		if err != nil || got[0] != want {
			t.Errorf("%s as %+v is %v, %v; want %v", c.text, c.to, got, err, want)
		}
	}
}
