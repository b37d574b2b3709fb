package hub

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
	"github.com/gattkeeper/gattkeeper/internal/support/version"
)

const selfTestListenSeconds = 3

// Check is one step of a self-test. Status is passed, failed, or untested if the device offers nothing to try.
type Check struct {
	Name       string     `json:"name"`
	Status     string     `json:"status"`
	DurationMS int64      `json:"duration_ms"`
	Found      string     `json:"found,omitempty"`
	Error      *ble.Error `json:"error,omitempty"`
}

// SelfTestResult is fit to share: it has counts and errors, and no identifier, name or value.
type SelfTestResult struct {
	Outcome
	Version  string  `json:"version"`
	Platform string  `json:"platform"`
	Backend  string  `json:"backend"`
	Checks   []Check `json:"checks"`
}

type selfTest struct {
	hub    *Hub
	caller Caller
	target Target
	id     string
	// counts is the first table's.
	counts Counts
}

// SelfTest tries each thing that a radio does, short of writing and pairing, on one device.
func (h *Hub) SelfTest(ctx context.Context, caller Caller, target Target) (*SelfTestResult, error) {
	return asOwner(ctx, h, caller, "self_test", func(ctx context.Context, _ *call) (*SelfTestResult, error) {
		t := &selfTest{hub: h, caller: caller, target: target, id: parseSelector(target.Device).value}
		result := &SelfTestResult{Version: version.Number, Platform: runtime.GOOS + "/" + runtime.GOARCH, Backend: h.radio.Name()}
		for _, step := range []struct {
			name      string
			essential bool
			// run finds nothing if there was nothing to try.
			run func(context.Context) (found string, err error)
		}{
			{"scan", true, t.scan}, {"connect", true, t.connect}, {"discover", true, t.discover},
			{"read", false, t.read}, {"subscribe", false, t.subscribe}, {"reconnect", false, t.reconnect},
		} {
			began := time.Now()
			found, err := step.run(ctx)
			check := Check{Name: step.name, Status: "passed", DurationMS: time.Since(began).Milliseconds(), Found: found}
			if err != nil {
				check.Status, check.Error = "failed", t.shareable(err)
				result.ExitCode = cmp.Or(result.ExitCode, check.Error.ExitCode)
			} else if found == "" {
				check.Status = "untested"
			}
			if result.Checks = append(result.Checks, check); err != nil && step.essential {
				break
			}
		}
		return result, ctx.Err()
	})
}

// shareable keeps only the details that are about the system.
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
	r, err := t.hub.Doctor(ctx, t.caller, DoctorRequest{DefaultDoctorTimeout})
	if err != nil {
		return "", err
	} else if r.Error != nil {
		return "", r.Error
	}
	return fmt.Sprint("devices: ", r.DevicesObserved), nil
}

func (t *selfTest) connect(ctx context.Context) (string, error) {
	r, err := t.hub.Connect(ctx, t.caller, t.target)
	if err != nil {
		return "", err
	}
	t.caller.Connection, t.id = r.Connection, r.Connection.device.ID
	adv := r.Connection.device
	return fmt.Sprintf("advertised services: %d, service data: %d, manufacturer data: %d, name: %t, signal strength: %t",
		len(adv.ServiceUUIDs), len(adv.ServiceData), len(adv.ManufacturerData), adv.Name != "", adv.RSSI != nil), nil
}

func (t *selfTest) discover(ctx context.Context) (string, error) {
	r, err := t.hub.Inspect(ctx, t.caller, InspectRequest{Target: t.target})
	if err != nil {
		return "", err
	}
	t.counts = r.ProfileSummary
	mtu := "unknown"
	if r.MTU != nil {
		mtu = fmt.Sprint(*r.MTU)
	}
	return fmt.Sprintf("services: %d, characteristics: %d, MTU: %s", t.counts.ServiceCount, t.counts.CharacteristicCount, mtu), nil
}

// judge passes if anything worked, since a device may refuse some of its own characteristics.
func judge(tally Tally, failures []*ble.Error, more string) (string, error) {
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

func (t *selfTest) read(ctx context.Context) (string, error) {
	// A protected read can take the link with it, so this is not tied to one.
	r, err := t.hub.Probe(ctx, t.unpinned(), ProbeRequest{Target: t.byID(), MaxReads: DefaultMaxReads})
	if err != nil {
		return "", err
	}
	return judge(r.ReadPage.Tally, convert(r.Reads, func(r Reading) *ble.Error { return r.Error }), "")
}

func (t *selfTest) subscribe(ctx context.Context) (string, error) {
	r, err := t.hub.Observe(ctx, t.unpinned(), ObserveRequest{Target: t.byID(), Window: Window{Duration: selfTestListenSeconds}})
	if err != nil {
		return "", err
	}
	return judge(r.SubscriptionSummary, convert(r.Subscriptions, func(s Subscription) *ble.Error { return s.Error }), fmt.Sprint(", values: ", r.NotificationCount))
}

func (t *selfTest) reconnect(ctx context.Context) (string, error) {
	current, err := t.hub.Connect(ctx, t.unpinned(), t.byID())
	if err != nil {
		return "", err
	}
	t.caller.Connection = current.Connection
	if _, err := t.connect(ctx); err != nil {
		return "", err
	}
	return t.discover(ctx)
}

func (t *selfTest) byID() Target { return Target{"id:" + t.id, t.target.Timeout} }

func (t *selfTest) unpinned() Caller {
	caller := t.caller
	caller.Connection = nil
	return caller
}
