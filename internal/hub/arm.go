package hub

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// ArmRequest names the Stop to lift.
type ArmRequest struct {
	StopGeneration  *int64 `json:"stop_generation,omitempty" minimum:"0" jsonschema:"The stop_generation of the status that the owner saw. If Stop has been pressed since, it stays on. The default is the one in force when the request arrives."`
	TurnedOffByHand bool   `json:"turned_off_by_hand,omitempty" jsonschema:"Also say that every device whose stop is unconfirmed has been turned off by hand. The default is false."`
}

// StopGeneration is what an ArmRequest that names none would lift now.
func (h *Hub) StopGeneration(ctx context.Context) (int64, error) {
	state, err := h.outputs.Latch().State(ctx)
	return state.Generation, err
}

// Arm lifts the latch. Nothing resumes.
func (h *Hub) Arm(ctx context.Context, caller Caller, req ArmRequest) (*StatusResult, error) {
	return asOwner(ctx, h, caller, "arm", func(ctx context.Context, c *call) (*StatusResult, error) {
		others := h.openOtherDirs()
		defer others.close()
		// Every generation is read before any is lifted, so that a Stop which comes meanwhile stays on.
		sets := append([]*output.Set{h.outputs}, others.sets...)
		seen := make([]int64, len(sets))
		for i, set := range sets {
			state, err := set.Latch().State(ctx)
			if err != nil && i == 0 {
				return nil, err
			}
			seen[i] = state.Generation
		}
		if err := h.outputs.Arm(ctx, c.tick, *cmp.Or(req.StopGeneration, &seen[0])); err != nil {
			return nil, err
		}
		c.auditForAll(ctx)
		var notes []string
		for i, set := range others.sets {
			if err := set.Arm(ctx, c.tick, seen[i+1]); err != nil {
				notes = append(notes, "Stop is still on in the data directory "+others.dirs[i].Path+": "+ble.AsError(err).Message+".")
			}
		}
		if req.TurnedOffByHand {
			// A raw write that can still be stopped is not among them.
			isUnconfirmed := func(s output.Status) bool { return s.Phase == output.Owed || !s.HasFrames() }
			if err := c.confirmOff(ctx, others, isUnconfirmed); err != nil {
				return nil, err
			}
		}
		status := h.overallStatus(ctx)
		status.Notes = append(status.Notes, notes...)
		return status, nil
	})
}

// unknownDevice stands, in a request, for the records that do not say whose they are.
const unknownDevice = "unknown"

// Acknowledge is the owner's word that a device whose stop is unconfirmed has been turned off by hand.
func (h *Hub) Acknowledge(ctx context.Context, caller Caller, req OneDevice) (*StatusResult, error) {
	return asOwner(ctx, h, caller, turnedOffByHand, func(ctx context.Context, c *call) (*StatusResult, error) {
		others := h.openOtherDirs()
		defer others.close()
		isMeant := func(s output.Status) bool {
			return ble.CanonicalID(cmp.Or(s.Device, unknownDevice)) == ble.CanonicalID(req.ID)
		}
		if err := c.confirmOff(ctx, others, isMeant); err != nil {
			return nil, err
		}
		return h.overallStatus(ctx), nil
	})
}

const turnedOffByHand = "turned_off_by_hand"

func (c *call) confirmOff(ctx context.Context, others otherDirs, isMeant func(output.Status) bool) error {
	err := errors.Join(c.confirmOffIn(ctx, c.hub.outputs, isMeant), c.confirmOffOnOtherMachines(ctx, isMeant))
	for i, set := range others.sets {
		failure := c.confirmOffIn(ctx, set, isMeant)
		// A directory that nobody uses, and that cannot be read or changed, would otherwise be reported for ever.
		if !others.dirs[i].InUse && slices.ContainsFunc(set.Status(), func(s output.Status) bool { return s.Device == "" && isMeant(s) }) {
			failure = others.dirs[i].Forget()
		}
		err = errors.Join(err, failure)
	}
	return err
}

func (c *call) confirmOffIn(ctx context.Context, set *output.Set, isMeant func(output.Status) bool) (err error) {
	for _, status := range set.Status() {
		if !isMeant(status) || status.Phase != output.Owed && status.Phase != output.Untimed {
			continue
		}
		if status.Device == "" {
			err = errors.Join(err, set.Journal().ClearUnreadable())
		} else {
			err = errors.Join(err, set.For(status.Device).ConfirmOff(ctx))
		}
		c.auditTurnedOff(ctx, status.Device)
	}
	return err
}

// confirmOffOnOtherMachines is for a command line that shares a database. A server has adopted those records.
func (c *call) confirmOffOnOtherMachines(ctx context.Context, isMeant func(output.Status) bool) error {
	if c.hub.settings.Serving {
		return nil
	}
	// A record that was just cleared here must leave the database first, or it would be cleared and audited twice.
	if err := c.hub.outputs.Journal().Share(ctx); err != nil {
		return err
	}
	cleared, err := c.hub.outputs.Journal().ClearShared(ctx, func(record output.Record) bool {
		status := statusOnOtherMachine(record)
		return status.Phase != output.Elsewhere && isMeant(status)
	})
	for _, record := range cleared {
		c.auditTurnedOff(ctx, record.Device)
	}
	return err
}

func (c *call) auditTurnedOff(ctx context.Context, device string) {
	each := *c
	each.operation, each.device.ID = turnedOffByHand, device
	each.auditForAll(ctx)
}
