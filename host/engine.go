package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"profiled/clickhouse"
	"profiled/embedded"
	"profiled/engine"
	"profiled/internal/vfs"
)

// clusterFile marks a directory whose server has its store in ClickHouse, so that no command starts an empty one there.
const clusterFile = "cluster"

func openEngine(ctx context.Context, config Config, zone string) (engine.Engine, error) {
	store, marker := filepath.Join(config.Dir, storeDir), filepath.Join(config.Dir, clusterFile)
	if config.ClickHouse == "" {
		if _, err := os.Stat(marker); err == nil {
			return nil, fmt.Errorf("%s belongs to a server with its store in ClickHouse; run profiled serve --clickhouse URL, or name one that runs with --server", config.Dir)
		}
		return embedded.Open(vfs.Disk(store), zone)
	}
	if config.Catalog == "" {
		return nil, errors.New("--clickhouse needs --catalog postgres://…, where the servers agree on what is live")
	} else if files, _ := os.ReadDir(store); len(files) > 0 {
		return nil, fmt.Errorf("%s has a store of its own; give a server of ClickHouse another directory with --data", config.Dir)
	}
	opened, err := clickhouse.Open(ctx, clickhouse.Config{
		URL: config.ClickHouse, Cluster: config.Cluster, Catalog: config.Catalog, Zone: zone, SpoolDir: filepath.Join(config.Dir, runDir),
	})
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(marker, nil, 0o600); err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return opened, nil
}
