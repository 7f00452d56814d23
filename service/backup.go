package service

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"profiled/catalog"
	"profiled/internal/backup"
	"profiled/internal/vfs"
)

// Backup answers wire.Backup. Whatever database the catalog is in, the backup has it as a SQLite file.
func (s *Service) Backup(ctx context.Context, out io.Writer) error {
	keeper, err := s.safekeeper("backup")
	if err != nil {
		return err
	} else if err := s.recordUpdates(); err != nil {
		return err
	}
	spool, err := os.MkdirTemp(s.config.SpoolDir, "backup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(spool)
	copied, err := catalog.OpenFile(ctx, filepath.Join(spool, backup.Catalog))
	if err != nil {
		return err
	}
	// An audience is a row in the catalog and a set in the engine, and only authors change either.
	s.authoring.Lock()
	err = s.catalog.CopyAuthored(ctx, copied)
	writeStore, release := keeper.Backup()
	s.authoring.Unlock()
	defer release()
	if err == nil {
		err = s.catalog.CopyHistory(ctx, copied)
	}
	if err = errors.Join(err, copied.Close()); err != nil {
		return err
	}
	file, err := vfs.Disk(spool).Map(backup.Catalog)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := s.record(ctx, "backup", "the store and the catalog"); err != nil {
		return err
	}
	w := backup.NewWriter(out)
	if err = w.Add(backup.Catalog, file.Data); err == nil {
		err = writeStore(func(name string, data []byte) error { return w.Add(backup.StorePrefix+name, data) })
	}
	return w.Finish(err)
}
