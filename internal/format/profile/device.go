package profile

import (
	"maps"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/product"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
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
	// MustBeAsked is true until Set.Query has asked the device for its model. The model is only a guess until then.
	MustBeAsked bool

	match profileMatch
	// values holds the variables that stay the same on a link: facts about the device, and what its start-up has kept.
	values expression.Variables
	// isStarted says that the start-up has been run on the link. lacksValues says that frames need what that keeps, so
	// that none can be rendered yet.
	isStarted, lacksValues bool

	variant   *variantSpec
	endpoints endpoint.Located
	commands  []*commandSpec
	stop      []program.Frame
	// startup holds the frames that the start-up wrote. Before it has run, it holds those that need no kept value.
	startup []program.Frame
	// offFrames holds the frames that turn off each output that has frames of its own. They are rendered in advance, so
	// that building a stop cannot fail.
	offFrames map[*outputSpec][]program.Frame
}

func newDevice(m profileMatch, v *variantSpec, id product.ID) (d *Device, err error) {
	d = &Device{Profile: m.profile, ProductID: id.Number, Capability: v.Capability}
	d.match, d.variant, d.endpoints = m, v, m.endpoints
	d.values, d.lacksValues = m.facts(id), v.usesKeptValues()
	for _, o := range v.Outputs {
		d.Outputs = append(d.Outputs, o.public())
	}
	for _, c := range v.Commands {
		if frame.Writable(c.Send, m.profile.spec.Endpoints, m.endpoints) {
			d.commands = append(d.commands, c)
			d.Commands = append(d.Commands, c.public())
		}
	}
	if d.startup, err = d.renderConstant(v.Startup.Writes()); err != nil {
		return nil, err
	}
	if err := d.renderStop(); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *Device) renderStop() (err error) {
	if d.stop, err = d.render(d.variant.Stop, nil); err != nil {
		return err
	}
	d.offFrames = map[*outputSpec][]program.Frame{}
	for _, o := range d.variant.Outputs {
		if o.Shares != "" {
			continue
		}
		if d.offFrames[o], err = d.renderOff(o); err != nil {
			return o.Line.Blame(err)
		}
	}
	if len(d.stop) == 0 {
		d.stop, err = d.allOff()
	}
	return err
}

// render fills in templates from the given variables and the device's own. It gives no frames while it lacksValues.
func (d *Device) render(frames []*frame.Template, given expression.Variables) ([]program.Frame, error) {
	if d.lacksValues {
		return nil, nil
	}
	return frame.Render(frames, d.endpoints, d.with(given))
}

// renderConstant renders those of the templates that need only what is already known of the device.
func (d *Device) renderConstant(frames []*frame.Template) ([]program.Frame, error) {
	needsMore := func(f *frame.Template) bool {
		return slices.ContainsFunc(frame.Variables(f), func(name string) bool { return d.values[name] == nil })
	}
	return frame.Render(slices.DeleteFunc(slices.Clone(frames), needsMore), d.endpoints, d.values)
}

func (d *Device) with(given expression.Variables) expression.Variables {
	values := maps.Clone(d.values)
	maps.Copy(values, given)
	return values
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

// Stop lists the frames that turn everything off. It is empty if there is no output, and until a start-up has kept the
// values that the frames need.
func (d *Device) Stop() []program.Frame { return slices.Clone(d.stop) }

// HasStop reports whether the profile can stop the device, though perhaps only after its start-up.
func (d *Device) HasStop() bool { return len(d.variant.Stop)+len(d.variant.Outputs) > 0 }

// Owns reports whether c can be read while an output runs: it holds a reading or a reply, or is listed as readable.
func (d *Device) Owns(c *ble.Characteristic) bool {
	spec := d.Profile.spec
	isAt := func(name scalar.Identifier) bool { return spec.Endpoints[name].Includes(c) }
	holdsReply := func(f *frame.Template) bool { return f.Reply != nil && isAt(f.Reply.Source()) }
	return len(spec.readingsOf(c)) > 0 || slices.ContainsFunc(spec.Readable, isAt) ||
		slices.ContainsFunc(d.variant.frames(), holdsReply)
}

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
	templates := carrier.Send
	if !on && len(carrier.Off) > 0 {
		templates = carrier.Off
	}
	frames, err := d.render(templates, values)
	if err == nil && len(frames) == 0 && !d.lacksValues {
		err = yamlfile.Invalid("no frame of %s applies at one of its levels, so the device would stay as it was", carrier.Name).
			WithHint("In the profile, widen a `when:`.")
	}
	return frames, err
}

func (d *Device) renderOff(carrier *outputSpec) ([]program.Frame, error) {
	return d.renderState(carrier, nil, defaultMode)
}

// valueOf returns the number that frames carry for a level of o.
func (d *Device) valueOf(o *outputSpec, level int) (int, error) {
	if o.Value == nil || d.lacksValues {
		return level, nil
	}
	value, err := o.Value.Eval(d.with(expression.Variables{levelVariable: level}))
	return int(value), err
}
