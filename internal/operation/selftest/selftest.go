// Package selftest tries each thing that a radio does on one real device, and gives a report that is safe to share.
package selftest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/version"
)

const listenSeconds = 3

// Check is one step of a self-test. Status is passed, failed, or untested if the device offers nothing to try.
type Check struct {
	Name       string     `json:"name"`
	Status     string     `json:"status"`
	DurationMS int64      `json:"duration_ms"`
	Found      string     `json:"found,omitempty"`
	Error      *ble.Error `json:"error,omitempty"`
}

// Result is the report of a self-test. It is safe to share: it has counts and errors, but no identifier, name or value.
type Result struct {
	results.Outcome
	Version  string  `json:"version"`
	Platform string  `json:"platform"`
	Backend  string  `json:"backend"`
	Checks   []Check `json:"checks"`
}

// Device runs the self-test on one device. It tries everything except writing and pairing.
var Device = hub.DefineForOwner("self_test", run)

type selfTest struct {
	hub    *hub.Hub
	caller hub.Caller
	target hub.Target
	// id is the device's identifier, once it has been found. Until then it is whatever the request named.
	id string
	// connection is nil until the test has connected.
	connection *guarded.Connection
}

func run(ctx context.Context, c *hub.OwnerCall, where hub.Target) (*Result, error) {
	t := &selfTest{hub: c.Hub(), caller: c.Caller, target: where, id: target.Parse(where.Device).Value}
	result := &Result{Version: version.Number, Platform: runtime.GOOS + "/" + runtime.GOARCH, Backend: c.RadioName()}
	for _, step := range []struct {
		name string
		// essential says that the later steps cannot be tried if this one fails.
		essential bool
		// run describes what it found, and returns "" if there was nothing to try.
		run func(context.Context) (found string, err error)
	}{
		{"scan", true, t.scan},
		{"connect", true, t.connect},
		{"discover", true, t.discover},
		{"read", false, t.read},
		{"subscribe", false, t.subscribe},
		{"reconnect", false, t.reconnect},
	} {
		began := time.Now()
		found, err := step.run(ctx)
		check := Check{Name: step.name, Status: "passed", DurationMS: time.Since(began).Milliseconds(), Found: found}
		if err != nil {
			check.Status = "failed"
			check.Error = t.shareable(err)
			result.ExitCode = cmp.Or(result.ExitCode, check.Error.ExitCode)
		} else if found == "" {
			check.Status = "untested"
		}
		result.Checks = append(result.Checks, check)
		if err != nil && step.essential {
			break
		}
	}
	return result, ctx.Err()
}

// shareable removes whatever identifies the device from an error. It keeps only the details that are about the system.
func (t *selfTest) shareable(err error) *ble.Error {
	failure := ble.AsError(err)
	if failure.Details["selector"] != nil {
		failure.Message = "no single device in range matches --device"
	}
	maps.DeleteFunc(failure.Details, func(key string, _ any) bool {
		return !slices.Contains([]string{"problem", "operation", "att_error", "backend_error"}, key)
	})
	return evidence.Redacted(evidence.NewRedactor(t.id), failure)
}

func (t *selfTest) scan(ctx context.Context) (string, error) {
	req := diagnose.DoctorRequest{ScanTimeout: diagnose.DefaultDoctorTimeout}
	r, err := diagnose.Doctor.Run(ctx, t.hub, t.caller, req)
	if err != nil {
		return "", err
	}
	if r.Error != nil {
		return "", r.Error
	}
	return fmt.Sprint("devices: ", r.DevicesObserved), nil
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
	return fmt.Sprintf("services: %d, characteristics: %d, MTU: %s",
		counts.ServiceCount, counts.CharacteristicCount, mtu), nil
}

// judge sums up a step that tried several characteristics. The step passes if any worked, since a device may refuse
// some of its own characteristics.
func judge(tally results.Tally, failures []*ble.Error, more string) (string, error) {
	if tally.AttemptedCount == 0 {
		return "", nil
	}
	found := fmt.Sprintf("worked: %d of %d%s", tally.SuccessCount, tally.AttemptedCount, more)
	for _, reason := range slices.Sorted(maps.Keys(tally.FailureReasons)) {
		found += fmt.Sprintf(", %s: %d", reason, tally.FailureReasons[reason])
	}
	if tally.SuccessCount == 0 {
		return found, failures[0]
	}
	return found, nil
}

// read is not tied to the connection, since reading a protected value can drop the link.
func (t *selfTest) read(ctx context.Context) (string, error) {
	req := diagnose.ProbeRequest{Target: t.byID(), MaxReads: diagnose.DefaultMaxReads}
	r, err := diagnose.Probe.Run(ctx, t.hub, t.caller, req)
	if err != nil {
		return "", err
	}
	return judge(r.ReadPage.Tally, lists.Map(r.Reads, func(r diagnose.Reading) *ble.Error { return r.Error }), "")
}

func (t *selfTest) subscribe(ctx context.Context) (string, error) {
	req := listen.ObserveRequest{Target: t.byID(), Window: listen.Window{Duration: listenSeconds}}
	r, err := listen.Observe.Run(ctx, t.hub, t.caller, req)
	if err != nil {
		return "", err
	}
	failures := lists.Map(r.Subscriptions, func(s listen.Subscription) *ble.Error { return s.Error })
	return judge(r.SubscriptionSummary, failures, fmt.Sprint(", values: ", r.NotificationCount))
}

func (t *selfTest) reconnect(ctx context.Context) (string, error) {
	current, err := diagnose.Connect.Run(ctx, t.hub, t.caller, t.byID())
	if err != nil {
		return "", err
	}
	t.connection = current.Connection
	if _, err := t.connect(ctx); err != nil {
		return "", err
	}
	return t.discover(ctx)
}

func (t *selfTest) byID() hub.Target {
	return hub.Target{Device: "id:" + t.id, Timeout: t.target.Timeout}
}

func (t *selfTest) tiedCaller() hub.Caller {
	caller := t.caller
	caller.Connection = t.connection
	return caller
}
