package systemtest

import (
	"strings"
	"testing"
	"time"

	"profiled/wire"
)

func TestStampsFollowTagsThatChangeKind(t *testing.T) {
	t.Parallel()
	zone, err := time.LoadLocation("America/St_Johns")
	check(t, err)
	s := startLogStore(t, newYear.In(zone))
	loadUsers := func(rows string, types ...string) {
		input := wire.Input{Sources: []string{s.write("users.csv", "uid,score,seen,price,born,vip\n"+rows)}, Types: types}
		_, err := s.Load(t.Context(), wire.LoadRequest{Input: input, Force: true})
		check(t, err)
	}
	visit := func() { s.post("visits", "", "{\"uid\": 1}\n{\"uid\": 2}\n{\"uid\": 3}\n{\"uid\": 4}") }
	loadUsers("1,1e21,2026-07-01T02:00:00.250Z,1.25,2001-01-01,false\n2,-1.5e-7,1800-01-01T00:00:00Z,,,\n3,0.1,2026-01-01T12:00:10Z,,,\n4,,,,,\n", "score=float")
	visit()
	s.apply("retyped", "logs: {visits: {metrics: {n: count(), total: sum(user.price), born: max(year(user.born)), vips: count(WHERE user.vip)}}}")
	s.apply("printed", "dimensions: {score: user.score, seen: user.seen}\nlogs: {visits: {metrics: {n: count()}}}")

	types := []string{"vip=int"}
	for tag := range strings.SplitSeq("score seen price born", " ") {
		types = append(types, tag+"=string")
	}
	loadUsers("1,x,x,2e1,2010/3/4,1\n2,x,x,0.125,soon,2\n3,x,x,+.5,2005-01-01,0\n4,x,x,n/a,,\n", types...)
	visit()
	s.wantView("retyped", grouped("", "n; total; born; vips"), "8 21.75 2010 1")
	s.wantView("printed", grouped("score; seen", "n"),
		"-1.5e-07 1800-01-01T00:00:00Z 1 | 0.1 2026-01-01T08:30:10-03:30 1 | 1e+21 2026-06-30T23:30:00.25-02:30 1 | x x 4 | null null 1")
}
