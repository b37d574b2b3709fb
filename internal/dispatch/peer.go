package dispatch

import (
	"context"
	"encoding/json"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/catalog"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
)

// staleAfter is the age at which a call from another instance is refused, unless it is a stop. The age is measured
// across two machines' clocks.
const staleAfter = 10 * time.Second

// peerHandler implements cluster.Handler, through which other instances call this one.
type peerHandler struct{ *Dispatcher }

func (p peerHandler) Answer(ctx context.Context, encoded []byte, progress func([]byte)) []byte {
	var a answer
	if result, err := p.serve(ctx, encoded, progress); err != nil {
		err = p.config.ForTenant(err)
		a.Error, a.Status = ble.AsError(err), httperror.StatusOf(err)
	} else if result != nil {
		a.Result = cleanjson.Verbatim(result)
	}
	return cleanjson.Verbatim(a)
}

func (p peerHandler) serve(ctx context.Context, encoded []byte, progress func([]byte)) (_ results.Result, err error) {
	defer ble.Recover(&err)
	var r request
	if err := json.Unmarshal(encoded, &r); err != nil {
		return nil, err
	}
	// Any call but a stop is dated back to when it was made, so that a call which was held up cannot undo a later stop.
	if !r.Stops {
		onItsWay := max(time.Since(r.SentAt), 0)
		if onItsWay > staleAfter {
			return nil, ble.Errorf(ble.Timeout, "the call took too long to pass between instances, and was not begun").
				WithHint("Try again; if it lasts, the instances' clocks differ.")
		}
		r.Waited += onItsWay
	}
	r.Tick = hub.Tick() - uint64(r.Waited)
	if r.LatchOnly {
		_, err := p.latch(r.Tenant)
		return nil, err
	}
	if r.Session != "" {
		return nil, p.config.DeliverMessage(Message{r.Credential, r.Session, r.Arguments, r.Tick})
	}
	row := p.config.Offered(r.Tool)
	if row == nil {
		return nil, ble.Errorf(ble.ConfigError, "the instance that holds your devices does not offer %s", r.Tool).
			WithHint("The operator should give every instance the same --tools.")
	}
	call := catalog.Call{Row: row, Name: r.Tool, Arguments: r.Arguments, Caller: r.sendingProgress(progress)}
	return p.runHere(ctx, r.Tenant, call)
}

func (p peerHandler) Adopt(header []byte, socket relay.Socket) { p.config.AdoptSocket(header, socket) }

func (p peerHandler) SetCutOff(cutOff bool) { p.config.Tenants.SetCutOff(cutOff) }

func (p peerHandler) Evict(tenant string) {
	h, release := p.config.Tenants.Hold(tenant)
	defer release()
	h.Bridges().DropAll("another instance holds this account's devices")
}
