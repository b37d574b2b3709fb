package diff

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

func TestWhatAPatternIgnores(t *testing.T) {
	const (
		rssi        = "~" + RSSIPath
		serviceData = "~/advertisement/service_data/0000fcd2-0000-1000-8000-00805f9b34fb"
		property    = "-" + batteryPath + "/properties/notify"
		read        = "~/reads/" + batteryUUID + "/value"
		failed      = "+/errors/0"
		replaced    = "~/notifications/sequence/1/value"
		added       = "+/notifications/sequence/3"
	)
	before, after := tag(), tag()
	after.Device.RSSI, after.Reads[0].Value = new(-90), []byte{1}
	before.Device.ServiceData[ble.ShortUUID(0xfcd2)], after.Device.ServiceData[ble.ShortUUID(0xfcd2)] = []byte{
		1,
	}, []byte{
		2,
	}
	characteristicOf(after).Properties = ble.Properties{"read"}
	after.Failures = []evidence.Failure{failure("subscribe", &battery, ble.ProtocolError)}
	notify(before, battery, 1, 2, 3)
	notify(after, battery, 1, 9, 3, 4)
	all := []string{rssi, serviceData, property, read, failed, replaced, added}
	require.Equal(t, all, signedPaths(Compare(before, after, Options{})))

	for pattern, hidden := range map[string][]string{
		" RSSI ":                    {rssi},
		"mtu":                       {},
		"battery level":             {read, replaced, added},
		"Battery Level (2a19)":      {read, replaced, added},
		"0xFCD2":                    {serviceData},
		"/advertisement/":           {rssi, serviceData},
		"/advertisement/name":       {},
		"/reads/2A19":               {read},
		"/profile/services/180f":    {property},
		"/errors":                   {failed},
		"/notifications":            {replaced, added},
		"/notifications/sequence/0": {},
		"/notifications/sequence/3": {added},
		replaced[1:]:                {replaced},
		"/":                         nil,
		"":                          nil,
		"/read":                     nil,
		"/reads/2a37":               nil,
		"/notifications/sequence/4": nil,
		"Heart Rate Measurement":    nil,
	} {
		c := Compare(before, after, Options{Ignore: []string{pattern}})
		want := slices.DeleteFunc(slices.Clone(all), func(path string) bool { return slices.Contains(hidden, path) })
		require.Equal(t, want, signedPaths(c), pattern)
		require.Equal(t, []int{len(want), len(hidden)}, []int{c.Summary.Sum(), c.Ignored[0].ChangeCount}, pattern)
		require.Equal(t, hidden != nil, len(c.Ignored[0].Matched) > 0, pattern)
	}
}

func TestIgnoringValuesLeavesTheRateAndAFailedRead(t *testing.T) {
	before, after := listened(10, every(0.1, 99)...), listened(10, every(1, 9)...)
	after.Reads[0] = evidence.Read{Key: battery, Err: ble.ATTError(0x02)}
	c := Compare(before, after, Options{Ignore: []string{"Battery Level"}})
	require.Equal(t, []string{"rate"}, kinds(c))
	require.Contains(t, signedPaths(c), "~/reads/"+batteryUUID+"/ok")

	for _, pattern := range []string{"rate", "/link", "/link/rate/2a19"} {
		require.Empty(t, Compare(before, after, Options{Ignore: []string{pattern}}).LinkChanges)
	}
}
