package service

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"profiled/internal/fault"
	"profiled/wire"
)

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
func (s *Service) Me(ctx context.Context, _ wire.Nothing) (*wire.MeReply, error) {
	return &wire.MeReply{Token: wire.Token{Name: callerOf(ctx).Name, Role: callerOf(ctx).Role}, Lacks: s.lacks()}, nil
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
	unlock, err := s.author(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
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
