// Package measure is about readings: decoded fields that are known by their names, such as heart_rate. It says which
// readings a value may hold, finds the one that a request names, and tests conditions on them.
package measure

import (
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// In lists the readings that a characteristic may hold. Only their names, units and kinds mean anything.
// decoder may be nil.
func In(char *ble.Characteristic, decoder func([]byte) *decode.Value) decode.Fields {
	if standard := decode.PossibleFields(char.UUID); standard != nil || decoder == nil {
		return standard
	}
	// A profile's decoder lists its fields when it is given no bytes.
	if value := decoder(nil); value != nil && value.Possible != nil {
		return value.Possible
	}
	// A presented value has no optional parts, so bytes that are long enough show it.
	if value := decoder(make([]byte, ble.MaxValueLength)); value != nil {
		return value.Fields
	}
	return nil
}

// Fold makes the spellings of a reading's name equal. BTHome's battery is the Battery Service's battery_level.
func Fold(name string) string {
	name = assigned.Slug(name)
	if name == "battery_level" {
		return "battery"
	}
	return name
}

// Find returns the reading that a request's name means, or nil.
func Find(readings decode.Fields, name string) *decode.Field {
	name = Fold(name)
	if i := slices.IndexFunc(readings, func(f decode.Field) bool { return Fold(f.Name) == name }); i >= 0 {
		return &readings[i]
	}
	return nil
}

// Names lists the names of readings, as many as an error has room for.
func Names(readings decode.Fields) []string {
	const most = 60
	return lists.Map(readings[:min(len(readings), most)], func(f decode.Field) string { return f.Name })
}

// Unknown is the error for a name that is none of the readings which holder has.
func Unknown(holder, name string, readings decode.Fields) *ble.Error {
	names := Names(readings)
	err := ble.Errorf(ble.ConfigError, "%s has no reading %s", holder, ble.Quote(name)).With("available", names)
	if len(names) == 0 {
		return err.WithHint("It has none in a known format. Inspect it to see its raw values.")
	}
	return err.WithHint("It has: %s.", strings.Join(names, ", "))
}

// bookkeeping names the fields of advertisements that describe the packet, and not what the device measures.
var bookkeeping = []string{"address", "counter", "encryption_counter", "packet_id", "sequence", "trigger_based"}

// IsBookkeeping reports whether an advertised field is left out unless it is asked for by name.
func IsBookkeeping(name string) bool { return slices.Contains(bookkeeping, name) }

// machineAbilities has a fitness machine's features, its ranges, and the control point that answers requests.
var machineAbilities = []uint16{0x2acc, 0x2ad4, 0x2ad5, 0x2ad6, 0x2ad7, 0x2ad8, 0x2ad9}

// IsIdentity reports whether a characteristic says what a device is or can do, and not what it measures. Its fields too
// are left out unless they are asked for by name.
func IsIdentity(char *ble.Characteristic) bool {
	const genericAccess, genericAttribute, deviceInformation = 0x1800, 0x1801, 0x180a
	service, _ := char.Service.Short()
	uuid, _ := char.UUID.Short()
	return service == genericAccess || service == genericAttribute || service == deviceInformation ||
		slices.Contains(machineAbilities, uuid)
}

// usual has the characteristics with readings that each standard service usually has.
var usual = map[uint16][]uint32{
	0x1809: {0x2a1c},
	0x180d: {0x2a37},
	0x180f: {0x2a19},
	0x1810: {0x2a35},
	0x1814: {0x2a53},
	0x1816: {0x2a5b},
	0x1818: {0x2a63},
	0x181a: {0x2a6e, 0x2a6f, 0x2a6d},
	0x181d: {0x2a9d},
	0x1822: {0x2a5f},
	0x1826: {0x2acd, 0x2ace, 0x2ad1, 0x2ad2},
}

// Characteristics lists the characteristics of a table. If a bridge lists only services, it assumes the usual ones.
func Characteristics(table *ble.Table) []*ble.Characteristic {
	chars := slices.Collect(table.Characteristics())
	if table.Assume == nil {
		return chars
	}
	for _, service := range table.Services {
		short, _ := service.UUID.Short()
		for _, uuid := range usual[short] {
			if char := table.Assume(service.UUID, ble.ShortUUID(uuid)); char != nil {
				chars = append(chars, char)
			}
		}
	}
	return chars
}
