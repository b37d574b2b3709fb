package output

import (
	"math"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/journal"
	"github.com/gattkeeper/gattkeeper/internal/program"
)

// shortestRun is the least that is worth starting.
const shortestRun = 100 * time.Millisecond

// Ceiling is how long a device may run without a rest: with anything that moves or heats, and with a hazard. Zero is
// no limit.
type Ceiling struct {
	Continuous, Hazardous time.Duration
}

// left is how much longer a demand may run.
func (c Ceiling) left(demand program.Demand, used journal.Usage, now time.Time) time.Duration {
	left := time.Duration(math.MaxInt64)
	if demand.Guarded && c.Continuous > 0 {
		left = c.Continuous - used.Running.Spent(now)
	}
	if demand.Hazard && c.Hazardous > 0 {
		left = min(left, c.Hazardous-used.Hazardous.Spent(now))
	}
	return left
}

func atCeiling() error {
	return ble.Errorf(ble.GuardDenied, "the device has reached the owner's limit on continuous running").Retry().
		WithHint("It can run again after %.0f seconds off.", journal.RestPeriod.Seconds())
}

// loadUsage reads what the device has run so far, unless a program of this process is still counting that. The caller
// holds disk.
func (v *Supervisor) loadUsage() error {
	if v.Running() != nil {
		return nil
	}
	used, err := v.set.journal.Usage(v.device)
	// Whoever delivers a stop ends the meters. If that could not be written, they ran until their deadline.
	if now := time.Now(); now.Before(used.Deadline) {
		used.End(now)
	}
	used.End(used.Deadline)
	v.mu.Lock()
	defer v.mu.Unlock()
	v.usage = used
	return err
}

// charge counts a command that moves or heats. The caller holds disk.
func (v *Supervisor) charge(req Request) error {
	if !req.Demand.Guarded {
		return nil
	}
	if err := v.loadUsage(); err != nil {
		return err
	}
	v.mu.Lock()
	now, lasts := time.Now(), program.FromMilliseconds(req.Demand.LastsMS)
	fits := req.Ceiling.left(req.Demand, v.usage, now) >= lasts
	if fits {
		v.usage.Running.Charge(lasts, now)
	}
	if fits && req.Demand.Hazard {
		v.usage.Hazardous.Charge(lasts, now)
	}
	used := v.usage
	v.mu.Unlock()
	if !fits {
		return atCeiling()
	}
	return v.set.journal.SaveUsage(v.device, used)
}
