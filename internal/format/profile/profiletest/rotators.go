package profiletest

// directionBit is the bit of a speed byte in which several makers give the direction.
const directionBit = 0x80

func meterNexus(_ string, _ int, f []byte) []Demand {
	switch {
	case f[1] == 0:
		return []Demand{{}}
	case f[2] == 1:
		return shares(10, f[5])
	case f[4] > 2:
		return shares(2, f[4]-2)
	}
	return shares(2, f[4])
}

func meterSynchro(_ string, _ int, f []byte) []Demand { return shares(6, f[2]&^directionBit) }

// meterVorze reads a frame whose first byte is the model.
func meterVorze(_ string, _ int, f []byte) []Demand {
	switch f[0] {
	case 1, 2:
		return shares(99, f[2]&^directionBit)
	case 5:
		return shares(99, f[1]&^directionBit, f[2]&^directionBit)
	case 6, 7:
		return shares(100, f[2])
	case 9:
		return shares(99, f[1], f[2])
	}
	return nil
}

func meterTryFunMeta(_ string, _ int, f []byte) []Demand {
	const rotation = 0x0e
	if f[6] == rotation && f[7]&directionBit != 0 {
		return shares(100, ^f[7])
	}
	return shares(100, f[7])
}
