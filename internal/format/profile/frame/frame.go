// Package frame parses the frame templates of a profile, such as `55 {level} sum`, and renders them into the frames of
// a program.
package frame

import (
	"cmp"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Template is one write to a device, with fields that are filled in from variables.
type Template struct {
	Hex      hexTemplate       `yaml:"hex,shorthand" jsonschema:"Hex, with {expression} or {expression as u16le} for a field, 00*4 for a repeat, and words such as counter, length, sum and crc16_modbus."`
	Text     textTemplate      `yaml:"text" jsonschema:"Text, with {expression} or {expression as 3 digits} for a decimal number."`
	To       scalar.Identifier `yaml:"to" jsonschema:"The endpoint; control by default."`
	When     *expression.Expr  `yaml:"when" jsonschema:"A condition without which it is left out."`
	Scramble *Scramble         `yaml:"scramble" jsonschema:"How each byte is changed once the frame is complete."`
	Encrypt  *Cipher           `yaml:"encrypt" jsonschema:"How the frame is encrypted, last of all."`
	Pause    time.Duration     `yaml:"pause" jsonschema:"For a frame of the stop: the least time since the frame before, up to 1s."`
	Reply    *Reply            `yaml:"reply" jsonschema:"The answer to wait for before the frame counts as done."`
}

// Validate implements yamlfile.Validator.
func (f *Template) Validate() error {
	hasCounter := slices.ContainsFunc(f.Hex, func(p part) bool { return p.kind == counterPart })
	switch {
	case (len(f.Hex) > 0) == (len(f.Text) > 0):
		return yamlfile.Invalid("a frame needs either hex or text")
	case hasCounter && (f.Scramble != nil || f.Encrypt != nil):
		return yamlfile.Invalid("a frame with a counter cannot be scrambled or encrypted").
			WithHint("The counter is filled in next to the radio, afterwards. Try a fixed byte in its place.")
	case f.Pause < 0 || f.Pause > program.MaxPause:
		return yamlfile.Invalid("`pause:` must be above zero, and at most %v", program.MaxPause)
	case !hasCounter && f.Reply != nil && f.Reply.Sequence != nil:
		return yamlfile.Invalid("the reply has a `sequence:`, and the frame has no counter for it to repeat")
	}
	return nil
}

// IsEmpty reports whether the template has neither hex nor text.
func (f *Template) IsEmpty() bool { return len(f.parts()) == 0 }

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
		names = slices.Concat(names, variablesIn(f.parts()), f.Scramble.variables())
		if f.When != nil {
			names = append(names, f.When.Uses()...)
		}
	}
	return names
}

func variablesIn(parts []part) (names []string) {
	for _, piece := range parts {
		if piece.field != nil {
			names = append(names, piece.field.Uses()...)
		}
		names = append(names, variablesIn(piece.inner)...)
	}
	return names
}

// Applies reports whether the template's condition holds. One with no condition always applies.
func (f *Template) Applies(values expression.Variables) (bool, error) {
	if f.When == nil {
		return true, nil
	}
	holds, err := f.When.Eval(values)
	return holds != 0, err
}

// AppliesTo is Applies as far as a device's endpoints alone can tell. isKnown is false if the condition needs more.
func (f *Template) AppliesTo(declared endpoint.Map, endpoints endpoint.Located) (applies, isKnown bool) {
	if f.When == nil {
		return true, true
	}
	facts := declared.Facts(endpoints)
	if slices.ContainsFunc(f.When.Uses(), func(name string) bool { return facts[name] == nil }) {
		return false, false
	}
	applies, err := f.Applies(facts)
	return applies, err == nil
}

// Writable reports whether the device has a writable characteristic for every one of the frames that may apply to it.
func Writable(frames []*Template, declared endpoint.Map, endpoints endpoint.Located) bool {
	return !slices.ContainsFunc(frames, func(f *Template) bool {
		if c := endpoints[f.Target()].Found; c != nil && c.Writable() {
			return false
		}
		applies, isKnown := f.AppliesTo(declared, endpoints)
		return applies || !isKnown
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
		if f.Reply != nil {
			if err := endpoints.CheckDeclared(f.Reply.Source()); err != nil {
				return err
			}
		}
	}
	return scalar.CheckDeclared("variable", scope, Variables(frames...)...)
}
