package selftest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

const listenSeconds = 3

func (t *selfTest) scan(ctx context.Context) (string, error) {
	req := diagnose.DoctorRequest{ScanTimeout: diagnose.DefaultDoctorTimeout}
	r, err := diagnose.Doctor.Run(ctx, t.hub, t.caller, req)
	if err != nil {
		return "", err
	}
	if r.Error != nil {
		return "", r.Error
	}
	found := fmt.Sprint("devices: ", r.DevicesObserved)
	if r.DevicesObserved == 0 {
		return found, errUntested
	}
	return found, nil
}

// connect makes a new connection. It first closes the test's earlier one, if there is any.
func (t *selfTest) connect(ctx context.Context) (string, error) {
	r, err := diagnose.Connect.Run(ctx, t.hub, t.tiedCaller(), t.target)
	if err != nil {
		return "", err
	}
	t.connection = r.Connection
	t.id = r.Device.Identifier
	d := r.Device
	return fmt.Sprintf(
		"advertised services: %d, service data: %d, manufacturer data: %d, name: %t, signal strength: %t",
		len(d.ServiceUUIDs), len(d.ServiceData), len(d.ManufacturerData), d.LocalName != nil, d.RSSI != nil), nil
}

func (t *selfTest) discover(ctx context.Context) (string, error) {
	r, err := diagnose.Inspect.Run(ctx, t.hub, t.tiedCaller(), diagnose.InspectRequest{Target: t.target})
	if err != nil {
		return "", err
	}
	mtu := "unknown"
	if r.MTU != nil {
		mtu = fmt.Sprint(*r.MTU)
	}
	counts := r.ProfileSummary
	found := fmt.Sprintf("services: %d, characteristics: %d, MTU: %s",
		counts.ServiceCount, counts.CharacteristicCount, mtu)
	t.table = cmp.Or(t.table, &counts)
	switch {
	case counts != *t.table:
		return found, ble.Errorf(ble.ProtocolError, "the table is not the one that the first connection had").
			WithHint("Run the test again, in case the device has changed its table by itself.")
	case counts.CharacteristicCount == 0:
		return found, errUntested
	}
	return found, nil
}

// judge sums up a step that tried several characteristics. A device may refuse some of its own, so the step passes if
// any worked and the rest were refused. One that timed out, or lost the link, fails it.
func judge(tally results.Tally, failures []*ble.Error, more string) (string, error) {
	if tally.AttemptedCount == 0 {
		return "", errUntested
	}
	found := fmt.Sprintf("worked: %d of %d%s", tally.SuccessCount, tally.AttemptedCount, more)
	for _, reason := range slices.Sorted(maps.Keys(tally.FailureReasons)) {
		found += fmt.Sprintf(", %s: %d", reason, tally.FailureReasons[reason])
	}
	for _, failure := range failures {
		if failure != nil && failure.Reason != ble.ProtocolError && !failure.WantsPairing() {
			return found, failure
		}
	}
	if tally.SuccessCount == 0 {
		return found, failures[0]
	}
	return found, nil
}

// read is not tied to the connection, so that the probe can go on after a value that needs pairing.
func (t *selfTest) read(ctx context.Context) (string, error) {
	req := diagnose.ProbeRequest{Target: t.byID(), MaxReads: diagnose.DefaultMaxReads}
	r, err := diagnose.Probe.Run(ctx, t.hub, t.caller, req)
	if err != nil {
		return "", err
	}
	failures := lists.Map(r.Reads, func(r diagnose.Reading) *ble.Error { return r.Error })
	found, err := judge(r.ReadPage.Tally, failures, "")
	if err == nil && slices.ContainsFunc(failures, (*ble.Error).WantsPairing) {
		err = t.rejoin(ctx)
	}
	return found, err
}

func (t *selfTest) subscribe(ctx context.Context) (string, error) {
	r, err := t.observe(ctx, nil)
	if err != nil {
		return "", err
	}
	failures := lists.Map(r.Subscriptions, func(s listen.Subscription) *ble.Error { return s.Error })
	found, err := judge(r.SubscriptionSummary, failures, fmt.Sprint(", values: ", r.NotificationCount))
	switch {
	case err != nil:
		return found, err
	case r.EndedBy == stream.EndedByLoss:
		return found, ble.Errorf(ble.ProtocolError, "listening was cut short: %s", r.EndReason)
	case !r.Cleanup.OK:
		return found, r.Cleanup.Errors[0]
	case r.DroppedCount > 0:
		return found, ble.Errorf(ble.ProtocolError, "%d notifications were lost on the way", r.DroppedCount)
	case r.NotificationCount == 0:
		return found, errUntested
	}
	return found, nil
}

// observe listens to some characteristics, or to all if none is named. If the link ends at one that needs pairing, it
// listens again without that.
func (t *selfTest) observe(ctx context.Context, characteristics []string) (*listen.ObserveResult, error) {
	if err := t.rejoin(ctx); err != nil {
		return nil, err
	}
	r, err := listen.Observe.Run(ctx, t.hub, t.tiedCaller(), listen.ObserveRequest{
		Target: t.byID(), Characteristics: characteristics, Window: listen.Window{Duration: listenSeconds},
	})
	if err != nil || t.linkErr() == nil {
		return r, err
	}
	var others []string
	for _, s := range r.Subscriptions {
		if !s.Error.WantsPairing() {
			others = append(others, cmp.Or(s.Selector, s.Characteristic))
		}
	}
	if len(others) == 0 || len(others) == len(r.Subscriptions) {
		return r, nil
	}
	return t.observe(ctx, others)
}

func (t *selfTest) reconnect(ctx context.Context) (string, error) {
	if _, err := t.connect(ctx); err != nil {
		return "", err
	}
	return t.discover(ctx)
}

// rejoin ties the test to a link that is up. The loss of an earlier one has been judged by then.
func (t *selfTest) rejoin(ctx context.Context) error {
	if t.linkErr() == nil {
		return nil
	}
	current, err := diagnose.Connect.Run(ctx, t.hub, t.caller, t.byID())
	if err == nil {
		t.connection = current.Connection
	}
	return err
}

// linkErr says why the test's link has ended. It is nil while that is up, and before there is one.
func (t *selfTest) linkErr() error {
	if t.connection == nil {
		return nil
	}
	return t.connection.Err()
}

func (t *selfTest) byID() hub.Target {
	return hub.Target{Device: "id:" + t.id, Timeout: t.target.Timeout}
}

func (t *selfTest) tiedCaller() hub.Caller {
	caller := t.caller
	caller.Connection = t.connection
	return caller
}
