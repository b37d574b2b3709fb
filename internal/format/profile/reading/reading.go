// Package reading decodes the values that a profile describes under `readings:`, such as a thermometer's temperature.
package reading

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Reading is the layout of a value that a device holds in a characteristic or advertises.
type Reading struct {
	Line       yamlfile.Line
	Name       scalar.Identifier `yaml:"name,required" jsonschema:"The format that results report."`
	From       scalar.Identifier `yaml:"from" jsonschema:"The endpoint that holds it."`
	Advertised []*match.Data     `yaml:"advertised" jsonschema:"The advertised data that holds it. Of a list, the first that fits is used."`
	Fields     []*Field          `yaml:"fields,required" jsonschema:"Its parts."`
}

// Field is one number within a reading.
type Field struct {
	Name scalar.Identifier `yaml:"name,required" jsonschema:"What results call it."`
	scalar.Number
	Mask   scalar.Code            `yaml:"mask" jsonschema:"The bits that hold it, such as 0x70. They are shifted down."`
	Scale  *float64               `yaml:"scale" jsonschema:"What to multiply it by."`
	Offset float64                `yaml:"offset" jsonschema:"What to add after that."`
	Unit   string                 `yaml:"unit" jsonschema:"Its unit, such as °C."`
	Names  map[scalar.Code]string `yaml:"names" jsonschema:"A word for each number, in place of the number."`
}

// Validate implements yamlfile.Validator.
func (r *Reading) Validate() error {
	if (r.From == "") == (len(r.Advertised) == 0) {
		return yamlfile.Invalid("the reading %s needs either `from:` or `advertised:`", r.Name)
	}
	return scalar.CheckDistinct("field", lists.Map(r.Fields, func(f *Field) string { return string(f.Name) }))
}

// Validate implements yamlfile.Validator.
func (f *Field) Validate() error {
	const largest = 1e30 // keeps every result finite
	if f.Mask < 0 || math.Abs(f.Offset) > largest || f.Scale != nil && math.Abs(*f.Scale) > largest {
		return yamlfile.Invalid("the mask is negative, or the scale or offset is too large")
	}
	return nil
}

// Decode returns the fields in data. If data is too short, the result has an error and the fields that did fit.
func (r *Reading) Decode(data []byte) *decode.Value {
	value := &decode.Value{Format: string(r.Name)}
	for _, f := range r.Fields {
		n, ok := f.Read(data)
		if !ok {
			value.Error = fmt.Sprintf("the value is too short to hold %s", f.Name)
			break
		}
		value.Fields = append(value.Fields, f.decode(n))
	}
	return value
}

func (f *Field) decode(n int64) decode.Field {
	if f.Mask != 0 {
		n = n & int64(f.Mask) >> bits.TrailingZeros64(uint64(f.Mask))
	}
	if word, ok := f.Names[scalar.Code(n)]; ok {
		return decode.Field{Name: string(f.Name), Value: ble.CleanText(word)}
	}
	number := float64(n)
	if f.Scale != nil {
		number *= *f.Scale
	}
	// Rounding to twelve digits keeps any 32-bit number exact, and removes the floating-point error of a scale such as
	// 0.1.
	number, _ = strconv.ParseFloat(strconv.FormatFloat(number+f.Offset, 'g', 12, 64), 64)
	return decode.Field{Name: string(f.Name), Value: number, Unit: ble.CleanText(f.Unit)}
}

// InAdvertisement returns the advertised data that holds the reading, or nil if adv has none.
func (r *Reading) InAdvertisement(adv ble.Advertisement) []byte {
	for _, source := range r.Advertised {
		if data := source.In(adv); data != nil {
			return data
		}
	}
	return nil
}
