package host

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"profiled/api"
	"profiled/web"
)

const (
	// mostConnections are open on an address at once. More wait to be accepted.
	mostConnections = 4096
	mostHeaderBytes = 64 << 10
	headerTime      = 10 * time.Second
	// cancelTime is how long requests have to notice that they were broken off.
	cancelTime = 10 * time.Second
)

// Listen serves the API on a TCP address, to callers with the token, and over TLS if the host has a certificate.
func (h *Host) Listen(address, token string) (net.Addr, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	if listener = netutil.LimitListener(listener, mostConnections); h.config.TLS != nil {
		listener = tls.NewListener(listener, h.config.TLS)
	}
	h.serve(listener, api.Access{Token: token, Console: web.Files()})
	return listener.Addr(), nil
}

func (h *Host) serve(listener net.Listener, access api.Access) {
	access.Traffic = h.traffic
	handler := api.New(h.Service, access)
	server := &http.Server{
		ReadHeaderTimeout: headerTime, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: mostHeaderBytes,
		ReadTimeout: h.config.Limits.Stall, // for a body that no handler reads
		ErrorLog:    slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			h.requests.RLock()
			defer h.requests.RUnlock()
			handler.ServeHTTP(w, r)
		}),
	}
	h.servers = append(h.servers, server)
	go server.Serve(listener) //nolint:errcheck // it returns only once it is shut down
}

// Stopping makes /readyz fail, so that a load balancer can send requests elsewhere before Close.
func (h *Host) Stopping() { h.traffic.Stopping() }

// drain stops listening, lets requests finish until ctx ends, and breaks off the rest.
func (h *Host) drain(ctx context.Context) error {
	var stopping sync.WaitGroup
	for _, server := range h.servers {
		stopping.Go(func() {
			if server.Shutdown(ctx) != nil {
				_ = server.Close()
			}
		})
	}
	ended := make(chan struct{})
	go func() {
		stopping.Wait()
		h.requests.Lock()
		defer h.requests.Unlock()
		close(ended)
	}()
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
	}
	select {
	case <-ended:
		return nil
	case <-time.After(cancelTime):
		return errors.New("some requests did not stop; nothing that was acknowledged is lost")
	}
}
