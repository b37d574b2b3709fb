package network

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/auth/oauth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	defaultHost = "127.0.0.1"
	defaultPort = 8000
	httpsPort   = 443
)

// Settings say where the server listens and whom it answers, as the operator wrote them.
type Settings struct {
	// Host is the address to listen on.
	Host string
	// Port is nil for the default port, and 0 for any that is free.
	Port *int
	// PublicURL is the origin by which everyone reaches the server.
	PublicURL string

	// Domain is a name for which the server gets its own certificate. It asks the certificate authority at
	// ACMEDirectory, and keeps the certificate in CertificateDir.
	Domain, ACMEDirectory, CertificateDir string
	// TLSCert and TLSKey are the files of a certificate that the operator provides instead.
	TLSCert, TLSKey string

	// AllowedHosts and AllowedOrigins are the Host and Origin headers that are accepted besides the server's own.
	AllowedHosts, AllowedOrigins []string
	// AllowFrom lists the addresses, or blocks of them, that may call. If it is empty, any may.
	AllowFrom []string
	// TrustedProxies lists the addresses, or blocks of them, whose X-Forwarded-For header is believed.
	TrustedProxies []string
}

// parseSettings parses the four lists and the public URL.
func (n *Network) parseSettings() (err error) {
	s := n.settings
	if n.allowedHosts, err = parseEach("allowed-hosts", s.AllowedHosts, parseHost); err != nil {
		return err
	}
	if n.allowedOrigins, err = parseEach("allowed-origins", s.AllowedOrigins, parseOrigin); err != nil {
		return err
	}
	if n.allowFrom, err = parseEach("allow-from", s.AllowFrom, parseBlock); err != nil {
		return err
	}
	if n.trustedProxies, err = parseEach("trusted-proxy", s.TrustedProxies, parseBlock); err != nil {
		return err
	}
	if s.PublicURL != "" {
		withoutEndpoint := strings.TrimSuffix(strings.TrimRight(s.PublicURL, "/ "), "/mcp")
		n.origin, err = parseOrigin("public-url", withoutEndpoint)
	}
	return err
}

// fillDefaults completes the host, the port and the origin. A server with a domain is meant to be public, so by default
// it listens on every address, on the HTTPS port.
func (n *Network) fillDefaults() {
	s := &n.settings
	s.Host = strings.Trim(s.Host, "[] ")
	s.Domain = strings.ToLower(strings.TrimSpace(s.Domain))
	if s.Domain == "" {
		s.Host = cmp.Or(s.Host, defaultHost)
		s.Port = cmp.Or(s.Port, new(defaultPort))
		return
	}
	s.Host = cmp.Or(s.Host, "::")
	s.Port = cmp.Or(s.Port, new(httpsPort))
	n.origin = cmp.Or(n.origin, oauth.Origin(&url.URL{Scheme: "https", Host: fmt.Sprint(s.Domain, ":", *s.Port)}))
	n.allowedHosts = append(n.allowedHosts, s.Domain)
}

// checkListening refuses settings that cannot work, and any that would send credentials over a network unencrypted.
func (n *Network) checkListening() error {
	s := n.settings
	switch {
	case *s.Port < 0 || *s.Port > 65535:
		return BadSetting("port", strconv.Itoa(*s.Port), "is not a port", "Give 1 to 65535, or 0 for any that is free.")
	case s.Domain != "" && !isDomainName(s.Domain):
		return BadSetting("domain", s.Domain, "is not a domain name",
			"Write one such as ble.example.com, with no scheme or port.")
	case s.Domain != "" && s.TLSCert != "", (s.TLSCert == "") != (s.TLSKey == ""):
		return ble.Errorf(ble.ConfigError, "a certificate needs either --domain, or both --tls-cert and --tls-key").
			WithHint("Give one or the other.")
	}

	public, _ := url.Parse(n.origin) // the origin and the domain have both been checked
	ownTLS := s.Domain != "" || s.TLSCert != ""
	behindProxy := !ownTLS && public.Scheme == "https"
	behindUnknownProxy := behindProxy && len(n.trustedProxies) == 0
	switch {
	case public.Scheme == "http" && (ownTLS || !IsLoopback(public.Hostname())):
		return BadSetting("public-url", s.PublicURL, "is plain HTTP",
			"Use https: tokens and Web Bluetooth both need it.")
	case !ownTLS && !behindProxy && !IsLoopback(s.Host):
		return ble.Errorf(ble.ConfigError,
			"refusing to serve plain HTTP on %s, where others could read the credentials", ble.Quote(s.Host)).
			WithHint("Give --domain, or --tls-cert and --tls-key, " +
				"or if a proxy terminates TLS, its https address as --public-url.")
	case behindUnknownProxy && len(n.allowFrom) > 0:
		return ble.Errorf(ble.ConfigError, "behind a proxy, --allow-from would see only the proxy's address").
			WithHint("Name the proxy with --trusted-proxy, and have it set X-Forwarded-For.")
	case behindUnknownProxy:
		slog.Warn("without --trusted-proxy, all callers share one allowance for registering OAuth clients")
	}
	return nil
}

// BadSetting returns the error for a flag of the server whose value cannot be used.
func BadSetting(flag, value, problem, hint string) error {
	return ble.Errorf(ble.ConfigError, "--%s is %s, which %s", flag, ble.Quote(value), problem).WithHint("%s", hint)
}

// parseEach parses the values of one flag. It skips blank ones, which come from an empty environment variable or a
// trailing comma.
func parseEach[T any](flag string, texts []string, parse func(flag, text string) (T, error)) ([]T, error) {
	var parsed []T
	for _, text := range texts {
		text = strings.TrimSpace(text)
		if text == "" {
			continue
		}
		one, err := parse(flag, text)
		if err != nil {
			return nil, err
		}
		parsed = append(parsed, one)
	}
	return parsed, nil
}

// hostPattern matches a name or an address, with an optional port. An IPv6 address is in brackets.
var hostPattern = regexp.MustCompile(`^([\w.-]+|\[[[:xdigit:]:.]+\])(:\d{1,5})?$`)

func isDomainName(text string) bool {
	return hostPattern.MatchString(text) && !strings.Contains(text, ":") && strings.Contains(text, ".")
}

// parseHost parses a host, with or without a port. It also accepts host:* for any port, because users of the Python MCP
// SDK write it that way.
func parseHost(flag, text string) (string, error) {
	host := strings.ToLower(strings.TrimSuffix(text, ":*"))
	if !hostPattern.MatchString(host) {
		return "", BadSetting(flag, text, "is not a host",
			"Write host or host:port, such as example.com, with no scheme, path or wildcard.")
	}
	if u := (url.URL{Host: host}); u.Port() == "" {
		return u.Hostname(), nil
	}
	return host, nil
}

func parseOrigin(flag, text string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || !isOrigin(u) {
		return "", BadSetting(flag, text, "is not an origin",
			"Write a scheme and a host, such as https://example.com, with no path.")
	}
	return oauth.Origin(u), nil
}

func isOrigin(u *url.URL) bool {
	isHTTP := u.Scheme == "http" || u.Scheme == "https"
	hasOtherParts := u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != ""
	return isHTTP && hostPattern.MatchString(u.Host) && !hasOtherParts
}

// parseBlock parses a block of IP addresses. A single address is a block of one.
func parseBlock(flag, text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Unmap().Prefix(address.Unmap().BitLen())
	}
	block, err := netip.ParsePrefix(text)
	if err != nil {
		return block, BadSetting(flag, text, "is not an address or a block of them",
			"Write one such as 203.0.113.0/24.")
	}
	return block, nil
}

// IsLoopback reports whether host, which has no port, is localhost or a loopback address.
func IsLoopback(host string) bool {
	if strings.EqualFold(host, "localhost") {
		return true
	}
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback()
}
