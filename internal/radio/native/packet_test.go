package native

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

func TestSectionsAreDecodedAndMerged(t *testing.T) {
	advertised := Packet{
		ble.Advertisement{ID: "a", RSSI: new(-60)},
		[]Section{
			{
				0x01,
				[]byte{6},
			},
			{0x03, []byte{0x0d, 0x18, 0x0f, 0x18, 0xff}},
			{0x05, []byte{4, 3, 2, 1}},
			{0x08, []byte("Pul")},
			{0x16, []byte{0xd2, 0xfc, 0x40}},
			{0x16, []byte{1}},
			{0xff, []byte{0x99, 0x04, 5}},
			{0xff, nil},
		},
	}.decoded()
	response := Packet{
		ble.Advertisement{ID: "a", RSSI: new(127)},
		[]Section{{0x09, []byte("Pulse\x00")}, {0x0a, []byte{0xf8}}, {0xff, []byte{0x4c, 0}}},
	}.decoded()
	require.Equal(t, ble.Advertisement{
		ID:           "a",
		Name:         "Pulse",
		RSSI:         new(-60),
		TxPower:      new(-8),
		ServiceUUIDs: []ble.UUID{ble.ShortUUID(0x180d), ble.ShortUUID(0x180f), ble.ShortUUID(0x01020304)},
		ServiceData: map[ble.UUID][]byte{
			ble.ShortUUID(0xfcd2): {0x40},
		},
		ManufacturerData: map[uint16][]byte{0x0499: {5}, 0x004c: {}},
	}, merged(merged(advertised, response), advertised))
	require.Len(t, advertised.ManufacturerData, 1)
	require.Nil(t, response.RSSI)
}

func FuzzSections(f *testing.F) {
	f.Add(byte(0x21), []byte("0123456789abcdefg"))
	f.Fuzz(func(t *testing.T, kind byte, data []byte) {
		adv := Packet{Sections: []Section{{kind, data}}}.decoded()
		once := merged(ble.Advertisement{}, adv)
		require.Equal(t, once, merged(once, adv))
	})
}
