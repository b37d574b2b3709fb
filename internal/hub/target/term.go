package target

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// term names an attribute by UUID or assigned name, with #N for the Nth that matches.
type term struct {
	uuid *ble.UUID
	slug string
	// instance counts from 1, and is 0 if not given.
	instance int
}

func parseTerm(text string) (t term, ok bool) {
	name, number, numbered := strings.Cut(text, "#")
	if numbered {
		var err error
		t.instance, err = strconv.Atoi(strings.TrimSpace(number))
		if err != nil || t.instance < 1 {
			return t, false
		}
	}
	if uuid, err := ble.ParseUUID(name); err == nil {
		t.uuid = &uuid
		return t, true
	}
	t.slug = assigned.Slug(name)
	return t, t.slug != ""
}

// matches reports whether the term names an attribute. A name may leave off the "String" or "Service" that assigned
// names end in.
func (t term) matches(uuid ble.UUID, nameOf func(ble.UUID) string) bool {
	if t.uuid != nil {
		return *t.uuid == uuid
	}
	return slices.Contains([]string{t.slug, t.slug + "_string", t.slug + "_service"}, assigned.Slug(nameOf(uuid)))
}

// pick applies the term's #N to the attributes that match it.
func pick[T any](t term, matches []T) []T {
	if t.instance == 0 {
		return matches
	}
	return matches[min(t.instance-1, len(matches)):min(t.instance, len(matches))]
}

// The descriptors that give a custom value its meaning.
var (
	UserDescription    = ble.ShortUUID(0x2901)
	PresentationFormat = ble.ShortUUID(0x2904)
)

// Descriptor finds the one descriptor of char that text names, by UUID or assigned name.
func Descriptor(char *ble.Characteristic, text string) (*ble.Descriptor, error) {
	wanted, _ := parseTerm(text) // a term that does not parse matches nothing
	matches := descriptorsOf(char, wanted)
	if len(matches) != 1 {
		available := lists.Map(char.Descriptors, func(d *ble.Descriptor) string { return d.UUID.Compact() })
		return nil, ble.Errorf(ble.ConfigError,
			"%s matches %d descriptors of %s", ble.Quote(text), len(matches), char.UUID.Compact()).
			With("available", available).
			WithHint("Inspect the device to see its descriptors, and add #2 for the second of several.")
	}
	return matches[0], nil
}

// OnlyDescriptor returns char's descriptor with this UUID, or nil unless there is exactly one.
func OnlyDescriptor(char *ble.Characteristic, uuid ble.UUID) *ble.Descriptor {
	if matches := descriptorsOf(char, term{uuid: &uuid}); len(matches) == 1 {
		return matches[0]
	}
	return nil
}

func descriptorsOf(char *ble.Characteristic, wanted term) []*ble.Descriptor {
	return pick(wanted, slices.DeleteFunc(slices.Clone(char.Descriptors), func(d *ble.Descriptor) bool {
		return !wanted.matches(d.UUID, assigned.DescriptorName)
	}))
}
