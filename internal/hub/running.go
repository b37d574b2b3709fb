package hub

import (
	"context"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// RunningDevice is a device that is running, or may be.
type RunningDevice struct {
	// Device is empty for a record that cannot be read, if nothing says whose it is. Problem is why it cannot.
	Device  string `json:"device"`
	Problem string `json:"problem,omitempty"`
	Name    string `json:"name"`
	Outputs string `json:"outputs"`
	Actor   string `json:"actor"`
	Reason  string `json:"reason"`
	// StopUnconfirmed says that no process is in control of it.
	StopUnconfirmed bool `json:"stop_unconfirmed"`
	// Untimed says that it has taken a raw write, which may have started something, and has had no stop since.
	Untimed bool `json:"untimed,omitempty"`
	// NoStopKnown says that Gattkeeper has no frames to send it, so that only the owner can turn it off.
	NoStopKnown      bool    `json:"no_stop_known,omitempty"`
	RemainingSeconds float64 `json:"remaining_seconds"`
	Deadline         string  `json:"deadline"`
	// DataDir is there if it is another than this process's.
	DataDir string `json:"data_dir,omitempty"`
}

// StatusResult covers every process of this user.
type StatusResult struct {
	Outcome
	OwnerStopped bool            `json:"owner_stopped"`
	Running      []RunningDevice `json:"running"`
	// StopGeneration changes each time that Stop is pressed.
	StopGeneration int64 `json:"stop_generation"`
	// Notes say what could not be found out.
	Notes []string `json:"notes,omitempty"`
}

// Status needs no radio. It needs a database only if that is shared, and without it says that Stop is on.
func (h *Hub) Status(ctx context.Context, caller Caller, _ OwnerRequest) (*StatusResult, error) {
	return asOwner(ctx, h, caller, "status", func(ctx context.Context, _ *call) (*StatusResult, error) {
		return h.overallStatus(ctx), nil
	})
}

func (h *Hub) overallStatus(ctx context.Context) *StatusResult {
	others := h.openOtherDirs()
	defer others.close()
	notes := slices.Concat(others.notes(), h.adoptWithoutBridges(ctx))
	latch, err := h.outputs.Latch().State(ctx)
	result := &StatusResult{OwnerStopped: latch.On, StopGeneration: latch.Generation, Running: runningIn(h.outputs.Status(), ""), Notes: notes}
	if !h.settings.Serving && err == nil {
		elsewhere, unknown := h.onOtherMachines(ctx, result.Running)
		result.Running = append(result.Running, runningIn(elsewhere, "")...)
		result.Notes = append(result.Notes, unknown...)
	}
	if err != nil {
		result.Notes = append(result.Notes, "Stop counts as on because it cannot be read: "+ble.AsError(err).Message+".")
	}
	for i, set := range others.sets {
		result.Running = append(result.Running, runningIn(set.Status(), others.dirs[i].Path)...)
	}
	return result
}

func runningIn(statuses []output.Status, dataDir string) []RunningDevice {
	return convert(statuses, func(s output.Status) RunningDevice {
		d := RunningDevice{
			Device: s.Device, Name: s.Name, Outputs: s.Outputs, Actor: s.Actor, Reason: s.Reason, DataDir: dataDir,
			StopUnconfirmed: s.Phase == output.Owed, Untimed: s.Phase == output.Untimed, NoStopKnown: !s.HasFrames(),
			RemainingSeconds: secondsUntil(s.Deadline), Deadline: ble.Timestamp(s.Deadline),
		}
		if s.Unreadable != nil {
			d.Problem = ble.AsError(s.Unreadable).Message
		}
		return d
	})
}
