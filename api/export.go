package api

import (
	"net/url"
	"strconv"

	"github.com/gin-gonic/gin"

	"profiled/wire"
)

func (s *server) export(c *gin.Context, request wire.ExportRequest) error {
	download, err := s.service.Export(c.Request.Context(), request)
	if err != nil {
		return err
	}
	defer download.Close()
	header := c.Writer.Header()
	header.Set("Content-Type", download.ContentType)
	header.Set("Content-Disposition", "attachment; filename="+download.FileName)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Trailer", wire.HeaderUsers)
	header.Set(wire.HeaderGeneration, download.Generation)
	if download.Seed != nil {
		header.Set(wire.HeaderSeed, strconv.FormatInt(*download.Seed, 10))
	}
	for _, warning := range download.Warnings {
		header.Add(wire.HeaderWarning, url.PathEscape(warning))
	}
	if err := download.Write(c.Request.Context(), c.Writer); err != nil {
		return err
	}
	c.Writer.WriteHeaderNow()
	header.Set(wire.HeaderUsers, strconv.Itoa(download.Users))
	return nil
}
