package decode

import (
	"crypto/aes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/pion/dtls/v3/pkg/crypto/ccm"
)

// The flags in BTHome's first byte, by bit number. The top three bits of that byte are the version.
const (
	bthomeEncrypted = iota
	bthomeHasAddress
	bthomeTriggerBased
)

const bthomeKeySize, bthomeCounterSize, bthomeTagSize = 16, 4, 4

// decodeBTHome follows bthome.io/format. address is nil on a system that hides devices' addresses.
func decodeBTHome(data, address, key []byte) *Value {
	if len(data) == 0 {
		return nil
	}
	value := layout{"bthome_v2", func(r *reader) { readBTHome(r, address, key) }}.decode(data)
	numberRepeats(value.Fields)
	return value
}

func readBTHome(r *reader, address, key []byte) {
	info := r.flags(1)
	if version := info >> 5; version != 2 {
		r.failf("the data says that it is BTHome version %d, not 2", version)
	}
	if info.has(bthomeHasAddress) {
		address = r.octets("address", 6)
	}
	if info.has(bthomeEncrypted) {
		ciphertext := r.take("the encrypted payload", max(len(r.data)-bthomeCounterSize-bthomeTagSize, 1))
		counter := r.take("the encryption counter", bthomeCounterSize)
		tag := r.take("the authentication tag", bthomeTagSize)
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
	switch {
	case len(key) == 0:
		return nil, errors.New("the data is encrypted and needs the owner's key: give it with --bthome-key ADDRESS=KEY")
	case len(key) != bthomeKeySize:
		return nil, fmt.Errorf("the key has %s, and a BTHome key has %d", byteCount(len(key)), bthomeKeySize)
	case address == nil:
		return nil, errors.New("decryption needs the device's address, and its id is not one")
	}
	nonce := slices.Concat(address, binary.LittleEndian.AppendUint16(nil, bthomeService), []byte{info}, counter)
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	aead, err := ccm.NewCCM(block, bthomeTagSize, len(nonce))
	if err != nil {
		return nil, err
	}
	plain, err := aead.Open(nil, nonce, sealed, nil)
	if err != nil {
		return nil, errors.New("decryption failed: the key is wrong for this device, or the data is damaged")
	}
	return plain, nil
}

// numberRepeats renames the second "button" to "button_2", and so on.
func numberRepeats(fields Fields) {
	seen := map[string]int{}
	for i, field := range fields {
		seen[field.Name]++
		if seen[field.Name] > 1 {
			fields[i].Name += "_" + strconv.Itoa(seen[field.Name])
		}
	}
}
