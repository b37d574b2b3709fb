package decode

import "encoding/hex"

var appearanceCategories = []string{
	notAvailable, "phone", "computer", "watch", "clock", "display", "remote_control", "eyeglasses", "tag", "keyring",
	"media_player", "barcode_scanner", "thermometer", "heart_rate_sensor", "blood_pressure", "human_interface_device",
	"glucose_meter", "running_walking_sensor", "cycling", "control_device", "network_device", "sensor", "light_fixture",
	"fan", "hvac", "air_conditioning", "humidifier", "heating", "access_control", "motorized_device", "power_device",
	"light_source", "window_covering", "audio_sink", "audio_source", "motorized_vehicle", "domestic_appliance",
	"wearable_audio_device", "aircraft", "av_equipment", "display_equipment", "hearing_aid", "gaming", "signage",
	49: "pulse_oximeter", "weight_scale", "personal_mobility_device", "continuous_glucose_monitor", "insulin_pump",
	"medication_delivery", "spirometer",
	81: "outdoor_sports_activity",
}

func readAppearance(r *reader) {
	appearance := r.raw("appearance", 2)
	r.addChoice("category", appearance>>6, appearanceCategories)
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
	if name := CompanyName(uint16(vendor)); source == bluetoothVendorID && name != "" {
		r.add("vendor", name, "")
	}
	r.number("product_id", u16)
	r.number("product_version", u16)
}
