package httpapi

import (
	"cmp"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/auth/oauth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Network is where the server listens, and whom it answers.
type Network struct {
	// Host is the address to listen on. Port is nil for the default, and 0 for any.
	Host string
	Port *int
	// PublicURL is the origin by which everyone reaches the server.
	PublicURL string
	// Domain gets its certificate from ACMEDirectory, and keeps it in CertificateDir.
	Domain, ACMEDirectory, CertificateDir string
	TLSCert, TLSKey                       string

	AllowedHosts, AllowedOrigins, AllowFrom, TrustedProxies []string
}

// network is a Network that has been checked.
type network struct {
	Network
	// origin is empty if it follows each request's Host.
	origin             string
	hosts, origins     []string
	allowFrom, proxies []netip.Prefix
	// certificate is nil unless it comes from files.
	certificate *certificateFiles
	// warnings keeps strangers from filling the log.
	warnings *auth.Limiter
}

func badSetting(flag, value, problem, hint string) error {
	return ble.Errorf(ble.ConfigError, "--%s is %s, which %s", flag, ble.Quote(value), problem).WithHint("%s", hint)
}

func (settings Network) check() (_ *network, err error) {
	n := &network{Network: settings, warnings: auth.NewLimiter(0.2, 10)}
	var failures [5]error
	n.hosts, failures[0] = parseEach(n.AllowedHosts, parseHost)
	n.origins, failures[1] = parseEach(n.AllowedOrigins, func(text string) (string, error) { return parseOrigin("allowed-origins", text) })
	n.allowFrom, failures[2] = parseEach(n.AllowFrom, func(text string) (netip.Prefix, error) { return parseBlock("allow-from", text) })
	n.proxies, failures[3] = parseEach(n.TrustedProxies, func(text string) (netip.Prefix, error) { return parseBlock("trusted-proxy", text) })
	if n.PublicURL != "" {
		n.origin, failures[4] = parseOrigin("public-url", strings.TrimSuffix(strings.TrimRight(n.PublicURL, "/ "), "/mcp"))
	}
	if err := cmp.Or(failures[:]...); err != nil {
		return nil, err
	}
	if err := n.checkListening(); err != nil {
		return nil, err
	}
	if own, err := url.Parse(n.origin); err == nil && n.origin != "" {
		n.hosts = append(n.hosts, own.Hostname())
	}
	return n, nil
}

// parseEach passes over blanks, as an empty variable or a trailing comma gives.
func parseEach[T any](texts []string, parse func(string) (T, error)) (parsed []T, err error) {
	for _, text := range texts {
		if text = strings.TrimSpace(text); text != "" {
			one, err := parse(text)
			if err != nil {
				return nil, err
			}
			parsed = append(parsed, one)
		}
	}
	return parsed, nil
}

var hostShape = regexp.MustCompile(`^([\w.-]+|\[[[:xdigit:]:.]+\])(:\d{1,5})?$`)

// parseHost takes host:* for any port, as the Python SDK's users write it.
func parseHost(text string) (string, error) {
	host := strings.ToLower(strings.TrimSuffix(text, ":*"))
	if !hostShape.MatchString(host) {
		return "", badSetting("allowed-hosts", text, "is not a host", "Write host or host:port, such as example.com, with no scheme, path or wildcard.")
	}
	if u := (url.URL{Host: host}); u.Port() == "" {
		return u.Hostname(), nil
	}
	return host, nil
}

func parseOrigin(flag, text string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || !hostShape.MatchString(u.Host) || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return "", badSetting(flag, text, "is not an origin", "Write a scheme and a host, such as https://example.com, with no path.")
	}
	return oauth.Origin(u), nil
}

func parseBlock(flag, text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Unmap().Prefix(address.Unmap().BitLen())
	}
	block, err := netip.ParsePrefix(text)
	if err != nil {
		return block, badSetting(flag, text, "is not an address or a block of them", "Write one such as 203.0.113.0/24.")
	}
	return block, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func inAny(blocks []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(blocks, func(block netip.Prefix) bool { return block.Contains(address) })
}

// clientOf believes X-Forwarded-For only as far back as the proxies are trusted.
func (n *network) clientOf(r *http.Request) netip.Addr {
	parse := func(text string) netip.Addr {
		address, err := netip.ParseAddr(strings.TrimSpace(text))
		if withPort, portErr := netip.ParseAddrPort(strings.TrimSpace(text)); err != nil && portErr == nil {
			address = withPort.Addr()
		}
		return address.Unmap().WithZone("")
	}
	client := parse(r.RemoteAddr)
	if forwarded := r.Header.Values("X-Forwarded-For"); len(forwarded) > 0 {
		for _, hop := range slices.Backward(strings.Split(strings.Join(forwarded, ","), ",")) {
			if !inAny(n.proxies, client) {
				break
			}
			client = parse(hop)
		}
	}
	return client
}

// originOf takes a name other than this machine's, on a plain socket, to have come through a proxy that speaks TLS.
func (n *network) originOf(r *http.Request) string {
	if n.origin != "" {
		return n.origin
	}
	return directOrigin(r)
}

func directOrigin(r *http.Request) string {
	u := &url.URL{Scheme: "https", Host: r.Host}
	if r.TLS == nil && isLoopback(u.Hostname()) {
		u.Scheme = "http"
	}
	return oauth.Origin(u)
}

func (n *network) allowsHost(host string) bool {
	name := (&url.URL{Host: strings.ToLower(host)}).Hostname()
	return hostShape.MatchString(host) && (isLoopback(name) || name == n.Host || slices.Contains(n.hosts, name) || slices.Contains(n.hosts, strings.ToLower(host)) ||
		n.certificate != nil && n.certificate.names(name))
}

func (n *network) warn(message string, args ...any) {
	if n.warnings.Allow(message) {
		slog.Warn(message, args...)
	}
}

// admit checks the caller's address, Host and Origin. It answers a browser's preflight itself.
func (n *network) admit(w http.ResponseWriter, r *http.Request) (preflight bool, err error) {
	if len(n.allowFrom) > 0 && !inAny(n.allowFrom, n.clientOf(r)) {
		n.warn("refused an address; if it is yours, add it to --allow-from", "from", n.clientOf(r))
		return false, ble.Errorf(ble.GuardDenied, "this server does not answer your address").WithHint("The operator can add it to --allow-from.")
	}
	if !n.allowsHost(r.Host) {
		n.warn("refused a Host; if it is yours, set --public-url, or add it to --allowed-hosts (MCP_ALLOWED_HOSTS)", "host", auth.CleanName(r.Host))
		return false, refusal(http.StatusMisdirectedRequest, ble.GuardDenied, "this server does not answer to the host "+ble.Quote(r.Host),
			"The operator can set --public-url, or add it to --allowed-hosts (MCP_ALLOWED_HOSTS).")
	}
	if strings.HasPrefix(n.origin, "https:") {
		w.Header().Set("Strict-Transport-Security", "max-age=31536000")
	}
	origin := r.Header.Get("Origin")
	if origin == "" || origin == n.origin || origin == directOrigin(r) {
		return false, nil
	}
	if !slices.Contains(n.origins, origin) {
		n.warn("refused an Origin; if it is yours, add it to --allowed-origins (MCP_ALLOWED_ORIGINS)", "origin", auth.CleanName(origin))
		return false, ble.Errorf(ble.GuardDenied, "pages of %s may not use this server", ble.Quote(origin)).
			WithHint("The operator can add it to --allowed-origins (MCP_ALLOWED_ORIGINS).")
	}
	// Another origin is never allowed credentials, so its pages can use a token but not the owner's cookie.
	w.Header().Set("Access-Control-Allow-Origin", origin)
	w.Header().Set("Access-Control-Expose-Headers", "WWW-Authenticate")
	w.Header().Set("Vary", "Origin")
	if r.Method != http.MethodOptions {
		return false, nil
	}
	w.Header().Set("Access-Control-Allow-Methods", "GET, POST, PUT, DELETE")
	w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.WriteHeader(http.StatusNoContent)
	return true, nil
}
