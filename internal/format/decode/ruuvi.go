package decode

import "bytes"

func decodeRuuvi(data []byte) *Value {
	return layout{"ruuvi_rawv2", readRuuvi}.decodeAfter(data, 0x05)
}

// readRuuvi follows dataformat_05.md in github.com/ruuvi/ruuvi-sensor-protocols.
func readRuuvi(r *reader) {
	r.bigEndian = true
	r.number("temperature", s16.per(200).in("°C").unless(0x8000, notAvailable))
	r.number("humidity", u16.per(400).in("%").unless(0xffff, notAvailable))
	r.number("pressure", u16.plus(50000).in("Pa").unless(0xffff, notAvailable))
	for _, axis := range []string{"acceleration_x", "acceleration_y", "acceleration_z"} {
		r.number(axis, s16.in("mg").unless(0x8000, notAvailable))
	}
	power := r.raw("battery_voltage", 2)
	r.addNumber("battery_voltage", power>>5, u16.plus(1600).in("mV").unless(0x7ff, notAvailable))
	r.addNumber("tx_power", power&0x1f, u8.step(2, 1).plus(-40).in("dBm").unless(0x1f, notAvailable))
	r.number("movement_count", u8.unless(0xff, notAvailable))
	r.number("sequence", u16.unless(0xffff, notAvailable))
	if address := r.octets("address", 6); bytes.Count(address, []byte{0xff}) == len(address) {
		r.addMissing("address", notAvailable, "")
	} else {
		r.addAddress("address", address)
	}
}
