package engine

import (
	"profiled/internal/fault"
	"profiled/wire"
)

// Partial is an engine that lacks some features. The service refuses their routes, and the console hides them.
type Partial interface{ Lacks() []wire.Feature }

// Lacking is the error for a request that needs such a feature.
func Lacking(feature wire.Feature) error {
	return fault.Unsupported.Errorf("this server's engine does not do %s", feature)
}
