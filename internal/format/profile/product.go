package profile

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

type productSpec struct {
	Advertised *dataSpec  `yaml:"advertised" jsonschema:"The advertised data that holds it. This is tried first."`
	From       identifier `yaml:"from" jsonschema:"The endpoint to read it from."`
	numberSpec
	Optional bool `yaml:"optional" jsonschema:"A device that has neither still matches, with a product_id of -1 in expressions. A read that fails is always an error."`
}

// Validate implements yamlfile.Validator.
func (p *productSpec) Validate() error {
	if p.Advertised == nil && p.From == "" {
		return yamlfile.Invalid("the product id needs `from:` or `advertised:`")
	}
	return nil
}

type readFunc = func(context.Context, *ble.Characteristic) ([]byte, error)

// identify is nil if the device has nowhere to keep the number.
func (p *productSpec) identify(ctx context.Context, adv ble.Advertisement, endpoints located, read readFunc) (*int, error) {
	if p.Advertised != nil {
		if n, ok := p.read(p.Advertised.in(adv)); ok {
			return new(int(n)), nil
		}
	}
	c := endpoints[p.From].found
	if c == nil {
		return nil, nil
	}
	data, err := read(ctx, c)
	if err != nil {
		failure := ble.AsError(err)
		failure.Message = "cannot read the product id, which decides what the device may be sent: " + failure.Message
		return nil, failure
	}
	n, ok := p.read(data)
	if !ok {
		return nil, ble.Errorf(ble.ProtocolError, "the value of %s is too short to hold the product id, which decides what the device may be sent", c.UUID.Compact()).
			WithHint("Turn the device off and on, and connect again; if that fails, it needs a profile of its own.")
	}
	return new(int(n)), nil
}

// productNumber is the value of product_id in expressions.
func productNumber(id *int) int {
	if id == nil {
		return -1
	}
	return *id
}
