package decode

import (
	"bytes"
	"encoding/base64"
)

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

// decodeRuuviURL decodes the values that older RuuviTags put in an Eddystone URL. It returns nil for any other frame.
// It follows dataformat_04.md in github.com/ruuvi/ruuvi-sensor-protocols.
func decodeRuuviURL(frame []byte) *Value {
	const urlFrame, urlAt, encodedSize = 0x10, 2, 8
	if len(frame) < urlAt || frame[0] != urlFrame {
		return nil
	}
	encoded, isRuuvi := bytes.CutPrefix(frame[urlAt:], []byte("\x03ruu.vi/#"))
	// Format 4 adds one character, which names the tag.
	if !isRuuvi || len(encoded) != encodedSize && len(encoded) != encodedSize+1 {
		return nil
	}
	data, err := base64.RawURLEncoding.AppendDecode(nil, encoded[:encodedSize])
	if err != nil || len(data) == 0 || data[0] != 2 && data[0] != 4 {
		return nil
	}
	return layout{"ruuvi_url", readRuuviURL}.decode(data[1:])
}

func readRuuviURL(r *reader) {
	const fullHumidity, signBit = 200, 0x80
	r.bigEndian = true
	humidity := r.raw("humidity", 1)
	degrees, fraction := r.raw("temperature", 1), r.raw("temperature", 1)
	hundredths := int(degrees&^signBit*100 + fraction)
	if degrees&signBit != 0 {
		hundredths = -hundredths
	}
	r.add("temperature", float64(hundredths)/100, "°C")
	if humidity > fullHumidity {
		r.addMissing("humidity", aboveRange, "%")
	} else {
		r.addNumber("humidity", humidity, u8.per(2).in("%"))
	}
	r.add("pressure", float64(r.raw("pressure", 2)+50000)/100, "hPa")
}
