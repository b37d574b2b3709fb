// Package admin has the owner's operations: grants, requests, the list of devices, status and arming. The owner's
// Stop is in the hub itself.
package admin

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
)

// Status lists what is running, or may be, in every process of this user.
var Status = hub.DefineForOwner("status", status)

func status(ctx context.Context, c *hub.OwnerCall, _ hub.NoParameters) (*stops.Status, error) {
	result := c.Status(ctx)
	result.Links = c.History().Troubled()
	return result, nil
}

// ArmRequest names the Stop to lift.
type ArmRequest struct {
	StopGeneration  *int64 `json:"stop_generation,omitempty" minimum:"0" jsonschema:"The stop_generation of the status that the owner saw. If Stop has been pressed since, it stays on. The default is the one in force when the request arrives."`
	TurnedOffByHand bool   `json:"turned_off_by_hand,omitempty" jsonschema:"Also say that every device whose stop is unconfirmed has been turned off by hand. The default is false."`
}

// Arm lifts the owner's Stop. Nothing resumes.
var Arm = hub.DefineForOwner("arm", arm)

func arm(ctx context.Context, c *hub.OwnerCall, req ArmRequest) (*stops.Status, error) {
	wasStopped := c.OwnerStopped()
	notes, err := c.Arm(ctx, req.StopGeneration)
	if err != nil {
		return nil, err
	}
	if wasStopped {
		// The runs that were eased off are over. If this fails, their levels bind until the runs were due to end.
		_ = c.Store.LiftEase(ctx, c.Tenant, "")
	}
	if req.TurnedOffByHand {
		if err := c.ConfirmAllOff(ctx); err != nil {
			return nil, err
		}
	}
	result := c.Status(ctx)
	result.Notes = append(result.Notes, notes...)
	return result, nil
}

// Acknowledge records the owner's statement that a device whose stop is unconfirmed has been turned off by hand.
var Acknowledge = hub.DefineForOwner(stops.TurnedOffByHand, acknowledge)

func acknowledge(ctx context.Context, c *hub.OwnerCall, req OneDevice) (*stops.Status, error) {
	if err := c.ConfirmOff(ctx, req.ID); err != nil {
		return nil, err
	}
	return c.Status(ctx), nil
}
