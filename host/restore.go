package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"profiled/abswitch"
	"profiled/catalog"
	"profiled/embedded"
	"profiled/internal/backup"
	"profiled/internal/vfs"
	"profiled/loader/source"
	"profiled/service"
	"profiled/wire"
)

// restoringDir has a backup until it is known to be sound. It is inside the data directory, which may be a file system's root.
const restoringDir = "restoring"

// Restore makes a data directory of a backup. It leaves no store unless the backup is whole and passes Verify.
func Restore(ctx context.Context, config Config, archive io.Reader) (*wire.VerifyReply, error) {
	if err := errors.Join(os.MkdirAll(config.Dir, 0o700), vacant(config.Dir)); err != nil {
		return nil, err
	}
	lock, err := lockDir(config.Dir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	staging := filepath.Join(config.Dir, restoringDir)
	defer os.RemoveAll(staging)
	if err := errors.Join(vacant(config.Dir), os.RemoveAll(staging), os.MkdirAll(filepath.Join(staging, storeDir), 0o700)); err != nil {
		return nil, err
	}
	if err := unpack(ctx, archive, staging); err != nil {
		return nil, err
	}
	reply, err := admit(ctx, config, staging)
	if err != nil {
		return nil, err
	}
	// The store comes last: a directory without one does not pass for restored.
	data, catalogName := vfs.Disk(config.Dir), catalogFile
	if config.Catalog != "" {
		catalogName = elsewhereFile
	}
	_ = data.Remove(storeDir) // a command that waits for the lock has made an empty one
	for _, name := range []string{catalogName, storeDir} {
		if err := errors.Join(os.Rename(filepath.Join(staging, name), data.Path(name)), data.Sync()); err != nil {
			return nil, err
		}
	}
	return reply, vfs.Disk(filepath.Join(config.Dir, "..")).Sync()
}

// vacant refuses a directory with any of a store's data.
func vacant(dir string) error {
	names, _ := vfs.Disk(dir).List()
	stored, _ := vfs.Disk(filepath.Join(dir, storeDir)).List()
	taken := func(name string) bool {
		return strings.HasPrefix(name, catalogFile) || name == elsewhereFile || name == clusterFile
	}
	if len(stored) > 0 || slices.ContainsFunc(names, taken) {
		return fmt.Errorf("%s has a store or a catalog already; name a new directory with --data, or move that one away", dir)
	}
	return nil
}

// unpack takes only the names that a data directory has, none of which can lead out of it.
func unpack(ctx context.Context, archive io.Reader, dir string) error {
	seen := map[string]bool{}
	err := backup.Read(archive, func(name string, size int64, content io.Reader) error {
		if file, stored := strings.CutPrefix(name, backup.StorePrefix); seen[name] || name != backup.Catalog && (!stored || !abswitch.IsFileName(file)) {
			return fmt.Errorf("this is no backup: it has %.80q", name)
		} else if err := errors.Join(ctx.Err(), vfs.NeedRoom(vfs.Disk(dir), size, name)); err != nil {
			return err
		}
		seen[name] = true
		return vfs.Write(vfs.Disk(dir), name, func(out io.Writer) error { _, err := io.Copy(out, content); return err })
	})
	if err != nil {
		return err
	} else if !seen[backup.Catalog] {
		return errors.New("this is no backup: it has no catalog")
	}
	return vfs.Disk(filepath.Join(dir, storeDir)).Sync()
}

// admit verifies an unpacked backup and, if its catalog is to be in PostgreSQL, puts it there.
func admit(ctx context.Context, config Config, dir string) (_ *wire.VerifyReply, err error) {
	store := vfs.Disk(filepath.Join(dir, storeDir))
	reply, err := embedded.VerifyClosed(ctx, store)
	if err != nil {
		return nil, err
	}
	authored, err := catalog.OpenFile(ctx, filepath.Join(dir, catalogFile))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, authored.Close()) }()
	if err := authored.Check(ctx); err != nil {
		reply.Damaged = append(reply.Damaged, service.CatalogDamage(catalogFile, err))
	} else if image, err := abswitch.ReadImage(store); err == nil {
		if err := errors.Join(sameZone(config, image.Zone), service.VerifyAudiences(ctx, authored, slices.Collect(maps.Keys(image.Sets)), reply)); err != nil {
			return nil, err
		}
	}
	if len(reply.Damaged) > 0 {
		first := reply.Damaged[0]
		return nil, fmt.Errorf("the backup's %s (%q) is damaged: %q. Nothing was restored", filepath.Base(first.File), first.Of, first.Problem)
	} else if config.Catalog == "" {
		return reply, nil
	} else if err := moveCatalog(ctx, authored, config.Catalog); err != nil {
		return nil, err
	}
	return reply, vfs.Replace(vfs.Disk(dir), elsewhereFile, []byte(source.Redact(config.Catalog)))
}

func moveCatalog(ctx context.Context, from *catalog.Catalog, url string) error {
	to, err := catalog.OpenURL(ctx, url)
	if err != nil {
		return err
	}
	defer to.Close()
	if empty, err := to.Empty(ctx); err != nil {
		return err
	} else if !empty {
		return fmt.Errorf("%s has a catalog already; name an empty database with --catalog", to.Where())
	} else if err := from.CopyAuthored(ctx, to); err != nil {
		return err
	}
	return from.CopyHistory(ctx, to)
}
