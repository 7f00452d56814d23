package systemtest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"profiled/api"
	"profiled/catalog"
	"profiled/embedded"
	"profiled/internal/vfs"
	"profiled/service"
)

// BenchmarkRealtime gives the CPU time of requests, without a network, for profiling. bench/realtime.mjs has the rates.
func BenchmarkRealtime(b *testing.B) {
	const users = 4_000_000
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	dir := b.TempDir()
	engine, err := embedded.Open(vfs.Disk(b.TempDir()), "UTC")
	must(err)
	authored, err := catalog.OpenFile(b.Context(), filepath.Join(dir, "catalog.db"))
	must(err)
	svc := service.New(engine, authored, service.Config{})
	defer svc.Close()
	handler := api.New(svc, api.Access{Local: true})
	send := func(method, path string, body []byte) []byte {
		request, err := http.NewRequest(method, path, bytes.NewReader(body))
		must(err)
		reply := httptest.NewRecorder()
		if handler.ServeHTTP(reply, request); reply.Code >= 300 {
			b.Fatal(reply.Body)
		}
		return reply.Body.Bytes()
	}
	tags := []struct {
		name string
		draw func() string
	}{
		{"city", func() string { return fmt.Sprintf(`"c%d"`, rand.IntN(1+rand.IntN(300))) }},
		{"age", func() string { return fmt.Sprint(16 + rand.IntN(60)) }},
		{"vip", func() string { return fmt.Sprint(rand.IntN(10) == 0) }},
		{"spend", func() string { return fmt.Sprintf("%d.%02d", rand.IntN(5000), rand.IntN(100)) }},
		{"email", func() string { return fmt.Sprintf(`"%x@example.com"`, rand.Int64()) }},
	}
	table := []byte("id,city,age,vip,spend,email\n")
	for id := range users {
		table = fmt.Append(table, id)
		for _, tag := range tags {
			table = append(append(table, ','), tag.draw()...)
		}
		table = append(table, '\n')
	}
	must(os.WriteFile(filepath.Join(dir, "users.csv"), table, 0o600))
	job := send("POST", "/v1/loads", fmt.Appendf(nil, `{"sources": [%q]}`, filepath.Join(dir, "users.csv")))
	send("GET", "/v1/jobs/"+string(bytes.Split(job, []byte(`"`))[3])+"?wait=60", nil)
	send("PUT", "/v1/audiences/a", []byte(`{"expr": "city = 'c3' AND NOT vip OR age IN (20, 25, 30) AND spend > 1000"}`))
	batches := make([][]byte, users/40/1000) // as many for each tag as in realtime.mjs
	for i := range batches {
		batch := []byte(`{"updates":[`)
		for j := range 1000 {
			batch = fmt.Appendf(batch, `{"id":"%d","set":{%q:%s}},`, rand.IntN(users), tags[j%4].name, tags[j%4].draw())
		}
		batches[i] = append(batch[:len(batch)-1], "]}"...)
	}
	run := func(name string, request func(i int)) {
		b.Run(name, func(b *testing.B) {
			request(0)
			start := cpuTime()
			for i := 0; b.Loop(); i++ {
				request(i)
			}
			b.ReportMetric(float64(cpuTime()-start)/1e3/float64(b.N), "cpu-µs/op")
		})
	}
	reads := func(state string) {
		for _, count := range [][2]string{{"labels", "city = 'c3' AND NOT vip OR age IN (20, 25, 30)"}, {"ranges", "spend > 1234.5 AND age < 40"}, {"arithmetic", "spend / age > 50"}} {
			run(state+"/"+count[0], func(int) { send("POST", "/v1/count", fmt.Appendf(nil, `{"expr": %q}`, count[1])) })
		}
		run(state+"/lookup", func(int) { send("GET", fmt.Sprint("/v1/users/", rand.IntN(users)), nil) })
		run(state+"/check", func(int) { send("GET", fmt.Sprint("/v1/users/", rand.IntN(users), "/audiences?audience=a"), nil) })
	}
	reads("loaded")
	run("values", func(i int) { send("GET", fmt.Sprint("/v1/tags/email/values?offset=", i*100%users), nil) })
	run("search", func(int) { send("GET", "/v1/tags/email/values?search=abcd", nil) })
	run("1000 updates", func(i int) { send("POST", "/v1/updates", batches[i%len(batches)]) })
	for _, batch := range batches {
		send("POST", "/v1/updates", batch)
	}
	must(engine.Compact())
	reads("patched")
}

func cpuTime() int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for other targets
	return usage.Utime.Nano() + usage.Stime.Nano()
}
