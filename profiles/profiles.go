// Package profiles embeds the device profiles that ship with Gattkeeper.
package profiles

import "embed"

// Files holds a YAML file for each profile, named after its id.
//
//go:embed *.yaml
var Files embed.FS
