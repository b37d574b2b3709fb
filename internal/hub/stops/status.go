package stops

import (
	"context"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/history"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// RunningDevice is a device that is running, or may be.
type RunningDevice struct {
	// Device is empty if the journal's record cannot be read, and nothing shows which device it belongs to. Problem
	// says why the record cannot be read.
	Device  string `json:"device"`
	Problem string `json:"problem,omitempty"`
	Name    string `json:"name"`
	Outputs string `json:"outputs"`
	Actor   string `json:"actor"`
	Reason  string `json:"reason"`
	// StopUnconfirmed says that the device may still be running, and that no process is in control of it.
	StopUnconfirmed bool `json:"stop_unconfirmed"`
	// Untimed says that the device has had a raw write, which may have started something, and has had no stop since.
	Untimed bool `json:"untimed,omitempty"`
	// NoStopKnown says that Gattkeeper has no frames to send it, so that only the owner can turn it off.
	NoStopKnown      bool    `json:"no_stop_known,omitempty"`
	RemainingSeconds float64 `json:"remaining_seconds"`
	Deadline         string  `json:"deadline"`
	// Pattern is nil unless a program with levels is playing.
	Pattern *Pattern `json:"pattern,omitempty"`
	// DataDir is the data directory that holds the record. It is empty for this process's own.
	DataDir string `json:"data_dir,omitempty"`
}

// Pattern is the levels that a program plays on its strongest output.
type Pattern struct {
	// Levels are out of Steps. Each lasts StepSeconds, which is 0 for a steady level.
	Levels      []int   `json:"levels"`
	Steps       int     `json:"steps"`
	StepSeconds float64 `json:"step_seconds"`
	Loop        bool    `json:"loop"`
	// ElapsedSeconds is how long it has been playing.
	ElapsedSeconds float64 `json:"elapsed_seconds"`
	// Capped says that the output moves or heats, so that the owner's cap applies to it.
	Capped bool `json:"capped"`
}

// PeakPercent is the pattern's highest level.
func (p *Pattern) PeakPercent() float64 {
	return float64(slices.Max(p.Levels)) * 100 / float64(p.Steps)
}

// Status is what is running in every process of this user, and whether the owner's Stop is on.
type Status struct {
	results.Outcome
	OwnerStopped bool            `json:"owner_stopped"`
	Running      []RunningDevice `json:"running"`
	// StopGeneration changes each time that Stop is pressed.
	StopGeneration int64 `json:"stop_generation"`
	// Notes say what could not be found out.
	Notes []string `json:"notes,omitempty"`
	// Links has the history of each device that has lost a link in this process, or failed to make one. Only the
	// operation status fills it in.
	Links []history.DeviceLink `json:"links,omitempty"`
}

// Status lists what is running, or may be, in every process of this user. It needs no radio. It needs the database only
// if that is shared, and says that Stop is on if it cannot be reached.
func (k *Keeper) Status(ctx context.Context) *Status {
	others := k.openOtherDirs()
	defer others.close()
	notes := slices.Concat(others.notes(), k.machines.adoptForReport(ctx))
	latch, err := k.outputs.Latch().State(ctx)
	statuses := k.outputs.Status()
	if err != nil {
		notes = append(notes, "Stop counts as on because it cannot be read: "+ble.AsError(err).Message+".")
	} else {
		elsewhere, unknown := k.machines.runningElsewhere(ctx, statuses)
		statuses = append(statuses, elsewhere...)
		notes = append(notes, unknown...)
	}
	running := runningIn(statuses, "")
	for _, dir := range others.dirs {
		running = append(running, runningIn(dir.outputs.Status(), dir.Path)...)
	}
	return &Status{OwnerStopped: latch.On, StopGeneration: latch.Generation, Running: running, Notes: notes}
}

func runningIn(statuses []output.Status, dataDir string) []RunningDevice {
	return lists.Map(statuses, func(s output.Status) RunningDevice {
		device := RunningDevice{
			Device:           s.Device,
			Name:             s.Name,
			Outputs:          s.Outputs,
			Actor:            s.Actor,
			Reason:           s.Reason,
			StopUnconfirmed:  s.Phase == output.Owed,
			Untimed:          s.Phase == output.Untimed,
			NoStopKnown:      !s.HasFrames(),
			RemainingSeconds: results.SecondsUntil(s.Deadline),
			Deadline:         ble.Timestamp(s.Deadline),
			DataDir:          dataDir,
		}
		isPlaying := s.Phase == output.Running || s.Phase == output.Elsewhere
		if shape := s.Shape; isPlaying && shape != nil && shape.Steps > 0 && len(shape.Levels) > 0 {
			elapsed := time.Since(shape.Began).Round(time.Millisecond)
			device.Pattern = &Pattern{
				shape.Levels, shape.Steps, shape.Hold.Seconds(), shape.Loop, elapsed.Seconds(), shape.Capped,
			}
		}
		if s.Unreadable != nil {
			device.Problem = ble.AsError(s.Unreadable).Message
		}
		return device
	})
}

// Activity is what the safety core knows of one device.
type Activity struct {
	// Running is nil unless some process is playing a program on it.
	Running *Program
	// StopUnconfirmed and Untimed are as in RunningDevice.
	StopUnconfirmed, Untimed bool
	// LastStop is nil if this process has never stopped it.
	LastStop *results.StopReport
}

// Program describes a program that is playing.
type Program struct {
	Outputs, Actor, Reason string
	// Applied is empty if the program is another process's.
	Applied          []drive.Applied
	RemainingSeconds float64
}

// ActivityOf returns what a device is running, and how it last stopped. It needs no radio.
func (k *Keeper) ActivityOf(id string) Activity {
	supervisor := k.outputs.For(id)
	run, status := supervisor.Running(), supervisor.Status()
	activity := Activity{
		StopUnconfirmed: status.Phase == output.Owed,
		Untimed:         status.Phase == output.Untimed,
		LastStop:        lastStop(supervisor),
	}
	if status.Phase == output.Running || status.Phase == output.Elsewhere {
		activity.Running = &Program{
			Outputs:          status.Outputs,
			Actor:            status.Actor,
			Reason:           status.Reason,
			RemainingSeconds: results.SecondsUntil(status.Deadline),
		}
	}
	if status.Phase == output.Running && run != nil {
		activity.Running.Applied = access.ApprovalOf(run).Plan.Applied
	}
	return activity
}

// StandingStop returns a device's last stop, or nil if that is out of date. A confirmed stop is out of date once any
// process has started the device again.
func (k *Keeper) StandingStop(id string) *results.StopReport {
	supervisor := k.outputs.For(id)
	last := lastStop(supervisor)
	if last != nil && last.Confirmed && supervisor.Status().Phase != output.Idle {
		return nil
	}
	return last
}

func lastStop(supervisor *output.Supervisor) *results.StopReport {
	if last := supervisor.LastStop(); last != nil {
		return new(results.NewStopReport(*last))
	}
	return nil
}
