package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"profiled/wire"
)

// expressionsFromStdin lets - stand for an expression, since Linux refuses an argument of over 128 KiB.
func expressionsFromStdin(k *kong.Kong) error {
	return kong.Visit(k.Model, func(node kong.Visitable, next kong.Next) error {
		if value, ok := node.(*kong.Value); ok && value.Flag == nil && value.Name == "expr" && value.Target.Kind() == reflect.String {
			value.Mapper, value.Help = kong.MapperFunc(readExpression), value.Help+" With -, it is read from standard input."
		}
		return next(nil)
	})
}

func readExpression(ctx *kong.DecodeContext, target reflect.Value) error {
	var expr string
	if err := ctx.Scan.PopValueInto("expression", &expr); err != nil || expr != "-" {
		target.SetString(expr)
		return err
	}
	piped, err := io.ReadAll(os.Stdin)
	target.SetString(string(piped))
	return err
}

// pointAt adds to an expression's error the expression, with the mistake underlined.
func pointAt(expr string, err error) error {
	problem, ok := errors.AsType[*wire.Problem](err)
	if !ok || problem.Position == 0 {
		return err
	}
	text := []rune(strings.NewReplacer("\n", " ", "\r", " ", "\t", " ").Replace(expr))
	at := min(problem.Position-1, len(text))
	from, to := max(at-50, 0), min(at+50, len(text))
	marked := string(text[at:min(at+problem.Length, to)])
	return fmt.Errorf("%w\n  %s\n  %s%s", err, printable(string(text[from:to])),
		strings.Repeat(" ", widthOf(string(text[from:at]))), strings.Repeat("^", max(widthOf(marked), 1)))
}
