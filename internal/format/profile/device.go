package profile

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// Device is a profile as it applies to one connected device.
type Device struct {
	Profile *Profile
	// ProductID is nil if the profile has none, or the device does not give one.
	ProductID  *int
	Capability string
	Outputs    []Output
	// Commands leaves out those whose endpoints the device lacks.
	Commands []Command
	// Assumed is true if the profile is guarded, and the only evidence for it is a short or stock name together with a
	// service that unrelated devices have too.
	Assumed bool
	// Lowers has a clause for each way in which an owner's profile treats the device as safer than a shipped profile
	// knows it to be.
	Lowers []string

	variant       *variantSpec
	endpoints     endpoint.Located
	commands      []*commandSpec
	startup, stop []program.Frame
	// offFrames holds the frames that turn off each output that has frames of its own. They are rendered in advance, so
	// that building a stop cannot fail.
	offFrames map[*outputSpec][]program.Frame
}

func newDevice(p *Profile, v *variantSpec, endpoints endpoint.Located, productID *int) (d *Device, err error) {
	d = &Device{Profile: p, ProductID: productID, Capability: v.Capability, variant: v, endpoints: endpoints}
	for _, o := range v.Outputs {
		d.Outputs = append(d.Outputs, o.public())
	}
	for _, c := range v.Commands {
		if frame.Writable(c.Send, endpoints) {
			d.commands = append(d.commands, c)
			d.Commands = append(d.Commands, c.public())
		}
	}
	if d.startup, err = frame.Render(v.Startup, endpoints, nil); err != nil {
		return nil, err
	}
	if d.stop, err = frame.Render(v.Stop, endpoints, nil); err != nil {
		return nil, err
	}
	d.offFrames = map[*outputSpec][]program.Frame{}
	for _, o := range v.Outputs {
		if o.Shares != "" {
			continue
		}
		if d.offFrames[o], err = d.renderOff(o); err != nil {
			return nil, o.Line.Blame(err)
		}
	}
	if len(d.stop) == 0 {
		d.stop, err = d.allOff()
	}
	return d, err
}

// allOff returns the frames that turn off every output. They serve as the stop of a profile that has only benign
// outputs, which need not give one.
func (d *Device) allOff() ([]program.Frame, error) {
	return d.prelude(lists.Map(d.Outputs, func(o Output) string { return o.Name }), nil)
}

// Variant is the device's model, with the commands that this device has.
func (d *Device) Variant() Variant {
	return Variant{d.variant.Models.String(), d.Capability, d.Outputs, d.Commands}
}

// Startup lists the frames to send after connecting. They move nothing.
func (d *Device) Startup() []program.Frame { return slices.Clone(d.startup) }

// Stop lists the frames that turn everything off. It is empty only if there is no output.
func (d *Device) Stop() []program.Frame { return slices.Clone(d.stop) }

// Owns reports whether c is one of the profile's readings.
func (d *Device) Owns(c *ble.Characteristic) bool { return len(d.Profile.spec.readingsOf(c)) > 0 }

// levels holds the step of each output. An absent output is at zero, and a reversed one has a negative step.
type levels map[*outputSpec]int

// directed returns a step as levels holds it.
func directed(step int, reversed bool) int {
	if reversed {
		return -step
	}
	return step
}

// renderState renders carrier's frames for the given levels and mode. An output that has only modes is on when its
// level is 1.
func (d *Device) renderState(carrier *outputSpec, at levels, mode int) ([]program.Frame, error) {
	values := expression.Variables{modeVariable: mode}
	on := at[carrier] != 0
	for _, o := range d.variant.carried(carrier) {
		value, err := d.valueOf(o, max(at[o], -at[o]))
		if err != nil {
			return nil, err
		}
		values[string(o.Name)] = value
		if o.Reversible {
			values[o.reversedVariable()] = 0
			if at[o] < 0 {
				values[o.reversedVariable()] = 1
			}
		}
		on = on || at[o] != 0
	}
	if !on && len(carrier.Off) > 0 {
		return frame.Render(carrier.Off, d.endpoints, nil)
	}
	return frame.Render(carrier.Send, d.endpoints, values)
}

func (d *Device) renderOff(carrier *outputSpec) ([]program.Frame, error) {
	return d.renderState(carrier, nil, defaultMode)
}

// valueOf returns the number that frames carry for a level of o.
func (d *Device) valueOf(o *outputSpec, level int) (int, error) {
	if o.Value == nil {
		return level, nil
	}
	value, err := o.Value.Eval(expression.Variables{levelVariable: level, productVariable: productNumber(d.ProductID)})
	return int(value), err
}

// productNumber returns the value of product_id in expressions, which is -1 for a device that gives none.
func productNumber(id *int) int {
	if id == nil {
		return -1
	}
	return *id
}
