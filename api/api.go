// Package api serves the service over HTTP: routes, authentication and the OpenAPI document. It has no query logic.
package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
	"sync"

	"github.com/gin-gonic/gin"

	"profiled/internal/fault"
	"profiled/service"
	"profiled/wire"
)

// Access says who can reach a handler.
type Access struct {
	// Token is the admin's bearer token.
	Token string
	// Local is for the store's socket, whose file mode has done the checking.
	Local bool
}

type server struct {
	service    *service.Service
	routes     gin.IRoutes
	operations []operation
}

func init() { gin.SetMode(gin.ReleaseMode) }

// New returns the handler of all routes.
func New(svc *service.Service, access Access) http.Handler {
	router := gin.New()
	router.UseEscapedPath = true // an ID may have a slash
	router.UnescapePathValues = false
	router.RedirectTrailingSlash, router.HandleMethodNotAllowed = false, true
	router.NoRoute(func(c *gin.Context) {
		fail(c, fault.NotFound.Errorf("there is no %s; /openapi.json lists the routes", c.Request.URL.Path))
	})
	router.NoMethod(func(c *gin.Context) {
		fail(c, problem(http.StatusMethodNotAllowed, c.Request.URL.Path+" takes "+c.Writer.Header().Get("Allow")))
	})
	for _, path := range []string{"/healthz", "/readyz"} {
		router.GET(path, func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	}

	s := &server{service: svc, routes: router.Group("", authenticate(access))}
	handle(s, wire.Count, svc.Count)
	handle(s, wire.Profile, svc.Profile)
	register(s, wire.Export, s.export)
	handle(s, wire.Tags, svc.Tags)
	handle(s, wire.User, svc.User)
	handleRaw(s, wire.Upload, svc.Upload)
	handle(s, wire.Load, svc.Load)
	handle(s, wire.Jobs, svc.Jobs)
	handle(s, wire.GetJob, svc.Job)
	handle(s, wire.CancelJob, svc.CancelJob)
	handle(s, wire.Drop, svc.Drop)
	handle(s, wire.Generations, svc.Generations)
	handle(s, wire.Switch, svc.Switch)
	handle(s, wire.Rollback, svc.Rollback)
	handle(s, wire.Discard, svc.Discard)

	document := sync.OnceValue(s.openAPI)
	s.routes.GET("/openapi.json", func(c *gin.Context) { c.JSON(http.StatusOK, document()) })
	return router
}

func authenticate(access Access) gin.HandlerFunc {
	want := sha256.Sum256([]byte(access.Token))
	return func(c *gin.Context) {
		scheme, token, _ := strings.Cut(c.GetHeader("Authorization"), " ")
		got := sha256.Sum256([]byte(token))
		if !access.Local && (!strings.EqualFold(scheme, "Bearer") || token == "" || subtle.ConstantTimeCompare(got[:], want[:]) != 1) {
			c.Header("WWW-Authenticate", "Bearer")
			fail(c, problem(http.StatusUnauthorized, "the token is missing or wrong; send it as Authorization: Bearer TOKEN"))
			return
		}
		c.Request = c.Request.WithContext(service.WithCaller(c.Request.Context(), service.Caller{Name: "admin", Role: wire.Admin, Local: access.Local}))
	}
}

func problem(status int, detail string) *wire.Problem {
	return &wire.Problem{Title: http.StatusText(status), Status: status, Detail: detail}
}

func fail(c *gin.Context, err error) {
	p := service.ProblemOf(err)
	c.Header("Content-Type", "application/problem+json")
	c.Abort()
	c.PureJSON(p.Status, p)
}
