package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"profiled/abswitch"
	"profiled/catalog"
	"profiled/embedded"
	"profiled/internal/vfs"
	"profiled/service"
	"profiled/wire"
)

// refuseNewer turns away a directory that a later version of the program has written, before anything is changed in it.
func refuseNewer(ctx context.Context, config Config) error {
	store := vfs.Disk(filepath.Join(config.Dir, storeDir))
	if manifest, err := store.Map(abswitch.ManifestName); err == nil {
		if err := errors.Join(abswitch.CheckFormat(store.Path(abswitch.ManifestName), manifest.Data), manifest.Close()); err != nil {
			return err
		}
	}
	if config.Catalog != "" {
		return catalog.CheckURLVersion(ctx, config.Catalog)
	}
	return catalog.CheckFileVersion(ctx, filepath.Join(config.Dir, catalogFile))
}

// lostCatalog returns an error if a store has data and its catalog's file is gone. An empty one in its place would
// silently lift the do-not-contact list.
func lostCatalog(dir string) error {
	path := filepath.Join(dir, catalogFile)
	if file, err := os.Stat(path); err == nil && file.Size() > 0 {
		return nil
	} else if image, err := abswitch.ReadImage(vfs.Disk(filepath.Join(dir, storeDir))); err == nil && len(image.Files()) == 0 || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return fmt.Errorf("%s is missing or empty, though the store has data; restore a backup or, to go on without its audiences and tokens, "+
		"copy in that of a new data directory", path)
}

// sweepBackups removes the copies of the catalog that killed backups left, which no purge would clean.
func sweepBackups(spool string) {
	left, _ := fs.Glob(os.DirFS(spool), service.BackupSpool)
	for _, name := range left {
		_ = os.RemoveAll(filepath.Join(spool, name)) // the next start tries again
	}
}

func lockDir(dir string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dir, lockFile))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = errLocked
	}
	return lock, err
}

// lockUnopened locks a data directory that has a store, which need not be able to open.
func lockUnopened(ctx context.Context, config Config) (*flock.Flock, error) {
	if names, _ := os.ReadDir(filepath.Join(config.Dir, storeDir)); len(names) == 0 {
		return nil, fmt.Errorf("there is no store in %s", config.Dir)
	} else if err := refuseNewer(ctx, config); err != nil {
		return nil, err
	}
	return lockDir(config.Dir)
}

// DiscardPatches is embedded.DiscardPatches for a data directory.
func DiscardPatches(ctx context.Context, config Config) ([]error, error) {
	lock, err := lockUnopened(ctx, config)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	return embedded.DiscardPatches(vfs.Disk(filepath.Join(config.Dir, storeDir)))
}

// Inspect is wire.Verify for a data directory that does not open.
func Inspect(ctx context.Context, config Config) (*wire.VerifyReply, error) {
	lock, err := lockUnopened(ctx, config)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	reply, err := embedded.VerifyClosed(ctx, vfs.Disk(filepath.Join(config.Dir, storeDir)))
	if _, elsewhere := os.Stat(filepath.Join(config.Dir, elsewhereFile)); err != nil || config.Catalog != "" || elsewhere == nil {
		return reply, err
	}
	authored, err := openCatalog(ctx, config)
	if err == nil {
		err = errors.Join(authored.Check(ctx), authored.Close())
	}
	if err != nil {
		reply.Damaged = append(reply.Damaged, service.CatalogDamage(filepath.Join(config.Dir, catalogFile), err))
	}
	return reply, ctx.Err()
}
