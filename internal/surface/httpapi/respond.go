package httpapi

import (
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/auth/oauth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
	"github.com/gattkeeper/gattkeeper/internal/surface/web"
)

// status is the cause of an error that has an HTTP status of its own.
type status int

func (s status) Error() string { return http.StatusText(int(s)) }

func refusal(code int, reason ble.Reason, message, hint string) *ble.Error {
	return ble.Errorf(reason, "%s", message).WithHint("%s", hint).CausedBy(status(code))
}

var statusOfReason = map[ble.Reason]int{
	ble.GuardDenied: http.StatusForbidden, ble.PermissionDenied: http.StatusForbidden, ble.ConfigError: http.StatusBadRequest,
	ble.DeviceUnavailable: http.StatusServiceUnavailable, ble.Cancelled: http.StatusServiceUnavailable,
	ble.Timeout: http.StatusGatewayTimeout, ble.ProtocolError: http.StatusBadGateway,
}

func statusOf(err error) int {
	if own, ok := errors.AsType[status](err); ok {
		return int(own)
	}
	if errors.Is(err, hub.ErrNotRegistered) {
		return http.StatusNotFound
	}
	if code, ok := statusOfReason[ble.AsError(err).Reason]; ok {
		return code
	}
	return http.StatusInternalServerError
}

// forTenant keeps the database's place and troubles in the operator's log.
func forTenant(err error) error {
	if !errors.Is(err, store.ErrUnavailable) {
		return err
	}
	slog.Error("the database failed", "error", err)
	return databaseDown(err)
}

func databaseDown(cause error) error {
	if errors.Is(cause, store.ErrReplaced) {
		return refusal(http.StatusServiceUnavailable, ble.DeviceUnavailable,
			"the server's database was deleted or replaced while it was running",
			"Ask the operator to restart the server; stopping still works.")
	}
	return refusal(http.StatusServiceUnavailable, ble.DeviceUnavailable, "the server cannot reach its database", "Try again shortly; stopping still works.").Retry()
}

func (r *request) reply(code int, body any) error {
	r.w.Header().Set("Content-Type", "application/json")
	r.w.WriteHeader(code)
	_, _ = r.w.Write(append(cleanjson.Marshal(body), '\n')) // a caller that has gone needs no answer
	return nil
}

func (r *request) redirect(to string) error {
	r.w.Header().Set("Location", to)
	r.w.WriteHeader(http.StatusSeeOther)
	return nil
}

func (r *request) fromBrowser() bool { return strings.Contains(r.Header.Get("Accept"), "text/html") }

var errSignInFirst = errors.New("nobody is signed in")

func (r *request) fail(err error, page bool) {
	err = forTenant(err)
	code := statusOf(err)
	if code == http.StatusTooManyRequests {
		r.w.Header().Set("Retry-After", "1")
	}
	protocol, isOAuth := errors.AsType[*oauth.Error](err)
	switch failure := ble.AsError(err); {
	case errors.Is(err, errSignInFirst):
		_ = r.redirect(signInThen(r.URL.RequestURI()))
	case isOAuth && page:
		_ = web.ShowMessage(r.w, http.StatusBadRequest, web.Message{Title: "This app cannot connect", Text: protocol.Description, Hint: "Nothing was granted."})
	case isOAuth:
		r.failOAuth(protocol)
	case page:
		_ = web.ShowMessage(r.w, code, web.Message{Title: "That did not work", Text: failure.Message, Hint: failure.Hint, Link: "/signin", LinkText: "Sign in"})
	default:
		_ = r.reply(code, failure)
	}
}
