package decode

import (
	"bytes"
	"math"
)

var heartRateData = &record{flagBytes: 1, flagCount: 5, optional: flagsFrom(3, 4), fields: readHeartRate}

func readHeartRate(r *reader, f flags) {
	if f.has(0) {
		r.number("heart_rate", u16.in("bpm"))
	} else {
		r.number("heart_rate", heartRate)
	}
	if f.has(2) {
		r.add("sensor_contact", f.has(1), "")
	}
	if f.has(3) {
		// The total stays at its largest value until it is reset.
		r.number("energy_expended", u16.in("kJ").unless(0xffff, aboveRange))
	}
	if f.has(4) {
		readRRIntervals(r)
	}
}

// readRRIntervals rounds each interval to 0.1 ms. That is fine enough to tell apart the steps of 1/1024 s in which they
// are sent. The list runs to the end of the record, or to its padding, since no interval is 0.
func readRRIntervals(r *reader) {
	count := (len(bytes.TrimRight(r.data, "\x00")) + 1) / 2
	if count == 0 && len(r.data) >= 2 {
		r.take("an RR interval", 2)
		r.addMissing("rr_intervals", notAvailable, "ms")
		return
	}
	intervals := make([]float64, max(min(count, len(r.data)/2), 1))
	for i := range intervals {
		intervals[i] = math.Round(float64(r.raw("an RR interval", 2))*10000/1024) / 10
	}
	r.add("rr_intervals", intervals, "ms")
	if count > len(intervals) {
		r.take("the last RR interval", 2)
	}
}

var temperatureTypes = []string{
	1: "armpit", "body", "ear", "finger", "gastrointestinal_tract", "mouth", "rectum", "toe", "tympanum",
}

var bodyTemperature = &record{flagBytes: 1, flagCount: 3, optional: flagsFrom(1, 2), fields: readBodyTemperature}

func readBodyTemperature(r *reader, f flags) {
	unit := "°C"
	if f.has(0) {
		unit = "°F"
	}
	r.medfloat("temperature", longFloat, unit)
	if f.has(1) {
		readDateTime(r)
	}
	if f.has(2) {
		r.choice("temperature_type", temperatureTypes)
	}
}

var (
	userID = u8.unless(0xff, "unknown user")

	bloodPressureStatus = []string{
		"body_movement", "cuff_too_loose", "irregular_pulse", "pulse_above_range", "pulse_below_range",
		"improper_position",
	}
)

var bloodPressure = &record{
	flagBytes: 1, flagCount: 5, optional: flagsFrom(1, 4), fields: readBloodPressure,
	variants: []variant{
		{name: bigEndianPulse, with: pulseFlag, fields: readBigEndianCuff},
		{
			name: bigEndianPulse, with: pulseFlag,
			fields: func(r *reader, f flags) { readBigEndianCuff(r, f|cuffUserFlag) },
		},
	},
}

func readBloodPressure(r *reader, f flags) {
	readPressures(r, f)
	readBloodPressureOptions(r, f)
}

const (
	bigEndianPulse = "big_endian_pulse"

	cuffTimeFlag, pulseFlag, cuffUserFlag flags = 1 << 1, 1 << 2, 1 << 3
)

// readBigEndianCuff reads the record of a cuff such as the Beurer BM85, whose pulse and status have their bytes the
// other way round. That model also sends a user id without its flag.
func readBigEndianCuff(r *reader, f flags) {
	readPressures(r, f)
	readBloodPressureOptions(r, f&cuffTimeFlag)
	r.bigEndian = true
	readBloodPressureOptions(r, f&^cuffTimeFlag)
	r.bigEndian = false
}

func readPressures(r *reader, f flags) {
	r.medfloat("systolic", sfloat, bloodPressureUnit(f))
	r.medfloat("diastolic", sfloat, bloodPressureUnit(f))
	r.medfloat("mean_arterial_pressure", sfloat, bloodPressureUnit(f))
}

var cuffPressure = &record{flagBytes: 1, flagCount: 5, optional: flagsFrom(1, 4), fields: readCuffPressure}

func readCuffPressure(r *reader, f flags) {
	r.medfloat("cuff_pressure", sfloat, bloodPressureUnit(f))
	r.take("the unused pair of pressures", 4)
	readBloodPressureOptions(r, f)
}

func bloodPressureUnit(f flags) string {
	if f.has(0) {
		return "kPa"
	}
	return "mmHg"
}

func readBloodPressureOptions(r *reader, f flags) {
	if f.has(1) {
		readDateTime(r)
	}
	if f.has(2) {
		r.medfloat("pulse_rate", sfloat, "bpm")
	}
	if f.has(3) {
		r.number("user_id", userID)
	}
	if f.has(4) {
		r.bitSet("status", 2, bloodPressureStatus)
	}
}

var (
	oximeterStatus = []string{
		5: "ongoing", "early_estimate", "validated", "fully_qualified", "from_storage", "demonstration", "testing",
		"calibrating", "unavailable", "questionable", "invalid",
	}
	oximeterSensorStatus = []string{
		"display_updating", "equipment_malfunction", "processing_irregularity", "inadequate_signal", "poor_signal",
		"low_perfusion", "erratic_signal", "nonpulsatile_signal", "questionable_pulse", "analysing_signal",
		"sensor_interference", "sensor_off_user", "unknown_sensor", "sensor_displaced", "sensor_malfunction",
		"sensor_disconnected",
	}
)

var oximeterSpotCheck = &record{flagBytes: 1, flagCount: 5, optional: flagsFrom(0, 3), fields: readOximeterSpotCheck}

func readOximeterSpotCheck(r *reader, f flags) {
	readOximetry(r, "spo2", "pulse_rate")
	if f.has(0) {
		readDateTime(r)
		r.add("clock_set", !f.has(4), "")
	}
	readOximeterOptions(r, f>>1)
}

var oximeterContinuous = &record{flagBytes: 1, flagCount: 5, optional: flagsFrom(0, 4), fields: readOximeterContinuous}

func readOximeterContinuous(r *reader, f flags) {
	readOximetry(r, "spo2", "pulse_rate")
	if f.has(0) {
		readOximetry(r, "spo2_fast", "pulse_rate_fast")
	}
	if f.has(1) {
		readOximetry(r, "spo2_slow", "pulse_rate_slow")
	}
	readOximeterOptions(r, f>>2)
}

func readOximetry(r *reader, saturation, pulse string) {
	r.medfloat(saturation, sfloat, "%")
	r.medfloat(pulse, sfloat, "bpm")
}

// readOximeterOptions reads the optional fields that end both kinds of measurement. The caller shifts f so that their
// flags start at bit 0.
func readOximeterOptions(r *reader, f flags) {
	if f.has(0) {
		r.bitSet("status", 2, oximeterStatus)
	}
	if f.has(1) {
		r.bitSet("sensor_status", 3, oximeterSensorStatus)
	}
	if f.has(2) {
		r.medfloat("pulse_amplitude_index", sfloat, "%")
	}
}

var (
	glucoseSampleTypes = []string{
		1: "capillary_whole_blood", "capillary_plasma", "venous_whole_blood", "venous_plasma", "arterial_whole_blood",
		"arterial_plasma", "undetermined_whole_blood", "undetermined_plasma", "interstitial_fluid", "control_solution",
	}
	glucoseSampleLocations = []string{1: "finger", "alternate_site", "earlobe", "control_solution", 15: notAvailable}
	glucoseSensorStatus    = []string{
		"battery_low", "sensor_malfunction", "sample_too_small", "strip_insertion_error", "wrong_strip_type",
		"result_too_high", "result_too_low", "temperature_too_high", "temperature_too_low", "strip_pulled_early",
		"device_fault", "time_fault",
	}
)

var glucose = &record{flagBytes: 1, flagCount: 5, optional: flagsFrom(0, 1) | 1<<3, fields: readGlucose}

// readGlucose converts the kg/L and mol/L that are sent to mg/dL and mmol/L, which meters display.
func readGlucose(r *reader, f flags) {
	r.number("sequence", u16)
	readDateTime(r)
	if f.has(0) {
		r.number("time_offset", s16.in("min"))
	}
	if f.has(1) {
		if f.has(2) {
			r.medfloat("glucose", sfloat.timesTenTo(3), "mmol/L")
		} else {
			r.medfloat("glucose", sfloat.timesTenTo(5), "mg/dL")
		}
		sample := r.raw("sample_type", 1)
		r.addChoice("sample_type", sample&0xf, glucoseSampleTypes)
		r.addChoice("sample_location", sample>>4, glucoseSampleLocations)
	}
	if f.has(3) {
		r.bitSet("sensor_status", 2, glucoseSensorStatus)
	}
	if f.has(4) {
		r.add("context_follows", true, "")
	}
}
