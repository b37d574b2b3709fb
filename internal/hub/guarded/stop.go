package guarded

import (
	"cmp"
	"context"
	"errors"
	"reflect"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// BeginStop starts to stop whatever Gattkeeper is running on the device, and sends any stop that is owed. Anyone may do
// that. finish waits for the stop. If the safety core has no stop frames for the device, finish sends the profile's,
// provided that the caller is allowed to. If leaving is true, finish then disconnects. Its report is nil if nothing was
// sent.
func (d *Device) BeginStop(leaving bool) (finish func(context.Context) (*output.Report, error)) {
	d.isStopping = true
	order := output.Order{Reason: output.Requested, Tick: d.asker.Tick}
	stopped := d.supervisor().Stop(order)
	return func(ctx context.Context) (report *output.Report, err error) {
		d.hold()
		report = stopped(ctx)
		if report == nil || report.NeedsFrames {
			report, err = d.stopByProfile(ctx, order, report, leaving)
		}
		if leaving && report == nil && errors.Is(err, errNoProfile) {
			err = nil // no stop is known for a device with no profile, and it can still be released
		}
		if leaving && err == nil {
			d.session.Disconnect()
		}
		return report, err
	}
}

// runningModel returns the device as the program that this process runs on it was compiled for, or nil if there is none.
func (d *Device) runningModel() *profile.Device {
	if run := d.supervisor().Running(); run != nil {
		return access.ApprovalOf(run).Model
	}
	return nil
}

// stopRunning stops what this process runs on the device, with the frames that it was started with. The call can go on
// afterwards.
func (d *Device) stopRunning(ctx context.Context) (*output.Report, error) {
	finish := d.supervisor().Stop(output.Order{Reason: output.Requested, Tick: d.asker.Tick})
	report := finish(context.WithoutCancel(ctx))
	if report != nil && report.Problem != nil {
		return report, results.FirstUnconfirmed(results.NewStopReport(*report))
	}
	return report, nil
}

// stopEarlierProfile stops what was started before the owner changed the device's profile. The new profile may not know
// how to turn that off, and its start-up may replace a key without which the device ignores the earlier stop.
func (d *Device) stopEarlierProfile(ctx context.Context) error {
	running := d.runningModel()
	if running == nil {
		return nil
	}
	latest := cmp.Or(d.session.Identified(d.link), d.identified)
	if running.Profile == d.identified.Profile && !latest.NeedsStartUp() {
		return nil
	}
	_, err := d.stopRunning(ctx)
	return err
}

// zeroByStopping serves a request for zero on a link that has yet to have its query or its start-up. Those may take
// long, and are refused while another process runs the device. So the request is made a stop, which waits for neither.
func (d *Device) zeroByStopping(ctx context.Context, p Pattern) (*Driven, error) {
	report, err := d.BeginStop(false)(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	if report != nil && report.Problem != nil {
		return nil, results.FirstUnconfirmed(results.NewStopReport(*report))
	}
	// The result names the outputs, which depend on the model. A query moves nothing, so it may follow the stop.
	d.asker.Ticket = d.parts.Outputs.Ticket(output.NextTick())
	rights, err := d.rightsForModel(ctx)
	if err != nil {
		return nil, err
	}
	approval, _, err := d.approve(ctx, p, rights)
	if err != nil {
		return nil, err
	}
	d.asker.Entry.Detail = approval.Plan.Describe()
	return &Driven{Profile: d.identified.Profile.ID, Plan: approval.Plan, Rights: rights}, nil
}

// stopByProfile sends the profile's stop frames. owed is the safety core's report if it owes a stop for which it has no
// frames, and is returned if nothing is sent. If the device's profile has been changed, the stops of both are sent.
func (d *Device) stopByProfile(
	ctx context.Context, order output.Order, owed *output.Report, leaving bool,
) (report *output.Report, err error) {
	if err := d.checkAccessOnce(ctx); err != nil {
		return owed, err
	}
	if err := d.connect(ctx); err != nil {
		return owed, err
	}
	// The profile that is at hand goes first, since a stop does not wait for the owner's files to be read.
	folder := d.parts.Explainer.Profiles
	atHand := folder.LastGood()
	d.identified = d.session.Identified(d.link)
	if d.identified == nil {
		err = d.findProfileIn(ctx, atHand)
	}
	report = owed
	if err == nil {
		report, err = d.stopIdentified(ctx, order, owed, leaving)
	}

	folder.Refresh()
	latest := folder.LastGood()
	if d.identified == nil && latest == atHand || d.identified != nil && latest.Upholds(d.identified.Device) {
		return report, err
	}
	again := owed
	err = d.findProfileIn(ctx, latest)
	if err == nil {
		again, err = d.stopIdentified(ctx, order, owed, leaving)
	}
	if hasSentEarlier := report != owed; hasSentEarlier && again == owed {
		return report, nil
	}
	return again, err
}

// stopIdentified is stopByProfile for the profile in d.identified.
func (d *Device) stopIdentified(
	ctx context.Context, order output.Order, owed *output.Report, leaving bool,
) (*output.Report, error) {
	if err := d.checkDriven(ctx); err != nil {
		return owed, err
	}
	if sends, err := d.sendsStop(ctx, owed != nil, leaving); !sends || err != nil {
		return owed, err
	}
	if d.identified.MustBeAsked {
		return d.stopUnknownModel(ctx, order, owed, leaving)
	}
	return d.sendProfilesStop(ctx, order, owed, leaving)
}

// stopUnknownModel stops a device that has not been asked for its model. The stop of the model that it seems to be goes
// first, since the query may be slow. The stops of all models are never sent together: one's may start another's motor.
func (d *Device) stopUnknownModel(
	ctx context.Context, order output.Order, owed *output.Report, leaving bool,
) (report *output.Report, err error) {
	report = owed
	guessed := d.identified.Stop()
	if d.identified.HasStop() {
		if report, err = d.sendProfilesStop(ctx, order, owed, leaving); err != nil {
			return report, err
		}
	}
	hasSentGuess := report != owed
	err = d.askForModel(ctx, nil)
	switch {
	case err != nil && !hasSentGuess:
		return owed, err
	case err != nil:
		const problem = "it was sent the stop of the model that it seems to be, which may leave an output on: %w"
		report.Problem = cmp.Or[error](report.Problem, ble.Errorf(ble.DeviceUnavailable, problem, err))
		return report, nil
	}
	wasGuessRight := hasSentGuess && reflect.DeepEqual(d.identified.Stop(), guessed)
	if wasGuessRight || !d.identified.HasStop() {
		return report, nil
	}
	return d.sendProfilesStop(ctx, order, owed, leaving)
}

func (d *Device) sendProfilesStop(
	ctx context.Context, order output.Order, owed *output.Report, leaving bool,
) (*output.Report, error) {
	// A handshake that needs the owner's button is run only for a stop that is owed.
	request := d.identified.AsksOwnerTo()
	skipsHandshake := request != "" && d.identified.NeedsStartUp() && owed == nil
	if skipsHandshake && leaving {
		return nil, nil
	}
	order.Record = d.recordWithStop("", d.identified.Stop())
	order.Record.Guarded = d.identified.Profile.Guarded()
	if !d.identified.NeedsStartUp() {
		order.Frames = d.identified.Stop()
	} else if order.Record.Handshake == nil || skipsHandshake {
		order.Frames = order.Record.Stop
	}
	finish := d.supervisor().Stop(order)
	report := finish(ctx)
	if skipsHandshake && report != nil && report.Problem == nil {
		const problem = "it may have ignored the stop, since it listens only once its owner has been asked to %s"
		report.Problem = ble.Errorf(ble.DeviceUnavailable, problem, ble.CleanText(request))
	}
	return report, nil
}

// sendsStop decides whether a device that is not known to be on gets its profile's stop frames. An agent with the level
// read causes no write, except to a device that Gattkeeper has driven or owes a stop.
func (d *Device) sendsStop(ctx context.Context, owed, leaving bool) (bool, error) {
	isHarmless := !d.identified.Profile.Guarded()
	switch {
	case !d.identified.HasStop() && !d.identified.MustBeAsked:
		return false, nil
	case isHarmless && owed:
		// If the device may move, a harmless profile's stop would not end that.
		mayMove, err := d.guard().MayMove(ctx, &ble.Table{})
		return !mayMove, err
	case isHarmless && leaving:
		return false, nil // a light stays as set when its link ends
	case isHarmless:
		// Turning a light off is control, and not a matter of safety.
		d.asker.Ticket = d.parts.Outputs.Ticket(d.asker.Tick)
		return true, d.requireControl(ctx, drive.Benign)
	}
	if withheld, err := d.guard().WithholdsStop(ctx, d.identified.Device, leaving); withheld {
		return false, err
	}
	if d.asker.Owner || owed || d.parts.Outputs.Journal().Driven(d.ID()) {
		return true, nil
	}
	return d.guard().RequireGrantToStop(ctx, leaving)
}
