package mcuboot

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
	"regexp"
	"strconv"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// SimulatedBootloader is the name that the simulator's bootloader gives. Only such a device may be sent a sample.
const SimulatedBootloader = "Gattkeeper simulator"

// sampleRecord is a kind of record that MCUboot leaves to vendors.
const sampleRecord = 0xa0

// SampleSize is the size of the program in a usual sample, which is about that of a small Bluetooth application.
const SampleSize = 150_000

// Sample makes an image for a simulated board. Its program is size bytes of noise, which are the same for each version.
func Sample(version Version, size int) []byte {
	protected := area(protectedAreaMagic, record{sampleRecord, []byte(SimulatedBootloader)})
	image, _ := binary.Append(nil, binary.LittleEndian, header{ // a header has a fixed size, so this cannot fail
		Magic: imageMagic, HeaderSize: HeaderSize, ProtectedSize: uint16(len(protected)),
		ProgramSize: uint32(size), Version: version,
	})
	program := make([]byte, size)
	_, _ = rand.NewChaCha8(sha256.Sum256(image)).Read(program) // it never fails
	image = append(append(image, program...), protected...)
	hash := sha256.Sum256(image)
	return append(image, area(plainAreaMagic, record{sha256Record, hash[:]})...)
}

// area returns an area that has one record.
func area(magic uint16, only record) []byte {
	size := uint16(len(only.value))
	prefixes, _ := binary.Append(nil, binary.LittleEndian, []uint16{magic, 2*prefixSize + size, only.kind, size})
	return append(prefixes, only.value...)
}

var versionPattern = regexp.MustCompile(`^\s*[vV]?(\d+)\.(\d+)\.(\d+)(?:[.+](\d+))?\s*$`)

// UnmarshalText reads a version such as 1.2.3. A build number may follow a dot or a plus sign.
func (v *Version) UnmarshalText(text []byte) error {
	wrong := ble.Errorf(ble.ConfigError, "%s is not an image's version", ble.Quote(string(text))).
		WithHint("Give three numbers, such as 1.2.0. The first two go up to 255, and the third to 65535.")
	parts := versionPattern.FindStringSubmatch(string(text))
	if parts == nil {
		return wrong
	}
	var numbers [4]uint64
	for i, bits := range []int{8, 8, 16, 32} {
		var err error
		if numbers[i], err = strconv.ParseUint("0"+parts[i+1], 10, bits); err != nil {
			return wrong
		}
	}
	*v = Version{uint8(numbers[0]), uint8(numbers[1]), uint16(numbers[2]), uint32(numbers[3])}
	return nil
}
