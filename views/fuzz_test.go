package views_test

import (
	"os"
	"testing"
	"time"

	"profiled/column"
	"profiled/expr"
	"profiled/views"
)

// anyLog has a column for every name, and a lookup table too. The first letter of a name gives its type.
func anyLog(name string) (*expr.Log, error) {
	types := map[byte]column.Type{
		'a': {Kind: column.Decimal, Scale: 2}, 'b': {Kind: column.Bool}, 'd': {Kind: column.Date}, 'f': {Kind: column.Float},
		'l': {Kind: column.Int, List: true}, 'p': {Kind: column.String}, 't': {Kind: column.Timestamp}, 'w': {Kind: column.Int, Wide: true},
	}
	field := func(name string) *expr.Field {
		t, ok := types[(name + " ")[0]]
		if name == "action" {
			t = types['p']
		} else if !ok {
			t.Kind = column.Int
		}
		return &expr.Field{Of: column.Field{Name: name, Type: t}}
	}
	env := expr.Env{Now: time.Unix(1.8e9, 0), Zone: time.UTC, Resolve: func(_ string, n *expr.Node) (expr.Scalar, error) {
		if n.Op != expr.OpName && n.Op != expr.OpColumn {
			return nil, nil
		}
		return field(n.Text), nil
	}}
	return &expr.Log{Name: name, Env: env, Time: field("time"), HasUsers: name != "anonymous"}, nil
}

func compile(text string) (*views.View, error) {
	definition, err := views.Parse(text)
	if err != nil {
		return nil, err
	}
	return views.Compile(definition, anyLog)
}

// Any text gives an error, or a view with everything that it defines.
func FuzzDefinition(f *testing.F) {
	for _, path := range []string{"../demo/shop.yaml", "../bench/view.yaml"} {
		text, err := os.ReadFile(path)
		if err == nil {
			_, err = compile(string(text))
		}
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	f.Add(`{"logs": {"a": {"where": "b", "metrics": {"m": "quantile(f, 0.9)", "n": "arg_max(p, t)"}}, "anonymous": {"metrics": {"o": "uniq(w)"}}}}`)
	f.Add("keep: 9d\ndimensions: {x: 'date_trunc(\"day\", t)'}\nlogs:\n a: &a {metrics: {u: users(), s: last(d)}}\n b: *a\nderived: {v: u XOR u, w: 'if(v > 0, s, NULL)'}")
	f.Fuzz(func(t *testing.T, text string) {
		v, err := compile(text)
		if err == nil && (len(v.Feeds) != len(v.Logs) || len(v.Dimensions) != len(v.Definition.Dimensions) || len(v.DerivedFields) != len(v.Derived)) {
			t.Errorf("%q gives %+v", text, v)
		}
	})
}
