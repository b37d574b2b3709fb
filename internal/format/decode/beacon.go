package decode

import (
	"cmp"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

var dBm = s8.in("dBm")

// decodeIBeacon returns nil for Apple's many other messages, which have other types and lengths.
func decodeIBeacon(data []byte) *Value {
	return layout{"ibeacon", readIBeacon}.decodeAfter(data, 0x02, 0x15)
}

func readIBeacon(r *reader) {
	r.bigEndian = true
	var uuid ble.UUID
	copy(uuid[:], r.take("uuid", len(uuid)))
	r.add("uuid", uuid.String(), "")
	r.number("major", u16)
	r.number("minor", u16)
	r.number("power_at_1m", dBm)
}

// decodeEddystone returns nil for other frame types, which Google's later protocols use.
func decodeEddystone(data []byte) *Value {
	return cmp.Or(
		layout{"eddystone_uid", readEddystoneUID}.decodeAfter(data, 0x00),
		layout{"eddystone_url", readEddystoneURL}.decodeAfter(data, 0x10),
		layout{"eddystone_tlm", readEddystoneTLM}.decodeAfter(data, 0x20),
		layout{"eddystone_eid", readEddystoneEID}.decodeAfter(data, 0x30),
	)
}

func readEddystoneUID(r *reader) {
	r.number("power_at_0m", dBm)
	r.hex("namespace", 10)
	r.hex("instance", 6)
	if r.more() { // early beacons omit it
		r.take("the reserved ending", 2)
	}
}

var (
	urlSchemes    = []string{"http://www.", "https://www.", "http://", "https://"}
	urlExpansions = []string{
		".com/", ".org/", ".edu/", ".net/", ".info/", ".biz/", ".gov/",
		".com", ".org", ".edu", ".net", ".info", ".biz", ".gov",
	}
)

func readEddystoneURL(r *reader) {
	const longest = 17
	r.number("power_at_0m", dBm)
	scheme := int(r.raw("the URL scheme", 1))
	if scheme >= len(urlSchemes) {
		r.failf("the URL scheme 0x%02x is reserved", scheme)
		return
	}
	encoded := r.take("url", max(len(r.data), 1))
	if len(encoded) > longest {
		r.failf("the URL has %d bytes, and at most %d are allowed", len(encoded), longest)
	}
	var url strings.Builder
	for _, b := range encoded {
		switch {
		case int(b) < len(urlExpansions):
			url.WriteString(urlExpansions[b])
		case b > ' ' && b <= '~':
			url.WriteByte(b)
		default:
			r.failf("the URL has the reserved byte 0x%02x", b)
		}
	}
	r.add("url", urlSchemes[scheme]+url.String(), "")
}

func readEddystoneTLM(r *reader) {
	r.bigEndian = true
	switch version := r.raw("version", 1); version {
	case 0:
		r.number("battery_voltage", u16.in("mV").unless(0, notAvailable))
		r.number("temperature", s16.per(256).in("°C").unless(0x8000, notAvailable))
		r.number("advertisement_count", u32)
		r.number("uptime", u32.per(10).in("s"))
	case 1:
		r.failf("the telemetry is encrypted with the beacon's identity key")
	default:
		r.failf("telemetry version %d is unknown", version)
	}
}

func readEddystoneEID(r *reader) {
	r.number("power_at_0m", dBm)
	r.hex("ephemeral_id", 8)
}
