package expr_test

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"profiled/expr"
	"profiled/internal/model"
)

func withoutSpans(n *expr.Node) *expr.Node {
	bare := &expr.Node{Op: n.Op, Text: n.Text, Negated: n.Negated}
	for _, arg := range n.Args {
		bare.Args = append(bare.Args, withoutSpans(arg))
	}
	return bare
}

func printsAndParsesBack(t *testing.T, text string, tree *expr.Node) {
	again, err := expr.Parse(tree.String())
	if err != nil || !reflect.DeepEqual(withoutSpans(tree), withoutSpans(again)) {
		t.Errorf("%s\nprints as\n%s\nwhich parses as\n%v (%v)", text, tree, again, err)
	}
}

func TestPrintedExpressionsParseBack(t *testing.T) {
	g := model.NewGenerator(1, newUsers(t).Now)
	on := &model.Evaluator{Table: g.Table(model.IDs(model.DenseIDs, 0, 50), 0), Now: g.Now}
	var store model.Store
	store.Load(on.Table)
	on.Table = store.Population()
	for range 1000 {
		text := g.Question(on, 3).String()
		tree, err := expr.Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		printsAndParsesBack(t, text, tree)
	}
}

// Operands and operators of all types, thrown together, give a result or an error that points into the text.
func TestNonsense(t *testing.T) {
	u := newUsers(t)
	for _, line := range []string{
		"tag n int: 1 | -5", "tag w uint64: 18446744073709551615", "tag c cents: 1.5", "tag f float: 0.5", "tag s string: a",
		"tag b bool: true", "tag d date: 2027-01-02", "tag t timestamp: 2027-01-02", "tag l int[]: 1, 2", "tag interval int: 1",
	} {
		u.addTag(line)
	}
	operands := strings.Split("n|w|c|f|s|b|d|t|l|interval|1|-1|0|2.5|1e30|'a'|'1'|'2027-01-02'|'day'|NULL|TRUE|now()|INTERVAL 1 DAY|`a b`|(1/0)", "|")
	forms := strings.Split("? + ?|? - ?|? * ?|? / ?|? % ?|-?|(?)|(?)|? = ?|? != ?|? < ?|? AND ?|? OR ?|NOT ?|? IN (?, ?)|? NOT IN (?)|? BETWEEN ? AND ?|"+
		"? NOT BETWEEN ? AND ?|? LIKE ?|? NOT LIKE '%a'|? HAS ALL (?)|? IS NULL|if(?, ?, ?)|if(b, ?, ?)|coalesce(?, ?)|abs(?)|round(?, ?)|floor(?)|year(?)|"+
		"date_trunc('hour', ?)|date_diff('day', ?, ?)|? ?", "|")
	random := rand.New(rand.NewPCG(1, 2))
	var build func(depth int) string
	build = func(depth int) string {
		if depth == 0 {
			return operands[random.IntN(len(operands))]
		}
		text := forms[random.IntN(len(forms))]
		for strings.Contains(text, "?") {
			text = strings.Replace(text, "?", build(random.IntN(depth)), 1)
		}
		return text
	}
	for range 20_000 {
		text := build(1 + random.IntN(3))
		if random.IntN(2) == 0 {
			text += " = " + build(0)
		}
		if tree, err := expr.Parse(text); err == nil {
			printsAndParsesBack(t, text, tree)
		}
		var err error
		func() {
			defer func() {
				if cause := recover(); cause != nil {
					t.Errorf("%s: panic: %v", text, cause)
				}
			}()
			_, err = u.find(text, (*users).scan)
		}()
		mistake, pointed := errors.AsType[*expr.Error](err)
		_, overflow := errors.AsType[*expr.OverflowError](err)
		if pointed && mistake.Position+mistake.Length > len(text)+1 || err != nil && !pointed && !overflow {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestLimits(t *testing.T) {
	u, r := newUsers(t), strings.Repeat
	u.addTag("tag n int: 1 | 2 | -3")
	for name, c := range map[string]struct{ text, want string }{
		"deepest":         {r("(", expr.MaxDepth) + "n = 1" + r(")", expr.MaxDepth), "1"},
		"too deep":        {r("(", 100_000), "at 101+1: more than 100 parentheses are open"},
		"signs":           {r("-", 100_000) + "n = 1", "at 102+1: more than 100 signs stand in a row"},
		"many NOTs":       {r("NOT ", 10_000) + "n = 1", "1"},
		"many terms":      {r("n = 9 OR ", 9000) + "n = 2", "2"},
		"too many terms":  {r("n = 9 OR ", 10_000) + "n = 2", "at 90002+1: the expression has more than 20000 names and operators"},
		"long list":       {"n IN (" + r("-3, ", 50_000) + "1)", "1 3"},
		"longest list":    {"n IN (" + r("2,", expr.MaxValues-1) + "1)", "1 2"},
		"too long a list": {"n IN (" + r("2,", expr.MaxValues) + "1)", "at 400006+1: the expression lists more than 200000 values; upload them as an audience or a lookup table"},
		"long sum":        {r("n + ", 1000) + "0 = 2000", "2"},
		"too long a sum":  {r("n + ", 3000) + "0 = 2000", "at 1+4001: the expression has more than 2000 steps of arithmetic"},
		"too long":        {r(" ", expr.MaxBytes) + "TRUE", "at 1+0: the expression is longer than 4 MiB"},
		"huge number":     {"n < 1e999999999", "at 5+11: 1e999999999 is too long or too large"},
		"nested NOT IN":   {r("n NOT IN (if(", 40) + "n = 1" + r(", 1, 2))", 40), "at 505+36: the expression has more than 2000 steps of arithmetic"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := u.answer(c.text, (*users).scan); got != c.want {
				t.Errorf("got %.200s, want %s", got, c.want)
			}
		})
	}
}
