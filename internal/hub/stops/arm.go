package stops

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/audit"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// TurnedOffByHand is the operation under which the audit log records the owner's statement that a device is off.
const TurnedOffByHand = "turned_off_by_hand"

// Generation returns the stop generation, which changes each time that Stop is pressed.
func (k *Keeper) Generation(ctx context.Context) (int64, error) {
	state, err := k.outputs.Latch().State(ctx)
	return state.Generation, err
}

// IsOn reports whether the owner's Stop is on. It is also true if the latch cannot be read.
func (k *Keeper) IsOn() bool {
	state, _ := k.outputs.Latch().State(context.Background())
	return state.On
}

// Arm lifts the owner's Stop in every data directory, and returns a note for each in which it could not. Nothing
// resumes. generation is the Stop that the owner means, or nil for the one that is on now.
func (k *Keeper) Arm(
	ctx context.Context, entry *audit.Entry, tick output.Tick, generation *int64,
) (notes []string, err error) {
	others := k.openOtherDirs()
	defer others.close()
	// Every generation is read before any is lifted, so that a Stop which comes meanwhile stays on.
	own, err := k.Generation(ctx)
	if err != nil {
		return nil, err
	}
	theirs := lists.Map(others.dirs, func(dir *otherDir) int64 {
		state, _ := dir.outputs.Latch().State(ctx) // if this fails, so does Arm below, which adds a note
		return state.Generation
	})
	if err := k.outputs.Arm(ctx, tick, *cmp.Or(generation, &own)); err != nil {
		return nil, err
	}
	entry.AddDone(ctx, entry.Operation, "")
	for i, dir := range others.dirs {
		if err := dir.outputs.Arm(ctx, tick, theirs[i]); err != nil {
			notes = append(notes, "Stop is still on in the data directory "+dir.Path+": "+ble.AsError(err).Message+".")
		}
	}
	return notes, nil
}

// ConfirmAllOff records the owner's statement that every device whose stop is unconfirmed has been turned off by hand.
// That leaves out a device that has had a raw write and can still be sent a stop.
func (k *Keeper) ConfirmAllOff(ctx context.Context, entry *audit.Entry) error {
	return k.confirmOff(ctx, entry, func(s output.Status) bool { return s.Phase == output.Owed || !s.HasFrames() })
}

// ConfirmOff records the owner's statement that one device has been turned off by hand. The id "unknown" selects the
// unreadable records whose device is not known.
func (k *Keeper) ConfirmOff(ctx context.Context, entry *audit.Entry, id string) error {
	return k.confirmOff(ctx, entry, func(s output.Status) bool {
		return ble.CanonicalID(cmp.Or(s.Device, "unknown")) == ble.CanonicalID(id)
	})
}

func (k *Keeper) confirmOff(ctx context.Context, entry *audit.Entry, isMeant func(output.Status) bool) error {
	others := k.openOtherDirs()
	defer others.close()
	log := func(device string) { entry.AddDone(ctx, TurnedOffByHand, device) }
	err := errors.Join(confirmOffIn(ctx, k.outputs, isMeant, log), k.machines.confirmOff(ctx, isMeant, log))
	isMeantAndUnreadable := func(s output.Status) bool { return s.Device == "" && isMeant(s) }
	for _, dir := range others.dirs {
		failure := confirmOffIn(ctx, dir.outputs, isMeant, log)
		// A directory that nobody uses, and that cannot be read or changed, would otherwise be reported for ever.
		if !dir.InUse && slices.ContainsFunc(dir.outputs.Status(), isMeantAndUnreadable) {
			failure = dir.Forget()
		}
		err = errors.Join(err, failure)
	}
	return err
}

func confirmOffIn(
	ctx context.Context, outputs *output.Set, isMeant func(output.Status) bool, log func(device string),
) (err error) {
	for _, status := range outputs.Status() {
		if !isMeant(status) || status.Phase != output.Owed && status.Phase != output.Untimed {
			continue
		}
		if status.Device == "" {
			err = errors.Join(err, outputs.Journal().ClearUnreadable())
		} else {
			err = errors.Join(err, outputs.For(status.Device).ConfirmOff(ctx))
		}
		log(status.Device)
	}
	return err
}
