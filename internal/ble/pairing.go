package ble

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// Pairer is a Radio that can make and remove bonds.
type Pairer interface {
	// Pair bonds with a device that Scan has reported.
	Pair(ctx context.Context, id string, prompts PairingPrompts) (Pairing, error)
	// Unpair removes a bond, whether or not the device is in range, and reports whether there was one.
	Unpair(ctx context.Context, id string) (bool, error)
}

// PairingMethod is how the two sides authenticated each other.
type PairingMethod string

// The association models of Core Specification Vol 3, Part H, 2.3.5.
const (
	JustWorks         PairingMethod = "just_works"
	PasskeyEntry      PairingMethod = "passkey"
	NumericComparison PairingMethod = "numeric_comparison"
)

// Pairing is the outcome of Pairer.Pair.
type Pairing struct {
	// ID is the id to use after pairing. It can differ, because a bond reveals the identity behind a private address.
	ID string
	// Method is empty if the bond already existed.
	Method PairingMethod
}

// PairingPrompts answers a device's questions during pairing. A nil function means that nobody can answer that
// question. Pairing then fails, and does not fall back to a weaker method.
type PairingPrompts struct {
	// Enter returns the passkey that the device shows or has printed on it.
	Enter func(ctx context.Context) (Passkey, error)
	// Compare says whether the device shows the same number.
	Compare func(ctx context.Context, shown Passkey) (bool, error)
	// Show displays a passkey for a person to type on the device.
	Show func(Passkey)
}

// Passkey is a six-digit pairing code.
type Passkey uint32

// ParsePasskey reads six digits. Its error never repeats the secret.
func ParsePasskey(text string) (Passkey, error) {
	digits := strings.Join(strings.Fields(text), "")
	n, err := strconv.ParseUint(digits, 10, 32)
	if err != nil || len(digits) != 6 {
		return 0, Errorf(ConfigError, "the PIN is not six digits").
			WithHint("Give all six digits, leading zeros included.")
	}
	return Passkey(n), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Passkey) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePasskey(string(text))
	return err
}

func (p Passkey) String() string { return fmt.Sprintf("%06d", uint32(p)) }

// NeedsPairing is the error for an attribute that only a paired central may use.
func NeedsPairing() *Error {
	return Errorf(PermissionDenied, "the device allows this only after pairing").
		WithHint("Pair first, with `gattkeeper pair` or ble_pair; nothing pairs by itself.")
}

// PromptUnanswered is the error for a pairing method whose prompt is nil.
func PromptUnanswered(method PairingMethod) *Error {
	if method == PasskeyEntry {
		return Errorf(PermissionDenied, "pairing with this device needs a passkey").With("method", method).
			WithHint("Give its fixed PIN (pin, --pin-env), " +
				"or run `gattkeeper pair` in a terminal if the passkey changes each time.")
	}
	return Errorf(PermissionDenied, "pairing with this device needs a person to compare two numbers").
		With("method", method).
		WithHint("The owner can run `gattkeeper pair` in a terminal and confirm the number there.")
}

// PairingFailed is the error for a pairing that either side turned down.
func PairingFailed(why string) *Error {
	return Errorf(PermissionDenied, "pairing failed: %s", why).
		WithHint("Check the PIN, put the device in pairing mode, and try again.")
}
