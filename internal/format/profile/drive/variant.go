package drive

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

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

// HasCommand reports whether the models have a command, however its name is spelt.
func (v Variant) HasCommand(name string) bool {
	return slices.ContainsFunc(v.Commands, func(c Command) bool { return c.Name == string(scalar.Fold(name)) })
}

// Variant describes the behaviour as that of some models.
func (b *Behaviour) Variant(models, capability string) Variant {
	outputs := lists.Map(b.Outputs, (*outputSpec).public)
	return Variant{models, capability, outputs, lists.Map(b.Commands, (*commandSpec).public)}
}
