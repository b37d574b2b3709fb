package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/remoteradio"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/network"
	"github.com/gattkeeper/gattkeeper/internal/surface/offer"
)

const ticketLifetime = 30 * time.Second

// bridgeOf returns who owns the devices that a bridge offers with this credential. A token with the bridge role is an
// owner by itself, since it stands for one gateway. With any other credential, the owner is the credential's user.
func bridgeOf(c auth.Credential) relay.Owner {
	switch {
	case c.Role == auth.Bridge:
		return relay.Owner{Key: "token:" + c.ID, Name: c.Name}
	case c.Kind != auth.Session || c.User == auth.SoleUser || c.Name == c.Browser:
		return relay.Owner{Key: "user:" + c.User, Name: c.Name}
	default:
		return relay.Owner{Key: "user:" + c.User, Name: cmp.Or(c.Browser, "browser") + " of " + c.Name}
	}
}

type ticket struct {
	Ticket string `json:"ticket"`
}

// createTicket makes a short-lived secret that opens a bridge's WebSocket once. A browser cannot add a header to a
// WebSocket, so the proof has to go in the URL, and the ticket keeps the credential itself out of there.
func (s *Server) createTicket(r *endpoint.Request, _ struct{}) (ticket, error) {
	secret, err := s.authority.Mint(r.Context(), r.Who.Credential, auth.Ticket, ticketLifetime, "")
	return ticket{secret}, err
}

// attachment says whose WebSocket this is, and what it is for. It goes to the owning instance as JSON, with the socket.
type attachment struct {
	Who auth.Credential
	// RemoteRadio is true if the other end uses the tenant's devices, and false if it is a bridge that offers some.
	RemoteRadio bool
}

// openBridge accepts the WebSocket of a browser tab or a gateway.
func (s *Server) openBridge(r *endpoint.Request) error {
	who, _, err := s.authority.Redeem(r.Context(), auth.Ticket, r.URL.Query().Get("ticket"))
	if errors.Is(err, auth.ErrInvalid) {
		return httperror.New(http.StatusUnauthorized, ble.GuardDenied,
			"the ticket is unknown, spent or older than 30 seconds",
			"Get another from POST /api/devices/ble/ws-ticket.")
	}
	if err != nil {
		return err
	}
	return s.attach(r, attachment{Who: who})
}

// openRemoteRadio accepts the WebSocket on which `gattkeeper --server` uses the tenant's devices as its radio. That
// allows what the diagnostics tools allow an agent, so the server must offer tools that read devices.
func (s *Server) openRemoteRadio(r *endpoint.Request) error {
	if !s.tools.Offers("ble_read") && !s.tools.Offers("read_bluetooth_device") {
		return ble.Errorf(ble.GuardDenied, "this server offers neither the devices nor the diagnostics toolset").
			WithHint("The operator can add one to --tools.")
	}
	if err := s.limits.Allow(r.Who); err != nil {
		return err
	}
	return s.attach(r, attachment{Who: r.Who.Credential, RemoteRadio: true})
}

// attach turns the request into a WebSocket, and hands that to the tenant's owning instance.
func (s *Server) attach(r *endpoint.Request, a attachment) error {
	// The socket outlives this request. So once it has opened, release is not called: closing the socket ends the hold.
	release := network.HoldConnection(r.Request)
	if err := s.connections.RoomForStream(); err != nil {
		release()
		return err
	}
	socket, err := relay.Accept(r.Writer, r.Request)
	if err != nil {
		release()
		return nil //nolint:nilerr // Accept has already answered the request
	}
	ctx := context.WithoutCancel(r.Context())
	if taken := s.dispatcher.PassSocket(ctx, a.Who.Tenant, cleanjson.Verbatim(a), socket); !taken {
		// No other instance took the socket. If there is an owning instance that cannot be reached, it is better for
		// the tenant to have two for a while than for nobody to serve the socket.
		s.attachHere(a, socket)
	}
	return nil
}

// adoptSocket serves a WebSocket that came to another instance. header is its attachment.
func (s *Server) adoptSocket(header []byte, socket relay.Socket) {
	var a attachment
	if err := json.Unmarshal(header, &a); err != nil {
		_ = socket.CloseNow() // there is nobody to tell
		return
	}
	s.attachHere(a, socket)
}

// attachHere serves the socket on this instance, in the background, until it closes or its credential is revoked.
func (s *Server) attachHere(a attachment, socket relay.Socket) {
	whileValid, releaseCredential := s.authority.Hold(a.Who)
	h, releaseHub := s.tenants.Hold(a.Who.Tenant)
	releaseClaim := func() {}
	if !a.RemoteRadio {
		releaseClaim = s.dispatcher.Claim(a.Who.Tenant)
	}
	logGateway(a.Who, "a gateway has connected")
	ended := func() {
		logGateway(a.Who, "a gateway has gone")
		releaseClaim()
		releaseHub()
		releaseCredential()
	}
	if !a.RemoteRadio {
		h.Bridges().Serve(whileValid, socket, bridgeOf(a.Who), ended)
		return
	}
	// The server does not wait for this goroutine. It ends when the hub closes, and the hub waits for its operations.
	go func() {
		defer ended()
		s.serveRemoteRadio(whileValid, h, a.Who, socket)
	}()
}

// logGateway logs an event if who is a gateway's token. Browser tabs are not logged.
func logGateway(who auth.Credential, event string) {
	if who.Role == auth.Bridge {
		slog.Info(event, "name", who.Name, "token", who.ID)
	}
}

// serveRemoteRadio answers the requests on a remote radio's socket, no faster than the credential's rate allows.
func (s *Server) serveRemoteRadio(ctx context.Context, h *hub.Hub, who auth.Credential, socket relay.Socket) {
	done, err := s.limits.AdmitStream(who.Tenant)
	if err != nil {
		_ = socket.CloseNow() // the command line tells its user that the server closed the socket
		return
	}
	defer done()
	radio := &remoteradio.Radio{
		Hub:    h,
		Caller: hub.Caller{Credential: who.ID, Name: auth.Label(who), Client: "command line"},
		Pace:   func(ctx context.Context) error { return s.limits.Wait(ctx, auth.Proof{Credential: who}) },
	}
	offer.AsRemoteRadio(ctx, socket, radio, s.tools.Offers("ble_pair"))
}
