package guarded

import (
	"context"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// RunCommand sends one of the profile's named commands, once, under the same rules as an output. It returns the id of
// the profile.
func (d *Device) RunCommand(ctx context.Context, name string, arguments map[string]any) (profileID string, err error) {
	rights, err := d.openToControl(ctx)
	if err != nil {
		return "", err
	}
	plan, err := d.identified.CompileCommand(name, arguments, rights.ProfileLimits())
	if err != nil {
		return "", d.guard().ExplainRefusal(ctx, err)
	}
	if err := d.requireControl(ctx, plan.Class); err != nil {
		return "", err
	}
	record, err := d.checkAsRawWrite(ctx, name, plan, rights)
	if err != nil {
		return "", err
	}
	if err := d.asker.Entry.Begin(ctx); err != nil {
		return "", err
	}
	<-d.supervisor().MakeWay()
	approval := access.Approval{Plan: plan, Rights: rights, ByOwner: d.asker.Owner}
	return d.identified.Profile.ID, d.sendOnce(ctx, approval, record)
}

// checkAsRawWrite applies the checks of a raw write to two kinds of command. One carries the caller's own bytes. The
// other belongs to a harmless profile, since the device may also match a profile that moves. It returns the journal
// record that such a write needs, if any.
func (d *Device) checkAsRawWrite(
	ctx context.Context, name string, plan profile.Plan, rights access.Rights,
) (*output.Record, error) {
	carriesOwnBytes := slices.ContainsFunc(d.identified.Commands, func(command profile.Command) bool {
		return command.Raw && strings.EqualFold(command.Name, strings.TrimSpace(name))
	})
	if !carriesOwnBytes && d.identified.Profile.Guarded() {
		return nil, nil
	}
	if carriesOwnBytes {
		if err := d.guard().Require(ctx, access.Write); err != nil {
			return nil, err
		}
	}
	table, err := d.Discover(ctx)
	if err != nil {
		return nil, err
	}
	raw := access.RawWrite{Table: table, ByOwnersProfile: d.identified.Profile.File != ""}
	for _, frame := range plan.Program.Steps[0].Frames {
		raw.To = frame.Find(table)
		if raw.To == nil {
			return nil, ble.TableChanged()
		}
		if err := d.checkRawWrite(ctx, raw); err != nil {
			return nil, err
		}
	}
	if raw.IsCalledHarmless(rights) {
		return nil, nil
	}
	return d.recordOfRawWrite(ctx, table)
}
