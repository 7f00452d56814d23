package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"

	"profiled/engine"
	"profiled/internal/admit"
	"profiled/internal/parallel"
	"profiled/service"
	"profiled/wire"
)

// Limits are those that the server's owner chooses. Each is off at 0.
type Limits struct {
	// Query is how long a query may take, and Request any other request.
	Query, Request time.Duration
	// Stall is how long a client may take to send or receive the next piece of a body.
	Stall time.Duration
	// Slow is the time from which a query is logged.
	Slow time.Duration
	// Memory is the bytes that requests may hold together, and Upload the size of one file.
	Memory, Upload int64
}

// Traffic admits, counts and logs the requests to one service.
type Traffic struct {
	service  *service.Service
	limits   Limits
	gate     *admit.Gate
	metrics  *metrics
	stopping atomic.Bool
}

// NewTraffic returns a service's traffic, with any more figures for its metrics.
func NewTraffic(svc *service.Service, limits Limits, gauges ...func() []engine.Gauge) *Traffic {
	gate := admit.NewGate(limits.Memory)
	return &Traffic{service: svc, limits: limits, gate: gate, metrics: newMetrics(gate, append(gauges, svc.Gauges))}
}

// Stopping makes /readyz fail from now on. Requests are still answered.
func (t *Traffic) Stopping() { t.stopping.Store(true) }

func (t *Traffic) ready(c *gin.Context) {
	reason := "the server is stopping"
	if !t.stopping.Load() {
		err := t.service.Ready(c.Request.Context())
		if err == nil {
			c.String(http.StatusOK, "ok\n")
			return
		}
		service.LogFailure(err, "request_id", exchangeOf(c).id)
		reason = "the store or the catalog cannot be read; the log says why" // anyone may ask
	}
	p := problem(http.StatusServiceUnavailable, reason)
	p.RetryAfter = 1
	fail(c, p)
}

// lanes has the lane of each route that is not in admit.Other.
var lanes = func() map[wire.Endpoint]admit.Lane {
	of := map[wire.Endpoint]admit.Lane{}
	for lane, endpoints := range map[admit.Lane][]wire.Endpoint{
		admit.Quick: {
			wire.Count.Endpoint, wire.Counts.Endpoint, wire.Tags.Endpoint, wire.User.Endpoint, wire.UserAudiences.Endpoint,
			wire.CheckUsers.Endpoint, wire.Parse.Endpoint, wire.Print.Endpoint,
		},
		admit.Heavy: {
			wire.Profile.Endpoint, wire.Crosstab.Endpoint, wire.Explain.Endpoint, wire.Changes.Endpoint, wire.Members.Endpoint,
			wire.TagValues.Endpoint, wire.Overlap.Endpoint, wire.Audiences.Endpoint, wire.GetAudience.Endpoint, wire.UserEvents.Endpoint,
			wire.QueryLog.Endpoint, wire.QueryView.Endpoint, wire.Funnel.Endpoint, wire.Retention.Endpoint,
		},
		admit.Build: {
			wire.PutAudience.Endpoint, wire.Split.Endpoint, wire.ApplyView.Endpoint, wire.RefreshView.Endpoint, wire.LoadLookup.Endpoint,
			wire.Verify.Endpoint,
		},
		admit.Bulk: {wire.Export.Endpoint, wire.ExportTable.Endpoint, wire.Backup.Endpoint},
	} {
		for _, e := range endpoints {
			of[e] = lane
		}
	}
	return of
}()

func isQuery(lane admit.Lane) bool { return lane == admit.Quick || lane == admit.Heavy }

// run reads a request and then, in its turn, serves it, all within the limits. Reading comes first so that a slow
// sender holds no turn, and because only then does net/http notice a client that has gone.
func (t *Traffic) run(c *gin.Context, e wire.Endpoint, read, serve func() error) error {
	x, limit, flag := exchangeOf(c), t.limits.Request, "--request-timeout"
	if x.lane = lanes[e]; x.lane == "" {
		x.lane = admit.Other
	} else if isQuery(x.lane) {
		limit, flag = t.limits.Query, "--query-timeout"
	}
	ctx, ticket := t.gate.Begin(c.Request.Context())
	defer ticket.End()
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	c.Request, x.pace.end = c.Request.WithContext(ctx), after(limit)
	body := t.bodyOf(c, e, x.pace)
	c.Request.Body = body

	err := read()
	if err == nil {
		err = ticket.Enter(ctx, x.lane)
	}
	if err == nil {
		err = parallel.Guard(serve)
	}
	switch x.pace.end = (time.Time{}); { // a refusal may be sent late
	case err == nil:
		return nil
	case body.refusal != nil:
		err = body.refusal
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return problem(http.StatusRequestTimeout, fmt.Sprintf("the request took longer than the server's %s of %v", flag, limit))
	case x.broken || ctx.Err() != nil && errors.Is(err, context.Canceled):
		return problem(statusGone, "the client went away")
	}
	ticket.End()
	body.discard()
	return err
}

// statusGone is the usual status, in logs and metrics, of a request that its client did not wait for.
const statusGone = 499
