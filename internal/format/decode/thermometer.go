package decode

import (
	"bytes"
	"slices"
)

// decodeThermometer reads the formats of the two open firmwares for Xiaomi's thermometers, pvvx and atc1441.
//
// Neither format has a signature, and any sensor may use their service UUID. Both start with the sender's address, in
// opposite byte orders, which tells them apart even if the packet is cut short. If the address does not decide it, the
// length does.
func decodeThermometer(data, address []byte) *Value {
	const pvvxSize, atcSize = 15, 13
	reversed := slices.Clone(address)
	slices.Reverse(reversed)
	isPvvx, isATC := bytes.HasPrefix(data, reversed), bytes.HasPrefix(data, address)
	if isPvvx == isATC {
		isPvvx, isATC = len(data) == pvvxSize, len(data) == atcSize
	}
	switch {
	case isPvvx:
		return layout{"pvvx", readPvvx}.decode(data)
	case isATC:
		return layout{"atc1441", readATC1441}.decode(data)
	default:
		return nil
	}
}

var pvvxFlags = []string{
	"reed_switch", "trigger_output", "trigger_controlled", "temperature_trigger", "humidity_trigger",
}

func readPvvx(r *reader) {
	r.addAddress("address", r.octets("address", 6))
	r.number("temperature", s16.per(100).in("°C"))
	r.number("humidity", u16.per(100).in("%"))
	r.number("battery_voltage", u16.in("mV"))
	r.number("battery", percentage)
	r.number("counter", u8)
	r.bitSet("flags", 1, pvvxFlags)
}

func readATC1441(r *reader) {
	r.bigEndian = true
	r.addAddress("address", r.octets("address", 6))
	r.number("temperature", s16.per(10).in("°C"))
	r.number("humidity", u8.in("%"))
	r.number("battery", percentage)
	r.number("battery_voltage", u16.in("mV"))
	r.number("counter", u8)
}
