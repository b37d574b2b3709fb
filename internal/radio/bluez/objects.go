package bluez

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"
)

const (
	busName                 = "org.bluez"
	adapterInterface        = "org.bluez.Adapter1"
	deviceInterface         = "org.bluez.Device1"
	serviceInterface        = "org.bluez.GattService1"
	characteristicInterface = "org.bluez.GattCharacteristic1"
	descriptorInterface     = "org.bluez.GattDescriptor1"
	propertiesInterface     = "org.freedesktop.DBus.Properties"
	objectManagerInterface  = "org.freedesktop.DBus.ObjectManager"
)

type properties = map[string]dbus.Variant

// objects maps each path to its interfaces.
type objects map[dbus.ObjectPath]map[string]properties

// get returns the zero value for a property that is absent.
func get[T any](p properties, name string) T {
	value, _ := p[name].Value().(T)
	return value
}

func isBelow(path, parent dbus.ObjectPath) bool {
	return strings.HasPrefix(string(path), string(parent)+"/")
}

// below yields the objects under parent that have the interface iface, in path order. For attributes, that is also
// handle order.
func (all objects) below(parent dbus.ObjectPath, iface string) iter.Seq2[dbus.ObjectPath, properties] {
	return func(yield func(dbus.ObjectPath, properties) bool) {
		for _, path := range slices.Sorted(maps.Keys(all)) {
			if p, ok := all[path][iface]; ok && isBelow(path, parent) && !yield(path, p) {
				return
			}
		}
	}
}
