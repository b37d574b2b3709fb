package network

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/auth/oauth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
)

// Admit checks the caller's address and the request's Host and Origin headers. If the request is a browser's CORS
// preflight, Admit answers it, and the caller has nothing more to do.
func (n *Network) Admit(w http.ResponseWriter, r *http.Request) (answered bool, err error) {
	if len(n.allowFrom) > 0 && !inAny(n.allowFrom, n.ClientOf(r)) {
		n.warn("refused an address; if it is yours, add it to --allow-from", "from", n.ClientOf(r))
		return false, ble.Errorf(ble.GuardDenied, "this server does not answer your address").
			WithHint("The operator can add it to --allow-from.")
	}
	if !n.allowsHost(r.Host) {
		n.warn("refused a Host; if it is yours, set --public-url, or add it to --allowed-hosts (MCP_ALLOWED_HOSTS)",
			"host", auth.CleanName(r.Host))
		return false, httperror.New(http.StatusMisdirectedRequest, ble.GuardDenied,
			"this server does not answer to the host "+ble.Quote(r.Host),
			"The operator can set --public-url, or add it to --allowed-hosts (MCP_ALLOWED_HOSTS).")
	}
	if strings.HasPrefix(n.origin, "https:") {
		w.Header().Set("Strict-Transport-Security", "max-age=31536000")
	}
	return n.admitOrigin(w, r)
}

// admitOrigin checks the Origin header, and sets the CORS headers for a page of another origin that is allowed.
func (n *Network) admitOrigin(w http.ResponseWriter, r *http.Request) (answered bool, err error) {
	origin := r.Header.Get("Origin")
	if origin == "" || origin == n.origin || origin == originFromHost(r) {
		return false, nil
	}
	if !slices.Contains(n.allowedOrigins, origin) {
		n.warn("refused an Origin; if it is yours, add it to --allowed-origins (MCP_ALLOWED_ORIGINS)",
			"origin", auth.CleanName(origin))
		return false, ble.Errorf(ble.GuardDenied, "pages of %s may not use this server", ble.Quote(origin)).
			WithHint("The operator can add it to --allowed-origins (MCP_ALLOWED_ORIGINS).")
	}
	// Access-Control-Allow-Credentials is never sent, so another origin's pages can use a bearer token, but not the
	// owner's cookie.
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

func (n *Network) allowsHost(host string) bool {
	if !hostPattern.MatchString(host) {
		return false
	}
	host = strings.ToLower(host)
	name := (&url.URL{Host: host}).Hostname()
	isOwn := IsLoopback(name) || name == n.settings.Host
	isListed := slices.Contains(n.allowedHosts, name) || slices.Contains(n.allowedHosts, host)
	return isOwn || isListed || n.certificate != nil && n.certificate.covers(name)
}

// ClientOf returns the caller's address. It follows X-Forwarded-For backwards from the last hop, and stops at the first
// address that is not a trusted proxy, since anything before that one could be forged.
func (n *Network) ClientOf(r *http.Request) netip.Addr {
	client := parseAddress(r.RemoteAddr)
	forwarded := r.Header.Values("X-Forwarded-For")
	if len(forwarded) == 0 {
		return client
	}
	hops := strings.Split(strings.Join(forwarded, ","), ",")
	for _, hop := range slices.Backward(hops) {
		if !inAny(n.trustedProxies, client) {
			break
		}
		client = parseAddress(hop)
	}
	return client
}

// parseAddress parses an IP address, with or without a port. Other text gives the zero address, which is in no block.
func parseAddress(text string) netip.Addr {
	text = strings.TrimSpace(text)
	address, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}

func inAny(blocks []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(blocks, func(block netip.Prefix) bool { return block.Contains(address) })
}

// OriginOf returns the server's own origin, as the sender of r knows it.
func (n *Network) OriginOf(r *http.Request) string {
	if n.origin != "" {
		return n.origin
	}
	return originFromHost(r)
}

// originFromHost works out the server's origin from the Host header. If a plain HTTP request names a host that is not
// loopback, it is assumed to have come through a proxy that terminates TLS.
func originFromHost(r *http.Request) string {
	u := &url.URL{Scheme: "https", Host: r.Host}
	if r.TLS == nil && IsLoopback(u.Hostname()) {
		u.Scheme = "http"
	}
	return oauth.Origin(u)
}
