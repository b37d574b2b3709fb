package firmware

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/mcuboot"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// DefaultRestartTimeout is in seconds. A bootloader that swaps a large image in external flash takes over a minute.
const DefaultRestartTimeout = 120.0

// Request is what every operation that changes a device takes.
type Request struct {
	hub.Target
	access.Confirmation
	RestartTimeout float64 `json:"restart_timeout,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds to wait for it after a restart or a lost link. Default 120."`
}

// UploadRequest sends a file's images.
type UploadRequest struct {
	Request
	Source
}

// UpdateRequest has a device run a file's images.
type UpdateRequest struct {
	Request
	Source
	NoConfirm bool `json:"no_confirm,omitempty" jsonschema:"Leave the new image on test, so that a restart undoes it. Default false."`
}

// TestRequest marks an image that has been uploaded.
type TestRequest struct {
	Request
	Hash string `json:"hash,omitempty" jsonschema:"The start of the image's hash. Default: the only image that is not running."`
}

// ConfirmRequest has a device keep what it runs.
type ConfirmRequest struct {
	Request
	Expected
}

// Expected is a Source that may be left out.
type Expected struct {
	File   string `json:"file,omitempty" jsonschema:"Fail unless the device runs this file's image. Default: whatever it runs."`
	Base64 string `json:"file_base64,omitempty" maxLength:"4000000" jsonschema:"For programs: the file's bytes. Default: read the file."`
}

// Source is a signed image, or a zip of them.
type Source struct {
	File string `json:"file" jsonschema:"A signed .bin, or nRF Connect SDK's .zip, in the evidence directory."`
	// Base64 lets a command line send its own file to a server. File is then only a name.
	Base64 string `json:"file_base64,omitempty" maxLength:"4000000" jsonschema:"For programs: the file's bytes. Default: read the file."`
}

// Load reads and checks a file now, so that a mistake shows before the radio is opened. The Source carries its bytes.
func Load(folder files.Folder, path string) (Source, error) {
	data, err := mcuboot.ReadFile(folder, path)
	if err != nil {
		return Source{}, err
	}
	name := filepath.Base(path)
	_, err = mcuboot.Open(name, data)
	return Source{name, base64.StdEncoding.EncodeToString(data)}, err
}

// open returns the source's images. A nil source has none.
func (s *Source) open(folder files.Folder) (_ mcuboot.Package, err error) {
	var data []byte
	switch {
	case s == nil:
		return nil, nil
	case s.Base64 == "":
		data, err = mcuboot.ReadFile(folder, s.File)
	default:
		if data, err = base64.StdEncoding.DecodeString(s.Base64); err != nil {
			err = ble.Errorf(ble.ConfigError, "file_base64 is not base64").WithHint("Leave it out, and name a file.")
		}
	}
	if err != nil {
		return nil, err
	}
	return mcuboot.Open(s.File, data)
}

// describe names a package's images, for the audit log.
func describe(parts mcuboot.Package) string { return strings.Join(lists.Map(parts, nameOf), ", ") }

// name is how messages speak of an image. Two builds often have the same version, so it has the start of the hash too.
func name(version string, hash []byte) string {
	return fmt.Sprintf("%s (%.4x)", ble.StorableText(version), hash)
}
