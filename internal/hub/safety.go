package hub

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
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

// within narrows a to what a gateway's own flags allow.
func (a access) within(bridge relay.Limits) access {
	a.bridge = bridge
	a.maxPercent = min(a.maxPercent, *cmp.Or(bridge.MaxPercent, &a.maxPercent))
	a.maxDuration = min(a.maxDuration, cmp.Or(program.FromMilliseconds(bridge.MaxDurationMS), a.maxDuration))
	return a
}

// checkLatch refuses a call while Stop is on, or if it has been pressed and armed again since the call began.
func (c *call) checkLatch(ctx context.Context) error { return c.hub.outputs.CheckLatch(ctx, c.ticket) }

// authorizeClass refuses an agent that may not drive something of this class. The
// default level never opens what moves or heats: that takes a grant that names the device.
func (c *call) authorizeClass(ctx context.Context, class profile.Class) error {
	if c.recording != nil {
		return ble.ReadOnly()
	}
	if err := cmp.Or(c.checkLatch(ctx), c.authorize(ctx, Control)); err != nil {
		return err
	}
	if class != profile.Benign && c.link != nil && !c.link.StopsByItself() {
		return ble.Errorf(ble.GuardDenied, "this device's bridge cannot run programs, so nothing would stop it if the network failed").
			WithHint("The owner can connect it in the console, or through a Gattkeeper gateway.")
	}
	if class != profile.Benign && c.link != nil {
		if err := c.checkStopFindsUs(); err != nil {
			return err
		}
	}
	current, err := c.hub.accessTo(ctx, c.device.ID)
	if err != nil || c.caller.Owner || current.granted || class == profile.Benign {
		return err
	}
	refusal := ble.Errorf(ble.GuardDenied, "this moves or heats, so it needs a grant that names %s; the default level is not enough", c.device.ID).
		With("required_access", Control)
	return c.askOwner(ctx, refusal, string(Control))
}

// authorizeAgain is for when a frame's turn comes, since the owner may have changed the grant while it waited.
func (c *call) authorizeAgain(ctx context.Context, plan profile.Plan, before access) error {
	if err := c.authorizeClass(ctx, plan.Class); err != nil || plan.Off {
		return err
	}
	now, err := c.hub.accessTo(ctx, c.device.ID)
	if why := (&planned{plan: plan, access: before, byOwner: c.caller.Owner}).withdrawn(now); err == nil && why != 0 {
		return ble.Errorf(ble.GuardDenied, "it was not sent, since %s meanwhile", why).WithHint("Check the device's status before you try again.")
	}
	return err
}

// explainRefusal adds, to a profile's refusal, what the owner could do about it.
func (c *call) explainRefusal(ctx context.Context, err error) error {
	refusal := ble.AsError(err)
	if lock, locked := refusal.Details["lock"].(string); locked && refusal.Reason == ble.GuardDenied {
		current, _ := c.hub.accessTo(ctx, c.device.ID) // only for the hint
		return c.askOwner(ctx, refusal, current.unlocking(lock))
	}
	if _, capped := refusal.Details["max_percent"]; capped && refusal.Reason == ble.GuardDenied {
		if most := c.hub.bridges.LimitsOf(c.device.ID).MaxPercent; most != nil && refusal.Details["max_percent"] == *most {
			return refusal.WithHint("Stay within the cap; it is the gateway's own, and only its --max-output-percent raises it.")
		} else if c.hub.settings.Serving {
			return refusal.WithHint("Stay within the cap; only the owner can raise it, in the console.")
		} else if c.caller.Owner {
			return refusal.WithHint("Ask for less, or raise the cap with `gattkeeper grant %s --max-percent N`.", shellSelector(c.device.ID))
		}
		return refusal.WithHint("Stay within the cap; only the owner can raise it, with `gattkeeper grant %s --max-percent N`.", shellSelector(c.device.ID))
	}
	return err
}

// withdrawn says why a program that began under p.access may not go on under now, or is 0.
func (p *planned) withdrawn(now access) output.Reason {
	before := p.access
	switch {
	case !p.byOwner && (!now.level.includes(Control) || p.plan.Class != profile.Benign && !now.granted),
		now.level == None && before.level != None:
		return output.AccessWithdrawn
	case slices.Contains(before.unlocks, profile.LowerClassLock) && !slices.Contains(now.unlocks, profile.LowerClassLock):
		return output.LockClosed
	case p.plan.Class == profile.Benign:
		return 0
	case now.maxPercent < before.maxPercent:
		return output.CapLowered
	case now.maxDuration < before.maxDuration && p.plan.Program.Duration > now.maxDuration:
		return output.LongestRunLowered
	case p.plan.Class == profile.Hazard && slices.ContainsFunc(before.unlocks, func(lock string) bool { return !slices.Contains(now.unlocks, lock) }):
		return output.LockClosed
	}
	return 0
}

// ceiling is how long the device may run without a rest.
func (h *Hub) ceiling(current access) output.Ceiling {
	continuous := cmp.Or(h.settings.MaxContinuous, DefaultMaxContinuous)
	continuous = min(continuous, cmp.Or(program.FromMilliseconds(current.bridge.MaxContinuousMS), continuous))
	return output.Ceiling{Continuous: continuous, Hazardous: current.maxDuration}
}
