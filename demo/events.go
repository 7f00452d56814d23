package demo

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"profiled/client"
	"profiled/wire"
)

//go:embed shop.yaml
var shopView string

// The logs have the last days of every so many users.
const (
	days        = 28
	loggedUsers = 4
)

// loadEvents adds the logs visits and orders, and a view over both.
func loadEvents(ctx context.Context, c *client.Client, dir string, users int, now time.Time) error {
	names := []string{"visits", "orders"}
	var files []*os.File
	for _, name := range names {
		file, err := os.Create(filepath.Join(dir, name+".csv"))
		if err != nil {
			return err
		}
		defer file.Close()
		files = append(files, file)
	}
	visits, orders := bufio.NewWriter(files[0]), bufio.NewWriter(files[1])
	fmt.Fprintln(visits, "user_id,time,action,category")
	fmt.Fprintln(orders, "user_id,time,category,amount")
	for n := 0; n < users; n += loggedUsers {
		newUser(rand.New(rand.NewPCG(uint64(n), 2027)), now).shop(firstID+n, visits, orders)
	}
	if err := errors.Join(visits.Flush(), orders.Flush()); err != nil {
		return err
	}
	for i, name := range names {
		input := wire.Input{Sources: []string{files[i].Name()}}
		if name == "orders" {
			input.Types = []string{"amount=decimal"}
		}
		if _, err := c.Ingest(ctx, wire.IngestRequest{LogName: wire.LogName{Log: name}, Input: input, Batch: "demo"}); err != nil {
			return err
		}
	}
	_, err := client.Call(ctx, c, wire.ApplyView, wire.ApplyRequest{Name: "shop", Definition: shopView})
	return err
}

// shop writes a user's sessions, from the last login backwards. The writers keep their errors for Flush.
func (u *user) shop(id int, visits, orders *bufio.Writer) {
	for ago := u.idleDays + 0.02; ago < days; ago += 0.1 + u.ExpFloat64()*9*math.Exp(-0.7*u.activity) {
		when, interest := u.now.Add(-time.Duration(ago*float64(24*time.Hour))), interests[u.IntN(len(interests))]
		for !u.chance(0.03 + interest.chance(u)) {
			interest = interests[u.IntN(len(interests))]
		}
		next := func() string {
			when = when.Add(time.Duration(20+u.IntN(300)) * time.Second)
			return when.UTC().Format(time.RFC3339)
		}
		if fmt.Fprintf(visits, "%d,%s,view,%s\n", id, next(), interest.name); !u.chance(0.3 + 0.05*u.wealth) {
			continue
		}
		if fmt.Fprintf(visits, "%d,%s,cart,%s\n", id, next(), interest.name); u.chance(0.25 + 0.05*float64(u.level)) {
			fmt.Fprintf(orders, "%d,%s,%s,%.2f\n", id, next(), interest.name, math.Exp(4.5+0.45*u.wealth+0.4*u.NormFloat64()))
		}
	}
}
