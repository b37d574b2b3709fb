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

// Advertisement decodes each format that it recognises in adv, always in the same order. It returns nil if it
// recognises none. bthomeKey is the device's encryption key, or nil.
func Advertisement(adv ble.Advertisement, bthomeKey []byte) []*Value {
	address, _ := ble.Address(adv.ID)
	values := []*Value{
		decodeBTHome(adv.ServiceData[ble.ShortUUID(bthomeService)], address, bthomeKey),
		decodeThermometer(adv.ServiceData[ble.ShortUUID(environmentalSensingService)], address),
		decodeRuuvi(adv.ManufacturerData[ruuviCompany]),
		decodeIBeacon(adv.ManufacturerData[appleCompany]),
		decodeEddystone(adv.ServiceData[ble.ShortUUID(eddystoneService)]),
	}
	var recognised []*Value
	for _, value := range values {
		if value != nil {
			recognised = append(recognised, value)
		}
	}
	return recognised
}

// decodeAfter decodes what follows prefix, or returns nil if data does not start with it.
func (l layout) decodeAfter(data []byte, prefix ...byte) *Value {
	if rest, ok := bytes.CutPrefix(data, prefix); ok {
		return l.decode(rest)
	}
	return nil
}
