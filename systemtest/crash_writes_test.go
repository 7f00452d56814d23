package systemtest

import (
	"errors"
	"fmt"

	"profiled/client"
	"profiled/wire"
)

// write is a change of the store, to be interrupted at every step.
type write struct {
	// before, if set, runs while the disk still works.
	before func(*logStore)
	do     func(*logStore) error
	// again says that it may be sent again once it has taken effect, and keyed that it must then give errRepeated.
	again, keyed bool
	// unseen says that it changes no answer, and short that it takes only a few steps.
	unseen, short bool
}

var errRepeated = errors.New("the store had it already")

func repeatedIf(repeated bool) error {
	if repeated {
		return errRepeated
	}
	return nil
}

// furnish gives a store some of everything, in files and in the write-ahead log.
func (s *logStore) furnish() {
	s.loadText("first.csv", "uid,a,b\n1,1,x\n2,1,y\n3,1,y\n", wire.LoadRequest{})
	s.loadText("second.csv", "uid,a\n1,2\n2,2\n3,2\n", wire.LoadRequest{})
	s.loadText("staged.csv", "uid,c\n1,3\n2,3\n4,3\n", wire.LoadRequest{Stage: true})
	s.update(`{"id": 3, "set": {"b": "z"}}, {"id": 5, "set": {"live": 1}}`)
	s.ingestCSV("orders", "first", "uid,time,n\n1,2026-12-20,1\n6,2026-12-20,2\n2,2027-01-01,4\n7,2027-01-01,8\n")
	s.apply("sales", "dimensions: {b: user.b}\nlogs: {orders: {metrics: {buyers: users(), total: sum(n)}}}")
	call(s.server, wire.EraseUser, wire.OneUser{ID: "7"})
	s.update(`{"id": 8, "set": {"live": 2}}`)
}

// Each trial has these acknowledged just before its write, in a file of the log that is still open.
func (s *logStore) writeEarlier() {
	s.update(`{"id": 9, "set": {"live": 3}}`)
	s.post("orders", "earlier", `{"uid": 10, "time": "2027-01-01", "n": 16}`)
}

// And these after it. They give the same answers whether they come before or after any write.
func (s *logStore) writeLater() {
	s.update(`{"id": 11, "set": {"live": 4}}`)
	s.post("orders", "later", `{"uid": 12, "time": "2027-01-01", "n": 32}`)
}

func loading(request wire.LoadRequest) func(*logStore) error {
	return func(s *logStore) error {
		rows := "uid,a,d\n"
		for id := range 20 { // enough new users to rewrite the dictionary
			rows += fmt.Sprintf("%d,4,5\n", 2+id*id*20)
		}
		request.Sources, request.Force = []string{s.write("new.csv", rows)}, true
		_, err := s.Load(s.t.Context(), request)
		return err
	}
}

func ingesting(request wire.IngestRequest) func(*logStore) error {
	return func(s *logStore) error {
		report, err := s.tryIngest("orders", s.write("events.csv", "uid,time,n\n13,2027-01-01,64\n1,2026-12-31,128\n"), request)
		if err != nil {
			return err
		}
		return repeatedIf(report.Repeated > 0)
	}
}

func posting(key string, replace bool) func(*logStore) error {
	return func(s *logStore) error {
		report, err := s.tryPost("orders", key, `{"uid": 14, "time": "2027-01-02", "n": 256}`+"\n"+`{"uid": 1, "time": "2027-01-01", "n": 512}`, replace)
		if err != nil {
			return err
		}
		return repeatedIf(report.Repeated > 0)
	}
}

func updating(s *logStore) error {
	request := updatesOf(`{"id": 2, "set": {"a": 0, "live": 0}}, {"id": "new", "set": {"e": 1}}`)
	request.Key = "once"
	reply, err := client.Call(s.t.Context(), s.Client, wire.Update, request)
	if err != nil {
		return err
	}
	return repeatedIf(reply.Repeated)
}

func calling[Request, Reply any](route wire.Route[Request, Reply], request Request) func(*logStore) error {
	return func(s *logStore) error { return try(s.server, route, request) }
}

func compacting(s *logStore) error { return s.engine.Compact() }

var orders = wire.LogName{Log: "orders"}

var writes = map[string]write{
	"load":       {do: loading(wire.LoadRequest{})},
	"merge load": {do: loading(wire.LoadRequest{Merge: true})},
	"stage":      {do: loading(wire.LoadRequest{Stage: true})},
	"switch":     {do: calling(wire.Switch, wire.SwitchRequest{}), short: true},
	"rollback":   {do: calling(wire.Rollback, wire.Nothing{})},
	"discard":    {do: calling(wire.Discard, wire.Nothing{})},

	"update":              {do: updating, keyed: true, short: true},
	"update in a new log": {do: updating, keyed: true, short: true, before: func(s *logStore) { check(s.t, compacting(s)) }},
	"live batch":          {do: posting("once", false), keyed: true, short: true},
	"replace live batch":  {do: posting("earlier", true), keyed: true},
	"ingest":              {do: ingesting(wire.IngestRequest{}), keyed: true},
	"delete batch":        {do: calling(wire.TrimLog, wire.TrimRequest{LogName: orders, Batch: "first"})},
	"apply view":          {do: calling(wire.ApplyView, wire.ApplyRequest{Name: "sales", Definition: "logs: {orders: {metrics: {n: count()}}}"}), again: true},
	"expiry":              {do: calling(wire.KeepLog, wire.KeepRequest{LogName: orders, Keep: "5d"}), again: true},
	"checkpoint and merge": {do: compacting, again: true, unseen: true, before: func(s *logStore) {
		s.post("orders", "", `{"uid": 2, "time": "2027-01-01", "n": 1024}`)
	}},

	"erase": {do: calling(wire.Erase, wire.EraseRequest{IDs: []wire.ID{"3", "10"}}), again: true},
	"purge": {again: true, do: func(s *logStore) error {
		_, err := s.engine.Purge(s.t.Context(), func([]string) error { return nil }) // the catalog is on another disk
		if err == nil && len(s.unlisted()) > 0 {
			s.t.Errorf("a purge has left %q", s.unlisted())
		}
		return err
	}},
}
