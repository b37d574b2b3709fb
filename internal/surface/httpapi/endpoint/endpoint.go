// Package endpoint defines the request that every HTTP handler of the server receives, and how a handler answers it.
package endpoint

import (
	"net/http"
	"net/netip"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
)

// Request is an HTTP request, together with what the server has learned about it. By the time that a handler gets it,
// it has passed the checks of its route.
type Request struct {
	*http.Request
	Writer http.ResponseWriter

	// Origin is the server's own origin, as this caller knows it.
	Origin string
	// From is the caller's address.
	From netip.Addr
	// Tick tells whether the request arrived before or after a stop. It is taken before anything can delay the request.
	Tick uint64
	// Who is the caller's credential. It is empty on a route that anyone may use.
	Who auth.Proof
	// SessionCookie is the cookie that proved Who. It is empty if a bearer token did.
	SessionCookie string
	// Content is the whole body, which has already been read.
	Content []byte
}

// Holder returns the caller as an owner who manages the tenant's credentials.
func (r *Request) Holder() auth.Holder { return auth.HolderOf(r.Who.Credential) }

// Reply answers with JSON. It always returns nil, so that a handler can end with it.
func (r *Request) Reply(code int, body any) error {
	WriteJSON(r.Writer, code, body)
	return nil
}

// Redirect sends the browser to another URL. It always returns nil, so that a handler can end with it.
func (r *Request) Redirect(to string) error {
	r.Writer.Header().Set("Location", to)
	r.Writer.WriteHeader(http.StatusSeeOther)
	return nil
}

// WriteJSON answers with body as JSON, with hidden text removed from its strings.
func WriteJSON(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(append(cleanjson.Marshal(body), '\n')) // a caller that has gone needs no answer
}
