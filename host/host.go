// Package host runs a data directory in this process: it takes the lock, opens the engine and listens. It also finds
// whoever else does, so that a command reaches the same handlers with or without a server.
package host

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"profiled/api"
	"profiled/catalog"
	"profiled/internal/socket"
	"profiled/internal/vfs"
	"profiled/loader/source"
	"profiled/service"
)

// What a data directory holds. The sockets' directory admits only the owner.
const (
	storeDir    = "store"
	lockFile    = "lock"
	tokenFile   = "token"
	catalogFile = "catalog.db"
	// elsewhereFile says where the catalog is, if not in catalogFile.
	elsewhereFile = "catalog.url"
	runDir        = "run"
	// A server takes every request on serverSocket. A command that holds the lock lets others read through
	// commandSocket.
	serverSocket  = "server.sock"
	commandSocket = "command.sock"
)

// Config says which data directory to use, and how.
type Config struct {
	Dir string
	// Timezone is for a new store; "" is the machine's. An existing store must have it, if it is set.
	Timezone string
	// Catalog is the URL of a PostgreSQL database that takes the place of the directory's own catalog.
	Catalog string
	// ClickHouse, unless it is "", is the URL of a database that takes the place of the directory's own store.
	ClickHouse, Cluster string

	Service service.Config
	Limits  api.Limits
	// TLS, unless it is nil, is for the addresses that Listen serves.
	TLS *tls.Config
}

// Host is an open data directory.
type Host struct {
	Service *service.Service

	traffic *api.Traffic
	config  Config
	dir     string
	lock    *flock.Flock
	socket  string
	servers []*http.Server
	// requests is read-locked by each one, so that a lock waits for them all.
	requests sync.RWMutex
}

var errLocked = errors.New("another process has the store")

func socketPath(dir, name string) string { return filepath.Join(dir, runDir, name) }

// makeDirs creates what a data directory lacks. The name of a new one must outlast a power cut, like all that goes in it.
func makeDirs(dir string) error {
	_, missing := os.Stat(filepath.Join(dir, storeDir))
	err := cmp.Or(os.MkdirAll(filepath.Join(dir, storeDir), 0o700), os.MkdirAll(filepath.Join(dir, runDir), 0o700))
	if err != nil || missing == nil {
		return err
	}
	_ = vfs.Disk(filepath.Join(dir, "..")).Sync() // it need not be ours to read
	return vfs.Disk(dir).Sync()
}

// open creates or opens a data directory and listens on one of its sockets, or returns errLocked.
func open(ctx context.Context, config Config, socketName string) (_ *Host, err error) {
	zone, err := zoneFor(config)
	if err != nil {
		return nil, err
	}
	if err := refuseNewer(ctx, config); err != nil {
		return nil, err
	}
	if err := makeDirs(config.Dir); err != nil {
		return nil, err
	}
	h := &Host{dir: config.Dir, socket: socketPath(config.Dir, socketName)}
	if h.lock, err = lockDir(config.Dir); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = h.Close(context.Background())
		}
	}()
	engine, err := openEngine(ctx, config, zone)
	if err != nil {
		return nil, err
	}
	authored, err := openCatalog(ctx, config)
	if err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	config.Service.SpoolDir = filepath.Join(config.Dir, runDir)
	sweepBackups(config.Service.SpoolDir)
	h.Service = service.New(engine, authored, config.Service)
	h.traffic, h.config = api.NewTraffic(h.Service, config.Limits, h.diskGauges), config
	if err := sameZone(config, engine.Zone().String()); err != nil {
		return nil, err
	}
	listener, err := socket.Listen(h.socket)
	if err != nil {
		return nil, err
	}
	h.serve(listener, api.Access{Local: true})
	return h, nil
}

// openCatalog refuses to go on without the database that a directory has used: its do-not-contact list is there.
func openCatalog(ctx context.Context, config Config) (*catalog.Catalog, error) {
	marker := filepath.Join(config.Dir, elsewhereFile)
	if config.Catalog == "" {
		if where, err := os.ReadFile(marker); err == nil {
			return nil, fmt.Errorf("this store's catalog is at %s; name it with --catalog or PROFILED_CATALOG", where)
		} else if err := lostCatalog(config.Dir); err != nil {
			return nil, err
		}
		return catalog.OpenFile(ctx, filepath.Join(config.Dir, catalogFile))
	}
	if local, err := os.Stat(filepath.Join(config.Dir, catalogFile)); err == nil && local.Size() > 0 {
		return nil, fmt.Errorf("this store has a catalog of its own; to start anew with an empty one in PostgreSQL, remove %s", filepath.Join(config.Dir, catalogFile))
	}
	opened, err := catalog.OpenURL(ctx, config.Catalog)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(marker, []byte(source.Redact(config.Catalog)), 0o600); err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return opened, nil
}

// Serve opens a data directory for a server. While a command has the lock it calls waiting, once, and waits.
func Serve(ctx context.Context, config Config, waiting func()) (*Host, error) {
	for tries := 0; ; tries++ {
		h, err := open(ctx, config, serverSocket)
		if !errors.Is(err, errLocked) {
			return h, err
		}
		if answers(ctx, socketPath(config.Dir, serverSocket)) {
			return nil, fmt.Errorf("another server is running on %s", config.Dir)
		}
		if err := pause(ctx, tries, waiting); err != nil {
			return nil, err
		}
	}
}

// Close lets requests finish until ctx ends, cancels the jobs, and gives up the lock.
func (h *Host) Close(ctx context.Context) (err error) {
	_ = os.Remove(h.socket) // a stale one does no harm
	if err := h.drain(ctx); err != nil {
		return err // the store stays open and locked under them, until the process ends
	}
	if h.Service != nil {
		err = h.Service.Close()
	}
	return errors.Join(err, h.lock.Unlock())
}
