package journal

import (
	"encoding/json"
	"os"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/files"
)

// RestPeriod is how long outputs must be off for continuous running to start again from
// zero. Without it, a stop and a new start would get round the ceiling.
const RestPeriod = 30 * time.Second

// Stint is how long some outputs have been running without a rest.
type Stint struct {
	Total time.Duration `json:"total"`
	// Since is when they last started, or zero while they are off. OffSince is when they last stopped.
	Since    time.Time `json:"since"`
	OffSince time.Time `json:"off_since"`
}

// Spent is the running time that counts at now.
func (s *Stint) Spent(now time.Time) time.Duration {
	switch {
	case !s.Since.IsZero():
		return s.Total + now.Sub(s.Since)
	case now.Sub(s.OffSince).Abs() >= RestPeriod:
		return 0
	}
	return s.Total
}

// Set notes whether they run from now on.
func (s *Stint) Set(running bool, now time.Time) {
	if running != s.Since.IsZero() {
		return
	}
	if s.Total = s.Spent(now); running {
		s.Since = now
	} else {
		s.Since, s.OffSince = time.Time{}, now
	}
}

// Usage is a device's running, whichever processes drove it.
type Usage struct {
	Running   Stint `json:"running"`
	Hazardous Stint `json:"hazardous"`
	// Deadline is when a stint that was never ended is taken to end at the latest.
	Deadline time.Time `json:"deadline"`
}

// End notes that everything is off from now on.
func (u *Usage) End(now time.Time) {
	u.Running.Set(false, now)
	u.Hazardous.Set(false, now)
}

const usageSuffix = ".usage"

// Usage is for the holder of the device's Lock, before it starts anything.
func (j Journal) Usage(device string) (u Usage) {
	encoded, _ := os.ReadFile(j.path(device, usageSuffix))
	_ = json.Unmarshal(encoded, &u) // a device with no record has rested
	if now := time.Now(); now.Before(u.Deadline) {
		u.End(now)
	}
	u.End(u.Deadline)
	return u
}

// SaveUsage is for the holder of the device's Lock.
func (j Journal) SaveUsage(device string, u Usage) error {
	encoded, err := json.Marshal(u)
	if err != nil {
		return err
	}
	return files.Anywhere().Write(j.path(device, usageSuffix), encoded)
}
