// Package socket listens on and dials Unix sockets at paths of any length.
package socket

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

// longestPath fits the address of a socket on every system.
const longestPath = 100

// shortened calls use with a path to the same place, if need be through a link that only this user can reach.
func shortened(path string, use func(short string) error) error {
	if len(path) <= longestPath {
		return use(path)
	}
	target, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	private, err := os.MkdirTemp("/tmp", "profiled") // not $TMPDIR, which may be long itself
	if err != nil {
		return err
	}
	defer os.RemoveAll(private)
	link := filepath.Join(private, "d")
	if err := os.Symlink(target, link); err != nil {
		return err
	}
	return use(filepath.Join(link, filepath.Base(path)))
}

// Listen replaces any socket at path with one of mode 0600. Its directory should admit only the owner, since the mode
// is set a moment after the socket is made. The caller removes it.
func Listen(path string) (listener *net.UnixListener, err error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	err = shortened(path, func(short string) error {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: short})
		return err
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// Dial connects to the socket at path.
func Dial(ctx context.Context, path string) (conn net.Conn, err error) {
	err = shortened(path, func(short string) error {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", short)
		return err
	})
	return conn, err
}
