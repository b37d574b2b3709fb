package decode

import (
	"bytes"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	appleCompany = 0x004c
	ruuviCompany = 0x0499

	environmentalSensingService = 0x181a
	bthomeService               = 0xfcd2
	eddystoneService            = 0xfeaa
)

// Source is the place in an advertisement that holds some data: under a service, or else under a company.
type Source struct {
	Service ble.UUID
	Company uint16
}

// StandardAdvertisements decodes the open formats in adv, which any maker's device may use, always in the same order.
// key is the device's encryption key, or nil. It is one step of profile.Set's DecodeAdvertisement, which is what
// everything else calls.
func StandardAdvertisements(adv ble.Advertisement, key []byte) (values []*Value) {
	add := func(source Source, value *Value) {
		if value != nil {
			value.Source = source
			values = append(values, value)
		}
	}
	if service := ble.ShortUUID(bthomeService); adv.ServiceData[service] != nil {
		add(Source{Service: service}, decodeBTHome(adv.ServiceData[service], adv.ID, key))
	}
	if service := ble.ShortUUID(environmentalSensingService); adv.ServiceData[service] != nil {
		address, _ := ble.Address(adv.ID)
		add(Source{Service: service}, decodeThermometer(adv.ServiceData[service], address))
	}
	add(Source{Company: ruuviCompany}, decodeRuuvi(adv.ManufacturerData[ruuviCompany]))
	add(Source{Company: appleCompany}, decodeIBeacon(adv.ManufacturerData[appleCompany]))
	service := ble.ShortUUID(eddystoneService)
	if frame := adv.ServiceData[service]; frame != nil {
		add(Source{Service: service}, decodeEddystone(frame))
		add(Source{Service: service}, decodeRuuviURL(frame))
	}
	return values
}

// decodeAfter decodes what follows prefix, or returns nil if data does not start with it.
func (l layout) decodeAfter(data []byte, prefix ...byte) *Value {
	if rest, ok := bytes.CutPrefix(data, prefix); ok {
		return l.decode(rest)
	}
	return nil
}
