package inputs

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"profiled/column"
	"profiled/internal/outside"
	"profiled/loader"
	"profiled/loader/source"
	"profiled/wire"
)

// states lists those of the jobs, oldest first.
func (s *store) states() (states []string) {
	for _, job := range slices.Backward(call(s, wire.Jobs, wire.JobsRequest{}).Jobs) {
		states = append(states, job.State)
	}
	return states
}

// awaitJobs waits until n jobs have ended, and checks that there are no more.
func (s *store) awaitJobs(n int) {
	s.t.Helper()
	for giveUp := time.Now().Add(time.Minute); time.Now().Before(giveUp); time.Sleep(5 * time.Millisecond) {
		if states := s.states(); len(states) > n {
			break
		} else if len(states) == n && !slices.Contains(states, wire.Running) {
			return
		}
	}
	s.t.Fatalf("the jobs are %v, want %d that have ended", s.states(), n)
}

func TestJobsAreCancelledAndRemembered(t *testing.T) {
	t.Parallel()
	database := outside.Postgres(t)
	s := newStore(t, database)
	s.load("", s.write("good", files{"users": cleanCSV}))
	s.refuses("", s.write("bad", files{"users": "id,age\n1\n"}))
	endless := s.request(`'query': 'SELECT 1 AS id, 99 AS age FROM pg_sleep(600)', 'force': true`, database)
	job := call(s, wire.Load, endless)
	if state := call(s, wire.GetJob, wire.JobRequest{ID: job.ID}).State; state != wire.Running {
		t.Errorf("the job is %s", state)
	}
	if state := call(s, wire.CancelJob, wire.JobRequest{ID: job.ID}).State; state != wire.Cancelled {
		t.Errorf("the cancelled job is %s", state)
	}
	call(s, wire.Load, endless)
	s.restart()

	s.holds(clean)
	if got, want := s.states(), []string{wire.Done, wire.Failed, wire.Cancelled, wire.Cancelled}; !slices.Equal(got, want) {
		t.Fatalf("the jobs are %v, want %v", got, want)
	}
	jobs := call(s, wire.Jobs, wire.JobsRequest{}).Jobs
	says(t, jobs[2].Error.Detail, "line 2")
	if done := call(s, wire.GetJob, wire.JobRequest{ID: jobs[3].ID}); done.Progress != 1 || done.Report.Users != 2 {
		t.Errorf("the first job is %+v", done)
	}
}

func TestProgressRisesToOne(t *testing.T) {
	t.Parallel()
	dir := newStore(t).write("", files{"users": rows("id,a,b", 50_000, func(i int) string { return fmt.Sprint(i, ",1,x") })})
	env := loader.Env{Zone: time.UTC, Access: source.Access{Anywhere: true}, Progress: new(loader.Progress)}
	table, err := loader.Open(t.Context(), wire.Input{Sources: []string{dir}}, env)
	check(t, err)
	defer table.Close()
	reader, cells, shares := table.NewReader(), new(column.Cells), []float64{0, env.Progress.Share()}
	check(t, reader.ReadIDs(t.Context(), cells))
	for _, field := range table.Fields {
		check(t, reader.Read(t.Context(), field, column.Type{}, cells))
		shares = append(shares, env.Progress.Share())
	}
	if !slices.IsSorted(shares) || len(slices.Compact(slices.Clone(shares))) != 4 || shares[3] < 0.99 || shares[3] > 1 {
		t.Errorf("the shares are %v", shares)
	}
}
