package views

import (
	"profiled/column"
	"profiled/events"
	"profiled/internal/bits"
	"profiled/internal/parallel"
	"profiled/scan"
)

// stretch is some consecutive ordinals of a task's column, which belong to one group.
type stretch struct {
	place, task uint32
	from, to    uint32
}

// setInput is where one users() metric has its ordinals.
type setInput struct {
	// Each task has them packed or, if its runs are short, sorted by group.
	packed []bits.Packed
	sorted [][]uint32
	// stretches are in the order of their groups; starts has where each group's begin.
	stretches []stretch
	starts    []uint32
}

// locate finds each metric's stretches.
func (c *setCounter) locate(places []uint32, groups int) error {
	plans, err := c.inputsOf(c.metrics)
	if err != nil {
		return err
	}
	c.inputs = make([]setInput, len(c.metrics))
	found := make([][][]stretch, len(c.metrics))
	for i := range c.inputs {
		c.inputs[i].sorted = make([][]uint32, len(c.tasks))
		c.inputs[i].packed, found[i] = make([]bits.Packed, len(c.tasks)), make([][]stretch, len(c.tasks))
	}
	err = events.Each(c.ctx, len(c.tasks), c.Zone, func(w *events.Worker, _, i int) {
		t := &c.tasks[i]
		for m, slots := range plans[t.Table] {
			if slots == nil {
				continue
			}
			rows := slots[0].Where.Select(w.Worker, t.Block, t.rows, &w.Rows)
			if w.Reader.Seek(slots[0].Values[0].Column(), t.Block); len(t.runs) > shortRuns*len(t.groups) && t.rows.N < 8*len(t.runs) {
				c.inputs[m].sorted[i], found[m][i] = t.sort(w, uint32(i), rows, places)
			} else {
				c.inputs[m].packed[i], found[m][i] = w.Reader.Packed(), t.stretches(w, uint32(i), rows, places)
			}
		}
	})
	if err != nil {
		return err
	}
	return parallel.Each(c.ctx, len(c.inputs), func(_, m int) error {
		in := &c.inputs[m]
		in.starts = make([]uint32, groups+2)
		for _, list := range found[m] {
			for _, s := range list {
				in.starts[s.place+2]++
			}
		}
		for place := range groups {
			in.starts[place+2] += in.starts[place+1]
		}
		in.stretches = make([]stretch, in.starts[groups+1])
		for _, list := range found[m] {
			for _, s := range list {
				in.stretches[in.starts[s.place+1]] = s
				in.starts[s.place+1]++
			}
		}
		return nil
	})
}

// shortRuns is how many short runs each group must have for sorting their users to pay.
const shortRuns = 4

// sort copies out the users of some rows, by group, with a stretch for each.
func (t *task) sort(w *events.Worker, number uint32, rows scan.Rows, places []uint32) (users []uint32, found []stretch) {
	if rows.N == 0 || w.Reader.Present == bits.Empty {
		return nil, nil
	}
	bits.And(&w.Spare, w.Reader.Present, rows.Block)
	owners, keys := w.Reader.Gather(w.List(&w.Spare))
	w.Codes = bits.Resize(w.Codes, bits.BlockRows)
	for _, run := range t.runs {
		w.Codes[run.first] = run.group
		for row := int(run.first) + 1; row <= int(run.last); row++ {
			w.Codes[row] = run.group
		}
	}
	ends := make([]uint32, len(t.groups)+1)
	for _, row := range owners {
		ends[w.Codes[row]+1]++
	}
	for group, own := range t.groups {
		if ends[group+1] += ends[group]; places[own] != column.Nowhere && ends[group] < ends[group+1] {
			found = append(found, stretch{places[own], number, ends[group], ends[group+1]})
		}
	}
	users = make([]uint32, len(keys))
	for i, row := range owners {
		users[ends[w.Codes[row]]] = uint32(keys[i])
		ends[w.Codes[row]]++
	}
	return users, found
}

// stretches cuts the task's runs wherever a row that has users is not among rows.
func (t *task) stretches(w *events.Worker, number uint32, rows scan.Rows, places []uint32) (found []stretch) {
	if rows.N == 0 || w.Reader.Present == bits.Empty {
		return nil
	}
	bits.AndNot(&w.Spare, w.Reader.Present, rows.Block)
	gaps := w.List(&w.Spare)
	for _, run := range t.runs {
		place := places[t.groups[run.group]]
		for first := int(run.first); place != column.Nowhere && first <= int(run.last); {
			for len(gaps) > 0 && int(gaps[0]) < first {
				gaps = gaps[1:]
			}
			end := int(run.last) + 1
			if len(gaps) > 0 {
				end = min(end, int(gaps[0]))
			}
			if first < end {
				if from, to := w.Reader.Bounds(uint16(first), uint16(end-1)); from < to {
					found = append(found, stretch{place, number, uint32(from), uint32(to)})
				}
			}
			first = end + 1
		}
	}
	return found
}
