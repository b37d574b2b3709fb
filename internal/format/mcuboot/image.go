// Package mcuboot reads the files with which a device that boots with MCUboot is updated: an image as imgtool signs it,
// or nRF Connect SDK's zip of such images. The facts are from MCUboot's design document, under "Image format".
//
// An image is a header, the program, and then one or two areas of records, which MCUboot calls TLVs. The hash in the
// last area covers everything before that area.
package mcuboot

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"fmt"
	"hash"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	// HeaderSize is the part of a header that has fields. A header may be padded to more.
	HeaderSize = 32
	imageMagic = 0x96f3b83d

	plainAreaMagic     = 0x6907
	protectedAreaMagic = 0x6908
	// An area begins with its magic and its size, and a record with its kind and its size.
	prefixSize = 4

	encryptedFlags  = 0x04 | 0x08
	nonBootableFlag = 0x10
)

// The kinds of record.
const (
	sha256Record           = 0x10
	sha384Record           = 0x11
	sha512Record           = 0x12
	firstSignatureRecord   = 0x20
	lastSignatureRecord    = 0x24
	decompressedHashRecord = 0x71
)

var hashers = map[uint16]func() hash.Hash{
	sha256Record: sha256.New,
	sha384Record: sha512.New384,
	sha512Record: sha512.New,
}

type header struct {
	Magic, LoadAddress        uint32
	HeaderSize, ProtectedSize uint16
	ProgramSize, Flags        uint32
	Version                   Version
	_                         uint32
}

// Version is an image's version.
type Version struct {
	Major, Minor uint8
	Revision     uint16
	Build        uint32
}

// String spells the version as a Zephyr device lists it.
func (v Version) String() string {
	text := fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Revision)
	if v.Build != 0 {
		text += fmt.Sprintf(".%d", v.Build)
	}
	return text
}

// Image is an image whose structure has been checked, and its hash too unless it is encrypted.
type Image struct {
	// Bytes runs from the header to the last record. It leaves out any padding, since a padded file ends in a mark
	// that would have the bootloader take the image, or even keep it, before it was asked to.
	Bytes   []byte
	Version Version
	// Hash is the one that a device lists for the image. A compressed image has another once it is installed, which is
	// InstalledHash. For any other image the two are the same.
	Hash, InstalledHash []byte
	// IsSigned says that it has a signature. Only the device has the key by which to check that.
	IsSigned, IsEncrypted bool
	// IsSample says that Sample made it.
	IsSample bool
}

// HasHash reports whether a device that lists this hash holds the image.
func (i *Image) HasHash(listed []byte) bool {
	return bytes.Equal(listed, i.Hash) || bytes.Equal(listed, i.InstalledHash)
}

// HasMagic reports whether data begins as an image does.
func HasMagic(data []byte) bool {
	return len(data) >= 4 && binary.LittleEndian.Uint32(data) == imageMagic
}

// Parse checks an image. The message of its error reads on from the file's name.
func Parse(data []byte) (*Image, error) {
	if !HasMagic(data) {
		return nil, notAnImage(data)
	}
	var h header
	if _, err := binary.Decode(data, binary.LittleEndian, &h); err != nil {
		return nil, damaged("it ends within its header")
	}
	hashed := int64(h.HeaderSize) + int64(h.ProgramSize) + int64(h.ProtectedSize)
	switch {
	case h.HeaderSize < HeaderSize:
		return nil, damaged("its header gives itself only %d bytes", h.HeaderSize)
	case hashed > int64(len(data)):
		return nil, damaged("it has %d bytes, and its header says that there are more than %d", len(data), hashed)
	case h.Flags&nonBootableFlag != 0:
		return nil, refuse("is marked as not bootable").WithHint(useSignedImage)
	}

	image := &Image{Version: h.Version, IsEncrypted: h.Flags&encryptedFlags != 0}
	covered := data[:hashed]
	if h.ProtectedSize > 0 {
		if err := image.readProtectedArea(covered[len(covered)-int(h.ProtectedSize):]); err != nil {
			return nil, err
		}
	}
	records, size, err := readArea(data[hashed:], plainAreaMagic)
	if err != nil {
		return nil, err
	}
	image.Bytes = data[:len(covered)+size]
	if holdsImage(data[len(image.Bytes):]) {
		return nil, refuse("holds more than one image").WithHint("Upload each by itself, or use the build's zip.")
	}
	image.IsSigned = slices.ContainsFunc(records, record.isSignature)
	if err := image.checkHash(covered, records); err != nil {
		return nil, err
	}
	return image, nil
}

// holdsImage reports whether what follows an image has the header of another, as a file that joins several slots does.
func holdsImage(rest []byte) bool {
	return bytes.Contains(rest, binary.LittleEndian.AppendUint32(nil, imageMagic))
}

func (i *Image) readProtectedArea(area []byte) error {
	records, size, err := readArea(area, protectedAreaMagic)
	if err == nil && size != len(area) {
		return damaged("its header and its protected records disagree on their size")
	}
	for _, r := range records {
		if r.kind == decompressedHashRecord {
			i.InstalledHash = r.value
		}
		i.IsSample = i.IsSample || r.kind == sampleRecord && string(r.value) == SimulatedBootloader
	}
	return err
}

// checkHash finds the image's hash, and compares it with that of the bytes which it covers. An encrypted image's hash
// is of its plain text, so only the device can check it.
func (i *Image) checkHash(covered []byte, records []record) error {
	records = slices.DeleteFunc(records, func(r record) bool { return hashers[r.kind] == nil })
	if len(records) != 1 {
		return damaged("it has %d hashes, and must have one", len(records))
	}
	i.Hash = records[0].value
	if len(i.InstalledHash) == 0 {
		i.InstalledHash = i.Hash
	}
	hasher := hashers[records[0].kind]()
	hasher.Write(covered)
	if len(i.Hash) != hasher.Size() || !i.IsEncrypted && !bytes.Equal(hasher.Sum(nil), i.Hash) {
		return damaged("its bytes do not match its own hash")
	}
	return nil
}

type record struct {
	kind  uint16
	value []byte
}

func (r record) isSignature() bool {
	return r.kind >= firstSignatureRecord && r.kind <= lastSignatureRecord
}

// readArea reads the area of records with which data begins, and returns its size.
func readArea(data []byte, magic uint16) (records []record, size int, err error) {
	if len(data) < prefixSize || binary.LittleEndian.Uint16(data) != magic {
		return nil, 0, damaged("the records that follow its program are missing")
	}
	size = int(binary.LittleEndian.Uint16(data[2:]))
	if size < prefixSize || size > len(data) {
		return nil, 0, damaged("it ends within the records that follow its program")
	}
	for rest := data[prefixSize:size]; len(rest) > 0; {
		end := prefixSize
		if len(rest) >= prefixSize {
			end += int(binary.LittleEndian.Uint16(rest[2:]))
		}
		if end > len(rest) {
			return nil, 0, damaged("one of its records is longer than the room for it")
		}
		records = append(records, record{binary.LittleEndian.Uint16(rest), rest[prefixSize:end]})
		rest = rest[end:]
	}
	return records, size, nil
}

const useSignedImage = "Use the build's zephyr.signed.bin, app_update.bin or dfu_application.zip."

func refuse(format string, args ...any) *ble.Error {
	return ble.Errorf(ble.ConfigError, format, args...)
}

func damaged(format string, args ...any) error {
	return refuse("is damaged: "+format, args...).WithHint("Build or download it again, and copy it as a binary file.")
}

// notAnImage names the files that lie beside the right one in a build.
func notAnImage(data []byte) error {
	what := "it lacks the header that signing adds, as zephyr.bin and a merged image do"
	switch {
	case len(data) == 0:
		what = "it is empty"
	case bytes.HasPrefix(data, []byte(":0")), bytes.HasPrefix(data, []byte(":1")):
		what = "it is Intel HEX"
	case bytes.HasPrefix(data, []byte("\x7fELF")):
		what = "it is an ELF file"
	case bytes.HasPrefix(data, []byte("UF2\n")):
		what = "it is a UF2 file"
	}
	return refuse("is not a signed MCUboot image: %s", what).WithHint(useSignedImage)
}
