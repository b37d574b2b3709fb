package control

import (
	"context"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/history"
	"github.com/gattkeeper/gattkeeper/internal/hub/locate"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// OutputStatus is one output, and how far the owner lets it go.
type OutputStatus struct {
	Name  string      `json:"name"`
	Class drive.Class `json:"class"`
	Steps int         `json:"steps"`
	Modes int         `json:"modes"`
	// Reversible says that a request can turn the output the other way.
	Reversible bool `json:"reversible,omitempty"`
	// MaxPercent is the cap on this output, and ReachableSteps is how many of the steps it allows.
	MaxPercent     float64 `json:"max_percent"`
	ReachableSteps int     `json:"reachable_steps"`
	// Lock names the lock that the owner must open before the output can be driven. It is empty if there is none.
	Lock     string `json:"lock,omitempty"`
	Drivable bool   `json:"drivable"`
	Note     string `json:"note,omitempty"`
}

// NewOutputStatus shows an output under the owner's limits.
func NewOutputStatus(o drive.Output, rights access.Rights) OutputStatus {
	status := OutputStatus{
		Name:       o.Name,
		Class:      o.Class,
		Steps:      o.Steps,
		Modes:      o.Modes,
		Reversible: o.Reversible,
		MaxPercent: rights.MaxPercent,
		Drivable:   !o.Undrivable,
		Note:       o.Note,
	}
	if o.Class == drive.Benign {
		status.MaxPercent = 100
	}
	status.ReachableSteps = o.Reachable(status.MaxPercent)
	if !rights.IsUnlocked(o.Lock) {
		status.Lock = o.Lock
	}
	return status
}

// CommandStatus is one command of a profile.
type CommandStatus struct {
	Name        string           `json:"name"`
	Description string           `json:"description"`
	Class       drive.Class      `json:"class"`
	Arguments   []drive.Argument `json:"arguments"`
}

// NewCommandStatus shows a command of a profile.
func NewCommandStatus(command drive.Command) CommandStatus {
	arguments := append([]drive.Argument{}, command.Arguments...) // never nil, so that JSON has a list
	return CommandStatus{command.Name, command.Description, command.Class, arguments}
}

// ActiveControl is a program that is running.
type ActiveControl struct {
	// Outputs describes the outputs in words. Applied has the figures, but is empty if another process runs the
	// program.
	Outputs string          `json:"outputs"`
	Applied []AppliedOutput `json:"applied"`
	Actor   string          `json:"actor"`
	Reason  string          `json:"reason"`
}

// DeviceStatusResult is a device's state and link history, with its outputs and limits if a profile drives it. Device is
// nil if the request named none, and none was the obvious one.
type DeviceStatusResult struct {
	results.Outcome
	Device    *results.Device `json:"device"`
	Connected bool            `json:"connected"`
	Access    access.Level    `json:"access,omitempty"`
	// OwnerStopped says that the owner's Stop is on.
	OwnerStopped             bool            `json:"owner_stopped"`
	Profile                  *string         `json:"profile"`
	ProductID                *int            `json:"product_id"`
	Capability               *string         `json:"capability"`
	Outputs                  []OutputStatus  `json:"outputs"`
	Commands                 []CommandStatus `json:"commands"`
	MaxDurationSeconds       *float64        `json:"max_duration_seconds"`
	Eased                    *Eased          `json:"eased,omitempty"`
	ActiveControl            *ActiveControl  `json:"active_control"`
	AutoStopRemainingSeconds *float64        `json:"auto_stop_remaining_seconds"`
	// StopUnconfirmed says that the device may still be running, with nothing in control of it.
	StopUnconfirmed bool `json:"stop_unconfirmed"`
	// Untimed says that the device has had a raw write, which may have started something, and has had no stop since.
	Untimed              bool                `json:"untimed,omitempty"`
	LastStop             *results.StopReport `json:"last_stop"`
	LastDisconnectReason *string             `json:"last_disconnect_reason"`
	// NotDriven is set for a device that a profile recognises and does not drive. It may move or heat. This says why.
	NotDriven string `json:"not_driven,omitempty"`
	// Link is the device's history. If Device is nil, Links has that of each device that has had trouble.
	Link  *history.Link        `json:"link,omitempty"`
	Links []history.DeviceLink `json:"links,omitempty"`
}

// ConnectDeviceRequest names a device, or leaves it to be found.
type ConnectDeviceRequest struct {
	Device  string  `json:"device,omitempty" jsonschema:"Identifier or name. Default: the only controllable one in range."`
	Timeout float64 `json:"timeout,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds per Bluetooth request. Default 10."`
}

// ConnectDevice connects, and identifies the device's profile. It writes nothing.
var ConnectDevice = hub.Define("connect_device", connectDevice)

func connectDevice(ctx context.Context, c *hub.Call, req ConnectDeviceRequest) (*DeviceStatusResult, error) {
	d, err := c.FindControllable(ctx, hub.Target(req))
	if err != nil {
		return nil, err
	}
	identified, err := d.Identify(ctx)
	if err != nil {
		return nil, err
	}
	return statusOf(ctx, c, identified)
}

// DeviceStatusRequest asks about a device without connecting to it.
type DeviceStatusRequest struct {
	Device string `json:"device,omitempty" jsonschema:"Identifier or name. Default: the one in use."`
}

// DeviceStatus reports what the hub knows of a device. It uses no radio.
var DeviceStatus = hub.Define("device_status", deviceStatus)

func deviceStatus(ctx context.Context, c *hub.Call, req DeviceStatusRequest) (*DeviceStatusResult, error) {
	selector := c.ResolveNickname(ctx, req.Device)
	isNamed := strings.TrimSpace(selector) != ""
	known := c.ControllableSessions(selector, true)
	if len(known) == 0 {
		known = c.ControllableSessions(selector, false)
	}
	areControllable := len(known) > 0
	if !areControllable {
		known = otherDevices(c, target.Parse(selector))
	}
	switch {
	case len(known) == 1:
		return statusOf(ctx, c, known[0])
	case len(known) > 1 && (isNamed || areControllable):
		devices := lists.Map(known, func(s session.Info) ble.Advertisement { return s.Device })
		return nil, locate.Several("devices are known", devices)
	case isNamed:
		return nil, ble.Errorf(ble.DeviceUnavailable, "there is no link history of %s", ble.Quote(req.Device)).
			WithHint("Scan for it, or use it. Its history begins then.")
	}
	result := &DeviceStatusResult{
		OwnerStopped: c.OwnerStopped(),
		Outputs:      []OutputStatus{},
		Commands:     []CommandStatus{},
	}
	result.Links = results.Fit(c.BudgetBeside(result), c.History().Troubled())
	return result, nil
}

// otherDevices lists the devices that match a selector, or all that have been used if it is empty. One that has only
// been heard, and so has no session, must be named.
func otherDevices(c *hub.Call, wanted target.Selector) []session.Info {
	used := slices.DeleteFunc(c.Sessions(), func(s session.Info) bool {
		return target.IsRecorded(s.Device.ID) || wanted.Value != "" && !wanted.Matches(s.Device)
	})
	if len(used) > 0 {
		return used
	}
	return lists.Map(c.History().Devices(wanted.Matches), func(adv ble.Advertisement) session.Info {
		return session.Info{Device: adv}
	})
}

func statusOf(ctx context.Context, c *hub.Call, s session.Info) (*DeviceStatusResult, error) {
	activity := c.ActivityOf(s.Device.ID)
	rights, err := c.RightsTo(ctx, s.Device.ID)
	if err != nil {
		return nil, err
	}
	result := &DeviceStatusResult{
		Device:               new(results.NewDevice(s.Device)),
		Connected:            s.Device.Connected,
		Access:               rights.Level,
		OwnerStopped:         c.OwnerStopped(),
		Outputs:              []OutputStatus{},
		Commands:             []CommandStatus{},
		MaxDurationSeconds:   new(rights.MaxDuration.Seconds()),
		Eased:                NewEased(s.Device.ID, rights),
		StopUnconfirmed:      activity.StopUnconfirmed,
		Untimed:              activity.Untimed,
		LastStop:             activity.LastStop,
		LastDisconnectReason: results.OrNull(s.LastDisconnect),
		NotDriven:            s.NotDriven,
		Link:                 c.History().Of(s.Device.ID),
	}
	if running := activity.Running; running != nil {
		applied := lists.Map(running.Applied, newAppliedOutput)
		result.ActiveControl = &ActiveControl{running.Outputs, applied, running.Actor, running.Reason}
		result.AutoStopRemainingSeconds = &running.RemainingSeconds
	}
	if model := s.Identified; model != nil {
		result.Profile = &model.Profile.ID
		result.ProductID = model.ProductID
		result.Capability = results.OrNull(model.Capability)
		result.Outputs = lists.Map(model.Outputs, func(o drive.Output) OutputStatus {
			return NewOutputStatus(o, rights)
		})
		result.Commands = lists.Map(model.Commands, NewCommandStatus)
	}
	return result, nil
}
