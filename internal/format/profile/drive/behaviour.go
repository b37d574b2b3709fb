// Package drive holds what a profile says a device can be made to do: its outputs, commands, start-up and stop. A Driver
// checks a request for those against the owner's Limits, and returns a Plan with the frames to send. This is the only
// place where a percentage becomes a step, and so where the cap is enforced.
package drive

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/script"
)

// Protocol is what all of a profile's variants have in common.
type Protocol struct {
	// ID and Name are the profile's, for messages.
	ID, Name string
	Timing
	Endpoints endpoint.Map
	// Facts lists the variables that are known as soon as a device is identified.
	Facts []string
	// Queries lists the frames that ask a device for its model or its readings.
	Queries []*frame.Template
}

// Behaviour holds the keys that both a profile and its variants can give. A variant inherits each key that it leaves
// out.
type Behaviour struct {
	Outputs  []*outputSpec     `yaml:"outputs" jsonschema:"What the device keeps doing. The first is the default, and the second takes the secondary level."`
	Commands []*commandSpec    `yaml:"commands" jsonschema:"What the device does once."`
	Startup  script.Script     `yaml:"startup" jsonschema:"Steps to take on each link, before anything else is sent. They must not move anything."`
	Stop     []*frame.Template `yaml:"stop" jsonschema:"Frames that turn everything off, from any state."`
}

// Inherit takes from general each key that b leaves out.
func (b *Behaviour) Inherit(general *Behaviour) {
	inherit(&b.Outputs, general.Outputs)
	inherit(&b.Commands, general.Commands)
	inherit(&b.Startup, general.Startup)
	inherit(&b.Stop, general.Stop)
}

func inherit[List ~[]T, T any](own *List, general List) {
	if *own == nil {
		*own = general
	}
}

// Guarded reports whether it has an output or a command that is not benign.
func (b *Behaviour) Guarded() bool { return len(b.guardedFrames()) > 0 }

// KnowsBytes reports whether it has any frame other than those that pass on a caller's own bytes.
func (b *Behaviour) KnowsBytes() bool {
	return len(b.essentialFrames()) > 0 ||
		slices.ContainsFunc(b.Commands, func(c *commandSpec) bool { return !c.raw() })
}

// Suits reports whether a device has the endpoints that the outputs, the start-up and the stop need.
func (b *Behaviour) Suits(declared endpoint.Map, endpoints endpoint.Located) bool {
	return frame.Writable(b.essentialFrames(), declared, endpoints) && b.Startup.Suits(declared, endpoints)
}

// guardedFrames lists the frames that can start something that is not benign.
func (b *Behaviour) guardedFrames() (frames []*frame.Template) {
	for _, o := range b.Outputs {
		if o.Class != Benign {
			frames = append(frames, b.carrier(o).Send...)
		}
	}
	for _, c := range b.Commands {
		if c.Class != Benign {
			frames = append(frames, c.Send...)
		}
	}
	return frames
}

// essentialFrames lists the frames of everything except commands. A device is driven only if it has a writable endpoint
// for all of them.
func (b *Behaviour) essentialFrames() []*frame.Template {
	frames := slices.Concat(b.Startup.Writes(), b.Stop)
	for _, o := range b.Outputs {
		frames = append(append(frames, o.Send...), o.Off...)
	}
	return frames
}

// Frames lists every frame that it can send.
func (b *Behaviour) Frames() []*frame.Template {
	frames := b.essentialFrames()
	for _, c := range b.Commands {
		frames = append(frames, c.Send...)
	}
	return frames
}
