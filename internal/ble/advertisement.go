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
	// Via names the tab or gateway that has it, and is empty for the local radio.
	Via string
}

var addressPattern = regexp.MustCompile(`^[[:xdigit:]]{2}([:_-]?[[:xdigit:]]{2}){5}$`)

// Address returns the six bytes, in display order, of an id that is a device address, through whichever bridge.
func Address(id string) ([]byte, bool) {
	id, _ = CutBridge(id)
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
	id, tag := CutBridge(strings.TrimSpace(id))
	if address, ok := Address(id); ok && !strings.Contains(id, BridgeMark) {
		id = net.HardwareAddr(address).String()
	}
	if tag != "" {
		id += BridgeMark + tag
	}
	return strings.ToUpper(id)
}

// OwnID is CanonicalID for what belongs to the device itself, however it is reached.
func OwnID(id string) string {
	own, _ := CutBridge(CanonicalID(id))
	return own
}

// BridgeMark stands between a device's own id and the tag of the bridge through which it is reached.
const BridgeMark = "@"

// CutBridge returns an empty tag for an id that has none.
func CutBridge(id string) (own, tag string) {
	if i := strings.LastIndex(id, BridgeMark); i > 0 && i < len(id)-1 {
		return id[:i], id[i+1:]
	}
	return id, ""
}

// CheckID refuses an id, from a user or a bridge, that could not be shown as it is.
func CheckID(id string) error {
	const longest = 128
	if own, _ := CutBridge(id); id == "" || len(own) > longest || len(id) > 2*longest || id != strings.TrimSpace(CleanText(strings.ToValidUTF8(id, ""))) {
		return Errorf(ConfigError, "%s is not a device identifier", Quote(id)).WithHint("Give 1 to %d visible characters.", longest)
	}
	return nil
}
