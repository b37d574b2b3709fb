package profile

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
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
	// Assumed says that only a short or stock name on a shared service ties the device to this guarded profile.
	Assumed bool
	// Lowers says in clauses how an owner's profile treats the device as safer than a shipped profile knows it to be.
	Lowers []string

	variant       *variantSpec
	endpoints     located
	commands      []*commandSpec
	startup, stop []program.Frame
	// offFrames has an entry for each output with frames of its own. They are rendered early, so that a stop cannot fail.
	offFrames map[*outputSpec][]program.Frame
}

func newDevice(p *Profile, v *variantSpec, endpoints located, productID *int) (d *Device, err error) {
	d = &Device{Profile: p, ProductID: productID, Capability: v.Capability, Outputs: mapped(v.Outputs, (*outputSpec).public), variant: v, endpoints: endpoints}
	for _, c := range v.Commands {
		if endpoints.takes(c.Send) {
			d.commands, d.Commands = append(d.commands, c), append(d.Commands, c.public())
		}
	}
	if d.startup, err = endpoints.render(v.Startup, nil); err != nil {
		return nil, err
	}
	if d.stop, err = endpoints.render(v.Stop, nil); err != nil {
		return nil, err
	}
	d.offFrames = map[*outputSpec][]program.Frame{}
	for _, o := range v.Outputs {
		if o.Shares != "" {
			continue
		}
		if d.offFrames[o], err = d.off(o); err != nil {
			return nil, o.Line.Blame(err)
		}
	}
	if len(d.stop) == 0 {
		d.stop, err = d.allOff()
	}
	return d, err
}

// allOff stands in for the stop frames that a profile of benign outputs may leave out.
func (d *Device) allOff() ([]program.Frame, error) {
	return d.prelude(mapped(d.Outputs, func(o Output) string { return o.Name }), nil)
}

// Startup lists the frames to send after connecting. They move nothing.
func (d *Device) Startup() []program.Frame { return slices.Clone(d.startup) }

// Stop lists the frames that turn everything off. It is empty only if there is no output.
func (d *Device) Stop() []program.Frame { return slices.Clone(d.stop) }

// Owns reports whether c is one of the profile's readings.
func (d *Device) Owns(c *ble.Characteristic) bool { return d.Profile.spec.readingOf(c) != nil }

// levels holds a step for each output that is not at zero.
type levels map[*outputSpec]int

// state renders carrier's frames. An output that has only modes is on at level 1.
func (d *Device) state(carrier *outputSpec, at levels, mode int) ([]program.Frame, error) {
	values, on := variables{modeVariable: mode}, at[carrier] > 0
	for _, o := range d.variant.carried(carrier) {
		value, err := d.valueOf(o, at[o])
		if err != nil {
			return nil, err
		}
		values[string(o.Name)], on = value, on || at[o] > 0
	}
	if !on && len(carrier.Off) > 0 {
		return d.endpoints.render(carrier.Off, nil)
	}
	return d.endpoints.render(carrier.Send, values)
}

func (d *Device) off(carrier *outputSpec) ([]program.Frame, error) {
	return d.state(carrier, nil, defaultMode)
}

func (d *Device) valueOf(o *outputSpec, level int) (int, error) {
	if o.Value == nil {
		return level, nil
	}
	value, err := o.Value.whole(variables{levelVariable: level, productVariable: productNumber(d.ProductID)})
	return int(value), err
}
