// Package target reads the ways in which a request names a device or a characteristic, and matches them against what a
// radio has found. It does no I/O.
package target

import (
	"regexp"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// RecordedDevice is the selector for the device of a radio that is itself a recording. With a number after it, it
// names a capture that has been opened as a device.
const RecordedDevice = "replay:"

// IsRecorded reports whether an id is that of a recording, and not of a live device.
func IsRecorded(id string) bool { return strings.HasPrefix(strings.ToLower(id), RecordedDevice) }

// Kind says whether a selector is an id or a name, going by its prefix.
type Kind string

// The kinds. A selector with no prefix may be either an id or a name.
const (
	Either Kind = ""
	ID     Kind = "id"
	Name   Kind = "name"
)

// Selector is how a request names a device: id:X, name:X, or a bare X.
type Selector struct {
	Kind  Kind
	Value string
}

// Parse reads a selector. It accepts any text. Value is empty if the text is blank.
func Parse(text string) Selector {
	prefix, rest, found := strings.Cut(strings.TrimSpace(text), ":")
	if kind := Kind(strings.ToLower(prefix)); found && (kind == ID || kind == Name) {
		return Selector{kind, strings.TrimSpace(rest)}
	}
	return Selector{Either, strings.TrimSpace(text)}
}

// ByID selects the device that has an id.
func ByID(id string) Selector { return Selector{ID, id} }

// LooksLikeID is true of an address, and of the UUID that macOS gives in its place.
func LooksLikeID(text string) bool {
	const uuidLength = 36
	_, isAddress := ble.Address(text)
	text, _ = ble.CutBridge(text)
	_, err := ble.ParseUUID(text)
	return isAddress || err == nil && len(text) == uuidLength
}

// IsID reports whether the selector is meant as an identifier.
func (s Selector) IsID() bool {
	return s.Value != "" && (s.Kind == ID || s.Kind == Either && LooksLikeID(s.Value))
}

// IsExactly reports whether the selector is this id, in any usual spelling.
func (s Selector) IsExactly(id string) bool {
	return s.Kind != Name && ble.CanonicalID(s.Value) == ble.CanonicalID(id)
}

// MatchesID is like IsExactly, but an address also matches the id that the device has through any gateway.
func (s Selector) MatchesID(id string) bool {
	_, isAddress := ble.Address(id)
	return s.IsExactly(id) || isAddress && s.IsExactly(ble.OwnID(id))
}

// MatchesName compares names as people see them. A bare address never matches a name, or one device could stand in for
// another by taking its address as a name.
func (s Selector) MatchesName(name string) bool {
	return name != "" && (s.Kind == Name || !LooksLikeID(s.Value)) && FoldName(name) == FoldName(s.Value)
}

// MatchesNameOf tries both the name that a device advertises and the one that the system has for it.
func (s Selector) MatchesNameOf(adv ble.Advertisement) bool {
	return s.MatchesName(adv.Name) || s.MatchesName(adv.SystemName)
}

// Matches reports whether the selector names a device by its id or by its name.
func (s Selector) Matches(adv ble.Advertisement) bool {
	return s.MatchesID(adv.ID) || s.MatchesNameOf(adv)
}

// FoldName makes names equal that look the same: it drops invisible characters and letter case, and makes all spaces
// one kind.
func FoldName(name string) string {
	return strings.ToLower(strings.Join(strings.Fields(ble.CleanText(name)), " "))
}

// ExactID reads a selector that must name one device without the help of a radio, as a grant does.
func ExactID(text string) (string, error) {
	if s := Parse(text); s.IsID() {
		return ble.CanonicalID(s.Value), nil
	}
	return "", ble.Errorf(ble.ConfigError,
		"%s is not a device identifier, and a name is not enough: any device can claim one", ble.Quote(text)).
		WithHint("Take the identifier from `gattkeeper devices` or `gattkeeper scan`; " +
			"put id: before one that is not an address.")
}

var plainID = regexp.MustCompile(`^[\w:.@-]+$`)

// ForShell spells an id so that `grant` takes it, and so that it stays one
// harmless word when the owner pastes it into a shell.
func ForShell(id string) string {
	switch {
	case LooksLikeID(id) && plainID.MatchString(id):
		return id
	case plainID.MatchString(id):
		return "id:" + id
	default:
		return "'id:" + strings.ReplaceAll(id, "'", `'\''`) + "'"
	}
}
