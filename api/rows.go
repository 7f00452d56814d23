package api

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"profiled/export"
	"profiled/wire"
)

// handleRows serves a route whose reply is a table, as JSON or CSV.
func handleRows[Request interface{ WantsCSV() bool }](s *server, route wire.Route[Request, wire.Rows], answer func(context.Context, Request) (*wire.Rows, error)) {
	register(s, route, func(c *gin.Context, request Request) error {
		reply, err := answer(c.Request.Context(), request)
		if err != nil {
			return err
		} else if !request.WantsCSV() {
			c.PureJSON(http.StatusOK, reply)
			return nil
		}
		c.Header("Content-Type", "text/csv; charset=utf-8")
		return export.WriteRows(c.Writer, reply.Columns, reply.Rows)
	})
}
