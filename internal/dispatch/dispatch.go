// Package dispatch takes a call to the hub of its tenant. When a server has several instances, that hub may be on
// another one: the tenant's owning instance, which holds its bridges. The call's row in the catalog says where it goes.
package dispatch

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/dispatch/cluster"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/operation/catalog"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
)

// Config is what a dispatcher needs from its server.
type Config struct {
	Tenants *hub.Tenants
	// EvidenceDir holds a folder for each tenant. If it is empty, calls can reach no files.
	EvidenceDir string
	// Offered returns the row of a tool or a route of this server, by name, or nil.
	Offered func(name string) *catalog.Row
	// ForTenant makes an error fit for a tenant to see, and gives it its HTTP status.
	ForTenant func(error) error
	// DeliverMessage takes a message that came to another instance, for an SSE session on this one.
	DeliverMessage func(Message) error
	// AdoptSocket takes a WebSocket that came to another instance, with the header given to PassSocket. It must not
	// block.
	AdoptSocket func(header []byte, socket relay.Socket)
}

// Dispatcher routes calls to hubs. It is safe for concurrent use, once any call to Join has returned.
type Dispatcher struct {
	config Config
	// node is nil for a single instance.
	node *cluster.Node
}

// New returns the dispatcher of a single instance.
func New(config Config) *Dispatcher { return &Dispatcher{config: config} }

// Join makes this instance one of those that share a Redis.
func (d *Dispatcher) Join(ctx context.Context, redisURL string) (err error) {
	d.config.Tenants.ShareLatches()
	d.node, err = cluster.Join(ctx, redisURL, peerHandler{d})
	return err
}

// Close leaves the other instances, if there are any.
func (d *Dispatcher) Close() {
	if d.node != nil {
		d.node.Close()
	}
}

// ReachesOthers is false while Redis is lost. It is true for a single instance.
func (d *Dispatcher) ReachesOthers() bool { return d.node == nil || d.node.Connected() }

// Claim makes this the tenant's owning instance, until release is called.
func (d *Dispatcher) Claim(tenant string) (release func()) {
	if d.node == nil {
		return func() {}
	}
	return d.node.Claim(tenant)
}

// PassSocket hands a WebSocket to the tenant's owning instance, and reports whether another instance took it.
func (d *Dispatcher) PassSocket(ctx context.Context, tenant string, header []byte, socket relay.Socket) (taken bool) {
	return d.node != nil && d.node.PassSocket(ctx, tenant, header, socket) == nil
}

// Run runs a call on its tenant's hub, wherever that is.
func (d *Dispatcher) Run(ctx context.Context, tenant string, call catalog.Call) (results.Result, error) {
	switch {
	case d.node == nil:
		return d.runHere(ctx, tenant, call)
	case call.Routing == catalog.ToEveryInstance:
		return d.stopEverywhere(context.WithoutCancel(ctx), tenant, call)
	case d.node.Owns(tenant):
		return d.runHere(ctx, tenant, call)
	}
	return d.runOnOwningInstance(ctx, tenant, call)
}

func (d *Dispatcher) runHere(ctx context.Context, tenant string, call catalog.Call) (results.Result, error) {
	// A stop needs no files, and must not wait for the disk.
	if d.config.EvidenceDir != "" && !call.Effect.Stops {
		folder := filepath.Join(d.config.EvidenceDir, stops.TenantFolder(tenant))
		if err := files.MakePrivateDir(folder); err != nil {
			return nil, files.Error(folder, err)
		}
		root, err := os.OpenRoot(folder)
		if err != nil {
			return nil, files.Error(folder, err)
		}
		defer root.Close()
		call.Caller.Files = catalog.EvidenceFolder(root)
	}
	h, release := d.config.Tenants.Hold(tenant)
	defer release()
	return call.RunOn(ctx, h)
}

func (d *Dispatcher) runOnOwningInstance(
	ctx context.Context, tenant string, call catalog.Call,
) (_ results.Result, err error) {
	if call.Effect.Stops {
		ctx = context.WithoutCancel(ctx)
	}
	if call.Routing == catalog.ToOwningInstanceNamingStop {
		if call.Arguments, err = d.nameTheStop(ctx, tenant, call.Arguments); err != nil {
			return nil, err
		}
	}
	answer, err := d.node.CallOwningInstance(ctx, tenant, encodeCall(tenant, call), receiveProgress(call.Caller))
	switch {
	case err == nil:
		return decodeAnswer(answer)
	case errors.Is(err, cluster.ErrHere):
		return d.runWithoutOwningInstance(ctx, tenant, call)
	case errors.Is(err, cluster.ErrNotSent) && call.Routing == catalog.ToAnyInstance:
		return d.runHere(ctx, tenant, call)
	case call.Effect.Stops:
		return nil, stopUnconfirmed()
	}
	return nil, explainRouting(err)
}

// runWithoutOwningInstance is for a tenant that has no bridge attached anywhere. Its last owning instance may have left
// a device running, so this one first takes over the stops that it owed.
func (d *Dispatcher) runWithoutOwningInstance(
	ctx context.Context, tenant string, call catalog.Call,
) (results.Result, error) {
	h, release := d.config.Tenants.Hold(tenant)
	defer release()
	err := h.Stops().AdoptOwedStops(ctx)
	if err != nil && call.Effect.Stops {
		return nil, stopUnconfirmed()
	}
	if err != nil {
		return nil, err
	}
	return d.runHere(ctx, tenant, call)
}

// nameTheStop fills in a request's stop_generation, if it has none, with that of the Stop which is on now.
func (d *Dispatcher) nameTheStop(ctx context.Context, tenant string, arguments []byte) ([]byte, error) {
	const field = "stop_generation"
	var given map[string]any
	isMalformed := len(arguments) > 0 && json.Unmarshal(arguments, &given) != nil
	if isMalformed || given[field] != nil {
		return arguments, nil // the owning instance explains any mistake
	}
	h, release := d.config.Tenants.Hold(tenant)
	defer release()
	generation, err := h.Stops().Generation(ctx)
	named := map[string]any{}
	maps.Copy(named, given)
	named[field] = generation
	return cleanjson.Verbatim(named), err
}

func explainRouting(err error) error {
	switch {
	case errors.Is(err, cluster.ErrNotSent):
		return httperror.New(http.StatusServiceUnavailable, ble.DeviceUnavailable,
			"the instance that holds your devices cannot be reached, so nothing was done", "Try again shortly.").
			Retry()
	case errors.Is(err, cluster.ErrLost):
		return httperror.New(http.StatusServiceUnavailable, ble.DeviceUnavailable,
			"outcome unknown: the call was passed to the instance that holds your devices, and contact was lost",
			"The device may have acted on it: check its state before you try again.").
			With("outcome", "unknown")
	}
	return err
}
