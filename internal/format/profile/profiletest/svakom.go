package profiletest

import "math"

// unbounded is what a frame asks if no profile may send it, such as one that starts a heater that is not driven.
var unbounded = []Demand{{Percent: math.Inf(1)}}

// svakomCommands returns a meter for SVAKOM's frames, whose second byte says which motor they are for.
func svakomCommands(byCommand map[byte]meter) meter {
	return func(name string, productID int, f []byte) []Demand {
		if read := byCommand[f[1]]; read != nil {
			return read(name, productID, f)
		}
		return nil
	}
}

// onlyOff returns a meter for a motor or heater that is never driven, so that the bytes at offsets must be zero.
func onlyOff(offsets ...int) meter {
	return func(_ string, _ int, f []byte) []Demand {
		for _, offset := range offsets {
			if f[offset] != 0 {
				return unbounded
			}
		}
		return []Demand{{}}
	}
}

// patternAt returns a meter for frames that hold the number of a pattern at offset, and no level.
func patternAt(offset int, lock string) meter {
	return func(_ string, _ int, f []byte) []Demand {
		if f[offset] == 0 {
			return []Demand{{}}
		}
		return []Demand{{lowestStep, lock}}
	}
}

func meterSvakomAlex(_ string, _ int, f []byte) []Demand {
	if f[4] == 0xff {
		return []Demand{{}}
	}
	return shares(3, f[4])
}

var meterSvakomBarnard = svakomCommands(map[byte]meter{
	3: hazard("vibrate", byteAt(4, 3)),
	8: hazard("oscillate", byteAt(4, 3)),
})

// meterSvakomPulse reads a speed that counts from 1, which is off.
func meterSvakomPulse(name string, _ int, f []byte) []Demand {
	if name == "QH-HX029A-B" {
		return shares(5, f[5]-1)
	}
	return shares(9, f[5]-1)
}

func meterSvakomV2(name string, _ int, f []byte) []Demand {
	if name == "STG05A" && f[1] == 3 {
		return shares(1, f[4]) // the Aravinda ignores the level
	}
	return shares(10, f[5])
}
