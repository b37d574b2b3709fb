package httpapi

import (
	"encoding/json"
	"html"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/signin"
)

const callback = "https://app.example/callback"

var verifier = strings.Repeat("v", 43)

// app is an OAuth client, and the browser of the owner who approves it.
type app struct {
	*site
	id    string
	owner as
}

func (s *site) newApp(redirects ...string) app {
	registered := s.ok(
		nil,
		"POST /register",
		object{"client_name": "<i>App\u202e", "redirect_uris": append(redirects, callback)},
	)
	return app{s, registered.at("client_id").(string), s.browser(hub.DefaultTenant)}
}

func changed(values url.Values, changes []string) url.Values {
	values = maps.Clone(values)
	for _, change := range changes {
		name, value, _ := strings.Cut(change, "=")
		values.Set(name, value)
	}
	return values
}

func (a app) query(changes ...string) string {
	return changed(url.Values{
		"response_type": {
			"code",
		},
		"client_id":             {a.id},
		"redirect_uri":          {callback},
		"state":                 {"a b&c"},
		"resource":              {origin + "/mcp"},
		"code_challenge_method": {"S256"},
		"code_challenge":        {oauth2.S256ChallengeFromVerifier(verifier)},
	}, changes).Encode()
}

// decide submits the consent page's own form.
func (a app) decide(decision string, changes ...string) url.Values {
	a.t.Helper()
	form := url.Values{"decision": {decision}}
	page := a.ok(a.owner, "GET /authorize?"+a.query(changes...), nil).text
	hiddenField := regexp.MustCompile(`type="hidden" name="(\w+)" value="(.*?)"`)
	for _, field := range hiddenField.FindAllStringSubmatch(page, -1) {
		form.Set(field[1], html.UnescapeString(field[2]))
	}
	form.Set("csrf_token", a.owner[signin.CSRFHeader])
	back, err := url.Parse(a.do(as{"Cookie": a.owner["Cookie"]}, "POST /authorize", form).header.Get("Location"))
	require.NoError(a.t, err)
	require.Equal(a.t, []string{origin, "a b&c"}, []string{back.Query().Get("iss"), back.Query().Get("state")})
	return back.Query()
}

func (a app) exchange(code string, changes ...string) answer {
	return a.do(nil, "POST /token", changed(url.Values{
		"grant_type": {
			"authorization_code",
		},
		"client_id":     {a.id},
		"code":          {code},
		"code_verifier": {verifier},
		"redirect_uri":  {callback},
		"resource":      {origin + "/mcp"},
	}, changes))
}

func (a app) connect() answer { return a.exchange(a.decide("allow").Get("code")) }

func (a app) refresh(tokens answer) answer {
	return a.do(
		nil,
		"POST /token",
		url.Values{
			"grant_type":    {"refresh_token"},
			"client_id":     {a.id},
			"refresh_token": {tokens.at("refresh_token").(string)},
		},
	)
}

func (s *site) accepts(tokens answer, headers ...string) bool {
	who := bearer(tokens.at("access_token").(string))
	if len(headers) > 0 {
		who = who.with(headers[0], headers[1])
	}
	return s.do(who, "POST /mcp", toolCall(1, "list_bluetooth_devices", nil)).status == http.StatusOK
}

func TestAClientFindsItsWayFromTheBareURL(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		for line, resource := range map[string]string{"POST /mcp": "/mcp", "GET /sse": "/sse"} {
			challenge := s.do(nil, line, nil).header.Get("WWW-Authenticate")
			metadataURL := regexp.MustCompile(`resource_metadata="` + origin + `(.*?)", scope="devices"`)
			path := metadataURL.FindStringSubmatch(challenge)[1]
			require.Equal(t, origin+resource, s.ok(nil, "GET "+path, nil).at("resource"))
		}
		require.Equal(t, origin, s.ok(nil, "GET /.well-known/oauth-authorization-server", nil).at("issuer"))

		a := s.newApp()
		require.Equal(
			t,
			"/signin?next="+url.QueryEscape("/authorize?"+a.query()),
			s.do(nil, "GET /authorize?"+a.query(), nil).header.Get("Location"),
		)
		page := s.ok(a.owner, "GET /authorize?"+a.query(), nil)
		require.Contains(t, page.text, "<bdi>&lt;i&gt;App</bdi>")
		require.Contains(t, page.text, "<strong>app.example</strong>")
		require.Contains(t, page.header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
		require.Equal(t, "access_denied", a.decide("deny").Get("error"))

		tokens := a.connect()
		require.Equal(t, "no-store", tokens.header.Get("Cache-Control"))
		require.True(t, s.accepts(tokens))
		require.False(t, s.accepts(tokens, "Host", "localhost:8000"), "another audience")
		time.Sleep(time.Hour)
		require.False(t, s.accepts(tokens))
		require.True(t, s.accepts(a.refresh(tokens)))
	})
}

func TestAForeignRedirectIsNeverFollowed(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		a := s.newApp("http://localhost/cb", "http://127.0.0.1:1/cb?x=1")
		for _, foreign := range []string{
			"",
			"https://evil.example/callback",
			callback + "/",
			callback + "?x",
			callback + "#x",
			callback + "/../x",
			"https://app.example:444/callback",
			"https://app.example.evil.example/callback",
			"https://app.example@evil.example/callback",
			"http://app.example/callback",
			"http://localhost:5/other",
			"http://localhost:5@evil.example/cb",
			`http://localhost\@evil.example/cb`,
			"http://127.0.0.1:5/cb",
			"https://localhost:5/cb",
		} {
			for _, refused := range []answer{
				s.do(a.owner, "GET /authorize?"+a.query("redirect_uri="+foreign), nil),
				s.do(a.owner, "POST /authorize", url.Values{"decision": {"allow"}, "request": {a.query("redirect_uri=" + foreign)}}),
			} {
				require.Equal(t, http.StatusBadRequest, refused.status, foreign)
				require.Empty(t, refused.header.Get("Location"))
			}
		}
		for _, anyPort := range []string{
			"redirect_uri=http://localhost:5123/cb",
			"redirect_uri=http://127.0.0.1:5123/cb?x=1",
		} {
			require.True(t, s.accepts(a.exchange(a.decide("allow", anyPort).Get("code"), anyPort)))
		}
	})
}

func TestABadAuthorizationRequestGetsNoCode(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		a := s.newApp("http://localhost/cb")
		for change, code := range map[string]string{
			"code_challenge=":                    "invalid_request",
			"code_challenge_method=plain":        "invalid_request",
			"code_challenge_method=":             "invalid_request",
			"response_type=token":                "unsupported_response_type",
			"resource=https://other.example/mcp": "invalid_target",
			"resource=" + origin + "/api":        "invalid_target",
		} {
			require.Equal(t, http.StatusBadRequest, s.do(a.owner, "GET /authorize?"+a.query(change), nil).status)
			local := a.query(change, "redirect_uri=http://localhost/cb")
			require.Contains(t, s.do(nil, "GET /authorize?"+local, nil).text, `href="http://localhost/cb?error=`+code)
			refused := s.do(a.owner, "POST /authorize", url.Values{"decision": {"allow"}, "request": {local}})
			require.Regexp(t, `^http://localhost/cb\?error=`+code+`&.*&iss=`, refused.header.Get("Location"))
		}
	})
}

func TestACodeIsBoundToItsRequestAndWorksOnce(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		a, other := s.newApp("https://app.example/second"), s.newApp()
		code := a.decide("allow").Get("code")
		for change, refusal := range map[string]string{
			"code_verifier=" + strings.Repeat("w", 43): "invalid_grant",
			"code_verifier=":                          "invalid_grant",
			"client_id=" + other.id:                   "invalid_grant",
			"redirect_uri=https://app.example/second": "invalid_grant",
			"resource=https://other.example/mcp":      "invalid_target",
			"client_id=":                              "invalid_client",
			"grant_type=password":                     "unsupported_grant_type",
			"code=gkc_forged":                         "invalid_grant",
		} {
			require.Equal(t, refusal, a.exchange(code, change).at("error"), change)
		}
		tokens := a.exchange(code)
		require.True(t, s.accepts(tokens))
		require.Equal(t, "invalid_grant", a.exchange(code).at("error"))
		require.False(t, s.accepts(tokens), "reuse revokes what the code gave")

		code = a.decide("allow").Get("code")
		time.Sleep(2 * time.Minute)
		require.Equal(t, "invalid_grant", a.exchange(code).at("error"))
	})
}

func TestRefreshTokensRotateWithAShortWindow(t *testing.T) {
	for _, stolen := range []string{"the spent token", "its sibling"} {
		onSite(t, Settings{}, func(t *testing.T, s *site) {
			a := s.newApp()
			first, siblings := a.connect(), make([]answer, 4)
			var together sync.WaitGroup
			for i := range siblings {
				together.Go(func() {
					siblings[i] = a.refresh(first)
					assert.True(t, s.accepts(siblings[i]))
				})
			}
			together.Wait()
			require.Equal(t, "invalid_grant", s.newApp().refresh(siblings[0]).at("error"), "another client")
			time.Sleep(time.Minute)
			latest := a.refresh(siblings[0])
			time.Sleep(61 * time.Second)
			require.True(t, s.accepts(latest))

			require.Equal(
				t,
				"invalid_grant",
				a.refresh(map[string]answer{"the spent token": first, "its sibling": siblings[1]}[stolen]).at("error"),
			)
			require.False(t, s.accepts(latest))
			require.Equal(t, "invalid_grant", a.refresh(latest).at("error"))
		})
	}
}

func TestAClientCanRevokeOnlyItsOwnGrant(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		a := s.newApp()
		tokens := a.connect()
		s.startMotor(bearer(tokens.at("access_token").(string)))
		s.ok(
			nil,
			"POST /revoke",
			url.Values{"client_id": {s.newApp().id}, "token": {tokens.at("refresh_token").(string)}},
		)
		require.True(t, s.accepts(tokens))
		s.ok(nil, "POST /revoke", url.Values{"client_id": {a.id}, "token": {tokens.at("refresh_token").(string)}})
		require.False(t, s.accepts(tokens))
		time.Sleep(time.Millisecond)
		require.True(t, s.motorIsStopped())
	})
}

func TestRegistration(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		for _, bad := range []string{
			"javascript:alert(1)",
			"http://example.com/cb",
			"app://cb",
			"https://a.example/#x",
			"https://аpp.example/",
			"https://a.example/" + strings.Repeat("x", 500),
		} {
			require.Equal(
				t,
				"invalid_redirect_uri",
				s.do(nil, "POST /register", object{"redirect_uris": []string{bad}}).at("error"),
				bad,
			)
		}
		require.Equal(t, "invalid_client_metadata", s.do(nil, "POST /register", "{").at("error"))

		confidential := s.ok(
			nil,
			"POST /register",
			object{"redirect_uris": []string{"app://cb", callback}, "token_endpoint_auth_method": "client_secret_post"},
		)
		require.Equal(t, []any{callback}, confidential.at("redirect_uris"))
		a := app{s, confidential.at("client_id").(string), s.browser(hub.DefaultTenant)}
		code := a.decide("allow").Get("code")
		require.Equal(t, "invalid_client", a.exchange(code).at("error"))
		require.True(t, s.accepts(a.exchange(code, "client_secret="+confidential.at("client_secret").(string))))

		for range 30 {
			s.do(nil, "POST /register", object{"redirect_uris": []string{callback}})
		}
		require.Equal(
			t,
			http.StatusTooManyRequests,
			s.do(nil, "POST /register", object{"redirect_uris": []string{callback}}).status,
		)
	})
}

type roundTrip func(*http.Request) *http.Response

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r), nil }

func TestClientIDMetadataDocuments(t *testing.T) {
	var fetches atomic.Int64
	publisher := &http.Client{Transport: roundTrip(func(r *http.Request) *http.Response {
		fetches.Add(1)
		document, w := object{
			"client_id":     r.URL.String(),
			"client_name":   "App",
			"redirect_uris": []string{callback},
		}, httptest.NewRecorder()
		switch r.URL.Path {
		case "/impostor":
			document["client_id"] = "https://app.example/client"
		case "/nameless":
			delete(document, "client_name")
		case "/secret":
			document["client_secret"] = "x"
		case "/huge":
			document["padding"] = strings.Repeat("x", 20_000)
		case "/moved":
			http.Redirect(w, r, "/client", http.StatusFound)
		case "/keys-only":
			document["token_endpoint_auth_method"] = "private_key_jwt"
		case "/client":
			document["token_endpoint_auth_method"] = "private_key_jwt"
			document["token_endpoint_auth_methods_supported"] = []string{"none"}
		}
		_ = json.NewEncoder(w).Encode(document)
		return w.Result()
	})}
	onSite(t, Settings{DocumentClient: publisher}, func(t *testing.T, s *site) {
		a := app{s, "https://app.example/client", s.browser(hub.DefaultTenant)}
		require.True(t, turnedAway(s.do(nil, "GET /authorize?"+a.query(), nil)))
		require.Zero(t, fetches.Load(), "a stranger causes no fetch")
		require.True(t, s.accepts(a.refresh(a.connect())))
		require.EqualValues(t, 1, fetches.Load())

		require.Equal(
			t,
			http.StatusBadRequest,
			s.do(a.owner, "GET /authorize?"+a.query("redirect_uri=https://evil.example/"), nil).status,
		)
		for _, id := range []string{
			"/impostor",
			"/nameless",
			"/secret",
			"/huge",
			"/moved",
			"/keys-only",
			"",
			"/",
			"/a/../client",
			"/client#x",
		} {
			require.Equal(
				t,
				http.StatusBadRequest,
				s.do(a.owner, "GET /authorize?"+a.query("client_id=https://app.example"+id), nil).status,
				id,
			)
		}
		require.Equal(
			t,
			http.StatusBadRequest,
			s.do(a.owner, "GET /authorize?"+a.query("client_id=http://localhost/client"), nil).status,
		)
	})
}

func TestADocumentOnThisMachineIsNotFetched(t *testing.T) {
	var reached atomic.Bool
	private := httptest.NewUnstartedServer(
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }),
	)
	private.Config.ConnState = func(_ net.Conn, _ http.ConnState) { reached.Store(true) }
	private.StartTLS()
	defer private.Close()
	s := newSite(t, Settings{})
	for _, id := range []string{private.URL, strings.Replace(private.URL, "127.0.0.1", "localhost", 1)} {
		a := app{s, id + "/client", s.browser(hub.DefaultTenant)}
		require.Contains(t, s.do(a.owner, "GET /authorize?"+a.query(), nil).text, "public address")
	}
	require.False(t, reached.Load())
}
