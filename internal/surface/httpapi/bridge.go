package httpapi

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
)

const ticketLifetime = 30 * time.Second

// bridgeOf says whose devices a credential offers. A bridge's token is a gateway of its own; anything else is its user's.
func bridgeOf(c auth.Credential) relay.Owner {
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

// attachment is whose a socket is, and whether it offers devices or borrows them.
type attachment struct {
	Who     auth.Credential
	Borrows bool
}

func (s *Server) openBridge(r *request) error {
	who, _, err := s.authority.Redeem(r.Context(), auth.Ticket, r.URL.Query().Get("ticket"))
	if errors.Is(err, auth.ErrInvalid) {
		return refusal(http.StatusUnauthorized, ble.GuardDenied, "the ticket is unknown, spent or older than 30 seconds", "Get another from POST /api/devices/ble/ws-ticket.")
	} else if err != nil {
		return err
	}
	return s.attach(r, attachment{Who: who})
}

// lendRadio gives `gattkeeper --server` what the diagnostics tools give an agent.
func (s *Server) lendRadio(r *request) error {
	if !s.tools.Offers("ble_read") && !s.tools.Offers("read_bluetooth_device") {
		return ble.Errorf(ble.GuardDenied, "this server offers neither the devices nor the diagnostics toolset").WithHint("The operator can add one to --tools.")
	}
	if err := s.limits.allow(r.who); err != nil {
		return err
	}
	return s.attach(r, attachment{r.who.Credential, true})
}

func (s *Server) attach(r *request, a attachment) error {
	// The socket outlives this request, so if it opens, only closing it ends the hold.
	release := r.holdConnection()
	if err := s.limits.connections.roomForStream(); err != nil {
		release()
		return err
	}
	socket, err := relay.Accept(r.w, r.Request)
	if err != nil {
		release()
		return nil //nolint:nilerr // it has been answered
	}
	// If the home cannot be reached, it is better to be a second one for a while than to serve nobody.
	if s.node == nil || s.node.PassSocket(context.WithoutCancel(r.Context()), a.Who.Tenant, cleanjson.Verbatim(a), socket) != nil {
		s.attachHere(a, socket)
	}
	return nil
}

// attachHere returns at once.
func (s *Server) attachHere(a attachment, socket relay.Socket) {
	life, releaseCredential := s.authority.Hold(a.Who)
	h, releaseHub := s.tenants.Hold(a.Who.Tenant)
	leave := func() {}
	if s.node != nil && !a.Borrows {
		leave = s.node.Claim(a.Who.Tenant)
	}
	note := func(event string) {
		if a.Who.Role == auth.Bridge {
			slog.Info(event, "name", a.Who.Name, "token", a.Who.ID)
		}
	}
	note("a gateway has connected")
	ended := func() {
		note("a gateway has gone")
		leave()
		releaseHub()
		releaseCredential()
	}
	if !a.Borrows {
		h.Bridges().Serve(life, socket, bridgeOf(a.Who), ended)
		return
	}
	// It ends with its hub, which waits for what it has begun.
	go func() {
		defer ended()
		s.lend(life, h, a.Who, socket)
	}()
}

func (s *Server) lend(life context.Context, h *hub.Hub, who auth.Credential, socket relay.Socket) {
	done, err := s.limits.occupy("streams of "+who.Tenant, maxTenantStreams, "this tenant already has %d streams")
	if err != nil {
		_ = socket.CloseNow() // the borrower says that the server closed it
		return
	}
	defer done()
	h.Lend(life, hub.Caller{Credential: who.ID, Name: auth.Label(who), Client: "command line"}, socket, s.tools.Offers("ble_pair"), func(ctx context.Context) error {
		const pause = 20 * time.Millisecond
		for s.limits.allow(auth.Proof{Credential: who}) != nil {
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
}
