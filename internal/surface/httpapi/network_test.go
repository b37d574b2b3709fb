package httpapi

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/network"
)

func TestHostsAndOrigins(t *testing.T) {
	var logged bytes.Buffer
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	onSite(
		t,
		Settings{
			Network: network.Settings{
				AllowedHosts:   []string{" Any.Example ", "one.example:8443", "star.example:*", ""},
				AllowedOrigins: []string{"HTTPS://app.example:443/"},
			},
		},
		func(t *testing.T, s *site) {
			for host, status := range map[string]int{
				"localhost:1":      200,
				"[::1]:8000":       200,
				"any.example:5":    200,
				"one.example:8443": 200,
				"star.example:9":   200,
				"one.example":      421, "evil.example": 421, "localhost.evil.example": 421, "10.0.0.1": 421,
			} {
				require.Equal(t, status, s.do(as{"Host": host}, "GET /health", nil).status, host)
			}
			require.Equal(
				t,
				"https://any.example",
				s.ok(as{"Host": "any.example"}, "GET /.well-known/oauth-authorization-server", nil).at("issuer"),
			)
			for page, status := range map[string]int{
				origin:                200,
				"https://app.example": 200,
				"http://app.example":  403,
				"http://127.0.0.1:9":  403,
				"null":                403,
			} {
				require.Equal(t, status, s.do(as{"Origin": page}, "GET /health", nil).status, page)
			}
			preflight := s.ok(as{"Origin": "https://app.example"}, "OPTIONS /mcp", nil).header
			require.Equal(t, "https://app.example", preflight.Get("Access-Control-Allow-Origin"))
			require.Empty(t, preflight.Get("Access-Control-Allow-Credentials"))
		},
	)
	require.Regexp(t, `--allowed-hosts.*host=evil.example`, logged.String())
}

func TestBehindAProxy(t *testing.T) {
	proxied := network.Settings{
		PublicURL:      "https://BLE.example/mcp/",
		AllowFrom:      []string{"203.0.113.0/24"},
		TrustedProxies: []string{"127.0.0.1", "10.0.0.0/8"},
	}
	onSite(t, Settings{Network: proxied}, func(t *testing.T, s *site) {
		for forwarded, status := range map[string]int{
			"203.0.113.5":               200,
			"203.0.113.5:99, 10.0.0.2":  200,
			"::ffff:203.0.113.5":        200,
			"":                          403,
			"203.0.113.5, 198.51.100.1": 403,
			"203.0.113.5, junk":         403,
		} {
			require.Equal(
				t,
				status,
				s.do(as{"X-Forwarded-For": forwarded, "Host": "ble.example"}, "GET /health", nil).status,
				forwarded,
			)
		}
		allowed := as{"X-Forwarded-For": "203.0.113.5"}
		require.Equal(
			t,
			"https://ble.example/mcp",
			s.ok(allowed, "GET /.well-known/oauth-protected-resource/mcp", nil).at("resource"),
		)
		require.Regexp(
			t,
			`^__Host-.*; Secure`,
			s.do(allowed, "POST /signin", url.Values{"code": {s.link(hub.DefaultTenant)}}).header.Get("Set-Cookie"),
		)
	})
	onSite(t, Settings{Network: network.Settings{AllowFrom: []string{"203.0.113.0/24"}}}, func(t *testing.T, s *site) {
		require.Equal(
			t,
			http.StatusForbidden,
			s.do(as{"X-Forwarded-For": "203.0.113.5"}, "GET /health", nil).status,
			"no proxy is trusted by default",
		)
	})
}

func writeCertificate(t *testing.T, files network.Settings, names ...string) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{DNSNames: names}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	require.NoError(
		t,
		os.WriteFile(files.TLSCert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600),
	)
	require.NoError(
		t,
		os.WriteFile(files.TLSKey, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600),
	)
}

func TestARenewedCertificateIsServedWithoutARestart(t *testing.T) {
	files := network.Settings{
		TLSCert: filepath.Join(t.TempDir(), "chain.pem"),
		TLSKey:  filepath.Join(t.TempDir(), "key.pem"),
	}
	writeCertificate(t, files, "ble.example")
	onSite(t, Settings{Network: files}, func(t *testing.T, s *site) {
		s.client.Transport.(*http.Transport).TLSClientConfig = &tls.Config{InsecureSkipVerify: true}
		served := func() []string {
			time.Sleep(network.RereadEvery)
			r := s.request(as{"Host": "ble.example"}, "GET /health", nil)
			r.URL.Scheme = "https"
			response, err := s.client.Do(r)
			require.NoError(t, err)
			defer response.Body.Close()
			require.Equal(t, http.StatusOK, response.StatusCode)
			return response.TLS.PeerCertificates[0].DNSNames
		}
		require.NoError(t, os.WriteFile(files.TLSKey, []byte("half written"), 0o600))
		require.Len(t, served(), 1)
		writeCertificate(t, files, "ble.example", "renewed.example")
		require.Len(t, served(), 2)
	})
}
