package engine

import "context"

// Remote is an engine whose data is on other machines, where other servers may be using it too.
type Remote interface {
	// Ready reports whether those machines answer.
	Ready(ctx context.Context) error
}
