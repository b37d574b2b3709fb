package profiletest

import (
	"bytes"
	"maps"
	"math"
	"strconv"
)

func init() { maps.Copy(meters, metersActiveJoyToMyMuse) }

// bytesAt returns a meter for frames that hold a level, from 0 to top, at each of offsets.
func bytesAt(top int, offsets ...int) meter {
	return func(_ string, _ int, f []byte) (demands []Demand) {
		for _, offset := range offsets {
			demands = append(demands, shares(top, f[offset])...)
		}
		return demands
	}
}

// byOpcode returns a meter that picks one of others by the byte at offset.
func byOpcode(offset int, others map[byte]meter) meter {
	return func(name string, productID int, f []byte) []Demand {
		if read := others[f[offset]]; read != nil {
			return read(name, productID, f)
		}
		return nil
	}
}

// asksNothing is the meter of a frame that only turns something off, or sets a direction.
func asksNothing(string, int, []byte) []Demand { return []Demand{{}} }

// pattern returns the Demand of a built-in pattern, where 0 is none.
func pattern(number byte, lock string) Demand {
	if number == 0 {
		return Demand{}
	}
	return Demand{lowestStep, lock}
}

// decimalBetween returns a meter for frames that hold a level, from 0 to top, as text.
func decimalBetween(prefix, suffix string, top int) meter {
	return func(_ string, _ int, f []byte) []Demand {
		digits := bytes.TrimSuffix(bytes.TrimPrefix(f, []byte(prefix)), []byte(suffix))
		level, err := strconv.ParseUint(string(digits), 10, 8)
		if err != nil {
			return nil
		}
		return shares(top, byte(level))
	}
}

var metersActiveJoyToMyMuse = map[string]meter{
	"activejoy":          byOpcode(1, map[byte]meter{0x01: byteAt(5, 255)}),
	"adrienlastic":       decimalBetween("MotorValue:", ";", 16),
	"amorelie-joy":       byteAt(2, 100),
	"aneros":             byteAt(1, 127),
	"bananasome":         bytesAt(255, 2, 3, 4),
	"cachito":            byOpcode(0, map[byte]meter{0x02: byteAt(2, 5), 0x03: byteAt(2, 100)}),
	"cowgirl":            bytesAt(0x90, 2, 3),
	"cueme":              func(_ string, _ int, f []byte) []Demand { return shares(15, f[0]&15) },
	"cupido":             byteAt(5, 255),
	"deepsire":           byteAt(5, 255),
	"feelingso":          bytesAt(19, 3, 4),
	"foreo":              byteAt(2, 10),
	"fox":                byteAt(4, 3),
	"hgod":               byOpcode(1, map[byte]meter{0x03: byteAt(4, 1), 0x04: byteAt(5, 10)}),
	"hismith-mini":       byOpcode(1, map[byte]meter{0x01: asksNothing, 0x03: byteAt(2, 100), 0x05: byteAt(2, 100)}),
	"itoys":              byOpcode(1, map[byte]meter{0x01: byteAt(4, 3), 0x06: byteAt(5, 255)}),
	"jejoue":             byteAt(1, 5),
	"joyhub":             meterJoyHub,
	"kiiroo-powershot":   bytesAt(100, 3, 4),
	"kiiroo-prowand":     bytesAt(255, 4, 5),
	"kiiroo-spot":        byteAt(5, 100),
	"kiiroo-v1":          decimalBetween("", ",\n", 4),
	"kiiroo-v2-vibrator": bytesAt(100, 0, 1, 2),
	"leten":              byOpcode(0, map[byte]meter{0x02: byteAt(1, 25)}),
	"libo-elle/6002":     byteAt(0, 3),
	"lovedistance":       byOpcode(0, map[byte]meter{0xf3: byteAt(2, 121)}),
	"lovehoney-desire":   byteAt(2, 127),
	"magic-motion-3":     byteAt(9, 77),
	"magic-motion-4":     bytesAt(100, 9, 14),
	"mannuo":             hazard("vibrate", byteAt(6, 3)),
	"maxpro":             bytesAt(100, 6, 8),
	"meese":              byOpcode(2, map[byte]meter{0x01: byteAt(3, 10), 0x02: byteAt(3, 3)}),
	"mymuselinkplus":     byteAt(6, 3),
	"htk-bm": func(_ string, _ int, f []byte) []Demand {
		return map[byte][]Demand{0x0b: shares(1, 1, 1), 0x0c: shares(1, 1), 0x0d: shares(1, 1), 0x0f: {{}}}[f[0]]
	},
	"libo-elle/6001": func(_ string, _ int, f []byte) []Demand {
		if f[0] != 0 {
			return []Demand{{math.Inf(1), "electrical"}}
		}
		return []Demand{{}}
	},
	"libo-shark": func(_ string, _ int, f []byte) []Demand {
		return append(shares(3, f[0]>>4), pattern(f[0]&15, "inflate"))
	},
	"libo-vibes/6001": func(name string, _ int, f []byte) []Demand {
		if name == "Yuyi" {
			return shares(99, f[0])
		}
		return shares(100, f[0])
	},
	"libo-vibes/6002": func(_ string, _ int, f []byte) []Demand { return []Demand{pattern(f[0], "suck")} },
	"lovenuts": func(_ string, _ int, f []byte) (demands []Demand) {
		for _, pair := range f[4:14] {
			demands = append(demands, shares(15, pair>>4, pair&15)...)
		}
		return demands
	},
	"luvmazer": byOpcode(1, map[byte]meter{
		0x01: byteAt(5, 255), 0x06: byteAt(5, 255), 0x0f: byteAt(5, 255), 0x0d: byteAt(5, 54),
	}),
	"motorbunny": byOpcode(0, map[byte]meter{
		0xff: bytesAt(255, 1, 3, 5, 7, 9, 11, 13),
		0xaf: bytesAt(255, 2, 4, 6, 8, 10, 12, 14),
		0xf0: asksNothing,
		0xa0: asksNothing,
	}),
	"muse": func(_ string, _ int, f []byte) []Demand {
		if f[1] == 0 {
			return []Demand{pattern(f[0], "patterns")}
		}
		return shares(9, f[0])
	},
}

// joyHubSuction has the highest level of each model that has suction or air.
var joyHubSuction = map[string]int{
	"J-Virtuoso": 1, "J-Mariner": 2, "J-VortexTongue": 3, "J-VortexTongue2": 3, "J-Virtuoso2": 3, "J-RoseLin": 4,
	"J-MarsLion": 5, "J-MarsLion2": 5, "J-Lagoon": 5, "J-ROSEBUD": 5, "J-Maiden": 5, "J-LACH": 5,
	"J-Mysticolor": 7, "J-Mecha": 7, "J-MowgliII": 7, "J-Mirage3": 7, "J-MaxSensr": 7, "J-RoseVore": 7,
	"J-Myrna": 9, "J-MoonHorn": 9, "J-Marshal": 9, "J-Mace2": 9, "J-Markel": 9, "J-Melody": 9,
}

func meterJoyHub(name string, _ int, f []byte) []Demand {
	top, hasSuction := joyHubSuction[name]
	switch {
	case f[1] == 0x03:
		return shares(255, f[2:6]...)
	case f[1] == 0x04:
		return []Demand{{100 * float64(f[2]), "heat"}}
	case f[1] == 0x24:
		return []Demand{{100 * float64(f[2]), "spray"}}
	case hasSuction && (f[1] == 0x07 || f[1] == 0x0d):
		return shares(top, f[4])
	}
	return nil
}
