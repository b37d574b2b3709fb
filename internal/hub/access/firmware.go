package access

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// firmwareEndpoints lists the services and characteristics through which firmware is updated. docs/access.md has the
// sources. Every characteristic of a listed service is locked. A listed characteristic is locked under any service, so
// one is listed only if its UUID has no other use. UUIDs are compared in full, since these vendors' ordinary services
// have the same base UUIDs.
var firmwareEndpoints = []struct {
	name            string
	service         ble.UUID
	characteristics []ble.UUID
}{
	{
		name:            "Nordic secure DFU",
		service:         ble.ShortUUID(0xfe59),
		characteristics: uuids("-f315-4f60-9fb8-838830daea50", "8ec90001", "8ec90002", "8ec90003", "8ec90004"),
	},
	{
		name:            "Nordic legacy DFU",
		service:         ble.MustParseUUID("00001530-1212-efde-1523-785feabcd123"),
		characteristics: uuids("-1212-efde-1523-785feabcd123", "00001531", "00001532", "00001534"),
	},
	{
		name:            "Nordic buttonless DFU",
		service:         ble.MustParseUUID("8e400001-f315-4f60-9fb8-838830daea50"),
		characteristics: uuids("-f315-4f60-9fb8-838830daea50", "8e400001"),
	},
	{
		name:            "MCUmgr SMP",
		service:         ble.MustParseUUID("8d53dc1d-1db7-4cd3-868b-8a527460aa84"),
		characteristics: uuids("-fbce-4e01-ae9e-261174997c48", "da2e7828"),
	},
	{
		name:            "TI OAD",
		service:         ble.MustParseUUID("f000ffc0-0451-4000-b000-000000000000"),
		characteristics: uuids("-0451-4000-b000-000000000000", "f000ffc1", "f000ffc2", "f000ffc5"),
	},
	{
		name:            "micro:bit DFU",
		service:         ble.MustParseUUID("e95d93b0-251d-470a-a062-fa1922dfa9a8"),
		characteristics: uuids("-251d-470a-a062-fa1922dfa9a8", "e95d93b1"),
	},
	{
		name:            "Telink OTA",
		service:         ble.MustParseUUID("00010203-0405-0607-0809-0a0b0c0d1912"),
		characteristics: uuids("-0405-0607-0809-0a0b0c0d2b12", "00010203"),
	},
	{
		name:            "Silicon Labs OTA",
		service:         ble.MustParseUUID("1d14d6ee-fd63-4fa1-bfa4-8f47b42119f0"),
		characteristics: uuids("", "f7bf3564-fb6d-4e53-88a4-5e37e0326063", "984227f3-34fc-4045-a5d0-2c581f81a153"),
	},
	{name: "JieLi OTA", service: ble.ShortUUID(0xae00)},
	{name: "Espressif OTA", service: ble.ShortUUID(0x8018)},
}

// uuids makes a UUID from each of heads, followed by tail.
func uuids(tail string, heads ...string) []ble.UUID {
	list := make([]ble.UUID, len(heads))
	for i, head := range heads {
		list[i] = ble.MustParseUUID(head + tail)
	}
	return list
}

// FirmwareEndpoint reports whether a characteristic leads to a firmware update, and names the kind of update.
func FirmwareEndpoint(c *ble.Characteristic) (name string, ok bool) {
	for _, endpoint := range firmwareEndpoints {
		if c.Service == endpoint.service || slices.Contains(endpoint.characteristics, c.UUID) {
			return endpoint.name, true
		}
	}
	return "", false
}
