package main

import (
	"profiled/host"
	"profiled/wire"
)

type tokenCommands struct {
	List   listTokens  `cmd:"" default:"1" help:"List the tokens."`
	Create createToken `cmd:"" help:"Create a token, and print it this once."`
	Revoke revokeToken `cmd:"" help:"Revoke a token."`
}

type listTokens struct{}

func (listTokens) Run(g *globals) error {
	return call(g, host.Read, wire.Tokens, wire.Nothing{}, showTokens)
}

func showTokens(reply *wire.TokensReply) {
	var rows table
	rows.add("TOKEN", "ROLE", "CREATED")
	for _, token := range reply.Tokens {
		rows.add(token.Name, string(token.Role), token.Created.Format(minuteLayout))
	}
	rows.print()
}

type createToken struct{ wire.CreateTokenRequest }

func (c *createToken) Run(g *globals) error {
	return call(g, host.Create, wire.CreateToken, c.CreateTokenRequest, func(token *wire.NewToken) { out("%s", token.Secret) })
}

type revokeToken struct{ wire.Named }

func (c *revokeToken) Run(g *globals) error {
	return call(g, host.Write, wire.RevokeToken, c.Named, showTokens)
}

type auditCommand struct{ wire.AuditRequest }

func (c *auditCommand) Run(g *globals) error {
	return call(g, host.Read, wire.Audit, c.AuditRequest, func(reply *wire.AuditReply) {
		var rows table
		rows.add("ENTRY", "TIME", "WHO", "ACTION", "DETAIL")
		for _, e := range reply.Entries {
			rows.add(e.ID, e.Time.Format(minuteLayout), e.Actor, e.Action, e.Detail)
		}
		rows.print()
	})
}
