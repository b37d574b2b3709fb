package browser

import (
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

func TestAccounts(t *testing.T) {
	scenarios{
		"two accounts in one browser":    twoAccountsInOneBrowser,
		"a tab outlives its session":     aTabOutlivesItsSession,
		"a phone and what it made":       aPhoneAndWhatItMade,
		"an app asks before any sign-in": anAppAsksBeforeAnySignIn,
	}.run(t)
}

// signInElsewhere signs the browser in to another account, in a new tab.
func (h home) signInElsewhere(tenant string) *tab {
	other := h.newTab(h.server.link("--tenant", tenant))
	other.click("Sign in")
	other.sees("Online")
	return other
}

func twoAccountsInOneBrowser(t *testing.T, binary string) {
	h := newHome(t, binary)
	h.allowMotor()
	awaitStop := h.startMotor(60)
	second := h.signInElsewhere("second")
	require.Contains(t, second.text(`document.querySelector("header").innerText`), "second")

	h.bringToFront()
	h.sees("This browser is now in another account")
	awaitStop()
	h.seesNo("ST462A")
	h.review("other-account")

	t.Log("Stop in the first tab is for the first account")
	h.click("Stop")
	h.sees("Nothing will resume")
	require.Contains(t, h.server.run("status", "--json"), `"owner_stopped":true`)
	second.bringToFront()
	second.open(h.server.origin + "/bridge")
	second.sees("No devices yet")
	second.sees("Nothing is running")
	require.Contains(t, second.ask("status"), `"owner_stopped":false`)
	require.NotRegexp(t, `ST462A|"stop"`, h.server.run("audit", "--tenant", "second", "--json"))
}

func aTabOutlivesItsSession(t *testing.T, binary string) {
	h := newHome(t, binary)
	h.allowMotor()
	h.click("Activity")
	h.sees("Change its settings")
	signingOut := h.newTab(h.server.origin + "/bridge#agents")
	signingOut.click("Sign out…")
	signingOut.click("Sign out")
	signingOut.sees("token link")
	h.bringToFront()
	h.seesNo("Change its settings")

	second := h.signInElsewhere("second")
	h.bringToFront()
	h.text(`dispatchEvent(new Event("online"))`)
	h.await(`location.pathname !== "/bridge" || document.body.innerText.includes("another account")`)
	h.click("Stop")
	h.sees("Stop has not reached the server")
	h.review("stop-undelivered")
	second.bringToFront()
	second.open(h.server.origin + "/bridge")
	second.sees("No devices yet")
	second.sees("Nothing is running")
	require.NotRegexp(t, `ST462A|"stop"`, h.server.run("audit", "--tenant", "second", "--json"))
}

func aPhoneAndWhatItMade(t *testing.T, binary string) {
	laptop, phone, s := launch(t, ""), launch(t, ""), startServer(t, binary)
	s.signIn(laptop)
	makeLink := func(b *tab) string {
		b.click("Agents")
		b.click("Show a QR code")
		b.sees("It works once")
		link := b.text(`document.querySelector(".qr ~ .copyable code").textContent`)
		return strings.Replace(link, "http://"+s.address, s.origin, 1)
	}
	link := makeLink(laptop)
	laptop.review("qr", ".qr")
	const iPhone = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) " +
		"Version/17.5 Mobile/15E148 Safari/604.1"
	must(
		chromedp.Call(
			phone.ctx,
			emulation.SetUserAgentOverride,
			emulation.SetUserAgentOverrideParams{UserAgent: iPhone},
		),
	)
	phone.open(link)
	phone.sees("Bluefy")
	laptop.sees("Safari on iOS has signed in")
	require.Equal(t, "null", laptop.text(`document.querySelector(".qr")`))

	spare := makeLink(phone)
	laptop.sees("by Safari on iOS")
	laptop.click("Revoke… Safari on iOS")
	laptop.sees("This also ends what it made")
	laptop.review("agents", ".confirm.open .note")
	laptop.click("Revoke it")
	laptop.seesNo("by Safari on iOS")
	phone.await(`location.pathname === "/signin"`)
	phone.open(spare)
	phone.await(`document.querySelector("[role=alert]")`)
	require.Equal(t, "401", phone.text(`fetch("/api/status").then((r) => r.status)`))
}

func anAppAsksBeforeAnySignIn(t *testing.T, binary string) {
	b, s := launch(t, ""), startServer(t, binary)
	b.open(s.origin + "/")
	b.sees("gattkeeper token link --data-dir " + s.home)
	b.review("signin")
	const register = `{method: "POST", body: '{"client_name":"Claude","redirect_uris":["http://localhost/cb"]}'}`
	b.open(s.origin + "/authorize?" + url.Values{
		"response_type":         {"code"},
		"code_challenge_method": {"S256"},
		"code_challenge":        {strings.Repeat("a", 43)},
		"client_id": {
			b.text(`fetch("/register", ` + register + `).then((r) => r.json()).then((r) => r.client_id)`),
		},
		"redirect_uri": {strings.Replace(s.origin, "127.0.0.1", "localhost", 1) + "/cb"},
	}.Encode())
	b.sees("token link")

	b.newTab(s.link()).sees("Connect an app at localhost")
	b.bringToFront()
	b.sees("Connect an app at localhost")
	b.review("consent")
	b.doubleClick("Allow", nil)
	b.await(`location.search.startsWith("?code=gkc_")`)
}
