// Package selftest tries each thing that a radio does on one real device, and gives a report that is safe to share.
package selftest

import (
	"cmp"
	"context"
	"errors"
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
	"github.com/gattkeeper/gattkeeper/internal/support/version"
)

var errUntested = errors.New("there was nothing to try")

// Check is one step of a self-test. Status is passed, failed, or untested if nothing showed that it works.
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
	// table is what the first discovery found.
	table *diagnose.Counts
}

func run(ctx context.Context, c *hub.OwnerCall, where hub.Target) (*Result, error) {
	t := &selfTest{hub: c.Hub(), caller: c.Caller, target: where, id: target.Parse(where.Device).Value}
	result := &Result{Version: version.Number, Platform: runtime.GOOS + "/" + runtime.GOARCH, Backend: c.RadioName()}
	for _, step := range []struct {
		name string
		// essential says that the later steps cannot be tried if this one fails.
		essential bool
		// run describes what it found. It returns errUntested if that shows neither success nor failure.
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
		if err == nil || errors.Is(err, errUntested) {
			err = cmp.Or(t.linkErr(), err)
		}
		check := Check{Name: step.name, Status: "passed", DurationMS: time.Since(began).Milliseconds(), Found: found}
		if errors.Is(err, errUntested) {
			check.Status = "untested"
		} else if err != nil {
			check.Status = "failed"
			check.Error = t.shareable(err)
			result.ExitCode = cmp.Or(result.ExitCode, check.Error.ExitCode)
		}
		result.Checks = append(result.Checks, check)
		if check.Error != nil && step.essential {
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
