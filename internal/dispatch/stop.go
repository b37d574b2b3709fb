package dispatch

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/operation/catalog"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
)

// longestStop is how long an owning instance has to answer the owner's Stop.
const longestStop = 12 * time.Second

// stopEverywhere sends the owner's Stop by two routes, either of which stops the outputs. It turns the latch on here,
// which reaches the owning instance through the database. And it tells that instance through Redis. For a short while a
// tenant can have two owning instances, so it tells every one.
func (d *Dispatcher) stopEverywhere(ctx context.Context, tenant string, call catalog.Call) (results.Result, error) {
	isOwning := d.node.Owns(tenant)
	var here *stops.Result
	var hereErr error
	var stopping sync.WaitGroup
	stopping.Go(func() { here, hereErr = d.stopHere(ctx, tenant, call, isOwning) })
	answers, unreached := d.node.CallEveryOwningInstance(ctx, tenant, encodeCall(tenant, call), longestStop)
	stopping.Wait()
	switch {
	// Without Redis, an owning instance still answers for its own devices. With Redis, an instance that took the call
	// and fell silent may have devices too.
	case unreached != nil && (!isOwning || d.node.Connected()):
		return nil, stopUnconfirmed()
	case !isOwning && len(answers) == 0:
		return d.runWithoutOwningInstance(ctx, tenant, call)
	case isOwning && hereErr != nil:
		return nil, hereErr
	}
	all := here
	for _, answer := range answers {
		theirs, err := decodeStop(answer)
		if err != nil {
			return nil, err
		}
		all = mergeStops(all, theirs)
	}
	return all, nil
}

// mergeStops adds an earlier instance's result, which may be nil, to a later one's. If both failed, the earlier failure
// is the one that is reported.
func mergeStops(earlier, later *stops.Result) *stops.Result {
	if earlier == nil {
		return later
	}
	later.Stopped = append(later.Stopped, earlier.Stopped...)
	later.Notes = append(later.Notes, earlier.Notes...)
	if !earlier.OK {
		later.Outcome, later.Error = earlier.Outcome, earlier.Error
	}
	return later
}

// stopHere is this instance's part of the owner's Stop. Only an owning instance has a result.
func (d *Dispatcher) stopHere(
	ctx context.Context, tenant string, call catalog.Call, isOwning bool,
) (stopped *stops.Result, err error) {
	var inDatabase bool
	if isOwning {
		var result results.Result
		result, err = d.runHere(ctx, tenant, call)
		stopped, _ = result.(*stops.Result)
		inDatabase = stopped != nil && !stopped.LatchPending
	} else {
		inDatabase, err = d.latch(tenant)
	}
	// Until the database has the latch, every instance keeps it, so that Stop stays on even if this one goes down.
	if !inDatabase {
		d.node.TellEveryone(ctx, cleanjson.Verbatim(request{Tenant: tenant, Stops: true, LatchOnly: true}))
	}
	return stopped, err
}

// latch turns the tenant's Stop on, and reports whether the database has it.
func (d *Dispatcher) latch(tenant string) (inDatabase bool, err error) {
	h, release := d.config.Tenants.Hold(tenant)
	defer release()
	return h.Stops().PressWithoutReport()
}

func decodeStop(answer []byte) (*stops.Result, error) {
	result, err := decodeAnswer(answer)
	if err != nil {
		return nil, err
	}
	var stopped stops.Result
	return &stopped, json.Unmarshal(cleanjson.Verbatim(result), &stopped)
}

func stopUnconfirmed() error {
	return httperror.New(http.StatusServiceUnavailable, ble.DeviceUnavailable,
		"stop unconfirmed: the instance that holds your devices cannot be reached",
		"Tell the person to press Stop in the console, or to turn the device off by hand.").
		Retry()
}
