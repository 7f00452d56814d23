package main

import (
	"fmt"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"profiled/api"
	"profiled/host"
)

type limitFlags struct {
	QueryTimeout   time.Duration `default:"1m" help:"How long a query may take; 0 for any time."`
	RequestTimeout time.Duration `default:"1h" help:"How long an export, an upload or any other request may take."`
	StallTimeout   time.Duration `default:"1m" help:"How long a client may take over 256 KiB of a body."`
	SlowQuery      time.Duration `default:"1s" help:"Log the queries that take this long; 0 for none."`
	MaxGroups      int           `default:"20000000" help:"The most groups that a query of a view or a log may have."`
	MaxUpload      byteSize      `default:"64GiB" help:"The largest file that may be uploaded."`
	Memory         byteSize      `placeholder:"SIZE" help:"The memory to keep within; the container's or the machine's by default."`
}

// apply sets the process's memory limit, and leaves half of it to loads, real-time writes and the garbage collector.
func (f limitFlags) apply(config *host.Config) {
	config.Service.Memory, config.Service.MostGroups = limitMemory(f.Memory), f.MaxGroups
	config.Limits = api.Limits{
		Query: f.QueryTimeout, Request: f.RequestTimeout, Stall: f.StallTimeout, Slow: f.SlowQuery,
		Upload: int64(f.MaxUpload), Memory: config.Service.Memory / 2,
	}
}

// limitMemory makes Go collect garbage before the process outgrows its memory, and returns Go's limit. A fifth stays for
// the mapped files. GOMEMLIMIT, if it is set, stands.
func limitMemory(given byteSize) int64 {
	provider := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)
	if given > 0 {
		provider = memlimit.Limit(uint64(given))
	}
	limit, err := memlimit.Set(memlimit.WithProvider(provider), memlimit.WithRatio(0.8))
	if err != nil {
		say("warning: the memory limit is not known: %v", err)
	}
	return limit
}

// byteSize is written like 512MiB or 2GB.
type byteSize int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *byteSize) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a size, like 512MiB or 2GB", text)
	}
	*s = byteSize(min(n, 1<<62))
	return nil
}
