package hub

import (
	"cmp"
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/journal"
)

// permit runs before each frame of r, so that none follows a stop or a changed grant, from whichever process.
func (d *driver) permit(ctx context.Context, r *run) error {
	if count := d.hub.journal.Count(journal.Grants); r.grantsSeen.Swap(count) != count {
		d.checkAccess(ctx, r)
	}
	return cmp.Or(d.checkStops(), ctx.Err())
}

func (d *driver) checkStops() error {
	j := d.hub.journal
	switch guardian := d.hub.settings.Guardian; {
	case j.Latched() || j.Count(journal.Stops) != d.ownerStops:
		d.stopBecause(stoppedByOwner)
	// An entry that is gone was settled by a process that found this one frozen.
	case j.StopRequested(d.spell), d.recorded.Load() && !j.Has(d.spell.Device):
		d.stopBecause(stoppedByRequest + " by another process")
	case d.hub.cutOff.Load():
		d.stopBecause("the server's instances have lost contact, so a stop might not arrive")
	case guardian != nil && d.spell.Radio != viaRelay && guardian.Err() != nil:
		d.stopBecause(guardian.Err().Error())
	}
	return context.Cause(d.halted)
}

func (d *driver) checkAccess(ctx context.Context, r *run) {
	now, err := d.hub.accessTo(ctx, d.hub.deviceOf(d.session).ID)
	latched := false
	if err == nil {
		latched, err = d.hub.latched()
	}
	switch {
	case ctx.Err() != nil:
	case err != nil:
		d.stopBecause("the owner's limits could not be read")
	case latched:
		d.stopBecause(stoppedByOwner)
	case r.withdrawn(now) != "":
		d.stopBecause(r.withdrawn(now))
	}
}

// watchStops is apart from watchAccess so that a slow database cannot delay a stop.
func (d *driver) watchStops() {
	ticker := time.NewTicker(stopCheckEvery)
	defer ticker.Stop()
	for d.checkStops() == nil {
		select {
		case <-ticker.C:
		case <-d.halted.Done():
		case <-d.hub.life.Done():
			d.stopBecause(d.whyClosing())
		case <-d.link.Done():
			d.stopBecause(d.whyClosing())
		}
	}
}

func (d *driver) watchAccess() {
	ticker := time.NewTicker(accessCheckEvery)
	defer ticker.Stop()
	for changed := d.hub.nextAccessChange(); ; {
		select {
		case <-d.halted.Done():
			return
		case <-changed:
			changed = d.hub.nextAccessChange()
		case <-ticker.C:
		}
		d.checkAccess(d.halted, d.current())
	}
}
