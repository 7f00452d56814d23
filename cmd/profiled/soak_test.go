package main

import (
	"bufio"
	"flag"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var soak = flag.Duration("soak", 3*time.Second, "how long TestSoak runs; from a minute on it also expects flat figures")

// gauge is a metric that must stay flat: it may rise by a fifth, and by slack, in its unit.
type gauge struct {
	name, metric string
	unit, slack  float64
}

var gauges = []gauge{
	{"goroutines", "go_goroutines", 1, 10},
	{"open files", "process_open_fds", 1, 5},
	{"heap, MiB", "go_memstats_heap_inuse_bytes", 1 << 20, 8},
	{"resident, MiB", "process_resident_memory_bytes", 1 << 20, 8},
	{"disk, MiB", "disk without the catalog", 1 << 20, 4},
	{"catalog, MiB", "catalog", 1 << 20, math.Inf(1)}, // its audit trail keeps each export, load and ingest
}

func (s store) measure(p *process) map[string]float64 {
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, p.url+"/metrics", nil)
	s.must(err)
	request.Header.Set("Authorization", "Bearer "+processToken)
	reply, err := p.HTTP.Do(request)
	s.must(err)
	defer reply.Body.Close()
	metrics := map[string]float64{}
	for lines := bufio.NewScanner(reply.Body); lines.Scan(); {
		name, value, _ := strings.Cut(lines.Text(), " ")
		metrics[name], _ = strconv.ParseFloat(value, 64)
	}
	files, _ := filepath.Glob(filepath.Join(s.dir, "catalog.db*"))
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			metrics["catalog"] += float64(info.Size())
		}
	}
	if used := metrics["profiled_disk_used_bytes"]; used > 0 {
		metrics["disk without the catalog"] = used - metrics["catalog"]
	}
	for _, g := range gauges {
		if metrics[g.metric] == 0 {
			s.Errorf("/metrics gives %s, without %s", reply.Status, g.metric)
		}
	}
	return metrics
}

func TestSoak(t *testing.T) {
	const clients, fifths, samples = 64, 5, 20
	inputs := t.TempDir()
	// Keys are kept for a day, up to a number that no soak reaches, so most writes go without.
	w := &workload{store: store{t, t.TempDir()}, keyEvery: 16, streams: []*stream{loads(inputs, time.Second), erasures(2 * time.Second)}}
	for i := range 10 {
		w.streams = append(w.streams, updates(i, 20*time.Millisecond))
	}
	for i := range 6 {
		w.streams = append(w.streams, diary{name: fmt.Sprint("live", i), perDay: 100}.stream(20*time.Millisecond))
	}
	for i := range 2 {
		w.streams = append(w.streams, diary{fmt.Sprint("files", i), inputs, 2}.stream(3*time.Second))
	}
	p := w.launch(inputs)
	w.begin(p)
	idle := w.measure(p)

	stop, history := w.run(p, clients-len(w.streams)), make([][]map[string]float64, fifths)
	defer stop()
	for start, i := time.Now(), 0; i < fifths && !t.Failed(); i++ {
		for end := start.Add(*soak * time.Duration(i+1) / fifths); len(history[i]) == 0 || time.Now().Before(end); {
			time.Sleep(max(*soak/fifths/samples, 200*time.Millisecond))
			history[i] = append(history[i], w.measure(p))
		}
	}
	if stop(); t.Failed() {
		return
	}
	w.audit(p)
	w.report()
	t.Logf("%d clients for %s; the medians of each fifth:", clients, *soak)
	for _, g := range gauges {
		medians := g.medians(history)
		if t.Logf("%-14s %7.1f", g.name, medians); *soak >= time.Minute && medians[fifths-1] > 1.2*medians[1]+g.slack { // the first warms up
			t.Errorf("%s: not flat", g.name)
		}
	}

	// What the clients held must come back once they have gone.
	for giveUp, i := time.Now().Add(time.Minute), 0; i < 2; {
		p.HTTP.CloseIdleConnections()
		time.Sleep(50 * time.Millisecond)
		g := gauges[i]
		if now := w.measure(p)[g.metric]; now <= idle[g.metric]+g.slack {
			t.Logf("%-14s %.0f before the clients came, and %.0f after", g.name, idle[g.metric], now)
			i++
		} else if time.Now().After(giveUp) {
			t.Fatalf("%s: %.0f before the clients came, and %.0f long after", g.name, idle[g.metric], now)
		}
	}
	p.killed.Store(true)
	w.must(p.command.Process.Signal(os.Interrupt))
	p.logged.Wait()
	w.must(p.command.Wait())
	w.audit(w.launch(inputs))
}

func (g gauge) medians(history [][]map[string]float64) (medians []float64) {
	for _, samples := range history {
		var values []float64
		for _, sample := range samples {
			values = append(values, sample[g.metric]/g.unit)
		}
		slices.Sort(values)
		medians = append(medians, values[len(values)/2])
	}
	return medians
}
