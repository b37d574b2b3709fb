package decode

import (
	"encoding/hex"

	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
)

func readAppearance(r *reader) {
	appearance := r.raw("appearance", 2)
	r.addChoice("category", appearance>>6, assigned.AppearanceCategories)
	r.addNumber("subcategory", appearance&0x3f, u8)
}

func readConnectionParameters(r *reader) {
	const noPreference = "no preference"
	interval := u16.step(5, 4).in("ms").within(7.5, 4000).unless(0xffff, noPreference)
	r.number("min_interval", interval)
	r.number("max_interval", interval)
	r.number("latency", u16.within(0, 1000))
	r.number("supervision_timeout", u16.step(10, 1).in("ms").within(100, 32000).unless(0xffff, noPreference))
}

func readServiceChanged(r *reader) {
	r.number("start_handle", u16)
	r.number("end_handle", u16)
}

func readSystemID(r *reader) {
	r.add("manufacturer_id", hex.EncodeToString(r.octets("manufacturer_id", 5)), "")
	r.addAddress("oui", r.octets("oui", 3))
}

const bluetoothVendorID = 1

var vendorIDSources = []string{bluetoothVendorID: "bluetooth", "usb"}

func readPnPID(r *reader) {
	source := r.raw("vendor_id_source", 1)
	r.addChoice("vendor_id_source", source, vendorIDSources)
	vendor := r.raw("vendor_id", 2)
	r.addNumber("vendor_id", vendor, u16)
	if name := assigned.CompanyName(uint16(vendor)); source == bluetoothVendorID && name != "" {
		r.add("vendor", name, "")
	}
	r.number("product_id", u16)
	r.number("product_version", u16)
}
