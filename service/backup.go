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

// BackupSpool matches the directories in which a backup copies the catalog. A process that is killed leaves its own.
const BackupSpool = "backup-*"

// Backup answers wire.Backup. Whatever database the catalog is in, the backup has it as a SQLite file.
func (s *Service) Backup(ctx context.Context, out io.Writer) error {
	keeper, err := s.safekeeper("backup")
	if err != nil {
		return err
	} else if err := s.recordUpdates(); err != nil {
		return err
	}
	var writeStore func(add func(name string, data []byte) error) error
	release := func() {}
	defer func() { release() }()
	file, err := s.catalogFile(ctx, func() { writeStore, release = keeper.Backup() })
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it was only read
	if err := s.record(ctx, "backup", "the store and the catalog"); err != nil {
		return err
	}
	w := backup.NewWriter(out)
	if err = w.Add(backup.Catalog, file.Data); err == nil {
		err = writeStore(func(name string, data []byte) error { return w.Add(backup.StorePrefix+name, data) })
	}
	return w.Finish(err)
}

// catalogFile copies the catalog, and calls meanwhile at a moment when the engine has the sets of just its audiences.
func (s *Service) catalogFile(ctx context.Context, meanwhile func()) (*vfs.Mapping, error) {
	spool, err := os.MkdirTemp(s.config.SpoolDir, BackupSpool)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(spool) // the mapping outlives the name
	copied, err := catalog.OpenFile(ctx, filepath.Join(spool, backup.Catalog))
	if err != nil {
		return nil, err
	}
	s.authoring.Lock()
	err = s.catalog.CopyAuthored(ctx, copied)
	meanwhile()
	s.authoring.Unlock()
	if err == nil {
		err = s.catalog.CopyHistory(ctx, copied)
	}
	if err = errors.Join(err, copied.Close()); err != nil {
		return nil, err
	}
	return vfs.Disk(spool).Map(backup.Catalog)
}
