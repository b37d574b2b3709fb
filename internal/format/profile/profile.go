// Package profile describes devices, and turns a request for output into a program
// that stays within the owner's limits. docs/profiles.md describes the files.
//
// Nothing here changes once it is loaded, so all of it is safe for concurrent use.
package profile

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Class is how much harm an output or a command can do.
type Class string

// The classes, from the least dangerous.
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
	// Models is empty if the profile has only this variant.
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
	// Modes are numbered from 1. It is 0 for an output that has none.
	Modes int `json:"modes"`
	// Lock is the name that unlocks a hazard.
	Lock string `json:"lock,omitempty"`
	Note string `json:"note,omitempty"`
	// Undrivable marks an output that is reported, kept off, and refused.
	Undrivable bool `json:"undrivable,omitempty"`
}

// Command is something that a device does once.
type Command struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Class       Class  `json:"class"`
	Lock        string `json:"lock,omitempty"`
	// Raw says that the caller chooses the bytes, so that it amounts to a raw write.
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

// Guarded reports whether any model has a body or hazard output or command, or the profile is lock-only.
func (p *Profile) Guarded() bool { return p.spec.guarded() }

// LockOnly is the class of a device that the profile recognises and locks without driving it. Otherwise it is empty.
func (p *Profile) LockOnly() Class { return p.spec.LockOnly }

// Drives reports whether any model has an output or a command.
func (p *Profile) Drives() bool {
	return slices.ContainsFunc(p.spec.Variants, func(v *variantSpec) bool { return len(v.Outputs)+len(v.Commands) > 0 })
}

// Forbids reports whether c must never be written.
func (p *Profile) Forbids(c *ble.Characteristic) bool {
	return p.spec.forbids(c.Service, c.UUID)
}

// Variants lists at least one.
func (p *Profile) Variants() []Variant {
	return mapped(p.spec.Variants, func(v *variantSpec) Variant {
		return Variant{v.Models, v.Capability, mapped(v.Outputs, (*outputSpec).public), mapped(v.Commands, (*commandSpec).public)}
	})
}

// Readings lists the names of the values that the profile decodes.
func (p *Profile) Readings() []string {
	return mapped(p.spec.Readings, func(r *readingSpec) string { return string(r.Name) })
}

// Matches puts each way of recognising the device into words.
func (p *Profile) Matches() []string { return mapped(p.spec.Match, (*matchSpec).String) }

// Forbidden puts each entry of the forbidden list into words.
func (p *Profile) Forbidden() []string { return mapped(p.spec.Forbidden, forbiddenSpec.String) }

func mapped[From, To any](list []From, convert func(From) To) []To {
	var converted []To
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}

// Services lists those in which any model has an endpoint, or that a rule looks for.
func (p *Profile) Services() (services []ble.UUID) {
	for _, places := range p.spec.Endpoints {
		services = append(services, mapped(places, func(place placeSpec) ble.UUID { return place.Service })...)
	}
	for _, rule := range p.spec.Match {
		if rule.Service != nil {
			services = append(services, *rule.Service)
		}
	}
	return services
}
