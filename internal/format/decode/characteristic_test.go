package decode

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
)

// Vectors are built from the specification's layouts, except those marked Nordic,
// which are from the tests of Android-BLE-Library, those marked Life Fitness, from
// the tests of TrackMyIndoorWorkout, and those marked Zwift Hub, from a log posted
// to github.com/Berg0162/simcline. The first vector of each
// characteristic gives the order of its fields in docs/decoding.md.
var goodCharacteristics = []vector{
	{0x2a00, "4c616d70", "Lamp"},
	{0x2a01, "4103", "category heart_rate_sensor, subcategory 1"},
	{0x2a01, "0000", "category not available, subcategory 0"},
	{0x2a01, "c00a", "category signage, subcategory 0"},
	{0x2a01, "800c", "category weight_scale, subcategory 0"},
	{0x2a01, "4414", "category outdoor_sports_activity, subcategory 4"},
	{
		0x2a04,
		"0600 800c 0400 9001",
		"min_interval 7.5 ms, max_interval 4000 ms, latency 4, supervision_timeout 4000 ms",
	},
	{
		0x2a04,
		"ffff ffff 0000 ffff",
		"min_interval no preference, max_interval no preference, latency 0, supervision_timeout no preference",
	},
	{0x2a05, "0100 ffff", "start_handle 1, end_handle 65535"},
	{0x2a06, "02", "high_alert"},
	{0x2a06, "03", "reserved value 3"},
	{0x2a07, "f8", "-8 dBm"},
	{0x2a19, "57", "87 %"},
	{0x2a19, "00", "0 %"},
	{0x2a19, "64", "100 %"},
	{0x2a23, "debc9afeff 563412", "manufacturer_id fffe9abcde, oui 12:34:56"},
	{0x2a24, "4d31 0000", "M1"},
	{0x2a25, "303037", "007"},
	{0x2a26, "312e32", "1.2"},
	{0x2a27, "41 1b 42", "AB"},
	{0x2a28, "76 ff", "v\ufffd"},
	{0x2a29, "41636d65", "Acme"},
	{
		0x2a50,
		"01 5900 3412 0001",
		"vendor_id_source bluetooth, vendor_id 89, vendor Nordic Semiconductor ASA, product_id 4660, product_version 256",
	},
	{0x2a50, "02 5900 0100 0200", "vendor_id_source usb, vendor_id 89, product_id 1, product_version 2"},
	{0x2aa6, "01", "true"},

	{0x2a08, "e807 02 1d 17 3b 3b", "date 2024-02-29, time 23:59:59"},
	{0x2a08, "e807 01 01 00 00 00", "date 2024-01-01, time 00:00:00"},
	{0x2a08, "0000 02 1d 0c 00 00", "date not available, time 12:00:00"},
	{0x2a08, "e807 00 1f 0c 00 00", "date not available, time 12:00:00"},
	{0x2a08, "e807 02 00 0c 00 00", "date not available, time 12:00:00"},
	{0x2a08, "0000 00 00 00 00 00", "date not available, time not available"},
	{0x2a09, "07", "sunday"},
	{0x2a09, "00", "not available"},
	{0x2a0a, "e807 01 01 08 1e 00 01", "date 2024-01-01, time 08:30:00, day_of_week monday"},
	{0x2a0c, "e807 01 01 08 1e 00 01 40", "date 2024-01-01, time 08:30:00, day_of_week monday, fraction 0.25 s"},
	{0x2a0d, "04", "60 min"},
	{0x2a0e, "ec", "-300 min"},
	{0x2a0f, "16 00", "time_zone 330 min, dst_offset 0 min"},
	{0x2a0f, "80 ff", "time_zone not available, dst_offset not available"},
	{0x2a14, "02 04 01 17", "source gps, accuracy 0.5 s, days_since_update 1 d, hours_since_update 23 h"},
	{
		0x2a14,
		"00 ff ff ff",
		"source not available, accuracy not available, days_since_update above range, hours_since_update above range",
	},
	{
		0x2a2b,
		"e807 01 01 08 1e 00 01 80 89",
		"date 2024-01-01, time 08:30:00, day_of_week monday, fraction 0.5 s, adjust_reason manual dst_change bit_7",
	},

	{
		0x2a18,
		"1b 0100 e307021b0b0a1e fbff 1e00 12 0501", // Nordic
		"sequence 1, date 2019-02-27, time 11:10:30, time_offset -5 min, glucose 3000000 mg/dL, sample_type capillary_plasma, " +
			"sample_location finger, sensor_status battery_low sample_too_small temperature_too_low, context_follows true",
	},
	{
		0x2a18,
		"02 0200 e307021b0b0a1e 5fb0 f1",
		"sequence 2, date 2019-02-27, time 11:10:30, glucose 95 mg/dL, sample_type capillary_whole_blood, sample_location not available",
	},
	{
		0x2a18,
		"06 0300 e307021b0b0a1e 35c0 4a",
		"sequence 3, date 2019-02-27, time 11:10:30, glucose 5.3 mmol/L, sample_type control_solution, sample_location control_solution",
	},
	{
		0x2a1c,
		"06 b00e00fe dc070c050b321b 04",
		"temperature 37.6 °C, date 2012-12-05, time 11:50:27, temperature_type finger",
	}, // Nordic
	{0x2a1c, "01 da0300ff", "98.6 °F"},
	{0x2a1c, "00 ffff7f00", "not a number"},
	{0x2a1d, "09", "tympanum"},
	{
		0x2a1e,
		"06 6c0100ff dc070c050b321b 01",
		"temperature 36.4 °C, date 2012-12-05, time 11:50:27, temperature_type armpit",
	},
	{0x2a1e, "01 9cffffff", "-10 °F"},
	{0x2a21, "3c00", "60 s"},
	{0x2a21, "0000", "no periodic measurement"},
	{0x2a35, "1e 8a00 5800 7800 0000041114293b 3c00 01 2700", // Nordic
		"systolic 138 mmHg, diastolic 88 mmHg, mean_arterial_pressure 120 mmHg, date not available, time 20:41:59, " +
			"pulse_rate 60 bpm, user_id 1, status body_movement cuff_too_loose irregular_pulse improper_position"},
	{
		0x2a35,
		"19 a0f0 6bf0 7df0 ff 0000",
		"systolic 16 kPa, diastolic 10.7 kPa, mean_arterial_pressure 12.5 kPa, user_id unknown user, status none",
	},
	{0x2a35, "00 7800 5000 ff07", "systolic 120 mmHg, diastolic 80 mmHg, mean_arterial_pressure not a number"},
	{0x2a36, "1e 0400 0000 0000 0000041114293b 3c00 01 2700", // Nordic
		"cuff_pressure 4 mmHg, date not available, time 20:41:59, pulse_rate 60 bpm, user_id 1, " +
			"status body_movement cuff_too_loose irregular_pulse improper_position"},
	{
		0x2a36,
		"15 6ff0 0000 0000 3c00 1200",
		"cuff_pressure 11.1 kPa, pulse_rate 60 bpm, status cuff_too_loose pulse_below_range",
	}, // Nordic
	{0x2a37, "1f 0101 3201 0100 0201 ffff", // Nordic
		"heart_rate 257 bpm, sensor_contact true, energy_expended 306 kJ, rr_intervals 1 252 63999 ms"},
	{0x2a37, "04 ff", "heart_rate 255 bpm, sensor_contact false"}, // Nordic
	{0x2a37, "10 48 5203 4003", "heart_rate 72 bpm, rr_intervals 830.1 812.5 ms"},
	{0x2a37, "02 48", "72 bpm"},
	{0x2a37, "08 48 ffff", "heart_rate 72 bpm, energy_expended above range"},
	{0x2a38, "01", "chest"},
	{0x2a5e, "1f 6200 4800 e8070101081e00 0001 200000 2df0",
		"spo2 98 %, pulse_rate 72 bpm, date 2024-01-01, time 08:30:00, clock_set false, status fully_qualified, " +
			"sensor_status low_perfusion, pulse_amplitude_index 4.5 %"},
	{0x2a5e, "04 ff07 ff07 008000", "spo2 not a number, pulse_rate not a number, sensor_status sensor_disconnected"},
	{
		0x2a5f,
		"1f 6200 4800 6100 4900 6000 4a00 2080 000800 2df0",
		"spo2 98 %, pulse_rate 72 bpm, spo2_fast 97 %, pulse_rate_fast 73 bpm, spo2_slow 96 %, pulse_rate_slow 74 bpm, " +
			"status ongoing invalid, sensor_status sensor_off_user, pulse_amplitude_index 4.5 %",
	},
	{
		0x2a5f,
		"12 6200 4800 6000 4a00 2df0",
		"spo2 98 %, pulse_rate 72 bpm, spo2_slow 96 %, pulse_rate_slow 74 bpm, pulse_amplitude_index 4.5 %",
	},
	{0x2a8e, "af00", "1.75 m"},
	{0x2a98, "b136", "70.005 kg"},
	{
		0x2a9c,
		"fe1f c800 e8070101081e00 02 581b 9001 7017 e02e f82a 401f 8813 b036 d606",
		"body_fat 20 %, date 2024-01-01, time 08:30:00, user_id 2, basal_metabolism 7000 kJ, muscle 40 %, muscle_mass 30 kg, " +
			"fat_free_mass 60 kg, soft_lean_mass 55 kg, body_water_mass 40 kg, impedance 500 Ω, weight 70 kg, height 1.75 m, multiple_packets true",
	},
	{
		0x2a9c,
		"e10d c800 7017 e02e f82a 401f 983a b102",
		"body_fat 20 %, muscle_mass 60 lb, fat_free_mass 120 lb, soft_lean_mass 110 lb, body_water_mass 80 lb, weight 150 lb, height 68.9 in",
	},
	{0x2a9c, "0000 ffff", "measurement unsuccessful"},
	{
		0x2a9d,
		"0e b036 e8070101081e00 01 e500 d606",
		"weight 70 kg, date 2024-01-01, time 08:30:00, user_id 1, bmi 22.9 kg/m², height 1.75 m",
	},
	{0x2a9d, "09 983a de00 b102", "weight 150 lb, bmi 22.2 kg/m², height 68.9 in"},
	{0x2a9d, "00 ffff", "measurement unsuccessful"},

	{
		0x2a53,
		"07 8003 aa 7b00 39300000",
		"speed 3.5 m/s, cadence 170 1/min, running true, stride_length 1.23 m, total_distance 1234.5 m",
	},
	{0x2a53, "02 0001 3c 0a000000", "speed 1 m/s, cadence 60 1/min, running false, total_distance 1 m"},
	{
		0x2a5b,
		"03 ffffffff 0006 0a00 0008",
		"wheel_revolutions 4294967295, wheel_event_time 1.5 s, crank_revolutions 10, crank_event_time 2 s",
	},
	{0x2a5b, "02 0a00 0008", "crank_revolutions 10, crank_event_time 2 s"},
	{0x2a5d, "10", "chain_ring"},
	{
		0x2a63,
		"ff1f fa00 65 5000 e8030000 000c 0a00 0008 2c01 f6ff 4001 f0ff 5ae010 0500 b900 0c00",
		"power 250 W, pedal_balance 50.5 %, pedal_balance_reference left, accumulated_torque 2.5 N·m, torque_source crank, " +
			"wheel_revolutions 1000, wheel_event_time 1.5 s, crank_revolutions 10, crank_event_time 2 s, max_force 300 N, min_force -10 N, " +
			"max_torque 10 N·m, min_torque -0.5 N·m, max_angle 90 °, min_angle 270 °, top_dead_spot_angle 5 °, bottom_dead_spot_angle 185 °, " +
			"accumulated_energy 12 kJ, offset_compensation_needed true",
	},
	{
		0x2a63,
		"2100 fbff ff 0a00 0008",
		"power -5 W, pedal_balance not available, pedal_balance_reference not available, crank_revolutions 10, crank_event_time 2 s",
	},
	{
		0x2acd,
		"fe1f e803 b603 881300 f1ff 0900 7b00 0500 b400 be00 2c01 5802 0a 8c 62 0807 5802 6400 c800",
		"speed 10 km/h, average_speed 9.5 km/h, total_distance 5000 m, inclination -1.5 %, ramp_angle 0.9 °, elevation_gain 12.3 m, " +
			"elevation_loss 0.5 m, pace 180 s/500 m, average_pace 190 s/500 m, total_energy 300 kcal, energy_per_hour 600 kcal/h, " +
			"energy_per_minute 10 kcal/min, heart_rate 140 bpm, metabolic_equivalent 9.8 MET, elapsed_time 1800 s, remaining_time 600 s, " +
			"force_on_belt 100 N, power 200 W",
	},
	{
		0x2acd,
		"8910 ff7f ff7f ffff ffff ff ff7f ff7f",
		"inclination not available, ramp_angle not available, total_energy not available, energy_per_hour not available, " +
			"energy_per_minute not available, force_on_belt not available, power not available",
	},
	{
		0x2ad1,
		"fe1f 31 6400 30 e80300 7800 7d00 c800 be00 0500 2c01 5802 0a 8c 62 0807 5802",
		"stroke_rate 24.5 1/min, stroke_count 100, average_stroke_rate 24 1/min, total_distance 1000 m, pace 120 s/500 m, " +
			"average_pace 125 s/500 m, power 200 W, average_power 190 W, resistance 5, total_energy 300 kcal, energy_per_hour 600 kcal/h, " +
			"energy_per_minute 10 kcal/min, heart_rate 140 bpm, metabolic_equivalent 9.8 MET, elapsed_time 1800 s, remaining_time 600 s",
	},
	{
		0x2ad2,
		"fe1f b80b f00a b500 a000 102700 0500 c800 be00 2c01 5802 0a 8c 62 0807 5802",
		"speed 30 km/h, average_speed 28 km/h, cadence 90.5 rpm, average_cadence 80 rpm, total_distance 10000 m, resistance 5, " +
			"power 200 W, average_power 190 W, total_energy 300 kcal, energy_per_hour 600 kcal/h, energy_per_minute 10 kcal/min, " +
			"heart_rate 140 bpm, metabolic_equivalent 9.8 MET, elapsed_time 1800 s, remaining_time 600 s",
	},
	{
		0x2ad2,
		"fe02 990b c707 b200 7200 f70000 1400 4600 5d00 00", // Zwift Hub
		"speed 29.69 km/h, average_speed 19.91 km/h, cadence 89 rpm, average_cadence 57 rpm, total_distance 247 m, resistance 20, " +
			"power 70 W, average_power 93 W, heart_rate 0 bpm",
	},
	{0x2ad2, "4400 b80b b400 c800", "speed 30 km/h, cadence 90 rpm, power 200 W"},
	{
		0x2ace,
		"feff00 3302 3802 690000 5800 5600 e703 1600 0200 f1ff 0900 3c00 3d00 4100 2c01 5802 0a 8c 62 0807 5802",
		"backward true, speed 5.63 km/h, average_speed 5.68 km/h, total_distance 105 m, step_rate 88 1/min, " +
			"average_step_rate 86 1/min, stride_count 99.9, elevation_gain 22 m, elevation_loss 2 m, inclination -1.5 %, " +
			"ramp_angle 0.9 °, resistance 6, power 61 W, average_power 65 W, total_energy 300 kcal, energy_per_hour 600 kcal/h, " +
			"energy_per_minute 10 kcal/min, heart_rate 140 bpm, metabolic_equivalent 9.8 MET, elapsed_time 1800 s, remaining_time 600 s",
	},
	{
		0x2ace,
		"be2700 3302 3802 690000 5800 5800 e703 1600 ffff 3c00 3d00 4100 0800 ffff ff 4400", // Life Fitness
		"backward false, speed 5.63 km/h, average_speed 5.68 km/h, total_distance 105 m, step_rate 88 1/min, " +
			"average_step_rate 88 1/min, stride_count 99.9, elevation_gain 22 m, elevation_loss not available, resistance 6, " +
			"power 61 W, average_power 65 W, total_energy 8 kcal, energy_per_hour not available, energy_per_minute not available, " +
			"elapsed_time 68 s",
	},
	{0x2ace, "040100 d002 120200 5f00", "backward false, speed 7.2 km/h, total_distance 530 m, power 95 W"},
	{
		0x2acf,
		"fe01 0300 3600 2400 2c00 0b00 2c01 5802 0a 8c 62 0807 5802",
		"floors 3, step_count 54, step_rate 36 1/min, average_step_rate 44 1/min, elevation_gain 11 m, total_energy 300 kcal, " +
			"energy_per_hour 600 kcal/h, energy_per_minute 10 kcal/min, heart_rate 140 bpm, metabolic_equivalent 9.8 MET, " +
			"elapsed_time 1800 s, remaining_time 600 s",
	},
	{
		0x2ad0,
		"fe03 0300 2400 2c00 0b00 3600 2c01 5802 0a 8c 62 0807 5802",
		"floors 3, step_rate 36 1/min, average_step_rate 44 1/min, elevation_gain 11 m, stride_count 54, total_energy 300 kcal, " +
			"energy_per_hour 600 kcal/h, energy_per_minute 10 kcal/min, heart_rate 140 bpm, metabolic_equivalent 9.8 MET, " +
			"elapsed_time 1800 s, remaining_time 600 s",
	},
	{
		0x2ad0,
		"7e01 0300 2400 2c00 0b00 3600 0c00 ffff ff 5b 4a00", // Life Fitness
		"floors 3, step_rate 36 1/min, average_step_rate 44 1/min, elevation_gain 11 m, stride_count 54, total_energy 12 kcal, " +
			"energy_per_hour not available, energy_per_minute not available, heart_rate 91 bpm, elapsed_time 74 s",
	},
	{0x2acc, "82400000 0ca00000", "features cadence resistance power, targets resistance power simulation spin_down"},
	{0x2ad3, "01 0d 476f", "training_status manual_mode, description Go"},
	{0x2ad3, "00 01", "idle"},
	{0x2ad6, "0a00 4001 0a00", "minimum 1, maximum 32, increment 1"},
	{
		0x2ad9,
		"80 13 01 b80b ac0d",
		"request spin_down, result success, spin_down_low_speed 30 km/h, spin_down_high_speed 35 km/h",
	},
	{0x2ad9, "80 11 01", "request set_simulation, result success"}, // Zwift Hub
	{0x2ad9, "80 05 05", "request set_power, result control_not_permitted"},
	{0x2ada, "02 02", "machine_event stopped_or_paused, stop_kind pause"},
	{0x2ada, "03", "stopped_by_safety_key"},
	{0x2ada, "05 6900", "machine_event target_speed_changed, target_speed 1.05 km/h"},
	{0x2ada, "06 f1ff", "machine_event target_inclination_changed, target_inclination -1.5 %"},
	{0x2ada, "07 32", "machine_event target_resistance_changed, target_resistance 5"},
	{0x2ada, "08 c800", "machine_event target_power_changed, target_power 200 W"},
	{0x2ada, "09 8c", "machine_event target_heart_rate_changed, target_heart_rate 140 bpm"},
	{0x2ada, "0a 2c01", "machine_event target_energy_changed, target_energy 300 kcal"},
	{0x2ada, "0b e803", "machine_event target_steps_changed, target_steps 1000"},
	{0x2ada, "0c f401", "machine_event target_strides_changed, target_strides 500"},
	{0x2ada, "0d 881300", "machine_event target_distance_changed, target_distance 5000 m"},
	{0x2ada, "0e 0807", "machine_event target_time_changed, target_time 1800 s"},
	{0x2ada, "10 3c00 7800 b400", "machine_event target_time_in_three_zones_changed, target_zone_times 60 120 180 s"},
	{
		0x2ada,
		"12 0000 2500 28 33", // Zwift Hub
		"machine_event simulation_changed, wind_speed 0 m/s, grade 0.37 %, rolling_resistance 0.004, wind_resistance 0.51 kg/m",
	},
	{0x2ada, "13 3a52", "machine_event wheel_circumference_changed, wheel_circumference 2105 mm"},
	{0x2ada, "14 04", "machine_event spin_down, spin_down_status stop_pedalling"},
	{0x2ada, "15 b400", "machine_event target_cadence_changed, target_cadence 90 rpm"},
	{0x2ada, "ff", "control_lost"},
	{0x2ad4, "6400 d007 0a00", "minimum 1 km/h, maximum 20 km/h, increment 0.1 km/h"},
	{0x2ad5, "e2ff 9600 0500", "minimum -3 %, maximum 15 %, increment 0.5 %"},
	{0x2ad7, "3c c8 01", "minimum 60 bpm, maximum 200 bpm, increment 1 bpm"},
	{0x2ad8, "0000 d007 0500", "minimum 0 W, maximum 2000 W, increment 5 W"},

	{0x2a1f, "dbff", "-3.7 °C"},
	{0x2a2c, "9f8c", "359.99 °"},
	{0x2a6c, "0cfeff", "-5 m"},
	{0x2a6d, "02760f00", "101325 Pa"},
	{0x2a6e, "ca09", "25.06 °C"},
	{0x2a6e, "4d95", "-273.15 °C"},
	{0x2a6e, "0080", "not available"},
	{0x2a6f, "bf13", "50.55 %"},
	{0x2a6f, "ffff", "not available"},
	{0x2a70, "d204", "12.34 m/s"},
	{0x2a71, "2823", "90 °"},
	{0x2a72, "0100", "0.01 m/s"},
	{0x2a73, "5046", "180 °"},
	{0x2a74, "0f", "1.5"},
	{0x2a75, "a08601", "100000 1/m³"},
	{0x2a76, "07", "7"},
	{0x2a77, "1127", "1000.1 W/m²"},
	{0x2a78, "0c00", "12 mm"},
	{0x2a79, "f1", "-15 °C"},
	{0x2a7a, "28", "40 °C"},
	{0x2a7b, "ff", "-1 °C"},
	{0x2aa0, "e501 9cff", "x 48.5 µT, y -10 µT"},
	{0x2aa1, "e501 9cff 0100", "x 48.5 µT, y -10 µT, z 0.1 µT"},
	{0x2aa3, "09", "steady"},
	{0x2aa3, "00", "not available"},
	{0x2aee, "9600", "1.5 A"},
	{0x2aee, "ffff", "not available"},
	{0x2afb, "138a14", "13460.67 lx"},
	{0x2afb, "ffffff", "not available"},
	{0x2b05, "5b0200", "60.3 W"},
	{0x2b05, "feffff", "not valid"},
	{0x2b05, "ffffff", "not available"},
	{0x2b18, "d000", "3.25 V"},
	{0x2b18, "ffff", "not available"},
	{0x2b8c, "a401", "420 ppm"},
	{0x2b8c, "feff", "above range"},
	{0x2b8c, "ffff", "not available"},
	{0x2bd5, "0180", "1e-08 kg/m³"},
	{0x2bd6, "0c80", "1.2e-07 kg/m³"},
	{0x2bd7, "6480", "0.000001 kg/m³"},
	{0x2bd7, "0008", "not at this resolution"},
	{0x2be4, "37", "55 dB"},
	{0x2be4, "fe", "above range"},
	{0x2be4, "ff", "not available"},
	{0x2be7, "7d00", "125 ppb"},
	{0x2be7, "feff", "above range"},
	{0x2be7, "ffff", "not available"},
}

var badCharacteristics = []vector{
	{0x2a19, "", "error: too short: battery_level needs 1 byte, found 0"},
	{0x2a19, "65", "error: battery_level 101 is outside the allowed range, 0 to 100 %"},
	{0x2a19, "ff", "error: battery_level 255 is outside the allowed range, 0 to 100 %"},
	{0x2a19, "57 0000", "battery_level 87 %; error: 2 bytes left over after the last field"},
	{0x2a6e, "4c95", "error: temperature -273.16 is outside the allowed range, -273.15 to 327.67 °C"},
	{0x2a6f, "1127", "error: humidity 100.01 is outside the allowed range, 0 to 100 %"},
	{0x2a71, "a08c", "error: true_wind_direction 360 is outside the allowed range, 0 to 359.99 °"},
	{0x2a37, "01 48", "error: too short: heart_rate needs 2 bytes, found 1"},
	{0x2a37, "10 48", "heart_rate 72 bpm; error: too short: an RR interval needs 2 bytes, found 0"},
	{
		0x2a37,
		"10 48 0004 03",
		"heart_rate 72 bpm, rr_intervals 1000 ms; error: too short: the last RR interval needs 2 bytes, found 1",
	},
	{0x2a37, "00 48 0004", "heart_rate 72 bpm; error: 2 bytes left over after the last field"},
	{0x2a08, "e707 02 1d 000000", "error: 2023-02-29 is not an allowed date"},
	{0x2a08, "e707 0d 01 000000", "error: 2023-13-01 is not an allowed date"},
	{0x2a08, "1800 01 01 000000", "error: 0024-01-01 is not an allowed date"},
	{0x2a08, "0000 00 20 000000", "error: 0000-00-32 is not an allowed date"},
	{0x2a08, "e707 01 01 180000", "date 2023-01-01; error: 24:00:00 is not a time of day"},
	{0x2ad9, "05 c800", "error: not a reply: it begins with 0x05, and not 0x80"},
}

var goodDescriptors = []vector{
	{0x2900, "0100", "reliable_write true, writable_auxiliaries false"},
	{0x2901, "4c6576656c", "Level"},
	{0x2902, "0200", "notifications false, indications true"},
	{0x2903, "0100", "true"},
	{0x2904, "0e fe 2f27 01 0601", "format sint16, exponent -2, unit °C, namespace 1, description 262"},
	{0x2904, "00 00 0027 00 0000", "format reserved value 0, exponent 0, unit unitless, namespace 0, description 0"},
	{0x2908, "02 01", "report_id 2, report_type input"},
	{0x2909, "08", "8"},
}

func TestCharacteristics(t *testing.T) {
	checkVectors(t, characteristic, slices.Concat(goodCharacteristics, badCharacteristics))
	checkPrefixes(t, characteristic, goodCharacteristics)
}

func TestDescriptors(t *testing.T) {
	checkVectors(t, descriptor, goodDescriptors)
	checkPrefixes(t, descriptor, goodDescriptors)
}

func TestEveryLayoutHasAVectorAndAName(t *testing.T) {
	for _, kind := range []struct {
		layouts map[uint16]layout
		vectors []vector
		name    func(ble.UUID) string
	}{{characteristics, goodCharacteristics, assigned.CharacteristicName}, {descriptors, goodDescriptors, assigned.DescriptorName}} {
		for id, l := range kind.layouts {
			if !slices.ContainsFunc(kind.vectors, func(v vector) bool { return v.id == id }) {
				t.Errorf("%s has no vector", l.format)
			}
			if kind.name(ble.ShortUUID(uint32(id))) == "" {
				t.Errorf("%s has no name", l.format)
			}
		}
	}
}

func TestOnlyWholeUUIDsAreDecoded(t *testing.T) {
	for _, text := range []string{"00002a19-1212-efde-1523-785feabcd123", "00012a19", "ffe1", "2902"} {
		if value := Characteristic(ble.MustParseUUID(text), []byte{87}); value != nil {
			t.Errorf("%s gives %s", text, value)
		}
	}
	if value := descriptor(0x2a19, []byte{87}); value != nil {
		t.Errorf("a characteristic's UUID gives the descriptor %s", value)
	}
}

func FuzzCharacteristic(f *testing.F) {
	fuzzLayouts(f, characteristics, slices.Concat(goodCharacteristics, departures))
}

func TestPossibleFieldsHasEveryFieldThatAValueGives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for id, l := range characteristics {
		possible := PossibleFields(ble.ShortUUID(uint32(id)))
		require.NotEmpty(t, possible, l.format)
		for range 2000 {
			data := make([]byte, random.IntN(40))
			for i := range data {
				// Small bytes after the flags make valid dates and ranges.
				data[i] = byte(random.IntN([]int{256, 2}[min(i/2, 1)]))
			}
			for _, field := range l.decode(data).Fields {
				known := possible.Named(field.Name)
				require.NotNil(t, known, "%s of %s", field.Name, l.format)
				if field.Value != nil && known.Value != nil {
					require.IsType(t, known.Value, field.Value, "%s of %s", field.Name, l.format)
				}
			}
		}
	}
}

func FuzzDescriptor(f *testing.F) { fuzzLayouts(f, descriptors, goodDescriptors) }

func fuzzLayouts(f *testing.F, layouts map[uint16]layout, seeds []vector) {
	for _, v := range seeds {
		f.Add(fromHex(v.data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, l := range layouts {
			checkContract(t, l.decode(data))
		}
	})
}

func BenchmarkCharacteristic(b *testing.B) {
	for _, bench := range []struct {
		name string
		id   uint32
		data string
	}{
		{"unknown", 0xffe1, "0102"},
		{"battery", 0x2a19, "57"},
		{"heart_rate", 0x2a37, "16 48 5203 4003"},
		{"indoor_bike", 0x2ad2, "fe02 990b c707 b200 7200 f70000 1400 4600 5d00 00"},
	} {
		uuid, data := ble.ShortUUID(bench.id), fromHex(bench.data)
		b.Run(bench.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Characteristic(uuid, data)
			}
		})
	}
}
