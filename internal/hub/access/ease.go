package access

import (
	"context"
	"time"
)

// The owner can ease a run off. That lowers the cap until the run was due to end. An agent cannot get round it: a
// program that replaces the run prolongs it, and stopping the run early does not lift it.

// IsEased reports whether the owner has eased a run off, and that still binds.
func (r Rights) IsEased() bool { return !r.EasedUntil.IsZero() }

// RightsForRun is Rights for a program that plays until a time. An eased level is made to bind for as long.
func (g Guard) RightsForRun(ctx context.Context, until time.Time) (Rights, error) {
	rights, err := g.Rights(ctx)
	// The store keeps milliseconds.
	if err == nil && rights.IsEased() && rights.EasedUntil.Before(until.Truncate(time.Millisecond)) {
		err = g.Grants.config.Store.ProlongEase(ctx, g.Grants.config.Tenant, g.storedID(), until)
	}
	return rights, err
}
