// Package skills holds the agent Skill, for `gattkeeper setup` to install.
package skills

import _ "embed"

// Gattkeeper is gattkeeper/SKILL.md.
//
//go:embed gattkeeper/SKILL.md
var Gattkeeper []byte
