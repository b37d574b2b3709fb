// Package example holds what a profile gives under `tests:`, and makes stand-in devices from it, so that a profile can
// be tried without a radio.
package example

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Device has enough of a device to simulate one that a profile matches.
type Device struct {
	// Address is empty unless the test gives one, and Key is nil.
	Address string
	Key     []byte
	// Name is the advertised name.
	Name             string
	ServiceUUIDs     []ble.UUID
	ManufacturerData map[uint16][]byte
	ServiceData      map[ble.UUID][]byte
	// Values holds what reads return.
	Values map[program.Endpoint][]byte
	// Endpoints lists every characteristic that the profile writes or reads.
	Endpoints []program.Endpoint
	// Notices lists what it notifies, in order.
	Notices []Notice
}

// DeviceSpec is a test's device, as the profile gives it.
type DeviceSpec struct {
	Address          string                         `yaml:"address" jsonschema:"Its address, if decryption needs that."`
	Key              ble.Hex                        `yaml:"key" jsonschema:"The key that decrypts its advertisements."`
	Name             string                         `yaml:"name" jsonschema:"The name that it advertises."`
	ServiceUUIDs     []ble.UUID                     `yaml:"service_uuids" jsonschema:"The services that it advertises. Of an endpoint's alternatives, it has the one in these, or else the first."`
	ManufacturerData map[yamlfile.CompanyID]ble.Hex `yaml:"manufacturer_data" jsonschema:"Advertised hex, by company id."`
	ServiceData      map[ble.UUID]ble.Hex           `yaml:"service_data" jsonschema:"Advertised hex, by service UUID."`
	Values           map[scalar.Identifier]ble.Hex  `yaml:"values" jsonschema:"The hex that a read returns, by endpoint."`
	Notifies         []*NoticeSpec                  `yaml:"notifies" jsonschema:"What it notifies, in order."`
	Lacks            []scalar.Identifier            `yaml:"lacks" jsonschema:"The endpoints that it does not have."`
}

// CheckReferences returns an error if the device names an endpoint that is not declared.
func (given DeviceSpec) CheckReferences(endpoints endpoint.Map) error {
	names := slices.Concat(slices.Sorted(maps.Keys(given.Values)), given.Lacks)
	for _, n := range given.Notifies {
		names = append(names, n.source())
		if n.After != nil {
			names = append(names, n.After.Target())
		}
	}
	return cmp.Or(lists.Map(names, endpoints.CheckDeclared)...)
}

// New makes a device that has all of a profile's endpoints.
// It has each at the first place whose service it advertises, or else at the first place.
func New(given DeviceSpec, endpoints endpoint.Map) Device {
	e := Device{
		Address:          given.Address,
		Key:              given.Key,
		Name:             given.Name,
		ServiceUUIDs:     given.ServiceUUIDs,
		ManufacturerData: map[uint16][]byte{},
		ServiceData:      map[ble.UUID][]byte{},
		Values:           map[program.Endpoint][]byte{},
	}
	for company, data := range given.ManufacturerData {
		e.ManufacturerData[uint16(company)] = data
	}
	for service, data := range given.ServiceData {
		e.ServiceData[service] = data
	}
	advertised := func(p endpoint.Place) bool { return slices.Contains(e.ServiceUUIDs, p.Service) }
	at := map[scalar.Identifier]program.Endpoint{}
	for _, name := range slices.Sorted(maps.Keys(endpoints)) {
		if slices.Contains(given.Lacks, name) {
			continue
		}
		places := endpoints[name]
		chosen := places[max(slices.IndexFunc(places, advertised), 0)].Endpoint()
		at[name] = chosen
		if !slices.Contains(e.Endpoints, chosen) {
			e.Endpoints = append(e.Endpoints, chosen)
		}
		if value, ok := given.Values[name]; ok {
			e.Values[chosen] = value
		}
	}
	e.Notices = lists.Map(given.Notifies, func(n *NoticeSpec) Notice { return n.at(at) })
	return e
}

// Advertisement returns what the device advertises.
func (e Device) Advertisement() ble.Advertisement {
	return ble.Advertisement{
		ID:               e.Address,
		Name:             e.Name,
		ServiceUUIDs:     e.ServiceUUIDs,
		ManufacturerData: e.ManufacturerData,
		ServiceData:      e.ServiceData,
	}
}

// Table returns the device's characteristics, each of which can be read, written and subscribed to.
func (e Device) Table() *ble.Table {
	table := &ble.Table{}
	for _, at := range e.Endpoints {
		c := &ble.Characteristic{
			Service:    at.Service,
			UUID:       at.Characteristic,
			Properties: ble.Properties{ble.PropRead, ble.PropWrite, ble.PropNotify},
		}
		service := &ble.Service{UUID: c.Service, Characteristics: []*ble.Characteristic{c}}
		table.Services = append(table.Services, service)
	}
	return table
}

// Read returns the value that the test gives for c. It is a match.ReadFunc.
func (e Device) Read(_ context.Context, c *ble.Characteristic) ([]byte, error) {
	value, ok := e.Values[program.Endpoint{Service: c.Service, Characteristic: c.UUID}]
	if !ok {
		return nil, yamlfile.Invalid("the test's device has no value for %s", c.UUID.Compact())
	}
	return value, nil
}

// FromRules makes up devices that fit the rules: one for each name that a rule gives, or a nameless one if it gives
// none. It also makes one for each of otherNames that a rule's patterns fit.
func FromRules(rules match.Rules, endpoints endpoint.Map, otherNames []match.NamePattern) (devices []Device) {
	for _, rule := range rules {
		var given DeviceSpec
		if rule.Service != nil {
			given.ServiceUUIDs = []ble.UUID{*rule.Service}
		}
		e := New(given, endpoints)
		if d := rule.Data; d != nil {
			data := make([]byte, max(int(d.Length), len(d.Prefix)))
			copy(data, d.Prefix)
			if d.Company != nil {
				e.ManufacturerData[uint16(*d.Company)] = data
			} else {
				e.ServiceData[*d.Service] = data
			}
		}
		if len(rule.Names) == 0 {
			devices = append(devices, e)
		}
		for _, name := range slices.Concat(rule.Names, otherNames) {
			e.Name = name.String()
			if match.Prepare(e.Advertisement()).NameScore(rule.Names) > 0 {
				devices = append(devices, e)
			}
		}
	}
	return devices
}
