// Package product finds out which of a profile's models a device is, from what it advertises, from a value that is
// read, or from its answer to a query.
package product

import (
	"context"
	"errors"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/script"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Product says where a device keeps its product id, the number or text that tells the models of a profile apart.
type Product struct {
	Advertised *match.Data       `yaml:"advertised" jsonschema:"The advertised data that holds it. This is tried first."`
	From       scalar.Identifier `yaml:"from" jsonschema:"The endpoint to read it from."`
	Query      script.Script     `yaml:"query" jsonschema:"Steps that ask the device for it. It is in the last message that they expect. They must not move anything."`
	scalar.Number
	Text     bool `yaml:"text" jsonschema:"It is text, which variants match with product."`
	Optional bool `yaml:"optional" jsonschema:"A device that does not give it still matches, with a product_id of -1 in expressions. A read that fails is always an error."`
}

// ID is what a device has said of its model. Its zero value is for a device that has said nothing.
type ID struct {
	Number *int
	Text   string
}

// IsKnown reports whether the device has given a number or a text.
func (id ID) IsKnown() bool { return id != ID{} }

// Variable returns the value of product_id in expressions, which is -1 if there is no number.
func (id ID) Variable() int {
	if id.Number == nil {
		return -1
	}
	return *id.Number
}

// Fits reports whether the text fits one of the patterns.
func (id ID) Fits(patterns []match.NamePattern) bool {
	return match.Prepare(ble.Advertisement{Name: id.Text}).NameScore(patterns) > 0
}

// Validate implements yamlfile.Validator.
func (p *Product) Validate() error {
	switch {
	case p.Advertised == nil && p.From == "" && p.Query == nil:
		return yamlfile.Invalid("the product id needs `from:`, `advertised:` or `query:`")
	case p.Type.IsFloat():
		return yamlfile.Invalid("the product id cannot be a float")
	case p.From != "" && p.Query != nil:
		return yamlfile.Invalid("the product id is either read or asked for").WithHint("Remove `from:` or `query:`.")
	case p.Query != nil && (len(p.Query) == 0 || p.Query[len(p.Query)-1].Expect == nil || p.Query.Asks() != ""):
		return yamlfile.Invalid("a query ends with an `expect:`, and asks nothing of the owner")
	case len(p.Query.Kept()) > 0:
		return yamlfile.Invalid("a query cannot keep a value, since its frames are checked before any is sent").
			WithHint("Remove `keep:`, and write each frame in full.")
	}
	return nil
}

// Steps returns the query. p may be nil.
func (p *Product) Steps() script.Script {
	if p == nil {
		return nil
	}
	return p.Query
}

func (p *Product) idIn(data []byte) ID {
	if p.Text {
		return ID{Text: ble.CleanText(ble.LossyText(data[min(int(p.At), len(data)):]))}
	}
	if n, ok := p.Read(data); ok {
		return ID{Number: new(int(n))}
	}
	return ID{}
}

// InAdvertisement returns the product id that a device advertises. p may be nil.
func (p *Product) InAdvertisement(adv ble.Advertisement) ID {
	if p == nil || p.Advertised == nil {
		return ID{}
	}
	return p.idIn(p.Advertised.In(adv))
}

// Identify returns the product id that a device advertises, or that can be read from it. It writes nothing.
// p may be nil.
func (p *Product) Identify(
	ctx context.Context, adv ble.Advertisement, endpoints endpoint.Located, read match.ReadFunc,
) (ID, error) {
	if advertised := p.InAdvertisement(adv); p == nil || advertised.IsKnown() || endpoints[p.From].Found == nil {
		return advertised, nil
	}
	c := endpoints[p.From].Found
	data, err := read(ctx, c)
	if err != nil {
		return ID{}, failure("read", err)
	}
	return p.require(data, "the value of "+c.UUID.Compact())
}

// Ask runs the query. If the product id is optional, a device that does not answer has none.
func (p *Product) Ask(ctx context.Context, port script.Port, device script.Device) (ID, error) {
	conversation, err := p.Query.Run(ctx, port, device)
	if p.Optional && errors.Is(err, script.ErrUnanswered) {
		return ID{}, nil
	}
	if err != nil {
		return ID{}, failure("ask for", err)
	}
	conversation.Close(ctx)
	return p.require(conversation.Answer, "the device's answer")
}

const whyItMatters = "the product id, which decides what the device may be sent"

func failure(verb string, err error) error {
	failed := ble.AsError(err)
	failed.Message = "cannot " + verb + " " + whyItMatters + ": " + failed.Message
	return failed
}

func (p *Product) require(data []byte, what string) (ID, error) {
	id := p.idIn(data)
	if !id.IsKnown() && !p.Text {
		return id, ble.Errorf(ble.ProtocolError, "%s is too short to hold %s", what, whyItMatters).
			WithHint("Turn the device off and on, and connect again; if that fails, it needs a profile of its own.")
	}
	return id, nil
}
