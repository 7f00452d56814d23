package engine

import (
	"context"

	"profiled/wire"
)

// Safekeeper is an engine that keeps its own files, and so can check and copy them.
type Safekeeper interface {
	// Verify reads all the files, beside any other work. Damage is in the reply, and is no error.
	Verify(ctx context.Context) (*wire.VerifyReply, error)
	// Sets lists the names that StoreSet and Freeze have kept.
	Sets() []string
	// Backup fixes a moment, with every write that has returned. Its files stay until release, and write gives each to add.
	Backup() (write func(add func(name string, data []byte) error) error, release func())
}

// SetOwner is what Verify says that a set's file belongs to. Only the catalog knows which audience that is.
func SetOwner(set string) string { return "the stored set " + set }
