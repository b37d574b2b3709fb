package frame

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Cipher is how a device's frames or replies are encrypted, with a key that is the same for every unit.
type Cipher struct {
	Name    string  `yaml:"cipher,required" jsonschema:"aes-128-ecb."`
	Key     ble.Hex `yaml:"key,required" jsonschema:"The key, as 32 hex digits."`
	Padding string  `yaml:"padding" jsonschema:"pkcs7, the default, or zeros."`

	block cipher.Block
}

const zeroPadding = "zeros"

// Validate implements yamlfile.Validator.
func (c *Cipher) Validate() (err error) {
	if _, err := yamlfile.OneOf("cipher", c.Name, "-", []string{"aes-128-ecb"}); err != nil {
		return err
	}
	if c.Padding != "" {
		if c.Padding, err = yamlfile.OneOf("padding", c.Padding, "", []string{"pkcs7", zeroPadding}); err != nil {
			return err
		}
	}
	if len(c.Key) != aes.BlockSize {
		return yamlfile.Invalid("the key has %d bytes, and must have %d", len(c.Key), aes.BlockSize)
	}
	c.block, err = aes.NewCipher(c.Key)
	return err
}

// encrypt pads and encrypts data. c may be nil.
func (c *Cipher) encrypt(data []byte) []byte {
	if c == nil {
		return data
	}
	missing := aes.BlockSize - len(data)%aes.BlockSize
	if c.Padding == zeroPadding {
		data = append(data, make([]byte, missing%aes.BlockSize)...)
	} else {
		data = append(data, bytes.Repeat([]byte{byte(missing)}, missing)...)
	}
	for block := range slices.Chunk(data, aes.BlockSize) {
		c.block.Encrypt(block, block)
	}
	return data
}

// Decrypt returns the plain form of a message, or nil if it was not encrypted in this way. c may be nil.
func (c *Cipher) Decrypt(message []byte) []byte {
	if c == nil {
		return message
	}
	if len(message) == 0 || len(message)%aes.BlockSize != 0 {
		return nil
	}
	data := slices.Clone(message)
	for block := range slices.Chunk(data, aes.BlockSize) {
		c.block.Decrypt(block, block)
	}
	if c.Padding == zeroPadding {
		return data
	}
	last := data[len(data)-1:]
	plain, isPadded := bytes.CutSuffix(data, bytes.Repeat(last, int(last[0])))
	if !isPadded || last[0] == 0 || last[0] > aes.BlockSize {
		return nil
	}
	return plain
}
