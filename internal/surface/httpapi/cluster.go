package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/dispatch/cluster"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/surface/mcpserver"
)

// staleAfter is the age, by two machines' clocks, at which a call that is not a stop is no longer begun.
const staleAfter = 10 * time.Second

// passed is a call on its way to another instance, or with Session, a message for an SSE stream there.
type passed struct {
	Tenant, Tool, Session string
	Arguments             []byte
	Stops                 bool
	// LatchOnly asks for no more than that, of an instance that may not be the home.
	LatchOnly bool
	// Waited is how long it had been at the first instance, so that it keeps its place among stops.
	Waited time.Duration
	SentAt time.Time

	Credential, Name, Client, Bridge string
	Owner, KeepListening             bool
	ResultBytes                      int
}

// returned has a result or an error.
type returned struct {
	Result json.RawMessage `json:",omitempty"`
	Error  *ble.Error      `json:",omitempty"`
	Status int             `json:",omitempty"`
}

func pass(tenant string, call mcpserver.Call) []byte {
	c := call.Caller
	return cleanjson.Verbatim(passed{
		Tenant: tenant, Tool: call.Tool, Arguments: call.Arguments, Stops: call.Stops, Waited: hub.SinceTick(c.Tick), SentAt: time.Now(),
		Credential: c.Credential, Name: c.Name, Client: c.Client, Bridge: c.Bridge, Owner: c.Owner, KeepListening: c.KeepListening, ResultBytes: c.ResultBytes,
	})
}

// foreignResult is one that another instance has encoded.
type foreignResult struct {
	hub.Outcome
	encoded json.RawMessage
}

func (r *foreignResult) MarshalJSON() ([]byte, error) { return r.encoded, nil }

func receive(answer []byte) (hub.Result, error) {
	var r returned
	if err := json.Unmarshal(answer, &r); err != nil {
		return nil, err
	} else if r.Error != nil {
		return nil, r.Error.Received().CausedBy(httperror.Status(r.Status))
	}
	result := &foreignResult{encoded: r.Result}
	if r.Result == nil {
		return result, nil
	}
	return result, json.Unmarshal(r.Result, &result.Outcome)
}

// route runs a call where the tenant's sockets are.
func (s *Server) route(ctx context.Context, tenant string, call mcpserver.Call) (hub.Result, error) {
	switch {
	case s.node == nil:
		return s.callHere(ctx, tenant, call)
	case call.Tool == stopPattern:
		return s.stopEverywhere(context.WithoutCancel(ctx), tenant, call)
	case s.node.Owns(tenant):
		return s.callHere(ctx, tenant, call)
	case call.Stops:
		ctx = context.WithoutCancel(ctx)
	case call.Tool == armPattern:
		var err error
		if call.Arguments, err = s.nameTheStop(ctx, tenant, call.Arguments); err != nil {
			return nil, err
		}
	}
	answer, err := s.node.CallOwner(ctx, tenant, pass(tenant, call), nil)
	// The home reads the grants for itself, so a revocation needs no way to it.
	changesGrant := call.Tool == setAccessPattern || call.Tool == removePattern
	switch {
	case err == nil:
		return receive(answer)
	case errors.Is(err, cluster.ErrHere):
		return s.callWithoutHome(ctx, tenant, call)
	case changesGrant && errors.Is(err, cluster.ErrNotSent):
		return s.callHere(ctx, tenant, call)
	case call.Stops:
		return nil, stopUnconfirmed()
	}
	return nil, explainRouting(err)
}

// nameTheStop has a request to arm name the Stop that is on as it arrives, so that it lifts no later one however long
// it is held up on its way.
func (s *Server) nameTheStop(ctx context.Context, tenant string, arguments []byte) ([]byte, error) {
	const field = "stop_generation"
	var fields map[string]any
	if len(arguments) > 0 && json.Unmarshal(arguments, &fields) != nil || fields[field] != nil {
		return arguments, nil // the home explains any mistake in it
	}
	h, release := s.tenants.Hold(tenant)
	defer release()
	generation, err := h.StopGeneration(ctx)
	named := map[string]any{}
	maps.Copy(named, fields)
	named[field] = generation
	return cleanjson.Verbatim(named), err
}

func explainRouting(err error) error {
	switch {
	case errors.Is(err, cluster.ErrNotSent):
		return httperror.New(http.StatusServiceUnavailable, ble.DeviceUnavailable, "the instance that holds your devices cannot be reached, so nothing was done", "Try again shortly.").Retry()
	case errors.Is(err, cluster.ErrLost):
		return httperror.New(http.StatusServiceUnavailable, ble.DeviceUnavailable, "outcome unknown: the call was passed to the instance that holds your devices, and contact was lost",
			"The device may have acted on it: check its state before you try again.").With("outcome", "unknown")
	}
	return err
}

func stopUnconfirmed() error {
	return httperror.New(http.StatusServiceUnavailable, ble.DeviceUnavailable, "stop unconfirmed: the instance that holds your devices cannot be reached",
		"Tell the person to press Stop in the console, or to turn the device off by hand.").Retry()
}

// callWithoutHome is for a tenant with no bridge attached, which may have left a device running.
func (s *Server) callWithoutHome(ctx context.Context, tenant string, call mcpserver.Call) (hub.Result, error) {
	h, release := s.tenants.Hold(tenant)
	defer release()
	if err := h.AdoptOwedStops(ctx); err != nil && call.Stops {
		return nil, stopUnconfirmed()
	} else if err != nil {
		return nil, err
	}
	return s.callHere(ctx, tenant, call)
}

func (s *Server) latchForHome(tenant string) (shared bool, err error) {
	h, release := s.tenants.Hold(tenant)
	defer release()
	return h.LatchForHome()
}

// stopEverywhere latches here, which reaches the home through the database, and tells the home through Redis. Either stops its outputs.
func (s *Server) stopEverywhere(ctx context.Context, tenant string, call mcpserver.Call) (result hub.Result, err error) {
	const longestStop = 12 * time.Second
	isHome := s.node.Owns(tenant)
	var here sync.WaitGroup
	here.Go(func() {
		var shared bool
		if isHome {
			result, err = s.callHere(ctx, tenant, call)
			stopped, _ := result.(*hub.StopResult)
			shared = stopped != nil && !stopped.LatchPending
		} else {
			shared, err = s.latchForHome(tenant)
		}
		// Until the database has it, it must not depend on this instance's staying up.
		if !shared {
			s.node.TellEveryone(ctx, cleanjson.Verbatim(passed{Tenant: tenant, Stops: true, LatchOnly: true}))
		}
	})
	answers, unreached := s.node.CallEveryOwner(ctx, tenant, pass(tenant, call), longestStop)
	// Without Redis a home still answers for its own devices. Another that took the call and fell silent may have some too.
	switch here.Wait(); {
	case unreached != nil && (!isHome || s.node.Connected()):
		return nil, stopUnconfirmed()
	case !isHome && len(answers) == 0:
		return s.callWithoutHome(ctx, tenant, call)
	case len(answers) == 0:
		return result, err
	}
	all, _ := result.(*hub.StopResult)
	for _, answer := range answers {
		var theirs hub.StopResult
		foreign, failure := receive(answer)
		if failure == nil {
			failure = json.Unmarshal(cleanjson.Verbatim(foreign), &theirs)
		}
		if failure != nil {
			return nil, failure
		} else if all != nil {
			if theirs.Stopped = append(theirs.Stopped, all.Stopped...); !all.OK {
				theirs.Outcome, theirs.Error = all.Outcome, all.Error
			}
		}
		all = &theirs
	}
	if isHome && err != nil {
		return nil, err
	}
	return all, nil
}

// passMessage takes an SSE message to the instance whose id begins its session's.
func (s *Server) passMessage(r *endpoint.Request, session string) (passedOn bool, err error) {
	instance, _, _ := strings.Cut(session, "-")
	if s.node == nil || instance == s.node.ID {
		return false, nil
	}
	answer, err := s.node.CallInstance(r.Context(), instance, cleanjson.Verbatim(passed{Session: session, Credential: r.Who.ID, Arguments: r.Content, Waited: hub.SinceTick(r.Tick), SentAt: time.Now()}))
	switch {
	case errors.Is(err, cluster.ErrNotSent) && s.node.Connected():
		return false, nil // that instance has gone, and the session with it
	case err != nil:
		return true, explainRouting(err)
	}
	_, err = receive(answer)
	return true, err
}

// peerHandler is the server as other instances see it.
type peerHandler struct{ *Server }

func (s peerHandler) Answer(ctx context.Context, request []byte, _ func([]byte)) []byte {
	var r returned
	if result, err := s.answer(ctx, request); err != nil {
		err = forTenant(err)
		r.Error, r.Status = ble.AsError(err), statusOf(err)
	} else if result != nil {
		r.Result = cleanjson.Verbatim(result)
	}
	return cleanjson.Verbatim(r)
}

func (s peerHandler) answer(ctx context.Context, request []byte) (_ hub.Result, err error) {
	defer ble.Recover(&err)
	var p passed
	if err := json.Unmarshal(request, &p); err != nil {
		return nil, err
	}
	// Whatever is not a stop counts from when it was made, so that one which was held up cannot undo a later stop.
	if !p.Stops {
		p.Waited += min(max(time.Since(p.SentAt), 0), staleAfter)
	}
	tick := hub.Tick() - uint64(p.Waited)
	switch {
	case !p.Stops && time.Since(p.SentAt) > staleAfter:
		return nil, ble.Errorf(ble.Timeout, "the call took too long to pass between instances, and was not begun").WithHint("Try again; if it lasts, the instances' clocks differ.")
	case p.LatchOnly:
		_, err := s.latchForHome(p.Tenant)
		return nil, err
	case p.Session != "":
		return nil, s.deliverMessage(p.Credential, p.Session, p.Arguments, tick)
	}
	call := mcpserver.Call{Tool: p.Tool, Arguments: p.Arguments, Stops: p.Stops, Run: s.operations[p.Tool], Caller: hub.Caller{
		Credential: p.Credential, Name: p.Name, Client: p.Client, Bridge: p.Bridge, Owner: p.Owner, KeepListening: p.KeepListening, ResultBytes: p.ResultBytes, Tick: tick,
	}}
	if call.Run == nil {
		return nil, ble.Errorf(ble.ConfigError, "the instance that holds your devices does not offer %s", p.Tool).WithHint("The operator should give every instance the same --tools.")
	}
	return s.callHere(ctx, p.Tenant, call)
}

func (s peerHandler) Adopt(header []byte, socket relay.Socket) {
	var a attachment
	if json.Unmarshal(header, &a) != nil {
		_ = socket.CloseNow() // there is nobody to tell
		return
	}
	s.attachHere(a, socket)
}

func (s peerHandler) SetCutOff(cutOff bool) { s.tenants.SetCutOff(cutOff) }

func (s peerHandler) Evict(tenant string) {
	h, release := s.tenants.Hold(tenant)
	defer release()
	h.Bridges().DropAll("another instance holds this account's devices")
}
