package expr

import (
	"slices"

	"github.com/alecthomas/participle/v2/lexer"
)

// explain says, in the user's terms, what should have stood where the parser stopped.
func explain(text string, list []lexer.Token, offset int) *Error {
	i := slices.IndexFunc(list, func(t lexer.Token) bool { return t.Pos.Offset >= offset })
	at := spanOf(list[i])
	found := "the end"
	if !list[i].EOF() {
		found = text[at.From:at.To]
	}
	open := 0
	for _, t := range list[:i] {
		if t.Type == tokenMark {
			open += map[string]int{"(": 1, ")": -1}[t.Value]
		}
	}
	want := "a condition, such as age > 30,"
	if i > 0 {
		switch last := list[i-1]; {
		case last.Type == tokenKeyword && (last.Value == "IN" || last.Value == "HAS ALL"):
			want = "a list in parentheses"
		case last.Type == tokenKeyword && (last.Value == "IS" || i > 1 && list[i-2].Value == "IS"):
			want = "NULL"
		case last.Type == tokenKeyword && last.Value == "NOT" && i > 1 && list[i-2].Type == tokenName:
			want = "IN, BETWEEN or LIKE"
		case last.Type == tokenLogic || last.Type == tokenKeyword && last.Value == "NOT":
		case last.Type > tokenLogic && last.Value != ")":
			want = "a value"
		case i > 1 && list[i-2].Type == tokenKeyword && list[i-2].Value == "INTERVAL":
			want = "a unit, such as DAY,"
		case i > 1 && list[i-2].Type == tokenKeyword && list[i-2].Value == "BETWEEN":
			want = "AND and an upper bound"
		case open > 0:
			want = "an operator, a comma or )"
		case last.Type == tokenName && !list[i].EOF() && list[i].Type != tokenCompare:
			want = "an operator, such as = or AND,"
		default:
			want = "AND, OR or the end"
		}
	}
	return errorAt(text, at, "expected %s but found %.40s", want, found)
}
