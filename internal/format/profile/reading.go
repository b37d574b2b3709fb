package profile

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

type readingSpec struct {
	Line       yamlfile.Line
	Name       identifier   `yaml:"name,required" jsonschema:"The format that results report."`
	From       identifier   `yaml:"from" jsonschema:"The endpoint that holds it."`
	Advertised []*dataSpec  `yaml:"advertised" jsonschema:"The advertised data that holds it. Of a list, the first that fits is used."`
	Fields     []*fieldSpec `yaml:"fields,required" jsonschema:"Its parts."`
}

type fieldSpec struct {
	Name identifier `yaml:"name,required" jsonschema:"What results call it."`
	numberSpec
	Mask   code            `yaml:"mask" jsonschema:"The bits that hold it, such as 0x70. They are shifted down."`
	Scale  *float64        `yaml:"scale" jsonschema:"What to multiply it by."`
	Offset float64         `yaml:"offset" jsonschema:"What to add after that."`
	Unit   string          `yaml:"unit" jsonschema:"Its unit, such as °C."`
	Names  map[code]string `yaml:"names" jsonschema:"A word for each number, in place of the number."`
}

// Validate implements yamlfile.Validator.
func (r *readingSpec) Validate() error {
	if (r.From == "") == (len(r.Advertised) == 0) {
		return yamlfile.Invalid("the reading %s needs either `from:` or `advertised:`", r.Name)
	}
	return distinct("field", mapped(r.Fields, func(f *fieldSpec) string { return string(f.Name) }))
}

// Validate implements yamlfile.Validator.
func (f *fieldSpec) Validate() error {
	const largest = 1e30 // keeps every result finite
	if f.Mask < 0 || math.Abs(f.Offset) > largest || f.Scale != nil && math.Abs(*f.Scale) > largest {
		return yamlfile.Invalid("the mask is negative, or the scale or offset is too large")
	}
	return nil
}

func (s *fileSpec) readingOf(c *ble.Characteristic) *readingSpec {
	return first(s.Readings, func(r *readingSpec) bool { return s.Endpoints[r.From].includes(c) })
}

func (r *readingSpec) decode(data []byte) *decode.Value {
	value := &decode.Value{Format: string(r.Name)}
	for _, f := range r.Fields {
		n, ok := f.read(data)
		if !ok {
			value.Error = fmt.Sprintf("the value is too short to hold %s", f.Name)
			break
		}
		value.Fields = append(value.Fields, f.decode(n))
	}
	return value
}

func (f *fieldSpec) decode(n int64) decode.Field {
	if f.Mask != 0 {
		n = n & int64(f.Mask) >> bits.TrailingZeros64(uint64(f.Mask))
	}
	if word, ok := f.Names[code(n)]; ok {
		return decode.Field{Name: string(f.Name), Value: ble.CleanText(word)}
	}
	number := float64(n)
	if f.Scale != nil {
		number *= *f.Scale
	}
	// Twelve digits hold any 32-bit number, and drop the noise of a decimal scale.
	number, _ = strconv.ParseFloat(strconv.FormatFloat(number+f.Offset, 'g', 12, 64), 64)
	return decode.Field{Name: string(f.Name), Value: number, Unit: ble.CleanText(f.Unit)}
}

// Decode returns the decoder for c of the profile that matches without any read, or nil if there is none.
func (s *Set) Decode(adv ble.Advertisement, table *ble.Table, c *ble.Characteristic) func([]byte) *decode.Value {
	for _, m := range s.matches(adv, table) {
		if r := m.profile.spec.readingOf(c); r != nil {
			return r.decode
		}
	}
	return nil
}

// DecodeAdvertisement decodes the advertised readings of the profiles that adv fits.
func (s *Set) DecodeAdvertisement(adv ble.Advertisement) (values []*decode.Value) {
	if len(adv.ManufacturerData)+len(adv.ServiceData) == 0 {
		return nil
	}
	seen := sight(adv)
	for _, p := range s.profiles {
		for _, r := range p.spec.Readings {
			if source := first(r.Advertised, seen.has); source != nil && p.spec.candidate(seen) {
				values = append(values, r.decode(source.in(adv)))
			}
		}
	}
	return values
}
