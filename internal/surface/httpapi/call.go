package httpapi

import (
	"context"
	"errors"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/catalog"
)

// call is the one way from a request to a hub.
func (s *Server) call(ctx context.Context, who auth.Proof, call catalog.Call) (result results.Result, err error) {
	began := time.Now()
	defer func() { s.countCall(call.Name, began, result, err) }()
	if !call.Effect.Stops {
		done, err := s.limits.Admit(who)
		if err != nil {
			return nil, err
		}
		defer done()
	}
	ctx, release := s.whileValid(ctx, who.Credential)
	defer release()
	call.Caller.Credential = who.ID
	call.Caller.Name = auth.Label(who.Credential)
	call.Caller.Bridge = bridgeOf(who.Credential).Key
	result, err = s.dispatcher.Run(ctx, who.Tenant, call)
	if err != nil && errors.Is(context.Cause(ctx), auth.ErrInvalid) {
		err = ble.Errorf(ble.GuardDenied, "the credential was revoked")
	}
	return result, forTenant(err)
}

// offered returns the row of one of this server's routes or tools, by the name that a call gives it, or nil.
func (s *Server) offered(name string) *catalog.Row {
	for _, row := range catalog.Table {
		if row.Route.Pattern == name && name != "" {
			return row
		}
	}
	return s.tools.RowOf(name)
}

// whileValid returns a context that also ends, with the cause auth.ErrInvalid, when the credential is revoked.
func (s *Server) whileValid(ctx context.Context, who auth.Credential) (context.Context, func()) {
	life, release := s.authority.Hold(who)
	ctx, cancel := context.WithCancelCause(ctx)
	unlink := context.AfterFunc(life, func() { cancel(auth.ErrInvalid) })
	return ctx, func() {
		unlink()
		cancel(nil)
		release()
	}
}
