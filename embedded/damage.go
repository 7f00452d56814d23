package embedded

// What keeps one damaged file from stopping work that can do without it.

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/aggregate"
	"profiled/events"
	"profiled/internal/parallel"
	"profiled/internal/pieces"
	"profiled/internal/vfs"
	"profiled/tagstore"
)

// logUsers returns a log's users, from its parts if their own file is damaged. The next checkpoint then writes that anew.
func (st *state) logUsers(log abswitch.Log) (*roaring.Bitmap, error) {
	stored, err := st.users(log.Users)
	if err == nil {
		return stored.Bitmap, nil
	} else if !pieces.Unreadable(err) {
		return nil, err
	}
	users := roaring.New()
	for _, p := range log.Parts {
		if err := st.readUsers(p.File, func(file *events.File) { users.Or(events.UsersOf(file.Cells(aggregate.User.Of.Name))) }); err != nil {
			return nil, err
		}
	}
	return users, nil
}

// readUsers checks the users' column of a part, if the manifest has its events, and gives the file to do.
func (st *state) readUsers(name string, do func(*events.File)) error {
	if !st.pin.Has(name) {
		return nil
	}
	return parallel.Guard(func() error {
		file, err := abswitch.Read(st.pin, name, events.OpenFile)
		if err == nil {
			file.Column(aggregate.User.Of.Name)
			do(file)
		}
		return err
	})
}

// mayExpire reports whether a log has events from before a day, and can tell who is left without them. While a later part is
// damaged they stay, or else no checkpoint could be made.
func (st *state) mayExpire(log *eventLog, before int64) bool {
	if log.Keep == 0 || !slices.ContainsFunc(log.parts, func(p *part) bool { return p.Day < before && p.File != "" }) {
		return false
	}
	for _, p := range log.parts {
		if p.Day < before {
			continue
		} else if err := st.readUsers(p.File, func(*events.File) {}); err != nil {
			slog.Error("events cannot expire", "log", log.Name, "error", err)
			return false
		}
	}
	return true
}

// lostKeys is a damaged file of idempotency keys. Any key may have been in it, so none is taken until all those would have
// expired.
type lostKeys struct {
	damage error
	// since is the time of the first request that met it.
	since time.Time
}

func (l *lostKeys) refuse(receipt *tagstore.Receipt) error {
	if l.damage == nil || receipt == nil {
		return nil
	}
	now := time.UnixMicro(receipt.Time)
	if l.since.IsZero() {
		l.since = now
	} else if now.Sub(l.since) >= tagstore.ReceiptLife {
		l.damage = nil
		return nil
	}
	return fmt.Errorf("%w; updates with an idempotency key are refused for a day, or until it is restored", l.damage)
}

// DiscardPatches takes the damaged patches out of a store that is closed, and returns what was wrong with each. The store
// cannot just pass over one: users may be in the population through it alone, so any count could be wrong.
func DiscardPatches(dir vfs.Dir) (damage []error, err error) {
	store, err := abswitch.Open(dir, "")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	pin := store.Pin()
	defer pin.Release()
	var sound []string
	for _, file := range pin.Patches {
		switch _, err := abswitch.Read(pin, file, tagstore.OpenPatch); {
		case err == nil:
			sound = append(sound, file)
		case pieces.Unreadable(err):
			damage = append(damage, err)
		default:
			return nil, err
		}
	}
	if len(damage) == 0 {
		return nil, nil
	}
	return damage, store.Commit(func(m *abswitch.Manifest) error { m.Patches = sound; return nil })
}
