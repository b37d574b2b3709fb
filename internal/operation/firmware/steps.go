package firmware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/mcuboot"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// updater is one operation in progress. Each of its steps decides from a list that the device has given on the current
// link, since the device may have restarted whenever a link was lost.
type updater struct {
	client
	found *guarded.Device
	// parts is the images to install. It is empty for an operation that takes no file.
	parts mcuboot.Package
	// sendsEvenIfRunning is false for an update, which has nothing to do about an image that the device runs already.
	sendsEvenIfRunning bool
	// state is what the device listed last.
	state  state
	result Result
	// standing says how the device would be left if the operation ended now. It is empty until something is changed.
	standing string
}

func newUpdater(c *hub.Call, found *guarded.Device, opened *guarded.Firmware, where hub.Target) *updater {
	timeout := time.Duration(where.Timeout * float64(time.Second)) // finding the device has checked it
	return &updater{client: client{call: c, device: opened, timeout: timeout}, found: found}
}

func (u *updater) finish(status Status) *Result {
	result := u.result
	result.Status, result.LostLinks = status, u.lostLinks
	result.Device = new(u.found.Reached().Device)
	result.Images = lists.Map(u.state, newImage)
	return &result
}

// explain adds to an error how the device has been left.
func (u *updater) explain(ctx context.Context, err error) error {
	failure := ble.AsError(cmp.Or(context.Cause(ctx), err))
	if u.standing == "" {
		return failure
	}
	if failure.Reason == ble.Cancelled && !failure.Retryable {
		failure.Message = "a stop has ended this"
	}
	failure.Message += "; " + u.standing
	return failure.With("outcome", "unfinished")
}

func (u *updater) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(u.result.Notes, note) {
		u.result.Notes = append(u.result.Notes, note)
	}
}

func (u *updater) readState(ctx context.Context) error {
	return u.askForState(ctx, smp.ReadState, smp.Nothing{})
}

func (u *updater) askForState(ctx context.Context, command smp.Command, body any) error {
	var answer smp.State
	err := u.ask(ctx, command, body, &answer)
	if err == nil {
		u.state = answer.Slots
	}
	return err
}

// withState runs work once the device has listed its images, and again after each lost link.
func (u *updater) withState(ctx context.Context, work func() error) error {
	return u.persist(ctx, func() error {
		if err := u.readState(ctx); err != nil {
			return err
		}
		return work()
	})
}

// runsAll reports whether the device runs every part.
func (u *updater) runsAll() bool {
	return !slices.ContainsFunc(u.parts, func(part mcuboot.Part) bool { return !u.state.runs(part) })
}

// uploadPackage checks every part against the device, and then sends those that it needs.
func (u *updater) uploadPackage(ctx context.Context) error {
	var uploads []*uploader
	err := u.withState(ctx, func() (err error) {
		uploads, err = u.planUploads(ctx)
		return err
	})
	if err != nil || len(uploads) == 0 {
		return err
	}

	u.standing = "the running image has not been touched"
	sent, began := &Transfer{}, time.Now()
	for _, upload := range uploads {
		upload.sent, upload.began = sent, began
		sent.Bytes += len(upload.image.Bytes)
		upload.announce(0)
		if err := u.persist(ctx, func() error { return upload.run(ctx) }); err != nil {
			return err
		}
	}
	sent.Seconds, sent.BytesPerSecond = results.Seconds(time.Since(began)), perSecond(sent.SentBytes, time.Since(began))
	sent.RequestBytes, sent.RequestsAtOnce = u.requestLimit(), u.buffers.atOnce
	u.result.Upload = sent

	return u.withState(ctx, func() error {
		for _, part := range u.parts {
			if !u.leavesAlone(part) && len(u.state.holding(part).spare()) == 0 {
				return ble.Errorf(ble.ProtocolError, "the device took %s, and does not list it", nameOf(part)).
					WithHint("Check that it was signed with the kind of hash that the device uses, and read its log.")
			}
		}
		return nil
	})
}

func nameOf(part mcuboot.Part) string { return name(part.Version.String(), part.Hash) }

// markSpare marks the image that is not running, or the one whose hash begins with these digits.
func (u *updater) markSpare(ctx context.Context, digits string) error {
	start, err := ble.ParseHex(digits)
	if err != nil {
		return err
	}
	spare := u.state.spare()
	chosen := spare.where(func(slot smp.Slot) bool { return slices.Equal(start, slot.Hash[:min(len(start), len(slot.Hash))]) })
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
// isAcknowledged is false if the device did not answer, which some do not before they restart.
func (u *updater) restart(ctx context.Context) (isAcknowledged bool, err error) {
	u.call.Announce("Restarting the device")
	err = u.ask(ctx, smp.Reset, smp.Nothing{}, &smp.Nothing{})
	if err != nil && !isTemporary(ctx, err) {
		return false, err
	}
	if isAcknowledged = err == nil; isAcknowledged {
		// No request is open, so this ends only with the link. A device that is asked sooner has not restarted yet.
		if _, err := u.await(ctx, u.timeout); errors.Is(err, errSilence) {
			u.note("The link stayed up for %v after the device had agreed to restart.", u.timeout)
		}
	}
	u.disconnect()
	u.call.Announce("Waiting for the device to come back")
	return isAcknowledged, ctx.Err()
}

// restartOnce never repeats the request, since a second restart would undo an image that is on test.
func (u *updater) restartOnce(ctx context.Context) error {
	if err := u.withState(ctx, func() error { return nil }); err != nil {
		return err
	}
	ranBefore := u.state.running().String()
	u.standing = "the device may have restarted"
	isAcknowledged, err := u.restart(ctx)
	if errors.Is(err, smp.ErrRefused) {
		u.standing = ""
	}
	if err != nil {
		return err
	}
	wasPending := u.state.pending()
	return u.withState(ctx, func() error {
		if u.state.running().String() != ranBefore {
			return nil
		}
		if !isAcknowledged {
			return ble.Errorf(ble.DeviceUnavailable, "outcome unknown: the device did not answer the request to restart").
				WithHint("It runs what it ran before. Reset it again if that is still wanted.")
		}
		if len(wasPending) > 0 {
			u.standing = "it still runs " + ranBefore
			return didNotBoot(wasPending.String())
		}
		return nil
	})
}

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
		u.standing = "the new image may be pending or running, and is not confirmed"
		if _, err := u.restart(ctx); err != nil {
			return err
		}
		err = u.withState(ctx, func() error { return nil })
	}
	return err
}

// markPackage marks each part that is not running. needsNoMark is true for a device that has no test of an image, and
// boots whichever has the higher version.
func (u *updater) markPackage(ctx context.Context) (needsNoMark bool, err error) {
	for _, part := range u.parts {
		slots := u.state.holding(part)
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
			u.note("The device does not list what image %d runs, so %s could not be checked.", part.Number, nameOf(part))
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
		if ranAtFirst = cmp.Or(ranAtFirst, running.String()); ranAtFirst != running.String() {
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
