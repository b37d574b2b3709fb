package profile

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

func TestAReadingBelongsToItsProfilesDevices(t *testing.T) {
	set := shippedSet(t)
	e := set.Named("lywsd03mmc").Examples()[0]
	table := e.Table()
	c := e.Endpoints[0].Find(table)

	short := set.Decode(e.Advertisement(), table, c)([]byte{0x66, 0x08, 0x30, 0xa1})
	require.Equal(
		t,
		"temperature 21.5 °C, humidity 48 %; error: the value is too short to hold voltage",
		short.String(),
	)
	require.Nil(t, set.Decode(ble.Advertisement{Name: "LYWSD02"}, table, c))

	other := &ble.Characteristic{Service: c.Service, UUID: ble.ShortUUID(0x2a19)}
	require.Nil(t, set.Decode(e.Advertisement(), table, other))
	require.True(t, identified(t, set, e).Owns(c))
	require.False(t, identified(t, set, e).Owns(other))
}

func TestAdvertisedReadings(t *testing.T) {
	advertising := func(data ...byte) ble.Advertisement {
		return ble.Advertisement{ServiceData: map[ble.UUID][]byte{ble.ShortUUID(0xfd3d): data}}
	}
	values := shippedSet(t).DecodeAdvertisement(advertising(0xc8, 0x00, 0x32), nil)
	require.Len(t, values, 1)
	require.Equal(t, "mode press, battery 50 %", values[0].String())
	require.Empty(
		t,
		shippedSet(t).DecodeAdvertisement(advertising(0x54, 0x00, 0x32), nil),
		"another product of the same maker",
	)
	require.Empty(t, shippedSet(t).DecodeAdvertisement(advertising(), nil))
}

func TestFieldsAreSignedOrderedAndScaled(t *testing.T) {
	p, err := parse(gadget + `readings:
  name: sample
  from: control
  fields:
    - {name: a, type: s24be}
    - {name: b, type: u32le}
    - {name: c, at: 3, scale: 0.1, offset: -40}
    - {name: d, at: 2, mask: 0x30, names: {0: idle}}`)
	require.NoError(t, err)
	require.Equal(
		t,
		"a -2, b 67043327, c -39.7, d 3",
		p.spec.Readings[0].Decode([]byte{0xff, 0xff, 0xfe, 0x03}).String(),
	)
}
