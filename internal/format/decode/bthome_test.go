package decode

import (
	"strings"
	"testing"
)

// Unless a test says otherwise, the key and vectors are from the tests of
// bthome-ble and the examples at bthome.io/format.
const bthomeAddress = "54:48:E6:8F:80:A5"

var bthomeKey = fromHex("231d39c1d7cc1ab1aee224cd096db932")

var bthomeVectors = []vector{
	{bthomeService, "4002ca0903bf13", "temperature 25.06 °C, humidity 50.55 %"},
	{bthomeService, "400009015d025d0903b718", "packet_id 9, battery 93 %, temperature 23.97 °C, humidity 63.27 %"},
	{
		bthomeService,
		"40002e01641e012e34451601",
		"packet_id 46, battery 100 %, light true, humidity 52 %, temperature 27.8 °C",
	},
	{
		bthomeService,
		"4002ca0902cf0902cf0803b71803b717015d",
		"temperature 25.06 °C, temperature_2 25.11 °C, temperature_3 22.55 °C, humidity 63.27 %, humidity_2 60.71 %, battery 93 %",
	},
	{
		bthomeService,
		"4000010b0000004a0d0901330ce90c",
		"packet_id 1, power 0 W, voltage 231.7 V, battery 51 %, voltage_2 3.305 V",
	},
	{bthomeService, "42b2188d38c1a404138a01", "address A4:C1:38:8D:18:B2, pressure 1008.83 hPa"},
	{bthomeService, "4005138a14", "13460.67 lx"},
	{bthomeService, "40065e1f", "80.3 kg"},
	{bthomeService, "40073e1d", "74.86 lb"},
	{bthomeService, "4008ca06", "17.38 °C"},
	{bthomeService, "400960", "96"},
	{bthomeService, "400a138a14", "1346.067 kWh"},
	{bthomeService, "400b021b00", "69.14 W"},
	{bthomeService, "400d120c0e021c", "pm2_5 3090 µg/m³, pm10 7170 µg/m³"},
	{bthomeService, "400f01", "true"},
	{bthomeService, "401100", "false"},
	{bthomeService, "4012e204", "1250 ppm"},
	{bthomeService, "40133301", "307 µg/m³"},
	{bthomeService, "4014020c", "30.74 %"},
	{bthomeService, "403a003a013a03", "button none, button_2 press, button_3 triple_press"},
	{bthomeService, "403a80", "hold_press"},
	{bthomeService, "403afd", "reserved value 253"},
	{bthomeService, "44001101553afe", "trigger_based true, packet_id 17, battery 85 %, button hold_press"},
	{bthomeService, "403b010305", "command step_up, command_arguments 05"},
	{bthomeService, "403c0103", "dimmer rotate_left, dimmer_steps 3"},
	{bthomeService, "403f020c", "307.4 °"},
	{bthomeService, "40400c00", "12 mm"},
	{bthomeService, "40414e00", "7.8 m"},
	{bthomeService, "40424e3400", "13.39 s"},
	{bthomeService, "40434e34", "13.39 A"},
	{bthomeService, "40444e34", "133.9 m/s"},
	{bthomeService, "404632", "5"},
	{bthomeService, "40478756", "2215.1 L"},
	{bthomeService, "4048dc87", "34780 mL"},
	{bthomeService, "4049dc87", "34.78 m³/h"},
	{bthomeService, "404b138a14", "1346.067 m³"},
	{bthomeService, "404c41018a01", "25821.505 m³"},
	{bthomeService, "404d12138a14", "344593.17 kWh"},
	{bthomeService, "404e87562a01", "19551.879 L"},
	{bthomeService, "404f87562a01", "19551.879 L"},
	{bthomeService, "44505d396164", "trigger_based true, timestamp 2023-05-14T19:41:17Z"},
	{bthomeService, "44518756", "trigger_based true, acceleration 22.151 m/s²"},
	{bthomeService, "44528756", "trigger_based true, gyroscope 22.151 °/s"},
	{bthomeService, "44530c48656c6c6f20576f726c6421", "trigger_based true, text Hello World!"},
	{bthomeService, "44540c48656c6c6f20576f726c6421", "trigger_based true, raw 48656c6c6f20576f726c6421"},
	{bthomeService, "405587562a01", "19551.879 L"},
	{bthomeService, "4056e803", "1000 µS/cm"},
	{bthomeService, "4057ea", "-22 °C"},
	{bthomeService, "4058ea", "-7.7 °C"},
	{bthomeService, "4059ea", "-22"},
	{bthomeService, "405aeaea", "-5398"},
	{bthomeService, "405bea0234ea", "-365690134"},
	{bthomeService, "405c02fbffff", "-12.78 W"},
	{bthomeService, "405d02ea", "-5.63 A"},
	{bthomeService, "405e3f755f11d5", "direction 300.15 °, precipitation 5454.5 mm"},
	{bthomeService, "406001", "1"},
	{bthomeService, "4061ac0d", "3500 rpm"},
	{bthomeService, "40624099dfff", "-2.123456 m/s"},
	{bthomeService, "40630057d0ff", "-3.123456 m/s²"},
	{bthomeService, "406402", "bright"},
	{bthomeService, "406503", "3"},
	{bthomeService, "40f00100", "1"},
	{bthomeService, "40f100010204", "4.2.1.0"},
	{bthomeService, "40f2000106", "6.1.0"},
}

var encryptedBTHomeVectors = []vector{
	{bthomeService, "43 a5808fe64854 f196c06ffb49 00112233 f08ecbde",
		"encryption_counter 857870592, address 54:48:E6:8F:80:A5, temperature 25.06 °C, humidity 50.55 %"},
	{
		bthomeService,
		"41 a47266c95f73 00112233 78237214",
		"encryption_counter 857870592, temperature 25.06 °C, humidity 50.55 %",
	},
	{bthomeService, "41 87b9 00112233 72b0231f", "encryption_counter 857870592, motion true"},
}

func TestBTHome(t *testing.T) {
	checkVectors(t, advertisedBy(bthomeAddress, nil), bthomeVectors)
	checkPrefixes(t, advertisedBy(bthomeAddress, nil), bthomeVectors)
}

func TestBTHomeKeepsValuesBeforeAFault(t *testing.T) {
	checkVectors(t, advertisedBy(bthomeAddress, nil), []vector{
		{
			bthomeService,
			"40015dfe5d0903b718",
			"battery 93 %; error: object id 0xfe is unknown, so the rest cannot be decoded",
		},
		{bthomeService, "4002ca0903bf", "temperature 25.06 °C; error: too short: humidity needs 2 bytes, found 1"},
		{bthomeService, "e102000c0404138a01", "error: the data says that it is BTHome version 7, not 2"},
	})
}

func TestBTHomeObjectsBuiltFromTheLayout(t *testing.T) {
	checkVectors(t, advertisedBy(bthomeAddress, nil), []vector{
		{
			bthomeService,
			"40 1501 1a00 1f01 2701 2800 2d01",
			"battery_low true, door false, unlocked true, running true, safe false, window true",
		},
		{bthomeService, "40 2f23 3d0001 3e00000100", "moisture 35 %, count 256, count_2 65536"},
		{
			bthomeService,
			"40 3b0002 3c020a",
			`command toggle, command_arguments "", dimmer rotate_right, dimmer_steps 10`,
		},
	})
}

func TestEncryptedBTHome(t *testing.T) {
	checkVectors(t, advertisedBy(bthomeAddress, bthomeKey), encryptedBTHomeVectors)
	checkPrefixes(t, advertisedBy(bthomeAddress, bthomeKey), encryptedBTHomeVectors)
	checkVectors(t, advertisedBy("opaque", bthomeKey), encryptedBTHomeVectors[:1])
}

func TestBTHomeThatCannotBeDecryptedHasNoFields(t *testing.T) {
	withAddress, withoutAddress := encryptedBTHomeVectors[0].data, encryptedBTHomeVectors[1].data
	for _, tc := range []struct {
		device     string
		key        []byte
		data, want string
	}{
		{bthomeAddress, nil, withAddress, "needs the owner's key: give it with --device-key ADDRESS=KEY"},
		{bthomeAddress, make([]byte, 16), withAddress, "the key is wrong"},
		{bthomeAddress, make([]byte, 32), withAddress, "should have 16 bytes, and has 32"},
		{bthomeAddress, bthomeKey, strings.Replace(withoutAddress, "a4", "a5", 1), "the data is damaged"},
		{bthomeAddress, bthomeKey, "41ba0db07aeef600", "too short"},
		{thermometerAddress, bthomeKey, withoutAddress, "wrong for this device"},
		{"opaque", bthomeKey, withoutAddress, "needs the device's address"},
	} {
		value := advertisedBy(tc.device, tc.key)(bthomeService, fromHex(tc.data))
		if len(value.Fields) != 0 || !strings.Contains(value.Error, tc.want) {
			t.Errorf("%+v gives %s", tc, value)
		}
	}
}
