// Package likely knows which values a real device could measure.
package likely

import "math"

// Range bounds a record's field generously, in whichever unit it is sent. The bounds only rule out ways to read a
// record. They never refuse a number in a record that fits its flags.
func Range(name string) (low, high float64) {
	switch name {
	case "speed", "average_speed":
		return 0, 150
	case "cadence", "average_cadence", "step_rate", "average_step_rate", "heart_rate":
		return 0, 300
	case "pulse_rate", "pulse_rate_fast", "pulse_rate_slow":
		return 15, 300
	case "rr_intervals":
		return 150, 5000
	case "systolic", "diastolic", "mean_arterial_pressure", "cuff_pressure":
		return 0, 400
	case "spo2", "spo2_fast", "spo2_slow", "pulse_amplitude_index", "muscle":
		return 0, 100
	case "total_distance":
		return 0, 1_000_000
	case "pace", "average_pace":
		return 0, 10_000
	case "inclination", "ramp_angle":
		return -60, 60
	case "resistance":
		return -100, 1000
	case "power", "average_power":
		return -500, 4000
	case "total_energy", "energy_per_hour":
		return 0, 20_000
	case "max_angle", "min_angle", "top_dead_spot_angle", "bottom_dead_spot_angle":
		return 0, 360
	case "bmi":
		return 0, 200
	default:
		return math.Inf(-1), math.Inf(1)
	}
}
