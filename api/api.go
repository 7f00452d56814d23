// Package api serves the service over HTTP: routes, authentication and the OpenAPI document. It has no query logic.
package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/gin-gonic/gin"

	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/service"
	"profiled/wire"
)

// Access says who can reach a handler.
type Access struct {
	// Token is the admin's bearer token.
	Token string
	// Local is for the store's socket, whose file mode has done the checking.
	Local bool
	// Console is the static files of the console, if it is served. They need no token.
	Console fs.FS
	// Traffic is shared with the service's other handlers. Without it the handler has its own, with no Limits.
	Traffic *Traffic
}

type server struct {
	service    *service.Service
	traffic    *Traffic
	routes     gin.IRoutes
	operations []operation
}

func init() { gin.SetMode(gin.ReleaseMode) }

// New returns the handler of all routes.
func New(svc *service.Service, access Access) http.Handler {
	traffic := access.Traffic
	if traffic == nil {
		traffic = NewTraffic(svc, Limits{})
	}
	router := gin.New()
	router.Use(traffic.observe)
	router.UseEscapedPath = true // an ID may have a slash
	router.UnescapePathValues = false
	router.RedirectTrailingSlash, router.HandleMethodNotAllowed = false, true
	router.NoRoute(func(c *gin.Context) {
		fail(c, fault.NotFound.Errorf("there is no %s; /openapi.json lists the routes", c.Request.URL.Path))
	})
	router.NoMethod(func(c *gin.Context) {
		fail(c, problem(http.StatusMethodNotAllowed, c.Request.URL.Path+" takes "+c.Writer.Header().Get("Allow")))
	})
	router.GET("/healthz", func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	router.GET("/readyz", traffic.ready)

	s := &server{service: svc, traffic: traffic, routes: router.Group("", authenticate(svc, access))}
	s.addRoutes()
	s.addConsole(router, access.Console)

	document := sync.OnceValue(s.openAPI)
	s.routes.GET("/openapi.json", func(c *gin.Context) { c.JSON(http.StatusOK, document()) })
	s.routes.GET("/metrics", gin.WrapH(traffic.metrics.handler))
	return router
}

func authenticate(svc *service.Service, access Access) gin.HandlerFunc {
	admin := sha256.Sum256([]byte(access.Token))
	return func(c *gin.Context) {
		ctx, caller := c.Request.Context(), service.Caller{Name: service.LocalName, Role: wire.Admin, Local: true}
		if scheme, token, _ := strings.Cut(c.GetHeader("Authorization"), " "); !access.Local {
			known, sum := token != "" && strings.EqualFold(scheme, "Bearer"), sha256.Sum256([]byte(token))
			var err error
			if caller = (service.Caller{Name: service.AdminName, Role: wire.Admin}); known && subtle.ConstantTimeCompare(sum[:], admin[:]) != 1 {
				caller, known, err = svc.Authenticate(ctx, token)
			}
			if err == nil && !known {
				c.Header("WWW-Authenticate", "Bearer")
				err = problem(http.StatusUnauthorized, "the token is missing or wrong; send it as Authorization: Bearer TOKEN")
			}
			if err != nil {
				fail(c, err)
				return
			}
		}
		exchangeOf(c).caller = caller.Name
		c.Request = c.Request.WithContext(service.WithCaller(ctx, caller))
	}
}

func problem(status int, detail string) *wire.Problem {
	return &wire.Problem{Title: http.StatusText(status), Status: status, Detail: detail}
}

// respond runs serve, and reports its failure.
func respond(c *gin.Context, serve func() error) {
	if err := parallel.Guard(serve); err != nil {
		clear(c.Writer.Header())
		fail(c, err)
	}
}

func fail(c *gin.Context, err error) {
	x, p := exchangeOf(c), *service.ProblemOf(err)
	x.status, p.RequestID = p.Status, x.id
	if service.LogFailure(err, "request_id", x.id); c.Writer.Written() {
		// Breaking the connection is the only way left to say that the reply is not whole.
		panic(http.ErrAbortHandler)
	}
	if p.RetryAfter > 0 {
		c.Header("Retry-After", strconv.Itoa(p.RetryAfter))
	}
	c.Header(wire.HeaderRequestID, x.id)
	c.Header("Content-Type", "application/problem+json")
	c.Abort()
	c.PureJSON(p.Status, p)
}
