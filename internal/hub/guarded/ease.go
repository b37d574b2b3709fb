package guarded

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// ease plays the rest of a run at the level to which the owner has eased it off. It returns nil if that cannot be
// done, as when the level is below the output's first step, and the safety core then stops the device.
func (d *Device) ease(ctx context.Context, approval access.Approval, play playback) *output.Run {
	// A run this close to its end is stopped, which also leaves time to start the new program before it is over.
	const leastWorthPlaying = time.Second
	rights, err := d.guard().Rights(ctx)
	duration := approval.Plan.Program.Duration
	if err != nil || duration-time.Since(play.began) <= leastWorthPlaying {
		return nil
	}
	play.request = play.request.ScaledDown(approval.Plan.Applied, rights.MaxPercent)
	plan, err := d.identified.Compile(play.request, rights.ProfileLimits())
	if err != nil || plan.Off || plan.Class == drive.Benign {
		return nil
	}
	plan.Program.Duration = duration
	// The new program is still checked against the rights under which the run began.
	approval.Plan = plan
	approval.Rights.MaxPercent = rights.MaxPercent
	run, _ := d.start(ctx, approval, play) // run is nil if it fails
	return run
}
