// Package profile describes kinds of device, and turns a request for output into a program that stays within the
// owner's limits. docs/profiles.md describes the files.
//
// Load parses and checks the files, and returns a Set. Set.Identify finds the profile of a connected device, and
// returns a Device. Device.Compile and Device.CompileCommand check a request against the owner's Limits, and return a
// Plan with the frames to send.
//
// The sub-packages each handle one part of a file: match, endpoint, frame, expression, argument, reading and example
// (the tests), with scalar for the small values that they share. index finds the profiles that are worth trying for a
// device, and a shipped profile is parsed only when it is first one of those.
//
// Nothing here changes once it is loaded, so all of it is safe for concurrent use.
package profile

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/example"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/reading"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Class is how much harm an output or a command can do.
type Class string

// The classes, from the least to the most dangerous.
const (
	Benign Class = "benign"
	Body   Class = "body"
	Hazard Class = "hazard"
)

var classes = []string{string(Benign), string(Body), string(Hazard)}

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Class) UnmarshalText(text []byte) error {
	word, err := yamlfile.OneOf("class", string(text), "_", classes)
	*c = Class(word)
	return err
}

// danger ranks the class. A more dangerous class has a higher number.
func (c Class) danger() int { return slices.Index(classes, string(c)) }

// Profile describes one kind of device.
type Profile struct {
	ID         string   `json:"id"`
	Name       string   `json:"name"`
	Confidence string   `json:"confidence,omitempty"`
	Sources    []string `json:"sources,omitempty"`
	Notes      []string `json:"notes,omitempty"`
	// File is the path of an owner's profile, and empty for a shipped one.
	File string `json:"file,omitempty"`

	spec *fileSpec
}

// Variant is what one group of a profile's models can do.
type Variant struct {
	// Models has the names of the models, separated by commas. It is empty if the profile has only this variant.
	Models     string    `json:"models,omitempty"`
	Capability string    `json:"capability,omitempty"`
	Outputs    []Output  `json:"outputs,omitempty"`
	Commands   []Command `json:"commands,omitempty"`
}

// Output is something that a device keeps doing, at a level or in a mode.
type Output struct {
	Name  string `json:"name"`
	Class Class  `json:"class"`
	// Steps counts the levels above zero. It is 0 for an output that has only modes.
	Steps int `json:"steps"`
	// Modes counts the modes, which are numbered from 1. It is 0 for an output that has none.
	Modes int `json:"modes"`
	// Reversible marks an output that can turn both ways.
	Reversible bool `json:"reversible,omitempty"`
	// Lock is the name that unlocks a hazard.
	Lock string `json:"lock,omitempty"`
	Note string `json:"note,omitempty"`
	// Undrivable marks an output that is listed but always kept off. A request to turn it on is refused.
	Undrivable bool `json:"undrivable,omitempty"`
}

// Command is something that a device does once.
type Command struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Class       Class  `json:"class"`
	Lock        string `json:"lock,omitempty"`
	// Raw is true if the caller chooses the bytes, which makes the command a raw write.
	Raw       bool       `json:"raw,omitempty"`
	Arguments []Argument `json:"arguments,omitempty"`
}

// Argument is a value that a command takes.
type Argument struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Description string `json:"description,omitempty"`
	// Min and Max bound a number, or the length in bytes of text or bytes.
	Min      *float64 `json:"min,omitempty"`
	Max      *float64 `json:"max,omitempty"`
	Choices  []string `json:"choices,omitempty"`
	Required bool     `json:"required"`
}

// Guarded reports whether the device may move or heat: a model has a body or hazard output or command, or the profile
// is lock-only.
func (p *Profile) Guarded() bool { return p.spec.guarded() }

// LockOnly returns the class of a device that the profile only recognises and locks, and does not drive. It is empty
// for any other profile.
func (p *Profile) LockOnly() Class { return p.spec.LockOnly }

// Drives reports whether any model has an output or a command.
func (p *Profile) Drives() bool {
	return slices.ContainsFunc(p.spec.Variants, func(v *variantSpec) bool { return len(v.Outputs)+len(v.Commands) > 0 })
}

// Forbids reports whether c must never be written.
func (p *Profile) Forbids(c *ble.Characteristic) bool {
	return p.spec.forbids(c.Service, c.UUID)
}

// Variants lists the profile's groups of models. There is always at least one.
func (p *Profile) Variants() []Variant { return lists.Map(p.spec.Variants, (*variantSpec).public) }

// VariantsFor lists the groups of models that a device may belong to, going by its advertisement.
func (p *Profile) VariantsFor(adv ble.Advertisement) []Variant {
	return lists.Map(p.spec.variantsFor(match.Prepare(adv)), (*variantSpec).public)
}

func (v *variantSpec) public() Variant {
	outputs := lists.Map(v.Outputs, (*outputSpec).public)
	return Variant{v.Models.String(), v.Capability, outputs, lists.Map(v.Commands, (*commandSpec).public)}
}

// HasCommand reports whether the models have a command, however its name is spelt.
func (v Variant) HasCommand(name string) bool {
	return slices.ContainsFunc(v.Commands, func(c Command) bool { return c.Name == string(scalar.Fold(name)) })
}

// Readings lists the names of the values that the profile decodes.
func (p *Profile) Readings() []string {
	return lists.Map(p.spec.Readings, func(r *reading.Reading) string { return string(r.Name) })
}

// Matches describes, in words, each way of recognising the device.
func (p *Profile) Matches() []string { return lists.Map(p.spec.Match, (*match.Rule).String) }

// Forbidden describes, in words, each entry of the forbidden list.
func (p *Profile) Forbidden() []string { return lists.Map(p.spec.Forbidden, endpoint.Forbidden.String) }

// Services lists the services in which any model has an endpoint, and those that a match rule looks for.
func (p *Profile) Services() (services []ble.UUID) {
	for _, places := range p.spec.Endpoints {
		for _, place := range places {
			services = append(services, place.Service)
		}
	}
	for _, rule := range p.spec.Match {
		if rule.Service != nil {
			services = append(services, *rule.Service)
		}
	}
	return services
}

// Examples lists the devices of the profile's tests. There is at least one for each variant that can move or heat.
func (p *Profile) Examples() []example.Device {
	return lists.Map(p.spec.Tests, func(t *example.Test) example.Device {
		return example.New(t.Device, p.spec.Endpoints)
	})
}
