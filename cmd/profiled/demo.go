package main

import (
	"os"
	"path/filepath"
	"strings"

	"profiled/demo"
	"profiled/host"
)

type demoCommand struct {
	serveCommand
	Users int `default:"1000000" help:"How many users the shop has."`
}

func (c *demoCommand) Run(g *globals) error {
	return c.serve(g, func(h *host.Host, url string) error {
		if err := demo.Load(g.ctx, h.Client(), c.Users, func() { say("Generating a shop with %s ...", counted(c.Users, "user")) }); err != nil {
			return err
		}
		program, token := os.Args[0], `$PROFILED_TOKEN`
		if strings.Contains(program, "go-build") {
			program = "go run ./cmd/profiled"
		}
		if g.Data != "./profiled-data" {
			program += " --data " + shellQuote(g.Data)
		}
		if g.Token == "" {
			token = "$(cat " + shellQuote(filepath.Join(g.Data, "token")) + ")"
		}
		out(`
The shop is ready. In another terminal, try:

  %[1]s tags
  %[1]s count "gender = 'M' AND member_level < 5 OR age IN (20, 25, 30)"
  %[1]s profile "interests = 'baby' AND last_login >= now() - INTERVAL 30 DAY" --tags age,gender,city
  %[1]s export "is_vip AND NOT opted_out" --columns city,spend_90d --order-by "spend_90d DESC" --limit 10
  %[1]s view query shop --group-by category --metrics visitors,buyers,revenue --order-by "revenue DESC"
  %[1]s funnel visits "visits WHERE action = 'cart'" orders --window 1h
  curl -H "Authorization: Bearer %[2]s" -d '{"expr": "spend_90d / orders_90d > 150"}' %[3]s/v1/count

Ctrl-C stops the server. For your own users, choose another directory with --data.`, program, token, url)
		return stdout.Flush()
	})
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
