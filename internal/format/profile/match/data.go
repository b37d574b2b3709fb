package match

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Data selects manufacturer data or service data from an advertisement.
type Data struct {
	Company *yamlfile.CompanyID `yaml:"company" jsonschema:"The company id of manufacturer data, such as 0x005d."`
	Service *ble.UUID           `yaml:"service" jsonschema:"The UUID of service data."`
	Prefix  ble.Hex             `yaml:"prefix" jsonschema:"What the data must begin with."`
	Mask    ble.Hex             `yaml:"mask" jsonschema:"The bits of the prefix that count."`
	Length  scalar.Offset       `yaml:"length" jsonschema:"How many bytes the data must have."`
	// AddressAt is for data that is too plain to be told from other makers' in any other way.
	AddressAt *scalar.Offset `yaml:"address_at" jsonschema:"An offset at which the data must repeat the device's address, in either byte order."`
}

// Validate implements yamlfile.Validator.
func (d *Data) Validate() error {
	if (d.Company == nil) == (d.Service == nil) {
		return yamlfile.Invalid("advertised data needs either `company:` or `service:`")
	}
	return d.CheckMask()
}

// CheckMask refuses a mask that does not suit the prefix.
func (d *Data) CheckMask() error {
	hasBits := func(b byte) bool { return b != 0 }
	if d.Mask != nil && (len(d.Mask) != len(d.Prefix) || !slices.ContainsFunc(d.Mask, hasBits)) {
		return yamlfile.Invalid("the mask must be as long as the prefix, and not all zero")
	}
	return nil
}

// Source returns the place in an advertisement where d looks.
func (d *Data) Source() decode.Source {
	if d.Company != nil {
		return decode.Source{Company: uint16(*d.Company)}
	}
	return decode.Source{Service: *d.Service}
}

// In returns the data that d selects from adv, or nil if adv has none that fits.
func (d *Data) In(adv ble.Advertisement) (data []byte) {
	if d.Company != nil {
		data = adv.ManufacturerData[uint16(*d.Company)]
	} else {
		data = adv.ServiceData[*d.Service]
	}
	if !d.Fits(data) || d.AddressAt != nil && !hasAddressAt(data, int(*d.AddressAt), adv.ID) {
		return nil
	}
	return data
}

// hasAddressAt is false on a system that hides addresses.
func hasAddressAt(data []byte, at int, id string) bool {
	address, ok := ble.Address(id)
	if !ok || at > len(data) {
		return false
	}
	reversed := slices.Clone(address)
	slices.Reverse(reversed)
	return bytes.HasPrefix(data[at:], address) || bytes.HasPrefix(data[at:], reversed)
}

// Fits reports whether data has the prefix and the length.
func (d *Data) Fits(data []byte) bool {
	if len(data) < len(d.Prefix) || d.Length != 0 && len(data) != int(d.Length) {
		return false
	}
	for i, want := range d.Prefix {
		differing := data[i] ^ want
		if d.Mask != nil {
			differing &= d.Mask[i]
		}
		if differing != 0 {
			return false
		}
	}
	return true
}

func (d *Data) String() (text string) {
	if d.Company != nil {
		text = fmt.Sprintf("manufacturer data 0x%04x", uint16(*d.Company))
	} else {
		text = "service data " + d.Service.Compact()
	}
	if d.Length != 0 {
		text += fmt.Sprintf(" of %d bytes", d.Length)
	}
	if len(d.Prefix) > 0 {
		text += fmt.Sprintf(" beginning %x", []byte(d.Prefix))
	}
	if d.AddressAt != nil {
		text += " that repeats its address"
	}
	return text
}
