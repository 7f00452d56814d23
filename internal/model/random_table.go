package model

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"time"
)

// Generator makes up tables and expressions. One seed gives one sequence of them.
type Generator struct {
	*rand.Rand
	// Now is in the store's zone. Most times lie within two years of it.
	Now time.Time
}

// NewGenerator returns a seeded generator.
func NewGenerator(seed uint64, now time.Time) *Generator {
	return &Generator{rand.New(rand.NewPCG(seed, 1)), now}
}

// OneOf picks one of the choices.
func OneOf[T any](g *Generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// IDStyle is a kind of user ID.
type IDStyle string

// The styles.
const (
	DenseIDs    IDStyle = "dense"
	SignedIDs   IDStyle = "signed"
	UnsignedIDs IDStyle = "unsigned"
	TextIDs     IDStyle = "text"
)

// IDs returns n distinct IDs, from the one numbered first on.
func IDs(style IDStyle, first, n int) []string {
	ids := make([]string, n)
	for i := range ids {
		scattered := uint64(first+i+1) * 0x9e3779b97f4a7c15
		switch style {
		case DenseIDs:
			ids[i] = strconv.Itoa(first + i + 1)
		case SignedIDs:
			ids[i] = strconv.FormatInt(int64(scattered), 10)
		case UnsignedIDs:
			ids[i] = strconv.FormatUint(scattered, 10)
		case TextIDs:
			ids[i] = []string{"u-", "用户/", "00", `a,"b" `}[scattered>>62] + strconv.FormatUint(scattered, 36)
		}
	}
	return ids
}

// shape is a tag, and what draws its values.
type shape struct {
	Tag
	draw func() Value
}

func (g *Generator) shapes() []shape {
	between := func(low, high int64) func() Value { return func() Value { return Number(low + g.Int64N(high-low+1)) } }
	skewed := func(n int) int { return g.IntN(1 + g.IntN(1+g.IntN(n))) }
	cents := func() Value { return big.NewRat(g.Int64N(60_000)-5000, 100) }
	word := func() Value {
		return OneOf(g, "tv", "TV", "diy", "it's", "100%", "a_b", `a\b`, "冰箱", "é", "=1+1", "a,\"b\"\nc", " x")
	}
	day := func() Value { return dayOf(g.Now) - Day(g.IntN(700)) + 30 }
	float := func() Value { return g.NormFloat64() * 100 }
	return []shape{
		{Tag{Name: "gender", Kind: String}, func() Value { return OneOf(g, "M", "F", "未知", "") }},
		{Tag{Name: "word", Kind: String}, word},
		{Tag{Name: "city", Kind: String}, func() Value { return fmt.Sprint("city ", skewed(300)) }},
		{Tag{Name: "email", Kind: String}, func() Value { return fmt.Sprintf("person.%x@%d.example", g.IntN(1e7), g.IntN(4)) }},
		{Tag{Name: "level", Kind: Int}, between(0, 6)},
		{Tag{Name: "age", Kind: Int}, between(-5, 90)},
		{Tag{Name: "points", Kind: Int}, func() Value { return Number(int64(skewed(40_000)*g.IntN(3)) - 100) }},
		{Tag{Name: "steps", Kind: Int}, func() Value { return Number(1000 * g.Int64N(9000)) }},
		{Tag{Name: "huge", Kind: Int, Extreme: true}, func() Value {
			return Number(OneOf(g, math.MinInt64+g.Int64N(2), math.MaxInt64-g.Int64N(2), 1<<53+g.Int64N(3), g.Int64N(5)-2, int64(g.Uint64())))
		}},
		{Tag{Name: "hash", Kind: Unsigned, Extreme: true}, func() Value {
			return new(big.Rat).SetUint64(OneOf(g, math.MaxUint64, 1<<63-1+g.Uint64N(3), g.Uint64N(3), g.Uint64()))
		}},
		{Tag{Name: "spend", Kind: Decimal, Digits: 12, Scale: 2}, cents},
		{Tag{Name: "rate", Kind: Decimal, Digits: 20, Scale: 1}, func() Value { return big.NewRat(g.Int64N(60)-30, 10) }},
		{Tag{Name: "wealth", Kind: Decimal, Digits: 38, Scale: 6, Extreme: true}, func() Value {
			digits := OneOf(g, fmt.Sprintf("%018d%018d", g.Int64N(1e18), g.Int64N(1e18)), "99999999999999999999999999999999999999", "1500000")
			r, _ := new(big.Rat).SetString(OneOf(g, "", "-") + digits + "e-6")
			return r
		}},
		{Tag{Name: "score", Kind: Float}, float},
		{Tag{Name: "ratio", Kind: Float32}, func() Value { return float64(float32(g.IntN(200)-50) / 10) }},
		{Tag{Name: "wild", Kind: Float}, func() Value {
			return OneOf(g, 1.0, -1) * OneOf(g, math.Inf(1), math.NaN(), math.MaxFloat64, 5e-324, 0, 1<<53, 1<<63, 0.1, g.Float64())
		}},
		{Tag{Name: "vip", Kind: Bool}, func() Value { return g.IntN(3) == 0 }},
		{Tag{Name: "rare", Kind: Bool}, func() Value { return g.IntN(300) == 0 }},
		{Tag{Name: "day", Kind: Date}, day},
		{Tag{Name: "born", Kind: Date}, func() Value { return Day(g.IntN(40_000) - 20_000) }},
		{Tag{Name: "seen", Kind: Timestamp}, func() Value { return g.moment() }},
		{Tag{Name: "words", Kind: String, List: true}, word},
		{Tag{Name: "items", Kind: Int, List: true}, func() Value { return Number(int64(skewed(20_000))) }},
		{Tag{Name: "marks", Kind: Int, List: true}, between(1, 40)},
		{Tag{Name: "prices", Kind: Decimal, Digits: 12, Scale: 2, List: true}, cents},
		{Tag{Name: "weights", Kind: Float, List: true}, func() Value { return OneOf(g, float(), float(), Value(math.NaN())) }},
		{Tag{Name: "flags", Kind: Bool, List: true}, func() Value { return g.IntN(4) == 0 }},
		{Tag{Name: "holidays", Kind: Date, List: true}, day},
		{Tag{Name: "visits", Kind: Timestamp, List: true}, func() Value { return g.moment() }},
	}
}

// moment is often close to a midnight, or to a change of the clocks.
func (g *Generator) moment() time.Time {
	t := g.Now.Add(-time.Duration(g.Int64N(700*86_400e6)) * time.Microsecond)
	switch change, _ := t.ZoneBounds(); {
	case g.IntN(4) == 0 && change.Year() > 2000:
		return change.Add(time.Duration(g.IntN(200)-100) * 15 * time.Minute)
	case g.IntN(4) == 0:
		return momentOf(dayOf(t), t.Location()).Add(time.Duration(g.IntN(3)-1) * time.Microsecond)
	}
	return t
}

// Table makes up n tags, or all that it knows if n is 0. A name always has the same type.
func (g *Generator) Table(ids []string, n int) *Table {
	t, shapes := &Table{IDs: ids}, g.shapes()
	if g.Shuffle(len(shapes), func(i, j int) { shapes[i], shapes[j] = shapes[j], shapes[i] }); n > 0 {
		shapes = shapes[:n]
	}
	for _, s := range shapes {
		coverage, from, to := OneOf(g, 1, 1, 0.97, 0.5, 0.1, 0.003), 0, len(ids)
		if g.IntN(6) == 0 { // whole blocks are then empty
			from = g.IntN(len(ids))
			to = from + g.IntN(len(ids)-from+1)
		}
		s.Cells = make([][]Value, len(ids))
		for row := from; row < to; row++ {
			if g.Float64() < coverage {
				s.Cells[row] = g.cell(s)
			}
		}
		t.Tags = append(t.Tags, &s.Tag)
	}
	return t
}

func (g *Generator) cell(s shape) []Value {
	if !s.List {
		return []Value{s.draw()}
	}
	cell := make([]Value, g.IntN(4))
	if g.IntN(200) == 0 {
		cell = make([]Value, 30)
	}
	for i := range cell {
		if i > 0 && g.IntN(5) == 0 {
			cell[i] = OneOf(g, nil, cell[0], cell[0])
		} else {
			cell[i] = s.draw()
		}
	}
	return cell
}
