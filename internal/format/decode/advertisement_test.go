package decode

import (
	"slices"
	"testing"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const thermometerAddress = "A4:C1:38:02:83:F4"

// advertising puts data under a company's id or a service's UUID.
func advertising(device string, id uint16, data []byte) ble.Advertisement {
	if id == appleCompany || id == ruuviCompany {
		return ble.Advertisement{ID: device, ManufacturerData: map[uint16][]byte{id: data}}
	}
	return ble.Advertisement{ID: device, ServiceData: map[ble.UUID][]byte{ble.ShortUUID(uint32(id)): data}}
}

func advertisedBy(device string, key []byte) decoder {
	return func(id uint16, data []byte) *Value {
		if values := StandardAdvertisements(advertising(device, id, data), key); values != nil {
			return values[len(values)-1] // a RuuviTag's values follow the URL that holds them
		}
		return nil
	}
}

var goodAdvertisements = []vector{
	// From ruuvi-sensor-protocols.
	{
		ruuviCompany,
		"0512FC5394C37C0004FFFC040CAC364200CDCBB8334C884F",
		"temperature 24.3 °C, humidity 53.49 %, pressure 100044 Pa, acceleration_x 4 mg, acceleration_y -4 mg, acceleration_z 1036 mg, " +
			"battery_voltage 2977 mV, tx_power 4 dBm, movement_count 66, sequence 205, address CB:B8:33:4C:88:4F",
	},
	{
		ruuviCompany,
		"057FFFFFFEFFFE7FFF7FFF7FFFFFDEFEFFFECBB8334C884F",
		"temperature 163.835 °C, humidity 163.835 %, pressure 115534 Pa, acceleration_x 32767 mg, acceleration_y 32767 mg, " +
			"acceleration_z 32767 mg, battery_voltage 3646 mV, tx_power 20 dBm, movement_count 254, sequence 65534, address CB:B8:33:4C:88:4F",
	},
	{
		ruuviCompany,
		"058001000000008001800180010000000000CBB8334C884F",
		"temperature -163.835 °C, humidity 0 %, pressure 50000 Pa, acceleration_x -32767 mg, acceleration_y -32767 mg, " +
			"acceleration_z -32767 mg, battery_voltage 1600 mV, tx_power -40 dBm, movement_count 0, sequence 0, address CB:B8:33:4C:88:4F",
	},
	{ruuviCompany, "058000FFFFFFFF800080008000FFFFFFFFFFFFFFFFFFFFFF",
		"temperature not available, humidity not available, pressure not available, acceleration_x not available, " +
			"acceleration_y not available, acceleration_z not available, battery_voltage not available, tx_power not available, " +
			"movement_count not available, sequence not available, address not available"},

	// From the tests of beacontools.
	{appleCompany, "0215 41424344454647484940414243444546 0001 0002 f8",
		"uuid 41424344-4546-4748-4940-414243444546, major 1, minor 2, power_at_1m -8 dBm"},
	{
		eddystoneService,
		"00 e3 12345678901234678901 000000000001 0000",
		"power_at_0m -29 dBm, namespace 12345678901234678901, instance 000000000001",
	},
	{eddystoneService, "10 f8 03 676974687562 00 63697472757a", "power_at_0m -8 dBm, url https://github.com/citruz"},
	{
		eddystoneService,
		"20 00 0b18 1300 00001467 00002ac4",
		"battery_voltage 2840 mV, temperature 19 °C, advertisement_count 5223, uptime 1094.8 s",
	},
	{eddystoneService, "30 e3 4549445f74657374", "power_at_0m -29 dBm, ephemeral_id 4549445f74657374"},

	// From the tests of ble_monitor.
	{
		eddystoneService,
		"10ee037275752e76692f23416a7759414d4666",
		"temperature 24 °C, humidity 30 %, pressure 995.03 hPa",
	},
	{
		eddystoneService,
		"10f6037275752e76692f2342475159414d713877",
		"temperature 24 °C, humidity 50 %, pressure 1019 hPa",
	},
	{
		environmentalSensingService,
		"f4830238c1a4 a906 6911 b60b 58 f7 0d",
		"address A4:C1:38:02:83:F4, temperature 17.05 °C, humidity 44.57 %, battery_voltage 2998 mV, battery 88 %, counter 247, " +
			"flags reed_switch trigger_controlled temperature_trigger",
	},
	{
		environmentalSensingService,
		"a4c1380283f4 00a2 2f 5f 0bf8 19",
		"address A4:C1:38:02:83:F4, temperature 16.2 °C, humidity 47 %, battery 95 %, battery_voltage 3064 mV, counter 25",
	},

	// Built from the layouts.
	{
		eddystoneService,
		"00 00 00000000000000000001 000000000002",
		"power_at_0m 0 dBm, namespace 00000000000000000001, instance 000000000002",
	},
	// ruu.vi/#Av-BRcFf, which is 02 ff 8145 c15f, and a URL that only begins like a RuuviTag's.
	{
		eddystoneService,
		"10 ee 03 7275752e76692f23 41762d4252634666",
		"temperature -1.69 °C, humidity above range, pressure 995.03 hPa",
	},
	{eddystoneService, "10 ee 03 7275752e76692f23 616263", "power_at_0m -18 dBm, url https://ruu.vi/#abc"},
	{eddystoneService, "10 00 00 6578616d706c65 08", "power_at_0m 0 dBm, url http://www.example.org"},
	{
		eddystoneService,
		"20 00 0000 8000 00000000 00000001",
		"battery_voltage not available, temperature not available, advertisement_count 0, uptime 0.1 s",
	},
	{
		eddystoneService,
		"20 00 0bb8 fe80 00000001 00000000",
		"battery_voltage 3000 mV, temperature -1.5 °C, advertisement_count 1, uptime 0 s",
	},
	{
		environmentalSensingService,
		"a4c1380283f4 ff9c 2f 5f 0bf8 19",
		"address A4:C1:38:02:83:F4, temperature -10 °C, humidity 47 %, battery 95 %, battery_voltage 3064 mV, counter 25",
	},
}

var badAdvertisements = []vector{
	{appleCompany, "0215 4142", "error: too short: uuid needs 16 bytes, found 2"},
	{ruuviCompany, "05 12fc 53", "temperature 24.3 °C; error: too short: humidity needs 2 bytes, found 1"},
	{eddystoneService, "10 00 04 61", "power_at_0m 0 dBm; error: the URL scheme 0x04 is reserved"},
	{eddystoneService, "10 00 03", "power_at_0m 0 dBm; error: too short: url needs 1 byte, found 0"},
	{eddystoneService, "10 00 03 61 1b", "power_at_0m 0 dBm; error: the URL has the reserved byte 0x1b"},
	{
		eddystoneService,
		"10 00 03 616161616161616161 616161616161616161",
		"power_at_0m 0 dBm; error: the URL has 18 bytes, and at most 17 are allowed",
	},
	{
		eddystoneService,
		"20 01 414141414141414141414141 dead beff",
		"error: the telemetry is encrypted with the beacon's identity key",
	},
	{eddystoneService, "20 02", "error: telemetry version 2 is unknown"},
}

func TestAdvertisements(t *testing.T) {
	checkVectors(t, advertisedBy(thermometerAddress, nil), slices.Concat(goodAdvertisements, badAdvertisements))
	checkPrefixes(t, advertisedBy(thermometerAddress, nil), goodAdvertisements)
}

func TestAdvertisementsNeedNoMatchingAddress(t *testing.T) {
	checkVectors(t, advertisedBy("opaque", nil), goodAdvertisements)
	checkVectors(t, advertisedBy("C0:DE:00:00:00:01", nil), goodAdvertisements)
}

func TestOtherDataIsNotMalformed(t *testing.T) {
	for _, v := range []vector{
		{id: appleCompany, data: "10 02 0000"}, {id: appleCompany, data: "02"}, {id: ruuviCompany, data: "03 00"},
		{id: eddystoneService, data: "40 00"}, {id: environmentalSensingService, data: "ca09"}, {id: 0xffe0, data: "40 0157"},
	} {
		if values := StandardAdvertisements(
			advertising(thermometerAddress, v.id, fromHex(v.data)),
			nil,
		); values != nil {
			t.Errorf("%04x %s gives %v", v.id, v.data, values)
		}
	}
}

func everywhere(device string, data []byte) ble.Advertisement {
	adv := ble.Advertisement{
		ID:               device,
		ManufacturerData: map[uint16][]byte{appleCompany: data, ruuviCompany: data},
		ServiceData:      map[ble.UUID][]byte{},
	}
	for _, service := range []uint32{bthomeService, eddystoneService, environmentalSensingService} {
		adv.ServiceData[ble.ShortUUID(service)] = data
	}
	return adv
}

func TestFormatsKeepTheirOrder(t *testing.T) {
	adv := everywhere("opaque", make([]byte, 15))
	adv.ManufacturerData = map[uint16][]byte{appleCompany: {0x02, 0x15}, ruuviCompany: {0x05}}
	var formats []string
	for _, value := range StandardAdvertisements(adv, nil) {
		formats = append(formats, value.Format)
	}
	if want := []string{"bthome_v2", "pvvx", "ruuvi_rawv2", "ibeacon", "eddystone_uid"}; !slices.Equal(formats, want) {
		t.Errorf("got %v, want %v", formats, want)
	}
}

func FuzzAdvertisement(f *testing.F) {
	for _, v := range slices.Concat(goodAdvertisements, bthomeVectors, encryptedBTHomeVectors) {
		f.Add(bthomeAddress, fromHex(v.data), bthomeKey)
	}
	f.Fuzz(func(t *testing.T, device string, data, key []byte) {
		original := slices.Clone(data)
		for _, value := range StandardAdvertisements(everywhere(device, data), key) {
			checkContract(t, value)
		}
		if !slices.Equal(data, original) {
			t.Errorf("%x was changed to %x", original, data)
		}
	})
}
