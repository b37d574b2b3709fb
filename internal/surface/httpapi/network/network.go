// Package network is the part of the HTTP server that comes before any credential: where the server listens, its TLS
// certificate, which addresses, hosts and origins it answers, and its limits on connections and on slow callers.
package network

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"strconv"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/auth/oauth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Network is a [Settings] that has been parsed and checked. It is safe for concurrent use.
type Network struct {
	// settings has its defaults filled in.
	settings Settings
	// origin is the server's public origin. If it is empty, the origin is worked out from each request's Host.
	origin string

	allowedHosts, allowedOrigins []string
	allowFrom, trustedProxies    []netip.Prefix

	// certificate is nil unless the certificate comes from files.
	certificate *certificateFiles
	// warnings limits how often each warning is logged, so that callers cannot fill the log.
	warnings *auth.Limiter
}

// New checks the settings, and loads the certificate if it comes from files. It opens no socket.
func New(settings Settings) (_ *Network, err error) {
	n := &Network{settings: settings, warnings: auth.NewLimiter(0.2, 10)}
	if err := n.parseSettings(); err != nil {
		return nil, err
	}
	n.fillDefaults()
	if err := n.checkListening(); err != nil {
		return nil, err
	}
	if settings.TLSCert != "" {
		if n.certificate, err = loadCertificate(settings.TLSCert, settings.TLSKey); err != nil {
			return nil, err
		}
	}
	if public, err := url.Parse(n.origin); err == nil && n.origin != "" {
		n.allowedHosts = append(n.allowedHosts, public.Hostname())
	}
	return n, nil
}

// Listener is a socket that is open, but not yet served.
type Listener struct {
	net.Listener
	// Origin is the address to give to people.
	Origin string
}

// Listen opens the server's socket.
func (n *Network) Listen(ctx context.Context) (*Listener, error) {
	host := n.settings.Host
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(*n.settings.Port)))
	if err != nil {
		return nil, ble.Errorf(ble.ConfigError, "cannot listen: %w", err).
			WithHint("Stop what has the port, or choose another --port; one below 1024 needs CAP_NET_BIND_SERVICE.")
	}
	_, port, _ := net.SplitHostPort(socket.Addr().String())
	direct := &url.URL{Scheme: "http", Host: net.JoinHostPort(host, port)}
	if n.certificate != nil {
		direct = &url.URL{Scheme: "https", Host: net.JoinHostPort(cmp.Or(n.certificate.firstName(), host), port)}
	}
	return &Listener{Listener: socket, Origin: cmp.Or(n.origin, oauth.Origin(direct))}, nil
}

func (n *Network) warn(message string, args ...any) {
	if n.warnings.Allow(message) {
		slog.Warn(message, args...)
	}
}
