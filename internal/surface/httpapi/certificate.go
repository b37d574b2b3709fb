package httpapi

import (
	"crypto/tls"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// rereadEvery is how soon a renewed certificate is used.
const rereadEvery = time.Second

// certificateFiles follows a certificate that another program renews.
type certificateFiles struct {
	certPath, keyPath string

	mu      sync.Mutex
	current *tls.Certificate
	read    time.Time
	failing bool
}

func loadCertificate(certPath, keyPath string) (*certificateFiles, error) {
	pair, err := tls.LoadX509KeyPair(certPath, keyPath)
	if err != nil {
		return nil, ble.Errorf(ble.ConfigError, "cannot use the certificate: %w", err).WithHint("--tls-cert is the full chain and --tls-key its private key, both in PEM.")
	}
	return &certificateFiles{certPath: certPath, keyPath: keyPath, current: &pair, read: time.Now()}, nil
}

// get keeps the old pair while the new one is half written.
func (c *certificateFiles) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) >= rereadEvery {
		pair, err := tls.LoadX509KeyPair(c.certPath, c.keyPath)
		if err == nil {
			c.current = &pair
		} else if !c.failing {
			slog.Warn("the certificate's files cannot be used, so the earlier one stays", "error", err)
		}
		c.read, c.failing = time.Now(), err != nil
	}
	return c.current, nil
}

func (c *certificateFiles) names(host string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current.Leaf.VerifyHostname(host) == nil
}

func (c *certificateFiles) firstName() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	names := c.current.Leaf.DNSNames
	if i := slices.IndexFunc(names, func(name string) bool { return !strings.Contains(name, "*") }); i >= 0 {
		return names[i]
	}
	return ""
}
