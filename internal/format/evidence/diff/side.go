package diff

import (
	"cmp"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

// The descriptors that give a custom value its meaning.
const (
	userDescription    = 0x2901
	presentationFormat = 0x2904
)

// side is one of the two captures, with its characteristics indexed.
type side struct {
	*evidence.Capture
	options Options
	// profile is the capture's Profile without what is hidden. It is empty if none was recorded.
	profile         evidence.Profile
	keys            map[ble.Ref]evidence.Key
	characteristics map[evidence.Key]*ble.Characteristic
	// partners has the other capture's key for each characteristic that is in both tables.
	// The keys differ when another service gains or loses an instance of the UUID.
	partners map[evidence.Key]evidence.Key
	// hidden has the characteristics that the other capture could not have seen.
	hidden map[evidence.Key]bool
	// ignored has the pattern that names each characteristic whose values do not count.
	ignored map[evidence.Key]*Ignored
	// failures is the capture's Failures without those of hidden characteristics.
	failures []evidence.Failure
}

func newSide(capture *evidence.Capture, options Options) *side {
	s := &side{
		Capture:         capture,
		options:         options,
		profile:         *cmp.Or(capture.Profile, &evidence.Profile{Table: &ble.Table{}}),
		characteristics: map[evidence.Key]*ble.Characteristic{},
		partners:        map[evidence.Key]evidence.Key{},
		hidden:          map[evidence.Key]bool{},
		ignored:         map[evidence.Key]*Ignored{},
		failures:        slices.Clone(capture.Failures),
	}
	s.keys = evidence.Keys(s.profile.Table)
	for char := range s.profile.Table.Characteristics() {
		s.characteristics[s.keys[char.Ref]] = char
	}
	return s
}

// descriptor returns the value of a characteristic's descriptor, by its assigned number. It is nil unless there is
// exactly one such descriptor, and its value was recorded.
func (s *side) descriptor(key evidence.Key, number uint32) []byte {
	char := s.characteristics[key]
	if char == nil {
		return nil
	}
	isOther := func(d *ble.Descriptor) bool { return d.UUID != ble.ShortUUID(number) }
	matches := slices.DeleteFunc(slices.Clone(char.Descriptors), isOther)
	if len(matches) != 1 {
		return nil
	}
	return s.profile.Descriptors[matches[0].Ref]
}

// name returns a characteristic's assigned name, or else the User Description that the device gave it.
func (s *side) name(key evidence.Key) string {
	const longest = 60
	own := []rune(ble.CleanText(ble.LossyText(s.descriptor(key, userDescription))))
	return cmp.Or(assigned.CharacteristicName(key.UUID), string(own[:min(len(own), longest)]))
}

// value returns a characteristic's bytes with their meaning. That comes from the first of these that gives one: the
// standard's layout, a profile's reading, and the device's Presentation Format.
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
		ID:               d.Identifier,
		Name:             *cmp.Or(d.LocalName, d.Name, new("")),
		ServiceUUIDs:     d.ServiceUUIDs,
		ManufacturerData: d.ManufacturerData,
		ServiceData:      d.ServiceData,
	}
}
