package main

import (
	"context"
	"flag"
	"io"
	"slices"
	"testing"
	"time"

	"profiled/client"
	"profiled/wire"
)

var benchUsers = flag.String("users", "", "the users.parquet of bench/, for BenchmarkCountBeside")

// BenchmarkCountBeside times a small count over TCP, every 5 ms, while the server does other work without a pause.
func BenchmarkCountBeside(b *testing.B) {
	if *benchUsers == "" {
		b.Skip("name the data with -users")
	}
	s := &shop{store: store{b, b.TempDir()}}
	s.run("load", *benchUsers)
	s.start("Serving", "serve")
	command := func(args ...string) func(context.Context) error {
		return func(context.Context) error { return s.command(args...).Run() }
	}
	for _, other := range []struct {
		name string
		work func(context.Context) error
	}{
		{"nothing", func(ctx context.Context) error { <-ctx.Done(); return nil }},
		{"load", command("load", *benchUsers, "--replace")},
		{"export", func(ctx context.Context) error {
			_, err := s.Export(ctx, wire.ExportRequest{Crowd: wire.Crowd{Expr: "TRUE"}, Format: "parquet", Columns: []string{"*"}}, io.Discard)
			return err
		}},
		{"profiles", func(ctx context.Context) error {
			_, err := client.Call(ctx, s.Client, wire.Profile, wire.ProfileRequest{Crowd: wire.Crowd{Expr: "age > 20"}})
			return err
		}},
	} {
		b.Run(other.name, func(b *testing.B) {
			ctx, stop := context.WithCancel(b.Context())
			ended := make(chan error)
			go func() {
				var err error
				for err == nil && ctx.Err() == nil {
					err = other.work(ctx)
				}
				ended <- err
			}()
			var times []time.Duration
			for b.Loop() {
				time.Sleep(5 * time.Millisecond)
				start := time.Now()
				if err := s.count("gender = 'M' AND member_level < 5"); err != nil {
					b.Fatal(err)
				}
				times = append(times, time.Since(start))
			}
			select {
			case err := <-ended:
				b.Fatal("the other work failed: ", err)
			default:
			}
			stop()
			<-ended //nolint:errcheck // it was cancelled
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
		})
	}
}
