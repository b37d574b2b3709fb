// Package watch has the operation that answers questions about a device's readings: what they are now, what they have
// been, and when one meets a condition. It returns statistics, and never the stream of values.
package watch

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/measure"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/follow"
	"github.com/gattkeeper/gattkeeper/internal/hub/locate"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/signals"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
)

// usualWait is how long a condition is awaited unless the request says. Several MCP clients give up on a call at 60 s.
const usualWait = 50 * time.Second

// Request names a device's reading, and says what to wait for.
type Request struct {
	Device string `json:"device,omitempty" jsonschema:"An identifier or whole name. Default: the cursor's, or the connected one."`
	measure.Condition
	Seconds *float64 `json:"seconds,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds to watch at most. Default: 50 with a condition, else 0 (the values now)."`
	Cursor  string   `json:"cursor,omitempty" jsonschema:"From the last result, to cover the time since. Default: start now."`
	Timeout float64  `json:"timeout,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds per Bluetooth request. Default 10."`

	// Live is for the command line. It may be nil.
	Live *Live `json:"-"`
}

// Live makes a watch report as it goes. Only its condition, its time or a cancellation then ends it.
type Live struct {
	// OnStart is told of the device, once it has been reached. heardAt, which may be called at any time, says when a
	// reading's value was last given or repeated.
	OnStart func(id, name string, heardAt func(reading string) time.Time)
	// OnValue is told of each value, with the statistics so far.
	OnValue func(at time.Time, reading Reading)
	// OnEvent is told, in words, of what would otherwise end the watch, and of a link that is back.
	OnEvent func(what string)
}

// Ending is why a call returned.
type Ending string

// The endings. A call for the present values ends by EndedByDuration.
const (
	EndedByCondition     Ending = "condition"
	EndedByDuration      Ending = "duration"
	EndedBySignal        Ending = "signal"
	EndedByOutputStopped Ending = "output_stopped"
	EndedByDisconnect    Ending = "disconnect"
)

// Result sums up what a device's readings did during a call, and since its cursor.
type Result struct {
	results.Outcome
	Device string `json:"device"`
	Name   string `json:"name,omitempty"`

	EndedBy   Ending    `json:"ended_by"`
	EndReason string    `json:"end_reason,omitempty"`
	Readings  []Reading `json:"readings"`
	// These three are as in check_signals.
	Signals      []signals.Signal `json:"signals,omitempty"`
	OwnerStopped bool             `json:"owner_stopped,omitempty"`
	Eased        []*control.Eased `json:"eased,omitempty"`
	// Stopped lists the stops that were sent, or that could not be, on any device.
	Stopped []results.StopReport `json:"stopped,omitempty"`

	// DroppedCount is how many values were lost from a full buffer, here or on a bridge. WaitingCount is how many came
	// after the ones that met the condition. The next call begins with those.
	DroppedCount int `json:"dropped_count,omitempty"`
	WaitingCount int `json:"waiting_count,omitempty"`
	// Notes say what is missing from the readings, and why.
	Notes  []string `json:"notes,omitempty"`
	Cursor string   `json:"cursor,omitempty"`
	// IsEmpty says that the device has readings that were wanted, and that none of them has had a value.
	IsEmpty bool `json:"-"`
}

// Device watches one device's readings.
var Device = hub.Define("watch", watch)

func watch(ctx context.Context, c *hub.Call, req Request) (*Result, error) {
	req.Reading = strings.TrimSpace(req.Reading)
	w := &watching{call: c, request: req, tally: tally{}}
	if err := w.checkRequest(); err != nil {
		return nil, err
	}
	open := w.begin
	if strings.TrimSpace(req.Cursor) != "" {
		open = w.resume
	}
	err := open(ctx)
	if w.reader == nil {
		return nil, err
	}
	// A call that fails must not cost its caller the cursor that it has.
	var keep time.Duration
	if w.isResumed {
		keep = w.keepFor()
	}
	defer func() { w.reader.Leave(keep) }()
	if err != nil {
		return nil, err
	}
	if err := w.chooseSubject(); err != nil {
		return nil, err
	}
	if err := w.run(ctx); err != nil {
		return nil, err
	}
	// Access may have been withdrawn meanwhile.
	if err := w.device.CheckAccess(context.WithoutCancel(ctx)); err != nil {
		return nil, err
	}
	keep = w.keepFor()
	return w.conclude(keep > 0), nil
}

// checkRequest runs before any device is touched.
func (w *watching) checkRequest() (err error) {
	req := w.request
	if w.timeout, err = w.call.PositiveSeconds("timeout", req.Timeout); err != nil {
		return err
	}
	if req.Seconds != nil {
		w.wait, err = w.call.Seconds("seconds", *req.Seconds)
	} else if req.IsSet() {
		w.wait = usualWait
	}
	return cmp.Or(err, req.Check())
}

// begin finds the device, and follows it from now on.
func (w *watching) begin(ctx context.Context) (err error) {
	c, req := w.call, w.request
	if strings.TrimSpace(req.Device) == "" {
		if req.Device, err = onlyConnected(c, req.Reading); err != nil {
			return err
		}
	}
	if w.known.LastStop, err = c.News().LastStop(ctx); err != nil {
		return err
	}
	if w.device, err = c.Find(ctx, hub.Target{Device: req.Device, Timeout: req.Timeout}); err != nil {
		return err
	}
	c.Announce("Reading %s", w.device.ID())
	// Finding, connecting and listing are each a step, but many descriptors may have to be read too.
	const steps = 3
	ctx, cancel := context.WithDeadline(ctx, c.Started().Add(max(usualWait, w.wait, steps*w.timeout)))
	defer cancel()
	w.reader, err = c.Follow(ctx, w.device, req.Reading)
	return err
}

// onlyConnected returns a selector for the one connected device that may have a reading.
func onlyConnected(c *hub.Call, reading string) (string, error) {
	devices := c.ConnectedAmong(func(adv ble.Advertisement, table *ble.Table) bool {
		has := c.Explainer().ReadingsIn(adv, table)
		return measure.Find(has, reading) != nil || reading == "" && len(has) > 0
	})
	switch len(devices) {
	case 0:
		return "", ble.Errorf(ble.DeviceUnavailable, "no device is named, and none is connected").
			WithHint("Scan or list the devices, and name one.")
	case 1:
		return "id:" + devices[0].ID, nil
	}
	return "", locate.Several("devices are connected", devices)
}

// resume goes on from the cursor of an earlier call.
func (w *watching) resume(ctx context.Context) error {
	c, req := w.call, w.request
	cursor, err := follow.ParseCursor(req.Cursor)
	if err != nil {
		return err
	}
	w.isResumed, w.known = true, cursor.Told
	if w.device, w.reader, err = c.FollowFrom(cursor); err != nil {
		return err
	}
	if err := w.device.CheckAccess(ctx); err != nil {
		return err
	}
	device, wanted := w.reader.Found().Device, target.Parse(c.ResolveNickname(ctx, req.Device))
	if wanted.Value != "" && wanted.Value != target.RecordedDevice && !wanted.Matches(device) {
		return ble.Errorf(ble.ConfigError, "the cursor belongs to %s, not to %s", device.ID, ble.Quote(req.Device)).
			WithHint("Leave out either the device or the cursor.")
	}
	if followed := w.reader.Reading(); followed != "" && req.Reading != "" && measure.Fold(req.Reading) != followed {
		return ble.Errorf(ble.ConfigError, "the cursor follows %s, not %s", followed, ble.Quote(req.Reading)).
			WithHint("Leave out the cursor to watch another reading.")
	}
	return nil
}

// chooseSubject finds the reading that the request is about, if it is about one.
func (w *watching) chooseSubject() (err error) {
	if req := w.request; req.Reading != "" || req.IsSet() {
		w.subject, err = req.Subject(w.device.ID(), w.reader.State().Followed)
	}
	return err
}

// keepFor is how long the device goes on being followed, for a later call. One look at the present values keeps its
// link no longer than any other call would.
func (w *watching) keepFor() time.Duration {
	switch {
	case !w.call.Caller.KeepListening:
		return 0
	case w.wait == 0 && !w.isResumed:
		return min(cmp.Or(w.call.IdleTimeout(), follow.KeptFor), follow.KeptFor)
	}
	return follow.KeptFor
}
