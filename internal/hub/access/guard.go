package access

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
)

// Guard decides what one call may do with one device. It is a value that never changes, so a check that runs later,
// when a write's turn comes, can keep a copy.
type Guard struct {
	Grants *Grants
	Device ble.Advertisement
	// Owner is true for the owner, to whom access levels do not apply. Locks and limits still do.
	Owner bool
	// Operation names the call in refusals.
	Operation string
	// Credential, Actor and Reason say who asks and why, in the request that a refusal leaves for the owner.
	Credential, Actor, Reason string
	// Recorded says that the device is a recording, which nothing can change.
	Recorded bool
}

// Rights reads the device's current rights from the store.
func (g Guard) Rights(ctx context.Context) (Rights, error) {
	return g.Grants.RightsTo(ctx, g.Device.ID)
}

// Require refuses an agent whose level on the device is below needed.
func (g Guard) Require(ctx context.Context, needed Level) error {
	if g.Recorded && needed != Read {
		return ble.ReadOnly()
	}
	if g.Owner {
		return nil
	}
	rights, err := g.Rights(ctx)
	if err != nil || rights.Level.Includes(needed) {
		return err
	}
	refusal := ble.Errorf(ble.GuardDenied,
		"%s needs %s access to %s, and the owner allows %s", g.Operation, needed, g.Device.ID, rights.Level).
		With("access", rights.Level).
		With("required_access", needed)
	return g.askOwner(ctx, refusal, string(needed))
}

// Confirmation guards against changing a device by mistake. It grants nothing.
type Confirmation struct {
	AllowWrite    bool   `json:"allow_write,omitempty" jsonschema:"Set true to confirm; it grants nothing. Default false, refused."`
	ConfirmDevice string `json:"confirm_device,omitempty" jsonschema:"Must repeat the exact identifier, not the name. No default."`
	Reason        string `json:"reason,omitempty" jsonschema:"Why, for the owner. Default none."`
}

// RequireConfirmedWrite checks that the caller has the level write, and then its confirmation.
func (g Guard) RequireConfirmedWrite(ctx context.Context, confirmation Confirmation) error {
	if err := g.Require(ctx, Write); err != nil {
		return err
	}
	var refusal *ble.Error
	switch {
	case !confirmation.AllowWrite:
		refusal = ble.Errorf(ble.GuardDenied, "%s changes the device, and was not allowed for this call", g.Operation)
	case !target.Parse(confirmation.ConfirmDevice).MatchesID(g.Device.ID):
		var received *string // null in JSON if there was none
		if text := ble.StorableText(confirmation.ConfirmDevice); text != "" {
			received = &text
		}
		refusal = ble.Errorf(ble.GuardDenied, "the confirmation must repeat the device's identifier").
			With("received_confirmation", received)
	default:
		return nil
	}
	refusal = refusal.With("expected_device", g.Device.ID)
	if g.Owner {
		return refusal.WithHint("If this is the right device, add --allow-write --confirm-device %s.", g.shellID())
	}
	return refusal.WithHint(
		"If this is the right device, set allow_write to true and confirm_device to %s.", g.Device.ID)
}

// RequireWrite checks that the caller has the level write, for a request that carries no confirmation. On a server the
// refusal points to the console, since the owner may have no command line there.
func (g Guard) RequireWrite(ctx context.Context) error {
	err := g.Require(ctx, Write)
	if err == nil || g.Recorded || !g.Grants.config.Serving || ble.AsError(err).Reason != ble.GuardDenied {
		return err
	}
	refusal := ble.AsError(err)
	refusal.Message = "writes are not enabled; the owner can enable them in the console"
	return refusal
}

// RequireGrantFor refuses an agent something that moves or heats, unless a grant names the device. The default level is
// never enough for that.
func (g Guard) RequireGrantFor(ctx context.Context, class drive.Class) error {
	rights, err := g.Rights(ctx)
	if err != nil || g.Owner || rights.Granted || class == drive.Benign {
		return err
	}
	refusal := ble.Errorf(ble.GuardDenied,
		"this moves or heats, so it needs a grant that names %s; the default level is not enough", g.Device.ID).
		With("required_access", Control)
	return g.askOwner(ctx, refusal, string(Control))
}

// RequireGrantToStop refuses an agent that would send stop frames to a device which Gattkeeper has never driven, unless
// a grant lets it control the device. If such an agent is only disconnecting (leaving), there is no refusal, and sends
// is false.
func (g Guard) RequireGrantToStop(ctx context.Context, leaving bool) (sends bool, err error) {
	rights, err := g.Rights(ctx)
	mayControl := rights.Granted && rights.Level.Includes(Control)
	if err != nil || mayControl || leaving {
		return mayControl, err
	}
	return false, ble.Errorf(ble.GuardDenied,
		"nothing was sent: Gattkeeper has never driven %s, and the owner has not granted control of it", g.Device.ID).
		With("access", rights.Level).
		With("required_access", Control).
		WithHint("If it is running, tell the person at once to turn it off by hand, "+
			"or to run `gattkeeper stop --device %s`.", g.shellID())
}

// CheckNotBridgesDevice refuses to connect an agent to a device on this machine's own radio if the device's id is
// registered to a bridge. A bridge can claim any id, so a grant that was made for its device must not open a local one.
func (g Guard) CheckNotBridgesDevice(ctx context.Context) error {
	if g.Device.Via != "" || g.Recorded || g.Owner {
		return nil
	}
	config := &g.Grants.config
	via, err := config.Store.Via(ctx, config.Tenant, g.storedID())
	if err != nil || via == "" {
		return err
	}
	return ble.Errorf(ble.GuardDenied,
		"%s is registered to a bridge, and this is the machine's own radio", g.Device.ID).
		WithHint("The owner can remove it in the console, and grant it again.")
}

// PromptOwner opens the console on an agent's behalf, and reports whether it is open in the owner's browser.
func (g Guard) PromptOwner(why ConsolePrompt) bool {
	prompt := g.Grants.config.PromptOwner
	return !g.Owner && prompt != nil && prompt(why)
}

func (g Guard) storedID() string { return ble.CanonicalID(g.Device.ID) }
func (g Guard) shellID() string  { return target.ForShell(g.Device.ID) }
