// Package api serves the service over HTTP: routes, authentication and the OpenAPI document. It has no query logic.
package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"io/fs"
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
	// Console is the static files of the console, if it is served. They need no token.
	Console fs.FS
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

	s := &server{service: svc, routes: router.Group("", authenticate(svc, access))}
	s.addRoutes()
	s.addConsole(router, access.Console)

	document := sync.OnceValue(s.openAPI)
	s.routes.GET("/openapi.json", func(c *gin.Context) { c.JSON(http.StatusOK, document()) })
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
		c.Request = c.Request.WithContext(service.WithCaller(ctx, caller))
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
