package drive

import (
	"slices"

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

// Classes lists the names of the classes.
var Classes = []string{string(Benign), string(Body), string(Hazard)}

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Class) UnmarshalText(text []byte) error {
	word, err := yamlfile.OneOf("class", string(text), "_", Classes)
	*c = Class(word)
	return err
}

// danger ranks the class. A more dangerous class has a higher number.
func (c Class) danger() int { return slices.Index(Classes, string(c)) }
