package clickhouse

import (
	"context"
	"fmt"

	"profiled/clickhouse/chsql"
)

// A table is a pair. NAME_local is on every server and holds its shard's rows, and NAME is a Distributed table over
// those. Every pair has the same sharding key, so a subquery or a join on local tables finds all of a user's rows.
const (
	localSuffix = "_local"
	shardingKey = "xxh3(id)"
)

// cluster is the servers that hold the tables.
type cluster struct {
	*conn
	name string
	// alone says that the cluster is this one server, which needs no Keeper.
	alone, replicated bool
	// shards has the number and the weight of each.
	shards string
}

func findCluster(ctx context.Context, c *conn, name string) (*cluster, error) {
	p := new(chsql.Params)
	row, err := c.row(ctx, statement{
		`SELECT count(), countIf(NOT is_local), max(replica_num), countIf(replica_num > 1 AND NOT ifNull(internal_replication, 0)),
		 toString(arraySort(groupUniqArray((shard_num, shard_weight)))) FROM system.clusters WHERE cluster = ` + p.Text(name), p,
	}, integer, integer, integer, integer, text)
	switch {
	case err != nil:
		return nil, err
	case row[0].Key == 0:
		return nil, fmt.Errorf("ClickHouse at %s has no cluster %q; system.clusters lists those that it has", c.address, name)
	case row[1].Key == row[0].Key:
		return nil, fmt.Errorf("ClickHouse at %s is not one of the servers of the cluster %q; name one that is", c.address, name)
	case row[3].Key > 0:
		return nil, fmt.Errorf("the cluster %q has replicas without internal_replication, which would get each row twice; set it to true", name)
	}
	return &cluster{conn: c, name: name, alone: row[1].Key == 0, replicated: row[2].Key > 1, shards: row[4].Label}, nil
}

const withReplicas = " and replicas"

// place says where a store's rows are. With other shards a user's rows would no longer meet, so it must never change.
func (c *cluster) place() string {
	place := fmt.Sprintf("database %s of cluster %s, with the shards and weights %s", c.database, c.name, c.shards)
	if c.replicated {
		place += withReplicas
	}
	return place
}

// table is the SQL for a pair's Distributed table, and local that for its shard's own.
func (c *cluster) table(name string) string { return chsql.Name(c.database) + "." + name }
func (c *cluster) local(name string) string { return c.table(name) + localSuffix }

// onCluster follows the name in a statement that every server must run.
func (c *cluster) onCluster() string {
	if c.alone {
		return ""
	}
	return " ON CLUSTER " + chsql.Name(c.name)
}

// eachShard is a table of what a query of local tables gives on each shard.
func (c *cluster) eachShard(query string) string {
	return fmt.Sprintf("cluster(%s, view(%s))", chsql.Quote(c.name), query)
}

// define runs DDL. It fails unless every server has done it.
func (c *cluster) define(ctx context.Context, format string, args ...any) error {
	return c.exec(ctx, statement{sql: fmt.Sprintf(format, args...)})
}

// createPair creates a pair. The engine is Null, or starts with one of the MergeTree family, which is replicated if
// the cluster is. The key says which shard a row goes to.
func (c *cluster) createPair(ctx context.Context, name, columns, engine, key string) error {
	if c.replicated && engine != "Null" {
		engine = "Replicated" + engine
	}
	if err := c.define(ctx, "CREATE TABLE %s%s (%s) ENGINE = %s", c.local(name), c.onCluster(), columns, engine); err != nil {
		return err
	}
	return c.define(ctx, "CREATE TABLE %s%s AS %s ENGINE = Distributed(%s, %s, '%s', %s)",
		c.table(name), c.onCluster(), c.local(name), chsql.Quote(c.name), chsql.Quote(c.database), name+localSuffix, key)
}

// fill has each shard insert into its own part of a pair what a query of its local tables gives.
func (c *cluster) fill(ctx context.Context, name string, query statement) error {
	query.sql = fmt.Sprintf("INSERT INTO %s SELECT * FROM %s", c.table(name), c.eachShard(query.sql))
	return c.execWith(ctx, query, settings{"parallel_distributed_insert_select": "2"}, nil)
}

// settle returns once every replica has all that was written to a pair, so that any of them can answer for it.
func (c *cluster) settle(ctx context.Context, name string) error {
	if !c.replicated {
		return nil
	}
	return c.define(ctx, "SYSTEM SYNC REPLICA%s %s LIGHTWEIGHT", c.onCluster(), c.local(name))
}
