// Package reading decodes the values that a profile describes under `readings:`, such as a thermometer's temperature.
// docs/readings.md describes the language.
//
// A Reading says where the bytes come from. Its Layout says which values it is for, and how they are decrypted and
// divided. Each Field turns some of the bytes into a quantity.
package reading

import (
	"encoding/binary"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Reading is the layout of a value that a device holds in a characteristic or advertises.
type Reading struct {
	Line       yamlfile.Line
	Name       scalar.Identifier `yaml:"name,required" jsonschema:"The format that results report."`
	From       scalar.Identifier `yaml:"from" jsonschema:"The endpoint that holds it."`
	Advertised []*Advertised     `yaml:"advertised" jsonschema:"The advertised data that holds it. Of a list, the first that fits is used."`
	Query      *frame.Template   `yaml:"query" jsonschema:"The frame that asks the device to notify it. It must not move anything."`
	Layout
}

// Validate implements yamlfile.Validator.
func (r *Reading) Validate() error {
	if (r.From == "") == (len(r.Advertised) == 0) {
		return yamlfile.Invalid("the reading %s needs either `from:` or `advertised:`", r.Name)
	}
	if r.Query != nil && r.From == "" {
		return yamlfile.Invalid("a reading with a `query:` needs `from:`, the endpoint that notifies the answer")
	}
	if r.From != "" && r.Encrypted != nil && r.Encrypted.needsSender() {
		return yamlfile.Invalid("only an advertised reading can use the owner's key or the device's address").
			WithHint("Give the device's fixed `key:`, or use `advertised:`.")
	}
	return r.Layout.Validate()
}

// Decode returns the fields in data, or nil if data is not a value of this reading. If data is too short, the result
// has an error and the fields that did fit.
func (r *Reading) Decode(data []byte) *decode.Value { return r.DecodeFrom(Sender{}, data) }

// DecodeFrom is Decode for data that may be encrypted with the sender's key.
func (r *Reading) DecodeFrom(sender Sender, data []byte) *decode.Value {
	return r.decode(string(r.Name), sender, data)
}

// Decoder returns the function that decodes a characteristic with the first of its readings that fits each value.
// An empty value gives an error, with every field that the readings may have as Possible.
func Decoder(readings []*Reading) func([]byte) *decode.Value {
	return func(data []byte) *decode.Value {
		if len(data) == 0 {
			empty := &decode.Value{Format: string(readings[0].Name), Error: "the value is empty"}
			for _, r := range readings {
				empty.Possible = withNew(empty.Possible, r.Possible())
			}
			return empty
		}
		for _, r := range readings {
			if value := r.Decode(data); value != nil {
				return value
			}
		}
		return nil
	}
}

// Advertised selects the advertised data that holds a reading.
type Advertised struct {
	match.Data
	AnyCompany bool `yaml:"any_company" jsonschema:"Manufacturer data whose company id is really data. The id's two bytes are then the first two of the value."`
}

// Validate implements yamlfile.Validator.
func (a *Advertised) Validate() error {
	if !a.AnyCompany {
		return a.Data.Validate()
	}
	if a.Company != nil || a.Service != nil || a.AddressAt != nil || a.Length == 0 {
		return yamlfile.Invalid("`any_company:` needs `length:`, and takes no `company:`, `service:` or `address_at:`")
	}
	return a.CheckMask()
}

// InAdvertisement decodes the reading from an advertisement. It returns nil if adv does not hold it. key is the owner's
// key for the device, or nil.
func (r *Reading) InAdvertisement(adv ble.Advertisement, key []byte) *decode.Value {
	sender := Sender{adv.ID, key}
	for _, place := range r.Advertised {
		if place.AnyCompany {
			if value := r.underAnyCompany(place, adv, sender); value != nil {
				return value
			}
		} else if data := place.In(adv); data != nil {
			return r.decodeAt(place.Source(), sender, data)
		}
	}
	return nil
}

func (r *Reading) decodeAt(source decode.Source, sender Sender, data []byte) *decode.Value {
	value := r.DecodeFrom(sender, data)
	if value != nil {
		value.Source = source
	}
	return value
}

// underAnyCompany decodes manufacturer data whose company id changes with what the device measures. A system that
// keeps one entry for each id then collects old values beside the new one, and nothing says which is which.
func (r *Reading) underAnyCompany(place *Advertised, adv ble.Advertisement, sender Sender) (found *decode.Value) {
	const idSize = 2
	companies := make([]uint16, 0, 1)
	for company, rest := range adv.ManufacturerData {
		if idSize+len(rest) == int(place.Length) {
			companies = append(companies, company)
		}
	}
	slices.Sort(companies)
	for _, company := range companies {
		data := binary.LittleEndian.AppendUint16(make([]byte, 0, place.Length), company)
		data = append(data, adv.ManufacturerData[company]...)
		if !place.Fits(data) {
			continue
		}
		value := r.decodeAt(decode.Source{Company: company}, sender, data)
		if value != nil && found != nil {
			const problem = "the system holds several of this device's packets, and does not say which is the newest"
			return &decode.Value{Format: value.Format, Error: problem, Source: value.Source}
		}
		if value != nil {
			found = value
		}
	}
	return found
}
