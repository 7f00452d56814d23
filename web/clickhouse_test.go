package web_test

import (
	"testing"

	"profiled/host"
	"profiled/internal/outside"
)

func TestTheConsoleOnClickHouseOffersNoRealTimeUpdates(t *testing.T) {
	config := host.Config{Catalog: outside.Postgres(t)}
	config.ClickHouse, config.Cluster = outside.ClickHouse(t)
	b := serveWith(t, config).load("users.jsonl", fourUsers).load("users.jsonl", fourUsers).browse(adminToken)
	b.open("", "q", "vip")
	b.seeCrowd("vip", 2)
	b.click("nav a", "Data")
	b.click("button", "Roll back")
	b.see("dialog p", "Every query reads its tags from then on. Erasures stay.")
}
