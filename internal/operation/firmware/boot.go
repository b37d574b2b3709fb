package firmware

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
)

// This file marks images, restarts the device, and checks what it then runs.

// markSpare marks the image that is not running, or the one whose hash begins with these digits.
func (u *updater) markSpare(ctx context.Context, digits string) error {
	start, err := ble.ParseHex(digits)
	if err != nil {
		return err
	}
	spare := u.state.spare()
	chosen := spare.where(
		func(slot smp.Slot) bool { return slices.Equal(start, slot.Hash[:min(len(start), len(slot.Hash))]) },
	)
	switch {
	case len(spare) == 0:
		return ble.Errorf(ble.ConfigError, "the device has no image but the running one").WithHint("Upload one first.")
	case len(chosen) != 1:
		return ble.Errorf(ble.ConfigError, "name one of the images that are not running: %s", spare).
			WithHint("Give the start of its hash.")
	}
	return u.mark(ctx, chosen[0])
}

// mark has an image run once, after the next restart.
func (u *updater) mark(ctx context.Context, slot smp.Slot) error {
	if slot.Pending {
		return nil
	}
	image, before := name(slot.Version, slot.Hash), u.standing
	u.call.Announce("Marking %s for a test", image)
	u.standing = image + " may run after the next restart"
	err := u.askForState(ctx, smp.WriteState, smp.Mark{Hash: slot.Hash})
	if errors.Is(err, smp.ErrRefused) {
		u.standing = before
	}
	if err == nil && len(u.state.ofImage(slot.Image).pending()) == 0 {
		return ble.Errorf(ble.ProtocolError, "the device does not list %s as pending, though it was marked", image).
			WithHint("If its version is the running one's or lower, its bootloader may not take it. Read the device's log.")
	}
	return err
}

// restart asks the device to restart, and waits for the link to end. The next step then has to connect again.
// doubt is empty if the device agreed and its link then ended. Otherwise it says why no restart was seen, though there
// may have been one: some devices restart before they answer, and a radio can be slow to notice a lost link.
func (u *updater) restart(ctx context.Context) (doubt string, err error) {
	u.call.Announce("Restarting the device")
	switch err := u.ask(ctx, smp.Reset, smp.Nothing{}, &smp.Nothing{}); {
	case err == nil:
		// No request is open, so this ends only with the link. A device that is asked sooner has not restarted yet.
		if _, err := u.await(ctx, u.timeout); errors.Is(err, errSilence) {
			doubt = fmt.Sprintf("the device agreed to restart, but its link stayed up for %v", u.timeout)
		}
	case isTemporary(ctx, err):
		doubt = "the device did not answer the request to restart"
	default:
		return "", err
	}
	u.disconnect()
	u.call.Announce("Waiting for the device to come back")
	return doubt, ctx.Err()
}

// restartOnce never repeats the request, since a second restart would undo an image that is on test.
func (u *updater) restartOnce(ctx context.Context) error {
	if err := u.awaitState(ctx); err != nil {
		return err
	}
	before := u.state
	u.standing = "the device may have restarted"
	doubt, err := u.restart(ctx)
	if errors.Is(err, smp.ErrRefused) {
		u.standing = ""
	}
	if err != nil {
		return err
	}
	return u.withState(ctx, func() error {
		if doubt != "" && reflect.DeepEqual(before, u.state) {
			return ble.Errorf(ble.DeviceUnavailable, "outcome unknown: %s", doubt).
				WithHint("It runs what it ran before. Reset it again if that is still wanted.")
		}
		u.standing = fmt.Sprintf("it runs %s", u.state.running())
		return u.checkBooted(slices.Concat(before.pending(), before.fallbacks()))
	})
}

// checkBooted fails unless the device runs the images that were due to run after a restart.
func (u *updater) checkBooted(due state) error {
	for _, slot := range due {
		image, now := name(slot.Version, slot.Hash), u.state.ofImage(slot.Image)
		switch {
		case now.running().String() == image:
		case len(now.pending())+len(now.fallbacks()) > 0:
			return ble.Errorf(ble.ProtocolError, "the device agreed to restart, and %s is still waiting to run", image).
				WithHint("It may not have restarted. Read its log, and reset it again.")
		case len(now.running()) == 0:
			u.note(unlistedNote, slot.Image, image)
		default:
			return didNotBoot(image)
		}
	}
	return nil
}

const unlistedNote = "The device does not list what image %d runs, so %s could not be checked."

func didNotBoot(image string) error {
	return ble.Errorf(ble.ProtocolError, "the device restarted, and does not run %s", image).
		WithHint("Its bootloader refused the image, or the image failed and was undone. " +
			"Check the signing key, the version and the board, and read the bootloader's log.")
}

// bootPackage marks the parts and restarts the device. It succeeds once the device runs them.
func (u *updater) bootPackage(ctx context.Context) error {
	// A request to restart can be lost with its link, so it is repeated while the device lists a part as pending.
	const mostRestarts = 3
	var needsNoMark bool
	err := u.withState(ctx, func() (err error) {
		needsNoMark, err = u.markPackage(ctx)
		return err
	})
	for restarts := 0; err == nil; restarts++ {
		isPending := slices.ContainsFunc(u.parts, u.state.isPending) || needsNoMark && restarts == 0
		if !isPending {
			return u.checkRunning()
		}
		if restarts == mostRestarts {
			return ble.Errorf(ble.ProtocolError, "the image is still pending after %d requests to restart", restarts).
				WithHint("Check that the device has MCUboot, and that its bootloader can reach the spare slot.")
		}
		if err := u.checkNothingIsOnTest(); err != nil {
			return err
		}
		u.standing = "the new image may be pending or running, and is not confirmed"
		if _, err := u.restart(ctx); err != nil {
			return err
		}
		err = u.awaitState(ctx)
	}
	return err
}

// markPackage marks each part that is not running. needsNoMark is true for a device that has no test of an image, and
// boots whichever has the higher version.
func (u *updater) markPackage(ctx context.Context) (needsNoMark bool, err error) {
	for _, part := range u.parts {
		slots := u.state.holding(part).spare()
		if u.state.runs(part) || len(slots) == 0 {
			continue
		}
		err := u.mark(ctx, slots[0])
		if errors.Is(err, smp.ErrUnsupported) {
			u.note("The device cannot test an image. It runs the one with the higher version, and does not go back.")
			return true, nil
		}
		if err != nil {
			return false, err
		}
	}
	return false, nil
}

// checkRunning fails unless the device runs the parts. Some devices do not list what a second core runs, which is then
// only noted, provided that another part is seen to run.
func (u *updater) checkRunning() error {
	seesOneRun := slices.ContainsFunc(u.parts, u.state.runs)
	for _, part := range u.parts {
		switch running := u.state.ofImage(part.Number).running(); {
		case u.state.runs(part):
		case len(running) == 0 && seesOneRun:
			u.note(unlistedNote, part.Number, nameOf(part))
		case len(running) == 0:
			return ble.Errorf(ble.ProtocolError, "the device does not list what image %d runs", part.Number).
				WithHint("Check its version in another way, such as by reading firmware_revision.")
		default:
			u.standing = fmt.Sprintf("it runs %s, and nothing was confirmed", u.state.running())
			return didNotBoot(nameOf(part))
		}
	}
	return nil
}

// checkNoOtherIsPending fails if the next restart would replace a part with some other image.
func (u *updater) checkNoOtherIsPending() error {
	for _, part := range u.parts {
		if other := u.state.ofImage(part.Number).pending(); len(other) > 0 && !u.state.isPending(part) {
			return ble.Errorf(ble.ProtocolError, "the device runs %s, but %s is pending", nameOf(part), other).
				WithHint("Run `gattkeeper firmware reset` twice, which tries the pending image and then undoes it.")
		}
	}
	return nil
}
