package hub

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
)

// Level is how much an agent may do with a device. Each includes the one before.
type Level string

// The levels.
const (
	None    Level = "none"
	Read    Level = "read"
	Control Level = "control"
	Write   Level = "write"
)

var levels = []string{string(None), string(Read), string(Control), string(Write)}

// ParseLevel reads a level in any letter case.
func ParseLevel(text string) (Level, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	if !slices.Contains(levels, word) {
		return None, ble.Errorf(ble.ConfigError, "%s is not an access level", ble.Quote(text)).WithHint("%s", spelling.Hint(word, levels))
	}
	return Level(word), nil
}

// includes is false for a level that this version does not know.
func (l Level) includes(other Level) bool {
	return slices.Index(levels, string(l)) >= slices.Index(levels, string(other))
}

// access is what agents may do with one device at this moment.
type access struct {
	level Level
	// granted says that the level comes from a grant that names the device.
	granted     bool
	unlocks     []string
	maxPercent  float64
	maxDuration time.Duration
	// bridge has the limits of the gateway that reaches the device, which those above allow for.
	bridge relay.Limits
	// confirmedProfile is the model that a grant named, for a device that only its name ties to one.
	confirmedProfile string
}

// accessTo reads the store each time, so that a grant made by another process counts at once.
func (h *Hub) accessTo(ctx context.Context, id string) (access, error) {
	if h.mounted(id) != nil {
		return access{level: Read}, nil
	}
	grant, err := h.store.Grant(ctx, h.tenant, ble.CanonicalID(id))
	if err != nil {
		return access{level: None}, err
	}
	return h.accessUnder(grant).within(h.bridges.LimitsOf(id)), nil
}

func (h *Hub) accessUnder(grant store.Grant) access {
	current := access{
		level: cmp.Or(Level(grant.Level), h.settings.DefaultAccess), granted: grant.Level != "", unlocks: grant.Unlocks,
		maxPercent: *cmp.Or(grant.MaxPercent, h.settings.MaxPercent, new(DefaultMaxPercent)), maxDuration: cmp.Or(h.settings.MaxDuration, DefaultMaxDuration),
		confirmedProfile: grant.ConfirmedProfile,
	}
	if grant.MaxDurationSeconds != nil {
		current.maxDuration = time.Duration(*grant.MaxDurationSeconds * float64(time.Second))
	}
	return current
}

// noteAccessChanged has running outputs and open links checked against the grants at once.
func (h *Hub) noteAccessChanged() {
	_ = h.outputs.Journal().NoteGrantsChanged() // without it, running outputs still notice at their next check
	h.mu.Lock()
	defer h.mu.Unlock()
	close(h.accessChanged)
	h.accessChanged = make(chan struct{})
}

func (h *Hub) nextAccessChange() <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.accessChanged
}

// authorize refuses an agent whose level on the call's device is below needed.
func (c *call) authorize(ctx context.Context, needed Level) error {
	if c.caller.Owner {
		return nil
	}
	current, err := c.hub.accessTo(ctx, c.device.ID)
	if err != nil || current.level.includes(needed) {
		return err
	}
	refusal := ble.Errorf(ble.GuardDenied, "%s needs %s access to %s, and the owner allows %s", c.operation, needed, c.device.ID, current.level).
		With("access", current.level).With("required_access", needed)
	return c.askOwner(ctx, refusal, string(needed))
}

// askOwner finishes a refusal with the command that would lift it, and leaves the
// request where the owner will see it.
func (c *call) askOwner(ctx context.Context, refusal *ble.Error, request string) error {
	command := fmt.Sprintf("gattkeeper grant %s %s", shellSelector(c.device.ID), request)
	refusal = refusal.With("expected_device", c.device.ID)
	if c.caller.Owner && c.hub.settings.Serving {
		return refusal.WithHint("If you are sure, open that lock in the device's settings first.")
	} else if c.caller.Owner {
		return refusal.WithHint("If you are sure, run `%s` first.", command)
	}
	if err := c.hub.store.Remember(ctx, c.hub.tenant, c.deviceID(), storable(c.device.Name), c.device.Via, request); err != nil {
		return err
	}
	if c.hub.settings.Serving {
		answer := "answer it there"
		if c.hub.tenant == DefaultTenant {
			answer += ", or to run `" + command + "` on the server"
		}
		return refusal.With("requested", parseRequested(request)).WithHint("The request is waiting in the owner's console: ask them to %s; no tool argument can grant this.", answer)
	}
	if c.callOwner(ForRequest) {
		return refusal.WithHint("Ask the owner to answer in the console, which is open in their browser, or to run `%s`; no tool argument can grant this.", command)
	}
	return refusal.WithHint("Ask the owner to run `%s`; no tool argument can grant this.", command)
}

func (c *call) callOwner(why Summons) bool {
	return !c.caller.Owner && c.hub.settings.CallOwner != nil && c.hub.settings.CallOwner(why)
}

var plainID = regexp.MustCompile(`^[\w:.@-]+$`)

// shellSelector spells an id so that `grant` takes it, and so that it stays one
// harmless word when the owner pastes it into a shell.
func shellSelector(id string) string {
	switch {
	case looksLikeID(id) && plainID.MatchString(id):
		return id
	case plainID.MatchString(id):
		return "id:" + id
	default:
		return "'id:" + strings.ReplaceAll(id, "'", `'\''`) + "'"
	}
}

// Confirmation guards against changing a device by mistake. It grants nothing.
type Confirmation struct {
	AllowWrite    bool   `json:"allow_write,omitempty" jsonschema:"Must be true. It guards against mistakes and grants nothing: the owner must also have granted write access. The default is false, so that nothing changes by accident."`
	ConfirmDevice string `json:"confirm_device,omitempty" jsonschema:"Must repeat the device's exact identifier, such as C0:DE:00:00:00:03, and never its name. There is no default, so that nothing changes on the wrong device."`
	Reason        string `json:"reason,omitempty" jsonschema:"Why, in up to 200 characters, for the owner's audit log. Empty by default, since it changes nothing."`
}

// authorizeChange checks the caller's level, then its confirmation.
func (c *call) authorizeChange(ctx context.Context, confirmation Confirmation) error {
	c.reason = confirmation.Reason
	if c.recording != nil {
		return ble.ReadOnly()
	}
	if err := c.authorize(ctx, Write); err != nil {
		return err
	}
	var refusal *ble.Error
	switch confirmed := parseSelector(confirmation.ConfirmDevice); {
	case !confirmation.AllowWrite:
		refusal = ble.Errorf(ble.GuardDenied, "%s changes the device, and was not allowed for this call", c.operation)
	case !confirmed.matchesID(c.device.ID):
		refusal = ble.Errorf(ble.GuardDenied, "the confirmation must repeat the device's identifier").
			With("received_confirmation", orNull(storable(confirmation.ConfirmDevice)))
	default:
		return nil
	}
	refusal = refusal.With("expected_device", c.device.ID)
	if c.caller.Owner {
		return refusal.WithHint("If this is the right device, add --allow-write --confirm-device %s.", shellSelector(c.device.ID))
	}
	return refusal.WithHint("If this is the right device, set allow_write to true and confirm_device to %s.", c.device.ID)
}
