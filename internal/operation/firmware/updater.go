package firmware

import (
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
	// listed is what the device listed last, and state what that means.
	listed, state state
	result        Result
	// standing says how the device would be left if the operation ended now. It is empty until something is changed.
	standing string
}

func newUpdater(c *hub.Call, found *guarded.Device, opened *guarded.Firmware, where hub.Target) *updater {
	timeout := time.Duration(where.Timeout * float64(time.Second)) // finding the device has checked it
	return &updater{client: client{call: c, device: opened, timeout: timeout}, found: found}
}

func (u *updater) finish(status Status) *Result {
	if kept := u.state.pending().where(func(slot smp.Slot) bool { return slot.Permanent }); len(kept) > 0 {
		u.note("The device will run %s after its next restart, and keep it without a test.", kept)
	}
	result := u.result
	result.Status, result.LostLinks = status, u.lostLinks
	result.Device = new(u.found.Reached().Device)
	result.Images = lists.Map(u.listed, newImage)
	return &result
}

// explain adds to an error how the device has been left.
func (u *updater) explain(ctx context.Context, err error) error {
	if refusal, isStopped := errors.AsType[*ble.Error](context.Cause(ctx)); isStopped {
		err = refusal
	}
	failure := ble.AsError(err)
	if u.standing == "" {
		return failure
	}
	if failure.Reason == ble.Cancelled {
		failure.Message = "it was stopped before it had finished"
		failure.Hint = "If it is still wanted, run it again, which carries on from where it got."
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
		u.listed, u.state = answer.Slots, understand(answer.Slots)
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

// awaitState has the device list its images, over as many links as that takes.
func (u *updater) awaitState(ctx context.Context) error {
	return u.persist(ctx, func() error { return u.readState(ctx) })
}

// runsAll reports whether the device runs every part.
func (u *updater) runsAll() bool {
	return !slices.ContainsFunc(u.parts, func(part mcuboot.Part) bool { return !u.state.runs(part) })
}

func nameOf(part mcuboot.Part) string { return name(part.Version.String(), part.Hash) }
