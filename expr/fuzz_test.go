package expr_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"profiled/column"
	"profiled/expr"
)

// Any text gives a checked condition or an error that points into it, and what parses prints as text that parses the same.
func FuzzExpression(f *testing.F) {
	scripts, _ := filepath.Glob("testdata/*.txt")
	u := newUsers(f)
	for _, path := range scripts {
		content, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, line := range strings.Split(string(content), "\n") {
			if text, _, isCase := strings.Cut(line, "  =>"); isCase {
				f.Add(strings.TrimSpace(text))
			} else if strings.HasPrefix(line, "tag ") {
				u.addTag(line)
			}
		}
	}
	f.Add("audience('live') ANDNOT audience('frozen') OR audience('loop') XOR split('seed', 0, 12.5)")
	f.Add("did(log WHERE time >= today() - INTERVAL 7 DAY) AND quantile(log.n, 0.5 WHERE n > 1) > count(log)")
	f.Add("sequence(log WHERE n = 1, log, INTERVAL 1 HOUR) OR users_of('view', 'metric', 'day = today()') OR lookup(t, n).x = 1")

	env, at := u.Env, column.Field{Name: "time", Type: types["timestamp"]}
	log := &expr.Log{Name: "log", Env: env, Time: &expr.Field{Of: at}, HasUsers: true}
	log.Env.Schema = expr.SchemaOf([]column.Field{at, {Name: "n", Type: types["int"]}, {Name: "s", Type: types["string"]}})
	env.Log = func(name string) (*expr.Log, error) {
		if name != log.Name {
			return nil, fmt.Errorf("there is no log %s", name)
		}
		return log, nil
	}
	audiences := map[string]expr.Audience{"live": {Expr: "NOT audience('frozen')"}, "frozen": {Set: "1"}, "loop": {Expr: "audience('loop')"}}
	env.Audience = func(name string) (expr.Audience, error) { return audiences[name], nil }

	f.Fuzz(func(t *testing.T, text string) {
		tree, err := expr.Parse(text)
		if err == nil {
			printsAndParsesBack(t, text, tree)
			_, err = expr.CheckTree(text, tree, env)
		}
		mistake, pointed := errors.AsType[*expr.Error](err)
		if err != nil && (!pointed || mistake.Position < 1 || mistake.Position+mistake.Length > utf8.RuneCountInString(text)+1) {
			t.Errorf("%q: %#v", text, err)
		}
	})
}
