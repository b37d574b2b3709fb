package ble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
)

// Reason is the stable code of an error.
type Reason string

// The reasons and their exit codes are the same as BLEA's, with Cancelled added.
const (
	GuardDenied       Reason = "guard_denied"
	AssertionFailed   Reason = "assertion_failed"
	ReplayMiss        Reason = "replay_miss"
	DeviceUnavailable Reason = "device_unavailable"
	Timeout           Reason = "timeout"
	ProtocolError     Reason = "protocol_error"
	ConfigError       Reason = "config_error"
	UnexpectedError   Reason = "unexpected_error"
	PermissionDenied  Reason = "permission_denied"
	Cancelled         Reason = "cancelled"
)

var reasons = map[Reason]struct {
	exitCode int
	hint     string
}{
	GuardDenied:     {2, "Ask the device's owner."},
	AssertionFailed: {3, "Compare what was expected with what the device sent."},
	ReplayMiss: {
		4, "The capture does not hold this; probe it to see what it does, or capture the device again.",
	},
	DeviceUnavailable: {4, "Check that the device is on, in range and not held by another app, then scan again."},
	Timeout:           {5, "Move closer to the device, or raise the timeout."},
	ProtocolError:     {6, "Inspect the device to see what it supports."},
	ConfigError:       {7, "Correct the input and try again."},
	UnexpectedError:   {7, "This is a fault in Gattkeeper; please report it with this message."},
	PermissionDenied:  {8, "Run `gattkeeper doctor` to see what is refused."},
	Cancelled:         {130, "Run it again if it is still wanted."},
}

// ExitCode is what a command exits with for this reason.
func (r Reason) ExitCode() int { return reasons[r].exitCode }

// Error is a failure as users and agents see it.
type Error struct {
	OK       bool           `json:"ok"`
	Reason   Reason         `json:"reason"`
	Message  string         `json:"message"`
	Details  map[string]any `json:"details"`
	ExitCode int            `json:"exit_code"`
	// Retryable says that the same request may work later, and is safe to repeat.
	Retryable bool `json:"retryable"`
	// Hint is the next step, in one sentence.
	Hint string `json:"hint"`

	cause error
}

// Errorf makes an Error with its reason's general hint. A %w verb sets its cause.
func Errorf(reason Reason, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{
		Reason: reason, Message: err.Error(), Details: map[string]any{},
		ExitCode: reasons[reason].exitCode, Hint: reasons[reason].hint, cause: errors.Unwrap(err),
	}
}

// AsError returns err as an Error that the caller may change.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		clone := *known
		clone.Details = maps.Clone(known.Details)
		return &clone
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return Errorf(Timeout, "the operation timed out").CausedBy(err).Retry()
	case errors.Is(err, context.Canceled):
		return Errorf(Cancelled, "the operation was cancelled").CausedBy(err).Retry()
	default:
		return Errorf(UnexpectedError, "%w", err)
	}
}

// Received completes an Error that was decoded from JSON, so that details can be added to it, and returns e.
func (e *Error) Received() *Error {
	if e.Details == nil {
		e.Details = map[string]any{}
	}
	return e
}

// Recover turns a panic into an error, and must be deferred. It keeps a fault in one operation from ending a process
// that other devices depend on.
func Recover(err *error) {
	if fault := recover(); fault != nil {
		slog.Error("recovered from a panic", "panic", fault, "stack", string(debug.Stack()))
		*err = Errorf(UnexpectedError, "internal error: %v", fault)
	}
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// TellsOfWrite reports whether the error says that a write was sent, or may have been. Whoever rewords an error must
// keep that, or the caller might send the write again.
func (e *Error) TellsOfWrite() bool {
	return e.Details["outcome"] != nil || e.Details["written"] != nil
}

// WantsPairing reports whether a request was refused until the device is paired. On BlueZ that also ends the link. e may
// be nil.
func (e *Error) WantsPairing() bool { return e != nil && e.Reason == PermissionDenied }

// ATTCode returns the code with which a device has refused a request, if the error has one.
func (e *Error) ATTCode() (code byte, found bool) {
	number, _ := e.Details["att_error"].(int)
	if decoded, isFromJSON := e.Details["att_error"].(float64); isFromJSON {
		number = int(decoded)
	}
	return byte(number), number >= 1 && number <= 0xff
}

// With adds a detail and returns e.
func (e *Error) With(key string, value any) *Error {
	e.Details[key] = value
	return e
}

// WithHint replaces the hint and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// CausedBy sets the cause, which stays out of the message, and returns e.
func (e *Error) CausedBy(cause error) *Error {
	e.cause = cause
	return e
}

// Retry marks e as retryable and returns it.
func (e *Error) Retry() *Error {
	e.Retryable = true
	return e
}

// Causes that callers tell apart with errors.Is.
var (
	// ErrLinkEnded is the cause when an operation failed because the connection ended.
	ErrLinkEnded = errors.New("link ended")
	// ErrClosed and ErrBridgeGone are kinds of ErrLinkEnded. The first says that Gattkeeper ended the connection on
	// purpose. The second says that what failed was the way to the device's bridge, and not the radio link.
	ErrClosed     = fmt.Errorf("%w: closed", ErrLinkEnded)
	ErrBridgeGone = fmt.Errorf("%w: bridge gone", ErrLinkEnded)
	// ErrUnanswered is the cause when a request was sent and no answer came back, so it may have arrived.
	ErrUnanswered = errors.New("unanswered")
	// ErrTableChanged is the cause when the device has changed its table since an attribute was found.
	ErrTableChanged = errors.New("table changed")
)

// Disconnected is the error of a connection that has ended.
func Disconnected(why string) *Error {
	return Errorf(DeviceUnavailable, "the connection ended: %s", why).CausedBy(ErrLinkEnded).Retry().
		WithHint("Try again, which reconnects; check the device's power and distance if it keeps happening.")
}

// Closed is the error of a connection that Gattkeeper has ended on purpose.
func Closed(why string) *Error { return Disconnected(why).CausedBy(ErrClosed) }

// EndedHere reports whether an error says that the link was ended on this side of the radio, and not by the device.
func EndedHere(err error) bool { return errors.Is(err, ErrClosed) || errors.Is(err, ErrBridgeGone) }

// TableChanged is the error for an attribute of a table that the device has replaced.
func TableChanged() *Error {
	return Errorf(ProtocolError, "the device has changed its GATT table").CausedBy(ErrTableChanged).
		WithHint("Inspect the device again, and name the characteristic from the new table.")
}

// Lacks is the error for an operation that c's properties rule out.
func Lacks(c *Characteristic, ability string) *Error {
	return Errorf(ProtocolError, "characteristic %s cannot %s", c.UUID.Compact(), ability).
		With("characteristic", c.UUID).With("properties", c.Properties)
}

// TooLong is the error for a value that no attribute can hold.
func TooLong(length int) *Error {
	return Errorf(ConfigError, "the value has %d bytes, and a characteristic holds at most %d", length, MaxValueLength).
		With("length", length).With("limit", MaxValueLength).
		WithHint("Split the value as the device's protocol says; nothing was sent.")
}

// attErrors names the error codes of Core Specification Vol 3, Part F, 3.4.1.1, and the common profile codes of its
// Supplement, Part B.
var attErrors = map[byte]string{
	0x01: "invalid handle", 0x02: "read not permitted", 0x03: "write not permitted", 0x04: "invalid PDU",
	0x06: "request not supported", 0x07: "invalid offset", 0x08: "insufficient authorization",
	0x09: "prepare queue full", 0x0a: "attribute not found", 0x0b: "attribute not long",
	0x0d: "invalid value length", 0x0e: "unlikely error", 0x10: "unsupported group type",
	0x05: "insufficient authentication", 0x0c: "encryption key too short", 0x0f: "insufficient encryption",
	0x11: "insufficient resources", 0x12: "database out of sync", 0x13: "value not allowed",
	0xfc: "write request rejected", 0xfd: "notifications are not set up",
	0xfe: "procedure already in progress", 0xff: "out of range",
}

// DescribeATTError gives an ATT error code with its meaning.
func DescribeATTError(code byte) string {
	return fmt.Sprintf("ATT error 0x%02x (%s)", code, cmp.Or(attErrors[code], "a code of its own"))
}

// ATTError is the error for a request that the device answered with an ATT error code.
func ATTError(code byte) *Error {
	err := Errorf(ProtocolError, "the device refused with %s", DescribeATTError(code)).
		WithHint("Check the request against the device's protocol.")
	switch code {
	case 0x05, 0x0c, 0x0f: // insufficient authentication, key size, encryption
		err = NeedsPairing()
	case 0x08:
		err = Errorf(PermissionDenied, "%s", err.Message).
			WithHint("The device wants an approval of its own, such as a button press or a login command.")
	}
	return err.With("att_error", int(code))
}
