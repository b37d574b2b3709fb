package control

import (
	"context"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/locate"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// OutputStatus is one output, and how far the owner lets it go.
type OutputStatus struct {
	Name  string        `json:"name"`
	Class profile.Class `json:"class"`
	Steps int           `json:"steps"`
	Modes int           `json:"modes"`
	// MaxPercent is the cap on this output, and ReachableSteps is how many of the steps it allows.
	MaxPercent     float64 `json:"max_percent"`
	ReachableSteps int     `json:"reachable_steps"`
	// Lock names the lock that the owner must open before the output can be driven. It is empty if there is none.
	Lock     string `json:"lock,omitempty"`
	Drivable bool   `json:"drivable"`
	Note     string `json:"note,omitempty"`
}

// NewOutputStatus shows an output under the owner's limits.
func NewOutputStatus(o profile.Output, rights access.Rights) OutputStatus {
	status := OutputStatus{
		Name:       o.Name,
		Class:      o.Class,
		Steps:      o.Steps,
		Modes:      o.Modes,
		MaxPercent: rights.MaxPercent,
		Drivable:   !o.Undrivable,
		Note:       o.Note,
	}
	if o.Class == profile.Benign {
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
	Class       profile.Class    `json:"class"`
	Arguments   []ArgumentStatus `json:"arguments"`
}

// ArgumentStatus is one argument of a command.
type ArgumentStatus struct {
	Name        string   `json:"name"`
	Type        string   `json:"type"`
	Description string   `json:"description,omitempty"`
	Min         *float64 `json:"min,omitempty"`
	Max         *float64 `json:"max,omitempty"`
	Choices     []string `json:"choices,omitempty"`
	Required    bool     `json:"required"`
}

// NewCommandStatus shows a command of a profile.
func NewCommandStatus(command profile.Command) CommandStatus {
	arguments := lists.Map(command.Arguments, func(a profile.Argument) ArgumentStatus {
		return ArgumentStatus{a.Name, a.Type, a.Description, a.Min, a.Max, a.Choices, a.Required}
	})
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

// DeviceStatusResult is a controllable device's state, outputs and limits. Device is nil if no such device has been
// connected.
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
}

// ConnectDeviceRequest names a device, or leaves it to be found.
type ConnectDeviceRequest struct {
	Device  string  `json:"device,omitempty" jsonschema:"An identifier or a whole name from scan_devices. The default is the only controllable device in range, and fails if there are several."`
	Timeout float64 `json:"timeout,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds allowed for each step (finding, connecting), above 0 and up to 600. The default of 10 suits devices that advertise slowly."`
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
	Device string `json:"device,omitempty" jsonschema:"An identifier or a whole name. The default is the one controllable device that is, or last was, connected."`
}

// DeviceStatus reports what the hub knows of a device. It uses no radio.
var DeviceStatus = hub.Define("device_status", deviceStatus)

func deviceStatus(ctx context.Context, c *hub.Call, req DeviceStatusRequest) (*DeviceStatusResult, error) {
	req.Device = c.ResolveNickname(ctx, req.Device)
	sessions := c.ControllableSessions(req.Device, true)
	if len(sessions) == 0 {
		sessions = c.ControllableSessions(req.Device, false)
	}
	switch {
	case len(sessions) > 1:
		ids := lists.Map(sessions, func(s session.Info) string { return s.Device.ID })
		return nil, locate.SeveralControllable("known", ids)
	case len(sessions) == 1:
		return statusOf(ctx, c, sessions[0])
	case strings.TrimSpace(req.Device) != "":
		return nil, ble.Errorf(ble.DeviceUnavailable,
			"%s has not been connected as a controllable device", ble.Quote(req.Device)).
			WithHint("Call connect_device.")
	}
	return &DeviceStatusResult{
		OwnerStopped: c.OwnerStopped(),
		Outputs:      []OutputStatus{},
		Commands:     []CommandStatus{},
	}, nil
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
		result.Outputs = lists.Map(model.Outputs, func(o profile.Output) OutputStatus {
			return NewOutputStatus(o, rights)
		})
		result.Commands = lists.Map(model.Commands, NewCommandStatus)
	}
	return result, nil
}
