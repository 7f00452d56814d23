package expr

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"profiled/column"
)

type (
	// Member holds for the users of a set that the engine stores.
	Member struct{ Set string }
	// Arm holds for the users whose hash of ID and seed is from From up to, but without, To, out of ArmSlots.
	Arm struct {
		Seed     string
		From, To int
	}
	// Elsewhere holds for the users that a condition selects in another generation.
	Elsewhere struct {
		Generation string
		Cond       Cond
		// Anyone also tests those who are not in that generation's population, and so have none of its tags.
		Anyone bool
	}
)

// ArmSlots is how finely users can be split: to a ten-thousandth of a percent.
const ArmSlots = 1_000_000

func (*Member) cond()    {}
func (*Arm) cond()       {}
func (*Elsewhere) cond() {}

// Audience is what audience('name') stands for: an expression, or a stored set.
type Audience struct {
	Expr, Set string
	// Tree, if it is not nil, is Expr already parsed.
	Tree *Node
}

// Limits on the audiences that one expression draws in, directly or not.
const (
	MaxAudienceDepth = 20
	MaxAudiences     = 1000
	// MaxAudienceBytes counts an audience's text each time that it is drawn in.
	MaxAudienceBytes = 2 * MaxBytes
)

// condCall checks a function that is a condition, if n is one.
func (c *checker) condCall(n *Node) (Cond, bool) {
	switch n.Text {
	case "audience":
		c.checkArity(n)
		return c.audience(n, c.quotedArgument(n, 0)), true
	case "did":
		return &Did{Events: c.events(n)}, true
	case "sequence":
		return c.sequence(n), true
	case "users_of":
		c.checkArity(n)
		users := &ViewUsers{View: c.quotedArgument(n, 0), Metric: c.quotedArgument(n, 1), Now: c.Now}
		if c.result.Views = append(c.result.Views, column.Fold(users.View)); len(c.within) == 0 {
			users.Permit = c.Permit
		}
		if len(n.Args) > 2 {
			users.Where = c.quotedArgument(n, 2)
		}
		return users, true
	case "split":
		c.checkArity(n)
		arm := &Arm{Seed: c.quotedArgument(n, 0), From: c.percentage(n.Args[1]), To: c.percentage(n.Args[2])}
		if arm.From > arm.To {
			c.fail(n, "the share of a split must end after it starts")
		}
		return arm, true
	}
	return nil, false
}

func (c *checker) quotedArgument(n *Node, i int) string {
	if n.Args[i].Op != OpString {
		c.fail(n.Args[i], "this must be in quotes; write %s(%s)", n.Text, signatures[n.Text])
	}
	return n.Args[i].Text
}

func (c *checker) percentage(n *Node) int {
	if share, ok := c.scalar(n).(number); ok && share.Sign() >= 0 && share.Cmp(big.NewRat(100, 1)) <= 0 {
		slots := new(big.Rat).Mul(share.Rat, big.NewRat(ArmSlots, 100))
		return int(new(big.Int).Quo(slots.Num(), slots.Denom()).Int64())
	}
	c.fail(n, "this must be a percentage, from 0 to 100")
	return 0
}

// audience puts a live audience's condition in its place, so that an engine sees one closed query.
func (c *checker) audience(n *Node, name string) Cond {
	path := append(slices.Clip(c.within), name)
	switch c.expanded++; {
	case slices.Contains(c.within, name):
		c.fail(n, "audiences cannot contain themselves: %s", strings.Join(path, " → "))
	case len(path) > MaxAudienceDepth || c.expanded > MaxAudiences:
		c.fail(n, "audiences can nest %d deep, and an expression can draw in %d", MaxAudienceDepth, MaxAudiences)
	case c.Audience == nil:
		c.fail(n, "audiences cannot be used here")
	}
	saved, err := c.Audience(name)
	if err != nil {
		c.fail(n, "%v", err)
	}
	if !slices.Contains(c.result.Audiences, name) {
		c.result.Audiences = append(c.result.Audiences, name)
	}
	if saved.Set != "" {
		return &Member{saved.Set}
	}
	if c.drawn += len(saved.Expr); c.drawn > MaxAudienceBytes {
		c.fail(n, "audiences can add %d MiB of text to an expression; freeze some of them", MaxAudienceBytes>>20)
	}
	cond, err := c.inner(path, saved.Expr, saved.Tree)
	if mistake, ok := err.(*Error); ok { //nolint:errorlint // it is never wrapped
		message := mistake.Message
		if !strings.HasPrefix(message, "audiences can") {
			message = fmt.Sprintf("in audience %s: %s", QuoteString(name), message)
		}
		c.fail(n, "%s", message)
	}
	return cond
}

// inner checks the text of an audience.
func (c *checker) inner(path []string, text string, tree *Node) (cond Cond, err error) {
	if tree == nil {
		if tree, err = Parse(text); err != nil {
			return nil, err
		}
	}
	outerText, outerPath := c.text, c.within
	defer func() { c.text, c.within = outerText, outerPath }()
	defer c.catch(&err)
	c.text, c.within = text, path
	return c.cond(tree), nil
}
