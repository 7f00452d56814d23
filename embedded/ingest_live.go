package embedded

import (
	"bytes"
	"context"
	"math"

	"profiled/abswitch"
	"profiled/aggregate"
	"profiled/column"
	"profiled/events"
	"profiled/intake"
	"profiled/internal/pieces"
	"profiled/scan"
)

// liveBatch heads a record of the write-ahead log. The record's one piece has the events, with their IDs and stamps.
type liveBatch struct {
	Log     abswitch.Log    `json:"log"`
	Receipt *events.Receipt `json:"receipt,omitempty"`
}

// live takes a batch through the write-ahead log. Its parts stay in memory until the next checkpoint.
func (in *ingest) live(ctx context.Context) error {
	st := in.engine.pin()
	frame, ids, err := in.Read(ctx, in.Table.Windows(math.MaxInt, func(int) bool { return true })[0], st.storedLog(in.Log))
	if st.pin.Release(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // others wait for this request too
	return in.engine.append(&entry{kind: eventsRecord, apply: func(next *state) ([]byte, error) {
		if err := in.sort(next); err != nil || len(in.Fresh) == 0 {
			return nil, err
		}
		edited := *next
		log := edited.editLog(in.Log)
		if err := intake.Declare(&log.Log, &in.Outline); err != nil {
			return nil, err
		}
		assignment, err := in.engine.admit(ctx, &edited, ids, frame.Rows)
		if err != nil {
			return nil, err
		}
		frame.Columns[intake.IDColumn] = ids
		frame = in.place(frame, ids, assignment, log.Arrivals)
		head := liveBatch{Log: abswitch.Log{Name: log.Name, ID: log.ID, Time: log.Time, Fields: log.Fields, Untyped: log.Untyped, Digits: log.Digits}}
		if key := in.Batches[0].Key; key != "" {
			head.Receipt = in.Fresh[events.KeyOf(key)]
		}
		record, err := in.engine.addLive(ctx, &edited, log, head, frame)
		if err == nil {
			*next = edited
		}
		return record, err
	}})
}

// addLive adds placed events to a log that is being edited, and returns the record that would do so again.
func (e *Engine) addLive(ctx context.Context, next *state, log *eventLog, head liveBatch, frame *events.Frame) ([]byte, error) {
	s, err := e.editing(next)
	if err == nil {
		err = s.reuseViews()
	}
	if err != nil {
		return nil, err
	}
	m, err := s.partMaker(log)
	if err == nil {
		err = m.stamp(frame, m.views, frame.Cells)
	}
	if err != nil {
		return nil, err
	}
	var content, record bytes.Buffer
	if err := frame.Where(nil).Write(&content, func(string) bool { return false }); err != nil {
		return nil, err
	}
	w := pieces.NewWriter(&record)
	if w.Add(content.Bytes()); head.Receipt != nil {
		log.recent = append(log.recent, *head.Receipt)
	}
	delete(frame.Columns, intake.IDColumn)
	if arrivals := frame.Cells(aggregate.Arrival.Of.Name).Keys; len(arrivals) > 0 {
		log.Arrivals = max(log.Arrivals, arrivals[len(arrivals)-1]+1)
	}
	users := scan.CoverOf(frame.Users().ToArray())
	parts, err := m.make(ctx, frame)
	if err != nil {
		return nil, err
	} else if len(parts) > 0 {
		parts[0].users = users
	}
	log.parts = append(log.parts, parts...)
	err = w.Finish(head)
	return record.Bytes(), err
}

// openLive opens a record that addLive made.
func openLive(path string, record []byte) (head liveBatch, data []byte, file *events.File, err error) {
	content, err := pieces.Open(path, record, &head)
	if err == nil {
		data = content.Piece(0)
		file, err = events.OpenFile(path, data)
	}
	return head, data, file, err
}

// replayLive undoes the record that addLive made.
func (e *Engine) replayLive(next *state, path string, record []byte) error {
	head, _, file, err := openLive(path, record)
	if err != nil {
		return err
	}
	frame, log, ctx := events.NewFrame(file.Rows), next.editLog(head.Log.Name), context.Background()
	file.ReadInto(frame)
	ids := frame.Cells(intake.IDColumn)
	if len(ids.Keys) == 0 {
		ids.Reset(column.Type{Kind: column.Int})
	}
	assignment, err := e.admit(ctx, next, ids, frame.Rows)
	if err != nil {
		return err
	} else if err := intake.Declare(&log.Log, &head.Log); err != nil {
		return err
	}
	_, err = e.addLive(ctx, next, log, head, frame.Placed(ids, assignment.Ordinals, 0))
	return err
}
