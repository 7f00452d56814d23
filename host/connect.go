package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"profiled/client"
	"profiled/internal/socket"
)

// Need is what a command does to a store.
type Need int

// The needs. Only Create makes a store where there is none.
const (
	Read Need = iota
	Write
	Create
)

// Session is a command's way to a data directory.
type Session struct {
	*client.Client
	// Guest says that the store is open in another command, which may end at any moment.
	Guest bool
	host  *Host
}

// Connect reaches a data directory through its server or, without one, opens it in this process. While another command
// has it, a reader goes through that command and a writer calls waiting, once, and waits.
func Connect(ctx context.Context, config Config, need Need, waiting func()) (*Session, error) {
	if need != Create && !HasStore(config.Dir) {
		return nil, fmt.Errorf("there is no store in %s; load a file, or name another directory with --data", config.Dir)
	}
	for tries := 0; ; tries++ {
		h, err := open(ctx, config, commandSocket)
		switch server, command := socketPath(config.Dir, serverSocket), socketPath(config.Dir, commandSocket); {
		case err == nil:
			return &Session{Client: h.Client(), host: h}, nil
		case !errors.Is(err, errLocked):
			return nil, err
		case answers(ctx, server):
			s := &Session{Client: clientOf(server)}
			return s, checkZone(ctx, config, s.Client)
		case need == Read && answers(ctx, command):
			return &Session{Client: clientOf(command), Guest: true}, nil
		}
		if err := pause(ctx, tries, waiting); err != nil {
			return nil, err
		}
	}
}

// HasStore is false only if the data directory is sure to have none, so that opening it reports any other trouble.
func HasStore(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, storeDir))
	return !errors.Is(err, fs.ErrNotExist)
}

// Close ends the session, once any guests have their answers.
func (s *Session) Close(ctx context.Context) error {
	if s.HTTP.CloseIdleConnections(); s.host == nil {
		return nil
	}
	return s.host.Close(ctx)
}

// Client returns a client of this host's socket.
func (h *Host) Client() *client.Client { return clientOf(h.socket) }

func clientOf(path string) *client.Client {
	return client.Over(func(ctx context.Context) (net.Conn, error) { return socket.Dial(ctx, path) })
}

func answers(ctx context.Context, path string) bool {
	conn, err := socket.Dial(ctx, path)
	return err == nil && conn.Close() == nil
}

// pause waits before the next try at the lock. It speaks up only if the wait is long enough to notice.
func pause(ctx context.Context, tries int, waiting func()) error {
	if tries == 50 {
		waiting()
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(10 * time.Millisecond):
		return nil
	}
}
