package reading

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/unseal"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Sender is the device that a value came from.
type Sender struct {
	ID string
	// Key is the owner's key for the device, or nil.
	Key []byte
}

// Encryption says how the part of a value that follows its header is encrypted.
type Encryption struct {
	Line       yamlfile.Line
	When       *expression.Expr `yaml:"when" jsonschema:"A condition on the header. A value that fails it is not encrypted."`
	Cipher     Cipher           `yaml:"cipher,required" jsonschema:"The cipher, with a key of 128 bits."`
	Key        ble.Hex          `yaml:"key" jsonschema:"The key, if every such device has the same one. Otherwise the owner gives it with --device-key."`
	Nonce      []Piece          `yaml:"nonce" jsonschema:"The pieces of the nonce, or of the first counter block, which is padded with zeros."`
	Associated ble.Hex          `yaml:"associated" jsonschema:"For aes-ccm, the associated data."`
	Trailer    scalar.Offset    `yaml:"trailer" jsonschema:"How many bytes follow the encrypted ones. For aes-ccm, the last four are the tag."`
	KeyCheck   *Piece           `yaml:"key_check" jsonschema:"A piece of the value that repeats the start of the key."`
	Check      *expression.Expr `yaml:"check" jsonschema:"A condition on the fields that every real value meets. If it fails, the key is taken to be wrong."`
}

// Cipher names a mode of AES-128.
type Cipher string

const (
	ccmCipher Cipher = "aes-ccm"
	ctrCipher Cipher = "aes-ctr"
	ecbCipher Cipher = "aes-ecb"
)

// Ciphers lists the names of the ciphers.
var Ciphers = []string{string(ccmCipher), string(ctrCipher), string(ecbCipher)}

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Cipher) UnmarshalText(text []byte) error {
	word, err := yamlfile.OneOf("cipher", string(text), "-", Ciphers)
	*c = Cipher(word)
	return err
}

// Validate implements yamlfile.Validator.
func (e *Encryption) Validate() error {
	const shortestCCMNonce, longestCCMNonce = 7, 13
	var nonceSize int
	for _, piece := range e.Nonce {
		nonceSize += piece.size()
	}
	switch {
	case e.Key != nil && len(e.Key) != unseal.KeySize:
		return yamlfile.Invalid("the key must have %d bytes", unseal.KeySize)
	case e.Cipher == ccmCipher && (nonceSize < shortestCCMNonce || nonceSize > longestCCMNonce):
		const problem = "the nonce has %d bytes, and aes-ccm takes %d to %d"
		return yamlfile.Invalid(problem, nonceSize, shortestCCMNonce, longestCCMNonce)
	case e.Cipher == ccmCipher && e.Trailer < unseal.TagSize:
		return yamlfile.Invalid("aes-ccm needs a `trailer:` of at least %d bytes, for its tag", unseal.TagSize)
	case e.Cipher == ctrCipher && (nonceSize == 0 || nonceSize > aes.BlockSize):
		return yamlfile.Invalid("the nonce has %d bytes, and aes-ctr takes 1 to %d", nonceSize, aes.BlockSize)
	case e.Cipher == ecbCipher && nonceSize > 0, e.Cipher != ccmCipher && e.Associated != nil:
		return yamlfile.Invalid("aes-ecb takes no nonce, and only aes-ccm takes associated data")
	case e.KeyCheck != nil && e.KeyCheck.size() > unseal.KeySize:
		return yamlfile.Invalid("`key_check:` is longer than a key")
	}
	return nil
}

func (e *Encryption) needsSender() bool {
	return e.Key == nil || slices.ContainsFunc(e.Nonce, func(p Piece) bool { return p.isAddress })
}

var errTooShort = errors.New("the value is too short to be decrypted")

// open decrypts body, which is the part of the whole value that follows its header.
func (e *Encryption) open(sender Sender, whole, body []byte) ([]byte, error) {
	if len(body) <= int(e.Trailer) {
		return nil, errTooShort
	}
	sealed := body[:len(body)-int(e.Trailer)]
	key := sender.Key
	if e.Key != nil {
		key = e.Key
	}
	block, err := unseal.NewCipher(key)
	if err != nil {
		return nil, err
	}
	if e.KeyCheck != nil {
		start, err := e.KeyCheck.in(sender, whole)
		if err != nil {
			return nil, err
		}
		if !slices.Equal(start, key[:len(start)]) {
			return nil, unseal.ErrWrongKey
		}
	}
	var nonce []byte
	for _, piece := range e.Nonce {
		part, err := piece.in(sender, whole)
		if err != nil {
			return nil, err
		}
		nonce = append(nonce, part...)
	}
	switch e.Cipher {
	case ccmCipher:
		return unseal.OpenCCM(block, nonce, slices.Concat(sealed, whole[len(whole)-unseal.TagSize:]), e.Associated)
	case ctrCipher:
		plain := make([]byte, len(sealed))
		counter := slices.Concat(nonce, make([]byte, aes.BlockSize-len(nonce)))
		cipher.NewCTR(block, counter).XORKeyStream(plain, sealed)
		return plain, nil
	default:
		return openECB(block, sealed)
	}
}

func openECB(block cipher.Block, sealed []byte) ([]byte, error) {
	if len(sealed)%aes.BlockSize != 0 {
		return nil, errors.New("the encrypted part is not a whole number of blocks")
	}
	plain := slices.Clone(sealed)
	for each := range slices.Chunk(plain, aes.BlockSize) {
		block.Decrypt(each, each)
	}
	return plain, nil
}

// Piece is some bytes of a nonce. It is written as hex, as address or reversed_address, or as a range of the whole
// value, such as bytes 2 to 4. A negative offset counts from the end, where -1 is the last byte.
type Piece struct {
	fixed                 []byte
	isAddress, isReversed bool
	first, last           int
}

var rangeSyntax = scalar.LazyRegexp(`^bytes? (-?\d{1,3})(?: to (-?\d{1,3}))?$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Piece) UnmarshalText(text []byte) error {
	word := strings.TrimSpace(string(text))
	if word == "address" || word == "reversed_address" {
		*p = Piece{isAddress: true, isReversed: word != "address"}
		return nil
	}
	if ends := rangeSyntax().FindStringSubmatch(word); ends != nil {
		p.first, _ = strconv.Atoi(ends[1])
		p.last = p.first
		if ends[2] != "" {
			p.last, _ = strconv.Atoi(ends[2])
		}
		if p.first <= p.last && (p.first < 0) == (p.last < 0) {
			return nil
		}
	} else if fixed, err := ble.ParseHex(word); err == nil && len(fixed) > 0 {
		p.fixed = fixed
		return nil
	}
	return yamlfile.Invalid("%s is not a piece of a nonce", ble.Quote(word)).
		WithHint("Give hex, address, reversed_address, or a range such as `bytes 2 to 4` or `bytes -7 to -5`.")
}

func (p *Piece) size() int {
	const addressSize = 6
	switch {
	case p.fixed != nil:
		return len(p.fixed)
	case p.isAddress:
		return addressSize
	}
	return p.last - p.first + 1
}

func (p *Piece) in(sender Sender, whole []byte) ([]byte, error) {
	switch {
	case p.fixed != nil:
		return p.fixed, nil
	case p.isAddress:
		address, ok := ble.Address(sender.ID)
		if !ok {
			return nil, unseal.ErrNoAddress
		}
		if p.isReversed {
			slices.Reverse(address)
		}
		return address, nil
	}
	first := p.first
	if first < 0 {
		first += len(whole)
	}
	if first < 0 || first+p.size() > len(whole) {
		return nil, errTooShort
	}
	return whole[first:][:p.size()], nil
}
