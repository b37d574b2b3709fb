package ble

import (
	"encoding/hex"
	"net"
	"regexp"
	"strings"
)

// Advertisement is everything a device has announced, merged over its packets.
// Its maps and slices are shared, and must not be modified.
type Advertisement struct {
	// ID is opaque: an address on Linux, but other systems have none.
	ID   string
	Name string
	// SystemName is the system's own name for the device, if that is a different one.
	SystemName string
	// RSSI and TxPower are in dBm, and nil when unknown.
	RSSI, TxPower    *int
	ServiceUUIDs     []UUID
	ManufacturerData map[uint16][]byte
	ServiceData      map[UUID][]byte
	// Connected says that this machine has a link to the device already.
	Connected bool
	Paired    bool
}

var addressPattern = regexp.MustCompile(`^[[:xdigit:]]{2}([:_-]?[[:xdigit:]]{2}){5}$`)

// Address returns the six bytes, in display order, of an id that is a device address.
func Address(id string) ([]byte, bool) {
	if !addressPattern.MatchString(id) {
		return nil, false
	}
	address, err := hex.DecodeString(hexSeparators.Replace(id))
	return address, err == nil
}

var hexSeparators = strings.NewReplacer(":", "", "-", "", "_", "")

// CanonicalID gives one spelling to all the ways of writing a device id, so that
// ids can be compared and stored.
func CanonicalID(id string) string {
	id = strings.TrimSpace(id)
	if address, ok := Address(id); ok {
		id = net.HardwareAddr(address).String()
	}
	return strings.ToUpper(id)
}
