package reading

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/unseal"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

const advertised = "name: sample\nadvertised: {service: fe95}\n"

func parse(text string) (*Reading, error) {
	r := &Reading{}
	return r, yamlfile.Decode("f", []byte(text), r)
}

func mustParse(t testing.TB, text string) *Reading {
	r, err := parse(text)
	require.NoError(t, err)
	return r
}

func fromHex(t testing.TB, text string) []byte {
	data, err := ble.ParseHex(text)
	require.NoError(t, err)
	return data
}

func shown(value *decode.Value) string {
	if value == nil {
		return "nothing"
	}
	return value.String()
}

const withRecords = `
header: [{name: product, hidden: true}]
when: product == 7
records:
  kinds:
    - {id: 1, length: 2, fields: {name: temperature, type: s16le, scale: 0.1}}
    - {id: [2, 3], fields: {name: button, names: {1: press}, event: true}}`

// layouts gives, for each layout, what some values show.
var layouts = map[string]map[string]string{
	`fields: {name: a, type: u16be, scale: 0.01, offset: -273.15}`: {"6ab3": "0", "6ab4": "0.01", "6ab2": "-0.01"},
	`fields: [{name: a, hidden: true}, {name: b, at: 1, value: (a * 256 + raw) / 8}, {name: c, value: b * 2 + length}]`: {
		"01 01": "b 32.125, c 66.25",
		"01":    "error: the value is too short to hold b",
	},
	`fields: [{name: a, type: s16be, not_available: [0x8000, -1], min: -40, max: 85}, {name: b, value: a + 1}]`: {
		"8000": "a not available, b not available",
		"ffff": "a not available, b not available",
		"ffd7": "a below range, b not available",
		"0056": "a above range, b not available",
		"ffd8": "a -40, b -39",
	},
	`fields: [{name: ok, boolean: true}, {name: a, at: 1, available: ok == 1 and raw != 9, scale: -0.001, decimals: 2}]`: {
		"01 10": "ok true, a -0.02",
		"01 01": "ok true, a 0",
		"01 09": "ok true, a not available",
		"00 10": "ok false, a not available",
	},
	`fields: [{name: a, type: f32le}, {name: b, at: 4, type: f32be}]`: {
		"6666aa41 c1480000": "a 21.3, b -12.5",
		"0000c07f ff800000": "a not a number, b below range",
	},
	`fields:
  - {name: flags, hidden: true}
  - {name: a, when: "bitand(flags, 1) != 0", follows: true, type: u16be}
  - {name: b, when: "bitand(flags, 2) != 0", follows: true}
  - {name: c, value: a + b}`: {
		"03 0102 05": "a 258, b 5, c 263",
		"02 05":      "5",
		"03 0102":    "a 258; error: the value is too short to hold b",
	},
	`fields: [{name: lb, hidden: true}, {name: w, when: lb == 1, at: 1, scale: 0.5}, {name: w, at: 1}]`: {
		"01 0a": "5",
		"00 0a": "10",
	},
	`fields: {name: battery, text: '^s?(\d+);$', unit: "%"}`: {
		"38353b": "85 %", "7338353b": "85 %", "4f4b3b": "nothing", "433a31313b": "nothing",
	},
	"prefix: aa\nwhen: length == 3 and a < 5\nfields: {name: a, at: 1}": {
		"aa 04 00": "4", "aa 05 00": "nothing", "ab 04 00": "nothing", "aa 04": "nothing", "aa": "nothing",
	},
	`fields: [{name: a}, {name: b, value: 1 / a}, {name: c, value: 1 % a}]`: {
		"00": `a 0, b above range; error: cannot work out "1 % a": runtime error: integer divide by zero (1:3)`,
	},
	// Before there were expressions, these were names like any other.
	`fields: [{name: raw}, {name: length, at: 1}]`: {"01 02": "raw 1, length 2"},
	withRecords: {
		"07 0102d700 090100 020101 030102": "temperature 21.5, button press, button_2 2",
		"07 0102d700 000000":               "21.5",
		"07 0102d700 0201":                 "temperature 21.5; error: the last record is cut short",
		"07 0101d7 020101":                 "error: record 0x1 has a length of 1, and should have 2",
		"08 0102d700":                      "nothing",
	},
}

func TestLayouts(t *testing.T) {
	for layout, values := range layouts {
		r := mustParse(t, advertised+layout)
		for data, want := range values {
			require.Equal(t, want, shown(r.Decode(fromHex(t, data))), "%s\n%s", layout, data)
		}
	}
}

func TestRefusals(t *testing.T) {
	const field = "fields: {name: a}\n"
	for layout, want := range map[string]string{
		"": `line 1: "fields" is missing`,
		"fields:\n- {name: a, value: b}\n- {name: b}":                      `line 4: unknown variable "b"`,
		"fields: {name: a, when: raw > 1}":                                 `unknown variable "raw"`,
		field + "when: b":                                                  `unknown variable "b"`,
		"fields: [{name: a}, {name: a}]":                                   "the field name a is used twice",
		"fields: {name: a, at: 2, value: 7}":                               "does not use the number that it reads",
		"fields: {name: a, at: 2, follows: yes}":                           "not both",
		"fields: {name: a, type: f32le, mask: 1}":                          "a float has no bits",
		`fields: {name: a, text: '\d+'}`:                                   "with one group",
		`fields: {name: a, text: '('}`:                                     "with one group",
		"fields: {name: a, min: 2, max: 1}":                                "is above",
		"records: {kinds: {id: 0x100, fields: {name: a}}}":                 "does not fit",
		field + "encrypted: {cipher: aes-ccm, nonce: address, trailer: 4}": "the nonce has 6 bytes",
		field + "encrypted: {cipher: aes-ctr, nonce: bytes 2 to -1}":       "is not a piece",
		field + "encrypted: {cipher: aes-ecb, key: 0102}":                  "must have 16 bytes",
		field + "encrypted: {cipher: aes-ecb, when: a}":                    `line 4: unknown variable "a"`,
	} {
		_, err := parse(advertised + layout)
		require.ErrorContains(t, err, want, layout)
	}
	_, err := parse("name: a\nfrom: b\nencrypted: {cipher: aes-ecb}\n" + field)
	require.ErrorContains(t, err, "only an advertised reading")
	_, err = parse("name: a\nadvertised: {any_company: true}\n" + field)
	require.ErrorContains(t, err, "needs `length:`")
}

func TestReadingsShareACharacteristic(t *testing.T) {
	decoder := Decoder([]*Reading{
		mustParse(t, "name: power\nfrom: e\nprefix: 01\nfields: {name: battery, at: 1}"),
		mustParse(t, "name: events\nfrom: e\n"+withRecords),
	})
	require.Equal(t, "power", decoder([]byte{1, 85}).Format)
	require.Equal(t, "events", decoder([]byte{7, 2, 1, 1}).Format)
	require.Nil(t, decoder([]byte{9, 9}))
	require.Equal(t, decode.Fields{
		{Name: "battery", Value: 0.0}, {Name: "temperature", Value: 0.0}, {Name: "button", Value: "", IsEvent: true},
	}, decoder(nil).Possible)
}

func TestOldPacketsUnderOtherCompanyIDsGiveNoReading(t *testing.T) {
	r := mustParse(t, "name: a\nadvertised: {any_company: true, length: 3}\nfields: {name: t, type: s16le}")
	adv := ble.Advertisement{ManufacturerData: map[uint16][]byte{0x0102: {0}, 0x004c: {1, 2, 3}}}
	require.Equal(t, "258", shown(r.InAdvertisement(adv, nil)))
	adv.ManufacturerData[0x0103] = []byte{0}
	require.Empty(t, r.InAdvertisement(adv, nil).Fields)
	require.Contains(t, r.InAdvertisement(adv, nil).Error, "which is the newest")
}

// The shipped profiles' tests decrypt real packets with each cipher. These layouts are for what goes wrong.
var encryptedLayouts = []string{
	"encrypted: {cipher: aes-ccm, nonce: [reversed_address, bytes -6 to -5, 11], trailer: 6}",
	"encrypted: {cipher: aes-ctr, nonce: [address, byte 9], key_check: byte 0}",
}

func TestWhatCannotBeDecryptedGivesOnlyAReason(t *testing.T) {
	const address = "A4:C1:38:02:83:F4"
	key, data := make([]byte, unseal.KeySize), fromHex(t, "01 02 03 04 05 06 07 08 09 0a")
	for _, layout := range encryptedLayouts {
		r := mustParse(t, advertised+"header: {name: counter}\nfields: {name: a}\n"+layout)
		values := []*decode.Value{
			r.DecodeFrom(Sender{address, nil}, data),
			r.DecodeFrom(Sender{address, key}, data),
			r.DecodeFrom(Sender{"opaque", append([]byte{1}, key[1:]...)}, data),
			r.DecodeFrom(Sender{address, key}, data[:1]),
		}
		require.Equal(t, []string{
			"error: the data is encrypted and needs the owner's key: give it with --device-key ADDRESS=KEY",
			"error: decryption failed: the key is wrong for this device, or the data is damaged",
			"error: decryption needs the device's address, and its id is not one",
			"error: the value is too short to be decrypted",
		}, lists.Map(values, shown))
		require.Nil(t, values[0].Possible, "a watch must not wait for what cannot be read")
	}
}

func FuzzReading(f *testing.F) {
	for layout, values := range layouts {
		for data := range values {
			f.Add(layout, fromHex(f, data))
		}
	}
	for _, layout := range encryptedLayouts {
		f.Add("fields: {name: a}\n"+layout, make([]byte, 12))
	}
	f.Fuzz(func(t *testing.T, layout string, data []byte) {
		r, err := parse(advertised + layout)
		if err != nil {
			require.Equal(t, ble.ConfigError, ble.AsError(err).Reason, err)
			return
		}
		_, err = json.Marshal(r.DecodeFrom(Sender{"A4:C1:38:02:83:F4", make([]byte, unseal.KeySize)}, data))
		require.NoError(t, err)
	})
}
