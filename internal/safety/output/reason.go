package output

import (
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/journal"
	"github.com/gattkeeper/gattkeeper/internal/safety/output/rules"
)

// Reason is why an output stopped.
type Reason int

// The reasons. The zero Reason is none.
const (
	TimeUp Reason = iota + 1
	SequenceEnded
	CeilingReached
	Replaced
	CommandSent
	OwnerStop
	Requested
	RequestedElsewhere
	Abandoned
	Interrupted
	Disconnecting
	ShuttingDown
	LeftRunning
	AccessWithdrawn
	CredentialRevoked
	CapLowered
	EasedOff
	LongestRunLowered
	LockClosed
	LimitsUnreadable
	JournalFailed
	GuardianFailed
	InstancesCutOff
	LinkFailed
	FrameFailed
	LeaseLapsed
	BridgeEnded
)

var sentences = map[Reason]string{
	TimeUp:             "its time was up",
	SequenceEnded:      "its sequence ended",
	CeilingReached:     "it reached the limit on continuous running",
	Replaced:           "a newer request replaced it",
	CommandSent:        "a command took its place",
	OwnerStop:          "the owner pressed Stop",
	Requested:          "a stop was requested",
	RequestedElsewhere: "a stop was requested by another process",
	Abandoned:          "its request ran out of time or was cancelled",
	Interrupted:        "it was interrupted",
	Disconnecting:      "the device was being disconnected",
	ShuttingDown:       "Gattkeeper was shutting down",
	LeftRunning:        "it had been left running",
	AccessWithdrawn:    "the owner withdrew access",
	CredentialRevoked:  "the credential that started it was revoked",
	CapLowered:         "the owner lowered the cap",
	EasedOff:           "the owner eased it off",
	LongestRunLowered:  "the owner lowered the longest run",
	LockClosed:         "the owner closed a lock",
	LimitsUnreadable:   "the owner's limits could not be read",
	JournalFailed:      "its record could not be kept",
	GuardianFailed:     "it had no guardian",
	InstancesCutOff:    "the server's instances have lost contact, so a stop might not arrive",
	LinkFailed:         "its link ended",
	FrameFailed:        "a frame could not be sent",
	LeaseLapsed:        "its bridge lost touch with the server",
	BridgeEnded:        "its bridge ended it",
}

func (r Reason) String() string { return sentences[r] }

// overtakes reports whether a stop for this reason also refuses the requests that arrived before it and are still
// being handled. It does not when a program has only run out, or has made way for a command.
func (r Reason) overtakes() bool { return r != TimeUp && r != SequenceEnded && r != CommandSent }

// Cause is a Reason, with the error behind it if there is one.
type Cause struct {
	Reason Reason
	Err    error
}

func (c Cause) String() string {
	if c.Err == nil {
		return c.Reason.String()
	}
	return c.Reason.String() + ": " + ble.AsError(c.Err).Message
}

// Report is how stopping one device went.
type Report struct {
	// Device is empty if a record cannot be read and nothing shows which device it is for.
	Device string
	At     time.Time
	Cause  Cause
	// Problem is nil only if the stop frames were delivered. Otherwise the device may be running.
	Problem error
	// Unacknowledged says that the radio accepted the stop frames, but the device has no way to confirm them.
	Unacknowledged bool
	// NeedsFrames says that nothing was sent, because the record has no stop frames or cannot be read. An Order that
	// has a Record can still stop the device.
	NeedsFrames bool
	// Run is the program that the stop ended, if this process was running one.
	Run *Run
}

// Unconfirmed is the error for a report that has a Problem.
func Unconfirmed(device, problem string) *ble.Error {
	return ble.Errorf(ble.DeviceUnavailable, "stop unconfirmed: %s may still be running: %s", device, problem).Retry().
		WithHint("Tell the person to turn the device off by hand; the stop is sent again when it can be reached.")
}

func atCeiling() error {
	return ble.Errorf(ble.GuardDenied, "the device has reached the owner's limit on continuous running").Retry().
		WithHint("It can run again after %.0f seconds off.", journal.RestPeriod.Seconds())
}

// refusal returns the error for a request that this cause kept from beginning.
func (c Cause) refusal() error {
	switch c.Reason {
	case OwnerStop:
		return ble.Errorf(ble.GuardDenied, "the owner has pressed Stop: no output, command or write is allowed").
			With("lock", "stop").CausedBy(program.ByStop).
			WithHint("Leave the devices alone; only the owner can lift it, in the console or with `gattkeeper arm`.")
	case Requested, RequestedElsewhere:
		return explain(Overtaken)
	case ShuttingDown:
		return ble.Errorf(ble.Cancelled, "Gattkeeper is shutting down")
	case JournalFailed, LimitsUnreadable:
		return c.Err
	}
	return ble.Errorf(ble.ProtocolError, "the output did not start, and the device was stopped: %s", c).
		WithHint("Check the device's status before you try again.")
}

// explain turns a refusal into an error for the caller, in which errors.Is still finds the refusal.
func explain(r rules.Refusal) error {
	var err *ble.Error
	switch r {
	case "":
		return nil
	case rules.RunningElsewhere:
		err = ble.Errorf(ble.GuardDenied, "another Gattkeeper process is running an output on this device").Retry().
			WithHint("Stop the device first, or wait until that output ends.")
	case rules.Reserved:
		err = link.Reserved()
	case rules.StopUnknown:
		err = ble.Errorf(ble.GuardDenied, "a raw write may have started something on this device "+
			"that Gattkeeper cannot stop").
			WithHint("The owner can turn it off, and say so in the console or with " +
				"`gattkeeper arm --turned-off-by-hand`.")
	case rules.NotLinked:
		err = ble.Disconnected("it was closed")
	default:
		err = ble.Errorf(ble.Cancelled, "the device was stopped after this request was made, so it was not started").
			WithHint("Do not repeat it unless it is still wanted.")
	}
	return err.CausedBy(r)
}
