package service

import (
	"context"
	"regexp"
	"strings"
	"unicode"

	"profiled/column"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/wire"
)

// Caller is who makes a request.
type Caller struct {
	Name string
	Role wire.Role
	// Local callers came through the store's socket, and so are the user that the server runs as.
	Local bool
}

type callerKey struct{}

// WithCaller marks a request's context.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

func callerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

// Require refuses a caller below a role.
func Require(ctx context.Context, role wire.Role) error {
	if have := callerOf(ctx).Role; !have.Includes(role) {
		return fault.Forbidden.Errorf("this needs the role %s, and the token has %s", role, have)
	}
	return nil
}

// Text is near-unique if it has more than fewValues, and one for every other user or more. It names people as an ID
// does, and so may whole numbers as long as a phone's. Fewer values do if they look like addresses or phone numbers.
const (
	fewValues  = 10
	longNumber = 1_000_000
)

// revealing reports whether a tag's values are only for those who may see IDs.
func (q *session) revealing(field column.Field) (bool, error) {
	spread, err := q.Spread(field.Name)
	if field.Type.Kind == column.Int {
		return spread.Distinct > fewValues && field.Type.Float(spread.Median) >= longNumber, err
	}
	return (spread.Distinct > fewValues || contact.MatchString(spread.Median.Label)) && 2*spread.Distinct >= spread.Users, err
}

var contact = regexp.MustCompile(`\S@\S|^\+?(\d[ ()-]*){9,}$`)

// permit is the one check against side doors: a viewer's query may neither list near-unique text nor test it, since
// counts alone would spell it out.
func (q *session) permit(ctx context.Context, fields ...column.Field) error {
	for _, field := range fields {
		if field.Type.Kind == column.String {
			if err := q.permitListing(ctx, field); err != nil {
				return err
			}
		}
	}
	return nil
}

// permitListing is permit for a list of a tag's values, which covers whole numbers too.
func (q *session) permitListing(ctx context.Context, field column.Field) error {
	denied := Require(ctx, wire.Exporter)
	if kind := field.Type.Kind; denied == nil || kind != column.String && kind != column.Int {
		return nil
	}
	revealing, err := q.revealing(field)
	if revealing && err == nil {
		return fault.Forbidden.Errorf("%s has a value of its own for nearly every user, so %w", expr.QuoteName(field.Name), denied)
	}
	return err
}

func checkName(name string) error {
	if name == "" || len(name) > 200 || name != strings.TrimSpace(name) || name != strings.ToValidUTF8(name, "") || strings.ContainsFunc(name, unicode.IsControl) {
		return fault.Invalid.Errorf("a name has from 1 to 200 bytes of text, without control characters or spaces at its ends")
	}
	return nil
}

func checkText(text string) error {
	if len(text) > 10_000 || strings.Contains(text, "\x00") {
		return fault.Invalid.Errorf("a description has at most 10,000 bytes, and no NUL")
	}
	return nil
}
