package httpapi

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/gattkeeper/gattkeeper/internal/auth/oidc"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/signin"
)

// provider is an OpenID Connect provider on loopback. Its code is the ID token to return, and the challenge to check.
type provider struct {
	*httptest.Server
	key *rsa.PrivateKey
}

func newProvider(t *testing.T) provider {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	discovery := &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: "RS256"}},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, challenge, _ := strings.Cut(r.FormValue("code"), " ")
		switch _, secret, _ := r.BasicAuth(); {
		case r.URL.Path != "/token":
			discovery.ServeHTTP(w, r)
		case secret != "secret" || oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != challenge:
			http.Error(w, "", http.StatusBadRequest)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(object{"access_token": "x", "token_type": "Bearer", "id_token": token})
		}
	}))
	t.Cleanup(server.Close)
	discovery.SetIssuer(server.URL)
	return provider{server, key}
}

func (p provider) site(t *testing.T, claim string) *site {
	return newSite(
		t,
		Settings{
			OIDC: oidc.Settings{Issuer: p.URL, ClientID: "gattkeeper", ClientSecret: "secret", TenantClaim: claim},
		},
	)
}

func (p provider) signIn(s *site, claims object, changes ...string) answer {
	begun := s.do(nil, "GET /signin/oidc?next=/bridge", nil)
	target, err := url.Parse(begun.header.Get("Location"))
	require.NoError(s.t, err)
	asked := target.Query()
	require.Equal(s.t, origin+signin.CallbackPath, asked.Get("redirect_uri"))
	all := object{
		"iss":   p.URL,
		"aud":   "gattkeeper",
		"sub":   "user-1",
		"exp":   time.Now().Add(time.Minute).Unix(),
		"nonce": asked.Get("nonce"),
	}
	maps.Copy(all, claims)
	encoded, _ := json.Marshal(all)
	back := url.Values{
		"state": {asked.Get("state")},
		"code":  {oidctest.SignIDToken(p.key, "key", "RS256", string(encoded)) + " " + asked.Get("code_challenge")},
	}
	cookie, _, _ := strings.Cut(begun.header.Get("Set-Cookie"), ";")
	return s.do(as{"Cookie": cookie}, "GET "+signin.CallbackPath+"?"+changed(back, changes).Encode(), nil)
}

func requireNoSession(t *testing.T, a answer, why any) {
	require.Equal(t, http.StatusForbidden, a.status, why)
	require.NotContains(t, strings.Join(a.header.Values("Set-Cookie"), " "), "session", why)
}

func TestEachUserOfAProviderIsATenant(t *testing.T) {
	p := newProvider(t)
	s := p.site(t, "sub")
	signedIn := p.signIn(s, nil)
	require.Regexp(t, "^/bridge#", signedIn.header.Get("Location"))
	first, second := s.sessionFrom(signedIn), s.sessionFrom(p.signIn(s, object{"sub": "user-2"}))
	s.ok(first, "POST /api/devices/ble", object{"id": "mine"})
	require.Len(t, s.ok(first, "GET /api/devices/ble", nil).at("devices"), 1)
	require.Empty(t, s.ok(second, "GET /api/devices/ble", nil).at("devices"))

	a := s.newApp()
	a.owner = first
	agent := bearer(a.connect().at("access_token").(string))
	require.Equal(t, "mine", s.tool(agent, "list_bluetooth_devices", nil).at("devices", 0, "id"))
	require.Empty(
		t,
		s.tool(agent, "scan_devices", object{"timeout": 0.01}).at("devices"),
		"the server's radio is the default tenant's",
	)
}

func TestTheTenantComesFromAClaimOrNobodySignsIn(t *testing.T) {
	p := newProvider(t)
	s := p.site(t, "org")
	for _, claim := range []any{"42", 42, []string{"42"}, object{"42": object{}}} {
		require.Equal(
			t,
			"42",
			s.ok(s.sessionFrom(p.signIn(s, object{"org": claim})), "GET /api/session", nil).at("tenant"),
		)
	}
	requireNoSession(t, p.signIn(s, nil), "no claim")
	for _, claim := range []any{
		nil,
		"",
		" ",
		"default",
		[]string{"default"},
		[]string{},
		[]string{"a", "b"},
		"a\u200b",
		true,
	} {
		requireNoSession(t, p.signIn(s, object{"org": claim}), claim)
	}
	requireNoSession(t, p.signIn(p.site(t, "email"), object{"email": "a@example.com"}), "an unverified address")
}

func TestAnIDTokenForAnythingElseIsRefused(t *testing.T) {
	p := newProvider(t)
	s := p.site(t, "sub")
	for _, claims := range []object{{"aud": "another"}, {"iss": "https://other.example"}, {"nonce": "old"}, {"exp": 1}} {
		requireNoSession(t, p.signIn(s, claims), claims)
	}
	requireNoSession(t, p.signIn(s, nil, "state=forged"), "state")
	requireNoSession(t, s.do(nil, "GET "+signin.CallbackPath+"?code=x&state=", nil), "never begun")
	p.key = newProvider(t).key
	requireNoSession(t, p.signIn(s, nil), "another key")
}
