package catalog

import (
	"cmp"
	"context"
	"sync"
	"time"

	"profiled/column"
	"profiled/expr"
	"profiled/wire"
)

// Authored is the tables that requests read all the time, in memory. It must not be changed.
type Authored struct {
	// Notes are by folded tag name, Audiences by name, and Tokens by hash.
	Notes     map[string]wire.TagNote
	Audiences map[string]Audience
	Tokens    map[string]wire.Token
	Settings  map[string]string

	// Changes counts those that this process, or with peers any, had made when it was read.
	Changes int

	read  time.Time
	trees sync.Map
}

// Tree parses an audience's expression, once: that takes longer than testing a user. It is nil if the text is wrong.
func (a *Authored) Tree(text string) *expr.Node {
	tree, ok := a.trees.Load(text)
	if !ok {
		tree, _ = expr.Parse(text)
		a.trees.Store(text, tree)
	}
	return tree.(*expr.Node)
}

// Audience is a saved audience.
type Audience struct {
	Name, Kind string
	// Expr defines a live audience, and is how a frozen one was chosen. Set names the members of one that is not live.
	Expr, Set           string
	Description, Author string
	Updated             time.Time
}

// staleAfter is how long another server's change to a shared catalog can go unseen.
const staleAfter = 500 * time.Millisecond

// Authored returns the current tables.
func (c *Catalog) Authored(ctx context.Context) (_ *Authored, err error) {
	var everyones int
	if c.peers != nil {
		if everyones, err = c.peers.changes(ctx); err != nil {
			return nil, err
		}
	}
	fresh := func(a *Authored) bool {
		if a != nil && c.peers != nil {
			return a.Changes >= everyones
		}
		return a != nil && (!c.shared || time.Since(a.read) < staleAfter)
	}
	if a := c.authored.Load(); fresh(a) {
		return a, nil
	}
	c.loading.Lock()
	defer c.loading.Unlock()
	if a := c.authored.Load(); fresh(a) {
		return a, nil
	}
	a := &Authored{Changes: c.changes, read: time.Now()}
	if c.peers != nil {
		a.Changes = everyones
	}
	var errs [4]error
	a.Notes, errs[0] = index(ctx, c, "SELECT tag, title, description, category FROM profiled_tag_notes",
		func(n *wire.TagNote) []any { return []any{&n.Title, &n.Description, &n.Category} })
	a.Audiences, errs[1] = index(ctx, c, "SELECT name, name, kind, expr, set_id, description, author, updated FROM profiled_audiences",
		func(a *Audience) []any {
			return []any{&a.Name, &a.Kind, &a.Expr, &a.Set, &a.Description, &a.Author, micros{&a.Updated}}
		})
	a.Tokens, errs[2] = index(ctx, c, "SELECT hash, name, role, created FROM profiled_tokens",
		func(t *wire.Token) []any { return []any{&t.Name, &t.Role, micros{&t.Created}} })
	a.Settings, errs[3] = index(ctx, c, "SELECT name, value FROM profiled_settings", func(value *string) []any { return []any{value} })
	if err := cmp.Or(cmp.Or(errs[:]...), c.matchChecksum(ctx, c.db)); err != nil {
		return nil, c.named(err)
	}
	c.authored.Store(a)
	return a, nil
}

// index is collect into a map, whose key is the query's first column.
func index[T any](ctx context.Context, c *Catalog, query string, fields func(*T) []any) (map[string]T, error) {
	type keyed struct {
		key   string
		value T
	}
	rows, err := collect(ctx, c.db, func(k *keyed) []any { return append([]any{&k.key}, fields(&k.value)...) }, query)
	byKey := make(map[string]T, len(rows))
	for _, row := range rows {
		byKey[row.key] = row.value
	}
	return byKey, err
}

// PutNote describes a tag.
func (c *Catalog) PutNote(ctx context.Context, tag string, note wire.TagNote) error {
	return c.change(ctx, statement{
		`INSERT INTO profiled_tag_notes VALUES ($1, $2, $3, $4) ON CONFLICT (tag) DO UPDATE SET title = $2, description = $3, category = $4`,
		column.Fold(tag), note.Title, note.Description, note.Category,
	})
}

// PutAudiences saves audiences, all or none. One that is defined anew loses its history of sizes.
func (c *Catalog) PutAudiences(ctx context.Context, audiences ...Audience) error {
	var statements []statement
	for _, a := range audiences {
		statements = append(statements, statement{
			`DELETE FROM profiled_audience_sizes WHERE audience = $1
			 AND NOT EXISTS (SELECT 1 FROM profiled_audiences WHERE name = $1 AND expr = $2 AND set_id = $3)`, a.Name, a.Expr, a.Set,
		}, statement{
			`INSERT INTO profiled_audiences VALUES ($1, $2, $3, $4, $5, $6, $7)
			 ON CONFLICT (name) DO UPDATE SET kind = $2, expr = $3, set_id = $4, description = $5, author = $6, updated = $7`,
			a.Name, a.Kind, a.Expr, a.Set, a.Description, a.Author, a.Updated.UnixMicro(),
		})
	}
	return c.change(ctx, statements...)
}

// DeleteAudience removes an audience and its sizes.
func (c *Catalog) DeleteAudience(ctx context.Context, name string) error {
	return c.change(ctx, statement{`DELETE FROM profiled_audiences WHERE name = $1`, name},
		statement{`DELETE FROM profiled_audience_sizes WHERE audience = $1`, name})
}

// PutSizes notes audiences' sizes in a generation, unless they have been noted.
func (c *Catalog) PutSizes(ctx context.Context, generation string, sizes map[string]int, now time.Time) error {
	var statements []statement
	for name, size := range sizes {
		statements = append(statements, statement{
			`INSERT INTO profiled_audience_sizes VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, name, generation, size, now.UnixMicro(),
		})
	}
	return c.change(ctx, statements...)
}

// Sizes returns an audience's sizes, oldest first.
func (c *Catalog) Sizes(ctx context.Context, audience string) ([]wire.AudienceSize, error) {
	return collect(ctx, c.db, func(s *wire.AudienceSize) []any { return []any{&s.Generation, &s.Count, micros{&s.Time}} },
		`SELECT generation, size, measured FROM profiled_audience_sizes WHERE audience = $1 ORDER BY measured`, audience)
}

// AddToken stores a token by its hash.
func (c *Catalog) AddToken(ctx context.Context, token wire.Token, hash string) error {
	return c.change(ctx, statement{`INSERT INTO profiled_tokens VALUES ($1, $2, $3, $4)`, token.Name, hash, string(token.Role), token.Created.UnixMicro()})
}

// DeleteToken revokes a token.
func (c *Catalog) DeleteToken(ctx context.Context, name string) error {
	return c.change(ctx, statement{`DELETE FROM profiled_tokens WHERE name = $1`, name})
}

// Set stores a setting.
func (c *Catalog) Set(ctx context.Context, name, value string) error {
	return c.change(ctx, statement{`INSERT INTO profiled_settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2`, name, value})
}
