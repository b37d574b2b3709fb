package diff

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

// The descriptors that give a custom value its meaning.
const (
	userDescription    = 0x2901
	presentationFormat = 0x2904
)

// side is one capture, with its characteristics indexed.
type side struct {
	*evidence.Capture
	options Options
	// profile is empty if none was recorded.
	profile         evidence.Profile
	keys            map[ble.Ref]evidence.Key
	characteristics map[evidence.Key]*ble.Characteristic
	// partners has the other capture's key for each characteristic that is in both tables.
	// The keys differ when another service gains or loses an instance of the UUID.
	partners map[evidence.Key]evidence.Key
	// hidden has the characteristics that the other capture could not have seen.
	hidden   map[evidence.Key]bool
	failures []evidence.Failure
}

func newSide(capture *evidence.Capture, options Options) *side {
	s := &side{
		Capture: capture, options: options, profile: *cmp.Or(capture.Profile, &evidence.Profile{Table: &ble.Table{}}),
		characteristics: map[evidence.Key]*ble.Characteristic{}, partners: map[evidence.Key]evidence.Key{}, hidden: map[evidence.Key]bool{},
	}
	s.keys = evidence.Keys(s.profile.Table)
	for char := range s.profile.Table.Characteristics() {
		s.characteristics[s.keys[char.Ref]] = char
	}
	return s
}

// descriptor is nil unless the characteristic has exactly one of that kind, with its value recorded.
func (s *side) descriptor(key evidence.Key, number uint32) []byte {
	char := s.characteristics[key]
	if char == nil {
		return nil
	}
	matches := slices.DeleteFunc(slices.Clone(char.Descriptors), func(d *ble.Descriptor) bool { return d.UUID != ble.ShortUUID(number) })
	if len(matches) != 1 {
		return nil
	}
	return s.profile.Descriptors[matches[0].Ref]
}

// name prefers the assigned name, then the device's own.
func (s *side) name(key evidence.Key) string {
	const longest = 60
	own := []rune(ble.CleanText(ble.LossyText(s.descriptor(key, userDescription))))
	return cmp.Or(decode.CharacteristicName(key.UUID), string(own[:min(len(own), longest)]))
}

// value decodes by the standard's layout, then by a profile's reading, then by the device's Presentation Format.
func (s *side) value(key evidence.Key, data []byte) *Value {
	decoded := decode.Characteristic(key.UUID, data)
	if char := s.characteristics[key]; decoded == nil && char != nil && s.options.Reading != nil {
		if read := s.options.Reading(s.advertisement(), s.profile.Table, char); read != nil {
			decoded = read(data)
		}
	}
	if format := s.descriptor(key, presentationFormat); decoded == nil && format != nil {
		decoded = decode.Presented(format, data)
	}
	return bytesValue(data, decoded)
}

func (s *side) advertisement() ble.Advertisement {
	d := s.Device
	return ble.Advertisement{
		ID: d.Identifier, Name: *cmp.Or(d.LocalName, d.Name, new("")), ServiceUUIDs: d.ServiceUUIDs, ManufacturerData: d.ManufacturerData, ServiceData: d.ServiceData,
	}
}

// counterpart is the later capture's key for a characteristic of the earlier one. One that
// the tables do not pair keeps its key, unless that now belongs to another.
func (c *Comparison) counterpart(before evidence.Key) (evidence.Key, bool) {
	if after, paired := c.before.partners[before]; paired {
		return after, true
	}
	_, taken := c.after.partners[before]
	return before, !taken
}

// keyPair is one characteristic. Its key is nil in a capture that has nothing of it.
type keyPair struct {
	before, after *evidence.Key
	// id is its spelling in a path.
	id, subject string
}

// pairKeys pairs what two captures hold for each characteristic, in order of UUID. It deletes what is hidden.
func pairKeys[T any](c *Comparison, before, after map[evidence.Key]T) []keyPair {
	maps.DeleteFunc(before, func(key evidence.Key, _ T) bool { return c.before.hidden[key] })
	maps.DeleteFunc(after, func(key evidence.Key, _ T) bool { return c.after.hidden[key] })
	repeated := map[ble.UUID]bool{}
	for _, keys := range []map[evidence.Key]T{before, after} {
		for key := range keys {
			repeated[key.UUID] = repeated[key.UUID] || key.Instance > 0
		}
	}
	named := func(s *side, key evidence.Key, pair keyPair) keyPair {
		suffix := instanceSuffix(key.Instance, repeated[key.UUID])
		pair.id = key.UUID.String() + suffix
		if pair.after != nil && *pair.after != key {
			suffix += ", now " + instanceSuffix(pair.after.Instance, true)
		}
		pair.subject = title(s.name(key), key.UUID.Compact()+suffix)
		return pair
	}
	var pairs []keyPair
	unpaired := maps.Clone(after)
	for key := range before {
		pair := keyPair{before: &key}
		partner, exists := c.counterpart(key)
		if _, held := after[partner]; exists && held {
			pair.after = &partner
			delete(unpaired, partner)
		}
		pairs = append(pairs, named(c.before, key, pair))
	}
	for key := range unpaired {
		pairs = append(pairs, named(c.after, key, keyPair{after: &key}))
	}
	slices.SortStableFunc(pairs, func(a, b keyPair) int {
		first, second := cmp.Or(a.before, a.after), cmp.Or(b.before, b.after)
		return cmp.Or(compareUUIDs(first.UUID, second.UUID), cmp.Compare(first.Instance, second.Instance))
	})
	return pairs
}

func compareUUIDs(a, b ble.UUID) int { return bytes.Compare(a[:], b[:]) }
