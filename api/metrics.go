package api

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"profiled/engine"
	"profiled/internal/admit"
)

type metrics struct {
	handler  http.Handler
	requests *prometheus.CounterVec
	latency  *prometheus.HistogramVec
	shed     prometheus.Counter
}

func newMetrics(gate *admit.Gate, sources []func() []engine.Gauge) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), gauges{gate, sources})
	with := promauto.With(registry)
	return &metrics{
		handler:  promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 16}),
		requests: with.NewCounterVec(prometheus.CounterOpts{Name: "profiled_requests_total", Help: "Requests that have ended."}, []string{"route", "status"}),
		latency: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "profiled_request_duration_seconds", Help: "Time from a request's headers to the end of its reply.",
			Buckets: []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60},
		}, []string{"route"}),
		shed: with.NewCounter(prometheus.CounterOpts{Name: "profiled_requests_shed_total", Help: "Requests that were told to come again later."}),
	}
}

func (m *metrics) count(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.latency.WithLabelValues(route).Observe(took.Seconds())
	if status == http.StatusTooManyRequests {
		m.shed.Inc()
	}
}

// gauges are read when they are asked for.
type gauges struct {
	gate    *admit.Gate
	sources []func() []engine.Gauge
}

// Describe implements prometheus.Collector. It names nothing, since each engine has figures of its own.
func (gauges) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (g gauges) Collect(out chan<- prometheus.Metric) {
	send := func(name, help string, value float64, labels prometheus.Labels) {
		kind := prometheus.GaugeValue
		if strings.HasSuffix(name, "_total") {
			kind = prometheus.CounterValue
		}
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("profiled_"+name, help, nil, labels), kind, value)
	}
	send("request_memory_bytes", "Memory that requests are reckoned to hold.", float64(g.gate.Held()), nil)
	g.gate.Lanes(func(lane admit.Lane, running, waiting int) {
		send("requests_running", "Requests that have their turn.", float64(running), prometheus.Labels{"lane": string(lane)})
		send("requests_waiting", "Requests that wait for their turn.", float64(waiting), prometheus.Labels{"lane": string(lane)})
	})
	for _, source := range g.sources {
		for _, gauge := range source() {
			send(gauge.Name, gauge.Help, gauge.Value, nil)
		}
	}
}
