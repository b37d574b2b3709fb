package hub

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/journal"
	"github.com/gattkeeper/gattkeeper/internal/profile"
)

var errLockTaken = errors.New("the device's lock is taken")

// install hands r to the device's driver, making one if there is none.
func (c *call) install(ctx context.Context, r *run, req profile.Request) (d *driver, err error) {
	for {
		var wait <-chan struct{}
		journal.OutwaitProbes(func() bool {
			d, wait, err = c.tryInstall(r, req)
			return errors.Is(err, errLockTaken)
		})
		if errors.Is(err, errLockTaken) {
			return nil, runningElsewhere()
		} else if wait == nil {
			return d, err
		}
		select {
		case <-wait:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// tryInstall returns a channel to wait on if the last driver is still stopping. It
// compiles again under the mutex, since what must be turned off depends on the runs before.
// It never sleeps, since every stop needs that mutex.
func (c *call) tryInstall(r *run, req profile.Request) (_ *driver, wait <-chan struct{}, err error) {
	h, s := c.hub, c.session
	h.mu.Lock()
	defer h.mu.Unlock()
	d, duration := s.driver, r.plan.Program.Duration
	if err := cmp.Or(c.checkNotVoidLocked(), c.link.Err(), context.Cause(h.life)); err != nil {
		return nil, nil, err
	}
	switch {
	case s.link != c.link:
		return nil, nil, ble.Disconnected("it was closed")
	case d == nil:
		d, err = c.newDriverLocked()
	case d.halted.Err() != nil:
		return nil, d.done, nil
	case d.latest.tick > r.tick:
		err = errReplacedRun
	default:
		req.Previous = d.touched
		r.plan, err = c.control.Compile(req, r.access.profileLimits())
	}
	if err != nil {
		return nil, nil, err
	}

	left := h.allowance(d.usage, r.plan.Class, r.access)
	if left < shortestStep {
		if s.driver == nil {
			d.lock.Release()
		}
		return nil, nil, ble.Errorf(ble.GuardDenied, "the device has reached the owner's limit on continuous running").Retry().
			WithHint("It can run again after %.0f seconds off.", journal.RestPeriod.Seconds())
	} else if left < duration {
		duration, r.ending = left, stoppedByCeiling
	}
	r.plan.Program.Duration = duration
	d.installLocked(r, time.Now().Add(min(d.lead(r)+duration, left)))
	if s.driver == nil {
		s.driver = d
		h.busy.Go(d.drive)
	}
	return d, nil, nil
}

// lead is how long r may take to begin without losing any of its duration.
func (d *driver) lead(r *run) (lead time.Duration) {
	p := r.plan.Program
	if len(p.Prelude) > 0 {
		lead = time.Duration(len(p.Prelude)+1) * max(p.Gap, p.PreludeGap)
	}
	if !d.control.started.Load() {
		lead += time.Duration(len(d.control.Startup())) * p.Gap
	}
	if lead > 0 || r.ending == stoppedByEnd {
		lead += time.Second // for the writes themselves
	}
	return lead
}

func (c *call) newDriverLocked() (*driver, error) {
	j := c.hub.journal
	lock, err := j.TryAcquire(c.device.ID)
	if err != nil {
		return nil, err
	} else if lock == nil {
		return nil, errLockTaken
	}
	earlier, _ := j.Find(c.device.ID)
	d := &driver{
		hub: c.hub, session: c.session, link: c.link, control: c.control, lock: lock, done: make(chan struct{}),
		spell: c.newEntry(), ownerStops: c.ownerStops, leftover: earlier.Stop, guarded: earlier.Guarded, usage: j.Usage(c.device.ID),
	}
	d.halted, d.halt = context.WithCancelCause(context.Background())
	return d, nil
}

func (c *call) newEntry() journal.Entry {
	radio := c.hub.settings.Radio
	if c.link.Remote() {
		radio = viaRelay
	}
	return journal.Entry{Token: randomID(8), Device: c.device.ID, Name: storable(c.device.Name), Radio: radio, Credential: c.caller.Credential, Stop: c.control.coldStop()}
}
