package control

import (
	"context"
	"fmt"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
)

// Eased says that the owner has eased a device's run off. Until it ends, nothing stronger than MaxPercent is allowed.
type Eased struct {
	Device           string  `json:"device"`
	MaxPercent       float64 `json:"max_percent"`
	RemainingSeconds float64 `json:"remaining_seconds"`
}

// NewEased returns nil unless the owner has eased the device's run off.
func NewEased(id string, rights access.Rights) *Eased {
	if !rights.IsEased() {
		return nil
	}
	return &Eased{id, rights.MaxPercent, results.SecondsUntil(rights.EasedUntil)}
}

func listEased(ctx context.Context, c *hub.Call) (all []*Eased, _ error) {
	ids, err := c.News().Eased(ctx)
	for _, id := range ids {
		rights, err := c.RightsTo(ctx, id)
		if err != nil {
			return nil, err
		}
		if eased := NewEased(id, rights); eased != nil {
			all = append(all, eased)
		}
	}
	return all, err
}

// EaseRequest names a device that is running, and how strong it may be from now on.
type EaseRequest struct {
	ID      string  `json:"id"`
	Percent float64 `json:"percent" minimum:"0" maximum:"100" jsonschema:"The highest level for the rest of the run, 0 to 100. It never raises one: the lowest that has been given counts."`
}

// Ease lowers what a device is running, whichever process runs it, and holds it there for the rest of the run. It
// returns once the device is no stronger than asked. If that cannot be brought about soon, it stops the device.
var Ease = hub.DefineForOwner("ease", ease)

func ease(ctx context.Context, c *hub.OwnerCall, req EaseRequest) (*stops.Status, error) {
	const patience, lookEvery = 1500 * time.Millisecond, 10 * time.Millisecond
	if isInRange := req.Percent >= 0 && req.Percent <= 100; !isInRange {
		return nil, ble.Errorf(ble.ConfigError, "the level is %v, and must be from 0 to 100 percent", req.Percent)
	}
	ctx = context.WithoutCancel(ctx)
	id, status := ble.CanonicalID(req.ID), c.Status(ctx)
	running := runOf(status, id)
	if running == nil {
		return status, nil // the run ended while the request was on its way
	}
	c.LogDevice(id)
	c.LogDetail(fmt.Sprintf("to %.3g%%", req.Percent))
	until := time.Now().Add(time.Duration(running.RemainingSeconds*float64(time.Second)) + 100*time.Millisecond)
	storeErr := c.Store.Ease(ctx, c.Tenant, id, req.Percent, until)
	c.Grants.NoteChange()
	c.Board.Bell.Ring()
	for giveUp := time.Now().Add(patience); storeErr == nil && time.Now().Before(giveUp); time.Sleep(lookEvery) {
		status = c.Status(ctx)
		running = runOf(status, id)
		if running == nil || running.Pattern != nil && running.Pattern.PeakPercent() <= req.Percent {
			return status, nil
		}
	}
	stop := hub.StopDeviceRequest{Device: "id:" + req.ID, Reason: "It could not be eased off."}
	if _, err := hub.StopDevice.Run(ctx, c.Hub(), c.Caller, stop); err != nil {
		return nil, err
	}
	return c.Status(ctx), storeErr
}

// runOf returns the program that is playing on a device, or nil.
func runOf(status *stops.Status, id string) *stops.RunningDevice {
	for _, running := range status.Running {
		if ble.CanonicalID(running.Device) == id && !running.StopUnconfirmed && !running.Untimed {
			return &running
		}
	}
	return nil
}
