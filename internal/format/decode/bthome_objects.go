package decode

import (
	"strconv"
	"strings"
	"sync"
	"time"
)

// readBTHomeObject reads an object's id and its value. The length of a value is known only from its id, so nothing
// after an unknown id can be read.
func readBTHomeObject(r *reader) {
	id := byte(r.raw("object id", 1))
	if sensor, ok := bthomeSensors()[id]; ok {
		r.number(sensor.name, sensor.number)
		return
	}
	if int(id) < len(bthomeBinarySensors) && bthomeBinarySensors[id] != "" {
		r.boolean(bthomeBinarySensors[id])
		return
	}
	switch id {
	case 0x3a:
		r.choice("button", buttonEvents)
	case 0x3b:
		size := int(r.raw("the command's length", 1) & 0x1f)
		r.choice("command", commands)
		r.hex("command_arguments", size)
	case 0x3c:
		r.choice("dimmer", dimmerEvents)
		r.number("dimmer_steps", u8)
	case 0x50:
		r.add("timestamp", time.Unix(int64(r.raw("timestamp", 4)), 0).UTC().Format(time.RFC3339), "")
	case 0x53:
		r.text("text", int(r.raw("the text's length", 1)))
	case 0x54:
		r.hex("raw", int(r.raw("the raw value's length", 1)))
	case 0x64:
		r.choice("light_level", lightLevels)
	case 0xf1:
		readFirmwareVersion(r, 4)
	case 0xf2:
		readFirmwareVersion(r, 3)
	default:
		r.failf("object id 0x%02x is unknown, so the rest cannot be decoded", id)
	}
}

func readFirmwareVersion(r *reader, size int) {
	var parts []string
	for _, part := range r.octets("firmware_version", size) {
		parts = append(parts, strconv.Itoa(int(part)))
	}
	r.add("firmware_version", strings.Join(parts, "."), "")
}

var (
	buttonEvents = []string{
		"none", "press", "double_press", "triple_press", "long_press", "long_double_press", "long_triple_press",
		0x80: "hold_press",
		0xfe: "hold_press", // Shelly firmware before 1.0.20
	}
	commands     = []string{"off", "on", "toggle", "step_up", "step_down"}
	dimmerEvents = []string{"none", "rotate_left", "rotate_right"}
	lightLevels  = []string{"dark", "twilight", "bright"}
)

// bthomeBinarySensors uses BTHome's names, with two kinds of exception: a name that a numeric sensor also has, and a
// name that does not say which state is true. For example, BTHome's "lock" is true when it is unlocked.
var bthomeBinarySensors = [...]string{
	0x0f: "generic", "power_on", "opening",
	0x15: "battery_low", "battery_charging", "carbon_monoxide",
	0x18: "cold", "connectivity", "door", "garage_door", "gas_detected", "heat", "light", "unlocked",
	0x20: "wet", "motion", "moving", "occupancy", "plug", "presence", "problem", "running",
	0x28: "safe", "smoke", "sound", "tamper", "vibration", "window",
}

type bthomeSensor struct {
	name   string
	number number
}

var bthomeSensors = sync.OnceValue(func() map[byte]bthomeSensor {
	return map[byte]bthomeSensor{
		0x00: {"packet_id", u8},
		0x01: {"battery", u8.in("%")},
		0x02: {"temperature", s16.per(100).in("°C")},
		0x03: {"humidity", u16.per(100).in("%")},
		0x04: {"pressure", u24.per(100).in("hPa")},
		0x05: {"illuminance", u24.per(100).in("lx")},
		0x06: {"mass", u16.per(100).in("kg")},
		0x07: {"mass", u16.per(100).in("lb")},
		0x08: {"dew_point", s16.per(100).in("°C")},
		0x09: {"count", u8},
		0x0a: {"energy", u24.per(1000).in("kWh")},
		0x0b: {"power", u24.per(100).in("W")},
		0x0c: {"voltage", u16.per(1000).in("V")},
		0x0d: {"pm2_5", u16.in("µg/m³")},
		0x0e: {"pm10", u16.in("µg/m³")},
		0x12: {"co2", u16.in("ppm")},
		0x13: {"tvoc", u16.in("µg/m³")},
		0x14: {"moisture", u16.per(100).in("%")},
		0x2e: {"humidity", u8.in("%")},
		0x2f: {"moisture", u8.in("%")},
		0x3d: {"count", u16},
		0x3e: {"count", u32},
		0x3f: {"rotation", s16.per(10).in("°")},
		0x40: {"distance", u16.in("mm")},
		0x41: {"distance", u16.per(10).in("m")},
		0x42: {"duration", u24.per(1000).in("s")},
		0x43: {"current", u16.per(1000).in("A")},
		0x44: {"speed", u16.per(100).in("m/s")},
		0x45: {"temperature", s16.per(10).in("°C")},
		0x46: {"uv_index", u8.per(10)},
		0x47: {"volume", u16.per(10).in("L")},
		0x48: {"volume", u16.in("mL")},
		0x49: {"volume_flow_rate", u16.per(1000).in("m³/h")},
		0x4a: {"voltage", u16.per(10).in("V")},
		0x4b: {"gas", u24.per(1000).in("m³")},
		0x4c: {"gas", u32.per(1000).in("m³")},
		0x4d: {"energy", u32.per(1000).in("kWh")},
		0x4e: {"volume", u32.per(1000).in("L")},
		0x4f: {"water", u32.per(1000).in("L")},
		0x51: {"acceleration", u16.per(1000).in("m/s²")},
		0x52: {"gyroscope", u16.per(1000).in("°/s")},
		0x55: {"volume_storage", u32.per(1000).in("L")},
		0x56: {"conductivity", u16.in("µS/cm")},
		0x57: {"temperature", s8.in("°C")},
		0x58: {"temperature", s8.step(35, 100).in("°C")},
		0x59: {"count", s8},
		0x5a: {"count", s16},
		0x5b: {"count", s32},
		0x5c: {"power", s32.per(100).in("W")},
		0x5d: {"current", s16.per(1000).in("A")},
		0x5e: {"direction", u16.per(100).in("°")},
		0x5f: {"precipitation", u16.per(10).in("mm")},
		0x60: {"channel", u8},
		0x61: {"rotational_speed", u16.in("rpm")},
		0x62: {"speed", s32.per(1e6).in("m/s")},
		0x63: {"acceleration", s32.per(1e6).in("m/s²")},
		0x65: {"settings_revision", u8},
		0xf0: {"device_type_id", u16},
	}
})
