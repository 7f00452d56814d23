package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	_ "time/tzdata" // so that a store opens on a machine without zone files

	"profiled/client"
	"profiled/wire"
)

// zoneFor names the zone that a new store would get.
func zoneFor(config Config) (string, error) {
	if config.Timezone != "" {
		if _, err := time.LoadLocation(config.Timezone); err != nil || config.Timezone == "Local" {
			return "", fmt.Errorf("%q is not a time zone; use a name like Asia/Shanghai or UTC", config.Timezone)
		}
		return config.Timezone, nil
	}
	if files, _ := os.ReadDir(filepath.Join(config.Dir, storeDir)); len(files) > 0 {
		return "UTC", nil // the store has its own
	}
	// Go calls the machine's zone Local, which would mean another zone once the store had moved.
	name, set := os.LookupEnv("TZ")
	if !set {
		if name, _ = os.Readlink("/etc/localtime"); name == "" {
			content, _ := os.ReadFile("/etc/timezone")
			name = strings.TrimSpace(string(content))
		}
	}
	if _, inside, found := strings.Cut(name, "zoneinfo/"); found {
		name = inside
	}
	if zone, err := time.LoadLocation(strings.TrimPrefix(name, ":")); err == nil && (name != "" || time.Now().Format("MST") == "UTC") {
		return zone.String(), nil
	}
	return "", errors.New("this machine's time zone has no name; give the store one with --timezone, like Asia/Shanghai or UTC")
}

func sameZone(config Config, stored string) error {
	if config.Timezone != "" && config.Timezone != stored {
		return fmt.Errorf("the store in %s has the time zone %s, which was set when it was created", config.Dir, stored)
	}
	return nil
}

func checkZone(ctx context.Context, config Config, c *client.Client) error {
	if config.Timezone == "" {
		return nil
	}
	tags, err := client.Call(ctx, c, wire.Tags, wire.At{})
	if err != nil {
		return err
	}
	return sameZone(config, tags.Timezone)
}
