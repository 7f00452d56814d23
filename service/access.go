package service

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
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
// does, and so may whole numbers as long as a phone's.
const (
	fewValues  = 10
	longNumber = 1_000_000
)

// revealing reports whether a tag's values are only for those who may see IDs.
func (q *session) revealing(field column.Field) (bool, error) {
	spread, err := q.Spread(field.Name)
	if field.Type.Kind == column.Int {
		return spread.Distinct > fewValues && spread.Median.Key >= longNumber, err
	}
	return spread.Distinct > fewValues && 2*spread.Distinct >= spread.Users, err
}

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

func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Authenticate finds whose a stored token is. The tokens are random and long, so a plain hash keeps them safe.
func (s *Service) Authenticate(ctx context.Context, secret string) (caller Caller, ok bool, err error) {
	authored, err := s.catalog.Authored(ctx)
	if err != nil {
		return caller, false, err
	}
	token, ok := authored.Tokens[hashOf(secret)]
	return Caller{Name: token.Name, Role: token.Role}, ok, nil
}

// Me answers wire.Me.
func (s *Service) Me(ctx context.Context, _ wire.Nothing) (*wire.Token, error) {
	return &wire.Token{Name: callerOf(ctx).Name, Role: callerOf(ctx).Role}, nil
}

// Tokens answers wire.Tokens.
func (s *Service) Tokens(ctx context.Context, _ wire.Nothing) (*wire.TokensReply, error) {
	authored, err := s.catalog.Authored(ctx)
	if err != nil {
		return nil, err
	}
	tokens := slices.AppendSeq([]wire.Token{}, maps.Values(authored.Tokens))
	slices.SortFunc(tokens, func(a, b wire.Token) int { return strings.Compare(a.Name, b.Name) })
	return &wire.TokensReply{Tokens: tokens}, nil
}

func (s *Service) hasToken(ctx context.Context, name string) (bool, error) {
	all, err := s.Tokens(ctx, wire.Nothing{})
	return err == nil && slices.ContainsFunc(all.Tokens, func(t wire.Token) bool { return t.Name == name }), err
}

// CreateToken answers wire.CreateToken.
func (s *Service) CreateToken(ctx context.Context, request wire.CreateTokenRequest) (*wire.NewToken, error) {
	s.authoring.Lock()
	defer s.authoring.Unlock()
	if err := checkName(request.Name); err != nil {
		return nil, err
	} else if !slices.Contains(wire.Roles, request.Role) {
		return nil, fault.Invalid.Errorf("the roles are viewer, exporter, editor and admin")
	}
	if taken, err := s.hasToken(ctx, request.Name); err != nil {
		return nil, err
	} else if taken || request.Name == AdminName || request.Name == LocalName {
		return nil, fault.Conflict.Errorf("the name %q is taken", request.Name)
	}
	token := &wire.NewToken{Token: wire.Token{Name: request.Name, Role: request.Role, Created: s.Now()}, Secret: "pfd_" + rand.Text()}
	if err := s.catalog.AddToken(ctx, token.Token, hashOf(token.Secret)); err != nil {
		return nil, err
	}
	return token, s.record(ctx, "create token", "%s, as %s", token.Name, token.Role)
}

// The names that the audit trail has for the server's own token, and for the command line beside the store.
const (
	AdminName = "admin"
	LocalName = "command line"
)

// RevokeToken answers wire.RevokeToken.
func (s *Service) RevokeToken(ctx context.Context, request wire.Named) (*wire.TokensReply, error) {
	if exists, err := s.hasToken(ctx, request.Name); err != nil {
		return nil, err
	} else if !exists {
		return nil, fault.NotFound.Errorf("there is no token %q", request.Name)
	}
	if err := s.catalog.DeleteToken(ctx, request.Name); err != nil {
		return nil, err
	}
	if err := s.record(ctx, "revoke token", "%s", request.Name); err != nil {
		return nil, err
	}
	return s.Tokens(ctx, wire.Nothing{})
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
