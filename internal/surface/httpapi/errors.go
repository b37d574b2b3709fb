package httpapi

import (
	"errors"
	"log/slog"
	"net/http"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/ratelimit"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/signin"
	"github.com/gattkeeper/gattkeeper/internal/surface/web"
)

// forTenant returns err as a tenant may see it, with its HTTP status. A failure of the database is logged for the
// operator and replaced by a general message, because its text may say where the database is and what is wrong
// with it.
func forTenant(err error) error {
	if errors.Is(err, admin.ErrNotRegistered) {
		return ble.AsError(err).CausedBy(httperror.Status(http.StatusNotFound))
	}
	if !errors.Is(err, store.ErrUnavailable) {
		return err
	}
	slog.Error("the database failed", "error", err)
	return ratelimit.DatabaseDown(err)
}

// writeError answers a request with err: as HTML if the route is a page, and otherwise as JSON.
func writeError(r *endpoint.Request, err error, isPage bool) {
	err = forTenant(err)
	code := httperror.StatusOf(err)
	if code == http.StatusTooManyRequests {
		r.Writer.Header().Set("Retry-After", "1")
	}
	if written := signin.WriteError(r, err, isPage); written {
		return
	}
	failure := ble.AsError(err)
	if !isPage {
		endpoint.WriteJSON(r.Writer, code, failure)
		return
	}
	_ = web.ShowMessage(r.Writer, code, web.Message{
		Title:    "That did not work",
		Text:     failure.Message,
		Hint:     failure.Hint,
		Link:     signin.PageToRetry(r),
		LinkText: "Sign in",
	})
}
