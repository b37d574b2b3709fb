package match

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Product says where a device keeps its product id, the number that tells the models of a profile apart.
type Product struct {
	Advertised *Data             `yaml:"advertised" jsonschema:"The advertised data that holds it. This is tried first."`
	From       scalar.Identifier `yaml:"from" jsonschema:"The endpoint to read it from."`
	scalar.Number
	Optional bool `yaml:"optional" jsonschema:"A device that has neither still matches, with a product_id of -1 in expressions. A read that fails is always an error."`
}

// Validate implements yamlfile.Validator.
func (p *Product) Validate() error {
	if p.Advertised == nil && p.From == "" {
		return yamlfile.Invalid("the product id needs `from:` or `advertised:`")
	}
	if p.Type.IsFloat() {
		return yamlfile.Invalid("the product id cannot be a float")
	}
	return nil
}

// InAdvertisement returns the product id that a device advertises, or nil. p may be nil.
func (p *Product) InAdvertisement(adv ble.Advertisement) *int {
	if p != nil && p.Advertised != nil {
		if n, ok := p.Read(p.Advertised.In(adv)); ok {
			return new(int(n))
		}
	}
	return nil
}

// ReadFunc reads a characteristic of a connected device.
type ReadFunc = func(context.Context, *ble.Characteristic) ([]byte, error)

// Identify returns the device's product id. It returns nil if the device neither advertises the id nor has the endpoint
// that holds it.
func (p *Product) Identify(
	ctx context.Context, adv ble.Advertisement, endpoints endpoint.Located, read ReadFunc,
) (*int, error) {
	if advertised := p.InAdvertisement(adv); advertised != nil {
		return advertised, nil
	}
	c := endpoints[p.From].Found
	if c == nil {
		return nil, nil
	}
	data, err := read(ctx, c)
	if err != nil {
		failure := ble.AsError(err)
		failure.Message = "cannot read the product id, which decides what the device may be sent: " + failure.Message
		return nil, failure
	}
	n, ok := p.Read(data)
	if !ok {
		const problem = "the value of %s is too short to hold the product id, which decides what the device may be sent"
		return nil, ble.Errorf(ble.ProtocolError, problem, c.UUID.Compact()).
			WithHint("Turn the device off and on, and connect again; if that fails, it needs a profile of its own.")
	}
	return new(int(n)), nil
}
