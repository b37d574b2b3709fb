// Package profiles embeds the device profiles that ship with Gattkeeper.
package profiles

import "embed"

// Files holds a YAML file for each profile, named after its id. The lock-only profiles are in the folder locked, and
// those of devices that are only read are in sensors.
//
//go:embed *.yaml locked/*.yaml sensors/*.yaml
var Files embed.FS

// Index says what each profile is looked up by, so that only those near a device are parsed. It is generated.
//
//go:embed index.txt
var Index string
