package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

const (
	// maxUnapproved bounds the clients that have registered and never been approved. More replace the oldest.
	maxUnapproved = 5000
	maxRedirects  = 10
	maxURLBytes   = 500
)

// Metadata is what a client says about itself (RFC 7591), without the fields that this server ignores.
type Metadata struct {
	Name         string   `json:"client_name,omitempty"`
	RedirectURIs []string `json:"redirect_uris"`
	AuthMethod   string   `json:"token_endpoint_auth_method"`
}

// Registration is what was registered, which may be less than was asked for.
type Registration struct {
	Metadata
	ClientID        string   `json:"client_id"`
	IssuedAt        int64    `json:"client_id_issued_at"`
	Secret          string   `json:"client_secret,omitempty"`
	SecretExpiresAt *int64   `json:"client_secret_expires_at,omitempty"`
	GrantTypes      []string `json:"grant_types"`
	ResponseTypes   []string `json:"response_types"`
	Scope           string   `json:"scope"`
}

// client converts the metadata. It skips redirects that are not allowed, rather than failing, because some clients
// list those beside usable ones.
func (m Metadata) client(id string) (store.Client, error) {
	allowed := slices.DeleteFunc(
		slices.Clone(m.RedirectURIs),
		func(uri string) bool { return parseRedirect(uri) == nil },
	)
	if len(allowed) == 0 || len(allowed) > maxRedirects {
		return store.Client{}, refuse("invalid_redirect_uri",
			"give 1 to %d redirect_uris of up to %d characters, each https or else http on localhost, with no fragment",
			maxRedirects, maxURLBytes)
	}
	return store.Client{ID: id, Name: cmp.Or(auth.CleanName(m.Name), "Unnamed app"), RedirectURIs: allowed}, nil
}

// Register is dynamic client registration.
func (s *Server) Register(ctx context.Context, m Metadata) (*Registration, error) {
	client, err := m.client(strings.ToLower(rand.Text()))
	if err != nil {
		return nil, err
	}
	r := &Registration{
		Metadata: Metadata{client.Name, client.RedirectURIs, "none"}, ClientID: client.ID, IssuedAt: time.Now().Unix(),
		GrantTypes: grantTypes, ResponseTypes: []string{"code"}, Scope: Scope,
	}
	if m.AuthMethod != "none" && slices.Contains(authMethods, m.AuthMethod) {
		r.AuthMethod = m.AuthMethod
		r.Secret = rand.Text() + rand.Text()
		r.SecretExpiresAt = new(int64(0))
		client.SecretHash = auth.Hash(r.Secret)
	}
	return r, s.store.AddClient(ctx, client, maxUnapproved)
}

// IsDocument reports whether a client id is the URL of a metadata document.
func IsDocument(clientID string) bool { return strings.Contains(clientID, "://") }

var registeredID = regexp.MustCompile(`^[a-z2-7]{26}$`)

func (s *Server) registered(ctx context.Context, id string) (client store.Client, err error) {
	if registeredID.MatchString(id) {
		client, err = s.store.Client(ctx, id)
	}
	if err == nil && client.ID == "" {
		err = refuse("invalid_client",
			"the app is not registered here; remove the connection in the app, and add it again")
	}
	return client, err
}

// Caller is how a client identifies itself at the token and revocation endpoints.
type Caller struct {
	ID, Secret string
}

// authenticate checks a client's secret, if it has one. A client with a metadata document is public, and its grants
// name it, so its document is not fetched.
func (s *Server) authenticate(ctx context.Context, caller Caller) error {
	if IsDocument(caller.ID) {
		return nil
	}
	client, err := s.registered(ctx, caller.ID)
	if err != nil || client.SecretHash == "" {
		return err
	}
	if subtle.ConstantTimeCompare([]byte(auth.Hash(caller.Secret)), []byte(client.SecretHash)) != 1 {
		return refuse("invalid_client", "the client secret is wrong")
	}
	return nil
}

// plainURL excludes URLs that browsers and Go parse differently, and hosts that could be mistaken for others.
var plainURL = regexp.MustCompile(`^https?://([\w.-]+|\[[[:xdigit:]:.]+\])(:\d{1,5})?([/?][!"$-\[\]-~]*)?$`)

// parseRedirect returns nil unless uri is https, or http on this machine.
func parseRedirect(uri string) *url.URL {
	u, err := url.Parse(uri)
	if err != nil || len(uri) > maxURLBytes || !plainURL.MatchString(uri) {
		return nil
	}
	if u.Scheme == "http" && !IsLoopback(u.Hostname()) {
		return nil
	}
	return u
}

// IsLoopback reports whether host is one of the three names by which a machine reaches itself.
func IsLoopback(host string) bool { return host == "localhost" || host == "127.0.0.1" || host == "::1" }

// redirectMatches compares exactly, except that a native app may listen on any port (RFC 8252, 7.3).
func redirectMatches(registered, asked string) bool {
	registeredURL, askedURL := parseRedirect(registered), parseRedirect(asked)
	if registeredURL == nil || askedURL == nil {
		return false
	}
	withoutPort := func(uri string, u *url.URL) string { return strings.Replace(uri, u.Host, u.Hostname(), 1) }
	isNative := registeredURL.Scheme == "http"
	return registered == asked || isNative && withoutPort(registered, registeredURL) == withoutPort(asked, askedURL)
}
