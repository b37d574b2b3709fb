package hub

import (
	"cmp"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// Tick returns a number above every earlier one. Ticks put calls and stops in order.
func Tick() uint64 { return uint64(output.NextTick()) }

// SinceTick is how long ago a tick was taken.
func SinceTick(tick uint64) time.Duration { return time.Duration(Tick() - tick) }

// Caller says who is making a call, and how they want to be answered. A surface (MCP, REST or the command line) fills
// it in, and nothing in a request can change it. The fields that JSON includes are passed to other instances.
type Caller struct {
	// Credential identifies the caller, whose cursors and outputs belong to it. The audit log shows Name, or Credential
	// if Name is empty.
	Credential, Name string
	// Bridge is the key of the caller's bridge (a user's browser, or a gateway). A device that the caller registers
	// belongs to that bridge.
	Bridge string
	// Client is the calling program's own name for itself, which nothing verifies.
	Client string
	// Owner is true for the owner, at a shell or in the console. Access levels do not apply to the owner. Locks and
	// limits do.
	Owner bool
	// ResultBytes is the size limit of a result's JSON. A result's list is cut short to fit it.
	ResultBytes int
	// KeepListening leaves a subscription on after its call, for a later call to fetch by cursor.
	KeepListening bool

	// Tick is when the request arrived. A surface sets it if its calls may overtake each other, and otherwise leaves it
	// 0.
	Tick uint64 `json:"-"`
	// Files is the folder in which the paths of the caller's requests are resolved.
	Files files.Folder `json:"-"`
	// Connection, if set, ties an operation to one link, whatever device its request names.
	Connection *guarded.Connection `json:"-"`
	// Prompts answer a device's questions while it pairs.
	Prompts ble.PairingPrompts `json:"-"`

	// Each of the callbacks may be nil. They run before the operation returns.

	// OnStep is told, in words, of each step that may take a while.
	OnStep func(step string) `json:"-"`
	// OnDevice is told of each new device that a scan hears.
	OnDevice func(results.Device) `json:"-"`
	// OnSent is told of the write of an exchange, before its replies.
	OnSent func(results.Sent) `json:"-"`
	// OnNotification is told of each notification as it arrives.
	OnNotification func(results.Notification) `json:"-"`
	// OnText is told of the text that each notification completes, if the request asks for text.
	OnText func(text string) `json:"-"`
	// StopWhen ends listening at the first notification for which it returns true, which counts as a match.
	StopWhen func(results.Notification) bool `json:"-"`
	// OnRunning makes a request for output wait until its program is over. It is called each second.
	OnRunning func(begun results.Result, left time.Duration) `json:"-"`
}

// actor names the caller in the audit log.
func (c Caller) actor() string {
	name := cmp.Or(c.Name, c.Credential)
	if c.Client == "" {
		return name
	}
	return name + " (" + ble.StorableText(c.Client) + ")"
}
