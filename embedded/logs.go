package embedded

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/events"
	"profiled/scan"
	"profiled/views"
	"profiled/wire"
)

// eventState is the logs, views and lookup tables of a state. A writer replaces what it changes.
type eventState struct {
	logs    []*eventLog
	defined []abswitch.View
	lookups []abswitch.Lookup
}

// eventLog is a log as the manifest has it, and what has come since.
type eventLog struct {
	abswitch.Log
	// parts stand in for Parts.
	parts []*part
	// receipts, unless it is nil, stands in for the file of batches, and recent adds to either.
	receipts events.Receipts
	recent   []events.Receipt
	// added are users that the file of users may lack. With recount, it may have too many, and with reread so may added.
	added           *roaring.Bitmap
	recount, reread bool
}

// part is a part, with those of its files that are only in memory.
type part struct {
	abswitch.Part
	memory map[string]*memoryFile
	// users are those of a part that came through the write-ahead log.
	users scan.Cover
}

type memoryFile struct {
	*events.File
	data []byte
}

var memoryFiles atomic.Int64

func eventsOf(m *abswitch.Manifest) eventState {
	st := eventState{defined: m.Views, lookups: m.Lookups}
	for _, stored := range m.Logs {
		log := &eventLog{Log: stored}
		for _, p := range stored.Parts {
			log.parts = append(log.parts, &part{Part: p})
		}
		st.logs = append(st.logs, log)
	}
	return st
}

func (st *eventState) log(name string) (*eventLog, error) {
	i, err := views.Named("log", st.logs, func(l *eventLog) string { return l.Name }, name)
	if err != nil {
		return nil, err
	}
	return st.logs[i], nil
}

func (st *eventState) findView(name string) (int, error) {
	return views.Named("view", st.defined, func(v abswitch.View) string { return v.Name }, name)
}

// storedLog is nil if there is no such log.
func (st *eventState) storedLog(name string) *abswitch.Log {
	if log, _ := st.log(name); log != nil {
		return &log.Log
	}
	return nil
}

// editLog puts a copy in the place of a log, or adds an empty one, and returns it to be changed.
func (st *eventState) editLog(name string) *eventLog {
	st.logs = slices.Clone(st.logs)
	old, _ := st.log(name)
	if old == nil {
		st.logs = append(st.logs, &eventLog{Log: abswitch.Log{Name: name}})
		return st.logs[len(st.logs)-1]
	}
	log := new(*old)
	log.parts, log.recent, log.Fields, log.Untyped = slices.Clone(log.parts), slices.Clip(log.recent), slices.Clone(log.Fields), slices.Clone(log.Untyped)
	st.logs[slices.Index(st.logs, old)] = log
	return log
}

// liveParts returns the users of each part that came through the write-ahead log.
func (st *eventState) liveParts() (covers []scan.Cover) {
	for _, log := range st.logs {
		for i := len(log.parts) - 1; i >= 0 && log.parts[i].memory != nil; i-- {
			covers = append(covers, log.parts[i].users)
		}
	}
	return covers
}

func (st *state) savedReceipts(log *eventLog) (events.Receipts, error) {
	if log.receipts != nil || log.Batches == "" {
		return log.receipts, nil
	}
	return abswitch.Read(st.pin, log.Batches, events.OpenReceipts)
}

// editReceipts gives a log that is being edited all its receipts, to be changed.
func (st *state) editReceipts(log *eventLog) error {
	saved, err := st.savedReceipts(log)
	log.receipts = make(events.Receipts, len(saved))
	maps.Copy(log.receipts, saved)
	for _, receipt := range log.recent {
		log.receipts[receipt.Key] = receipt
	}
	log.recent = nil
	return err
}

func (st *state) file(p *part, name string) (*events.File, error) {
	if file := p.memory[name]; file != nil {
		return file.File, nil
	}
	return abswitch.Read(st.pin, name, events.OpenFile)
}

func (p *part) edited() *part {
	next := &part{p.Part, map[string]*memoryFile{}, p.users}
	next.Views = map[string]abswitch.Cells{}
	maps.Copy(next.Views, p.Views)
	maps.Copy(next.memory, p.memory)
	return next
}

// add encodes a frame, which it uses up, as a file in memory.
func (p *part) add(kind string, frame *events.Frame, indexed func(string) bool) (name string, err error) {
	var data bytes.Buffer
	if err := frame.Write(&data, indexed); err != nil {
		return "", err
	}
	name = fmt.Sprintf("~%d.%s", memoryFiles.Add(1), kind)
	file, err := events.OpenFile("memory", data.Bytes())
	p.memory[name] = &memoryFile{file, data.Bytes()}
	return name, err
}

// saved writes the part's files from memory into a draft.
func (p *part) saved(draft *abswitch.Draft) (_ *part, err error) {
	if p.memory == nil {
		return p, nil
	}
	save := func(name string) string {
		if file := p.memory[name]; file != nil && err == nil {
			_, kind, _ := strings.Cut(name, ".")
			name, err = draft.Write(kind, func(out io.Writer) error { _, err := out.Write(file.data); return err })
		}
		return name
	}
	next := &part{Part: p.edited().Part}
	next.File = save(p.File)
	for view, cells := range p.Views {
		cells.File, cells.Stamps = save(cells.File), save(cells.Stamps)
		next.Views[view] = cells
	}
	return next, err
}

func (s *snapshot) Logs() []wire.Log {
	all := []wire.Log{}
	for _, log := range s.logs {
		all = append(all, views.DescribeLog(&log.Log, s.engine.zone, func(yield func(abswitch.Part) bool) {
			for _, p := range log.parts {
				if p.File != "" && !yield(p.Part) {
					return
				}
			}
		}))
	}
	return all
}
