package decode

import "github.com/gattkeeper/gattkeeper/internal/ble"

// Characteristic decodes a characteristic's value, or returns nil if it knows no layout for uuid.
func Characteristic(uuid ble.UUID, data []byte) *Value {
	return decodeAssigned(characteristics, uuid, data)
}

// PossibleFields lists the fields that a standard characteristic may have, without a value of it. Only their names,
// units and kinds mean anything. It returns nil if it knows no layout for uuid.
func PossibleFields(uuid ble.UUID) Fields {
	if short, ok := uuid.Short(); ok {
		if l, ok := characteristics[short]; ok {
			return l.possibleFields()
		}
	}
	return nil
}

func decodeAssigned(layouts map[uint16]layout, uuid ble.UUID, data []byte) *Value {
	if short, ok := uuid.Short(); ok {
		if l, ok := layouts[short]; ok {
			return l.decode(data)
		}
	}
	return nil
}

var (
	percentage      = u8.in("%").within(0, 100)
	heartRate       = u8.in("bpm")
	direction       = u16.per(100).in("°").within(0, 359.99)
	tenthsOfADegree = s16.per(10).in("°C").within(-273.2, 3276.7).unless(0x8000, notAvailable)

	barometricTrends = []string{
		notAvailable, "falling", "rising", "falling_then_steady", "rising_then_steady", "falling_before_lesser_rise",
		"falling_before_greater_rise", "rising_before_greater_fall", "rising_before_lesser_fall", "steady",
	}
)

// characteristics holds the layouts of the GATT Specification Supplement.
var characteristics = map[uint16]layout{
	0x2a00: oneText("device_name"),
	0x2a01: {"appearance", readAppearance},
	0x2a04: {"peripheral_preferred_connection_parameters", readConnectionParameters},
	0x2a05: {"service_changed", readServiceChanged},
	0x2a06: oneChoice("alert_level", "no_alert", "mild_alert", "high_alert"),
	0x2a07: oneNumber("tx_power_level", s8.in("dBm").within(-100, 20)),
	0x2a19: oneNumber("battery_level", percentage),
	0x2a23: {"system_id", readSystemID},
	0x2a24: oneText("model_number"),
	0x2a25: oneText("serial_number"),
	0x2a26: oneText("firmware_revision"),
	0x2a27: oneText("hardware_revision"),
	0x2a28: oneText("software_revision"),
	0x2a29: oneText("manufacturer_name"),
	0x2a50: {"pnp_id", readPnPID},
	0x2aa6: {"central_address_resolution", func(r *reader) { r.boolean("supported") }},

	0x2a08: {"date_time", readDateTime},
	0x2a09: {"day_of_week", readDayOfWeek},
	0x2a0a: {"day_date_time", readDayDateTime},
	0x2a0c: {"exact_time_256", readExactTime},
	0x2a0d: oneNumber("dst_offset", dstOffset),
	0x2a0e: oneNumber("time_zone", timeZone),
	0x2a0f: {"local_time_information", readLocalTime},
	0x2a14: {"reference_time_information", readReferenceTime},
	0x2a2b: {"current_time", readCurrentTime},

	0x2a18: {"glucose_measurement", glucose.read},
	0x2a1c: {"temperature_measurement", bodyTemperature.read},
	0x2a1d: oneChoice("temperature_type", temperatureTypes...),
	0x2a1e: {"intermediate_temperature", bodyTemperature.read},
	0x2a21: oneNumber("measurement_interval", u16.in("s").unless(0, "no periodic measurement")),
	0x2a35: {"blood_pressure_measurement", bloodPressure.read},
	0x2a36: {"intermediate_cuff_pressure", cuffPressure.read},
	0x2a37: {"heart_rate_measurement", heartRateData.read},
	0x2a38: oneChoice("body_sensor_location", "other", "chest", "wrist", "finger", "hand", "ear_lobe", "foot"),
	0x2a5e: {"plx_spot_check_measurement", oximeterSpotCheck.read},
	0x2a5f: {"plx_continuous_measurement", oximeterContinuous.read},
	0x2a8e: oneNumber("height", u16.per(100).in("m")),
	0x2a98: oneNumber("weight", kilograms),
	0x2a9c: {"body_composition_measurement", bodyComposition.read},
	0x2a9d: {"weight_measurement", weight.read},

	0x2a53: {"rsc_measurement", running.read},
	0x2a5b: {"csc_measurement", cyclingSpeed.read},
	0x2a5d: oneChoice("sensor_location", sensorLocations...),
	0x2a63: {"cycling_power_measurement", cyclingPower.read},
	0x2acc: {"fitness_machine_feature", readMachineFeatures},
	0x2acd: {"treadmill_data", treadmillData.read},
	0x2ace: {"cross_trainer_data", crossTrainerData.read},
	0x2acf: {"step_climber_data", stepClimberData.read},
	0x2ad0: {"stair_climber_data", stairClimberData.read},
	0x2ad1: {"rower_data", rowerData.read},
	0x2ad2: {"indoor_bike_data", indoorBikeData.read},
	0x2ad3: {"training_status", readTrainingStatus},
	0x2ad4: supportedRange("supported_speed_range", machineSpeed),
	0x2ad5: supportedRange("supported_inclination_range", s16.per(10).in("%")),
	0x2ad6: {"supported_resistance_level_range", readResistanceRange},
	0x2ad7: supportedRange("supported_heart_rate_range", heartRate),
	0x2ad8: supportedRange("supported_power_range", watts),
	0x2ad9: {"fitness_machine_control_point", readMachineReply},
	0x2ada: {"fitness_machine_status", readMachineStatus},

	0x2a1f: {"temperature_celsius", loneNumber("temperature", tenthsOfADegree)},
	0x2a2c: oneNumber("magnetic_declination", direction),
	0x2a6c: oneNumber("elevation", s24.per(100).in("m")),
	0x2a6d: oneNumber("pressure", u32.per(10).in("Pa")),
	0x2a6e: oneNumber("temperature", s16.per(100).in("°C").within(-273.15, 327.67).unless(0x8000, notAvailable)),
	0x2a6f: oneNumber("humidity", u16.per(100).in("%").within(0, 100).unless(0xffff, notAvailable)),
	0x2a70: oneNumber("true_wind_speed", u16.per(100).in("m/s")),
	0x2a71: oneNumber("true_wind_direction", direction),
	0x2a72: oneNumber("apparent_wind_speed", u16.per(100).in("m/s")),
	0x2a73: oneNumber("apparent_wind_direction", direction),
	0x2a74: oneNumber("gust_factor", u8.per(10)),
	0x2a75: oneNumber("pollen_concentration", u24.in("1/m³")),
	0x2a76: oneNumber("uv_index", u8),
	0x2a77: oneNumber("irradiance", u16.per(10).in("W/m²")),
	0x2a78: oneNumber("rainfall", u16.in("mm")),
	0x2a79: oneNumber("wind_chill", s8.in("°C")),
	0x2a7a: oneNumber("heat_index", s8.in("°C")),
	0x2a7b: oneNumber("dew_point", s8.in("°C")),
	0x2aa0: magneticFluxDensity("magnetic_flux_density_2d", "x", "y"),
	0x2aa1: magneticFluxDensity("magnetic_flux_density_3d", "x", "y", "z"),
	0x2aa3: oneChoice("barometric_pressure_trend", barometricTrends...),
	0x2aee: oneNumber("electric_current", u16.per(100).in("A").unless(0xffff, notAvailable)),
	0x2afb: oneNumber("illuminance", u24.per(100).in("lx").unless(0xffffff, notAvailable)),
	0x2b05: oneNumber("power", u24.per(10).in("W").unless(0xfffffe, "not valid").unless(0xffffff, notAvailable)),
	0x2b18: oneNumber("voltage", u16.per(64).in("V").within(0, 1022).unless(0xffff, notAvailable)),
	0x2b8c: oneNumber("co2_concentration", u16.in("ppm").unless(0xfffe, aboveRange).unless(0xffff, notAvailable)),
	0x2bd5: massConcentration("pm1_concentration"),
	0x2bd6: massConcentration("pm2_5_concentration"),
	0x2bd7: massConcentration("pm10_concentration"),
	0x2be4: oneNumber("noise", u8.in("dB").unless(0xfe, aboveRange).unless(0xff, notAvailable)),
	0x2be7: oneNumber("voc_concentration", u16.in("ppb").unless(0xfffe, aboveRange).unless(0xffff, notAvailable)),
}

// oneNumber, oneChoice and oneText each make a layout with one field, which has the same name as the format.
func oneNumber(name string, n number) layout {
	return layout{name, loneNumber(name, n)}
}

func oneChoice(name string, labels ...string) layout {
	return layout{name, func(r *reader) { r.choice(name, labels) }}
}

func oneText(name string) layout {
	return layout{name, func(r *reader) { r.text(name, len(r.data)) }}
}

// loneNumber reads a value that is one number. Some firmware sends a float or text in its place, so a value that has
// room for a float, and more than padding after the number, says nothing for certain.
func loneNumber(name string, n number) func(*reader) {
	const floatSize = 4
	return func(r *reader) {
		if len(r.data) >= floatSize && len(r.data) > n.size && !isFiller(r.data[n.size:]) {
			r.addMissing(name, uncertain, n.unit)
			r.failf("%s has %s, not %d, so it may be of another type", name, byteCount(len(r.data)), n.size)
			return
		}
		r.number(name, n)
	}
}

func massConcentration(name string) layout {
	return layout{name, func(r *reader) { r.medfloat(name, sfloat, "kg/m³") }}
}

func magneticFluxDensity(format string, axes ...string) layout {
	return layout{format, func(r *reader) {
		for _, axis := range axes {
			r.number(axis, s16.per(10).in("µT"))
		}
	}}
}
