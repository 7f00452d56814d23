package systemtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"profiled/client"
	"profiled/internal/model"
	"profiled/internal/vfs"
	"profiled/wire"
)

func TestDamagedFilesAreNamedAndNeverMisread(t *testing.T) {
	t.Parallel()
	base, g := vfs.NewMemory(), model.NewGenerator(1, newYear)
	s, table := start(t, base, newYear), g.Table(model.IDs(model.TextIDs, 0, 300), 0)
	table.Tags = []*model.Tag{table.Tag("city"), table.Tag("age"), table.Tag("words")}
	s.load(table, wire.LoadRequest{})
	questions := []func(*server) ([]byte, error){
		answer(wire.Count, wire.CountRequest{Crowd: wire.Crowd{Expr: "age > 30 XOR city LIKE '%1' XOR words = 'tv'"}}),
		answer(wire.Profile, wire.ProfileRequest{Crowd: wire.Crowd{Expr: "NOT age % 2 = 0"}}),
		answer(wire.User, wire.UserRequest{ID: table.IDs[7]}),
		func(s *server) ([]byte, error) {
			var out bytes.Buffer
			_, err := s.Export(t.Context(), wire.ExportRequest{Crowd: wire.Crowd{Expr: "TRUE"}, Columns: []string{"*"}}, &out)
			return out.Bytes(), err
		},
	}
	var answers [][]byte
	for _, ask := range questions {
		right, err := ask(s)
		check(t, err)
		answers = append(answers, right)
	}
	// noticed asks everything of a store in which one file has other content, or with nil is missing.
	noticed := func(name string, content []byte) bool {
		dir := base.Crash(true)
		if check(t, dir.Remove(name)); content != nil {
			check(t, vfs.Replace(dir, name, content))
		}
		s, err := open(t, dir, newYear)
		errs := []error{err}
		for i := 0; err == nil && i < len(questions); i++ {
			got, err := questions[i](s)
			if errs = append(errs, err); err == nil && !bytes.Equal(got, answers[i]) {
				t.Errorf("with %s damaged, question %d has a wrong answer", name, i)
			}
		}
		if errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil }); s != nil {
			s.stop()
		}
		for _, err := range errs {
			if !strings.Contains(err.Error(), name) {
				t.Errorf("%q does not name %s", err, name)
			}
		}
		return len(errs) > 0
	}
	for _, name := range filesOf(t, base, "") {
		mapping, err := base.Map(name)
		check(t, err)
		data := mapping.Data
		for _, content := range [][]byte{nil, {}, data[:len(data)/2], data[:len(data)-1]} {
			if !noticed(name, content) {
				t.Errorf("nobody noticed that %s has %d of its %d bytes", name, len(content), len(data))
			}
		}
		// A flip may land in padding, or in a piece that no question reads.
		flips := 0
		for i := range 40 {
			flipped := slices.Clone(data)
			flipped[[]int{g.IntN(len(data)), len(data) - 1 - i}[i%2]] ^= 1 << g.IntN(8)
			if noticed(name, flipped) {
				flips++
			}
		}
		if flips < 20 {
			t.Errorf("only %d of 40 flipped bits in %s were noticed", flips, name)
		}
	}
}

func answer[Request, Reply any](route wire.Route[Request, Reply], request Request) func(*server) ([]byte, error) {
	return func(s *server) ([]byte, error) {
		reply, err := client.Call(s.t.Context(), s.Client, route, request)
		if err != nil {
			return nil, err
		}
		return json.Marshal(reply)
	}
}

func TestFileCutShortWhileInUse(t *testing.T) {
	dir := vfs.Disk(t.TempDir())
	s := start(t, dir, newYear)
	s.load(flat(0, 20_000, 1, "a"), wire.LoadRequest{})
	s.load(flat(0, 20_000, 2, "a"), wire.LoadRequest{})
	s.wantCount("a + a = 4", 20_000)
	newest := slices.Max(filesOf(t, dir, ".tag"))
	check(t, os.Truncate(dir.Path(newest), 0))
	refused(t, s.tryCount("a + a = 4"), http.StatusInternalServerError, "cut short", newest)
	call(s, wire.Rollback, wire.Nothing{})
	s.wantCount("a = 1", 20_000)
}

func TestExportThatFailsMidwayBreaksTheConnection(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that the first block is sent before the second fails
	s, table := start(t, vfs.NewMemory(), newYear), flat(0, 66_000, 1, "a")
	table.IDs[65_999] = "two\nlines"
	s.load(table, wire.LoadRequest{})
	var out bytes.Buffer
	_, err := s.Export(t.Context(), wire.ExportRequest{Crowd: wire.Crowd{Expr: "TRUE"}}, &out)
	if out.Len() == 0 || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("the export ended after %d bytes with %v, want some and a broken connection", out.Len(), err)
	}
}
