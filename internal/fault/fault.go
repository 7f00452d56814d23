// Package fault marks the errors that are the caller's to fix, so that the API can choose a status for them.
package fault

import (
	"errors"
	"fmt"
)

// Kind says what was wrong with a request.
type Kind int

// The kinds. Any error without one is Internal.
const (
	Internal Kind = iota
	Invalid
	NotFound
	Conflict
	Forbidden
	Unsupported
	// TooLarge is past what the server has room for, however idle it is.
	TooLarge
	// Busy changed nothing, and may succeed if it is sent again later.
	Busy
	// Full is work that the disk has no room for.
	Full
	// Unavailable needs a database that does not answer now.
	Unavailable
)

type marked struct {
	error
	kind Kind
}

func (m marked) Unwrap() error { return m.error }

// Errorf is fmt.Errorf for an error of this kind. One that wraps Busy stays so, since the request was not at fault.
func (k Kind) Errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if KindOf(err) == Busy {
		return err
	}
	return marked{err, k}
}

// KindOf returns the kind of an error, or of one that it wraps.
func KindOf(err error) Kind {
	m, _ := errors.AsType[marked](err)
	return m.kind
}
