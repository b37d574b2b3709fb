// Package endpoint describes the characteristics that a profile uses, and finds them on a device. An endpoint is a name
// that the profile gives to a characteristic. Models may have it in different places, so each endpoint has a list of
// alternatives.
package endpoint

import (
	"maps"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

const (
	// Control is the endpoint to which a frame goes unless it names another.
	Control scalar.Identifier = "control"
	// Replies is the endpoint from which a reply comes unless it names another.
	Replies scalar.Identifier = "replies"
)

// Place is where some models have an endpoint.
type Place struct {
	Service        ble.UUID `yaml:"service,required" jsonschema:"The service's UUID."`
	Characteristic ble.UUID `yaml:"characteristic,required" jsonschema:"The characteristic's UUID."`
	Response       bool     `yaml:"response" jsonschema:"Prefer writes with a response."`
}

// Endpoint returns the place in the form that a program uses.
func (p Place) Endpoint() program.Endpoint {
	return program.Endpoint{Service: p.Service, Characteristic: p.Characteristic}
}

// Places lists the alternative places of one endpoint.
type Places []Place

// Validate implements yamlfile.Validator.
func (l Places) Validate() error {
	if len(l) == 0 {
		return yamlfile.Invalid("the endpoint has no service and characteristic")
	}
	return nil
}

// Includes reports whether c is at one of the places.
func (l Places) Includes(c *ble.Characteristic) bool {
	return slices.ContainsFunc(l, func(p Place) bool { return p.Service == c.Service && p.Characteristic == c.UUID })
}

// AnyIn reports whether the device has a characteristic at one of the places.
func (l Places) AnyIn(table *ble.Table) bool {
	for c := range table.Characteristics() {
		if l.Includes(c) {
			return true
		}
	}
	return false
}

// Overlaps reports whether the two lists have a place in common.
func (l Places) Overlaps(other Places) bool {
	return slices.ContainsFunc(l, func(p Place) bool {
		return other.Includes(&ble.Characteristic{Service: p.Service, UUID: p.Characteristic})
	})
}

// Map holds a profile's endpoints by name.
type Map map[scalar.Identifier]Places

// CheckDeclared returns an error unless name is one of the endpoints, or is empty.
func (m Map) CheckDeclared(name scalar.Identifier) error {
	if name == "" || m[name] != nil {
		return nil
	}
	if len(m) == 0 {
		return yamlfile.Invalid("unknown endpoint %q", name).WithHint("Declare it under `endpoints:`.")
	}
	declared := lists.Map(slices.Sorted(maps.Keys(m)), func(i scalar.Identifier) string { return string(i) })
	return scalar.CheckDeclared("endpoint", declared, string(name))
}

// Located holds the endpoints that one device has, by name. Those that it lacks are absent.
type Located map[scalar.Identifier]Location

// Location is the place at which a device has an endpoint.
type Location struct {
	Place
	// Found is the device's characteristic at that place.
	Found *ble.Characteristic
}

// Locate finds each endpoint at the first of its places that the device has. table may be nil.
func (m Map) Locate(table *ble.Table) Located {
	located := Located{}
	if table == nil {
		return located
	}
	for name, places := range m {
		for _, place := range places {
			if c := place.Endpoint().Find(table); c != nil {
				located[name] = Location{place, c}
				break
			}
		}
	}
	return located
}

// Facts returns a variable for each endpoint, such as has_control, which says whether a device has it.
func (m Map) Facts(located Located) map[string]any {
	facts := map[string]any{}
	for name := range m {
		facts["has_"+string(name)] = located[name].Found != nil
	}
	return facts
}
