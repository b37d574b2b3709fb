package signin

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
)

// This file decides where a browser goes once it has signed in.

// signInPageFor returns the address of a sign-in page that afterwards sends the browser on to next.
func signInPageFor(next string) string {
	next = safeNextPage(next)
	if next == "/" {
		return "/signin"
	}
	return "/signin?next=" + url.QueryEscape(next)
}

// PageToRetry returns the sign-in page that an error page links to. If the error interrupted an app's request, signing
// in goes on to that.
func PageToRetry(r *endpoint.Request) string {
	if r.Method == http.MethodPost {
		return signInPageFor(strings.TrimPrefix(r.Referer(), r.Origin)) // the page whose form was sent
	}
	return signInPageFor(cmp.Or(r.URL.Query().Get("next"), r.URL.RequestURI()))
}

// nextPage is safeNextPage, except that a sign-in which leads nowhere in particular takes up an app's request that is
// waiting in this browser. So the request goes on when the sign-in link is opened in another tab.
func nextPage(r *endpoint.Request, next string) string {
	if safeNextPage(next) != "/" {
		return next
	}
	pending, _ := url.QueryUnescape(cookieValue(r, pendingCookie)) // a damaged one leads to "/"
	return safeNextPage(pending)
}

// safeNextPage returns next if it is one of our pages that sign-in may lead to, and otherwise "/". This keeps a sign-in
// link from being used to send someone to another site.
func safeNextPage(next string) string {
	if next == "/bridge" || isConsentPage(next) {
		return next
	}
	return "/"
}

func isConsentPage(page string) bool {
	return strings.HasPrefix(page, "/authorize?") && !strings.Contains(page, "#")
}
