package api

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"profiled/expr"
	"profiled/internal/admit"
	"profiled/wire"
)

// exchange is what is known of one request and its reply.
type exchange struct {
	id string
	// caller is the name of the token.
	caller  string
	request any
	lane    admit.Lane
	pace    pace
	// status is that of a failure, even if it came too late to be sent. broken says that the reply could not be written.
	status int
	broken bool
}

func exchangeOf(c *gin.Context) *exchange { return c.Writer.(pacedWriter).exchange }

// observe gives a request its ID, and in the end counts and logs it. A path or a query string may have a user's ID or a
// ticket, so only the route's pattern is kept.
func (t *Traffic) observe(c *gin.Context) {
	start, x := time.Now(), &exchange{id: rand.Text()[:16], pace: pace{connection: http.NewResponseController(c.Writer), stall: t.limits.Stall}}
	c.Writer = pacedWriter{c.Writer, x}
	c.Header(wire.HeaderRequestID, x.id)
	defer func() {
		route, took := "unknown", time.Since(start)
		if c.FullPath() != "" {
			route = c.Request.Method + " " + c.FullPath()
		}
		if x.status == 0 {
			x.status = c.Writer.Status()
		}
		t.metrics.count(route, x.status, took)
		t.log(c, x, route, took)
		x.pace.write(0) // for what net/http still has to send
	}()
	c.Next()
}

func (t *Traffic) log(c *gin.Context, x *exchange, route string, took time.Duration) {
	level, message := slog.LevelDebug, "request"
	slow := t.limits.Slow > 0 && took >= t.limits.Slow && x.lane != "" && x.lane != admit.Other
	if slow {
		level, message = slog.LevelWarn, "slow query"
	} else if x.status >= http.StatusBadRequest {
		level = slog.LevelInfo
	}
	if !slog.Default().Enabled(c.Request.Context(), level) {
		return
	}
	attributes := []any{"request_id", x.id, "route", route, "status", x.status, "ms", float64(took.Microseconds()) / 1000, "caller", x.caller}
	// A request that was refused may have anything where a name should be.
	if slow && slices.Contains([]int{http.StatusOK, http.StatusRequestTimeout, statusGone}, x.status) {
		attributes = append(attributes, "query", outline(x.request))
	}
	slog.Log(c.Request.Context(), level, message, attributes...)
}

// outline is the start of a request's expressions, without their values.
func outline(request any) string {
	const most = 2000
	var out strings.Builder
	var walk func(key string, value any)
	walk = func(key string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				walk(key, value[key])
			}
		case []any:
			for _, item := range value {
				walk(key, item)
			}
		case string:
			if out.Len() < most && slices.Contains([]string{"expr", "exprs", "where", "having", "metrics", "group_by"}, key) {
				if tree, err := expr.Parse(value); err == nil {
					fmt.Fprintf(&out, "; %s: %s", key, tree.Masked())
				}
			}
		}
	}
	var fields any
	if text, err := json.Marshal(request); err == nil && json.Unmarshal(text, &fields) == nil {
		walk("", fields)
	}
	return fmt.Sprintf("%.*s", most, strings.TrimPrefix(out.String(), "; "))
}
