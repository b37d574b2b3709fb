package hub

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/journal"
	"github.com/gattkeeper/gattkeeper/internal/profile"
)

// The owner's limits, where they have set none.
const (
	DefaultMaxPercent    = 20.0
	DefaultMaxDuration   = 900 * time.Second
	DefaultMaxContinuous = time.Hour
)

// LongestRunSeconds is the most that an owner can allow one request.
const LongestRunSeconds = 3600

// OutputLimits apply to every device, except where its grant says otherwise. A zero
// duration, or a nil cap, is the default.
type OutputLimits struct {
	MaxPercent                 *float64
	MaxDuration, MaxContinuous time.Duration
}

// CheckLimits refuses a cap, or a longest run in seconds, that is out of range. Either may be nil.
func CheckLimits(maxPercent, maxDurationSeconds *float64) error {
	const shortestRun, longestRun = 10, LongestRunSeconds
	isWithin := func(value *float64, least, most float64) bool {
		return value == nil || *value >= least && *value <= most
	}
	if !isWithin(maxPercent, 0, 100) {
		return ble.Errorf(ble.ConfigError, "the cap is %v, and must be from 0 to 100 percent", *maxPercent)
	}
	if !isWithin(maxDurationSeconds, shortestRun, longestRun) {
		return ble.Errorf(ble.ConfigError, "the longest run is %v, and must be from %d to %d seconds", *maxDurationSeconds, shortestRun, longestRun)
	}
	return nil
}

func (a access) profileLimits() profile.Limits {
	return profile.Limits{MaxPercent: a.maxPercent, Unlocks: a.unlocks}
}

// latchedError is the refusal of everything that could move a device.
func latchedError() *ble.Error {
	return ble.Errorf(ble.GuardDenied, "the owner has pressed Stop: no output, command or write is allowed").With("lock", "stop").
		WithHint("Leave the devices alone; only the owner can lift it, in the console or with `gattkeeper arm`.")
}

// checkLatch also refuses a call that a Stop has overtaken, even if the owner has armed again since.
func (c *call) checkLatch() error {
	if on, err := c.hub.latched(); err != nil {
		return err
	} else if on {
		return latchedError()
	}
	if c.hub.journal.Count(journal.Stops) != c.ownerStops {
		return voidError()
	}
	return nil
}

// authorizeClass refuses an agent that may not drive something of this class. The
// default level never opens what moves or heats: that takes a grant that names the device.
func (c *call) authorizeClass(ctx context.Context, class profile.Class) error {
	if c.recording != nil {
		return ble.ReadOnly()
	}
	if err := cmp.Or(c.checkLatch(), c.authorize(ctx, Control)); err != nil {
		return err
	}
	if class != profile.Benign && c.link != nil && !c.link.StopsByItself() {
		return ble.Errorf(ble.GuardDenied, "this device's bridge cannot run programs, so nothing would stop it if the network failed").
			WithHint("The owner can connect it in the console, or through a Gattkeeper gateway.")
	}
	current, err := c.hub.accessTo(ctx, c.device.ID)
	if err != nil || c.caller.Owner || current.granted || class == profile.Benign {
		return err
	}
	refusal := ble.Errorf(ble.GuardDenied, "this moves or heats, so it needs a grant that names %s; the default level is not enough", c.device.ID).
		With("required_access", Control)
	return c.askOwner(ctx, refusal, string(Control))
}

// explainRefusal adds, to a profile's refusal, what the owner could do about it.
func (c *call) explainRefusal(ctx context.Context, err error) error {
	refusal := ble.AsError(err)
	if lock, locked := refusal.Details["lock"].(string); locked && refusal.Reason == ble.GuardDenied {
		current, _ := c.hub.accessTo(ctx, c.device.ID) // only for the hint
		return c.askOwner(ctx, refusal, current.unlocking(lock))
	}
	if _, capped := refusal.Details["max_percent"]; capped && refusal.Reason == ble.GuardDenied {
		if c.hub.settings.Serving {
			return refusal.WithHint("Stay within the cap; only the owner can raise it, in the console.")
		} else if c.caller.Owner {
			return refusal.WithHint("Ask for less, or raise the cap with `gattkeeper grant %s --max-percent N`.", shellSelector(c.device.ID))
		}
		return refusal.WithHint("Stay within the cap; only the owner can raise it, with `gattkeeper grant %s --max-percent N`.", shellSelector(c.device.ID))
	}
	return err
}

// withdrawn says why a run that began under before may not go on under now, or nothing.
func (r *run) withdrawn(now access) string {
	before := r.access
	switch {
	case !r.byOwner && (!now.level.includes(Control) || r.plan.Class != profile.Benign && !now.granted),
		now.level == None && before.level != None:
		return "the owner withdrew access"
	case r.plan.Class == profile.Benign:
		return ""
	case now.maxPercent < before.maxPercent:
		return "the owner lowered the cap"
	case now.maxDuration < before.maxDuration && r.plan.Program.Duration > now.maxDuration:
		return "the owner lowered the longest run"
	case r.plan.Class == profile.Hazard && slices.ContainsFunc(before.unlocks, func(lock string) bool { return !slices.Contains(now.unlocks, lock) }):
		return "the owner closed a lock"
	}
	return ""
}

// allowance is how much longer outputs of this class may run before a rest.
func (h *Hub) allowance(used journal.Usage, class profile.Class, current access) time.Duration {
	now := time.Now()
	if class == profile.Benign {
		return math.MaxInt64
	}
	left := cmp.Or(h.settings.MaxContinuous, DefaultMaxContinuous) - used.Running.Spent(now)
	if class == profile.Hazard {
		left = min(left, current.maxDuration-used.Hazardous.Spent(now))
	}
	return left
}
