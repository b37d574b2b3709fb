package admin

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// Change names some of a device's settings. Those that it leaves out stay as they are.
type Change struct {
	ID                 string   `json:"id"`
	Access             string   `json:"access,omitempty" jsonschema:"none, read, control or write. Leaving write closes the lock raw, and none closes every lock."`
	MaxPercent         *float64 `json:"max_percent,omitempty" minimum:"0" maximum:"100" jsonschema:"The cap on outputs that move or heat, 0 to 100."`
	MaxDurationSeconds *float64 `json:"max_duration_seconds,omitempty" minimum:"10" maximum:"3600" jsonschema:"The longest that one request may run, 10 to 3600."`
	Open               string   `json:"open,omitempty" jsonschema:"One lock to open."`
	Close              string   `json:"close,omitempty" jsonschema:"One lock to close."`
	ConfirmModel       bool     `json:"confirm_model,omitempty" jsonschema:"Say that the device is the model which is assumed from its name."`
	LiftEase           bool     `json:"lift_ease,omitempty" jsonschema:"Stop holding the device to the level to which a run was eased off. Nothing gets stronger by itself."`
	Nickname           *string  `json:"nickname,omitempty" jsonschema:"The owner's name for it, up to 60 characters. An empty one removes it."`
}

// ChangeSettings changes only what its request names. It is safe to repeat.
var ChangeSettings = hub.DefineForOwner("grant", change)

func change(ctx context.Context, c *hub.OwnerCall, req Change) (*DeviceResult, error) {
	device, err := findOnList(ctx, c, req.ID)
	if err != nil {
		return nil, err
	}
	g, err := req.grantFor(c.Call, device)
	if err != nil {
		return nil, err
	}
	c.LogDetail(req.describe(g))
	if err := checkNotLoweringClass(ctx, c, g); err != nil {
		return nil, err
	}
	if err := putOnList(ctx, c, store.Claim{Spelling: device.DeviceID}); err != nil {
		return nil, err
	}
	if req.Nickname != nil {
		if err := setNickname(ctx, c, device.DeviceID, *req.Nickname); err != nil {
			return nil, err
		}
	}
	if req.LiftEase {
		if err := c.Store.LiftEase(ctx, c.Tenant, device.DeviceID); err != nil {
			return nil, err
		}
	}
	_, notes, err := storeGrant(ctx, c, g)
	c.LogDetail(req.describe(g)) // storeGrant has replaced it with a description of the grant alone
	if err != nil {
		return nil, err
	}
	return newDeviceResult(ctx, c, device.DeviceID, notes)
}

// grantFor checks the change, and turns it into a grant.
func (req Change) grantFor(c *hub.Call, device store.Device) (store.Grant, error) {
	g, err := GrantRequest{
		Device:             "id:" + device.DeviceID,
		Level:              req.Access,
		MaxPercent:         req.MaxPercent,
		MaxDurationSeconds: req.MaxDurationSeconds,
		Unlock:             strings.Fields(req.Open),
	}.parse()
	if err != nil {
		return g, err
	}
	level := access.Level(g.Level)
	staying := slices.DeleteFunc(slices.Clone(device.Unlocks), func(lock string) bool {
		isNamed := strings.EqualFold(lock, strings.TrimSpace(req.Close))
		return isNamed || level == access.None || leavesWrite(device, g) && lock == drive.RawLock
	})
	// The unlocks are written only if they change, so that saving a limit cannot undo another tab's closing of a lock.
	g.KeepUnlocks = len(g.Unlocks) == 0 && len(staying) == len(device.Unlocks)
	if !g.KeepUnlocks {
		g.Unlocks = slices.Compact(slices.Sorted(slices.Values(append(staying, g.Unlocks...))))
	}
	if assumed := assumedProfile(c, device); req.ConfirmModel && assumed != nil {
		g.ConfirmedProfile = assumed.ID
	}
	return g, nil
}

// describe puts the change into words, for the audit log.
func (req Change) describe(g store.Grant) string {
	g.Unlocks = strings.Fields(req.Open)
	parts := []string{describeGrant(g)}
	if req.Close != "" {
		parts = append(parts, "lock "+req.Close)
	}
	if g.ConfirmedProfile != "" {
		parts = append(parts, "it is the model "+g.ConfirmedProfile)
	}
	if req.LiftEase {
		parts = append(parts, "no longer eased off")
	}
	if req.Nickname != nil {
		parts = append(parts, "name "+ble.Quote(*req.Nickname))
	}
	return strings.TrimPrefix(strings.Join(parts, ", "), ", ")
}

// setNickname refuses a nickname that an agent could not use to name this device, and this one alone.
func setNickname(ctx context.Context, c *hub.OwnerCall, id, text string) error {
	const longest = 60
	nickname := strings.Join(strings.Fields(ble.CleanText(text)), " ")
	asSelector := target.Parse(nickname)
	if utf8.RuneCountInString(nickname) > longest {
		return ble.Errorf(ble.ConfigError, "that name is longer than %d characters", longest).WithHint("Shorten it.")
	}
	if asSelector.IsID() || asSelector.Kind != target.Either {
		return ble.Errorf(ble.ConfigError, "%s would be taken for an identifier", ble.Quote(nickname)).
			WithHint("Choose another name.")
	}
	taken, err := c.Store.Nicknames(ctx, c.Tenant)
	if err != nil {
		return err
	}
	for other, name := range taken {
		if other != id && asSelector.MatchesName(name) {
			return ble.Errorf(ble.ConfigError, "another device is already called %s", ble.Quote(name)).
				WithHint("Choose another name, or rename or remove that one.")
		}
	}
	return c.Store.SetNickname(ctx, c.Tenant, id, nickname)
}
