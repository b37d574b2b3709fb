package firmware

import (
	"cmp"
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
)

// confirmPackage confirms the parts, once it has seen on the same link that they run.
func (u *updater) confirmPackage(ctx context.Context) error {
	return u.withState(ctx, func() error {
		if err := u.checkRunning(); err != nil {
			return err
		}
		for _, part := range u.parts {
			if err := u.confirm(ctx, u.state.holding(part).onTest()); err != nil {
				return err
			}
		}
		return nil
	})
}

// confirmWhatRuns confirms the images that ran when it began. It fails if a restart has undone one of them since.
func (u *updater) confirmWhatRuns(ctx context.Context) error {
	var ranAtFirst string
	return u.withState(ctx, func() error {
		running := u.state.running()
		if ranAtFirst == "" && !u.state.isOnTest() {
			u.note("Nothing was on test. The device runs %s, which it had confirmed already.", running)
		}
		ranAtFirst = cmp.Or(ranAtFirst, running.String())
		if ranAtFirst != running.String() {
			u.standing = "it runs " + running.String()
			return didNotBoot(ranAtFirst)
		}
		return u.confirm(ctx, u.state.onTest())
	})
}

func (u *updater) confirm(ctx context.Context, slots state) error {
	for _, slot := range slots {
		image := name(slot.Version, slot.Hash)
		u.call.Announce("Confirming %s", image)
		u.standing = image + " may not be confirmed, and a restart would then undo it"
		// With no hash the device confirms the application that is running, and so never an image that has not run.
		mark := smp.Mark{Confirm: true}
		if slot.Image != 0 {
			mark.Hash = slot.Hash
		}
		if err := u.askForState(ctx, smp.WriteState, mark); err != nil {
			return err
		}
		if now := u.state.ofImage(slot.Image); now.isOnTest() || now.running().String() != image {
			return ble.Errorf(ble.ProtocolError, "the device does not list %s as running and confirmed", image).
				WithHint("Run `gattkeeper firmware list`, and read the device's log.")
		}
	}
	return nil
}
