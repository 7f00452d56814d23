package column

import (
	"fmt"
	"math"
	"slices"
)

// Misfit is a value that a type cannot hold.
type Misfit struct {
	Row  int
	Text string
	Type Type
}

func (m *Misfit) Error() string { return fmt.Sprintf("%.80q is not of type %s", m.Text, m.Type.Kind) }

// Convert changes the cells' type without changing any value, or returns a *Misfit and changes nothing. Exact numbers
// become wide if they must.
func (c *Cells) Convert(to Type, clock *Clock) error {
	if c.Type.List && !to.List {
		for i := 1; i < len(c.Rows); i++ {
			if c.Rows[i] == c.Rows[i-1] {
				return &Misfit{int(c.Rows[i]), "a list of several values", to}
			}
		}
	}
	if c.Type.Element() == to.Element() {
		c.Type = to
		return nil
	}
	convert := c.Type.Converter(to, clock)
	if c.Type.Labelled() {
		convert = remembered(convert)
	}
	keys, labels := slices.Clone(c.Keys), Texts{}
	for i := range keys {
		v, ok := convert(c.Value(i))
		switch {
		case !ok && to.Kind.Exact() && !to.Wide:
			if to.Wide = true; to.holds(c.Type.Text(c.Value(i), clock)) {
				return c.Convert(to, clock)
			}
			fallthrough
		case !ok:
			return &Misfit{int(c.Row(i)), c.Type.Text(c.Value(i), clock), to}
		case to.Labelled():
			v.Key = labels.Intern(v.Label)
		}
		keys[i] = v.Key
	}
	c.Type, c.Labels = to, labels
	copy(c.Keys, keys)
	return nil
}

// Unify converts several cells to one type: to, or its wide form if any of them needs that.
func Unify(to Type, clock *Clock, all ...*Cells) error {
	for _, cells := range all {
		if err := cells.Convert(to, clock); err != nil {
			return err
		}
		if cells.Type != to {
			return Unify(cells.Type, clock, all...)
		}
	}
	return nil
}

func (t Type) holds(text string) bool {
	_, ok := t.Parse(text, nil)
	return ok
}

// remembered spares convert the labels that come often.
func remembered(convert func(Value) (Value, bool)) func(Value) (Value, bool) {
	known := map[string]Value{}
	return func(from Value) (Value, bool) {
		to, ok := known[from.Label]
		if !ok {
			if to, ok = convert(from); ok && len(known) < 1<<16 {
				known[from.Label] = to
			}
		}
		return to, ok
	}
}

// Converter returns what gives a value of this type in another, and whether that holds it exactly. It goes through the
// value's text, with short cuts for the changes that whole columns often need.
func (t Type) Converter(to Type, clock *Clock) func(Value) (Value, bool) {
	if t.Element() == to.Element() {
		return func(v Value) (Value, bool) { return v, true }
	}
	throughText := func(v Value) (Value, bool) {
		converted, ok := to.Parse(t.Text(v, clock), clock)
		if ok && t.Kind.Exact() && to.Kind == Float && !to.Single {
			back, _ := ParseNumber(to.Text(converted, clock))
			ok = back.Cmp(t.Rat(v)) == 0
		}
		return converted, ok
	}
	const safe = 1e15 // a float keeps any number of 15 digits
	switch narrow := !t.Wide && !to.Wide; {
	case narrow && t.Kind.Exact() && to.Kind.Exact() && to.Scale >= t.Scale && to.Scale-t.Scale <= MaxDigits:
		factor := Pow10[to.Scale-t.Scale]
		least, most := math.MinInt64/factor, math.MaxInt64/factor
		return func(v Value) (Value, bool) { return Value{Key: v.Key * factor}, least <= v.Key && v.Key <= most }
	case narrow && t.Kind.Exact() && to.Kind == Float && !to.Single:
		return func(v Value) (Value, bool) {
			if -safe < v.Key && v.Key < safe {
				return Value{Key: FloatKey(t.Float(v))}, true
			}
			return throughText(v)
		}
	case narrow && t.Kind == Float && to.Kind == Int:
		return func(v Value) (Value, bool) {
			f := KeyFloat(v.Key)
			return Value{Key: int64(f)}, math.Abs(f) <= 1<<53 && f == math.Trunc(f)
		}
	case t.Kind == Date && to.Kind == Timestamp:
		return func(v Value) (Value, bool) { return Value{Key: clock.Midnight(v.Key)}, true }
	default:
		return throughText
	}
}
