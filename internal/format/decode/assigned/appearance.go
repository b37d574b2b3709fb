package assigned

// AppearanceCategories has each category of the Appearance characteristic, at its number. 0 is the unknown one.
var AppearanceCategories = []string{
	"not available", "phone", "computer", "watch", "clock", "display", "remote_control", "eyeglasses", "tag", "keyring",
	"media_player", "barcode_scanner", "thermometer", "heart_rate_sensor", "blood_pressure", "human_interface_device",
	"glucose_meter", "running_walking_sensor", "cycling", "control_device", "network_device", "sensor", "light_fixture",
	"fan", "hvac", "air_conditioning", "humidifier", "heating", "access_control", "motorized_device", "power_device",
	"light_source", "window_covering", "audio_sink", "audio_source", "motorized_vehicle", "domestic_appliance",
	"wearable_audio_device", "aircraft", "av_equipment", "display_equipment", "hearing_aid", "gaming", "signage",
	49: "pulse_oximeter", "weight_scale", "personal_mobility_device", "continuous_glucose_monitor", "insulin_pump",
	"medication_delivery", "spirometer",
	81: "outdoor_sports_activity",
}
