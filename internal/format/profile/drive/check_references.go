package drive

import (
	"cmp"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// CheckReferences checks that no name is declared twice, and that every name that is used is declared. lineOf returns
// the line on which one of the profile's keys was given.
func (b *Behaviour) CheckReferences(p Protocol, lineOf func(key string) yamlfile.Line) error {
	problems := []error{
		scalar.CheckDistinct("output", lists.Map(b.Outputs, func(o *outputSpec) string { return string(o.Name) })),
		scalar.CheckDistinct("command", lists.Map(b.Commands, func(c *commandSpec) string { return string(c.Name) })),
		lineOf("startup").Blame(cmp.Or(b.Startup.CheckReferences(p.Endpoints, p.Facts...), b.checkKeptNames())),
		lineOf("stop").Blame(frame.CheckReferences(b.Stop, p.Endpoints, b.scope(p)...)),
	}
	if p.RepeatsStartUp && !b.Startup.OnlyWrites() {
		problems = append(
			problems,
			lineOf("repeat_startup").Errorf("only a start-up that does nothing but write can repeat"),
		)
	}
	for _, o := range b.Outputs {
		problems = append(problems, o.Line.Blame(b.checkOutput(p, o)))
	}
	for _, c := range b.Commands {
		var arguments []string
		for _, a := range c.Arguments {
			arguments = append(arguments, a.Variables()...)
		}
		err := cmp.Or(
			scalar.CheckDistinct("argument", slices.Concat(arguments, b.Startup.Kept())),
			frame.CheckReferences(c.Send, p.Endpoints, b.scope(p, arguments...)...),
		)
		problems = append(problems, c.Line.Blame(err))
	}
	return cmp.Or(problems...)
}

func (b *Behaviour) checkOutput(p Protocol, o *outputSpec) error {
	carrier := b.carrier(o)
	if carrier == nil || len(carrier.Send) == 0 || carrier != o && carrier.modeOnly() {
		const problem = "%s shares the frames of %s, which is not an output with steps and `send:`"
		return yamlfile.Invalid(problem, o.Name, o.Shares)
	}
	if o.Reversible && b.output(scalar.Identifier(o.reversedVariable())) != nil {
		return yamlfile.Invalid("%s is both an output and the direction of %s", o.reversedVariable(), o.Name).
			WithHint("Rename one of the two outputs.")
	}
	var scope []string
	for _, carried := range b.carried(carrier) {
		scope = append(scope, string(carried.Name))
		if carried.Reversible {
			scope = append(scope, carried.reversedVariable())
		}
	}
	if carrier.Modes > 0 {
		scope = append(scope, modeVariable)
	}
	err := cmp.Or(
		frame.CheckReferences(o.Send, p.Endpoints, b.scope(p, scope...)...),
		frame.CheckReferences(o.Off, p.Endpoints, b.scope(p)...),
	)
	if err != nil || o.Value == nil {
		return err
	}
	return scalar.CheckDeclared("variable", b.scope(p, levelVariable), o.Value.Uses()...)
}

// checkKeptNames refuses a kept value that a level or a mode of the same name would hide.
func (b *Behaviour) checkKeptNames() error {
	for _, name := range b.Startup.Kept() {
		if name == levelVariable || name == modeVariable || b.output(scalar.Identifier(name)) != nil {
			return yamlfile.Invalid("%s is a variable already", name).WithHint("Keep the value under another name.")
		}
	}
	return nil
}

// scope lists the variables that a frame can use: its own, the facts, and what the start-up keeps.
func (b *Behaviour) scope(p Protocol, own ...string) []string {
	return slices.Concat(own, p.Facts, b.Startup.Kept())
}
