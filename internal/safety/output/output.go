// Package output is the safety core: it decides what runs on each device, and which stops are owed. Nothing else
// writes the journal, plays a program or sends a stop. docs/safety.md has the diagram of its states.
//
// Read it in this order:
//
//   - Package rules has the decisions about one device, as a pure state machine.
//   - supervisor.go feeds one device's events to that machine, and carries out the effects.
//   - admit.go admits requests, run.go plays programs, ease.go eases them off, stop.go sends stops,
//     record.go uses the journal, and hold.go gives a device to a firmware update.
//   - set.go holds the supervisors of one owner, and owner.go has the owner's Stop.
package output

import "github.com/gattkeeper/gattkeeper/internal/safety/output/rules"

// The state machine's words that callers of this package need too. Package rules explains each.
type (
	// Phase is what is known of a device.
	Phase = rules.Phase
	// Tick puts the requests and stops of one process in order.
	Tick = rules.Tick
)

// The phases, and the refusals that callers tell apart.
const (
	Idle           = rules.Idle
	Untimed        = rules.Untimed
	Running        = rules.Running
	Stopping       = rules.Stopping
	Unacknowledged = rules.Unacknowledged
	Owed           = rules.Owed
	Elsewhere      = rules.Elsewhere

	Overtaken  = rules.Overtaken
	Superseded = rules.Superseded
)
