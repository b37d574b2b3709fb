// Package frame parses the frame templates of a profile, such as `55 {level} sum`, and renders them into the frames of
// a program.
package frame

import (
	"cmp"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Template is one write to a device, with fields that are filled in from variables.
type Template struct {
	Hex  hexTemplate       `yaml:"hex,shorthand" jsonschema:"Hex, with {expression} or {expression as u16le} for a field, 00*4 for a repeat, and counter, sum, negated_sum or xor."`
	Text textTemplate      `yaml:"text" jsonschema:"Text, with {expression} or {expression as 3 digits} for a decimal number."`
	To   scalar.Identifier `yaml:"to" jsonschema:"The endpoint; control by default."`
}

// Validate implements yamlfile.Validator.
func (f *Template) Validate() error {
	if (len(f.Hex) > 0) == (len(f.Text) > 0) {
		return yamlfile.Invalid("a frame needs either hex or text")
	}
	return nil
}

// Target returns the endpoint to which the frame goes.
func (f *Template) Target() scalar.Identifier { return cmp.Or(f.To, endpoint.Control) }

func (f *Template) parts() []part {
	if len(f.Hex) > 0 {
		return f.Hex
	}
	return f.Text
}

// Variables lists the variables that the templates use.
func Variables(frames ...*Template) (names []string) {
	for _, f := range frames {
		for _, piece := range f.parts() {
			if piece.field != nil {
				names = append(names, piece.field.Uses()...)
			}
		}
	}
	return names
}

// Writable reports whether the device has a writable characteristic for every one of the frames.
func Writable(frames []*Template, endpoints endpoint.Located) bool {
	return !slices.ContainsFunc(frames, func(f *Template) bool {
		c := endpoints[f.Target()].Found
		return c == nil || !c.Writable()
	})
}

// OnSharedServices reports whether every one of the frames goes to a service that unrelated devices have too.
// A frame whose endpoint the device lacks is ignored.
func OnSharedServices(frames []*Template, endpoints endpoint.Located) bool {
	return !slices.ContainsFunc(frames, func(f *Template) bool {
		place, found := endpoints[f.Target()]
		return found && !endpoint.SharedService(place.Service)
	})
}

// CheckReferences returns an error if a frame goes to an undeclared endpoint, or uses a variable that is not in scope.
func CheckReferences(frames []*Template, endpoints endpoint.Map, scope ...string) error {
	for _, f := range frames {
		if err := endpoints.CheckDeclared(f.Target()); err != nil {
			return err
		}
	}
	return scalar.CheckDeclared("variable", scope, Variables(frames...)...)
}
