package api

import (
	"bytes"
	"crypto/rand"
	"io/fs"
	"net/http"

	"github.com/gin-gonic/gin"

	"profiled/internal/fault"
	"profiled/service"
	"profiled/wire"
)

// policy lets the console load its own files and nothing else. The nonce is for the text editor's style sheet.
func policy(nonce string) string {
	return "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-" + nonce + "'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
}

// addConsole adds the console's routes. Those on open need no token.
func (s *server) addConsole(open gin.IRoutes, files fs.FS) {
	handle(s, wire.Parse, s.service.Parse)
	handle(s, wire.Print, s.service.Print)
	handle(s, wire.Download, s.service.Ticket)
	open.GET(wire.DownloadsPath+":ticket", func(c *gin.Context) { respond(c, func() error { return s.redeem(c) }) })
	if files != nil {
		open.GET("/", func(c *gin.Context) { respond(c, func() error { return page(c, files) }) })
		open.GET("/assets/:name", func(c *gin.Context) { respond(c, func() error { return asset(c, files) }) })
	}
}

func (s *server) redeem(c *gin.Context) error {
	caller, request, err := s.service.Redeem(c.Request.Context(), c.Param("ticket"))
	if err != nil {
		return err
	}
	c.Request = c.Request.WithContext(service.WithCaller(c.Request.Context(), caller))
	c.Header("Cache-Control", "no-store")
	x := exchangeOf(c)
	x.caller, x.request = caller.Name, request
	return s.traffic.run(c, wire.Export.Endpoint, func() error { return nil }, func() error { return s.export(c, request) })
}

func page(c *gin.Context, files fs.FS) error {
	html, err := fs.ReadFile(files, "index.html")
	if err != nil {
		return err
	}
	nonce := rand.Text()
	c.Header("Content-Security-Policy", policy(nonce))
	c.Header("Referrer-Policy", "no-referrer")
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Cache-Control", "no-store")
	c.Data(http.StatusOK, "text/html; charset=utf-8", bytes.ReplaceAll(html, []byte("STYLE_NONCE"), []byte(nonce)))
	return nil
}

// asset serves a file of the bundle. Its name has a hash of its content, so it never goes stale.
func asset(c *gin.Context, files fs.FS) error {
	name := "assets/" + c.Param("name")
	if _, err := fs.Stat(files, name); err != nil {
		return fault.NotFound.Errorf("the console has no %s; reload the page", c.Request.URL.Path)
	}
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Cache-Control", "public, max-age=31536000, immutable")
	http.ServeFileFS(c.Writer, c.Request, files, name)
	return nil
}
