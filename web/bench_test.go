package web_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"profiled/wire"
)

// timed runs some JavaScript in the page, and gives the milliseconds until a condition holds and a frame has shown it.
func timed(b *tab, action, condition string) float64 {
	b.t.Helper()
	return script[float64](b, `async () => {
		const $ = (selector) => document.querySelector(selector), before = $('output').textContent, start = performance.now()
		`+action+`
		do {
			await new Promise(requestAnimationFrame)
			if (performance.now() - start > 30000) throw new Error('no change')
		} while (!(`+condition+`))
		await new Promise((painted) => setTimeout(painted))
		return performance.now() - start
	}`)
}

func report(b *testing.B, name string, times []float64) {
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2], name+"-median-ms")
	b.ReportMetric(times[len(times)*95/100], name+"-p95-ms")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkClickToCount switches an AND to an OR and back, with the profile showing, as a user would have it.
func BenchmarkClickToCount(b *testing.B) {
	users := os.Getenv("PROFILED_BENCH_USERS")
	if users == "" {
		b.Skip("set PROFILED_BENCH_USERS to the absolute path of the benchmark's users.parquet")
	}
	s := serve(b)
	_, err := s.Load(b.Context(), wire.LoadRequest{Input: wire.Input{Sources: []string{users}}})
	check(b, err)
	page := s.browse(adminToken)
	page.open("", "q", "gender = 'M' AND member_level < 5 OR age IN (20, 25, 30)")
	var times []float64
	for b.Loop() {
		page.see(".loaded[aria-busy=false] > .profiles", "")
		times = append(times, timed(page, `$('.join').click()`, `$('output').textContent !== before`))
	}
	report(b, "count", times)
}

// BenchmarkPicker opens the picker of 2,000 tags, and searches it.
func BenchmarkPicker(b *testing.B) {
	const tags = 2000
	header := "id"
	for i := range tags {
		header += fmt.Sprint(",tag_", i)
	}
	page := serve(b).load("users.csv", header+"\n1"+strings.Repeat(",a", tags)+"\n").browse(adminToken)
	page.see(".profiles", "")
	var opening, searching []float64
	for b.Loop() {
		opening = append(opening, timed(page, `$('.adders button').click()`, `$('[role=option]')`))
		searching = append(searching, timed(page,
			`$('.dropdown input').value = 'tag_19'; $('.dropdown input').dispatchEvent(new Event('input'))`, `$('[role=option] .clip').textContent === 'tag_19'`))
		timed(page, `$('.dropdown').hidePopover()`, `!$('[role=option]')`)
	}
	report(b, "open", opening)
	report(b, "search", searching)
}
