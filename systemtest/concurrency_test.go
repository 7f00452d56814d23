package systemtest

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"profiled/client"
	"profiled/internal/vfs"
	"profiled/wire"
)

// Version v has 1000 + v users, all with a = b = v, so any mixture of two shows. The store is in memory, where a
// mapping that is closed too early reads as zeros.
func TestQueriesNeverMixGenerations(t *testing.T) {
	t.Parallel()
	s := start(t, vfs.NewMemory(), newYear)
	s.load(flat(0, 1000, 0, "a", "b"), wire.LoadRequest{})
	var totals sync.Map
	whole := func(generation string, users int, version string) error {
		if first, _ := totals.LoadOrStore(generation, users); first != users || version != fmt.Sprint(users-1000) {
			return fmt.Errorf("%s had %d users, and now has %d of version %s", generation, first, users, version)
		}
		return nil
	}
	crowd := wire.Crowd{Expr: "a = b"}
	queries := []func() error{
		func() error {
			reply, err := client.Call(t.Context(), s.Client, wire.Count, wire.CountRequest{Crowd: crowd})
			if err != nil {
				return err
			}
			return whole(reply.Generation, reply.Count, fmt.Sprint(reply.Total-1000))
		},
		func() error {
			reply, err := client.Call(t.Context(), s.Client, wire.Profile, wire.ProfileRequest{Crowd: crowd})
			if err != nil {
				return err
			}
			return whole(reply.Generation, reply.Count, string(reply.Tags[1].Max))
		},
		func() error {
			var out bytes.Buffer
			reply, err := s.Export(t.Context(), wire.ExportRequest{Crowd: crowd, Columns: []string{"b"}}, &out)
			if err != nil {
				return err
			}
			return whole(reply.Generation, strings.Count(out.String(), fmt.Sprintf(",%d\n", reply.Users-1000)), fmt.Sprint(reply.Users-1000))
		},
	}
	changing, done := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	defer readers.Wait()
	defer done()
	for _, query := range queries {
		readers.Go(func() {
			for ok := true; ok; ok = changing.Err() == nil {
				if err := query(); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	last := fewerOnClickHouse(t, 12)
	for v := 1; v <= last; v++ {
		if v%2 == 0 {
			s.load(flat(0, 1000+v, int64(v), "a", "b"), wire.LoadRequest{})
			continue
		}
		s.load(flat(0, 1000+v, int64(v), "a"), wire.LoadRequest{Stage: true})
		s.load(flat(0, 1000+v, int64(v), "b"), wire.LoadRequest{Stage: true})
		live := call(s, wire.Switch, wire.SwitchRequest{}).Live
		call(s, wire.Rollback, wire.Nothing{})
		call(s, wire.Switch, wire.SwitchRequest{Generation: live})
	}
	s.wantCount(fmt.Sprintf("a = %d AND b = %[1]d", last), 1000+last)
}

func TestConcurrentLoadsAllEndUpLive(t *testing.T) {
	t.Parallel()
	s := start(t, vfs.NewMemory(), newYear)
	var requests []wire.LoadRequest
	for i, tag := range []string{"a", "b", "c", "d"} {
		requests = append(requests, from(t, flat(1000*i, 5000, int64(i), tag), wire.LoadRequest{}))
	}
	var loads sync.WaitGroup
	for _, request := range requests {
		loads.Go(func() {
			if _, err := s.Load(t.Context(), request); err != nil {
				t.Error(err)
			}
		})
	}
	loads.Wait()
	s.wantCount("TRUE", 8000)
	s.wantCount("a = 0 AND b = 1 AND c = 2 AND d = 3", 2000)
}
