package diff

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

const (
	batteryUUID = "00002a19-0000-1000-8000-00805f9b34fb"
	servicePath = "/profile/services/0000180f-0000-1000-8000-00805f9b34fb"
	batteryPath = servicePath + "/characteristics/" + batteryUUID
)

var (
	battery       = evidence.Key{UUID: ble.ShortUUID(0x2a19)}
	secondBattery = evidence.Key{UUID: battery.UUID, Instance: 1}
	heartRate     = evidence.Key{UUID: ble.ShortUUID(0x2a37)}
)

func batteryService(uuid uint32, handle int) *ble.Service {
	return &ble.Service{UUID: ble.ShortUUID(uuid), Handle: handle, Characteristics: []*ble.Characteristic{{
		Ref: ble.NewRef(), UUID: battery.UUID, Handle: handle + 1, Properties: ble.Properties{"notify", "read"},
		Descriptors: []*ble.Descriptor{{Ref: ble.NewRef(), UUID: ble.ShortUUID(userDescription), Handle: handle + 2}},
	}}}
}

func tag() *evidence.Capture {
	return &evidence.Capture{
		Device: evidence.Device{
			Identifier: "C0:00:00:00:00:01", Name: new("Tag"), RSSI: new(-60),
			ManufacturerData: map[uint16][]byte{}, ServiceData: map[ble.UUID][]byte{},
		},
		Profile: &evidence.Profile{
			Table:       &ble.Table{Services: []*ble.Service{batteryService(0x180f, 10)}},
			Descriptors: map[ble.Ref][]byte{},
		},
		Reads: []evidence.Read{{Key: battery, Value: []byte{90}}},
	}
}

func characteristicOf(c *evidence.Capture) *ble.Characteristic {
	return c.Profile.Table.Services[0].Characteristics[0]
}

func notify(c *evidence.Capture, key evidence.Key, values ...byte) {
	for _, value := range values {
		c.Notifications.Add(key, time.Time{}, []byte{value})
	}
}

func failure(operation string, key *evidence.Key, reason ble.Reason) evidence.Failure {
	return evidence.Failure{Operation: operation, Key: key, Err: ble.Errorf(reason, "it failed")}
}

// signedPaths marks an addition with +, a removal with -, and anything else with ~.
func signedPaths(c *Comparison) (paths []string) {
	for change := range c.Changes() {
		sign := "~"
		if change.Before == nil {
			sign = "+"
		} else if change.After == nil {
			sign = "-"
		}
		paths = append(paths, sign+change.Path)
	}
	return paths
}

func TestWhatCountsAsAChange(t *testing.T) {
	for _, each := range []struct {
		name string
		edit func(before, after *evidence.Capture)
		want []string
	}{
		{"the spelling of an identifier", func(_, after *evidence.Capture) {
			after.Device.Identifier = "c0-00-00-00-00-01"
		}, nil},
		{"another identifier", func(_, after *evidence.Capture) {
			after.Device.Identifier = "other"
		}, []string{"~/device/identifier"}},
		{"RSSI at the tolerance", func(_, after *evidence.Capture) { after.Device.RSSI = new(-55) }, nil},
		{"RSSI past it", func(_, after *evidence.Capture) { after.Device.RSSI = new(-66) }, []string{"~" + RSSIPath}},
		{"fields that become null", func(_, after *evidence.Capture) {
			after.Device.Name, after.Device.RSSI = nil, nil
		}, []string{"~/advertisement/name", "~" + RSSIPath}},
		{"advertised data", func(before, after *evidence.Capture) {
			before.Device.ManufacturerData[0x4c], after.Device.ManufacturerData[0x4c] = []byte{1}, []byte{2}
			before.Device.ServiceData[battery.UUID], after.Device.ServiceUUIDs = []byte{}, []ble.UUID{battery.UUID}
		}, []string{
			"+/advertisement/service_uuids/" + batteryUUID,
			"~/advertisement/manufacturer_data/0x004c",
			"-/advertisement/service_data/" + batteryUUID,
		}},

		{"no table", func(_, after *evidence.Capture) { after.Profile = nil }, []string{"-" + servicePath}},
		{"properties", func(_, after *evidence.Capture) {
			characteristicOf(after).Properties = ble.Properties{"a/b~", "read"}
		}, []string{"+" + batteryPath + "/properties/a~1b~0", "-" + batteryPath + "/properties/notify"}},
		{"a handle, which comes after values", func(_, after *evidence.Capture) {
			characteristicOf(after).Handle, after.Reads[0].Value = 20, []byte{1}
		}, []string{"~/reads/" + batteryUUID + "/value", "~" + batteryPath + "/handle"}},
		{"a made-up handle, and the MTU", func(_, after *evidence.Capture) {
			characteristicOf(after).Handle, after.Profile.SyntheticHandles, after.Profile.MTU = 20, true, 247
		}, nil},
		{"a descriptor's value on one side", func(_, after *evidence.Capture) {
			after.Profile.Descriptors[characteristicOf(after).Descriptors[0].Ref] = []byte("Left")
		}, nil},
		{"a descriptor's value on both", func(before, after *evidence.Capture) {
			before.Profile.Descriptors[characteristicOf(before).Descriptors[0].Ref] = []byte("Left")
			after.Profile.Descriptors[characteristicOf(after).Descriptors[0].Ref] = []byte("Right")
		}, []string{"~" + batteryPath + "/descriptors/00002901-0000-1000-8000-00805f9b34fb/value"}},

		{"a read that starts to fail", func(_, after *evidence.Capture) {
			after.Reads[0] = evidence.Read{Key: battery, Err: ble.NeedsPairing()}
		}, []string{
			"-/reads/" + batteryUUID + "/value", "+/reads/" + batteryUUID + "/error", "~/reads/" + batteryUUID + "/ok",
		}},
		{"an error's wording", func(before, after *evidence.Capture) {
			before.Reads[0].Err, after.Reads[0].Err = ble.Errorf(ble.Timeout, "slow"), ble.Errorf(ble.Timeout, "late")
		}, nil},
		{"the second instance's value", func(before, after *evidence.Capture) {
			before.Reads = append(before.Reads, evidence.Read{Key: secondBattery, Value: []byte{1}})
			after.Reads = append(after.Reads, evidence.Read{Key: secondBattery, Value: []byte{2}})
		}, []string{"~/reads/" + batteryUUID + "#2/value"}},
		{"a service that becomes repeated", func(_, after *evidence.Capture) {
			after.Profile.Table.Services = append(after.Profile.Table.Services, batteryService(0x180f, 20))
			after.Reads = append(after.Reads, evidence.Read{Key: secondBattery, Value: []byte{2}})
		}, []string{"+" + servicePath + "#2", "+/reads/" + batteryUUID + "#2"}},
		{"an earlier service with the same characteristic", func(before, after *evidence.Capture) {
			after.Profile.Table.Services = slices.Insert(after.Profile.Table.Services, 0, batteryService(0xffe0, 1))
			after.Reads = []evidence.Read{{Key: battery, Value: []byte{2}}, {Key: secondBattery, Value: []byte{90}}}
			notify(before, battery, 1, 2)
			notify(after, secondBattery, 1, 2)
		}, []string{"+/profile/services/0000ffe0-0000-1000-8000-00805f9b34fb", "+/reads/" + batteryUUID + "#1"}},

		{"the order of errors", func(before, after *evidence.Capture) {
			before.Failures = []evidence.Failure{
				failure("subscribe", &battery, ble.Timeout),
				failure("subscribe", &battery, ble.ProtocolError),
				failure("disconnect", nil, ble.Timeout),
			}
			after.Failures = []evidence.Failure{before.Failures[2], before.Failures[1], before.Failures[0]}
		}, nil},
		{"errors", func(before, after *evidence.Capture) {
			before.Failures = []evidence.Failure{
				failure("disconnect", nil, ble.Timeout), failure("subscribe", &battery, ble.Timeout),
			}
			after.Failures = []evidence.Failure{
				failure("subscribe", &battery, ble.ProtocolError), failure("subscribe", &heartRate, ble.Timeout),
			}
		}, []string{"-/errors/0", "~/errors/1/reason", "~/errors/1/exit_code", "+/errors/1"}},

		{"the interleaving of notifications", func(before, after *evidence.Capture) {
			notify(before, battery, 1, 2)
			notify(before, heartRate, 3)
			notify(after, heartRate, 3)
			notify(after, battery, 1, 2)
		}, nil},
		{"notifications, by their index in the file", func(before, after *evidence.Capture) {
			notify(before, heartRate, 7, 7)
			notify(before, battery, 1, 2, 3, 4, 5)
			notify(after, battery, 1, 3, 9, 5, 6)
			notify(after, heartRate, 7, 7)
		}, []string{"-/notifications/sequence/3", "~/notifications/sequence/5/value", "+/notifications/sequence/4"}},
		{"a notification from the other instance", func(before, after *evidence.Capture) {
			notify(before, battery, 1)
			notify(after, secondBattery, 1)
		}, []string{"-/notifications/sequence/0", "+/notifications/sequence/0"}},
	} {
		t.Run(each.name, func(t *testing.T) {
			before, after := tag(), tag()
			each.edit(before, after)
			c := Compare(before, after, Options{RSSITolerance: 5})
			require.Equal(t, each.want, signedPaths(c))
			require.Len(t, each.want, c.Summary.Sum())
		})
	}
}

func TestUnchangedCountsEveryEqualField(t *testing.T) {
	before, after := tag(), tag()
	notify(before, battery, 1, 2)
	notify(after, battery, 1, 3)
	const advertisement, table, read, notifications = 5, 3*4 + 2, 3, 2 + 3
	unchanged := advertisement + table + read + notifications
	require.Equal(t, Summary{Tally{Changed: 1}, unchanged, unchanged + 1}, Compare(before, after, Options{}).Summary)
}

func TestAnAddedServiceIsOneEntryWithAllBelowIt(t *testing.T) {
	before := tag()
	before.Profile = nil
	added := slices.Collect(Compare(before, tag(), Options{}).Changes())[0].After
	encoded, err := json.Marshal(added.JSON)
	require.NoError(t, err)
	require.JSONEq(t, `{
		"uuid": "0000180f-0000-1000-8000-00805f9b34fb", "uuid_namespace": "bluetooth-base", "handle": 10,
		"description": "Battery Service",
		"characteristics": {"`+batteryUUID+`": {
			"uuid": "`+batteryUUID+`", "uuid_namespace": "bluetooth-base", "handle": 11, "description": "Battery Level",
			"properties": {"notify": true, "read": true},
			"descriptors": {"00002901-0000-1000-8000-00805f9b34fb": {
				"uuid": "00002901-0000-1000-8000-00805f9b34fb", "uuid_namespace": "bluetooth-base", "handle": 12,
				"description": "Characteristic User Description"}}}}}`, string(encoded))
}

func TestChangesComeInOrderOfWorth(t *testing.T) {
	before, after := tag(), tag()
	after.Device.Name = new("Tag 2")
	notify(before, battery, 1, 2, 3, 4, 5, 6, 7, 8)
	notify(after, battery, 6, 8)
	notify(before, heartRate, 1)
	want := []string{"~/advertisement/name"}
	for _, index := range []int{0, 1, 2, 8, 6, 3, 4} {
		want = append(want, fmt.Sprint("-/notifications/sequence/", index))
	}
	require.Equal(t, want, signedPaths(Compare(before, after, Options{})))
}
