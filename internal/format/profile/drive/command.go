package drive

import (
	"cmp"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/argument"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

const (
	defaultLasts = 2 * time.Second
	maxLasts     = time.Hour
)

// commandSpec is a command as a profile declares it.
type commandSpec struct {
	Line        yamlfile.Line
	Name        scalar.Identifier `yaml:"name,required" jsonschema:"What requests call it."`
	Description string            `yaml:"description" jsonschema:"What it does, for agents and people."`
	Class       Class             `yaml:"class,required" jsonschema:"benign, or for a momentary command, body or hazard."`
	Momentary   bool              `yaml:"momentary" jsonschema:"The device ends it unaided, so it needs no timer."`
	Lasts       *time.Duration    `yaml:"lasts" jsonschema:"The longest that the device moves after a body or hazard command; 2s by default. It counts towards the limit on continuous running."`
	Lock        scalar.Identifier `yaml:"lock" jsonschema:"The name that unlocks a hazard; by default its own."`
	Arguments   []*argument.Spec  `yaml:"arguments" jsonschema:"The values that it takes."`
	Send        []*frame.Template `yaml:"send,required" jsonschema:"Its frames."`
}

// Validate implements yamlfile.Validator.
func (c *commandSpec) Validate() error {
	switch {
	case len(c.Send) == 0:
		return yamlfile.Invalid("the command %s sends nothing", c.Name)
	case c.Class != Benign && !c.Momentary:
		return yamlfile.Invalid("the %s command %s would run with no cap and no timer", c.Class, c.Name).
			WithHint("Make it an output, or add `momentary: true` if the device ends it unaided.")
	case c.Class == Benign && c.Lasts != nil:
		return yamlfile.Invalid("only a body or hazard command has `lasts:`").
			WithHint("Remove it, or correct the class of %s.", c.Name)
	case c.Lasts != nil && (*c.Lasts <= 0 || *c.Lasts > maxLasts):
		return yamlfile.Invalid("`lasts:` must be above zero, and at most an hour").
			WithHint("Give the longest that the device moves, such as 3s.")
	case c.Class == Benign && slices.ContainsFunc(c.Arguments, (*argument.Spec).ClaimsStrength):
		return yamlfile.Invalid("the command %s is benign, so no cap bounds its arguments", c.Name).
			WithHint("Make its class body, or remove `strength:`.")
	}
	return resolveLock(&c.Lock, c.Name, c.Class)
}

func (c *commandSpec) public() Command {
	arguments := lists.Map(c.Arguments, func(a *argument.Spec) Argument {
		return Argument{string(a.Name), string(a.Type), a.Description, a.Min, a.Max, a.Words(), a.Default == nil}
	})
	return Command{string(c.Name), c.Description, c.Class, string(c.Lock), c.raw(), arguments}
}

// raw reports whether the command sends bytes that the caller chooses, other than text that the device only displays.
func (c *commandSpec) raw() bool {
	return slices.ContainsFunc(c.Arguments, func(a *argument.Spec) bool { return a.Free() && !a.Displayed })
}

// takesArgument reports whether one of the command's frames depends on an argument.
func (c *commandSpec) takesArgument(f *frame.Template) bool {
	return slices.ContainsFunc(c.Arguments, func(a *argument.Spec) bool {
		return slices.ContainsFunc(
			frame.Variables(f),
			func(name string) bool { return slices.Contains(a.Variables(), name) },
		)
	})
}

// Targets lists the endpoints to which a command's frames may go. The device must have the command.
func (d *Driver) Targets(command string) (targets []program.Endpoint) {
	for _, f := range d.command(command).Send {
		if place, found := d.endpoints[f.Target()]; found {
			targets = append(targets, place.Endpoint())
		}
	}
	return targets
}

func (d *Driver) command(name string) *commandSpec {
	return lists.First(d.commands, func(c *commandSpec) bool { return c.Name == scalar.Fold(name) })
}

// CompileCommand checks a command against limits, and renders its frames. Each of args is a JSON value, or text as
// typed at a shell.
func (d *Driver) CompileCommand(name string, args map[string]any, limits Limits) (Plan, error) {
	c := d.command(name)
	if c == nil {
		names := lists.Map(d.Commands, func(c Command) string { return c.Name })
		hint := "It has no commands; use its outputs or readings."
		if len(names) > 0 {
			hint = spelling.Hint(name, names)
		}
		return Plan{}, yamlfile.Invalid("%s has no command %s", d.protocol.Name, ble.Quote(name)).
			With("commands", names).WithHint("%s", hint)
	}
	values, err := argument.Bind(c.Name, c.Arguments, args)
	if err != nil {
		return Plan{}, err
	}
	if err := limits.checkUnlocked("command", c.Name, c.Lock); err != nil {
		return Plan{}, err
	}
	if c.Class != Benign && limits.MaxPercent <= 0 {
		return Plan{}, ble.Errorf(ble.GuardDenied, "the command %s moves or heats, and the cap is 0%%", c.Name).
			With("max_percent", 0)
	}
	plan := Plan{Class: c.Class}
	if c.Class != Benign {
		plan.Lasts = *cmp.Or(c.Lasts, new(defaultLasts))
		plan.Percent, err = limits.allowArguments(c, values)
		if err != nil {
			return Plan{}, err
		}
	}
	frames, err := d.render(c.Send, values)
	if err != nil {
		return Plan{}, err
	}
	if len(frames) == 0 && !d.lacksValues {
		return Plan{}, yamlfile.Invalid("the command %s has nothing to send to this device", c.Name).
			WithHint("Its `when:` leaves out every frame, so this model or these arguments are not supported.")
	}
	plan.Program = program.Program{Steps: []program.Step{{Frames: frames}}, Gap: d.protocol.Gap, Stop: d.Stop()}
	return plan, nil
}
