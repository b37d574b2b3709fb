package profile

import (
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/reading"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// readingsOf lists the readings that c holds.
func (s *fileSpec) readingsOf(c *ble.Characteristic) []*reading.Reading {
	return slices.DeleteFunc(slices.Clone(s.Readings), func(r *reading.Reading) bool {
		return !s.Endpoints[r.From].Includes(c)
	})
}

// Decode returns the function that decodes c, or nil if there is none. It uses the best-fitting profile that has a
// reading for c. It reads nothing from the device, so product ids are not checked. The function returns nil for a value
// that fits none of the readings.
func (s *Set) Decode(adv ble.Advertisement, table *ble.Table, c *ble.Characteristic) func([]byte) *decode.Value {
	if readings := s.bestReadingsOf(adv, table, c); readings != nil {
		return reading.Decoder(readings)
	}
	return nil
}

// bestReadingsOf lists the readings that c holds, in the best-fitting profile that has any. Otherwise it returns nil.
func (s *Set) bestReadingsOf(adv ble.Advertisement, table *ble.Table, c *ble.Characteristic) []*reading.Reading {
	for _, m := range s.matches(adv, table) {
		if readings := m.profile.spec.readingsOf(c); len(readings) > 0 {
			return readings
		}
	}
	return nil
}

// DecodeAdvertisement decodes all that an advertisement holds: first the open formats, such as BTHome, and then the
// readings of the profiles that it fits. key is the owner's key for the device, or nil. A nil Set knows only the open
// formats.
//
// No reading comes twice. Data that an owner's profile reads is not read by a shipped one, and an open format gives way
// to a profile that finds one of its fields in the same data.
func (s *Set) DecodeAdvertisement(adv ble.Advertisement, key []byte) []*decode.Value {
	if len(adv.ManufacturerData)+len(adv.ServiceData) == 0 {
		return nil
	}
	byProfile := s.advertisedReadings(adv, key)
	standard := slices.DeleteFunc(decode.StandardAdvertisements(adv, key), func(value *decode.Value) bool {
		return slices.ContainsFunc(byProfile, func(other *decode.Value) bool { return givesWay(value, other) })
	})
	return slices.Insert(byProfile, 0, standard...)
}

func (s *Set) advertisedReadings(adv ble.Advertisement, key []byte) []*decode.Value {
	if s == nil {
		return nil
	}
	var owners, included []*decode.Value
	seen := match.Prepare(adv)
	for p := range s.near(seen, nil) {
		if len(p.spec.Readings) == 0 || !p.spec.fitsAdvertisement(seen) {
			continue
		}
		for _, r := range p.spec.Readings {
			switch value := r.InAdvertisement(adv, key); {
			case value == nil:
			case p.File != "":
				owners = append(owners, value)
			default:
				included = append(included, value)
			}
		}
	}
	included = slices.DeleteFunc(included, func(value *decode.Value) bool {
		return slices.ContainsFunc(owners, func(own *decode.Value) bool { return own.Source == value.Source })
	})
	return slices.Insert(included, 0, owners...)
}

// givesWay reports whether a value in an open format is dropped for a profile's reading of the same data. It is if it
// repeats one of that reading's fields, or if the data only resembles its format.
func givesWay(standard, byProfile *decode.Value) bool {
	isShown := func(field decode.Field) bool { return byProfile.Fields.Named(field.Name) != nil }
	onlyResembles := standard.Error != "" && byProfile.Error == ""
	return standard.Source == byProfile.Source && (onlyResembles || slices.ContainsFunc(standard.Fields, isShown))
}

func queriesOf(readings []*reading.Reading) (queries []*frame.Template) {
	for _, r := range readings {
		if r.Query != nil {
			queries = append(queries, r.Query)
		}
	}
	return queries
}

// NeedsQuery reports whether c holds a reading that the device sends only when it is asked. hasReply is true if the
// query waits for that itself, so that there is no need to subscribe.
func (s *Set) NeedsQuery(adv ble.Advertisement, table *ble.Table, c *ble.Characteristic) (needs, hasReply bool) {
	readings := s.bestReadingsOf(adv, table, c)
	isOnlyNotified := func(r *reading.Reading) bool { return r.Query == nil || r.Query.Reply == nil }
	needs = len(queriesOf(readings)) > 0
	return needs, needs && !slices.ContainsFunc(readings, isOnlyNotified)
}

// Queries returns the frames that ask the device for the readings that c holds, and the gap to leave between them.
// Call it after any start-up.
func (d *Device) Queries(c *ble.Characteristic) (_ []program.Frame, gap time.Duration, _ error) {
	spec := d.Profile.spec
	lacksEndpoint := func(f *frame.Template) bool { return d.match.endpoints[f.Target()].Found == nil }
	frames, err := d.Render(slices.DeleteFunc(queriesOf(spec.readingsOf(c)), lacksEndpoint))
	return frames, spec.Gap, err
}
