package bluez

import (
	"context"
	"maps"
	"sync"

	"github.com/godbus/dbus/v5"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/nudge"
)

// Scan implements ble.Radio.
func (r *Radio) Scan(ctx context.Context, found func(ble.Advertisement)) error {
	// ctx only says how long to listen. Setting up has its own time limit, so that even the shortest scan reports a
	// broken adapter.
	setup, cancel := context.WithTimeout(context.WithoutCancel(ctx), housekeepingTimeout)
	defer cancel()
	v, err := r.view(setup)
	if err != nil {
		return err
	}
	s := &scan{adapter: v.adapter, wake: make(chan struct{}, 1), devices: map[dbus.ObjectPath]*sighting{}}
	unwatch := v.watch(s.observe)
	defer unwatch()
	// List the objects again, since the view's list misses any change from before the watch began.
	all, err := v.daemon.objects(setup)
	if err != nil {
		return err
	}
	s.merge(all)
	if err := v.startDiscovery(); err != nil {
		return err
	}
	defer v.stopDiscovery()

	for {
		news, adapterLost := s.drain()
		for _, adv := range news {
			found(adv)
		}
		if adapterLost {
			return ble.Errorf(ble.DeviceUnavailable, "the adapter went off during the scan").
				Retry().
				WithHint("Run `gattkeeper doctor`.")
		}
		select {
		case <-s.wake:
		case <-v.bus.Context().Done():
			return daemonGone()
		case <-ctx.Done():
			return nil
		}
	}
}

// startDiscovery starts discovery for the first of any concurrent scans. They share it, because bluetoothd allows each
// client one discovery session.
func (v view) startDiscovery() error {
	v.discoveryMu.Lock()
	defer v.discoveryMu.Unlock()
	if v.scans[v.adapter] == 0 {
		// With a filter, bluetoothd also reports beacons that are not "discoverable".
		filter := properties{"Transport": dbus.MakeVariant("le"), "DuplicateData": dbus.MakeVariant(true)}
		if err := v.callDetached(v.adapter, adapterInterface+".SetDiscoveryFilter", filter); err != nil {
			return translate(err)
		}
		if err := v.callDetached(v.adapter, adapterInterface+".StartDiscovery"); err != nil {
			return translate(err)
		}
	}
	v.scans[v.adapter]++
	return nil
}

func (v view) stopDiscovery() {
	v.discoveryMu.Lock()
	defer v.discoveryMu.Unlock()
	v.scans[v.adapter]--
	if v.scans[v.adapter] == 0 {
		// This fails only if discovery has stopped already.
		_ = v.callDetached(v.adapter, adapterInterface+".StopDiscovery")
	}
}

// scan collects bluetoothd's changes for each device. A slow reader skips to the latest state.
type scan struct {
	adapter dbus.ObjectPath
	wake    chan struct{}

	mu          sync.Mutex
	devices     map[dbus.ObjectPath]*sighting
	adapterLost bool
}

type sighting struct {
	properties properties
	// present is true of a device that is here now, and false of one that bluetoothd only remembers.
	present bool
	// unreported says that the properties have changed since the last drain.
	unreported bool
}

func (s *scan) sightingLocked(path dbus.ObjectPath) *sighting {
	if s.devices[path] == nil {
		s.devices[path] = &sighting{properties: properties{}}
	}
	return s.devices[path]
}

func (s *scan) merge(all objects) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, known := range all.below(s.adapter, deviceInterface) {
		device := s.sightingLocked(path)
		maps.Copy(known, device.properties)
		device.properties = known
		device.unreported = true
		// bluetoothd drops RSSI when discovery ends, so it is there only for a device just heard.
		_, heard := known["RSSI"]
		connected := get[bool](known, "Connected") && !isClassicOnly(all, path)
		device.present = device.present || heard || connected
	}
}

// isClassicOnly picks out headphones and the like, which have a device class and no GATT table.
func isClassicOnly(all objects, device dbus.ObjectPath) bool {
	for range all.below(device, serviceInterface) {
		return false
	}
	_, hasClass := all[device][deviceInterface]["Class"]
	return hasClass
}

func (s *scan) observe(e event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case e.path == s.adapter && e.iface == adapterInterface:
		s.adapterLost = s.adapterLost || e.kind == removed || e.becameFalse("Powered")
	case e.iface != deviceInterface || !isBelow(e.path, s.adapter):
		return
	case e.kind == removed:
		delete(s.devices, e.path)
	default:
		device := s.sightingLocked(e.path)
		maps.Copy(device.properties, e.properties)
		device.unreported = true
		for _, name := range []string{"RSSI", "ManufacturerData", "ServiceData", "ServicesResolved"} {
			_, given := e.properties[name]
			device.present = device.present || given && !e.becameFalse(name)
		}
	}
	nudge.Send(s.wake)
}

func (s *scan) drain() (news []ble.Advertisement, adapterLost bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, device := range s.devices {
		if device.present && device.unreported && get[string](device.properties, "Address") != "" {
			news = append(news, advertisement(device.properties))
		}
		device.unreported = false
	}
	return news, s.adapterLost
}

func advertisement(p properties) ble.Advertisement {
	adv := ble.Advertisement{
		ID: get[string](p, "Address"), Name: get[string](p, "Name"),
		RSSI: power(p, "RSSI"), TxPower: power(p, "TxPower"),
		ManufacturerData: map[uint16][]byte{}, ServiceData: map[ble.UUID][]byte{},
		Connected: get[bool](p, "Connected"), Paired: get[bool](p, "Paired"),
	}
	for _, text := range get[[]string](p, "UUIDs") {
		if uuid, err := ble.ParseUUID(text); err == nil {
			adv.ServiceUUIDs = append(adv.ServiceUUIDs, uuid)
		}
	}
	for company, data := range get[map[uint16]dbus.Variant](p, "ManufacturerData") {
		adv.ManufacturerData[company], _ = data.Value().([]byte)
	}
	for text, data := range get[properties](p, "ServiceData") {
		if uuid, err := ble.ParseUUID(text); err == nil {
			adv.ServiceData[uuid], _ = data.Value().([]byte)
		}
	}
	return adv
}

func power(p properties, name string) *int {
	const notAvailable = 127 // Core Specification Vol 4, Part E, 7.7.65.2
	if dBm, ok := p[name].Value().(int16); ok && dBm != notAvailable {
		return new(int(dBm))
	}
	return nil
}
