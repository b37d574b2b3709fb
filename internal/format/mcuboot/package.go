package mcuboot

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

const (
	// MaxFileSize bounds a file, and the images of a zip together.
	MaxFileSize = 16 << 20
	// maxParts bounds the images in a zip.
	maxParts = 8
)

// Package is what one file holds: a single image, or the images of a zip, in the order of their numbers.
type Package []Part

// Part is one image of a package.
type Part struct {
	*Image
	// Number says which of the device's programs it replaces. The application is 0.
	Number int
	// Slot is nil unless the image runs in place, and so was linked for this slot alone. The package then has a part
	// for each slot.
	Slot *int
}

var names = files.Names{What: "a firmware image", Suffixes: []string{".bin", ".img", ".zip"}}

// ReadFile returns the bytes of a file that may be a package.
func ReadFile(folder files.Folder, name string) ([]byte, error) {
	file, err := folder.For(names).Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := readAtMost(file)
	return data, files.Error(name, err)
}

func readAtMost(from io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(from, MaxFileSize+1))
	if len(data) > MaxFileSize {
		return nil, errors.New("it has more than 16 MiB, which is the most for firmware")
	}
	return data, err
}

// Open checks the bytes of a file, and returns its images. name is for errors.
func Open(name string, data []byte) (Package, error) {
	parts, err := openImageOrZip(data)
	if err != nil {
		return nil, about(ble.Quote(path.Base(name)), err)
	}
	return parts, nil
}

// about completes the message of one of this package's errors.
func about(subject string, err error) error {
	failure := ble.AsError(err)
	failure.Message = subject + " " + failure.Message
	return failure
}

func openImageOrZip(data []byte) (Package, error) {
	if bytes.HasPrefix(data, []byte("PK")) {
		return openZip(data)
	}
	image, err := Parse(data)
	return Package{{Image: image}}, err
}

// manifest is the file manifest.json, as nRF Connect SDK's generate_zip.py writes it. Its numbers are strings.
type manifest struct {
	Files []struct {
		File  string      `json:"file"`
		Image json.Number `json:"image_index"`
		Slot  json.Number `json:"slot"`
	} `json:"files"`
	// OfOlderSDK is what the nRF5 SDK's packages have instead.
	OfOlderSDK any `json:"manifest"`
}

func openZip(data []byte) (parts Package, err error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, damaged("%w", err)
	}
	m, err := readManifest(archive)
	if err != nil {
		return nil, err
	}
	unpacked := 0
	for _, entry := range m.Files {
		content, err := readEntry(archive, entry.File)
		if err != nil {
			return nil, damaged("%s cannot be read: %w", ble.Quote(entry.File), err)
		}
		unpacked += len(content)
		if unpacked > MaxFileSize {
			return nil, refuse("unpacks to more than 16 MiB, which is the most for firmware").WithHint(useSignedImage)
		}
		var part Part
		if part.Image, err = Parse(content); err != nil {
			return nil, about("holds "+ble.Quote(entry.File)+", which", err)
		}
		number, wrongNumber := strconv.ParseUint(cmp.Or(entry.Image.String(), "0"), 10, 8)
		slot, wrongSlot := strconv.ParseUint(cmp.Or(entry.Slot.String(), "0"), 10, 8)
		if wrongNumber != nil || wrongSlot != nil {
			return nil, damaged("its manifest gives %s a wrong image_index or slot", ble.Quote(entry.File))
		}
		part.Number = int(number)
		if entry.Slot != "" {
			part.Slot = new(int(slot) % 2) // some builds count the slots of all images together
		}
		if slices.ContainsFunc(parts, part.competesWith) {
			return nil, refuse("has two files for image %d, and does not say which slot each is for", part.Number).
				WithHint("Unpack it, and give the .bin file that you mean.")
		}
		parts = append(parts, part)
	}
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(a.Number, b.Number) })
	return parts, nil
}

func (p Part) competesWith(other Part) bool {
	return p.Number == other.Number && (p.Slot == nil || other.Slot == nil || *p.Slot == *other.Slot)
}

func readManifest(archive *zip.Reader) (m manifest, err error) {
	text, err := readEntry(archive, "manifest.json")
	if errors.Is(err, fs.ErrNotExist) {
		return m, refuse("is a zip with no manifest.json").
			WithHint("Use the build's dfu_application.zip itself. If this zip holds that file, unpack it first.")
	}
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &m)
	}
	switch {
	case err != nil:
		return m, damaged("its manifest.json cannot be read: %s", ble.StorableText(err.Error()))
	case m.OfOlderSDK != nil:
		return m, refuse("is a package for the nRF5 SDK's Secure DFU, which is not MCUmgr").
			WithHint("Send it with Nordic's nrfutil or nRF Device Firmware Update.")
	case len(m.Files) == 0 || len(m.Files) > maxParts:
		return m, refuse("lists %d files in its manifest, and must list from 1 to %d", len(m.Files), maxParts).
			WithHint(useSignedImage)
	}
	return m, nil
}

func readEntry(archive *zip.Reader, name string) ([]byte, error) {
	entry, err := archive.Open(name)
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, inPath.Err // without the name, which is the zip's own text
	}
	if err != nil {
		return nil, err
	}
	defer entry.Close()
	return readAtMost(entry)
}
