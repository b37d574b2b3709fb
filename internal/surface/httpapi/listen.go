package httpapi

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"

	"github.com/gattkeeper/gattkeeper/internal/auth/oauth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/dispatch/cluster"
)

const (
	defaultHost, defaultPort = "127.0.0.1", 8000
	httpsPort                = 443
	// lastCalls is how long calls have to finish once the outputs have stopped, and lastAnswers how long cancelled ones have to say so.
	lastCalls   = 5 * time.Second
	lastAnswers = time.Second
)

// checkListening fills in the defaults, and refuses what would send a credential over a network in the clear.
func (n *network) checkListening() (err error) {
	n.Host, n.Domain = strings.Trim(n.Host, "[] "), strings.ToLower(strings.TrimSpace(n.Domain))
	if n.Domain != "" {
		n.Host, n.Port = cmp.Or(n.Host, "::"), cmp.Or(n.Port, new(httpsPort))
		n.origin = cmp.Or(n.origin, oauth.Origin(&url.URL{Scheme: "https", Host: fmt.Sprint(n.Domain, ":", *n.Port)}))
		n.hosts = append(n.hosts, n.Domain)
	}
	n.Host, n.Port = cmp.Or(n.Host, defaultHost), cmp.Or(n.Port, new(defaultPort))
	public, _ := url.Parse(n.origin) // it has been checked
	ownTLS, proxied := n.Domain != "" || n.TLSCert != "", public.Scheme == "https"
	switch {
	case *n.Port < 0 || *n.Port > 65535:
		return badSetting("port", strconv.Itoa(*n.Port), "is not a port", "Give 1 to 65535, or 0 for any that is free.")
	case n.Domain != "" && (!hostShape.MatchString(n.Domain) || strings.Contains(n.Domain, ":") || !strings.Contains(n.Domain, ".")):
		return badSetting("domain", n.Domain, "is not a domain name", "Write one such as ble.example.com, with no scheme or port.")
	case n.Domain != "" && n.TLSCert != "", (n.TLSCert == "") != (n.TLSKey == ""):
		return ble.Errorf(ble.ConfigError, "a certificate needs either --domain, or both --tls-cert and --tls-key").WithHint("Give one or the other.")
	case public.Scheme == "http" && (ownTLS || !isLoopback(public.Hostname())):
		return badSetting("public-url", n.PublicURL, "is plain HTTP", "Use https: tokens and Web Bluetooth both need it.")
	case !ownTLS && !proxied && !isLoopback(n.Host):
		return ble.Errorf(ble.ConfigError, "refusing to serve plain HTTP on %s, where others could read the credentials", ble.Quote(n.Host)).
			WithHint("Give --domain, or --tls-cert and --tls-key, or if a proxy terminates TLS, its https address as --public-url.")
	case !ownTLS && proxied && len(n.allowFrom) > 0 && len(n.proxies) == 0:
		return ble.Errorf(ble.ConfigError, "behind a proxy, --allow-from would see only the proxy's address").
			WithHint("Name the proxy with --trusted-proxy, and have it set X-Forwarded-For.")
	case !ownTLS && proxied && len(n.proxies) == 0:
		slog.Warn("without --trusted-proxy, all callers share one allowance for registering OAuth clients")
	case n.TLSCert != "":
		n.certificate, err = loadCertificate(n.TLSCert, n.TLSKey)
	}
	return err
}

// Listener is a socket that is open, and not yet served.
type Listener struct {
	net.Listener
	// Origin is the address to give to people.
	Origin string
}

// Listen opens the sockets, and joins any other instances. Serve must follow.
func (s *Server) Listen(ctx context.Context) (*Listener, error) {
	n := s.network
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(n.Host, strconv.Itoa(*n.Port)))
	if err != nil {
		return nil, ble.Errorf(ble.ConfigError, "cannot listen: %w", err).
			WithHint("Stop what has the port, or choose another --port; one below 1024 needs CAP_NET_BIND_SERVICE.")
	}
	if err := s.joinOthers(ctx); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	_, port, _ := net.SplitHostPort(socket.Addr().String())
	own := &url.URL{Scheme: "http", Host: net.JoinHostPort(n.Host, port)}
	if n.certificate != nil {
		own = &url.URL{Scheme: "https", Host: net.JoinHostPort(cmp.Or(n.certificate.firstName(), n.Host), port)}
	}
	return &Listener{socket, cmp.Or(n.origin, oauth.Origin(own))}, nil
}

func (s *Server) joinOthers(ctx context.Context) (err error) {
	if s.settings.Redis != "" && !s.store.Shared() {
		return ble.Errorf(ble.ConfigError, "several instances need one database").WithHint("Give --database postgres://… beside --redis, or neither.")
	}
	if s.settings.OperatorAddress != "" {
		if s.operatorSocket, err = new(net.ListenConfig).Listen(ctx, "tcp", s.settings.OperatorAddress); err != nil {
			return ble.Errorf(ble.ConfigError, "cannot listen for metrics: %w", err).WithHint("Give --metrics-address as HOST:PORT, such as 127.0.0.1:9090.")
		}
	}
	if s.settings.Redis != "" {
		s.tenants.ShareLatches()
		s.node, err = cluster.Join(ctx, s.settings.Redis, peerHandler{s})
	}
	return err
}

// drain stops the outputs at once, and gives other calls a moment to finish.
func (s *Server) drain() {
	s.limits.draining.Store(true)
	s.tenants.StopOutputs()
	for until := time.Now().Add(lastCalls); s.limits.calling.Load() > 0 && time.Now().Before(until); {
		time.Sleep(10 * time.Millisecond)
	}
	if s.tenants.Close(); s.node != nil {
		s.node.Close()
	}
}

func newHTTPServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler: handler, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		// Most of what it logs is strangers' failed handshakes.
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
}

// Serve answers until ctx ends. It then stops every output before it closes anything.
func (s *Server) Serve(ctx context.Context, socket net.Listener) error {
	var background sync.WaitGroup
	defer background.Wait()
	connections := s.limits.connections
	socket = connections.bound(socket)
	serving, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	background.Go(func() { s.authority.Run(serving) })
	background.Go(func() { s.tenants.Run(serving) })
	if s.settings.AuditDays > 0 {
		background.Go(func() { s.sweepAudit(serving) })
	}
	if s.operatorSocket != nil {
		operator := newHTTPServer(s.operatorHandler())
		defer operator.Close()
		slog.Info("serving metrics and readiness", "address", s.operatorSocket.Addr().String())
		background.Go(func() { _ = operator.Serve(connections.bound(s.operatorSocket)) }) // a scraper notices if it fails
	}

	server := newHTTPServer(s)
	server.BaseContext = func(net.Listener) context.Context { return serving }
	server.ConnContext = withConnection
	if s.network.certificate != nil {
		server.TLSConfig = &tls.Config{GetCertificate: s.network.certificate.get}
	} else if s.network.Domain != "" {
		server.TLSConfig = s.network.automaticTLS(serving, &background, connections)
	}
	failed := make(chan error, 1)
	background.Go(func() {
		if server.TLSConfig != nil {
			failed <- server.ServeTLS(socket, "", "")
		} else {
			failed <- server.Serve(socket)
		}
	})
	var err error
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	s.drain()
	hangUp()
	closing, cancel := context.WithTimeout(context.Background(), lastAnswers)
	defer cancel()
	if server.Shutdown(closing) != nil {
		err = errors.Join(err, server.Close())
	}
	return err
}

// automaticTLS proves the domain on the server's own port if that is 443, and otherwise on port 80.
func (n *network) automaticTLS(ctx context.Context, background *sync.WaitGroup, connections *connections) *tls.Config {
	manager := &autocert.Manager{
		Prompt: autocert.AcceptTOS, HostPolicy: autocert.HostWhitelist(n.Domain), Cache: autocert.DirCache(n.CertificateDir),
		Client: &acme.Client{DirectoryURL: n.ACMEDirectory},
	}
	if *n.Port != httpsPort {
		challenges := newHTTPServer(manager.HTTPHandler(http.RedirectHandler(n.origin, http.StatusFound)))
		challenges.ReadTimeout = bodyTimeout
		context.AfterFunc(ctx, func() { _ = challenges.Close() })
		background.Go(func() {
			socket, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(n.Host, "80"))
			if err == nil {
				err = challenges.Serve(connections.bound(socket))
			}
			if !errors.Is(err, http.ErrServerClosed) {
				slog.Warn("cannot listen on port 80; a certificate can be had only if port 443 leads here", "error", err)
			}
		})
	}
	config := manager.TLSConfig()
	config.GetCertificate = func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		certificate, err := manager.GetCertificate(hello)
		if err != nil && hello.ServerName == n.Domain {
			n.warn("there is no certificate; check that the domain leads here, on port 443 or 80", "error", err)
		}
		return certificate, err
	}
	return config
}
