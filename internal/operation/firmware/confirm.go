package firmware

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
)

// The application, which is image 0, is confirmed last. By default Zephyr refuses to confirm any other image, and a
// restart then undoes them all together.

// confirmPackage confirms the parts, once it has seen on the same link that they run.
func (u *updater) confirmPackage(ctx context.Context) error {
	return u.withState(ctx, func() error { return u.confirmParts(ctx) })
}

// confirmParts goes by the device's latest list, so call it only within withState.
func (u *updater) confirmParts(ctx context.Context) error {
	if err := u.checkRunning(); err != nil {
		return err
	}
	for _, part := range slices.Backward(u.parts) {
		if err := u.confirm(ctx, part.Number); err != nil {
			return err
		}
	}
	return nil
}

// confirmIfRunning is confirmPackage for a device that an earlier command has updated. It may have restarted since, and
// gone back to its old image.
func (u *updater) confirmIfRunning(ctx context.Context) error {
	return u.withState(ctx, func() (err error) {
		if u.parts, err = u.partsForSlots(); err != nil {
			return err
		}
		for _, part := range u.parts {
			if running := u.state.ofImage(part.Number).running(); len(running) > 0 && !u.state.runs(part) {
				return ble.Errorf(ble.ProtocolError, "the device runs %s and not %s, so nothing was confirmed",
					running, nameOf(part)).
					WithHint("A restart undoes an image that is on test. Read the device's log, and update it again.")
			}
		}
		return u.confirmParts(ctx)
	})
}

// confirmWhatRuns confirms the images that ran when it began. It fails if a restart has undone one of them since.
func (u *updater) confirmWhatRuns(ctx context.Context) (Status, error) {
	var ranAtFirst string
	status := Confirmed
	err := u.withState(ctx, func() error {
		running := u.state.running()
		if len(running) == 0 {
			return ble.Errorf(ble.ProtocolError, "the device lists no image as running, so none was confirmed").
				WithHint("It may be in its bootloader. Reset it, and list its images again.")
		}
		if ranAtFirst == "" && !u.state.isOnTest() && len(u.state.fallbacks()) == 0 {
			status = NothingOnTest
			return u.checkNothingIsPending()
		}
		ranAtFirst = cmp.Or(ranAtFirst, running.String())
		if ranAtFirst != running.String() {
			u.standing = "it runs " + running.String()
			return didNotBoot(ranAtFirst)
		}
		for _, slot := range slices.Backward(u.state) { // a device lists its images in order
			if err := u.confirm(ctx, slot.Image); err != nil {
				return err
			}
		}
		return nil
	})
	return status, err
}

func (u *updater) checkNothingIsPending() error {
	if pending := u.state.pending(); len(pending) > 0 {
		return ble.Errorf(ble.ProtocolError, "%s has not run yet, so it was not confirmed", pending).
			WithHint("Run `gattkeeper firmware reset` first.")
	}
	return nil
}

// confirm has the device keep what it runs as one of its images, unless it does so already.
func (u *updater) confirm(ctx context.Context, number int) error {
	slots := u.state.ofImage(number)
	if !slots.isOnTest() && len(slots.fallbacks()) == 0 {
		return nil
	}
	// To a device that does not know which slot is running, the request would mean "boot this, and keep it".
	running := u.listed.ofImage(number).running()
	if len(running) == 0 {
		u.standing = fmt.Sprintf("a restart would bring back %s", u.state.fallbacks())
		return ble.Errorf(ble.ProtocolError, "image %d is on test, and this device cannot be asked to confirm it", number).
			WithHint("Have its firmware confirm that image itself, or use a newer Zephyr.")
	}

	image := running.String()
	u.call.Announce("Confirming %s", image)
	u.standing = image + " may not be confirmed, and a restart would then undo it"
	// With no hash the device confirms the application that is running, and so never an image that has not run.
	mark := smp.Mark{Confirm: true}
	if number != 0 {
		mark.Hash = running[0].Hash
	}
	if err := u.askForState(ctx, smp.WriteState, mark); err != nil {
		return err
	}
	if now := u.state.ofImage(number); now.isOnTest() || now.running().String() != image {
		return ble.Errorf(ble.ProtocolError, "the device does not list %s as running and confirmed", image).
			WithHint("Run `gattkeeper firmware list`, and read the device's log.")
	}
	return nil
}
