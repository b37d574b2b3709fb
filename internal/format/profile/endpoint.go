package profile

import (
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// controlEndpoint is where a frame goes unless it says otherwise.
const controlEndpoint identifier = "control"

// placeSpec is where an endpoint is on some models.
type placeSpec struct {
	Service        ble.UUID `yaml:"service,required" jsonschema:"The service's UUID."`
	Characteristic ble.UUID `yaml:"characteristic,required" jsonschema:"The characteristic's UUID."`
	Response       bool     `yaml:"response" jsonschema:"Prefer writes with a response."`
}

func (p placeSpec) endpoint() program.Endpoint {
	return program.Endpoint{Service: p.Service, Characteristic: p.Characteristic}
}

// placeList is one endpoint's alternatives.
type placeList []placeSpec

// Validate implements yamlfile.Validator.
func (l placeList) Validate() error {
	if len(l) == 0 {
		return yamlfile.Invalid("the endpoint has no service and characteristic")
	}
	return nil
}

func (l placeList) includes(c *ble.Characteristic) bool {
	return slices.ContainsFunc(l, func(p placeSpec) bool { return p.Service == c.Service && p.Characteristic == c.UUID })
}

func (l placeList) anyIn(table *ble.Table) bool {
	for c := range table.Characteristics() {
		if l.includes(c) {
			return true
		}
	}
	return false
}

func (l placeList) overlaps(other placeList) bool {
	return slices.ContainsFunc(l, func(p placeSpec) bool {
		return other.includes(&ble.Characteristic{Service: p.Service, UUID: p.Characteristic})
	})
}

// located is a profile's endpoints on one device. Those that it lacks are absent.
type located map[identifier]location

type location struct {
	placeSpec
	found *ble.Characteristic
}

func (s *fileSpec) locate(table *ble.Table) located {
	locations := located{}
	if table == nil {
		return locations
	}
	for name, places := range s.Endpoints {
		for _, place := range places {
			if c := place.endpoint().Find(table); c != nil {
				locations[name] = location{place, c}
				break
			}
		}
	}
	return locations
}

func (l located) takes(frames []*frameSpec) bool {
	return !slices.ContainsFunc(frames, func(f *frameSpec) bool {
		c := l[f.target()].found
		return c == nil || !c.Writable()
	})
}

type forbiddenSpec struct {
	Service        *ble.UUID `yaml:"service" jsonschema:"A service. Alone, it forbids all of its characteristics."`
	Characteristic *ble.UUID `yaml:"characteristic" jsonschema:"A characteristic. Alone, it is forbidden under any service."`
}

// Validate implements yamlfile.Validator.
func (f forbiddenSpec) Validate() error {
	if f.Service == nil && f.Characteristic == nil {
		return yamlfile.Invalid("the entry forbids nothing").WithHint("Give it a service, a characteristic, or both.")
	}
	return nil
}

func (f forbiddenSpec) String() string {
	var parts []string
	if f.Service != nil {
		parts = append(parts, "service "+f.Service.Compact())
	}
	if f.Characteristic != nil {
		parts = append(parts, "characteristic "+f.Characteristic.Compact())
	}
	return strings.Join(parts, ", ")
}

func (s *fileSpec) forbids(service, characteristic ble.UUID) bool {
	return slices.ContainsFunc(s.Forbidden, func(f forbiddenSpec) bool {
		return (f.Service == nil || *f.Service == service) && (f.Characteristic == nil || *f.Characteristic == characteristic)
	})
}
