package profile

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

const (
	defaultLasts = 2 * time.Second
	maxLasts     = time.Hour
)

type commandSpec struct {
	Line        yamlfile.Line
	Name        identifier      `yaml:"name,required" jsonschema:"What requests call it."`
	Description string          `yaml:"description" jsonschema:"What it does, for agents and people."`
	Class       Class           `yaml:"class,required" jsonschema:"benign, or for a momentary command, body or hazard."`
	Momentary   bool            `yaml:"momentary" jsonschema:"The device ends it unaided, so it needs no timer."`
	Lasts       *time.Duration  `yaml:"lasts" jsonschema:"The longest that the device moves after a body or hazard command; 2s by default. It counts towards the limit on continuous running."`
	Lock        identifier      `yaml:"lock" jsonschema:"The name that unlocks a hazard; by default its own."`
	Arguments   []*argumentSpec `yaml:"arguments" jsonschema:"The values that it takes."`
	Send        []*frameSpec    `yaml:"send,required" jsonschema:"Its frames."`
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
		return yamlfile.Invalid("only a body or hazard command has `lasts:`").WithHint("Remove it, or correct the class of %s.", c.Name)
	case c.Lasts != nil && (*c.Lasts <= 0 || *c.Lasts > maxLasts):
		return yamlfile.Invalid("`lasts:` must be above zero, and at most an hour").
			WithHint("Give the longest that the device moves, such as 3s.")
	case c.Class == Benign && slices.ContainsFunc(c.Arguments, (*argumentSpec).claimsStrength):
		return yamlfile.Invalid("the command %s is benign, so no cap bounds its arguments", c.Name).
			WithHint("Make its class body, or remove `strength:`.")
	}
	return settleLock(&c.Lock, c.Name, c.Class)
}

func (c *commandSpec) public() Command {
	return Command{string(c.Name), c.Description, c.Class, string(c.Lock), c.raw(), mapped(c.Arguments, (*argumentSpec).public)}
}

// raw reports whether the caller's own bytes reach the device as anything but text to show.
func (c *commandSpec) raw() bool {
	return slices.ContainsFunc(c.Arguments, func(a *argumentSpec) bool { return a.free() && !a.Displayed })
}

// CompileCommand renders a command. Each argument is a JSON value, or text as typed at a shell.
func (d *Device) CompileCommand(name string, args map[string]any, limits Limits) (Plan, error) {
	c := first(d.commands, func(c *commandSpec) bool { return string(c.Name) == folded(name) })
	if c == nil {
		names, hint := mapped(d.Commands, func(c Command) string { return c.Name }), "It has no commands; use its outputs or readings."
		if len(names) > 0 {
			hint = spelling.Hint(name, names)
		}
		return Plan{}, yamlfile.Invalid("%s has no command %s", d.Profile.Name, ble.Quote(name)).With("commands", names).WithHint("%s", hint)
	}
	values, err := c.bind(args)
	if err != nil {
		return Plan{}, err
	}
	if err := limits.unlocked("command", c.Name, c.Lock); err != nil {
		return Plan{}, err
	}
	if c.Class != Benign && limits.MaxPercent <= 0 {
		return Plan{}, ble.Errorf(ble.GuardDenied, "the command %s moves or heats, and the cap is 0%%", c.Name).With("max_percent", 0)
	}
	plan := Plan{Class: c.Class}
	if c.Class != Benign {
		plan.Lasts = *cmp.Or(c.Lasts, new(defaultLasts))
		plan.Percent, err = limits.allowArguments(c, values)
		if err != nil {
			return Plan{}, err
		}
	}
	frames, err := d.endpoints.render(c.Send, values)
	if err != nil {
		return Plan{}, err
	}
	plan.Program = program.Program{Steps: []program.Step{{Frames: frames}}, Gap: d.Profile.spec.Gap, Stop: d.Stop()}
	return plan, nil
}

func (c *commandSpec) bind(args map[string]any) (variables, error) {
	names := mapped(c.Arguments, func(a *argumentSpec) string { return string(a.Name) })
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if !slices.Contains(names, name) {
			return nil, yamlfile.Invalid("the command %s has no argument %s", c.Name, ble.Quote(name)).WithHint("%s", spelling.Hint(name, names))
		}
	}
	values := variables{}
	for _, a := range c.Arguments {
		given := args[string(a.Name)]
		if given == nil && a.Default == nil {
			return nil, yamlfile.Invalid("the command %s needs the argument %s", c.Name, a.Name).WithHint("Give %s.", a.expected())
		}
		if given == nil {
			given = *a.Default
		}
		if err := a.bind(given, values); err != nil {
			return nil, err
		}
	}
	return values, nil
}
