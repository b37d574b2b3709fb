package journal

import (
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"time"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// RestPeriod is how long outputs must be off for continuous running to start again from zero. Without it, a stop and
// a new start would get round the limit.
const RestPeriod = 30 * time.Second

// Meter measures how long some of a device's outputs have been running without a rest.
type Meter struct {
	Total time.Duration `json:"total"`
	// Since is when they last started, or zero while they are off. OffSince is when they stopped, or will stop.
	Since    time.Time `json:"since"`
	OffSince time.Time `json:"off_since"`
}

// Spent returns the running time that counts towards the limit at now.
func (m *Meter) Spent(now time.Time) time.Duration {
	// No command lasts this long. If OffSince is further ahead, the clock has been set back.
	const furthestAhead = time.Hour
	switch rested := now.Sub(m.OffSince); {
	case !m.Since.IsZero():
		return m.Total + now.Sub(m.Since)
	case rested >= RestPeriod || rested < -furthestAhead:
		return 0
	}
	return m.Total
}

// Set records whether the outputs are running from now on.
func (m *Meter) Set(running bool, now time.Time) {
	if running != m.Since.IsZero() {
		return
	}
	m.Total = m.Spent(now)
	if running {
		m.Since = now
	} else {
		m.Since = time.Time{}
		m.OffSince = now
	}
}

// Charge counts something that the device ends by itself after a time. Time that has already been counted is not
// counted again.
func (m *Meter) Charge(lasts time.Duration, now time.Time) {
	if !m.Since.IsZero() {
		return
	}
	m.Total = m.Spent(now)
	if m.Total == 0 || m.OffSince.Before(now) {
		m.OffSince = now
	}
	added := max(now.Add(lasts).Sub(m.OffSince), 0)
	m.Total += added
	m.OffSince = m.OffSince.Add(added)
}

// Usage is how long a device has been running, whichever processes drove it and through whichever radio or bridge.
type Usage struct {
	Running   Meter `json:"running"`
	Hazardous Meter `json:"hazardous"`
	// Deadline is the latest time at which a meter is taken to have ended, if nobody recorded its end.
	Deadline time.Time `json:"deadline"`
	// Stopped is the token of the last record that was cleared. Unsent says that it was cleared without a stop.
	Stopped string `json:"stopped,omitempty"`
	Unsent  bool   `json:"unsent,omitempty"`
}

func (u *Usage) end(now time.Time) {
	u.Running.Set(false, now)
	u.Hazardous.Set(false, now)
}

// Ceiling is how long a device may run without a rest. Continuous is for any output that moves or heats, and
// Hazardous for one that is a hazard. Zero means no limit.
type Ceiling struct {
	Continuous, Hazardous time.Duration
}

func (c Ceiling) left(demand program.Demand, used *Usage) time.Duration {
	left := time.Duration(math.MaxInt64)
	if demand.Guarded && c.Continuous > 0 {
		left = c.Continuous - used.Running.Spent(time.Now())
	}
	if demand.Hazard && c.Hazardous > 0 {
		left = min(left, c.Hazardous-used.Hazardous.Spent(time.Now()))
	}
	return left
}

// physicalID returns the same string for all ids that lead to one device, such as its local id and its id through a
// gateway. Two ids are known to be one device only if they contain the same Bluetooth address.
func physicalID(device string) string {
	if _, isAddress := ble.Address(ble.OwnID(device)); isAddress {
		return ble.OwnID(device)
	}
	return ble.CanonicalID(device)
}

func (j *Journal) usagePath(device string) string { return j.path(physicalID(device), ".usage") }

// loadUsage returns a zero Usage for a device that has never been driven.
func (j *Journal) loadUsage(device string) (*Usage, error) {
	u := &Usage{}
	path := j.usagePath(device)
	encoded, err := robustio.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return u, nil
	} else if err != nil {
		return u, files.Error(path, err)
	}
	if err := json.Unmarshal(encoded, u); err == nil {
		return u, nil
	}
	// A damaged file may hide any amount of running. So the limit counts as used up when the file was written.
	info, err := os.Stat(path)
	if err != nil {
		return u, files.Error(path, err)
	}
	spent := Meter{Total: 365 * 24 * time.Hour, OffSince: info.ModTime()}
	return &Usage{Running: spent, Hazardous: spent}, nil
}

func (j *Journal) saveUsage(device string, u *Usage) error {
	return j.writeJSON(j.usagePath(device), u)
}

// Driven reports whether a program or a raw write has ever been recorded for the device.
func (j *Journal) Driven(device string) bool {
	_, err := os.Stat(j.usagePath(device))
	return err == nil
}

// noteStopped ends the device's running now, and leaves the Proof.
func (j *Journal) noteStopped(r Record) error {
	u, err := j.loadUsage(r.Device)
	if err != nil {
		return err
	}
	u.end(time.Now())
	u.Stopped, u.Unsent = r.Token, r.Unsent
	return j.saveUsage(r.Device, u)
}

// Proof says what is known to have happened to a record. That its file is missing proves nothing.
type Proof int

// The proofs.
const (
	NoProof Proof = iota
	// Delivered means that its stop was delivered.
	Delivered
	// Cleared means that no stop is owed any more, although none is known to have been sent.
	Cleared
)

// ProofOf returns what happened to a record. It can tell only for the last record of the device to be cleared.
func (j *Journal) ProofOf(r Record) Proof {
	switch u, err := j.loadUsage(r.Device); {
	case err != nil || r.Token == "" || u.Stopped != r.Token:
		return NoProof
	case u.Unsent:
		return Cleared
	}
	return Delivered
}
