package ble

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/google/uuid"
)

// UUID names a service, characteristic or descriptor.
type UUID [16]byte

// base is the Bluetooth Base UUID (Core Specification Vol 3, Part B, 2.5.1).
var base = UUID{6: 0x10, 8: 0x80, 11: 0x80, 12: 0x5f, 13: 0x9b, 14: 0x34, 15: 0xfb}

// ShortUUID expands a 16- or 32-bit assigned number.
func ShortUUID(n uint32) UUID {
	u := base
	binary.BigEndian.PutUint32(u[:], n)
	return u
}

// ParseUUID reads 4, 8 or 32 hex digits in either case, with or without 0x,
// dashes, braces or a urn:uuid: prefix.
func ParseUUID(text string) (UUID, error) {
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "0x")
	if len(digits) == 4 || len(digits) == 8 {
		if n, err := strconv.ParseUint(digits, 16, 32); err == nil {
			return ShortUUID(uint32(n)), nil
		}
	} else if uuid.Validate(digits) == nil {
		return UUID(uuid.MustParse(digits)), nil
	}
	return UUID{}, Errorf(ConfigError, "%s is not a UUID", Quote(text)).
		WithHint("Write 4, 8 or 32 hex digits, such as 2a19 or 00002a19-0000-1000-8000-00805f9b34fb.")
}

// MustParseUUID is ParseUUID for constants.
func MustParseUUID(text string) UUID {
	u, err := ParseUUID(text)
	if err != nil {
		panic(err)
	}
	return u
}

// OnBase reports whether u is an assigned number on the Bluetooth Base UUID.
func (u UUID) OnBase() bool { return [12]byte(u[4:]) == [12]byte(base[4:]) }

// Namespace is how results and captures say whether u is on the Bluetooth Base UUID.
func (u UUID) Namespace() string {
	if u.OnBase() {
		return "bluetooth-base"
	}
	return "custom"
}

// Short returns u's 16-bit assigned number, if it has one.
func (u UUID) Short() (uint16, bool) {
	return binary.BigEndian.Uint16(u[2:]), u.OnBase() && u[0] == 0 && u[1] == 0
}

// String is the full, lower-case form.
func (u UUID) String() string { return uuid.UUID(u).String() }

// Compact is the four-digit form if there is one, and otherwise the full form.
func (u UUID) Compact() string {
	if _, ok := u.Short(); ok {
		return hex.EncodeToString(u[2:4])
	}
	return u.String()
}

// MarshalText implements encoding.TextMarshaler.
func (u UUID) MarshalText() ([]byte, error) { return []byte(u.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (u *UUID) UnmarshalText(text []byte) (err error) {
	*u, err = ParseUUID(string(text))
	return err
}
