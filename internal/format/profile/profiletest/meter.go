// Package profiletest reads frames as a device would, so that tests can check how strongly a device was driven.
package profiletest

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Demand is what a frame asks of one motor or heater, as a share of its usable range.
type Demand struct {
	Percent float64
	// Lock is the name of the hazard's lock, or empty if the motor is not a hazard.
	Lock string
}

// meter reads a frame in the way that the public sources say the device does. The meters share no code with the
// profiles, so that they check them independently.
// name is the name that the device advertises. The result is empty for a frame that the meter does not know.
type meter func(name string, productID int, frame []byte) []Demand

// meterOf returns the meter for a profile's frames to a characteristic, or nil. A profile whose frames mean different
// things at different characteristics has a meter for each, under a key such as "libo-elle/6001".
func meterOf(profile string, to ble.UUID) meter {
	if read := meters[profile+"/"+to.Compact()]; read != nil {
		return read
	}
	return meters[profile]
}

// lowestStep stands for a level that is on, but too low to measure.
const lowestStep = math.SmallestNonzeroFloat64

// shares returns a Demand for each value, as a share of top.
func shares(top int, values ...byte) (demands []Demand) {
	for _, v := range values {
		demands = append(demands, Demand{Percent: float64(v) * 100 / float64(top)})
	}
	return demands
}

// byteAt returns a meter for frames that hold one level, from 0 to top, at offset.
func byteAt(offset, top int) meter {
	return func(_ string, _ int, f []byte) []Demand { return shares(top, f[offset]) }
}

// hazard returns a meter that reads as read does, for an output that needs an unlock.
func hazard(lock string, read meter) meter {
	return func(name string, productID int, f []byte) []Demand {
		demands := read(name, productID, f)
		for i := range demands {
			demands[i].Lock = lock
		}
		return demands
	}
}

var meters = map[string]meter{
	"svakom-v1":      byteAt(5, 19),
	"svakom-v2":      meterSvakomV2,
	"mizzzee":        byteAt(5, 68),
	"magic-motion-1": byteAt(9, 100),
	"mizzzee-v2":     func(_ string, _ int, f []byte) []Demand { return shares(68, f[4], f[6]) },
	"magic-motion-2": func(_ string, _ int, f []byte) []Demand { return shares(100, f[9], f[14]) },
	"satisfyer":      func(_ string, _ int, f []byte) []Demand { return shares(100, f...) },
	"wevibe": func(_ string, _ int, f []byte) []Demand {
		// A motor whose bit is set runs even at level 0.
		motor := func(level, bit byte) Demand {
			if f[5]&bit == 0 {
				return Demand{}
			}
			return Demand{Percent: max(float64(level)*100/15, lowestStep)}
		}
		return []Demand{motor(f[3]>>4, 2), motor(f[3]&15, 1)}
	},
	"wevibe-8bit": func(name string, _ int, f []byte) []Demand {
		top := map[string]int{"Moxie": 12, "Vector": 12, "Melt": 22, "Bond": 27, "Nova 2": 27}[name]
		return shares(top, max(f[3], 3)-3, max(f[4], 3)-3)
	},
	"kiiroo-v21": func(name string, _ int, f []byte) []Demand {
		if name == "Pulse Interactive" {
			return shares(6, f[1])
		}
		return shares(100, f[1])
	},
	"svakom-v3": func(_ string, _ int, f []byte) []Demand {
		return map[byte][]Demand{0x03: shares(10, f[5]), 0x08: shares(1, f[4]), 0x09: shares(1, f[5])}[f[1]]
	},
	"hismith": func(_ string, _ int, f []byte) []Demand {
		return map[byte][]Demand{0x04: shares(100, f[2]), 0x06: shares(1, f[2]%0xf0)}[f[1]]
	},
	"svakom-st462a": func(_ string, _ int, f []byte) []Demand {
		return map[byte][]Demand{
			0x03: shares(5, f[5]),
			0x14: shares(5, f[5]),
			0x04: shares(255, f[5]),
			0x09: {{float64(f[4]) * 100 / 3, "suck_steps"}},
		}[f[1]]
	},
	"lovense": meterLovense,
	"xhtkj":   meterXHTKJ,

	"mysteryvibe":     func(_ string, _ int, f []byte) []Demand { return shares(56, f...) },
	"mysteryvibe-v2":  func(_ string, _ int, f []byte) []Demand { return shares(56, f...) },
	"nexus-revo":      meterNexus,
	"nobra":           func(_ string, _ int, f []byte) []Demand { return shares(15, f[0]&15) },
	"omobo":           byteAt(4, 100),
	"pink-punch":      byteAt(1, 100),
	"realov":          byteAt(2, 50),
	"sakuraneko":      byteAt(7, 100),
	"sensee":          byteAt(10, 100),
	"sexverse-v2":     byteAt(5, 20),
	"sexverse-v3":     byteAt(2, 20),
	"sexverse-v4":     byteAt(2, 99),
	"sexverse-v5":     byteAt(3, 100),
	"svakom-alex":     meterSvakomAlex,
	"svakom-alex-v2":  hazard("oscillate", byteAt(4, 3)),
	"svakom-avaneo":   svakomCommands(map[byte]meter{3: byteAt(5, 10), 8: onlyOff(4)}),
	"svakom-barnard":  meterSvakomBarnard,
	"svakom-barney":   byteAt(5, 10),
	"svakom-dice":     byteAt(5, 255),
	"svakom-iker":     svakomCommands(map[byte]meter{3: byteAt(5, 10), 7: byteAt(4, 5)}),
	"svakom-jordan":   svakomCommands(map[byte]meter{3: byteAt(5, 10), 8: byteAt(5, 5)}),
	"svakom-pulse":    svakomCommands(map[byte]meter{3: meterSvakomPulse, 5: onlyOff(2)}),
	"svakom-sam2":     svakomCommands(map[byte]meter{3: byteAt(5, 10), 9: byteAt(5, 5)}),
	"svakom-suitcase": svakomCommands(map[byte]meter{3: byteAt(5, 10), 9: onlyOff(4)}),
	"svakom-v4":       byteAt(5, 10),
	"svakom-v5":       svakomCommands(map[byte]meter{3: byteAt(5, 10), 9: patternAt(4, "oscillate")}),
	"svakom-v6":       svakomCommands(map[byte]meter{3: byteAt(5, 10), 7: byteAt(5, 5), 9: onlyOff(4, 5)}),
	"synchro":         meterSynchro,
	"tryfun-meta2":    meterTryFunMeta,
	"vorze-sa":        meterVorze,
	"xibao":           byteAt(11, 99),
	"xiuxiuda":        byteAt(7, 19),
	"xuanhuan":        byteAt(3, 10),
	"youcups":         func(_ string, _ int, f []byte) []Demand { return shares(8, f[5]-'0') },
	"youou":           byteAt(6, 247),
	"picobong": func(_ string, _ int, f []byte) []Demand {
		if f[1] == 0xff {
			return []Demand{{}}
		}
		return []Demand{{Percent: max(float64(f[2])*10, lowestStep)}} // it still turns at speed 0
	},
	"prettylove": func(_ string, _ int, f []byte) []Demand {
		switch {
		case f[1] == 0 || f[1] == 0xff:
			return []Demand{{}}
		case f[1] <= 12:
			return []Demand{{lowestStep, "patterns"}}
		}
		return unbounded
	},
	"sexverse-lg389": func(_ string, _ int, f []byte) []Demand {
		return append(shares(3, f[2]), shares(10, f[8])...)
	},
	"sexverse-v1": func(_ string, _ int, f []byte) (demands []Demand) {
		for level := 5; level < len(f); level += 3 {
			demands = append(demands, shares(255, f[level])...)
		}
		return demands
	},
	"tryfun": func(_ string, _ int, f []byte) []Demand {
		switch {
		case f[0] == 0xaa && f[2] == 6:
			return []Demand{{100 * float64(f[3]), "heat"}}
		case f[0] == 0xaa:
			return shares(9, f[3])
		case f[4] == 1:
			return []Demand{{}}
		}
		return shares(4, f[5])
	},
	"tryfun-blackhole": func(name string, _ int, f []byte) []Demand {
		if name == "TF-ROCK" {
			return shares(50, f[5])
		}
		return shares(100, f[5])
	},
	"wetoy": func(_ string, _ int, f []byte) []Demand {
		if f[0] == 0x80 {
			return []Demand{{}}
		}
		return shares(3, f[1]+1)
	},
	"wevibe-chorus": func(name string, _ int, f []byte) []Demand {
		if name == "Sync Lite" {
			return shares(15, f[3], f[4])
		}
		return shares(30, f[3], f[4])
	},
	"zalo": func(name string, _ int, f []byte) []Demand {
		switch {
		case f[0] == 2:
			return []Demand{{}}
		case name == "ZALO-King":
			return shares(4, f[1], f[2])
		}
		return shares(8, f[1], f[2])
	},
}

func meterLovense(_ string, _ int, f []byte) (demands []Demand) {
	words := strings.Split(strings.TrimSuffix(string(f), ";"), ":")
	top := 20
	switch {
	case words[0] == "Air":
		top, words = 3, words[1:]
	case words[0] == "Mply" && len(words) == 3:
		words = words[:2] // a Solace's second number is the length of its stroke
	}
	for _, word := range words[1:] {
		level, err := strconv.ParseUint(word, 10, 8)
		if err != nil {
			return nil
		}
		demands = append(demands, shares(top, byte(level))...)
	}
	return demands
}

func meterXHTKJ(_ string, id int, f []byte) []Demand {
	above := func(offset int, floor, span float64, lock string) Demand {
		raw := float64(binary.LittleEndian.Uint16(f[offset:])>>6) / 1023
		if raw > 0 {
			return Demand{max((raw-floor)/span*100, lowestStep), lock}
		}
		return Demand{}
	}
	floor := map[int]float64{1: 0.4, 3: 0.4, 4: 0.2}[id]
	if floor == 0 {
		floor = 0.3
	}
	motor := func(offset int) Demand { return above(offset, floor, 1-floor, "") }
	switch {
	case f[2] == 0 || f[2] == 0xf0 || f[2] == 0xf4:
		return []Demand{{}}
	case f[2] <= 10:
		return []Demand{{lowestStep, "modes"}}
	case id>>12 == 1 || id == 1:
		return []Demand{above(3, 0, 1, "heat"), motor(17)}
	case (id == 87 || id == 4) && string(f[15:19]) != "\x00\x19\x3f\x00":
		return []Demand{{math.Inf(1), "electrical"}}
	case id == 87 || id == 4:
		return []Demand{motor(7)}
	case id == 3 || id == 94:
		return []Demand{motor(7), above(15, 0.3, 0.4, "impact")}
	}
	return []Demand{motor(9), motor(17)}
}
