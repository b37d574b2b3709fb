package httpapi

import (
	"errors"
	"net/http"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/relay"
)

const ticketLifetime = 30 * time.Second

// edgeOf says whose devices a credential offers. A bridge's token is a gateway of its own; anything else is its user's.
func edgeOf(c auth.Credential) relay.Owner {
	switch {
	case c.Role == auth.Bridge:
		return relay.Owner{Key: "token:" + c.ID, Name: c.Name}
	case c.User == auth.SoleUser || c.Kind != auth.Session:
		return relay.Owner{Key: "user:" + c.User, Name: c.Name}
	default:
		return relay.Owner{Key: "user:" + c.User, Name: "browser of " + c.Name}
	}
}

type ticket struct {
	Ticket string `json:"ticket"`
}

// createTicket stands in for the credential in a URL, since a browser's WebSocket can send no header.
func (s *Server) createTicket(r *request, _ struct{}) (ticket, error) {
	secret, err := s.authority.Mint(r.Context(), r.who.Credential, auth.Ticket, ticketLifetime, "")
	return ticket{secret}, err
}

func (s *Server) openBridge(r *request) error {
	who, _, err := s.authority.Redeem(r.Context(), auth.Ticket, r.URL.Query().Get("ticket"))
	if errors.Is(err, auth.ErrInvalid) {
		return refusal(http.StatusUnauthorized, ble.GuardDenied, "the ticket is unknown, spent or older than 30 seconds", "Get another from POST /api/devices/ble/ws-ticket.")
	} else if err != nil {
		return err
	}
	socket, err := relay.Accept(r.w, r.Request)
	if err != nil {
		return nil // it has been answered
	}
	life, releaseCredential := s.authority.Hold(who)
	h, releaseHub := s.tenants.Hold(who.Tenant)
	h.Edges().Serve(life, socket, edgeOf(who), func() {
		releaseHub()
		releaseCredential()
	})
	return nil
}
