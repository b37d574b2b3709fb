package endpoint

import (
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Forbidden is an entry of a profile's list of characteristics that must never be written.
type Forbidden struct {
	Service        *ble.UUID `yaml:"service" jsonschema:"A service. Alone, it forbids all of its characteristics."`
	Characteristic *ble.UUID `yaml:"characteristic" jsonschema:"A characteristic. Alone, it is forbidden under any service."`
}

// Validate implements yamlfile.Validator.
func (f Forbidden) Validate() error {
	if f.Service == nil && f.Characteristic == nil {
		return yamlfile.Invalid("the entry forbids nothing").WithHint("Give it a service, a characteristic, or both.")
	}
	return nil
}

func (f Forbidden) String() string {
	var parts []string
	if f.Service != nil {
		parts = append(parts, "service "+f.Service.Compact())
	}
	if f.Characteristic != nil {
		parts = append(parts, "characteristic "+f.Characteristic.Compact())
	}
	return strings.Join(parts, ", ")
}

// Covers reports whether the entry forbids writing the characteristic of that service.
func (f Forbidden) Covers(service, characteristic ble.UUID) bool {
	return (f.Service == nil || *f.Service == service) &&
		(f.Characteristic == nil || *f.Characteristic == characteristic)
}
