package network

import (
	"crypto/tls"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// RereadEvery is how often the certificate's files are read again, and so how soon a renewed certificate is used.
const RereadEvery = time.Second

// certificateFiles is a certificate that is kept in files, where another program may renew it at any time.
type certificateFiles struct {
	certPath, keyPath string

	mu       sync.Mutex
	current  *tls.Certificate
	lastRead time.Time
	// failing is set if the last read failed, so that a run of failures is logged only once.
	failing bool
}

func loadCertificate(certPath, keyPath string) (*certificateFiles, error) {
	pair, err := tls.LoadX509KeyPair(certPath, keyPath)
	if err != nil {
		return nil, ble.Errorf(ble.ConfigError, "cannot use the certificate: %w", err).
			WithHint("--tls-cert is the full chain and --tls-key its private key, both in PEM.")
	}
	return &certificateFiles{certPath: certPath, keyPath: keyPath, current: &pair, lastRead: time.Now()}, nil
}

// get returns the certificate for a TLS handshake. While the files cannot be loaded, as when a renewal is half written,
// it returns the earlier certificate.
func (c *certificateFiles) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.lastRead) >= RereadEvery {
		pair, err := tls.LoadX509KeyPair(c.certPath, c.keyPath)
		if err == nil {
			c.current = &pair
		} else if !c.failing {
			slog.Warn("the certificate's files cannot be used, so the earlier one stays", "error", err)
		}
		c.lastRead = time.Now()
		c.failing = err != nil
	}
	return c.current, nil
}

// covers reports whether the certificate is valid for host.
func (c *certificateFiles) covers(host string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current.Leaf.VerifyHostname(host) == nil
}

// firstName returns the first of the certificate's names that is not a wildcard, or "" if there is none.
func (c *certificateFiles) firstName() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	names := c.current.Leaf.DNSNames
	if i := slices.IndexFunc(names, func(name string) bool { return !strings.Contains(name, "*") }); i >= 0 {
		return names[i]
	}
	return ""
}
