// Package unseal decrypts advertisements with the key that a device's owner has given.
package unseal

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"fmt"

	"github.com/pion/dtls/v3/pkg/crypto/ccm"
)

// The sizes, in bytes, of a device's key and of the tag that authenticates an advertisement.
const (
	KeySize = 16
	TagSize = 4
)

// The reasons why an advertisement cannot be decrypted. They go into results, so none may ever hold a key.
var (
	errNoKey = errors.New("the data is encrypted and needs the owner's key: give it with --device-key ADDRESS=KEY")

	ErrWrongKey  = errors.New("decryption failed: the key is wrong for this device, or the data is damaged")
	ErrNoAddress = errors.New("decryption needs the device's address, and its id is not one")
)

// NewCipher returns AES-128 with a device's key, which is nil if the owner has given none.
func NewCipher(key []byte) (cipher.Block, error) {
	switch {
	case len(key) == 0:
		return nil, errNoKey
	case len(key) != KeySize:
		return nil, fmt.Errorf("the key should have %d bytes, and has %d", KeySize, len(key))
	}
	return aes.NewCipher(key)
}

// OpenCCM decrypts and authenticates sealed, which ends with its tag.
func OpenCCM(block cipher.Block, nonce, sealed, associated []byte) ([]byte, error) {
	aead, err := ccm.NewCCM(block, TagSize, len(nonce))
	if err != nil {
		return nil, err
	}
	plain, err := aead.Open(nil, nonce, sealed, associated)
	if err != nil {
		return nil, ErrWrongKey
	}
	return plain, nil
}
