package signin

import (
	"errors"
	"net/http"

	"github.com/gattkeeper/gattkeeper/internal/auth/oauth"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/surface/web"
)

// errSignInFirst is answered by sending the browser to the sign-in page.
var errSignInFirst = errors.New("nobody is signed in")

// WriteError answers the errors of this package that are not sent in the server's usual format: a visitor who must sign
// in first, and a refusal in OAuth's terms. For any other error it writes nothing, and returns false.
func WriteError(r *endpoint.Request, err error, isPage bool) (written bool) {
	refusal, isOAuth := errors.AsType[*oauth.Error](err)
	switch {
	case errors.Is(err, errSignInFirst):
		_ = r.Redirect(signInPageFor(r.URL.RequestURI()))
	case isOAuth && isPage:
		_ = web.ShowMessage(r.Writer, http.StatusBadRequest, web.Message{
			Title: "This app cannot connect",
			Text:  refusal.Description,
			Hint:  "Nothing was granted.",
		})
	case isOAuth:
		writeOAuthError(r.Writer, refusal)
	default:
		return false
	}
	return true
}

func writeOAuthError(w http.ResponseWriter, refusal *oauth.Error) {
	code := http.StatusBadRequest
	switch refusal.Code {
	case "invalid_client":
		code = http.StatusUnauthorized
		w.Header().Set("WWW-Authenticate", `Basic realm="gattkeeper"`)
	case oauth.SlowDown:
		code = http.StatusTooManyRequests
	}
	endpoint.WriteJSON(w, code, refusal)
}
