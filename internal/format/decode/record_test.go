package decode

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The records marked real are from the tests of TrackMyIndoorWorkout and ble_monitor. The others are made up in
// the likeness of what those devices send.
var departures = []vector{
	// A Life Fitness treadmill fills in what it does not measure.
	{
		0x2acd, "9e04 5203 1603 8c0500 1400 ff7f 1c01 ff7f 6000 ffff ff 8002",
		"speed 8.5 km/h, average_speed 7.9 km/h, total_distance 1420 m, inclination 2 %, ramp_angle not available, " +
			"elevation_gain 28.4 m, elevation_loss not available, total_energy 96 kcal, " +
			"energy_per_hour not available, energy_per_minute not available, elapsed_time 640 s",
	},
	{
		0x2ad2, "540b ffff ffff ffffff ff7f ffff ffff ff ff ffff",
		"speed not available, cadence not available, total_distance not available, power not available, " +
			"total_energy not available, energy_per_hour not available, energy_per_minute not available, " +
			"heart_rate not available, elapsed_time not available",
	},
	// A Life Fitness bike sends a cadence that it does not flag. The second is real.
	{
		0x2ad2, "fa09 be0a 280a aa00 a000 260700 0900 9100 8400 1f00 ffff ff fa00",
		"speed 27.5 km/h, average_speed 26 km/h, cadence 85 rpm, average_cadence 80 rpm, total_distance 1830 m, " +
			"resistance 9, power 145 W, average_power 132 W, total_energy 31 kcal, energy_per_hour not available, " +
			"energy_per_minute not available, elapsed_time 250 s; variant: unflagged_cadence",
	},
	{
		0x2ad2, "fa0b f704 c109 2400 7800 f00200 0700 1900 7800 1200 ffff ff 64 6d00",
		"speed 12.71 km/h, average_speed 24.97 km/h, cadence 18 rpm, average_cadence 60 rpm, total_distance 752 m, " +
			"resistance 7, power 25 W, average_power 120 W, total_energy 18 kcal, energy_per_hour not available, " +
			"energy_per_minute not available, heart_rate 100 bpm, elapsed_time 109 s; variant: unflagged_cadence",
	},
	// Padding, and a cut tail. The Matrix bike's record, which is cut at 20 bytes, is real.
	{
		0x2ad2, "6402 180b b000 0c00 bb00 83 00",
		"speed 28.4 km/h, cadence 88 rpm, resistance 12, power 187 W, heart_rate 131 bpm; " +
			"error: 1 byte left over after the last field",
	},
	{
		0x2ad2, "6402 180b b000 0c00 bb00 83 000000000000000000",
		"speed 28.4 km/h, cadence 88 rpm, resistance 12, power 187 W, heart_rate 131 bpm; " +
			"error: 9 bytes left over after the last field",
	},
	{
		0x2ad2, "6402 180b b000 0c00 bb00",
		"speed 28.4 km/h, cadence 88 rpm, resistance 12, power 187 W; " +
			"error: too short: heart_rate needs 1 byte, found 0",
	},
	{
		0x2ad2, "fe1d 830c 330c 8600 8000 c10900 0d00 a200 9d00 36",
		"speed 32.03 km/h, average_speed 31.23 km/h, cadence 67 rpm, average_cadence 64 rpm, total_distance 2497 m, " +
			"resistance 13, power 162 W, average_power 157 W; error: too short: total_energy needs 2 bytes, found 1",
	},
	{
		0x2a37,
		"10 48 5203 00000000",
		"heart_rate 72 bpm, rr_intervals 830.1 ms; error: 4 bytes left over after the last field",
	},
	{0x2a37, "10 48 0000", "heart_rate 72 bpm, rr_intervals not available"},
	// A flag that is reserved announces a field at the end.
	{
		0x2acd, "0424 e803 881300 0807 b80b00",
		"speed 10 km/h, total_distance 5000 m, elapsed_time 1800 s; error: 3 bytes left over after the last field",
	},
	// An average cadence with no flag, and a cadence that is flagged and absent.
	{
		0x2ad2, "4402 180b b000 a000 bb00 83",
		"speed 28.4 km/h, cadence uncertain, power uncertain, heart_rate uncertain; " +
			"error: 2 bytes left over after the last field" + inDoubt,
	},
	{
		0x2ad2, "6400 180b 0c00 bb00",
		"speed 28.4 km/h, cadence uncertain, resistance uncertain; " +
			"error: too short: power needs 2 bytes, found 0" + inDoubt,
	},
	// The fields on whose size revisions disagree.
	{0x2ad2, "6000 b80b 05 c800", "speed 30 km/h, resistance unit unknown, power 200 W; variant: one_byte_resistance"},
	{
		0x2acd, "2005 e803 02 8c 0807",
		"speed 10 km/h, pace unit unknown, heart_rate 140 bpm, elapsed_time 1800 s; variant: one_byte_pace",
	},
	{
		0x2ad6, "01 20 01",
		"minimum unit unknown, maximum unit unknown, increment unit unknown; variant: one_byte_resistance",
	},
	// Xiaomi's scales. The second is real, and has exactly the length that its flags call for.
	{
		0x2a9c, "0226 e9070309070f28 0002 7035",
		"date 2025-03-09, time 07:15:40, impedance 512 Ω, weight 68.4 kg, stabilized true, weight_removed false; " +
			"variant: xiaomi_scale",
	},
	{
		0x2a9c, "0204 b207010112101a 0000 a852",
		"date 1970-01-01, time 18:16:26, impedance not available, weight 105.8 kg, stabilized false, " +
			"weight_removed false; variant: xiaomi_scale",
	},
	{
		0x2a9c, "03a6 e9070309070f28 fdff 983a",
		"date 2025-03-09, time 07:15:40, impedance not available, weight 150 lb, stabilized true, " +
			"weight_removed true; variant: xiaomi_scale",
	},
	{
		0x2a9c,
		"0604 e9070309070f28 01 7035",
		"date 2025-03-09, time 07:15:40, user_id 1, weight 68.4 kg; variant: no_body_fat",
	},
	{0x2a9c, "0000 e907", "error: body_fat 202.5 is outside the allowed range, 0 to 100 %"},
	// The Beurer BM85. Read the other way round, a pulse of 64 would be 0.
	{
		0x2a35, "56 8000 5200 0000 e9070504080a00 0047 00 0000",
		"systolic 128 mmHg, diastolic 82 mmHg, mean_arterial_pressure 0 mmHg, date 2025-05-04, time 08:10:00, " +
			"pulse_rate 71 bpm, user_id 0, status none; variant: big_endian_pulse",
	},
	{
		0x2a35, "1c 8000 5200 6100 0040 01 0004",
		"systolic 128 mmHg, diastolic 82 mmHg, mean_arterial_pressure 97 mmHg, pulse_rate 64 bpm, user_id 1, " +
			"status irregular_pulse; variant: big_endian_pulse",
	},
	{
		0x2a35, "04 7a00 5100 5e00 0044 010203",
		"systolic 122 mmHg, diastolic 81 mmHg, mean_arterial_pressure 94 mmHg, pulse_rate uncertain; " +
			"error: 3 bytes left over after the last field" + inDoubt,
	},
	// A float, text and a wider integer in place of a temperature.
	{0x2a6e, "0000c841", "temperature uncertain; error: temperature has 4 bytes, not 2, so it may be of another type"},
	{
		0x2a6e,
		"32352e3036",
		"temperature uncertain; error: temperature has 5 bytes, not 2, so it may be of another type",
	},
	{0x2a6e, "0cfeffff", "temperature -5 °C; error: 2 bytes left over after the last field"},
}

const inDoubt = "; the fields that may have been read from the wrong bytes are uncertain"

func TestRecordsThatDepartFromTheirLayout(t *testing.T) { checkVectors(t, characteristic, departures) }

// A template has sample bytes for every field of a record. Each part is a flag's number and its fields' bytes, or just
// the bytes of fields that are always there.
type template struct {
	id        uint16
	flagBytes int
	// inverted has the flags that are set when their fields are absent.
	inverted flags
	parts    string
}

const sampleTime = "e8070101081e00"

var templates = []template{
	{0x2a18, 1, 0, "0100 " + sampleTime + " 0:fbff 1:5fb011 3:0100"},
	{0x2a1c, 1, 0, "6c0100ff 1:" + sampleTime + " 2:02"},
	{0x2a35, 1, 0, "7800 5000 5d00 1:" + sampleTime + " 2:4200 3:01 4:0400"},
	{0x2a36, 1, 0, "7800 ff07ff07 1:" + sampleTime + " 2:4200 3:01 4:0400"},
	{0x2a37, 1, 0, "48 3:3201"},
	{0x2a53, 1, 0, "8003 aa 0:7b00 1:39300000"},
	{0x2a5b, 1, 0, "0:e80300000006 1:0a000008"},
	{0x2a5e, 1, 0, "6200 4800 0:" + sampleTime + " 1:0001 2:200000 3:2df0"},
	{0x2a5f, 1, 0, "6200 4800 0:61004900 1:60004a00 2:2080 3:000800 4:2df0"},
	{0x2a63, 2, 0, "fa00 0:65 2:5000 4:e8030000000c 5:0a000008 6:2c01f6ff 7:4001f0ff 8:5ae010 9:0500 10:b900 11:0c00"},
	{0x2a9c, 2, 0, "c800 1:" + sampleTime + " 2:02 3:581b 4:9001 5:7017 6:e02e 7:f82a 8:401f 9:8813 10:b036 11:d606"},
	{0x2a9d, 1, 0, "b036 1:" + sampleTime + " 2:01 3:e500d606"},
	{
		0x2acd, 2, 1,
		"0:e803 1:b603 2:881300 3:0f000900 4:7b000500 5:b400 6:be00 7:2c0158020a 8:8c 9:62 10:0807 11:5802 12:6400c800",
	},
	{
		0x2ace, 3, 1,
		"0:3302 1:3802 2:690000 3:58005800 4:e703 5:1600ffff 6:0f000900 7:3c00 8:3d00 9:4100 10:0800ffffff 11:8c " +
			"12:62 13:4400 14:5802",
	},
	{0x2acf, 2, 1, "0:03003600 1:2400 2:2c00 3:0b00 4:0c00ffffff 5:5b 6:62 7:4a00 8:5802"},
	{0x2ad0, 2, 1, "0:0300 1:2400 2:2c00 3:0b00 4:3600 5:0c00ffffff 6:5b 7:62 8:4a00 9:5802"},
	{0x2ad1, 2, 1, "0:316400 1:30 2:e80300 3:7800 4:7d00 5:c800 6:be00 7:0500 8:2c0158020a 9:8c 10:62 11:0807 12:5802"},
	{0x2ad2, 2, 1, "0:b80b 1:f00a 2:b500 3:a000 4:102700 5:0500 6:c800 7:be00 8:2c0158020a 9:8c 10:62 11:0807 12:5802"},
}

// A sample is a well-formed record.
type sample struct {
	template
	present flags
	body    []byte
	// optional lists the flags that the template has.
	optional []int
}

// withFlags returns the sample's bytes under flags that say which fields are present, truly or not.
func (s sample) withFlags(present flags) []byte {
	f := present ^ s.inverted
	return append([]byte{byte(f), byte(f >> 8), byte(f >> 16)}[:s.flagBytes], s.body...)
}

// random picks some of the optional fields, and varies the values.
func (t template) random(random *rand.Rand) sample {
	s := sample{template: t}
	for part := range strings.FieldsSeq(t.parts) {
		if number, digits, isOptional := strings.Cut(part, ":"); isOptional {
			flag, _ := strconv.Atoi(number)
			s.optional = append(s.optional, flag)
			if random.IntN(3) == 0 {
				continue
			}
			s.present |= 1 << flag
			part = digits
		}
		data := fromHex(part)
		data[0] = byte(random.IntN(int(data[0]) + 1))
		s.body = append(s.body, data...)
	}
	return s
}

// forSamples calls check with many well-formed records of believable values, and with what each means.
func forSamples(t *testing.T, check func(s sample, truth *Value, random *rand.Rand)) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, template := range templates {
		checked := 0
		for range 200 {
			s := template.random(random)
			truth := characteristic(s.id, s.withFlags(s.present))
			if truth.Error == "" && truth.Variant == "" && (&reader{value: *truth}).isLikely() {
				check(s, truth, random)
				checked++
			}
		}
		require.Greater(t, checked, 50, "%04x", template.id)
	}
}

func TestADamagedRecordNeverGivesAWrongNumber(t *testing.T) {
	forSamples(t, func(s sample, truth *Value, random *rand.Rand) {
		whole := s.withFlags(s.present)
		junk := []byte{byte(random.Uint32()), byte(random.Uint32()), byte(random.Uint32())}
		damaged := map[string][]byte{
			"cut":             whole[:random.IntN(len(whole))],
			"padded":          slices.Concat(whole, make([]byte, 1+random.IntN(8))),
			"padded with ff":  slices.Concat(whole, bytes.Repeat([]byte{0xff}, 1+random.IntN(8))),
			"with more bytes": slices.Concat(whole, junk[random.IntN(len(junk)):]),
		}
		for _, flag := range s.optional {
			// A record of this length that lacks a flagged field cannot be told from one that the link has cut.
			if s.present.has(flag) || len(whole) != smallestPacket {
				damaged[fmt.Sprintf("with flag %d wrong", flag)] = s.withFlags(s.present ^ 1<<flag)
			}
		}
		for how, data := range damaged {
			got := characteristic(s.id, data)
			if got.Variant == "unflagged_cadence" && !s.present.has(2) {
				continue // the damage has made exactly the flags and the length of a Life Fitness bike's record
			}
			for _, field := range got.Fields {
				if field.Value != nil && !truth.Fields.has(field) {
					t.Errorf("%04x %x, %s, is %x\n got %s\nwant %s", s.id, whole, how, data, got, truth)
					break
				}
			}
		}
	})
}

func TestPaddingAndACutTailLoseNothingThatIsCertain(t *testing.T) {
	forSamples(t, func(s sample, truth *Value, _ *rand.Rand) {
		whole := s.withFlags(s.present)
		// No one field is as long as this padding.
		padded := characteristic(s.id, slices.Concat(whole, make([]byte, 9)))
		require.Equal(t, truth.Fields, padded.Fields, "%04x %x", s.id, whole)

		// A record that lacks only a byte or two may be of a known variant.
		if len(whole) > smallestPacket+2 {
			cut := characteristic(s.id, whole[:smallestPacket])
			require.Equal(t, truth.Fields[:len(cut.Fields)], cut.Fields, "%04x %x", s.id, whole)
			require.Contains(t, cut.Error, "too short")
		}
	})
}
