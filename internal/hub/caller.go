package hub

import (
	"time"

	"github.com/gattkeeper/gattkeeper/internal/safety/output"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// Tick returns a number above every earlier one. Ticks put calls and stops in order.
func Tick() uint64 { return uint64(output.NextTick()) }

// SinceTick is how long ago a tick was taken.
func SinceTick(tick uint64) time.Duration { return time.Duration(Tick() - tick) }

// Caller is who asks, and how they want to be answered. A surface makes it; nothing
// in a request can change it.
type Caller struct {
	// Credential owns the caller's cursors and outputs. Name stands for it in the audit log, unless that is empty.
	Credential, Name string
	// Bridge is the user or gateway to whom a device that the caller registers belongs.
	Bridge string
	// Client is the program's own, unverified, name for itself.
	Client string
	// Owner is someone at the owner's shell. Levels do not bind them; locks do.
	Owner bool
	// Tick, if set, was taken when the request arrived, by a surface whose calls may overtake each other.
	Tick uint64
	// ResultBytes is the size that a result's JSON should keep to, by cutting its list short.
	ResultBytes int
	// KeepListening leaves a subscription on after its call, for a later call to fetch by cursor.
	KeepListening bool
	// Files is where the caller's paths lead.
	Files files.Folder
	// Connection, if set, ties an operation to one link, whatever device its request names.
	Connection *Connection

	// The callbacks may be nil. They run before the operation returns.
	OnStep   func(step string)
	OnDevice func(Device)
	// OnSent tells of the write of an exchange, before its replies.
	OnSent         func(Sent)
	OnNotification func(Notification)
	// OnRunning makes a request for output stay until its program is over, and is called each second.
	OnRunning func(result *OutputResult, left time.Duration)
	// StopWhen ends listening, as a match, at the first notification that it accepts.
	StopWhen func(Notification) bool
	Prompts  ble.PairingPrompts
}
