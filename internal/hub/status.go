package hub

import (
	"context"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/safety/output"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
)

// DeviceStatusRequest asks about a device without connecting to it.
type DeviceStatusRequest struct {
	Device string `json:"device,omitempty" jsonschema:"An identifier or a whole name. The default is the one controllable device that is, or last was, connected."`
}

// OutputStatus is one output, and how far the owner lets it go.
type OutputStatus struct {
	Name  string        `json:"name"`
	Class profile.Class `json:"class"`
	Steps int           `json:"steps"`
	Modes int           `json:"modes"`
	// ReachableSteps is how many of the steps MaxPercent allows.
	MaxPercent     float64 `json:"max_percent"`
	ReachableSteps int     `json:"reachable_steps"`
	// Lock is what the owner must still unlock.
	Lock     string `json:"lock,omitempty"`
	Drivable bool   `json:"drivable"`
	Note     string `json:"note,omitempty"`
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

// ActiveControl is a program that is running.
type ActiveControl struct {
	// Outputs is in words, since the program may be another process's.
	Outputs string          `json:"outputs"`
	Applied []AppliedOutput `json:"applied"`
	Actor   string          `json:"actor"`
	Reason  string          `json:"reason"`
}

// DeviceStatusResult has no device if there has been none.
type DeviceStatusResult struct {
	Outcome
	Device    *Device `json:"device"`
	Connected bool    `json:"connected"`
	Access    Level   `json:"access,omitempty"`
	// OwnerStopped says that the latch is on.
	OwnerStopped             bool            `json:"owner_stopped"`
	Profile                  *string         `json:"profile"`
	ProductID                *int            `json:"product_id"`
	Capability               *string         `json:"capability"`
	Outputs                  []OutputStatus  `json:"outputs"`
	Commands                 []CommandStatus `json:"commands"`
	MaxDurationSeconds       *float64        `json:"max_duration_seconds"`
	ActiveControl            *ActiveControl  `json:"active_control"`
	AutoStopRemainingSeconds *float64        `json:"auto_stop_remaining_seconds"`
	// StopUnconfirmed says that the device may still be running, with nothing in control of it.
	StopUnconfirmed bool `json:"stop_unconfirmed"`
	// Untimed says that it has taken a raw write, which may have started something, and has had no stop since.
	Untimed              bool        `json:"untimed,omitempty"`
	LastStop             *StopReport `json:"last_stop"`
	LastDisconnectReason *string     `json:"last_disconnect_reason"`
}

// DeviceStatus reports what the hub knows. It uses no radio.
func (h *Hub) DeviceStatus(ctx context.Context, caller Caller, req DeviceStatusRequest) (*DeviceStatusResult, error) {
	return perform(ctx, h, caller, "device_status", func(ctx context.Context, c *call) (*DeviceStatusResult, error) {
		sessions := h.sessionsMatching(req.Device, true)
		if len(sessions) == 0 {
			sessions = h.sessionsMatching(req.Device, false)
		}
		switch {
		case len(sessions) > 1:
			return nil, severalControllable("known", convert(sessions, func(s *session) string { return h.deviceOf(s).ID }))
		case len(sessions) == 1:
			return c.status(ctx, sessions[0])
		case strings.TrimSpace(req.Device) != "":
			return nil, ble.Errorf(ble.DeviceUnavailable, "%s has not been connected as a controllable device", ble.Quote(req.Device)).WithHint("Call connect_device.")
		}
		return &DeviceStatusResult{OwnerStopped: h.ownerStopped(), Outputs: []OutputStatus{}, Commands: []CommandStatus{}}, nil
	})
}

// sessionsMatching is controllable for one selector, or for all if it is empty.
func (h *Hub) sessionsMatching(device string, connectedOnly bool) []*session {
	wanted := parseSelector(device)
	return slices.DeleteFunc(h.controllable(connectedOnly), func(s *session) bool {
		adv := h.deviceOf(s)
		return wanted.value != "" && !wanted.matchesID(adv.ID) && !wanted.matchesNameOf(adv)
	})
}

func (c *call) status(ctx context.Context, s *session) (*DeviceStatusResult, error) {
	h := c.hub
	h.mu.Lock()
	result := &DeviceStatusResult{
		Device: new(s.summaryLocked()), Connected: s.connectedLocked(), LastDisconnectReason: orNull(s.lastDisconnect),
		Outputs: []OutputStatus{}, Commands: []CommandStatus{},
	}
	control := s.control
	h.mu.Unlock()

	id := result.Device.Identifier
	supervisor := h.outputs.For(id)
	run, known := supervisor.Running(), supervisor.Status()
	result.LastStop, result.StopUnconfirmed, result.Untimed = h.lastStop(id), known.Phase == output.Owed, known.Phase == output.Untimed
	if known.Phase == output.Running || known.Phase == output.Elsewhere {
		result.ActiveControl = &ActiveControl{known.Outputs, []AppliedOutput{}, known.Actor, known.Reason}
		result.AutoStopRemainingSeconds = new(secondsUntil(known.Deadline))
	}
	if known.Phase == output.Running && run != nil {
		result.ActiveControl.Applied = convert(plannedOf(run).plan.Applied, newAppliedOutput)
	}
	current, err := h.accessTo(ctx, id)
	result.Access, result.OwnerStopped, result.MaxDurationSeconds = current.level, h.ownerStopped(), new(current.maxDuration.Seconds())
	if control != nil {
		result.Profile, result.ProductID, result.Capability = &control.Profile.ID, control.ProductID, orNull(control.Capability)
		result.Outputs = convert(control.Outputs, current.statusOf)
		result.Commands = convert(control.Commands, func(command profile.Command) CommandStatus {
			return CommandStatus{command.Name, command.Description, command.Class, convert(command.Arguments, func(a profile.Argument) ArgumentStatus {
				return ArgumentStatus{a.Name, a.Type, a.Description, a.Min, a.Max, a.Choices, a.Required}
			})}
		})
	}
	return result, err
}

func (a access) statusOf(o profile.Output) OutputStatus {
	status := OutputStatus{Name: o.Name, Class: o.Class, Steps: o.Steps, Modes: o.Modes, MaxPercent: a.maxPercent, Drivable: !o.Undrivable, Note: o.Note}
	if o.Class == profile.Benign {
		status.MaxPercent = 100
	}
	if status.ReachableSteps = o.Reachable(status.MaxPercent); !slices.Contains(a.unlocks, o.Lock) {
		status.Lock = o.Lock
	}
	return status
}
