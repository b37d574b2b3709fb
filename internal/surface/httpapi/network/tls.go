package network

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"
)

// StartTLS returns the server's TLS configuration, or nil if it serves plain HTTP. It may start a second server on
// port 80, which runs in background until ctx ends, and whose connections count among the given ones.
func (n *Network) StartTLS(ctx context.Context, background *sync.WaitGroup, connections *Connections) *tls.Config {
	if n.certificate != nil {
		return &tls.Config{GetCertificate: n.certificate.get}
	}
	domain := n.settings.Domain
	if domain == "" {
		return nil
	}
	manager := &autocert.Manager{
		Prompt:     autocert.AcceptTOS,
		HostPolicy: autocert.HostWhitelist(domain),
		Cache:      autocert.DirCache(n.settings.CertificateDir),
		Client:     &acme.Client{DirectoryURL: n.settings.ACMEDirectory},
	}
	// The certificate authority checks the domain on port 443 or 80. On port 443 the server itself answers the check.
	if *n.settings.Port != httpsPort {
		challenges := manager.HTTPHandler(http.RedirectHandler(n.origin, http.StatusFound))
		background.Go(func() { n.servePort80(ctx, challenges, connections) })
	}
	config := manager.TLSConfig()
	config.GetCertificate = func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		certificate, err := manager.GetCertificate(hello)
		if err != nil && hello.ServerName == domain {
			n.warn("there is no certificate; check that the domain leads here, on port 443 or 80", "error", err)
		}
		return certificate, err
	}
	return config
}

// servePort80 answers the certificate authority's challenges until ctx ends.
func (n *Network) servePort80(ctx context.Context, challenges http.Handler, connections *Connections) {
	server := NewHTTPServer(challenges)
	server.ReadTimeout = bodyTimeout
	context.AfterFunc(ctx, func() { _ = server.Close() })
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(n.settings.Host, "80"))
	if err == nil {
		err = server.Serve(connections.Limit(socket))
	}
	if !errors.Is(err, http.ErrServerClosed) {
		slog.Warn("cannot listen on port 80; a certificate can be had only if port 443 leads here", "error", err)
	}
}
