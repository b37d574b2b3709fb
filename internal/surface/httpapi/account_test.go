package httpapi

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/signin"
)

const android = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/145.0.0.0 Mobile Safari/537.36"

func (s *site) useLink(link answer) answer {
	return s.do(as{"User-Agent": android}, "POST /signin", url.Values{"code": {link.at("url").(string)}})
}

func TestATabIsRefusedUnderAnotherAccount(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		ada, bo := s.browser("ada"), s.browser("bo")
		account := regexp.MustCompile(`data-account="(\w+)"`).FindStringSubmatch(s.ok(ada, "GET /bridge", nil).text)[1]
		for _, route := range []string{"POST /api/stop", ticketRoute, "GET /api/audit", "GET /api/session"} {
			refused := s.do(bo.with(signin.AccountHeader, account), route, nil)
			require.Equal(
				t,
				[]any{http.StatusConflict, "other_account"},
				[]any{refused.status, refused.at("details", "problem")},
			)
			s.ok(s.browser("ada").with(signin.AccountHeader, account), route, nil)
		}
		require.Equal(t, false, s.ok(bo, "GET /api/status", nil).at("owner_stopped"))
	})
}

func TestWhatABrowserMadeIsListedAndEndsWhenItIsRevoked(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		laptop := s.browser(hub.DefaultTenant)
		time.Sleep(time.Minute)
		phone := s.sessionFrom(s.useLink(s.ok(laptop, "POST /api/signin-links", nil)))
		phoneID := s.ok(phone, "GET /api/session", nil).at("id")
		time.Sleep(time.Second)
		link := s.ok(phone, "POST /api/signin-links", nil)
		token := bearer(s.ok(phone, "POST /api/tokens", object{"role": "owner"}).at("token").(string))

		listed := map[any]object{}
		for _, each := range s.ok(laptop, "GET /api/tokens", nil).at("tokens").([]any) {
			listed[each.(object)["id"]] = each.(object)
		}
		require.Equal(t, "Chrome on Android", listed[phoneID]["browser"])
		require.Contains(t, listed[phoneID]["expires"], "2000-01-31T00:01", "it has a life of its own")
		require.Equal(t, []any{"link", phoneID}, []any{listed[link.at("id")]["kind"], listed[link.at("id")]["made_by"]})

		s.ok(laptop, "DELETE /api/tokens/"+phoneID.(string), nil)
		require.Equal(t, http.StatusUnauthorized, s.useLink(link).status)
		require.True(t, turnedAway(s.do(token, "GET /api/tokens", nil)))
	})
}

func TestSigningOutEndsABrowsersLinksAndNotItsAssistants(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		a := s.newApp()
		assistant, link := bearer(a.connect().at("access_token").(string)), s.ok(a.owner, "POST /api/signin-links", nil)
		s.ok(a.owner, "DELETE /api/session", nil)
		require.Equal(t, http.StatusUnauthorized, s.useLink(link).status)
		require.Equal(t, true, s.tool(assistant, "list_bluetooth_devices", nil).at("ok"))
	})
}

func TestAnAppsRequestGoesOnAfterSigningInFromAnotherTab(t *testing.T) {
	onSite(t, Settings{LinkCommand: "gattkeeper token link --data-dir /srv/x"}, func(t *testing.T, s *site) {
		consent := "/authorize?" + s.newApp().query()
		signInPage := s.do(nil, "GET "+consent, nil).header.Get("Location")
		waiting := s.ok(nil, "GET "+signInPage, nil)
		require.Contains(t, waiting.text, "gattkeeper token link --data-dir /srv/x")
		pending, _, _ := strings.Cut(waiting.header.Get("Set-Cookie"), ";")
		signedIn := s.do(as{"Cookie": pending}, "POST /signin", url.Values{"code": {s.link(hub.DefaultTenant)}})
		require.True(t, strings.HasPrefix(signedIn.header.Get("Location"), consent+"#key="), signedIn.header)

		expired := s.do(as{"Referer": origin + consent}, "POST /authorize", url.Values{"decision": {"allow"}})
		require.Contains(t, html.UnescapeString(expired.text), `href="`+signInPage+`"`)
	})
}

func TestAnAccountIsNamedByItsAddressAndNotItsId(t *testing.T) {
	p := newProvider(t)
	s := p.site(t, "sub")
	a := s.newApp()
	ada := s.sessionFrom(p.signIn(s, object{"sub": "8f14e45f-ceea", "email": "ada@example.com"}))
	require.Equal(t, "ada@example.com", s.ok(ada, "GET /api/session", nil).at("account"))
	phone := s.sessionFrom(s.useLink(s.ok(ada, "POST /api/signin-links", nil)))
	require.Equal(t, "ada@example.com", s.ok(phone, "GET /api/session", nil).at("account"))
	require.NotContains(t, s.ok(ada, "GET /authorize?"+a.query(), nil).text, "8f14e45f")
}
