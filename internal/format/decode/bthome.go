package decode

import (
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/unseal"
)

// The flags in BTHome's first byte, by bit number. The top three bits of that byte are the version.
const (
	bthomeEncrypted = iota
	bthomeHasAddress
	bthomeTriggerBased
)

const bthomeCounterSize = 4

// bthomeEvents are the objects that a device sends only at the moment when they happen.
var bthomeEvents = Fields{
	{Name: "button", Value: "none", IsEvent: true},
	{Name: "dimmer", Value: "none", IsEvent: true},
}

// decodeBTHome follows bthome.io/format. id is the device's, and is not an address on a system that hides those.
func decodeBTHome(data []byte, id string, key []byte) *Value {
	if len(data) == 0 {
		return nil
	}
	value := layout{"bthome_v2", func(r *reader) { readBTHome(r, id, key) }}.decode(data)
	NumberRepeats(value.Fields)
	value.Possible = bthomeEvents
	return value
}

func readBTHome(r *reader, id string, key []byte) {
	info := r.flags(1)
	if version := info >> 5; version != 2 {
		r.failf("the data says that it is BTHome version %d, not 2", version)
	}
	var address []byte
	if info.has(bthomeHasAddress) {
		address = r.octets("address", 6)
	} else if info.has(bthomeEncrypted) {
		address, _ = ble.Address(id)
	}
	if info.has(bthomeEncrypted) {
		ciphertext := r.take("the encrypted payload", max(len(r.data)-bthomeCounterSize-unseal.TagSize, 1))
		counter := r.take("the encryption counter", bthomeCounterSize)
		tag := r.take("the authentication tag", unseal.TagSize)
		if r.failed() {
			return
		}
		var err error
		if r.data, err = decryptBTHome(slices.Concat(ciphertext, tag), key, address, byte(info), counter); err != nil {
			r.failf("%v", err)
		}
		r.addNumber("encryption_counter", uint64(binary.LittleEndian.Uint32(counter)), u32)
	}
	if info.has(bthomeHasAddress) {
		r.addAddress("address", address)
	}
	if info.has(bthomeTriggerBased) {
		r.add("trigger_based", true, "")
	}
	for r.more() {
		readBTHomeObject(r)
	}
}

// decryptBTHome follows bthome.io/encryption.
func decryptBTHome(sealed, key, address []byte, info byte, counter []byte) ([]byte, error) {
	block, err := unseal.NewCipher(key)
	if err != nil {
		return nil, err
	}
	if address == nil {
		return nil, unseal.ErrNoAddress
	}
	nonce := slices.Concat(address, binary.LittleEndian.AppendUint16(nil, bthomeService), []byte{info}, counter)
	return unseal.OpenCCM(block, nonce, sealed, nil)
}

// NumberRepeats renames the second "button" to "button_2", and so on.
func NumberRepeats(fields Fields) {
	for i := len(fields) - 1; i > 0; i-- {
		place := 1
		for _, earlier := range fields[:i] {
			if earlier.Name == fields[i].Name {
				place++
			}
		}
		if place > 1 {
			fields[i].Name += "_" + strconv.Itoa(place)
		}
	}
}
