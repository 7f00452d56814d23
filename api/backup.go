package api

import (
	"github.com/gin-gonic/gin"

	"profiled/wire"
)

const backupType = "application/x-tar"

func (s *server) backup(c *gin.Context, _ wire.Nothing) error {
	c.Header("Content-Type", backupType)
	c.Header("Content-Disposition", "attachment; filename=profiled.tar")
	err := s.service.Backup(c.Request.Context(), c.Writer)
	if err != nil && c.Writer.Written() {
		c.Writer.Flush() // the archive's last entry says what went wrong
	}
	return err
}
