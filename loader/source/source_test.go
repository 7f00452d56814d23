package source

import (
	"slices"
	"testing"

	"github.com/colinmarc/hdfs/v2/hadoopconf"
)

func TestRedact(t *testing.T) {
	for location, want := range map[string]string{
		"/data/a@b?c=d":                        "/data/a@b?c=d",
		"s3://bucket/a@b/part-?.csv":           "s3://bucket/a@b/part-?.csv",
		"hdfs://node:8020/a@b/part-?.csv":      "hdfs://node:8020/a@b/part-?.csv",
		"s3://key:se/cret@bucket/a":            "s3://bucket/a",
		"https://store/a?X-Amz-Signature=abc":  "https://store/a",
		"postgres://me:a/b?c@d@db/shop":        "postgres://db/shop",
		"postgres://me@db/shop?password=a@b":   "postgres://db/shop",
		"postgres://db?password=a@b":           "postgres://…",
		"postgres://me:a?b=c@db/shop?user=you": "postgres://…",
	} {
		if got := Redact(location); got != want {
			t.Errorf("%s becomes %s, want %s", location, got, want)
		}
	}
}

func TestNamenodes(t *testing.T) {
	conf := hadoopconf.HadoopConf{
		"fs.defaultFS": "hdfs://main", "dfs.nameservices": "main,other", "dfs.namenode.rpc-address.main": "m:1",
		"dfs.ha.namenodes.other": "a,b", "dfs.namenode.rpc-address.other.a": "a:1", "dfs.namenode.rpc-address.other.b": "b:1",
	}
	for host, want := range map[string][]string{"": {"m:1"}, "main": {"m:1"}, "other": {"a:1", "b:1"}, "node": {"node:8020"}, "node:9000": {"node:9000"}} {
		if got := namenodes(conf, host); !slices.Equal(got, want) {
			t.Errorf("%q has the namenodes %v, want %v", host, got, want)
		}
	}
}
