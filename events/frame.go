package events

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/aggregate"
	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/radix"
)

// Frame is a table in memory.
type Frame struct {
	Rows    int
	Columns map[string]*column.Cells
}

// NewFrame returns a frame without columns.
func NewFrame(rows int) *Frame { return &Frame{rows, map[string]*column.Cells{}} }

// Pick returns some rows as a new frame.
func (f *Frame) Pick(rows []uint32) *Frame {
	picked := NewFrame(len(rows))
	for name, cells := range f.Columns {
		picked.Columns[name] = new(column.Cells)
		picked.Columns[name].Pick(cells, rows)
	}
	return picked
}

// Append adds the rows of another frame. A column that both have gets a type that holds both.
func (f *Frame) Append(other *Frame, clock *column.Clock) error {
	for name, cells := range other.Columns {
		if own := f.Columns[name]; own == nil || len(own.Keys) == 0 {
			f.Columns[name] = &column.Cells{Type: cells.Type}
		} else if len(cells.Keys) == 0 {
			continue
		} else if own.Type != cells.Type {
			joined, ok := column.Join(own.Type, cells.Type)
			if !ok {
				joined = column.Type{Kind: column.String, List: own.Type.List || cells.Type.List}
			}
			if err := column.Unify(joined, clock, own, cells); err != nil && (!approximate(own) || !approximate(cells)) {
				return err
			}
			own.Type.List = joined.List
		}
		f.Columns[name].Append(cells, f.Rows)
	}
	f.Rows += other.Rows
	return nil
}

// Cells returns a column's values, of which one that the frame lacks has none.
func (f *Frame) Cells(name string) *column.Cells {
	if cells := f.Columns[name]; cells != nil {
		return cells
	}
	return &column.Cells{Type: column.Type{Kind: column.Int}}
}

// Where returns a new frame of the wanted rows, or of all.
func (f *Frame) Where(wanted func(row int) bool) *Frame {
	rows := make([]uint32, 0, f.Rows)
	for row := range f.Rows {
		if wanted == nil || wanted(row) {
			rows = append(rows, uint32(row))
		}
	}
	return f.Pick(rows)
}

// Take moves the columns whose names have a prefix into a frame of their own.
func (f *Frame) Take(prefix string) *Frame {
	taken := NewFrame(f.Rows)
	for name, cells := range f.Columns {
		if strings.HasPrefix(name, prefix) {
			taken.Columns[name] = cells
			delete(f.Columns, name)
		}
	}
	return taken
}

// fewRows are not worth sorting.
const fewRows = 4096

// ByDay yields the events of each day, by a column that they all have, and may yield f itself. They come in the order of
// their users, so that all work by user reads and writes its tables from one end to the other.
func (f *Frame) ByDay(time string, clock *column.Clock) iter.Seq2[int64, *Frame] {
	return func(yield func(int64, *Frame) bool) {
		times, users := f.Cells(time).Keys, f.Cells(aggregate.User.Of.Name)
		if len(times) == 0 {
			return
		}
		first, last := bits.MinMax(times)
		oneDay, sorting := clock.Date(first) == clock.Date(last), len(users.Keys) > fewRows
		if oneDay && !sorting {
			yield(clock.Date(first), f)
			return
		}
		days := map[int64]*[]uint32{}
		var from, to int64
		var rows *[]uint32
		if oneDay {
			days[clock.Date(first)] = new(make([]uint32, 0, f.Rows))
		}
		for row, t := range times {
			if t < from || t >= to {
				day := clock.Date(t)
				if from, to, rows = clock.Midnight(day), clock.Midnight(day+1), days[day]; rows == nil {
					rows = new([]uint32)
					days[day] = rows
				}
			}
			*rows = append(*rows, uint32(row))
		}
		ordinals := UsersByRow(users, f.Rows)
		for _, day := range slices.Sorted(maps.Keys(days)) {
			if sorting {
				sortByUser(*days[day], ordinals)
			}
			if oneDay {
				f.reorder(*days[day])
				yield(day, f)
			} else if !yield(day, f.Pick(*days[day])) {
				return
			}
		}
	}
}

// reorder is Pick for all rows, in the frame's own memory.
func (f *Frame) reorder(rows []uint32) {
	spare := new(column.Cells)
	for _, cells := range f.Columns {
		if len(cells.Keys) == f.Rows && len(cells.Rows) == 0 {
			if low, high := bits.MinMax(cells.Keys); low == high {
				continue
			}
		}
		spare.Pick(cells, rows)
		*cells, *spare = *spare, *cells
	}
}

// sortByUser keeps the order of each user's rows. Those without a user come first.
func sortByUser(rows, ordinals []uint32) {
	pairs := bits.Resize([]radix.Pair{}, len(rows))
	for i, row := range rows {
		pairs[i] = radix.Pair{Key: uint64(ordinals[row] + 1), Item: row}
	}
	radix.Sort(pairs, nil)
	for i, pair := range pairs {
		rows[i] = pair.Item
	}
}

// Placed gives events their users, by an ordinal for each row, and numbers them unless they have been. A row with an ID
// and no ordinal is an erased user's, and is dropped.
func (f *Frame) Placed(ids *column.Cells, ordinals []uint32, arrival int64) *Frame {
	users, erased := &column.Cells{Type: aggregate.User.Type(), Keys: make([]int64, 0, len(ids.Keys))}, map[int]bool{}
	for i := range ids.Keys {
		if row := int(ids.Row(i)); ordinals[row] == column.Nowhere {
			erased[row] = true
		} else {
			users.AddKey(row, int64(ordinals[row]))
		}
	}
	if f.Columns[aggregate.User.Of.Name] = users; f.Columns[aggregate.Arrival.Of.Name] == nil {
		arrivals := &column.Cells{Type: aggregate.Arrival.Type(), Keys: make([]int64, f.Rows)}
		for row := range arrivals.Keys {
			arrivals.Keys[row] = arrival + int64(row)
		}
		f.Columns[aggregate.Arrival.Of.Name] = arrivals
	}
	if len(erased) > 0 {
		return f.Where(func(row int) bool { return !erased[row] })
	}
	return f
}

// Users returns those who have an event.
func (f *Frame) Users() *roaring.Bitmap { return UsersOf(f.Cells(aggregate.User.Of.Name)) }

// UsersOf returns the ordinals in a column.
func UsersOf(users *column.Cells) *roaring.Bitmap {
	if len(users.Keys) < 1<<14 {
		ordinals := make([]uint32, len(users.Keys))
		for i, user := range users.Keys {
			ordinals[i] = uint32(user)
		}
		slices.Sort(ordinals)
		return roaring.BitmapOf(ordinals...)
	}
	marks := make([]uint64, slices.Max(users.Keys)/64+1)
	Mark(marks, users.Keys)
	return roaring.FromDense(marks, false)
}

// UsersByRow returns each row's user, or column.Nowhere.
func UsersByRow(users *column.Cells, rows int) []uint32 {
	ordinals := slices.Repeat([]uint32{column.Nowhere}, rows)
	for i, user := range users.Keys {
		ordinals[users.Row(i)] = uint32(user)
	}
	return ordinals
}
