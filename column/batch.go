package column

import (
	"strconv"
	"strings"
)

// Batch is some users and their values, on their way out. Its strings may point into mapped files, so it is valid
// only during the call that receives it.
type Batch struct {
	// IDs are ints or strings, whichever this batch's users are stored as.
	IDs     Vector
	Columns []Vector
}

// Len is the number of users.
func (b *Batch) Len() int { return b.IDs.Len() }

// Append adds the users of another batch with the same columns.
func (b *Batch) Append(other *Batch) {
	users := b.Len()
	for i := range b.Columns {
		v, more := &b.Columns[i], &other.Columns[i]
		if v.Type = more.Type; len(v.Ends) > 0 || len(more.Ends) > 0 {
			for len(v.Ends) < users {
				v.Ends = append(v.Ends, uint32(len(v.Ends)+1))
			}
			for user := range other.Len() {
				_, end := more.Span(user)
				v.Ends = append(v.Ends, uint32(v.Len()+end))
			}
		}
		v.Keys, v.Labels = append(v.Keys, more.Keys...), append(v.Labels, more.Labels...)
	}
	ids := &b.IDs
	if users == 0 {
		ids.Type = other.IDs.Type
	}
	ids.Keys = append(ids.Keys, other.IDs.Keys...)
	if ids.Type.Kind == String || other.IDs.Type.Kind == String {
		for _, id := range ids.Keys {
			ids.Labels = append(ids.Labels, strconv.FormatInt(id, 10))
		}
		for _, id := range other.IDs.Labels {
			ids.Labels = append(ids.Labels, strings.Clone(id)) // a printed ID lasts only as long as its batch
		}
		ids.Type.Kind, ids.Keys = String, nil
	}
}

// Vector has a field's values for each user of a Batch: in Labels if the type is labelled, and in Keys otherwise.
type Vector struct {
	Type Type
	// Ends has where each user's values end. It is empty when each has exactly one.
	Ends   []uint32
	Keys   []int64
	Labels []string
}

// Reset empties the vector and keeps its memory.
func (v *Vector) Reset(t Type) { *v = Vector{t, v.Ends[:0], v.Keys[:0], v.Labels[:0]} }

// Len is the number of values.
func (v *Vector) Len() int { return len(v.Keys) + len(v.Labels) }

// Span says which values are those of a user.
func (v *Vector) Span(user int) (from, to int) {
	switch {
	case len(v.Ends) == 0:
		return user, user + 1
	case user == 0:
		return 0, int(v.Ends[0])
	default:
		return int(v.Ends[user-1]), int(v.Ends[user])
	}
}

// Value is value i.
func (v *Vector) Value(i int) Value {
	if len(v.Labels) > 0 {
		return Value{Label: v.Labels[i]}
	}
	return Value{Key: v.Keys[i]}
}

// Add appends a value.
func (v *Vector) Add(value Value) {
	if v.Type.Labelled() {
		v.Labels = append(v.Labels, value.Label)
	} else {
		v.Keys = append(v.Keys, value.Key)
	}
}

// Pick sets v to the values of some users of another vector.
func (v *Vector) Pick(other *Vector, users []uint32) {
	v.Reset(other.Type)
	for _, user := range users {
		for i, end := other.Span(int(user)); i < end; i++ {
			v.Add(other.Value(i))
		}
		if len(other.Ends) > 0 {
			v.Ends = append(v.Ends, uint32(v.Len()))
		}
	}
}

// AppendJSON appends a user's values as JSON: null, the value, or an array if the type is a list.
func (v *Vector) AppendJSON(dst []byte, user int, clock *Clock) []byte {
	from, to := v.Span(user)
	switch {
	case from == to:
		return append(dst, "null"...)
	case !v.Type.List:
		return v.Type.AppendJSON(dst, v.Value(from), clock)
	}
	for i, mark := from, byte('['); i < to; i, mark = i+1, ',' {
		dst = v.Type.AppendJSON(append(dst, mark), v.Value(i), clock)
	}
	return append(dst, ']')
}
