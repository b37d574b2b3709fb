package profile

import (
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/reading"
)

func (s *fileSpec) readingOf(c *ble.Characteristic) *reading.Reading {
	return first(s.Readings, func(r *reading.Reading) bool { return s.Endpoints[r.From].Includes(c) })
}

// Decode returns the function that decodes c, or nil if there is none. It uses the best-fitting profile that has a
// reading for c. It reads nothing from the device, so product ids are not checked.
func (s *Set) Decode(adv ble.Advertisement, table *ble.Table, c *ble.Characteristic) func([]byte) *decode.Value {
	for _, m := range s.matches(adv, table) {
		if r := m.profile.spec.readingOf(c); r != nil {
			return r.Decode
		}
	}
	return nil
}

// DecodeAdvertisement decodes the advertised readings of the profiles that adv fits.
func (s *Set) DecodeAdvertisement(adv ble.Advertisement) (values []*decode.Value) {
	if len(adv.ManufacturerData)+len(adv.ServiceData) == 0 {
		return nil
	}
	seen := match.Prepare(adv)
	for _, p := range s.near(seen, nil) {
		for _, r := range p.spec.Readings {
			if data := r.InAdvertisement(adv); data != nil && p.spec.fitsAdvertisement(seen) {
				values = append(values, r.Decode(data))
			}
		}
	}
	return values
}
