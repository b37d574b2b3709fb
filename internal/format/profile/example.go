package profile

import (
	"context"
	"maps"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Example is enough to simulate a device that a profile matches.
type Example struct {
	// Name is the advertised name.
	Name             string
	ServiceUUIDs     []ble.UUID
	ManufacturerData map[uint16][]byte
	ServiceData      map[ble.UUID][]byte
	// Values holds what reads return.
	Values map[program.Endpoint][]byte
	// Endpoints lists all that the profile writes or reads.
	Endpoints []program.Endpoint
}

type exampleSpec struct {
	Name             string                         `yaml:"name" jsonschema:"The name that it advertises."`
	ServiceUUIDs     []ble.UUID                     `yaml:"service_uuids" jsonschema:"The services that it advertises. Of an endpoint's alternatives, it has the one in these, or else the first."`
	ManufacturerData map[yamlfile.CompanyID]ble.Hex `yaml:"manufacturer_data" jsonschema:"Advertised hex, by company id."`
	ServiceData      map[ble.UUID]ble.Hex           `yaml:"service_data" jsonschema:"Advertised hex, by service UUID."`
	Values           map[identifier]ble.Hex         `yaml:"values" jsonschema:"The hex that a read returns, by endpoint."`
}

// Examples lists the devices of the profile's tests, for other packages' tests to simulate. A guarded profile has one or more for each variant.
func (p *Profile) Examples() []Example {
	return mapped(p.spec.Tests, func(t *testSpec) Example { return p.spec.example(t.Device) })
}

func (s *fileSpec) example(given exampleSpec) Example {
	e := Example{given.Name, given.ServiceUUIDs, map[uint16][]byte{}, map[ble.UUID][]byte{}, map[program.Endpoint][]byte{}, nil}
	for company, data := range given.ManufacturerData {
		e.ManufacturerData[uint16(company)] = data
	}
	for service, data := range given.ServiceData {
		e.ServiceData[service] = data
	}
	for _, name := range slices.Sorted(maps.Keys(s.Endpoints)) {
		places := s.Endpoints[name]
		advertised := slices.IndexFunc(places, func(p placeSpec) bool { return slices.Contains(e.ServiceUUIDs, p.Service) })
		endpoint := places[max(advertised, 0)].endpoint()
		if !slices.Contains(e.Endpoints, endpoint) {
			e.Endpoints = append(e.Endpoints, endpoint)
		}
		if value, ok := given.Values[name]; ok {
			e.Values[endpoint] = value
		}
	}
	return e
}

func (e Example) advertisement() ble.Advertisement {
	return ble.Advertisement{Name: e.Name, ServiceUUIDs: e.ServiceUUIDs, ManufacturerData: e.ManufacturerData, ServiceData: e.ServiceData}
}

func (e Example) table() *ble.Table {
	table := &ble.Table{}
	for _, endpoint := range e.Endpoints {
		c := &ble.Characteristic{Service: endpoint.Service, UUID: endpoint.Characteristic, Properties: ble.Properties{ble.PropRead, ble.PropWrite}}
		table.Services = append(table.Services, &ble.Service{UUID: c.Service, Characteristics: []*ble.Characteristic{c}})
	}
	return table
}

func (e Example) read(_ context.Context, c *ble.Characteristic) ([]byte, error) {
	value, ok := e.Values[program.Endpoint{Service: c.Service, Characteristic: c.UUID}]
	if !ok {
		return nil, yamlfile.Invalid("the test's device has no value for %s", c.UUID.Compact())
	}
	return value, nil
}
